//! A stored debate, and what is known of the worth of each thing in it.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::bench::{ResultRow, ResultsFile, Variant};
use crate::engine::Fate;
use crate::problem::{Problem, Result};
use crate::record::{
    Attack, AttackState, Candidate, Column, FlagKind, Record, Role, Status, TurnRecord, sha256,
};
use crate::repo::Repo;
use crate::secrets::Secrets;
use crate::store::{History, Journal};

pub struct TrainingDebate {
    pub folder: PathBuf,
    pub record: Record,
    /// The debate's result in a benchmark, whose hidden tests know better than the debate did.
    row: Option<ResultRow>,
}

/// How good a candidate is known to be, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Wrong,
    Right,
    Accepted,
}

impl TrainingDebate {
    /// Every debate of a repo, with the oldest first.
    pub fn all_of(history: &History) -> Result<Vec<Self>> {
        let open = |(_, id): (i64, String)| Self::open(history.folder_of(&id), None);
        let all: Vec<_> = history.debates().into_iter().rev().map(open).collect::<Result<_>>()?;
        if all.is_empty() {
            return Err(Problem::new("no debate has been held in this repo")
                .hint("hold one with `rdebate`, or name the folder of an `rdebate bench` run"));
        }
        Ok(all)
    }

    pub fn all_in(runs: &[PathBuf]) -> Result<Vec<Self>> {
        let open = |row: ResultRow| Some(Self::open(row.debate.clone()?, Some(row)));
        ResultsFile::merge(runs)?.into_iter().filter_map(open).collect()
    }

    pub fn at(folder: &Path) -> Result<Self> {
        let run = folder.ancestors().nth(2).filter(|run| ResultsFile::path(run).exists());
        let rows = run.map(ResultsFile::read).transpose()?.into_iter().flatten();
        let is_own = |row: &ResultRow| row.debate.as_ref().is_some_and(|own| folder.ends_with(own));
        Self::open(folder.into(), rows.into_iter().rfind(is_own))
    }

    fn open(folder: PathBuf, row: Option<ResultRow>) -> Result<Self> {
        Ok(Self { record: Journal::record(&folder)?, folder, row })
    }

    /// A name that is the same for every debate about one bug, in whatever language.
    pub fn case(&self) -> String {
        let record = &self.record;
        let key = match record.baseline.as_ref().filter(|baseline| !baseline.failing.is_empty()) {
            Some(baseline) => json!(baseline.failing),
            None => json!([
                record.suspects.first().map(|it| (&it.path, &it.name)),
                record.opening.as_ref().map(|it| &it.complaint)
            ]),
        };
        self.row
            .as_ref()
            .map_or_else(|| sha256(key.to_string().as_bytes())[..12].into(), |row| row.case.clone())
    }

    /// A key that is the same for debates whose seats saw the same files and failure.
    pub fn shown_key(&self) -> String {
        let record = &self.record;
        match (&self.row, &record.opening) {
            (Some(row), _) => format!("{} {}", row.task, row.shown_hash),
            (None, Some(opening)) if opening.uncommitted_files == 0 && record.review.is_none() => {
                format!("{:?} {}", opening.head, self.case())
            }
            _ => record.parent.clone().unwrap_or_else(|| record.id.clone()),
        }
    }

    pub fn has_wrong_test(&self) -> bool {
        self.row.as_ref().is_some_and(|row| row.variant == Variant::WrongTest)
    }

    pub fn is_local_only(&self) -> bool {
        self.record.opening.as_ref().is_some_and(|opening| opening.terms.local_only)
    }

    /// The secrets of the environment, and of the debate's repo if that is still there.
    pub fn secrets(&self, data_folder: &Path) -> Result<Secrets> {
        let place = self
            .record
            .opening
            .as_ref()
            .and_then(|it| Some((Repo::containing(&it.repo).ok()?, &it.test_command)));
        match place {
            Some((repo, command)) => History::of(&repo, data_folder).secrets(command),
            None => Ok(Secrets::of_environment(fastrand::u128(..).to_le_bytes().into())),
        }
    }

    /// Whether a reply of this fate earns the reward of its role.
    pub fn rewards(&self, role: Role, fate: Fate) -> bool {
        fate == if self.has_wrong_test() && role == Role::Proposer { Fate::Disputed } else { Fate::Passed }
    }

    /// The candidate's worth, or `None` while that is in doubt.
    pub fn worth(&self, candidate: &Candidate) -> Option<Worth> {
        let record = &self.record;
        let scored = self.row.iter().filter(|row| row.is_right.is_some());
        let mut attempts = scored.flat_map(|row| &row.attempts);
        let is_right = match attempts.find(|attempt| attempt.candidate == Some(candidate.id)) {
            _ if candidate.veto.is_some() => false,
            _ if record.accepted.as_ref().is_some_and(|it| it.candidate == Some(candidate.id)) => {
                return Some(Worth::Accepted);
            }
            Some(attempt) => attempt.is_right,
            None if record.survives(candidate) => !record.is_special_cased(candidate.id),
            None => match record.status(candidate.id, Column::YourTests)? {
                Status::Flaky | Status::NeedsApproval => return None,
                Status::Passed => {
                    let stands = |attack: &&Attack| attack.state == AttackState::Standing;
                    return record.felled_by(candidate).iter().any(stands).then_some(Worth::Wrong);
                }
                _ => false,
            },
        };
        Some(if is_right { Worth::Right } else { Worth::Wrong })
    }

    pub fn best(&self) -> Option<&Candidate> {
        let right = self.record.candidates.iter().filter(|each| self.worth(each) >= Some(Worth::Right));
        right.rev().max_by_key(|each| self.worth(each))
    }

    /// The wrong candidates that the user's tests let through.
    pub fn plausible(&self) -> impl Iterator<Item = &Candidate> {
        let passes =
            |each: &Candidate| self.record.status(each.id, Column::YourTests) == Some(Status::Passed);
        self.record
            .candidates
            .iter()
            .filter(move |each| passes(each) && self.worth(each) == Some(Worth::Wrong))
    }

    /// Whether the attack stands, and a right patch has been seen to pass it.
    pub fn is_sound(&self, attack: &Attack) -> bool {
        let passes = |best: &Candidate| self.record.status(best.id, attack.id) == Some(Status::Passed);
        let true_fix = self.row.as_ref().and_then(|row| row.fix_passes.get(&attack.id));
        attack.state == AttackState::Standing
            && true_fix.copied().unwrap_or_else(|| self.best().is_some_and(passes))
    }

    pub fn candidate_of(&self, turn: &TurnRecord) -> Option<&Candidate> {
        self.record.candidate(turn.candidate?)
    }

    pub fn attacks_of(&self, turn: &TurnRecord) -> Vec<&Attack> {
        turn.attacks.iter().filter_map(|id| self.record.attack(*id)).collect()
    }

    /// Whether the turn led to a right patch, or to sound attacks alone.
    pub fn is_good(&self, turn: &TurnRecord) -> bool {
        match turn.key.role() {
            Role::Proposer => self.candidate_of(turn).and_then(|it| self.worth(it)) >= Some(Worth::Right),
            _ => !turn.attacks.is_empty() && self.attacks_of(turn).iter().all(|attack| self.is_sound(attack)),
        }
    }

    pub fn made_up(&self, turn: &TurnRecord) -> usize {
        let flags = turn.contributions().into_iter().flat_map(|subject| self.record.flags_on(subject));
        flags.filter(|flag| flag.kind == FlagKind::MadeUp).count()
    }
}
