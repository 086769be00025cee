//! Lays the screen out and draws it.

pub mod bars;
pub mod exhibit;
pub mod headline;
pub mod matrix;
pub mod output;
pub mod pane;
mod seats;
mod tree;

use std::collections::BTreeMap;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::actions::Action;
use super::app::App;
use super::ink::Pager;
use super::{Mode, dialog};
use crate::record::{CandidateId, Cell, SeatId};

/// From this width an attack has a pane beside the diff; below it they share one.
const WIDE: u16 = 140;
/// With less room than this, only the focused pane is shown.
const SMALLEST: (u16, u16) = (56, 12);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pane {
    #[default]
    Matrix,
    Diff,
    Attack,
    Output,
    Seat(SeatId),
}

/// What a click can land on.
#[derive(Clone, Debug)]
pub enum Spot {
    Pane(Pane),
    Cell(Cell),
    /// A paragraph of the diff.
    Line(usize),
    Moment(usize),
    Key(Action),
    /// A field of the open form, and one of its items.
    Field(usize, usize),
}

#[derive(Default)]
pub struct View {
    pub focus: Pane,
    pub zoomed: bool,
    /// Whether reasoning is shown.
    pub unfolded: bool,
    pub split: bool,
    /// The candidate that diffs are against, in place of the snapshot.
    pub compared: Option<CandidateId>,
    /// Whether the user's last move in the matrix was sideways.
    pub came_by_column: bool,
    /// As of the last frame; a later one lies on top.
    pub spots: Vec<(Rect, Spot)>,
    pub diff: exhibit::Exhibit,
    attack: exhibit::Exhibit,
    output: output::Shown,
    seats: BTreeMap<SeatId, seats::Transcript>,
}

impl View {
    pub fn pager(&mut self, pane: Pane) -> &mut Pager {
        match pane {
            Pane::Matrix | Pane::Diff => &mut self.diff.pager,
            Pane::Attack => &mut self.attack.pager,
            Pane::Output => &mut self.output.pager,
            Pane::Seat(seat) => &mut self.seats.entry(seat).or_default().pager,
        }
    }

    pub fn follow(&mut self) {
        (self.focus, self.compared) = (Pane::Matrix, None);
        self.seats.values_mut().for_each(|transcript| transcript.pager.follows = true);
    }
}

/// One frame in the making. The view is out of `app` meanwhile, so that the two can be borrowed apart.
pub struct Canvas<'a> {
    pub app: &'a App,
    pub view: &'a mut View,
    pub buffer: &'a mut Buffer,
    pub cell: Cell,
    minds_attack: bool,
}

pub fn draw(app: &mut App, frame: &mut Frame) {
    if app.view.focus == Pane::Attack && app.attack().is_none() {
        app.view.focus = Pane::Matrix;
    }
    let (cell, minds_attack, keys) = (app.cell(), app.minds_attack(), bars::offered(app));
    let (mut view, mut dialog) = (std::mem::take(&mut app.view), app.dialog.take());
    view.spots.clear();
    let mut rest = frame.area();
    let mut canvas = Canvas { app, view: &mut view, buffer: frame.buffer_mut(), cell, minds_attack };
    bars::keys(&mut canvas, &keys, take_bottom(&mut rest, 1));
    bars::header(&mut canvas, take_top(&mut rest, 1));
    let mut whole = rest;
    if app.timeline.past().is_some() || app.mode == Mode::Replay {
        bars::timeline(&mut canvas, take_bottom(&mut rest, 1));
    }
    if !dialog.as_ref().is_some_and(dialog::Dialog::covers_screen) {
        headline::draw(&mut canvas, &mut rest);
        body(&mut canvas, rest);
    }
    bars::message(&mut canvas, &mut whole);
    if let Some(dialog) = &mut dialog {
        dialog::draw(&mut canvas, dialog, whole);
    }
    (app.view, app.dialog) = (view, dialog);
}

fn body(canvas: &mut Canvas, mut area: Rect) {
    if canvas.view.zoomed || area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return match canvas.view.focus {
            Pane::Matrix => {
                tree::draw(canvas, &mut area);
                matrix::draw(canvas, area)
            }
            Pane::Diff => exhibit::diff(canvas, area),
            Pane::Attack => exhibit::attack(canvas, area),
            Pane::Output => output::draw(canvas, area),
            Pane::Seat(_) => seats::draw(canvas, area, 1),
        };
    }
    let record = canvas.app.record();
    // Scarce room goes to the seats while they speak, and to the evidence once there is a verdict.
    let percent = match &record.opening {
        Some(opening) if opening.seats.is_empty() => 0,
        _ if record.verdict.is_some() && area.height < 30 => 32,
        _ => 40,
    };
    let [top, bottom] =
        Layout::vertical([Length((u32::from(area.height) * percent / 100) as u16), Fill(1)]).areas(area);
    seats::draw(canvas, top, usize::from(area.width / seats::NARROWEST));

    let matrix_width = matrix::width(record).clamp(area.width / 3, area.width / 2);
    let [mut left, right] = Layout::horizontal([Length(matrix_width), Fill(1)]).areas(bottom);
    let [mut upper, lower] = Layout::vertical([Fill(5), Fill(3)]).areas(right);
    tree::draw(canvas, &mut left);
    matrix::draw(canvas, left);
    if area.width >= WIDE && canvas.cell.attack.is_some() {
        let [diff, attack] = Layout::horizontal([Fill(1); 2]).areas(upper);
        exhibit::attack(canvas, attack);
        upper = diff;
    }
    if area.width < WIDE && canvas.minds_attack && canvas.view.focus != Pane::Diff {
        exhibit::attack(canvas, upper);
    } else {
        exhibit::diff(canvas, upper);
    }
    output::draw(canvas, lower);
}

pub fn take_top(area: &mut Rect, rows: u16) -> Rect {
    let taken = Rect { height: rows.min(area.height), ..*area };
    (area.y, area.height) = (taken.bottom(), area.height - taken.height);
    taken
}

pub fn take_bottom(area: &mut Rect, rows: u16) -> Rect {
    let height = rows.min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}
