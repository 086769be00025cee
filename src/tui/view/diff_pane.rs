//! The selected row's diff, and the selected column's attack.

use ratatui::layout::Rect;

use super::matrix::{self, candidate_name, state_style};
use super::pane::Titles;
use super::state::DiffPane;
use super::{Canvas, ClickTarget, Pane};
use crate::record::{
    Arbiter, Attack, AttackState, Candidate, Column, DIFFERENCE_AUTHOR, DifferencePlace, Mark, Patch, Pin,
    Record, Role, Status, Target, UnnoticedLine,
};
use crate::text::counted;
use crate::tui::render::{Pager, Para, Renderer, diff, reply};

const LABEL_WIDTH: usize = 9;
const SHOWN_SUSPECTS: usize = 3;

impl DiffPane {
    fn show(
        &mut self,
        subject: String,
        state: String,
        renderer: &Renderer,
        build: impl FnOnce() -> Vec<Para>,
    ) {
        self.content.refresh(format!("{subject} {state}"), renderer, build);
        if self.subject != subject {
            self.subject = subject;
            self.pager = Pager::default();
        }
    }

    /// The line of the diff under the cursor.
    pub fn pin(&self) -> Option<Pin> {
        self.content.paras.get(self.pager.cursor?)?.pin.clone()
    }
}

pub fn diff(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let renderer = &app.renderer;
    let record = app.record();
    let view = &mut *canvas.view;
    let epoch = app.timeline.epoch;
    let mut titles = Titles::default();
    let mut writing = record.open_turns().filter(|turn| turn.key.role() == Role::Proposer);
    let writing = writing.find(|turn| {
        app.chosen.is_none() && ["<<<<<", "```diff"].iter().any(|mark| turn.answer.text.contains(mark))
    });
    let candidate = canvas.cell.row.candidate().and_then(|id| record.candidate(id));
    // A proposer's edits come before a skeptic's.
    let editing = record.open_turns().filter(|turn| app.chosen.is_none() && !turn.edits.is_empty());
    if let Some(turn) = editing.min_by_key(|turn| turn.key.role()) {
        let (seat, split) = (turn.key.seat, view.split);
        let state = format!("{epoch} {split} {:?} {}", turn.key, turn.edit_count);
        view.diff.show(format!("{seat} editing"), state, renderer, || {
            diff::paras(renderer, &turn.edits, split, true)
        });
        titles.left = vec![
            crate::tui::render::span(&seat.to_string(), renderer.theme.seat(seat)),
            renderer.span("strong", " is editing its copy"),
        ];
    } else if let Some(turn) = writing {
        let seat = turn.key.seat;
        let text = &turn.answer.text;
        view.diff.show(format!("{seat} writing"), format!("{epoch} {}", text.len()), renderer, || {
            reply::edits(renderer, text)
        });
        view.diff.pager.follows = true;
        titles.left = vec![
            crate::tui::render::span(&seat.to_string(), renderer.theme.seat(seat)),
            renderer.span("strong", " is writing a patch"),
        ];
    } else if let Some(candidate) = candidate {
        let base = view.compared.filter(|id| *id != candidate.id).and_then(|id| record.candidate(id));
        let against = base.map(|base| format!(" against {}", base.id)).unwrap_or_default();
        let status = record.status(candidate.id, Column::YourTests);
        let split = view.split;
        let state = format!(
            "{epoch} {split} {status:?} {} {:?}",
            record.notes.len(),
            (&candidate.veto, candidate.size, record.remarks_on(candidate.id))
        );
        let is_new = view.diff.subject != format!("{}{against}", candidate.id);
        view.diff.show(format!("{}{against}", candidate.id), state, renderer, || {
            candidate_paras(renderer, record, candidate, base, split)
        });
        if is_new {
            view.diff.pager = Pager::at(opening(&view.diff.content.paras, area));
        }
        let held = candidate.held.as_ref().filter(|_| status == Some(Status::NeedsApproval));
        let paths: Vec<_> = held.map_or(&candidate.patch, |held| &held.whole).files.keys().collect();
        let what = if let [only] = paths[..] { only.clone() } else { counted(paths.len(), "file") };
        titles.left = vec![
            candidate_name(renderer, candidate),
            renderer.span("warn", against),
            renderer.span("strong", format!("  {what}")),
        ];
        titles.right = if base.is_none() && held.is_none() {
            matrix::size(renderer, candidate.size).into()
        } else {
            Vec::new()
        };
    } else if let Some(review) = &record.review {
        let split = view.split;
        let place = app.difference().and_then(|attack| attack.difference.as_ref()).map(|each| &each.place);
        let subject = format!("change {place:?}");
        let is_new = view.diff.subject != subject;
        let state = format!("{epoch} {split} {}", record.examination.is_some());
        view.diff.show(subject, state, renderer, || change_paras(renderer, record, &review.change, split));
        if let Some(place) = place.filter(|_| is_new) {
            view.diff.pager = Pager::at(change_at(&view.diff.content.paras, place, area));
        }
        titles.left = vec![renderer.span("strong", format!("Under review: {}", review.title))];
    } else {
        view.diff.show("case".into(), app.timeline.revision.to_string(), renderer, || case(renderer, record));
        titles.left = vec![renderer.span("strong", "The case")];
    }

    let DiffPane { pager, content, .. } = &mut view.diff;
    let first_line = || (pager.top()..content.paras.len()).find(|at| is_changed(&content.paras[*at]));
    let has_cursor = view.focus == Pane::Diff && candidate.is_some();
    pager.cursor = has_cursor.then(|| pager.cursor.or_else(first_line).unwrap_or(pager.top()));
    let inner = canvas.pane(Pane::Diff, titles, area);
    let DiffPane { pager, content, .. } = &mut canvas.view.diff;
    let through = pager.draw(&content.paras, inner, canvas.buffer);
    for (row, index) in inner.rows().zip(&pager.shown) {
        canvas.view.click_targets.push((row, ClickTarget::Line(*index)));
        if pager.cursor == Some(*index) {
            canvas.buffer.set_span(row.x - 1, row.y, &renderer.span("key", "▸"), 1);
        }
    }
    canvas.thumb(through, inner);
}

fn is_changed(para: &Para) -> bool {
    let is_signed = |para: &Para| {
        para.gutter.iter().any(|span| span.content.ends_with("+ ") || span.content.ends_with("- "))
    };
    para.pin.is_some() && (is_signed(para) || para.beside.as_deref().is_some_and(is_signed))
}

/// Where to open a diff so that its first change is in view, however small the pane.
fn opening(paras: &[Para], area: Rect) -> usize {
    let Some(first) = paras.iter().position(is_changed) else { return 0 };
    let rows = |para: &Para| para.rows(area.width.saturating_sub(4).into()).len();
    let needed: usize = paras.iter().take(first + 2).map(rows).sum();
    if needed <= area.height.saturating_sub(2).into() { 0 } else { first.saturating_sub(1) }
}

/// Where to open a diff so that the first change from `place` on is in view, or else the last one in its file.
fn change_at(paras: &[Para], place: &DifferencePlace, area: Rect) -> usize {
    let changes = paras.iter().enumerate().filter(|(_, para)| is_changed(para));
    let lines = changes
        .filter_map(|(at, para)| Some((at, para.pin.as_ref().filter(|pin| pin.path == place.path)?.line)));
    let nearest = lines.min_by_key(|(_, line)| (*line < place.line, line.abs_diff(place.line)));
    nearest.map_or(0, |(at, _)| at.saturating_sub(usize::from(area.height / 4)))
}

/// The change under review, with a remark beneath each line that no test notices.
fn change_paras(renderer: &Renderer, record: &Record, change: &Patch, split: bool) -> Vec<Para> {
    let mut paras = diff::paras(renderer, change, split, true);
    for UnnoticedLine { path, line, recipe } in record.examination.iter().flat_map(|found| &found.unnoticed) {
        let pin = Some(Pin { path: path.clone(), line: *line });
        if let Some(at) = paras.iter().rposition(|para| para.pin == pin) {
            let remark = format!("No test notices if you {recipe}.");
            paras.splice(at + 1..at + 1, renderer.marked(renderer.span("warn", "  ! "), "warn", &remark));
        }
    }
    paras
}

fn candidate_paras(
    renderer: &Renderer,
    record: &Record,
    candidate: &Candidate,
    base: Option<&Candidate>,
    split: bool,
) -> Vec<Para> {
    let mut paras = Vec::new();
    if let Some(reason) = &candidate.veto {
        paras.extend(renderer.marked(
            renderer.span("bad", "Vetoed "),
            "",
            if reason.is_empty() { "by you" } else { reason },
        ));
    }
    let waits = record.status(candidate.id, Column::YourTests) == Some(Status::NeedsApproval);
    let held = candidate.held.as_ref().filter(|_| waits);
    paras.extend(held.iter().flat_map(|held| {
        renderer.paras("warn", &format!("It waits for your approval, since it {}.", held.reason))
    }));
    let patch = held.map_or(&candidate.patch, |held| &held.whole);
    let notes = || record.notes.iter().filter(|note| note.target == Some(candidate.id.into()));
    let note_paras = |note: &crate::record::Note| {
        renderer.marked(renderer.span("warn", format!("  ✎ {}: ", note.seat)), "warn", &note.text)
    };
    let lines = match base {
        Some(base) => diff::paras(renderer, &base.patch.reversed().then(patch), split, true),
        None => diff::paras(renderer, patch, split, held.is_some()),
    };
    let mut lines = lines.into_iter().peekable();
    while let Some(line) = lines.next() {
        let pin = line.pin.clone().filter(|_| lines.peek().is_none_or(|next| next.pin != line.pin));
        paras.push(line);
        paras.extend(notes().filter(|note| pin.is_some() && note.pin == pin).flat_map(note_paras));
    }
    paras.extend(notes().filter(|note| note.pin.is_none()).flat_map(note_paras));
    paras.extend(remarks(renderer, record, candidate.id.into()));
    paras
}

fn remarks(renderer: &Renderer, record: &Record, subject: Target) -> Vec<Para> {
    record
        .remarks_on(subject)
        .iter()
        .flat_map(|remark| renderer.marked(renderer.span("warn", "! "), "warn", remark))
        .collect()
}

pub fn case(renderer: &Renderer, record: &Record) -> Vec<Para> {
    let Some(opening) = &record.opening else { return Vec::new() };
    let failing = record.baseline.as_ref().map(|found| found.failing.join("\n")).unwrap_or_default();
    let place =
        if opening.test_dir.is_empty() { String::new() } else { format!("  (in {})", opening.test_dir) };
    let uncommitted = match opening.uncommitted_files {
        0 => String::new(),
        count => format!(", with {}", counted(count, "uncommitted file")),
    };
    let suspects = record.suspects.iter().filter(|each| record.marks.get(each) != Some(&Mark::Dropped));
    let suspects = suspects.take(SHOWN_SUSPECTS).map(ToString::to_string);
    let facts = [
        ("to fix", "bad", failing),
        ("you say", "", opening.complaint.clone().unwrap_or_default()),
        ("suspects", "", suspects.collect::<Vec<_>>().join("\n")),
        ("tests", "", format!("{}{place}", opening.test_command)),
        ("code", "", format!("as it is on disk{uncommitted}")),
        ("sandbox", "", opening.sandbox.to_string()),
    ];
    facts.iter().flat_map(|(label, style, text)| renderer.labelled(label, LABEL_WIDTH, style, text)).collect()
}

pub fn attack(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let renderer = &app.renderer;
    let Some(attack) = canvas.cell.column.attack().and_then(|id| app.record().attack(id)) else { return };
    let state =
        format!("{} {:?}", app.timeline.epoch, (attack.state, &attack.reason, app.record().flags.len()));
    canvas.view.attack.show(attack.id.to_string(), state, renderer, || {
        [
            attack_words(renderer, attack),
            remarks(renderer, app.record(), attack.id.into()),
            diff::source(renderer, &attack.patch),
        ]
        .concat()
    });
    let untargeted =
        if app.record().seeks_faults() { "aimed at the code" } else { "written before any patch" };
    let aim = match (&attack.target, &attack.rival) {
        _ if attack.difference.is_some() => "holds the code to its old result".into(),
        (Some(target), Some(rival)) => format!("to tell {target} from {rival}"),
        (Some(target), None) => format!("aimed at {target}"),
        (None, _) => untargeted.into(),
    };
    let author =
        if attack.author == DIFFERENCE_AUTHOR { String::new() } else { format!("by {}, ", attack.author) };
    let left = vec![
        renderer.span("strong", attack.id.to_string()),
        renderer.span("muted", format!("  {author}{aim}")),
    ];
    let right = vec![renderer.span(state_style(attack.state), attack.status())];
    let inner = canvas.pane(Pane::Attack, Titles { left, right, ..Titles::default() }, area);
    let DiffPane { pager, content, .. } = &mut canvas.view.attack;
    let through = pager.draw(&content.paras, inner, canvas.buffer);
    canvas.thumb(through, inner);
}

/// What the attack's author says for it, and what has been said against it.
pub fn attack_words(renderer: &Renderer, attack: &Attack) -> Vec<Para> {
    let is_plain =
        attack.state == AttackState::Standing && matches!(attack.ruled_by, Some(Arbiter::Rules) | None);
    let facts = [
        ("claim", "", attack.claim.clone()),
        ("grade", "", attack.severity.map(|severity| severity.to_string())),
        ("basis", "", attack.basis.clone()),
        (
            "state",
            if attack.state == AttackState::Disputed { "warn" } else { "" },
            (!is_plain).then(|| attack.status_in_full()),
        ),
    ];
    facts
        .iter()
        .flat_map(|(label, style, text)| {
            renderer.labelled(label, 7, style, text.as_deref().unwrap_or_default())
        })
        .collect()
}
