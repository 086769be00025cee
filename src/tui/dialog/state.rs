//! An open dialog: its kind, its form, and the keys that it offers.

use super::form::Form;
use super::hunks::SelectableHunk;
use super::suspects;
use crate::problem::Problem;
use crate::record::{AttackId, Candidate, CandidateId, Pin, Plan, ReviewOffer, SeatId, Target};
use crate::tui::actions::{Action, KeyScope, TABLE};
use crate::tui::render::{Cached, Pager};

pub const PROTOCOL: &str = "Protocol";

pub struct Dialog {
    pub(super) kind: DialogKind,
    pub form: Form,
    pub pager: Pager,
    /// The page is cached by the record's revision and the ticked hunks.
    pub(super) page: Cached<(u64, Vec<bool>)>,
}

impl Dialog {
    pub(super) fn new(kind: DialogKind, form: Form) -> Self {
        // A prompt ends with the task, so a human seat is shown its end first.
        let pager = if matches!(kind, DialogKind::Reply(_)) { Pager::following() } else { Pager::default() };
        Self { kind, form, pager, page: Cached::default() }
    }

    /// Whether Ctrl-C quits at once: it has been asked already, or nothing has begun.
    pub fn lets_quit(&self) -> bool {
        matches!(self.kind, DialogKind::Quit | DialogKind::Start(_))
    }

    pub fn covers_screen(&self) -> bool {
        matches!(self.kind, DialogKind::Start(_))
    }

    pub(super) fn scopes(&self) -> &'static [KeyScope] {
        match self.kind {
            DialogKind::Quit | DialogKind::Cancel | DialogKind::Approve(_) => {
                &[KeyScope::Confirming, KeyScope::Dialog, KeyScope::Moving]
            }
            DialogKind::Rule(_) => &[KeyScope::Ruling, KeyScope::Dialog, KeyScope::Moving],
            _ if self.form.is_empty() => {
                &[KeyScope::Dialog, KeyScope::Moving, KeyScope::View, KeyScope::Debate]
            }
            _ if self.form.is_typing() => &[KeyScope::Form, KeyScope::Dialog],
            _ => &[KeyScope::Form, KeyScope::Dialog, KeyScope::Moving],
        }
    }

    pub fn offered(&self) -> Vec<(Action, &'static str)> {
        let mut offered = match self.kind {
            DialogKind::Prompt(_) => vec![
                (Action::Left, "earlier"),
                (Action::Right, "later"),
                (Action::Copy, "copy"),
                (Action::Edit, "open in editor"),
            ],
            DialogKind::Help | DialogKind::Details => vec![(Action::Down, "scroll")],
            _ => Vec::new(),
        };
        let own = TABLE.iter().filter(|each| [self.scopes()[0], KeyScope::Dialog].contains(&each.scope));
        offered.extend(own.filter_map(|binding| match binding.action {
            Action::Send => Some((Action::Send, self.kind.verb(&self.form))),
            Action::MoreOptions if self.covers_screen() => {
                (!self.form.has(PROTOCOL)).then_some((binding.action, binding.label))
            }
            Action::Tick if self.form.is_on(suspects::SUSPECTS) => Some((Action::Tick, "pin or drop")),
            Action::Close if self.covers_screen() => Some((Action::Close, "quit")),
            Action::SeatAgents if let DialogKind::Start(start) = &self.kind => {
                start.has_agents_to_seat().then_some((binding.action, binding.label))
            }
            Action::CopyPrompt if matches!(self.kind, DialogKind::Reply(_)) => {
                Some((binding.action, binding.label))
            }
            action if binding.scope == KeyScope::Form && !self.form.takes(action) => None,
            action => Some((action, binding.label)),
        }));
        offered
    }
}

pub enum DialogKind {
    Start(Box<StartPage>),
    Help,
    Details,
    /// This and `Reply` hold the index of a turn.
    Prompt(usize),
    Reply(usize),
    Quit,
    Cancel,
    Approve(CandidateId),
    Rule(AttackId),
    Accept(Box<Candidate>, Vec<SelectableHunk>),
    Suspects,
    Steer(Vec<SeatId>),
    Veto(Vec<Target>),
    Pin(CandidateId, Pin),
    /// Which file a human proposer wants to edit.
    File,
    /// A branch holds the number of stored events that it goes on from.
    Resume(Option<usize>),
}

impl DialogKind {
    pub fn verb(&self, form: &Form) -> &'static str {
        match self {
            Self::Start(start) if start.needs_trying(form) => "try it out",
            Self::Start(start) if start.would_review(form) => "review",
            Self::Start(_) => "begin",
            Self::Accept(..) => "accept",
            Self::Veto(_) => "veto",
            Self::Suspects => "apply",
            Self::Pin(..) => "pin",
            Self::File => "edit",
            Self::Resume(Some(_)) => "branch",
            Self::Resume(None) => "resume",
            _ => "send",
        }
    }

    pub fn width(&self) -> u16 {
        match self {
            Self::Prompt(_) | Self::Reply(_) | Self::Rule(_) => 120,
            Self::Help => 84,
            Self::Accept(..) | Self::Approve(_) | Self::Details => 100,
            _ => 74,
        }
    }
}

/// The state of the page before a debate.
pub struct StartPage {
    /// The plan as the engine has it, without the user's changes to the form.
    pub(super) plan: Plan,
    pub(super) failing: Vec<String>,
    /// What the picker lists, and whether each is seated now.
    pub(super) seats: Vec<(String, bool)>,
    /// Why this plan cannot be opened.
    pub(super) problem: Option<Problem>,
    pub(super) review_offer: Option<ReviewOffer>,
}
