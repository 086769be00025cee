//! Shows where two versions of the code behave differently.

use std::time::Duration;

use crate::problem::Result;
use crate::record::{ComparisonCounts, Difference, Files, Patch};
use crate::trial::Trials;

#[derive(Default)]
pub struct Compared {
    pub differences: Vec<(Difference, Patch)>,
    pub counts: ComparisonCounts,
}

/// No language has a recorder of calls yet, so nothing is compared.
pub async fn compare(
    _: &dyn Trials,
    _: &dyn Files,
    _: &Patch,
    _: &Patch,
    _: Duration,
    _: &str,
) -> Result<Compared> {
    Ok(Compared::default())
}

/// Runs `code` as a shell script on each version.
pub async fn run_on_both(
    trials: &dyn Trials,
    _: &dyn Files,
    old: &Patch,
    new: &Patch,
    _: &str,
    code: &str,
) -> Result<[String; 2]> {
    Ok([trials.experiment(old, code).await?.to_string(), trials.experiment(new, code).await?.to_string()])
}
