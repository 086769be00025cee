//! What the screen knows: the debate, where the user is in it, and what has yet to be done about their keys.

use std::time::{Duration, Instant};

use super::ScreenMode;
use super::actions::Keys;
use super::dialog::Dialog;
use super::editor::EditorDraft;
use super::render::Renderer;
use super::timeline::{Timeline, matrix_rows};
use super::view::{Pane, ViewState};
use crate::problem::Problem;
use crate::record::{
    AcceptAs, Attack, AttackState, Candidate, CandidateId, Cell, Column, Command, Event, Plan, Record, USER,
};

/// How often spinners turn, while anything is at work.
pub const TICK: Duration = Duration::from_millis(125);

pub struct App {
    pub mode: ScreenMode,
    pub renderer: Renderer,
    pub keys: Keys,
    pub timeline: Timeline,
    pub view: ViewState,
    /// The cell that the user chose. With `None`, the selection follows the debate.
    pub chosen: Option<Cell>,
    pub dialog: Option<Dialog>,
    /// A reply that was begun and closed, kept for when its turn is opened again.
    pub unsent_reply: Option<Dialog>,
    /// The message is shown until the next key.
    pub message: Option<Message>,
    pub notices_read: Vec<String>,
    /// Whether a replay moves on by itself.
    pub playing: bool,
    pub events_have_ended: bool,
    /// A patch of the user's that is on its way through the trials.
    pub own_patch: Option<OwnPatch>,
    /// The plan that was sent, until it is known to open.
    pub begun: Option<Plan>,
    has_rung: bool,
    pub clock: Clock,
    pub effects: Vec<Effect>,
}

/// What only the loop around the screen can do.
pub enum Effect {
    Send(Command),
    Copy(Vec<u8>),
    Edit(EditorDraft),
    ToggleMouse,
    Suspend,
    Repaint,
    Quit,
}

pub struct Message {
    pub style: &'static str,
    pub words: Problem,
}

pub struct OwnPatch {
    /// The id is known once the engine has entered the patch.
    pub id: Option<CandidateId>,
    /// The accept that waits for its trials.
    pub accept: Option<AcceptAs>,
}

/// Counts only the time in which a seat or a trial is at work.
#[derive(Default)]
pub struct Clock {
    counted: Duration,
    since: Option<Instant>,
}

impl Clock {
    fn run(&mut self, is_running: bool) {
        self.counted = self.elapsed();
        self.since = is_running.then(Instant::now);
    }

    pub fn is_running(&self) -> bool {
        self.since.is_some()
    }

    pub fn elapsed(&self) -> Duration {
        self.counted + self.since.map(|since| since.elapsed()).unwrap_or_default()
    }
}

impl App {
    pub fn new(mode: ScreenMode, renderer: Renderer, keys: Keys) -> Self {
        Self {
            mode,
            renderer,
            keys,
            begun: None,
            has_rung: false,
            timeline: Timeline::default(),
            view: ViewState::default(),
            chosen: None,
            dialog: None,
            unsent_reply: None,
            message: None,
            notices_read: Vec::new(),
            playing: false,
            events_have_ended: false,
            own_patch: None,
            clock: Clock::default(),
            effects: Vec::new(),
        }
    }

    pub fn record(&self) -> &Record {
        self.timeline.record()
    }

    pub fn on_event(&mut self, event: &Event) {
        self.timeline.push(event);
        if !event.is_stored() {
            return;
        }
        match event {
            Event::Began { .. } => {
                self.chosen = None;
                self.own_patch = None;
                self.unsent_reply = None;
            }
            Event::Declined { problem } if self.mode == ScreenMode::Debate => {
                self.own_patch = None;
                self.complain(problem.clone());
            }
            Event::Undone if self.mode == ScreenMode::Debate => {
                self.tell("Undone. Your files are as they were.")
            }
            Event::Resumed { .. } => {
                self.message = None;
                self.notices_read.clear();
            }
            Event::CandidateEntered(Candidate { id, votes, .. }) if votes.first() == Some(&USER) => {
                self.entered_own(*id)
            }
            Event::Voted { candidate, seat: USER, .. } => self.entered_own(*candidate),
            _ => {}
        }
        if self.mode == ScreenMode::Debate {
            self.update_start(event);
        }
        self.go_on_with_own_patch();

        let now = &self.timeline.now;
        let seat_is_busy = now.open_turns().count() > now.awaited().count();
        let is_opening =
            now.baseline.is_none() && now.verdict.is_none() && !matches!(event, Event::Declined { .. });
        let is_at_work = seat_is_busy || is_opening || now.goes_on_by_itself() || !now.running.is_empty();
        self.clock.run(self.mode != ScreenMode::Replay && is_at_work);
    }

    pub fn on_events_ended(&mut self) {
        self.events_have_ended = true;
        self.clock.run(false);
        if self.mode == ScreenMode::Replay {
            self.timeline.go_to(0);
        }
    }

    /// Whether the debate has come to need the user since this was last asked.
    pub fn should_ring(&mut self) -> bool {
        let now = &self.timeline.now;
        let waits = now.verdict.is_some() || now.ruling_wanted.is_some() || now.awaited().next().is_some();
        let has_rung = std::mem::replace(&mut self.has_rung, waits);
        waits && !has_rung && self.mode == ScreenMode::Debate
    }

    fn entered_own(&mut self, id: CandidateId) {
        if let Some(own) = &mut self.own_patch {
            own.id = Some(id);
            self.chosen = Some(Cell::new(id, Column::YourTests));
        }
    }

    /// Chosen hunks are written only if they survive their own trials.
    fn go_on_with_own_patch(&mut self) {
        let now = &self.timeline.now;
        let Some(candidate) = self.own_patch.as_ref().and_then(|own| now.candidate(own.id?)) else {
            return;
        };
        let Some(trial) = now.trial(candidate.id, Column::YourTests) else { return };
        let id = candidate.id;
        let felled = now.felled_by(candidate);
        let failure = match felled.first() {
            _ if !now.passes(candidate) => Some(format!("does not pass your tests: {}", trial.summary)),
            Some(attack) => Some(format!("fails {}", attack.id)),
            None if now.survives(candidate) => None,
            None => return,
        };
        match (self.own_patch.take().and_then(|own| own.accept), failure) {
            (Some(how), None) => {
                self.message = None;
                self.send(Command::Accept { candidate: id, how });
            }
            (Some(_), Some(failure)) => self.complain(
                Problem::new(format!("Nothing was written: {id}, made of those hunks, {failure}"))
                    .hint("choose other hunks, or accept the whole patch"),
            ),
            (None, _) => self.message = None,
        }
    }

    pub fn send(&mut self, command: Command) {
        self.effects.push(Effect::Send(command));
    }

    pub fn tell(&mut self, words: impl Into<String>) {
        self.message = Some(Message { style: "accent", words: Problem::new(words) });
    }

    pub fn complain(&mut self, words: Problem) {
        self.message = Some(Message { style: "bad", words });
    }

    /// The cell that the user chose, or else the one that says most about how things stand.
    pub fn cell(&self) -> Cell {
        let record = self.record();
        let exists =
            |cell: &Cell| matrix_rows(record).contains(&cell.row) && record.columns().contains(&cell.column);
        self.chosen.filter(exists).unwrap_or_else(|| self.timeline.default_cell())
    }

    pub fn candidate(&self) -> Option<&Candidate> {
        self.record().candidate(self.cell().row.candidate()?)
    }

    pub fn attack(&self) -> Option<&Attack> {
        self.record().attack(self.cell().column.attack()?)
    }

    /// The selected attack, if it is among the differences.
    pub fn difference(&self) -> Option<&Attack> {
        self.attack().filter(|attack| attack.difference.is_some() && attack.state != AttackState::Broken)
    }

    /// Whether the user came to the chosen cell for its attack, and not for its candidate.
    pub fn is_attack_selected(&self) -> bool {
        let cell = self.cell();
        let came_for_it = self.view.came_by_column || self.view.focus == Pane::Attack;
        cell.column.attack().is_some()
            && (self.candidate().is_none() || (self.chosen.is_some() && came_for_it))
    }
}
