//! The rows at the top and bottom of the screen.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

use super::pane::{self, Titles};
use super::{Canvas, ClickTarget, Pane, take_bottom};
use crate::record::{AttackState, Level, SeatInfo};
use crate::tui::ScreenMode;
use crate::tui::actions::{Action, MAIN, TABLE};
use crate::tui::app::App;

pub fn header(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let renderer = &app.renderer;
    let record = app.record();
    let mut facts = Vec::new();
    match app.mode {
        ScreenMode::Watch => facts.push(renderer.span("warn", "watching")),
        ScreenMode::Replay => facts.push(renderer.span("warn", "replay")),
        ScreenMode::Debate => facts.extend(record.parent.as_ref().map(|_| renderer.span("muted", "branch"))),
    }
    if let Some(opening) = &record.opening {
        let is_recorded = opening.seats.iter().any(SeatInfo::is_recorded);
        if is_recorded {
            facts.push(renderer.span("warn", "recorded replies"));
        }
        if opening.sandbox.level == Level::Off {
            facts.push(renderer.span("warn", "no sandbox"));
        }
        if record.round > 0 {
            let round = format!("{} · round {} of {}", opening.protocol, record.round, opening.rounds);
            facts.push(renderer.span("muted", round));
        }
    }
    let limited = record.opening.as_ref().filter(|_| record.usage.most_cost() > 0.0);
    let limit = limited.map(|opening| format!(" of ${:.2}", opening.terms.budget)).unwrap_or_default();

    let bill =
        if record.usage.is_bill_unknown() { "cost unknown".into() } else { record.usage.bill() + &limit };
    if record.usage.requests > 0 {
        facts.push(renderer.span("muted", bill));
    }
    let seconds = app.clock.elapsed().as_secs();
    if app.mode == ScreenMode::Debate {
        facts.push(renderer.span("muted", format!("{}:{:02}", seconds / 60, seconds % 60)));
    }
    let mut right: Line = facts.into_iter().flat_map(|fact| ["   ".into(), fact]).collect();
    right.push_span(" ");

    let width = (right.width() as u16).min(area.width.saturating_sub(10));
    canvas.line(
        [renderer.span("key", " rdebate  "), renderer.span("strong", record.subject())],
        Rect { width: area.width - width, ..area },
    );
    canvas.line(right.spans, Rect { x: area.right() - width, width, ..area });
}

/// The keys worth offering now, with their labels.
pub fn offered(app: &App) -> Vec<(Action, &'static str)> {
    if let Some(dialog) = &app.dialog {
        return dialog.offered();
    }
    let record = app.record();
    let is_disputed = record.attacks.iter().any(|attack| attack.state == AttackState::Disputed);
    let bindings =
        TABLE.iter().filter(|binding| MAIN.contains(&binding.scope) && app.why_not(binding.action).is_none());
    let labelled = bindings.map(|binding| {
        let label = match binding.action {
            Action::Pause if app.mode == ScreenMode::Replay && !app.playing => "play",
            Action::Pause if app.mode != ScreenMode::Replay && record.paused => "run",
            Action::Back if !app.can_go_back() && app.chosen.is_some() => "follow",
            Action::Back if !app.can_go_back() => "",
            Action::Branch if app.timeline.past().is_none() => "",
            Action::Differences if app.view.focus == Pane::Differences => "",
            Action::Rule | Action::Veto if app.difference().is_some() => "",
            Action::Rule if !is_disputed && !app.is_attack_selected() => "",
            Action::Pin if app.view.focus != Pane::Diff => "",
            Action::Resume if !record.can_go_on() => "",
            Action::Suspects if record.verdict.is_some() => "",
            _ => binding.label,
        };
        (binding.action, label)
    });
    labelled.filter(|(_, label)| !label.is_empty()).collect()
}

/// Draws the keys on offer. The last two are always shown, and before them as many as fit.
pub fn keys(canvas: &mut Canvas, offered: &[(Action, &'static str)], area: Rect) {
    let app = canvas.app;
    let spans = |(action, label): &(Action, &str)| {
        [
            app.renderer.span("key", format!(" {}", app.keys.name(*action))),
            app.renderer.span("muted", format!(" {label} ")),
        ]
    };
    let width = |each: &(Action, &str)| spans(each).iter().map(Span::width).sum::<usize>() as u16;
    let mut shown = offered.to_vec();
    while shown.len() > 2 && shown.iter().map(width).sum::<u16>() > area.width {
        shown.remove(shown.len() - 3);
    }
    let mut x = area.x;
    for each in &shown {
        let place = Rect { x, width: width(each), ..area }.intersection(area);
        Clear.render(place, canvas.buffer);
        canvas.line(spans(each), place);
        canvas.view.click_targets.push((place, ClickTarget::Key(each.0)));
        x = place.right();
    }
}

pub fn timeline(canvas: &mut Canvas, area: Rect) {
    let renderer = &canvas.app.renderer;
    let timeline = &canvas.app.timeline;
    let count = timeline.moments.len();
    let at = timeline.position();
    let Some(moment) = timeline.moments.get(at) else { return };
    let length = usize::from(area.width / 3).max(2);
    let last = (count - 1).max(1);
    let end = length - 1;
    let mark = at * end / last;
    canvas.line(
        [
            renderer.span("accent", format!(" {}●", "━".repeat(mark))),
            renderer.span("border", "─".repeat(end - mark)),
            renderer.span("muted", format!(" {}/{count}  ", at + 1)),
            renderer.span("", &moment.what),
        ],
        area,
    );
    for (offset, column) in area.columns().skip(1).take(length).enumerate() {
        canvas.view.click_targets.push((column, ClickTarget::Moment((offset * last).div_ceil(end))));
    }
}

/// Draws the message over the foot of the panes, so that they do not move, and takes its rows from `area`.
pub fn message(canvas: &mut Canvas, area: &mut Rect) {
    let Some(message) = &canvas.app.message else { return };
    let paras = canvas.app.renderer.problem(message.style, &message.words);
    let rows = pane::rows(&paras, area.inner(Margin::new(2, 0)).width, usize::from(area.height / 2).max(1));
    let area = take_bottom(area, rows.len() as u16 + 2);
    Clear.render(area, canvas.buffer);
    let inner = canvas.frame(Titles::default(), true, area);
    canvas.rows(rows, inner);
}
