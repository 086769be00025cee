//! Every candidate against every test.

use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::Span;

use super::pane::{self, Titles};
use super::{Canvas, ClickTarget, Pane, take_top};
use crate::record::{Attack, AttackState, Candidate, Cell, Column, Record, Row, Size, Status};
use crate::tui::render::{Flow, Para, Renderer};
use crate::tui::timeline::matrix_rows;

const NAME_WIDTH: u16 = 7;
const YOURS_WIDTH: u16 = 7;
const ATTACK_WIDTH: u16 = 4;
const SIZE_WIDTH: u16 = 8;
const VOTES_WIDTH: u16 = 3;
/// The columns that the frame and its padding take.
const EDGES: u16 = 4;
/// Of a difference's call, and of each of its results.
pub const EXAMPLE_CHARS: usize = 40;

pub const STATUSES: [Status; 8] = [
    Status::Passed,
    Status::Failed,
    Status::BuildError,
    Status::Crashed,
    Status::TimedOut,
    Status::NotRun,
    Status::Flaky,
    Status::NeedsApproval,
];

/// A mark and its style.
pub fn mark(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Passed => ("✓", "good"),
        Status::Failed => ("✗", "bad"),
        Status::BuildError => ("E", "bad"),
        Status::Crashed => ("!", "bad"),
        Status::TimedOut => ("T", "bad"),
        Status::NotRun => ("∅", "warn"),
        Status::Flaky => ("~", "warn"),
        Status::NeedsApproval => ("?", "warn"),
    }
}

pub fn state_style(state: AttackState) -> &'static str {
    match state {
        AttackState::Standing => "strong",
        AttackState::Disputed | AttackState::Open => "warn",
        _ => "muted",
    }
}

pub fn size(renderer: &Renderer, size: Size) -> [Span<'static>; 2] {
    [renderer.span("good", format!("+{}", size.added)), renderer.span("bad", format!(" −{}", size.removed))]
}

/// The width that shows the whole matrix.
pub fn width(record: &Record) -> u16 {
    let votes = if record.candidates.iter().any(|each| each.votes.len() > 1) { VOTES_WIDTH } else { 0 };
    EDGES
        + NAME_WIDTH
        + YOURS_WIDTH
        + ATTACK_WIDTH * record.attacks.len().clamp(1, 100) as u16
        + SIZE_WIDTH
        + votes
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let renderer = &canvas.app.renderer;
    let record = canvas.app.record();
    let cell = canvas.cell;
    let rows = matrix_rows(record);
    let row = rows.iter().position(|row| *row == cell.row);
    let column = record.attacks.iter().position(|each| Some(each.id) == cell.column.attack());
    let room = area.width.saturating_sub(EDGES + NAME_WIDTH + YOURS_WIDTH) / ATTACK_WIDTH;
    let shown_attacks = window(&record.attacks, column, room.into());
    let shown_rows = window(&rows, row, area.height.saturating_sub(3).into());

    let hidden = rows.len() - shown_rows.len() + record.attacks.len() - shown_attacks.len();
    let bottom = (hidden > 0).then(|| renderer.span("muted", format!("{hidden} more"))).into_iter().collect();
    let right = (!record.candidates.is_empty()).then(|| renderer.span("muted", "←↑↓→")).into_iter().collect();
    let mut area = canvas.pane(
        Pane::Matrix,
        Titles { left: vec![renderer.span("strong", "Evidence")], right, bottom },
        area,
    );
    let columns: Vec<_> = [None].into_iter().chain(shown_attacks.iter().map(Some)).collect();

    let mut places = RowCursor(take_top(&mut area, 1));
    places.next(NAME_WIDTH);
    for attack in &columns {
        let place = places.next(if attack.is_some() { ATTACK_WIDTH } else { YOURS_WIDTH });
        canvas.line(
            [" ".into(), attack.map_or(renderer.span("strong", "tests"), |attack| name(renderer, attack))],
            place,
        );
        canvas.view.click_targets.push((place, ClickTarget::Cell(Cell::new(cell.row, column_of(*attack)))));
    }
    let leader =
        record.leader().filter(|leader| record.survives(leader)).map(|leader| Row::Candidate(leader.id));
    for &row in shown_rows {
        draw_row(canvas, row, Some(row) == leader, &columns, take_top(&mut area, 1));
    }
    take_top(&mut area, 1);
    let legend = legend(renderer, record);
    let rows_each = (usize::from(area.height) / legend.len().max(1)).max(1);
    let clipped = |para: &Para| {
        pane::rows(
            &[para.clone().flow(if rows_each == 1 { Flow::Clip } else { Flow::Prose })],
            area.width,
            rows_each,
        )
    };
    canvas.rows(legend.iter().take(area.height.into()).flat_map(clipped).collect(), area);
}

/// The column of the user's tests has no attack.
fn column_of(attack: Option<&Attack>) -> Column {
    attack.map_or(Column::YourTests, |attack| attack.id.into())
}

fn draw_row(canvas: &mut Canvas, row: Row, leads: bool, columns: &[Option<&Attack>], area: Rect) {
    let renderer = &canvas.app.renderer;
    let record = canvas.app.record();
    let candidate = row.candidate().and_then(|id| record.candidate(id));
    let is_chosen = row == canvas.cell.row;
    let is_vetoed = candidate.is_some_and(|each| each.veto.is_some());
    if is_chosen {
        canvas.buffer.set_style(area, renderer.theme.get("selected"));
    }

    let label = match candidate {
        Some(each) if is_vetoed => {
            renderer.span("muted", each.id.to_string()).patch_style(Modifier::CROSSED_OUT)
        }
        Some(each) => candidate_name(renderer, each),
        None => renderer.span("muted", row.to_string()),
    };
    let mut places = RowCursor(area);
    canvas.line(
        [
            renderer.span("key", if is_chosen { "▸" } else { " " }),
            label,
            renderer.span("warn", if leads { " ★" } else { "" }),
        ],
        places.next(NAME_WIDTH),
    );
    canvas.view.click_targets.push((area, ClickTarget::Cell(Cell::new(row, Column::YourTests))));
    for attack in columns {
        let cell = Cell::new(row, column_of(*attack));
        let counts = !is_vetoed && attack.is_none_or(|attack| attack.state.blocks());
        let mut sign = match record.matrix.get(&cell) {
            _ if record.running.contains(&cell) => canvas.spinner(),
            None => renderer.span("border", "·"),
            // A difference that is no fault has not failed anything.
            Some(trial)
                if !counts
                    && trial.status.is_failure()
                    && attack.is_some_and(|it| it.difference.is_some()) =>
            {
                renderer.span("warn", "≠")
            }
            Some(trial) => {
                let (mark, style) = mark(trial.status);
                let count = if trial.status == Status::Passed { trial.passed } else { trial.failures.len() };
                let count = if attack.is_none() && count > 0 { format!(" {count}") } else { String::new() };
                renderer.span(if counts { style } else { "muted" }, format!("{mark}{count}"))
            }
        };
        sign.content = format!(" {} ", sign.content).into();
        if cell == canvas.cell {
            sign.style = sign.style.patch(renderer.theme.get("cursor"));
        }
        let place = places.next(if attack.is_some() { ATTACK_WIDTH } else { YOURS_WIDTH });
        ratatui::widgets::Widget::render(sign, place, canvas.buffer);
        canvas.view.click_targets.push((place, ClickTarget::Cell(cell)));
    }
    let mut tail = vec![" ".into()];
    match candidate {
        Some(_) if is_vetoed => tail.push(renderer.span("muted", "vetoed")),
        Some(_) if record.status(row, Column::YourTests) == Some(Status::NeedsApproval) => {
            tail.push(renderer.span("warn", "waits"))
        }
        Some(each) => {
            tail.extend(size(renderer, each.size));
            if each.votes.len() > 1 {
                tail.push(renderer.span("muted", format!(" ×{}", each.votes.len())));
            }
        }
        None => {}
    }
    canvas.line(tail, places.next(area.width));
}

pub fn candidate_name(renderer: &Renderer, candidate: &Candidate) -> Span<'static> {
    crate::tui::render::span(
        &candidate.id.to_string(),
        renderer.theme.seat(candidate.votes.first().copied().unwrap_or_default()),
    )
}

fn name(renderer: &Renderer, attack: &Attack) -> Span<'static> {
    match attack.state {
        AttackState::Standing => renderer.span("strong", attack.id.to_string()),
        AttackState::Disputed => renderer.span("warn", format!("{}?", attack.id)),
        AttackState::Open => renderer.span("warn", attack.id.to_string()),
        _ => renderer.span("muted", attack.id.to_string()).patch_style(Modifier::CROSSED_OUT),
    }
}

/// What each attack and candidate claims.
fn legend(renderer: &Renderer, record: &Record) -> Vec<Para> {
    let entry =
        |name: Span<'static>, state: Option<Span<'static>>, claim: &Option<String>, paths: Vec<&String>| {
            let claim = claim.as_ref().or(paths.first().copied()).map_or("", |claim| claim);
            let gap = " ".repeat(4usize.saturating_sub(name.width()));
            let para =
                Para::new(state.into_iter().chain([renderer.span("muted", claim)]).collect::<Vec<_>>());
            para.after([name, gap.into()])
        };
    let attacks = record.attacks.iter().map(|each| {
        let state = (each.state != AttackState::Standing)
            .then(|| renderer.span(state_style(each.state), format!("({}) ", each.status())));
        let example = each.difference.as_ref().map(|it| it.examples()[0].shortened(EXAMPLE_CHARS));
        entry(
            renderer.span("strong", each.id.to_string()),
            state,
            &example.map(|example| example.to_string()).or(each.claim.clone()),
            each.patch.files.keys().collect(),
        )
    });
    let candidates = record.candidates.iter().map(|each| {
        entry(candidate_name(renderer, each), None, &each.claim, each.patch.files.keys().collect())
    });
    let paras: Vec<_> = attacks.chain(candidates).collect();
    if paras.is_empty() {
        return renderer
            .paras("muted", "base is your code as it is. Each patch gets a row, and each test written to break one gets a column.");
    }
    paras
}

/// At most `room` of `all`, with the chosen one among them.
fn window<T>(all: &[T], chosen: Option<usize>, room: usize) -> &[T] {
    let room = room.min(all.len());
    let start = chosen.unwrap_or(0).saturating_sub(room / 2).min(all.len() - room);
    &all[start..start + room]
}

/// Hands a row out from left to right.
struct RowCursor(Rect);

impl RowCursor {
    fn next(&mut self, width: u16) -> Rect {
        let place = Rect { width: width.min(self.0.width), ..self.0 };
        self.0.x = place.right();
        self.0.width -= place.width;
        place
    }
}
