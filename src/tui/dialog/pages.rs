//! What each dialog says.

use super::hunks;
use super::state::DialogKind;
use crate::record::{Attack, Candidate, Doubt, Patch, Record, Row};
use crate::tui::actions::{Action, SCOPES, TABLE};
use crate::tui::app::App;
use crate::tui::render::output::Output;
use crate::tui::render::{Flow, Para, Renderer, diff};
use crate::tui::view::headline::evidence;
use crate::tui::view::{diff_pane, matrix};
use crate::{report, text};

/// How much of each trial's output a ruling shows.
const RULING_OUTPUT_LINES: usize = 6;
const LABEL_WIDTH: usize = 10;

pub fn title(app: &App, kind: &DialogKind) -> String {
    let turns = &app.record().turns;
    let turn = |index: &usize| turns.get(*index).map(|turn| turn.key.doing()).unwrap_or_default();
    match kind {
        DialogKind::Start(_) => String::new(),
        DialogKind::Help => "Help".into(),
        DialogKind::Details => format!("Debate {}", app.record().id),
        DialogKind::Prompt(index) => format!("Prompt {} of {}: {}", index + 1, turns.len(), turn(index)),
        DialogKind::Reply(index) => format!("Your turn: {}", turn(index)),
        DialogKind::Quit => "Quit?".into(),
        DialogKind::Cancel => "End the debate now?".into(),
        DialogKind::Approve(id) => format!("Approve {id}?"),
        DialogKind::Rule(id) => format!("Is {id} right?"),
        DialogKind::Accept(candidate, _) => format!("Accept {}", candidate.id),
        DialogKind::Steer(_) => "Steer".into(),
        DialogKind::Suspects => "Where the fault may be".into(),
        DialogKind::Veto(_) => "Veto".into(),
        DialogKind::Pin(id, pin) => format!("Note on {id}, {}:{}", pin.path, pin.line),
        DialogKind::File => "Edit a copy of which file?".into(),
        DialogKind::Resume(Some(_)) => "Branch from here".into(),
        DialogKind::Resume(None) => "Resume".into(),
    }
}

pub fn page(app: &App, kind: &DialogKind, ticks: &[bool]) -> Vec<Para> {
    let renderer = &app.renderer;
    let record = app.record();
    let words = match kind {
        DialogKind::Help => return help(app),
        DialogKind::Details => return details(renderer, record),
        DialogKind::Prompt(index) => return prompt(renderer, record, *index),
        DialogKind::Reply(index) => {
            let [edit, attack] = [Action::Edit, Action::Attack].map(|action| app.keys.name(action));
            let ways = format!(
                "Answer as a model would, or close this and press {edit} to edit code or {attack} to write a test."
            );
            return [prompt(renderer, record, *index), vec![Para::default()], renderer.paras("warn", &ways)].concat();
        }
        DialogKind::Rule(id) => {
            return record.attack(*id).map(|attack| ruling(renderer, record, attack)).unwrap_or_default();
        }
        DialogKind::Accept(candidate, parts) => {
            return acceptance(renderer, record, candidate, &hunks::take(&candidate.patch, parts, ticks));
        }
        DialogKind::Approve(id) => {
            if let Some((candidate, doubt)) = record.candidate(*id).and_then(|it| Some((it, record.doubt(it)?))) {
                let why = match doubt {
                    Doubt::Guess => "is a guess: only the search made it, and nothing could attack it",
                    Doubt::SpecialCase => "seems to answer for a test's own values",
                };
                let words = format!("{id} {why}. Approve it only if you have read it and it is right.");
                return [renderer.paras("warn", &words), vec![Para::default()], diff::paras(renderer, &candidate.patch, false, true)].concat();
            }
            let Some(held) = record.candidate(*id).and_then(|candidate| candidate.held.as_ref()) else {
                return Vec::new();
            };
            let words = format!(
                "{id} {}, and is no pass without that. If you approve, it is tried again as below.",
                held.reason
            );
            return [
                renderer.paras("warn", &words),
                vec![Para::default()],
                diff::paras(renderer, &held.whole, false, true),
            ]
            .concat();
        }
        DialogKind::Quit => "The debate is still going. Quitting stops it and keeps what it has found.".into(),
        DialogKind::Suspects => "Likeliest first. In later turns the seats see a pinned one first, and a dropped one only if they look it up.".into(),
        DialogKind::Cancel => "The verdict will rest on the evidence so far.".into(),
        DialogKind::Steer(_) => "This goes into the prompt of every later turn.".into(),
        DialogKind::Veto(_) => "A vetoed patch cannot come back, and a vetoed attack no longer counts.".into(),
        DialogKind::Resume(Some(_)) => {
            "A new debate goes on from the moment shown. This one stays in the log.".into()
        }
        DialogKind::Resume(None) => {
            "The debate goes on from where it ended, and no finished turn is asked again.".into()
        }
        DialogKind::Pin(..) | DialogKind::File | DialogKind::Start(_) => String::new(),
    };
    renderer.paras("muted", &words)
}

fn prompt(renderer: &Renderer, record: &Record, index: usize) -> Vec<Para> {
    let lines = record.turns.get(index).into_iter().flat_map(|turn| turn.prompt.lines());
    lines.map(|line| Para::new([renderer.span("", text::visible(line))])).collect()
}

fn help(app: &App) -> Vec<Para> {
    let renderer = &app.renderer;
    let mut paras = vec![renderer.heading("strong", "The matrix")];
    let intro = "A row is a patch, and \"base\" is your code as it is. \"tests\" is your own tests, and T1, T2 … are attacks: \
        tests written to break the patches. Only a test that ran counts.";
    paras.extend(renderer.paras("", intro));
    let statuses = matrix::STATUSES.map(|status| (matrix::mark(status), status.to_string()));
    let others = [
        (("·", "muted"), "not tried"),
        (("≠", "warn"), "gives another result"),
        (("★", "warn"), "leads"),
        (("×2", "muted"), "votes"),
        (("T1?", "warn"), "may be wrong"),
    ];
    let marks = statuses.into_iter().chain(others.map(|(mark, meaning)| (mark, meaning.into())));
    // No-break spaces keep each mark with its meaning.
    let spans = marks.flat_map(|((mark, style), meaning)| {
        [
            renderer.span(style, mark),
            renderer.span("muted", format!(" {meaning}  ").replace(' ', "\u{a0}") + " "),
        ]
    });
    paras.push(Para::new(spans.collect::<Vec<_>>()));
    for (scope, title) in SCOPES {
        paras.extend([Para::default(), renderer.heading("strong", title)]);
        let bindings = TABLE.iter().filter(|binding| binding.scope == scope);
        let rows: Vec<_> =
            bindings.map(|each| (app.keys.names(each).collect::<Vec<_>>().join(" "), each.help)).collect();
        let width = rows.iter().map(|(keys, _)| keys.len()).max().unwrap_or(0);
        for (keys, help) in rows {
            paras.extend(renderer.marked(renderer.span("key", format!("{keys:width$}  ")), "", help));
        }
    }
    paras
}

fn details(renderer: &Renderer, record: &Record) -> Vec<Para> {
    let mut paras = Vec::new();
    let mut section = |title: &str, body: Vec<Para>| {
        if !body.is_empty() {
            if !paras.is_empty() {
                paras.push(Para::default());
            }
            paras.push(renderer.heading("strong", title));
            paras.extend(body);
        }
    };
    let listed = |items: Vec<String>| {
        items
            .iter()
            .flat_map(|item| renderer.marked(renderer.span("muted", "• "), "", item))
            .collect::<Vec<_>>()
    };
    if let Some(verdict) = &record.verdict {
        let problem =
            verdict.problem.as_ref().map(|problem| renderer.problem("warn", problem)).unwrap_or_default();
        section(
            &format!("Verdict: {}", verdict.outcome),
            [renderer.paras("", &verdict.summary), listed(verdict.caveats.clone()), problem].concat(),
        );
    }
    let extent = report::extent(record);
    section(
        "Compared",
        extent.iter().flat_map(|(label, words)| renderer.labelled(label, 13, "", words)).collect(),
    );
    let unnoticed = record.examination.iter().flat_map(|examination| &examination.unnoticed);
    section("No test notices if you", listed(unnoticed.map(|line| line.recipe.clone()).collect()));
    section("Notices", listed(record.notices.clone()));
    section("The case", diff_pane::case(renderer, record));
    let seats = record.seats().iter();
    section("Seats", listed(seats.map(|seat| format!("{}  {}", seat.id, seat.name)).collect()));
    let steers = record
        .steers
        .iter()
        .map(|steer| format!("to {}: {}", steer.seat.map_or("all".into(), String::from), steer.text));
    section("Your steers", listed(steers.collect()));
    let notes = record.notes.iter().map(|note| {
        format!(
            "{}{}: {}",
            note.seat,
            note.target.as_ref().map(|id| format!(" on {id}")).unwrap_or_default(),
            note.text
        )
    });
    section("Notes, which block nothing", listed(notes.collect()));
    paras
}

/// Both sides of a dispute, the test, and what it printed on the snapshot and on each candidate.
fn ruling(renderer: &Renderer, record: &Record, attack: &Attack) -> Vec<Para> {
    let mut paras =
        [diff_pane::attack_words(renderer, attack), diff::source(renderer, &attack.patch)].concat();
    let mut candidates = record.ranking();
    candidates.sort_by_key(|candidate| !record.fails(candidate, attack));
    for candidate in candidates.into_iter().map(Some).chain([None]) {
        let id = candidate.map(|candidate| candidate.id);
        let Some(trial) = record.trial(id.map_or(Row::Snapshot, Row::from), attack.id) else { continue };
        let (mark, style) = matrix::mark(trial.status);
        paras.push(renderer.heading(
            style,
            format!("{mark} on {}: {}", id.map_or("your code as it is".into(), String::from), trial.summary),
        ));
        paras.extend(Output::excerpt(trial, renderer, RULING_OUTPUT_LINES));
        if let Some(candidate) = candidate.filter(|candidate| record.fails(candidate, attack)) {
            paras.extend(diff::paras(renderer, &candidate.patch, false, false));
        }
    }
    paras
}

/// The verdict on one candidate, then what would be written.
fn acceptance(renderer: &Renderer, record: &Record, candidate: &Candidate, patch: &Patch) -> Vec<Para> {
    let (mark, style) = if record.survives(candidate) { ("✓ ", "good") } else { ("! ", "warn") };
    let own_verdict =
        record.verdict.as_ref().filter(|it| it.leader == Some(candidate.id) && record.review.is_none());
    let tried = own_verdict.map_or_else(|| evidence(record, candidate), |verdict| verdict.summary.clone());
    let mut paras = renderer.marked(renderer.span(style, mark), "strong", &format!("{tried}."));
    if *patch != candidate.patch {
        paras = renderer.marked(
            renderer.span("warn", "! "),
            "strong",
            "These hunks will be tried on their own, and written only if they survive.",
        );
        return [paras, vec![Para::default()], diff::paras(renderer, patch, false, true)].concat();
    }
    let mut fact = |label: &str, style: &str, items: Vec<String>| {
        const SHOWN: usize = 3;
        let more = items.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1));
        let lines: Vec<_> =
            items.iter().take(SHOWN).map(|item| item.replace('\n', " ")).chain(more).collect();
        let flow = if style.is_empty() { Flow::Clip } else { Flow::Prose };
        paras.extend(
            renderer
                .labelled(label, LABEL_WIDTH, style, &lines.join("\n"))
                .into_iter()
                .map(|para| para.flow(flow)),
        );
    };
    let named = |attacks: Vec<&Attack>| {
        attacks
            .iter()
            .map(|each| format!("{}  {}", each.id, each.claim.as_deref().unwrap_or_default()))
            .collect()
    };
    fact("claim", "", candidate.claim.iter().cloned().collect());
    fact("fixes", "", record.baseline.iter().flat_map(|found| found.failing.clone()).collect());
    fact("checked", "", record.closed.get(&candidate.id).map(ToString::to_string).into_iter().collect());
    fact("survived", "", named(record.survived(candidate.id)));
    fact("fails", "bad", named(record.felled_by(candidate)));
    let mut changes = report::differences(record);
    changes.retain(|(attack, _)| attack.versions() == (Row::Snapshot, candidate.id.into()));
    let examples =
        changes.iter().map(|(attack, it)| (attack.id, it.examples()[0].shortened(matrix::EXAMPLE_CHARS)));
    fact("changes", "warn", examples.map(|(id, example)| format!("{id}  {example}")).collect());
    let caveats = match &record.verdict {
        None => vec!["The debate is still going, and accepting ends it.".into()],
        Some(verdict) if verdict.leader.as_ref() == Some(&candidate.id) => verdict.caveats.clone(),
        Some(verdict) => {
            verdict.leader.iter().map(|leader| format!("{leader} leads, not this one.")).collect()
        }
    };
    fact("note", "warn", caveats);
    paras.push(Para::default());
    paras.extend(diff::paras(renderer, patch, false, true));
    paras
}
