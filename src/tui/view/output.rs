//! What the selected cell's trial printed, or is printing.

use ratatui::layout::Rect;

use super::matrix::mark;
use super::pane::{self, Titles};
use super::state::OutputPane;
use super::{Canvas, Pane};
use crate::tui::render::output::Output;
use crate::tui::render::{Pager, Paras};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let renderer = &app.renderer;
    let record = app.record();
    // While nothing is chosen, any trial that runs is worth more than one that has ended.
    let running =
        record.running.first().filter(|_| app.chosen.is_none() && !record.running.contains(&canvas.cell));
    let cell = *running.unwrap_or(&canvas.cell);
    let is_running = record.running.contains(&cell);
    let trial = record.matrix.get(&cell).filter(|_| !is_running);
    let subject = Some((cell, trial.map(|trial| (trial.millis, trial.output.len()))));
    if canvas.view.output.subject != subject {
        let ended = trial.map(Output::of).unwrap_or_default();
        let above_tally =
            |trial| Some(ended.tally(trial)?.saturating_sub(area.height.saturating_sub(3).into()));
        let top = trial.and_then(|trial| ended.failure(trial).or_else(|| above_tally(trial)));
        canvas.view.output =
            OutputPane { pager: top.map_or_else(Pager::following, Pager::at), subject, ended };
    }

    let mut titles = Titles { left: vec![renderer.span("strong", format!("{cell}  "))], ..Titles::default() };
    match trial {
        Some(trial) => {
            let (mark, style) = mark(trial.status);
            titles.left.push(renderer.span(style, format!("{mark} {}", trial.summary)));
            titles.bottom = vec![renderer.span("muted", format!("{:.1} s", trial.millis as f64 / 1000.0))];
        }
        None if is_running => {
            let progress = record.progress.get(&cell).map(|progress| format!(": {progress}"));
            titles.left.extend([
                canvas.spinner(),
                renderer.span("muted", format!(" running{}", progress.unwrap_or_default())),
            ])
        }
        None => titles.left.push(renderer.span("muted", "not tried")),
    }
    let inner = canvas.pane(Pane::Output, titles, area);
    if trial.is_some() && canvas.view.output.ended.styled(renderer).range().is_empty() {
        return canvas
            .rows(pane::rows(&renderer.paras("muted", "It printed nothing."), inner.width, 1), inner);
    }
    let OutputPane { pager, ended, .. } = &mut canvas.view.output;
    let live = app.timeline.printed.get(&cell).filter(|_| is_running && app.timeline.past().is_none());
    let through = pager.draw(&live.unwrap_or(ended).styled(renderer), inner, canvas.buffer);
    canvas.thumb(through, inner);
}
