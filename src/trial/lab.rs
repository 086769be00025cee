use crate::problem::Result;
use crate::record::Patch;

pub struct Lab;

impl Lab {
    /// How many trials run at once.
    pub fn width(&self) -> usize {
        todo!()
    }

    /// A quick look, for a seat that tries many patches: whether the failing tests pass with `patch`,
    /// then each of `attacks`, then the whole suite. Dropping the future ends the run.
    pub async fn screen(&self, _patch: &Patch, _attacks: &[Patch]) -> Result<bool> {
        todo!()
    }
}
