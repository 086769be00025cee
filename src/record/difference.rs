//! Where two versions of the code behave differently. A difference is not yet a bug: someone has to rule on it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::ids::Row;

/// It belongs to an attack whose test passes on the old version and fails on the new.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub kind: DifferenceKind,
    pub place: DifferencePlace,
    /// Such as `parse("a[]")`. For a changed expectation, the name of the test.
    pub call: String,
    /// Such as `{a: []}`.
    pub before: String,
    /// Such as `throws RangeError`.
    pub after: String,
    /// Other calls that differ for the same cause.
    pub others: Vec<DifferenceExample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    /// The change edits, skips or deletes a test whose old form now fails.
    ChangedExpectation,
    NowThrows,
    NowHangs,
    OtherValue,
    OtherError,
    NoLongerThrows,
}

/// A place in the new version. Lines count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DifferencePlace {
    pub path: String,
    pub line: usize,
    pub function: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DifferenceExample {
    pub call: String,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceRuling {
    Open,
    Meant,
    Fault,
}

/// How far two versions were compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ComparisonCounts {
    /// The changed functions that were compared.
    pub functions: Vec<String>,
    /// The changed functions that no recorded call reaches.
    pub unreached: Vec<String>,
    pub recorded_calls: usize,
    /// The inputs that ran on both versions.
    pub inputs_tried: usize,
    /// The calls with a value that could not be recorded.
    pub unrecordable: usize,
    /// The inputs that were given up because a call did not return.
    pub hung: usize,
    /// The inputs whose result changes from run to run.
    pub unstable: usize,
    /// The calls that were passed over because a test made too many.
    pub dropped_calls: usize,
}

/// In a review, `old` is the code before the change and `new` is the snapshot. In a debate, `new` is a survivor, and
/// `old` is the snapshot or a rival.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub old: Row,
    pub new: Row,
    pub counts: ComparisonCounts,
}

/// What a review has found out with no seat, beside its differences.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Examination {
    /// How many tests ran on the new code as they were before the change edited their files.
    pub old_tests: usize,
    /// How many mutants of the changed lines came to a result in time.
    pub mutants_tried: usize,
    /// How many of those a test failed on.
    pub mutants_noticed: usize,
    pub unnoticed: Vec<UnnoticedLine>,
    /// How many differences are left out, as the user has ruled them meant in an earlier review.
    pub meant_earlier: usize,
}

/// A changed line that can be made wrong without any test failing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnnoticedLine {
    pub path: String,
    pub line: usize,
    /// Completes "No test notices if you …", and names the place.
    pub recipe: String,
}

/// The user's word on a difference, which holds for later reviews too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RememberedRuling {
    pub path: String,
    pub examples: Vec<DifferenceExample>,
    pub ruling: DifferenceRuling,
}

impl RememberedRuling {
    /// The same call has to give the same two results. Another call may differ for a new cause.
    pub fn covers(&self, difference: &Difference) -> bool {
        self.path == difference.place.path && self.examples.contains(&difference.examples()[0])
    }
}

impl Difference {
    /// Its own call first, and then the others.
    pub fn examples(&self) -> Vec<DifferenceExample> {
        let Self { call, before, after, others, .. } = self.clone();
        [DifferenceExample { call, before, after }].into_iter().chain(others).collect()
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.examples()[0].fmt(f)
    }
}

impl Display for DifferenceExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}  was {}  now {}", self.call, self.before, self.after)
    }
}

impl Display for DifferenceRuling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::Meant => "meant",
            Self::Fault => "fault",
        })
    }
}
