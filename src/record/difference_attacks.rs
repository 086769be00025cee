//! The differences of a debate, each of which is an attack with a state.

use std::cmp::Reverse;

use super::difference::{ComparisonCounts, Difference, DifferenceKind, DifferenceRuling};
use super::evidence::{Attack, AttackState, Trial};
use super::files::Patch;
use super::fold::Record;
use super::ids::Row;

/// A difference that a fresh trial of its test on each version has shown.
#[derive(Clone, Debug)]
pub struct ConfirmedDifference {
    pub difference: Difference,
    pub test: Patch,
    pub on_old: Trial,
    pub on_new: Trial,
}

impl Attack {
    /// What its state says of its difference.
    pub fn ruling(&self) -> DifferenceRuling {
        match self.state {
            AttackState::Standing => DifferenceRuling::Fault,
            AttackState::Struck | AttackState::Unrelated => DifferenceRuling::Meant,
            AttackState::Open | AttackState::Disputed | AttackState::Broken => DifferenceRuling::Open,
        }
    }

    /// The names of the user's tests that its patch puts back as they were, if it is a changed expectation.
    pub fn old_tests(&self) -> Option<Vec<String>> {
        let difference =
            self.difference.as_ref().filter(|it| it.kind == DifferenceKind::ChangedExpectation)?;
        Some(difference.examples().into_iter().map(|example| example.call).collect())
    }

    /// The old and the new version, if it has a difference.
    pub fn versions(&self) -> (Row, Row) {
        match self.target {
            Some(target) => (self.rival.map_or(Row::Snapshot, Row::Candidate), target.into()),
            None => (Row::BeforeChange, Row::Snapshot),
        }
    }
}

impl Record {
    /// The faults, gravest first, then the open differences, and then those that are meant. Equals stay in the order
    /// in which they were entered, which is by suspicion.
    pub fn differences(&self) -> Vec<(&Attack, &Difference)> {
        let mut all: Vec<_> =
            self.attacks.iter().filter_map(|attack| Some((attack, attack.difference.as_ref()?))).collect();
        all.sort_by_key(|(attack, _)| match attack.ruling() {
            DifferenceRuling::Fault => (0, Some(Reverse(attack.gravity()))),
            DifferenceRuling::Open => (1, None),
            DifferenceRuling::Meant => (2, None),
        });
        all
    }

    /// How far the change under review was compared with the code before it.
    pub fn comparison_of_change(&self) -> Option<&ComparisonCounts> {
        let comparison = self.comparisons.iter().find(|comparison| comparison.old == Row::BeforeChange)?;
        Some(&comparison.counts)
    }
}
