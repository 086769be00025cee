//! How a debate ends.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::ids::CandidateId;
use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Fixed,
    Contested,
    NeedsApproval,
    Unfixed,
    NotReproduced,
    Stopped,
    /// A review has found no fault.
    Clean,
    /// A review has found differences on which no one has ruled, or only faults too slight to count.
    Changed,
    /// A review has found a fault.
    Faulty,
}

impl Outcome {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Fixed | Self::Clean | Self::Changed => 0,
            Self::Contested | Self::NeedsApproval | Self::Unfixed | Self::Faulty => 1,
            Self::NotReproduced => 3,
            Self::Stopped => 4,
        }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fixed => "fixed",
            Self::Contested => "contested",
            Self::NeedsApproval => "needs_approval",
            Self::Unfixed => "unfixed",
            Self::NotReproduced => "not_reproduced",
            Self::Stopped => "stopped",
            Self::Clean => "clean",
            Self::Changed => "changed",
            Self::Faulty => "faulty",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: Outcome,
    /// The best candidate that passes the user's tests, or under `needs_approval` the one that waits.
    pub leader: Option<CandidateId>,
    /// What was tried, in one sentence: "A2 passes your 212 tests and survived 5 attacks".
    pub summary: String,
    /// What else the user should weigh, a sentence each.
    pub caveats: Vec<String>,
    /// Why it stopped, or what to do about an outcome other than `fixed`.
    pub problem: Option<Problem>,
}

impl Verdict {
    /// A verdict that names no candidate and has no caveats.
    pub fn new(outcome: Outcome, summary: String, problem: Option<Problem>) -> Self {
        Self { outcome, leader: None, summary, caveats: Vec::new(), problem }
    }
}
