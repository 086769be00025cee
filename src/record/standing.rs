//! What the matrix says of each candidate, which leads, and whether there is a fault to fix.

use std::cmp::Reverse;

use super::evidence::{Attack, AttackState, Candidate, Status, Trial};
use super::flag::{Flag, FlagKind};
use super::fold::Record;
use super::ids::{CandidateId, Cell, Column, Row, Target};
use super::job::Role;
use super::opening::ReviewTerms;

impl Record {
    pub fn trial(&self, row: impl Into<Row>, column: impl Into<Column>) -> Option<&Trial> {
        self.matrix.get(&Cell::new(row, column))
    }

    pub fn status(&self, row: impl Into<Row>, column: impl Into<Column>) -> Option<Status> {
        self.trial(row, column).map(|trial| trial.status)
    }

    /// The columns of the matrix, in the order in which they are shown.
    pub fn columns(&self) -> Vec<Column> {
        [Column::YourTests].into_iter().chain(self.attacks.iter().map(|attack| attack.id.into())).collect()
    }

    pub fn baseline_trial(&self) -> Option<&Trial> {
        self.matrix.get(&Cell::BASELINE)
    }

    /// Whether the candidate passes the user's tests and is not vetoed.
    pub fn passes(&self, candidate: &Candidate) -> bool {
        candidate.veto.is_none() && self.status(candidate.id, Column::YourTests) == Some(Status::Passed)
    }

    /// Whether only some of a slow suite has run on the candidate.
    pub fn is_partly_tried(&self, id: CandidateId) -> bool {
        self.trial(id, Column::YourTests).is_some_and(|trial| trial.is_partial)
    }

    /// Whether `attack` ran against `candidate` and broke it, whatever the attack's state.
    pub fn fails(&self, candidate: &Candidate, attack: &Attack) -> bool {
        match self.status(candidate.id, attack.id) {
            Some(Status::Failed | Status::Crashed | Status::TimedOut) => true,
            // An attack that cannot run on the snapshot either relies on some other candidate's new names.
            Some(Status::BuildError | Status::NotRun) => {
                matches!(self.status(Row::Snapshot, attack.id), Some(Status::Passed | Status::Failed))
            }
            Some(Status::Passed | Status::Flaky | Status::NeedsApproval) | None => false,
        }
    }

    /// The standing and disputed attacks.
    pub fn blocking_attacks(&self) -> impl Iterator<Item = &Attack> {
        self.attacks.iter().filter(|attack| attack.state.blocks())
    }

    /// The standing and disputed attacks that `candidate` fails, the most severe first.
    pub fn felled_by(&self, candidate: &Candidate) -> Vec<&Attack> {
        let mut attacks: Vec<_> =
            self.blocking_attacks().filter(|attack| self.fails(candidate, attack)).collect();
        attacks.sort_by_key(|attack| Reverse(attack.severity));
        attacks
    }

    /// Whether `attack` was written to tell two candidates apart, and does.
    pub fn separates(&self, attack: &Attack) -> bool {
        match [attack.target, attack.rival].map(|id| self.candidate(id?)) {
            [Some(one), Some(other)] => self.fails(one, attack) != self.fails(other, attack),
            _ => false,
        }
    }

    /// The standing and disputed attacks that the code of `row` passes.
    pub fn survived(&self, row: impl Into<Row>) -> Vec<&Attack> {
        let row = row.into();
        self.blocking_attacks().filter(|attack| self.status(row, attack.id) == Some(Status::Passed)).collect()
    }

    /// Whether the candidate passes the user's tests and has met every attack that blocks without failing one.
    pub fn survives(&self, candidate: &Candidate) -> bool {
        self.passes(candidate)
            && self.felled_by(candidate).is_empty()
            && self.blocking_attacks().all(|attack| self.trial(candidate.id, attack.id).is_some())
    }

    pub fn is_survivor(&self, id: CandidateId) -> bool {
        self.candidate(id).is_some_and(|candidate| self.survives(candidate))
    }

    /// The candidates that pass the user's tests, best first: survivors, then by fewer attacks failed, not
    /// being flagged for a test's own values, the judge's preference, more votes by their weight, and
    /// the smaller patch.
    pub fn ranking(&self) -> Vec<&Candidate> {
        let mut ranked: Vec<_> = self.candidates.iter().filter(|candidate| self.passes(candidate)).collect();
        ranked.sort_by_cached_key(|candidate| {
            let losses =
                self.preferences.iter().filter(|it| it.loser == candidate.id && self.is_survivor(it.winner));
            let votes = candidate.votes.iter().map(|seat| self.ability(*seat, Role::Proposer).weight());
            (
                !self.survives(candidate),
                self.felled_by(candidate).len(),
                self.is_special_cased(candidate.id),
                losses.count(),
                Reverse((votes.sum::<f64>() * 100.0).round() as u32),
                candidate.size.added + candidate.size.removed,
            )
        });
        ranked
    }

    pub fn leader(&self) -> Option<&Candidate> {
        self.ranking().first().copied()
    }

    /// The candidates that survive, best first.
    pub fn survivors(&self) -> Vec<&Candidate> {
        self.ranking().into_iter().filter(|candidate| self.survives(candidate)).collect()
    }

    pub fn flags_on(&self, subject: impl Into<Target>) -> Vec<&Flag> {
        let subject = subject.into();
        self.flags.iter().filter(|flag| flag.subject == subject).collect()
    }

    pub fn is_special_cased(&self, candidate: CandidateId) -> bool {
        self.flags_on(candidate).iter().any(|flag| flag.kind == FlagKind::SpecialCase)
    }

    /// All that has been noticed of a candidate or an attack, a sentence each.
    pub fn remarks_on(&self, subject: impl Into<Target>) -> Vec<String> {
        let subject = subject.into();
        let mut remarks: Vec<_> =
            self.flags_on(subject.clone()).iter().map(|flag| format!("It {}.", flag.text)).collect();
        if let Target::Candidate(id) = subject
            && let Some(mutants) = self.mutants.get(&id)
        {
            remarks
                .extend(mutants.unnoticed.iter().map(|mutant| format!("No test notices if you {mutant}.")));
        }
        remarks
    }

    /// Whether none of the user's tests is the complaint.
    pub fn nothing_fails(&self) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.nothing_fails)
    }

    /// Whether an attack that fails on the snapshot is a finding, as in a review or for a complaint in words alone.
    pub fn seeks_faults(&self) -> bool {
        self.review.is_some() || self.nothing_fails()
    }

    /// Whether `attack` shows a fault in the snapshot, if it is right.
    pub fn is_exposed_by(&self, attack: &Attack) -> bool {
        self.seeks_faults() && self.status(Row::Snapshot, attack.id).is_some_and(Status::is_failure)
    }

    /// The standing and disputed attacks that show a fault in the snapshot, the gravest first.
    pub fn findings(&self) -> Vec<&Attack> {
        let mut all: Vec<_> = self.blocking_attacks().filter(|attack| self.is_exposed_by(attack)).collect();
        all.sort_by_key(|attack| Reverse(attack.gravity()));
        all
    }

    /// The new tests of a review that no one has ruled wrong, whether or not the change passes them. A changed
    /// expectation is not among them, since its patch would take back the user's own edit of a test.
    pub fn tests_to_keep(&self) -> Vec<&Attack> {
        let is_kept = |attack: &&Attack| {
            let status = self.status(Row::Snapshot, attack.id);
            (attack.state.blocks() || attack.state == AttackState::Open)
                && status.is_some_and(|status| status == Status::Passed || status.is_failure())
                && attack.old_tests().is_none()
        };
        self.attacks.iter().filter(is_kept).collect()
    }

    /// One finding for each cause, the gravest first, with the other findings of that cause.
    pub fn merged_findings(&self) -> Vec<(&Attack, Vec<&Attack>)> {
        let mut causes: Vec<(&Attack, Vec<&Attack>)> = Vec::new();
        let cause = |attack: &Attack| attack.merged_into.unwrap_or(attack.id);
        for finding in self.findings() {
            match causes.iter_mut().find(|(first, _)| cause(first) == cause(finding)) {
                Some((_, others)) => others.push(finding),
                None => causes.push((finding, Vec::new())),
            }
        }
        causes
    }

    pub fn review_terms(&self) -> ReviewTerms {
        self.review.as_ref().map(|review| review.terms).unwrap_or_default()
    }

    /// Whether a test, the user's or a skeptic's, shows that there is something to fix. A finding that is graded
    /// below what fails a review does not.
    pub fn has_fault(&self) -> bool {
        let least = self.review_terms().fail_on;
        !self.nothing_fails() || self.findings().iter().any(|finding| finding.gravity() >= least)
    }
}
