//! Debates in which the skeptics have to show the fault first: a review, or a complaint that no test shows.

use serde::{Deserialize, Serialize};

use super::{Attack, Patch, Record, Status};

/// In the place of a candidate's id, the row for the snapshot without the change under review.
pub const BEFORE: &str = "before";

/// A change under review. The snapshot has it already, and candidates are fixes on top of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// "uncommitted work", "main..", the name of a patch file.
    pub title: String,
    /// Leads to the snapshot.
    pub change: Patch,
}

impl Status {
    /// Whether the tests ran and went wrong.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::TimedOut)
    }
}

impl Record {
    /// Whether none of the user's tests is the complaint.
    pub fn nothing_fails(&self) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.nothing_fails)
    }

    /// Whether an attack that fails on the snapshot is a finding.
    pub fn seeks_faults(&self) -> bool {
        self.review.is_some() || self.nothing_fails()
    }

    /// Whether `attack` shows a fault in the snapshot, if it is right.
    pub fn is_exposed_by(&self, attack: &Attack) -> bool {
        self.seeks_faults() && self.status(None, Some(&attack.id)).is_some_and(Status::is_failure)
    }

    /// The standing and disputed attacks that show a fault in the snapshot.
    pub fn findings(&self) -> Vec<&Attack> {
        self.attacks.iter().filter(|attack| attack.state.blocks() && self.is_exposed_by(attack)).collect()
    }

    /// Whether a test, the user's or a skeptic's, shows that there is something to fix.
    pub fn has_fault(&self) -> bool {
        !self.nothing_fails() || !self.findings().is_empty()
    }
}
