//! Answers a seat's look-ups.

use crate::patch::Look;
use crate::record::Files;

/// The result of `read`, `search` or `symbol`, or why there is none. `run` is the floor's.
pub fn look_up(_look: &Look, _files: &dyn Files) -> Result<String, String> {
    todo!()
}
