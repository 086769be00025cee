//! What the panes remember from one frame to the next.

use std::collections::BTreeMap;

use ratatui::layout::Rect;

use crate::record::{AttackId, CandidateId, Cell, SeatId};
use crate::tui::actions::Action;
use crate::tui::render::output::Output;
use crate::tui::render::{Cached, Pager, Para};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pane {
    #[default]
    Matrix,
    Differences,
    Diff,
    Attack,
    Output,
    Seat(SeatId),
}

/// What a click can land on.
#[derive(Clone, Debug)]
pub enum ClickTarget {
    Pane(Pane),
    Cell(Cell),
    Difference(Cell),
    /// A paragraph of the diff.
    Line(usize),
    Moment(usize),
    Key(Action),
    /// A field of the open form, and one of its items.
    Field(usize, usize),
}

#[derive(Default)]
pub struct ViewState {
    pub focus: Pane,
    pub zoomed: bool,
    /// Whether reasoning is shown.
    pub unfolded: bool,
    pub split: bool,
    /// The candidate that diffs are against, in place of the snapshot.
    pub compared: Option<CandidateId>,
    /// Whether the user's last move in the matrix was sideways.
    pub came_by_column: bool,
    /// The targets of the last frame. A later target lies on top of an earlier one.
    pub click_targets: Vec<(Rect, ClickTarget)>,
    pub diff: DiffPane,
    pub(super) attack: DiffPane,
    pub(super) differences: DifferencesPane,
    pub(super) output: OutputPane,
    pub(super) seats: BTreeMap<SeatId, SeatPane>,
}

impl ViewState {
    pub fn pager(&mut self, pane: Pane) -> &mut Pager {
        match pane {
            Pane::Matrix | Pane::Diff => &mut self.diff.pager,
            Pane::Differences => &mut self.differences.pager,
            Pane::Attack => &mut self.attack.pager,
            Pane::Output => &mut self.output.pager,
            Pane::Seat(seat) => &mut self.seats.entry(seat).or_default().pager,
        }
    }

    pub fn follow(&mut self) {
        self.focus = Pane::Matrix;
        self.compared = None;
        for transcript in self.seats.values_mut() {
            transcript.pager.follows = true;
        }
    }
}

/// The state of the pane that shows a candidate, or of the one that shows an attack.
#[derive(Default)]
pub struct DiffPane {
    pub pager: Pager,
    /// Names what is shown. The place in it is kept for as long as this stays.
    pub(super) subject: String,
    /// The content is cached by the subject and whatever else it depends on.
    pub(super) content: Cached<String>,
}

#[derive(Default)]
pub struct DifferencesPane {
    pub pager: Pager,
    /// The selection and the room for which the list was last scrolled.
    pub(super) subject: Option<(AttackId, Rect)>,
}

#[derive(Default)]
pub struct OutputPane {
    pub pager: Pager,
    /// The cell, and the time and length of its trial once that has ended.
    pub(super) subject: Option<(Cell, Option<(u64, usize)>)>,
    pub(super) ended: Output,
}

pub struct SeatPane {
    pub pager: Pager,
    pub(super) epoch: u64,
    pub(super) turns: Vec<ShownTurn>,
}

impl Default for SeatPane {
    fn default() -> Self {
        Self { pager: Pager::following(), epoch: 0, turns: Vec::new() }
    }
}

#[derive(Default)]
pub(super) struct ShownTurn {
    pub(super) has_ended: bool,
    /// The heading and the reasoning.
    pub(super) head: Cached<(usize, bool, bool)>,
    /// The reply in runs, each with its start. Only the last still grows.
    pub(super) runs: Vec<(usize, Cached<usize>)>,
    pub(super) dissents: Cached<usize>,
    pub(super) end: Vec<Para>,
}
