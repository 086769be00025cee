//! Decides where each bar, pane and dialog goes.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::differences::DifferenceList;
use super::{Canvas, Pane, bars, diff_pane, headline, matrix, output, seats, take_bottom, take_top, tree};
use crate::tui::app::App;
use crate::tui::{ScreenMode, dialog};

/// From this width an attack has a pane beside the diff; below it they share one.
const WIDE: u16 = 140;
/// With less room than this, only the focused pane is shown.
const SMALLEST: (u16, u16) = (56, 12);

/// With fewer rows, the seats give way to the evidence once there is a verdict.
const CROWDED: u16 = 24;

/// The rows that are kept for the panes beneath the differences.
const BENEATH_DIFFERENCES: u16 = 7;

pub fn draw(app: &mut App, frame: &mut Frame) {
    if app.view.focus == Pane::Attack && app.attack().is_none() {
        app.view.focus = Pane::Matrix;
    }
    match (app.view.focus, app.difference()) {
        (Pane::Differences, None) => app.view.focus = Pane::Matrix,
        (Pane::Matrix, Some(_)) if app.chosen.is_none() => app.view.focus = Pane::Differences,
        _ => {}
    }
    let cell = app.cell();
    let is_attack_selected = app.is_attack_selected();
    let keys = bars::offered(app);
    let mut view = std::mem::take(&mut app.view);
    let mut dialog = app.dialog.take();
    view.click_targets.clear();
    let mut rest = frame.area();
    let mut canvas = Canvas { app, view: &mut view, buffer: frame.buffer_mut(), cell, is_attack_selected };
    bars::keys(&mut canvas, &keys, take_bottom(&mut rest, 1));
    bars::header(&mut canvas, take_top(&mut rest, 1));
    let mut whole = rest;
    if app.timeline.past().is_some() || app.mode == ScreenMode::Replay {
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
    app.view = view;
    app.dialog = dialog;
}

fn body(canvas: &mut Canvas, mut area: Rect) {
    if canvas.view.zoomed || area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return match canvas.view.focus {
            Pane::Matrix => {
                tree::draw(canvas, &mut area);
                matrix::draw(canvas, area)
            }
            Pane::Differences => DifferenceList::new(canvas, area.width).draw(canvas, area),
            Pane::Diff => diff_pane::diff(canvas, area),
            Pane::Attack => diff_pane::attack(canvas, area),
            Pane::Output => output::draw(canvas, area),
            Pane::Seat(_) => seats::draw(canvas, area, 1),
        };
    }
    if canvas.app.difference().is_some() {
        return around_differences(canvas, area);
    }
    let record = canvas.app.record();
    // Scarce room goes to the seats while they speak, and to the evidence once there is a verdict.
    let percent = match &record.opening {
        Some(opening) if opening.seats.is_empty() => 0,
        _ if record.verdict.is_some()
            && area.height < CROWDED
            && !matches!(canvas.view.focus, Pane::Seat(_)) =>
        {
            0
        }
        _ => 40,
    };
    let [top, bottom] =
        Layout::vertical([Length((u32::from(area.height) * percent / 100) as u16), Fill(1)]).areas(area);
    seats::draw(canvas, top, usize::from(area.width / seats::NARROWEST));

    let matrix_width = matrix::width(record).clamp(area.width / 3, area.width / 2);
    let [mut left, right] = Layout::horizontal([Length(matrix_width), Fill(1)]).areas(bottom);
    let has_failed = record.matrix.get(&canvas.cell).is_some_and(|trial| trial.status.is_failure());
    let [mut upper, lower] = Layout::vertical([Fill(5), Fill(if has_failed { 5 } else { 3 })]).areas(right);
    tree::draw(canvas, &mut left);
    matrix::draw(canvas, left);
    if area.width >= WIDE && canvas.cell.column.attack().is_some() {
        let [diff, attack] = Layout::horizontal([Fill(1); 2]).areas(upper);
        diff_pane::attack(canvas, attack);
        upper = diff;
    }
    if area.width < WIDE && canvas.is_attack_selected && canvas.view.focus != Pane::Diff {
        diff_pane::attack(canvas, upper);
    } else {
        diff_pane::diff(canvas, upper);
    }
    output::draw(canvas, lower);
}

/// While a difference is selected, the list has the whole width, and the code that it is about lies beneath it.
fn around_differences(canvas: &mut Canvas, mut area: Rect) {
    let record = canvas.app.record();
    let focus = canvas.view.focus;
    let are_seats_wanted = matches!(focus, Pane::Seat(_))
        || record.open_turns().next().is_some()
        || !record.turns.is_empty() && area.height >= 40;
    if are_seats_wanted {
        let rows = area.height / 3;
        seats::draw(canvas, take_top(&mut area, rows), usize::from(area.width / seats::NARROWEST));
    }
    let list = DifferenceList::new(canvas, area.width);
    let beneath = match focus {
        Pane::Matrix | Pane::Diff | Pane::Attack | Pane::Output => area.height / 2,
        _ if area.height >= 2 * BENEATH_DIFFERENCES + 3 => BENEATH_DIFFERENCES.max(area.height / 3),
        _ => 0,
    };
    let rows = list.height().min(area.height - beneath);
    list.draw(canvas, take_top(&mut area, rows));
    if area.height < 3 {
        return;
    }
    if area.width >= WIDE {
        let [left, middle, right] = Layout::horizontal([Fill(2), Fill(3), Fill(3)]).areas(area);
        matrix::draw(canvas, left);
        diff_pane::diff(canvas, middle);
        return if focus == Pane::Output {
            output::draw(canvas, right)
        } else {
            diff_pane::attack(canvas, right)
        };
    }
    match focus {
        Pane::Matrix => matrix::draw(canvas, area),
        Pane::Attack => diff_pane::attack(canvas, area),
        Pane::Output => output::draw(canvas, area),
        _ => diff_pane::diff(canvas, area),
    }
}
