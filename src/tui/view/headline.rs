//! Which patch leads, why, and what to press.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::{Canvas, pane, take_top};
use crate::problem::Remedy;
use crate::record::{Candidate, Column, MoveKind, Outcome, Record, TurnRecord};
use crate::text::counted;
use crate::tui::ScreenMode;
use crate::tui::actions::Action;
use crate::tui::app::App;
use crate::tui::render::Para;
use crate::tui::timeline::listed_differences;

/// Draws the headline, and takes its rows from the top of `area`.
pub fn draw(canvas: &mut Canvas, area: &mut Rect) {
    let app = canvas.app;
    let width = area.inner(Margin::new(1, 0)).width;
    let record = app.record();
    let (badge, style, sentence) = standing(record);
    let badge = app.renderer.span(style, format!(" {badge} "));
    let mut rows = pane::rows(
        &[Para::new([app.renderer.span("strong", sentence)]).after([badge, " ".into()])],
        width,
        2,
    );
    let verdict = record.verdict.as_ref().filter(|_| record.accepted.is_none());
    let problem = verdict.and_then(|verdict| verdict.problem.as_ref());
    let mut remarks = problem.map(|problem| app.renderer.problem("warn", problem)).unwrap_or_default();
    let marked = |style, text: &String| app.renderer.marked(app.renderer.span("warn", "! "), style, text);
    let unread = record.notices.iter().filter(|text| !app.notices_read.contains(text));
    remarks.extend(verdict.iter().flat_map(|verdict| &verdict.caveats).flat_map(|text| marked("warn", text)));
    remarks.extend(unread.rev().flat_map(|text| marked("muted", text)));
    // While the seats speak, they need the room.
    let room = usize::from(area.height / if record.verdict.is_some() { 4 } else { 6 }).max(1);
    let is_cut = pane::rows(&remarks, width, room + 1).len() > room;
    rows.extend(pane::rows(&remarks, width, room));
    let mut next = next(canvas);
    if is_cut {
        next.extend([" ".into(), app.renderer.span("key", app.keys.name(Action::Details))]);
        next.push(app.renderer.span("muted", " shows all of the above."));
    }
    rows.extend(pane::rows(&[Para::new(next)], width, if record.verdict.is_some() { 2 } else { 1 }));
    let gap = u16::from(area.height >= 30);
    let area = take_top(area, (rows.len() as u16 + gap).min(area.height / 2));
    canvas.rows(rows, area.inner(Margin::new(1, 0)));
}

/// Says how the debate stands: a badge, the badge's style and a sentence.
fn standing(record: &Record) -> (String, &'static str, String) {
    if let Some(accepted) = &record.accepted {
        let sentence = match (&accepted.patch_file, &accepted.commit) {
            (Some(file), _) => format!("Saved {} as {}", accepted.subject(), file.display()),
            (None, Some(commit)) => format!(
                "Wrote {} to {} and committed it as {commit:.8}",
                accepted.subject(),
                accepted.paths.join(", ")
            ),
            (None, None) => format!("Wrote {} to {}", accepted.subject(), accepted.paths.join(", ")),
        };
        return ("ACCEPTED".into(), "badge.good", sentence);
    }
    if let Some(verdict) = &record.verdict {
        let style = match verdict.outcome {
            Outcome::Fixed | Outcome::Clean => "badge.good",
            Outcome::Unfixed | Outcome::Faulty => "badge.bad",
            _ => "badge.warn",
        };
        return (
            verdict.outcome.to_string().replace('_', " ").to_uppercase(),
            style,
            verdict.summary.clone(),
        );
    }
    let (badge, style, sentence) = match record.leader() {
        Some(leader) if record.felled_by(leader).is_empty() => ("LEADING", "badge", evidence(record, leader)),
        Some(leader) => ("FAULT FOUND", "badge.warn", evidence(record, leader)),
        None if record.baseline.is_none() => {
            ("STARTING", "badge", "Running your tests to see what fails".into())
        }
        None if record.review.is_some() && record.examination.is_none() && record.turns.is_empty() => {
            ("COMPARING", "badge", "Running the old and the new code side by side".into())
        }
        None if !record.has_fault() => ("OPEN", "badge", "No test has shown a fault yet".into()),
        None if record.nothing_fails() && record.candidates.is_empty() => {
            ("OPEN", "badge", "A test shows the fault, and a patch comes next".into())
        }
        None if record.turns.iter().any(is_waiting_patch) => {
            ("OPEN", "badge", "The patches are tried once every seat has answered".into())
        }
        None if record.candidates.is_empty() => ("OPEN", "badge", "No patch has been proposed yet".into()),
        None => ("OPEN", "badge", "No patch passes your tests yet".into()),
    };
    (badge.into(), style, sentence)
}

fn is_waiting_patch(turn: &TurnRecord) -> bool {
    turn.is_attempt() && turn.move_kind() == Some(MoveKind::Patch) && turn.candidate.is_none()
}

/// What has been tried on a candidate that passes the user's tests.
pub fn evidence(record: &Record, candidate: &Candidate) -> String {
    let tests =
        record.trial(candidate.id, Column::YourTests).map(|trial| trial.tests_passed()).unwrap_or_default();
    let felled: Vec<_> = record.felled_by(candidate).iter().map(|attack| attack.id.to_string()).collect();
    let attacks = match record.survived(candidate.id).len() {
        _ if !felled.is_empty() => format!(" but fails {}", felled.join(", ")),
        _ if !record.survives(candidate) => " and has attacks still to face".into(),
        0 => ", and has met no attack".into(),
        count => format!(" and survived {}", counted(count, "attack")),
    };
    format!("{} passes {tests}{attacks}", candidate.id)
}

/// What is going on, or what the user can do about it.
fn next(canvas: &Canvas) -> Vec<Span<'static>> {
    let app = canvas.app;
    let renderer = &app.renderer;
    let record = app.record();
    let calls = |words: String, keys: &[(Action, &str)]| {
        let words = (!words.is_empty()).then(|| renderer.span("warn", words + " "));
        words.into_iter().chain(press(app, keys)).collect::<Vec<_>>()
    };
    if app.mode == ScreenMode::Replay {
        return press(
            app,
            &[
                (Action::Pause, if app.playing { "pause" } else { "play" }),
                (Action::Later, "go on"),
                (Action::Earlier, "go back"),
            ],
        );
    }
    if app.timeline.past().is_some() {
        return calls(
            "This is the past.".into(),
            &[(Action::Branch, "branch from here"), (Action::Back, "come back")],
        );
    }
    if app.events_have_ended && record.verdict.is_none() {
        return calls(format!("It is no longer running. To go on: rdebate resume {}", record.id), &[]);
    }
    if let Some(remedy) = record.remedy() {
        return press(app, &[(Action::Allow, &allowing(remedy)), (Action::Quit, "quit")]);
    }
    if let Some(turn) = record.awaited().next() {
        return calls(
            format!("Your turn: {}.", turn.key.doing()),
            &[(Action::Reply, "take it"), (Action::Prompt, "read the prompt")],
        );
    }
    if let Some(attack) = &record.ruling_wanted {
        return calls(
            format!("{attack} may be wrong, and no seat can say."),
            &[(Action::Rule, "rule on it")],
        );
    }
    if let Some(next) = &record.next {
        return calls(format!("Paused. Next: {next}."), &[(Action::Step, "step"), (Action::Pause, "run")]);
    }
    if record.verdict.is_some() && record.running.is_empty() {
        let selected = canvas.cell.row.candidate().and_then(|id| record.candidate(id));
        let accept = match selected {
            Some(each) if !record.survives(each) => format!("accept {} all the same", each.id),
            _ => format!("accept {}", selected.map(|each| each.id.to_string()).unwrap_or_default()),
        };
        let differences = format!("see {}", counted(listed_differences(record).len(), "difference"));
        let mut keys =
            vec![(Action::Undo, "undo"), (Action::Approve, "approve it"), (Action::Accept, &accept)];
        match app.difference() {
            Some(_) => keys.extend([(Action::Fault, "call it a fault"), (Action::Meant, "call it meant")]),
            None => keys.push((Action::Differences, &differences)),
        }
        let is_done = record.accepted.is_some() || !record.can_go_on();
        let resume = (!is_done)
            .then_some((Action::Resume, if record.is_out_of_budget { "raise the limit" } else { "go on" }));
        let unchanged =
            record.accepted.is_none().then(|| renderer.span("muted", "Your files are unchanged. "));
        let keys: Vec<_> = keys.into_iter().chain(resume).chain([(Action::Quit, "quit")]).collect();
        return unchanged.into_iter().chain(press(app, &keys)).collect();
    }
    let turns = record.open_turns().map(|turn| turn.key.doing());
    let long = record.progress.iter().map(|(cell, progress)| format!("trying {cell}: {progress}"));
    let others = record.running.iter().filter(|cell| !record.progress.contains_key(cell));
    let doings: Vec<_> = long.chain(turns).chain(others.map(|cell| format!("trying {cell}"))).collect();
    let doings = match &doings[..] {
        _ if record.opening.is_none() => "reading your files".into(),
        [] => "at work".into(),
        doings => doings.join(" · "),
    };
    let pausing = record.paused.then(|| renderer.span("warn", "Pausing. "));
    pausing.into_iter().chain([canvas.spinner(), renderer.span("muted", format!(" {doings}"))]).collect()
}

/// What the key that allows `remedy` does, as the words after "to".
pub fn allowing(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Service(port) => format!("open port {port} for this repo"),
        Remedy::Setup(command) => format!("run `{command}` before the tests from now on"),
    }
}

/// A sentence such as "Press a to accept A2 or q to quit.", which names only the actions that can be done.
fn press(app: &App, keys: &[(Action, &str)]) -> Vec<Span<'static>> {
    let keys: Vec<_> = keys.iter().filter(|(action, _)| app.why_not(*action).is_none()).collect();
    let mut spans = Vec::new();
    for (index, (action, does)) in keys.iter().enumerate() {
        let is_last = index + 1 == keys.len();
        spans.push(Span::raw(match index {
            0 => "Press ",
            _ if is_last => " or ",
            _ => ", ",
        }));
        spans.push(app.renderer.span("key", app.keys.name(*action)));
        spans.push(app.renderer.span("", format!(" to {does}{}", if is_last { "." } else { "" })));
    }
    spans
}
