//! What a seat can be asked, and what it sees when it is.

use std::sync::Arc;

use super::Floor;
use crate::context::{Case, Feedback, RANK_LABELS, Task, Turn};
use crate::limits::ATTACKS_PER_TURN;
use crate::record::{
    Arbiter, Attack, AttackId, AttackState, Candidate, CandidateId, Record, Role, SeatId, Status, TurnKey,
};

/// What a protocol can ask of a seat.
#[derive(Clone, Debug)]
pub enum Ask {
    Propose(SeatId),
    /// Revise this fallen candidate, or dispute the attack that felled it.
    Answer(SeatId, CandidateId),
    /// With no candidate, the attack is written blind.
    Attack(SeatId, Option<CandidateId>),
    /// Write a test that only one of two survivors passes.
    Separate(SeatId, CandidateId, CandidateId),
    /// Attack the code as it is: the change under review, or the bug that no test shows yet.
    Expose(SeatId),
    Rule(SeatId, AttackId),
    Rank(SeatId, CandidateId, CandidateId),
}

impl Ask {
    pub(super) fn key(&self, record: &Record) -> TurnKey {
        let (seat, role, subject) = match self {
            Self::Propose(seat) => (seat, Role::Proposer, None),
            Self::Answer(seat, fallen) => (seat, Role::Proposer, Some(fallen.clone())),
            Self::Attack(seat, target) => (seat, Role::Skeptic, target.clone()),
            Self::Separate(seat, first, second) => {
                (seat, Role::Skeptic, Some(format!("{first} or {second}")))
            }
            Self::Expose(seat) => (
                seat,
                Role::Skeptic,
                Some(if record.review.is_some() { "the change" } else { "the code" }.into()),
            ),
            Self::Rule(seat, attack) => (seat, Role::Judge, Some(attack.clone())),
            Self::Rank(seat, first, second) => (seat, Role::Judge, Some(format!("{first} or {second}"))),
        };
        TurnKey { round: record.round, seat: *seat, role, subject: subject.unwrap_or_default(), exchange: 0 }
    }

    /// In this round or another.
    pub(super) fn was_heard(&self, record: &Record) -> bool {
        let key = self.key(record);
        let is_same =
            |other: &TurnKey| (other.seat, other.role, &other.subject) == (key.seat, key.role, &key.subject);
        record.turns.iter().any(|turn| turn.was_heard() && is_same(&turn.key))
    }

    pub(super) fn describe(&self, key: &TurnKey) -> String {
        let TurnKey { seat, subject, .. } = key;
        match self {
            Self::Propose(_) => format!("{seat} proposes a patch"),
            Self::Answer(..) => format!("{seat} answers for {subject}"),
            Self::Attack(_, None) => format!("{seat} attacks blind"),
            Self::Attack(..) | Self::Expose(_) => format!("{seat} attacks {subject}"),
            Self::Separate(_, first, second) => {
                format!("{seat} looks for an input that separates {first} and {second}")
            }
            Self::Rule(..) => format!("{seat} rules on {subject}"),
            Self::Rank(..) => format!("{seat} ranks {subject}"),
        }
    }

    /// What rdebate's own checks have noticed of each thing that the turn is about, under its name in the prompt.
    fn remarks(&self, record: &Record) -> Vec<(String, Vec<String>)> {
        let subjects = match self {
            Self::Answer(_, id) | Self::Attack(_, Some(id)) => vec![("the patch".into(), id)],
            Self::Rule(_, id) => vec![("the test".into(), id)],
            Self::Rank(_, first, second) => {
                RANK_LABELS.iter().map(|label| format!("patch {label}")).zip([first, second]).collect()
            }
            _ => Vec::new(),
        };
        let remarks = subjects.into_iter().map(|(name, id): (String, _)| (name, record.remarks_on(id)));
        remarks.filter(|(_, remarks)| !remarks.is_empty()).collect()
    }

    /// Whether the user has since done away with what the turn is about.
    pub(super) fn is_moot(&self, record: &Record) -> bool {
        let is_vetoed = |id: &str| record.candidate(id).is_none_or(|candidate| candidate.veto.is_some());
        match self {
            Self::Propose(_) | Self::Attack(_, None) | Self::Expose(_) => false,
            Self::Answer(_, id) => record.candidate(id).is_some_and(|fallen| record.survives(fallen)),
            Self::Attack(_, Some(target)) => is_vetoed(target),
            Self::Rule(_, id) => record.attack(id).is_none_or(|attack| attack.state != AttackState::Disputed),
            Self::Separate(_, first, second) | Self::Rank(_, first, second) => {
                is_vetoed(first) || is_vetoed(second)
            }
        }
    }
}

impl Floor {
    /// All that the seat may see. `None` if the turn is no longer needed.
    pub(super) fn turn(
        &self,
        ask: &Ask,
        key: &TurnKey,
        record: &Record,
        exchanges: Vec<(String, Feedback)>,
    ) -> Option<Turn> {
        if ask.is_moot(record) {
            return None;
        }
        let attack = |target: Option<&Candidate>, rival: Option<&Candidate>| {
            let mark = if rival.is_some() { "s" } else { "" };
            let label = |n| format!("{}{}{mark}_{n}", key.seat.to_ascii_lowercase(), key.round);
            Task::Attack {
                target: target.cloned(),
                rival: rival.cloned().map(Box::new),
                // A blind attack is written without sight of any patch, or of the tests that came with one.
                known: if target.is_some() { record.attacks.clone() } else { Vec::new() },
                paths: (1..=ATTACKS_PER_TURN).map(|n| self.attack_path(&label(n))).collect(),
            }
        };
        let task = match ask {
            Ask::Propose(_) => Task::Propose,
            Ask::Answer(_, id) => {
                let latest = record.candidate(id)?;
                let attack = record.felled_by(latest).first().copied().filter(|_| latest.veto.is_none());
                Task::Answer {
                    trial: record
                        .trial(Some(&latest.id), attack.map(|attack| &*attack.id))
                        .filter(|_| latest.veto.is_none())
                        .cloned(),
                    attack: attack.cloned().map(Box::new),
                    blocking: record.attacks.iter().filter(|attack| attack.state.blocks()).cloned().collect(),
                    latest: latest.clone(),
                }
            }
            Ask::Attack(_, None) => attack(None, None),
            Ask::Attack(_, Some(target)) => attack(Some(record.candidate(target)?), None),
            Ask::Separate(_, first, second) => {
                attack(Some(record.candidate(first)?), Some(record.candidate(second)?))
            }
            Ask::Expose(seat) => {
                let label = |n| format!("{}{:02}", seat.to_ascii_lowercase(), record.attacks.len() + n);
                let paths = (1..=ATTACKS_PER_TURN).map(|n| self.attack_path(&label(n))).collect();
                Task::Attack { target: None, rival: None, known: record.attacks.clone(), paths }
            }
            Ask::Rule(_, id) => {
                let attack = record.attack(id)?;
                let felled = record.ranking().into_iter().filter(|candidate| record.fails(candidate, attack));
                let with_trial = |candidate: &Candidate| {
                    Some((candidate.patch.clone(), record.trial(Some(&candidate.id), Some(id))?.clone()))
                };
                let felled = felled.filter_map(with_trial).collect();
                let passes =
                    |each: &&Candidate| record.status(Some(&each.id), Some(id)) == Some(Status::Passed);
                Task::Rule {
                    attack: attack.clone(),
                    on_snapshot: record.trial(None, Some(id)).cloned(),
                    felled,
                    passed_by: record
                        .ranking()
                        .into_iter()
                        .find(passes)
                        .map(|candidate| candidate.patch.clone()),
                }
            }
            Ask::Rank(_, first, second) => {
                let difference = |attack: &Attack| {
                    let trial = |id: &str| record.trial(Some(id), Some(&attack.id)).cloned();
                    let trials = [trial(first)?, trial(second)?];
                    (trials[0].status != trials[1].status).then(|| (attack.clone(), trials))
                };
                Task::Rank {
                    first: record.candidate(first)?.patch.clone(),
                    second: record.candidate(second)?.patch.clone(),
                    differences: record.attacks.iter().filter_map(difference).collect(),
                }
            }
        };
        let steers = record.steers.iter().filter(|steer| steer.reaches(key.seat));
        let pins = record.notes.iter().filter(|note| note.target.as_ref() == Some(&key.subject));
        let pins = pins.filter_map(|note| Some((note.pin.clone()?, note.text.clone())));
        let candidates =
            record.candidates.iter().filter_map(|each| Some((each.patch.clone(), each.veto.clone()?)));
        let attacks = record
            .attacks
            .iter()
            .filter(|each| each.state == AttackState::Struck && each.ruled_by == Some(Arbiter::User));
        let attacks = attacks.map(|each| (each.patch.clone(), each.reason.clone().unwrap_or_default()));
        Some(Turn {
            case: Arc::new(Case { leads: self.case.leads.marked(&record.marks), ..(*self.case).clone() }),
            place: self
                .seats
                .iter()
                .filter(|seat| seat.info.roles.contains(&key.role))
                .position(|seat| seat.info.id == key.seat)
                .unwrap_or(0),
            task,
            remarks: ask.remarks(record),
            findings: super::review::tried(record),
            steers: steers.map(|steer| steer.text.clone()).collect(),
            pins: pins.collect(),
            vetoes: candidates.chain(attacks).collect(),
            exchanges,
        })
    }
}
