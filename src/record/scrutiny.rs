//! What the skeptics have done about a patch. No evidence is not a pass.

use super::evidence::{Attack, AttackState, Candidate, Status};
use super::fold::Record;
use super::ids::{DIFFERENCE_AUTHOR, Row, SeatId, USER};
use super::job::{Job, Role};
use super::moves::MoveKind;
use super::seats::BuiltIn;
use super::turn::TurnRecord;
use super::verdict::Outcome;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scrutiny {
    /// No skeptic with the means to attack has seen it.
    Unseen,
    /// A skeptic has tried, but each attack was broken, flaky or about something else.
    NothingShown,
    /// The attacks ran, and were ruled wrong.
    Struck,
    /// This skeptic looked, and had no test to bring.
    FoundNothing(SeatId),
    /// It passes this many attacks.
    Survived(usize),
}

impl Scrutiny {
    pub fn is_enough(self) -> bool {
        !matches!(self, Self::Unseen | Self::NothingShown)
    }
}

/// Why a patch that passes everything still needs the user's approval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// Only the search made it, and nothing could attack it.
    Guess,
    /// It answers for a test's own values.
    SpecialCase,
}

impl Record {
    pub fn needs_skeptic(&self) -> bool {
        self.opening.as_ref().is_some_and(|opening| opening.needs_skeptic)
    }

    /// `row` is a candidate, or the snapshot where that holds a change under review.
    pub fn scrutiny(&self, row: impl Into<Row>) -> Scrutiny {
        let row = row.into();
        let is_skeptics = |attack: &Attack| attack.author != DIFFERENCE_AUTHOR;
        let mut passed = self.survived(row);
        passed.retain(|attack| is_skeptics(attack));
        let mut looks = self.looks_at(row);
        // The search has a say only through the examples that it has made into tests.
        if !passed.iter().any(|attack| self.is_search(attack.author)) {
            looks.retain(|look| !self.is_search(look.key.seat));
        }
        if looks.is_empty() && passed.iter().all(|attack| attack.author != USER) {
            Scrutiny::Unseen
        } else if !passed.is_empty() {
            Scrutiny::Survived(passed.len())
        } else if let Some(look) = looks.iter().find(|look| self.found_nothing(look, row)) {
            Scrutiny::FoundNothing(look.key.seat)
        } else if self.attacks.iter().any(|attack| is_skeptics(attack) && attack.state == AttackState::Struck)
        {
            Scrutiny::Struck
        } else {
            Scrutiny::NothingShown
        }
    }

    /// The turns in which a skeptic saw that very code and had its say.
    pub fn looks_at(&self, row: Row) -> Vec<&TurnRecord> {
        let is_look = |turn: &&TurnRecord| match turn.key.job {
            Job::Attack(id) | Job::Mend(id) => row == Row::Candidate(id),
            Job::AttackChange | Job::AttackShare { .. } | Job::Reproduce => row == Row::Snapshot,
            _ => false,
        };
        self.turns.iter().filter(is_look).filter(|turn| turn.move_kind().is_some()).collect()
    }

    /// A skeptic that gives up after its test broke has not found nothing: it could not check what it found.
    fn found_nothing(&self, look: &TurnRecord, row: Row) -> bool {
        let is_in_words =
            self.notes.iter().any(|note| note.is_objection && note.turn.as_ref() == Some(&look.key));
        let has_no_test = is_in_words || look.move_kind() == Some(MoveKind::NoObjection);
        let is_own_and_broken = |attack: &Attack| {
            attack.author == look.key.seat
                && attack.target == row.candidate()
                && attack.state == AttackState::Broken
        };
        has_no_test && !self.attacks.iter().any(is_own_and_broken)
    }

    /// The attacks that say nothing about that code, either for it or against it.
    pub fn idle_attacks(&self, row: Row) -> Vec<&Attack> {
        let is_idle = |attack: &&Attack| match attack.state {
            AttackState::Broken | AttackState::Unrelated => true,
            AttackState::Struck | AttackState::Open => false,
            AttackState::Standing | AttackState::Disputed => {
                matches!(
                    self.status(row, attack.id),
                    Some(Status::Flaky | Status::BuildError | Status::NotRun)
                )
            }
        };
        self.attacks.iter().filter(is_idle).collect()
    }

    /// `None` once the user has approved it.
    pub fn doubt(&self, candidate: &Candidate) -> Option<Doubt> {
        if !self.needs_skeptic() || !self.survives(candidate) || self.approved.contains(&candidate.id) {
            None
        } else if self.is_special_cased(candidate.id) {
            Some(Doubt::SpecialCase)
        } else {
            self.is_guess(candidate).then_some(Doubt::Guess)
        }
    }

    /// Whether the debate cannot succeed until a skeptic has had a proper look.
    pub fn lacks_scrutiny(&self) -> bool {
        if self.review.is_some() {
            let shows_something = |attack: &Attack| {
                (attack.state.blocks() || attack.state == AttackState::Open)
                    && attack.author != DIFFERENCE_AUTHOR
                    && self.is_exposed_by(attack)
            };
            let was_seen =
                self.scrutiny(Row::Snapshot).is_enough() || self.attacks.iter().any(shows_something);
            return !self.has_fault() && self.has_reviewer() && (!was_seen || self.unseen_share().is_some());
        }
        self.leader().is_some_and(|leader| {
            self.needs_skeptic()
                && self.survives(leader)
                && !self.is_guess(leader)
                && !self.scrutiny(leader.id).is_enough()
        })
    }

    /// A share of a long change on which no skeptic has had its say, unless one of them has seen all of the change.
    pub fn unseen_share(&self) -> Option<Job> {
        let looks = self.looks_at(Row::Snapshot);
        let was_seen =
            |job: &Job| looks.iter().any(|look| look.key.job == *job && !self.is_built_in(look.key.seat));
        let asked = self.turns.iter().map(|turn| &turn.key.job);
        let ways =
            asked.filter_map(|job| if let Job::AttackShare { of, .. } = job { Some(*of) } else { None });
        let unseen =
            ways.map(|of| (1..=of).map(|part| Job::AttackShare { part, of }).find(|job| !was_seen(job)));
        unseen.collect::<Option<Vec<_>>>()?.pop().filter(|_| !was_seen(&Job::AttackChange))
    }

    /// Whether a model or a person is seated as a skeptic. Without one, a review rests on its own comparison.
    pub fn has_reviewer(&self) -> bool {
        self.seats().iter().any(|seat| seat.roles.contains(&Role::Skeptic) && seat.built_in.is_none())
    }

    /// Whether a debate that has its verdict would ask a seat if it were taken up again.
    pub fn can_go_on(&self) -> bool {
        let has_survivor = self.leader().is_some_and(|leader| self.survives(leader));
        self.verdict.as_ref().is_some_and(|verdict| match verdict.outcome {
            Outcome::Stopped | Outcome::NotReproduced => true,
            Outcome::Fixed | Outcome::Clean | Outcome::Changed => false,
            _ => !has_survivor && !self.seats().is_empty(),
        })
    }

    fn is_guess(&self, candidate: &Candidate) -> bool {
        candidate.votes.iter().all(|seat| self.is_built_in(*seat))
            && !self.has_reviewer()
            && !self.scrutiny(candidate.id).is_enough()
    }

    fn is_search(&self, seat: SeatId) -> bool {
        self.seat(seat).is_some_and(|seat| seat.built_in == Some(BuiltIn::Search))
    }

    pub fn is_built_in(&self, seat: SeatId) -> bool {
        self.seat(seat).is_some_and(|seat| seat.built_in.is_some())
    }
}
