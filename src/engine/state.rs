//! All that the parts of the engine share while a debate is held.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use globset::GlobSet;

use super::baseline::RestOfBaseline;
use super::human::HumanTurns;
use super::replay::Replay;
use super::sink::EventSink;
use super::stepper::Stepper;
use crate::config::Settings;
use crate::problem::Result;
use crate::prompt::{Case, ChangeText, Templates};
use crate::record::{
    AttackId, CandidateId, ComparisonCounts, ConfirmedDifference, Event, Record, Row, SeatId, Stage,
};
use crate::rules::Roster;
use crate::rules::admission::Gate;
use crate::seat::Participant;
use crate::suspects::Suspects;
use crate::trial::Trials;

pub struct Engine {
    pub settings: Settings,
    pub sink: Arc<EventSink>,
    pub seats: Vec<Participant>,
    pub roster: Roster,
    pub trials: Rc<dyn Trials>,
    pub case: Case,
    pub templates: Templates,
    pub allowed_edits: GlobSet,
    /// Whether someone is there to rule when no seat can.
    pub is_attended: bool,
    pub replay: Replay,
    pub progress: RunState,
}

/// What one run of a debate keeps in mind beside the record. It starts empty, also on a resume.
#[derive(Default)]
pub struct RunState {
    pub rest_of_baseline: RestOfBaseline,
    pub stepper: Stepper,
    pub human_turns: HumanTurns,
    pub hearings: RefCell<HashSet<Hearing>>,
    pub can_attacks_run: Cell<bool>,
    /// The comparisons of a candidate with an older version or a rival, which are entered only at the end.
    pub comparisons: RefCell<HashMap<(Row, CandidateId), SharedComparison>>,
    /// In how many turns each seat that reads prompts sees the change under review.
    pub shares: RefCell<HashMap<SeatId, usize>>,
    /// The suspects by the test that has shown a complaint in words alone.
    pub suspects: tokio::sync::OnceCell<Suspects>,
    pub change_text: OnceCell<Arc<ChangeText>>,
}

/// Several turns may wait for one comparison.
type SharedComparison = Rc<tokio::sync::OnceCell<Confirmed>>;

/// What a comparison has found, and how far it has gone.
pub type Confirmed = (Vec<ConfirmedDifference>, ComparisonCounts);

/// An attack comes before the judge at most twice: when the rules dispute it, and when a proposer does.
#[derive(PartialEq, Eq, Hash)]
pub struct Hearing {
    pub attack: AttackId,
    pub is_proposers_dispute: bool,
}

impl Engine {
    pub fn read<T>(&self, look: impl FnOnce(&Record) -> T) -> T {
        self.sink.read(look)
    }

    pub fn emit(&self, event: Event) {
        self.sink.emit(event);
    }

    /// Emits the events that `rule` gives for the record as it is now.
    pub fn apply(&self, rule: impl FnOnce(&Record) -> Vec<Event>) {
        self.sink.emit_all(self.read(rule));
    }

    /// Does `work`, unless the journal has it done. Returns whether it brought anything new.
    pub async fn stage(&self, stage: Stage, work: impl Future<Output = Result<bool>>) -> Result<bool> {
        self.replay.stage(&self.sink, stage, work).await
    }

    pub fn gate(&self) -> Gate<'_> {
        Gate { guard: self.trials.guard(), allowed_edits: &self.allowed_edits }
    }

    /// The change under review, as prompts show it.
    pub fn change_text(&self) -> Option<&Arc<ChangeText>> {
        let change = self.case.change.as_ref()?;
        Some(self.progress.change_text.get_or_init(|| Arc::new(ChangeText::of(change, self.trials.guard()))))
    }

    pub fn suspects(&self) -> &Suspects {
        self.progress.suspects.get().unwrap_or(&self.case.suspects)
    }

    /// A new file, beside the user's tests, in which the runner would find an attack.
    pub fn attack_path(&self, label: &str) -> String {
        let suspects = &self.case.suspects;
        let beside = suspects.tests.first().or(suspects.ranked.first()).map(|excerpt| &*excerpt.path);
        self.trials.attack_path(&format!("attack_{label}"), beside)
    }
}
