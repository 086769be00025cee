//! Draws the page before a debate: what Enter will do, what that should cost, and who gets the code.

use ratatui::layout::{Margin, Rect};

use super::form::Form;
use super::start::BUG;
use super::state::{PROTOCOL, StartPage};
use crate::problem::Problem;
use crate::protocol::PROTOCOLS;
use crate::record::{Outcome, Record, Status, Verdict};
use crate::rules::estimate::{self, Estimate, Undertaking};
use crate::seat::THIS_MACHINE;
use crate::text::counted;
use crate::tui::actions::Action;
use crate::tui::app::App;
use crate::tui::render::{Para, Renderer};
use crate::tui::view::pane::{self, Titles};
use crate::tui::view::{Canvas, headline, output, take_top};

/// What the page suggests, or why it cannot.
struct Suggestion {
    badge: &'static str,
    style: &'static str,
    words: Vec<Para>,
    undertaking: Option<Undertaking>,
}

pub fn draw(canvas: &mut Canvas, start: &StartPage, form: &mut Form, mut area: Rect) {
    let app = canvas.app;
    let renderer = &app.renderer;
    let record = app.record();
    let Suggestion { badge, style, mut words, undertaking } = suggestion(app, start, form);
    if let Some(first) = words.first_mut() {
        first.gutter = vec![renderer.span(style, format!(" {badge} ")), " ".into()];
    }
    // Another protocol has other seats, of which there is no forecast.
    let undertaking = undertaking.filter(|_| start.protocol(form) == start.plan.protocol);
    if let Some(undertaking) = undertaking
        && let Some(estimate) = estimate::of(record, undertaking)
    {
        words.extend(renderer.paras("", &in_words(&estimate, undertaking, start.budget(form).ok())));
    }
    let rows = pane::rows(&words, area.width.saturating_sub(2), usize::from(area.height / 2));
    let top = take_top(&mut area, rows.len() as u16);
    canvas.rows(rows, top.inner(Margin::new(1, 0)));

    let about =
        form.is_on(PROTOCOL).then(|| renderer.paras("accent", PROTOCOLS[form.chosen(PROTOCOL)].about));
    let offer = start.has_agents_to_seat().then(|| {
        let found: Vec<_> = start.agents().map(|(spec, _)| &**spec).collect();
        let key = app.keys.name(Action::SeatAgents);
        renderer.paras("accent", &format!("Press {key} to seat {}.", found.join(" and ")))
    });
    // The notes come before the tests' output, as they may hold a warning.
    let notes = pane::rows(
        &[about.or(offer).unwrap_or_default(), notes(renderer, record)].concat(),
        area.width.saturating_sub(4),
        area.height.saturating_sub(form.height() + 2).into(),
    );
    let height = form.height() + 2 + notes.len() as u16;
    let titles = Titles { left: vec![renderer.span("strong", "A new debate")], ..Titles::default() };
    let mut inner = canvas.frame(titles, true, take_top(&mut area, height));
    form.draw(canvas, take_top(&mut inner, form.height()));
    canvas.rows(notes, inner);
    if area.height >= 3 && record.opening.is_some() {
        output::draw(canvas, area);
    }
}

fn suggestion(app: &App, start: &StartPage, form: &Form) -> Suggestion {
    let renderer = &app.renderer;
    let record = app.record();
    let enter = app.keys.name(Action::Send);
    let say = |badge, style, words: String, undertaking| Suggestion {
        badge,
        style,
        words: renderer.paras("strong", &words),
        undertaking,
    };
    let ready = |words, undertaking| say("READY", "badge.good", words, Some(undertaking));
    let refuse = |badge, style, problem: &Problem| {
        let mut words = renderer.problem("strong", problem);
        if let Some(remedy) = &problem.remedy {
            let offer = format!("Press {} to {}.", app.keys.name(Action::Allow), headline::allowing(remedy));
            words.extend(renderer.paras("accent", &offer));
        }
        Suggestion { badge, style, words, undertaking: None }
    };
    let reproduce = || {
        let words = match record.has_reviewer() {
            true => format!("Press {enter} to have a test written that shows the bug, and then a fix."),
            false => "It takes a model to write a test from your words. Add one to the seats below.".into(),
        };
        ready(words, Undertaking::ReproduceAndFix)
    };
    let has_passed = record.baseline_trial().is_some_and(|trial| trial.status == Status::Passed);
    match (&start.problem, &record.verdict, &record.baseline) {
        (Some(problem), ..) => refuse("CANNOT BEGIN", "badge.bad", problem),
        _ if start.needs_trying(form) => {
            say("CHANGED", "badge.warn", format!("Press {enter} to try it out."), None)
        }
        (_, Some(Verdict { outcome: Outcome::Stopped, problem: Some(problem), .. }), _) => {
            refuse("CANNOT BEGIN", "badge.bad", problem)
        }
        (_, Some(_), _) if !form.typed(BUG).is_empty() => reproduce(),
        _ if let Some(offer) = &start.review_offer => {
            let work = format!("{} ({})", offer.title, counted(offer.files, "file"));
            ready(
                format!("Your tests pass. Press {enter} to review your {work}, or describe a bug below."),
                Undertaking::Review,
            )
        }
        (_, Some(_), _) if has_passed => say(
            "TESTS PASS",
            "badge",
            "What is wrong? Describe it below, or give a test command that fails.".into(),
            None,
        ),
        (_, Some(verdict), _) => {
            let hint = "describe the bug below, or give a test command that fails";
            refuse("NO BUG SEEN", "badge.warn", &Problem::new(&verdict.summary).hint(hint))
        }
        (.., Some(baseline)) if baseline.nothing_fails => reproduce(),
        (.., Some(baseline)) => {
            let words = match baseline.failing.len() {
                0 => format!("Your test command fails. Press {enter} to have that fixed."),
                1 => format!("1 test fails. Press {enter} to have it fixed."),
                count => format!("{count} tests fail. Press {enter} to have them fixed."),
            };
            ready(words, Undertaking::Fix)
        }
        _ => say(
            "STARTING",
            "badge",
            format!("Running your tests. Press {enter} to begin when they end."),
            None,
        ),
    }
}

fn in_words(Estimate { usage, seconds }: &Estimate, undertaking: Undertaking, budget: Option<f64>) -> String {
    let subject = if matches!(undertaking, Undertaking::Review) { "The review" } else { "An easy bug" };
    let time = match (seconds / 10.0).round().max(1.0) * 10.0 {
        seconds @ ..=80.0 => format!("{seconds} seconds"),
        _ => counted((seconds / 60.0).ceil() as usize, "minute"),
    };
    let requests = match usage.requests {
        0 => String::new(),
        count => counted(count as usize, "request") + ", ",
    };
    let cost = if usage.is_bill_unknown() { "cost unknown".into() } else { usage.bill() };
    let limit =
        budget.filter(|_| usage.most_cost() > 0.0).map(|budget| format!(" The limit is ${budget:.2}."));
    format!("{subject}: about {requests}{time}, {cost}.{}", limit.unwrap_or_default())
}

/// Who gets the code, and what else the engine wants known.
fn notes(renderer: &Renderer, record: &Record) -> Vec<Para> {
    let Some(opening) = &record.opening else { return Vec::new() };
    let mut recipients: Vec<_> =
        opening.seats.iter().map(|seat| &*seat.recipient).filter(|place| *place != THIS_MACHINE).collect();
    recipients.sort_unstable();
    recipients.dedup();
    let recipients = match &recipients[..] {
        [] => renderer.paras("good", "Your code stays on this machine."),
        names => renderer.paras("warn", &format!("Parts of your code will go to {}.", names.join("; "))),
    };
    // The newest come first, since those are what the tests have shown.
    let notices = record.notices.iter().rev().flat_map(|text| renderer.paras("muted", text));
    recipients.into_iter().chain(notices).collect()
}
