//! Each call that behaves differently, with what it gave before and what it gives now side by side.

use std::ops::Range;

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::pane::Titles;
use super::{Canvas, ClickTarget, Pane, take_top};
use crate::record::{Attack, Cell, Difference, DifferenceExample, DifferenceKind, DifferenceRuling, Row};
use crate::report;
use crate::tui::render::diff::{self, DiffSide};
use crate::tui::render::{Flow, Pager, Para, Renderer};
use crate::tui::timeline::{cell_of_difference, listed_differences};

/// The rows that the frame and the titles of the two columns take.
const EDGE_ROWS: u16 = 3;
const EDGE_COLUMNS: u16 = 4;
/// The facts of a difference start this far in, level with its results.
const INDENT: usize = 2;
/// How much of each result the selected difference shows.
const SELECTED_CHARS: usize = 2000;
/// A longer call would push its results out of view, so it is given whole below them.
const SELECTED_HEAD_ROWS: usize = 2;
/// About what the id and the ruling take in front of a call.
const LABEL_COLUMNS: usize = 12;

/// The list as it is laid out for one width and one selection.
pub struct DifferenceList {
    paras: Vec<Para>,
    /// The difference that each paragraph belongs to.
    owners: Vec<Cell>,
    /// The paragraphs of the selected difference.
    selected: Range<usize>,
    width: usize,
}

impl DifferenceList {
    pub fn new(canvas: &Canvas, width: u16) -> Self {
        let width = usize::from(width.saturating_sub(EDGE_COLUMNS));
        let mut list = Self { paras: Vec::new(), owners: Vec::new(), selected: 0..0, width };
        for (attack, difference) in listed_differences(canvas.app.record()) {
            let is_selected = canvas.cell.column.attack() == Some(attack.id);
            let start = list.paras.len();
            list.paras.extend(entry(&canvas.app.renderer, attack, difference, is_selected, width));
            list.owners.resize(list.paras.len(), cell_of_difference(attack));
            if is_selected {
                list.selected = start..list.paras.len();
            }
        }
        list
    }

    /// The height of a pane that shows all of it.
    pub fn height(&self) -> u16 {
        u16::try_from(self.rows(0..self.paras.len())).unwrap_or(u16::MAX).saturating_add(EDGE_ROWS)
    }

    fn rows(&self, paras: Range<usize>) -> usize {
        self.paras[paras].iter().map(|para| para.rows(self.width).len()).sum()
    }

    /// The first paragraph of the difference nearest to `top` from which the selected one is wholly in view.
    fn top_near(&self, top: usize, height: usize) -> usize {
        let Range { start, end } = self.selected;
        let starts_one = |at: &usize| *at == 0 || self.owners[*at - 1] != self.owners[*at];
        (top..start).filter(starts_one).find(|at| self.rows(*at..end) <= height).unwrap_or(start)
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let renderer = &canvas.app.renderer;
        let Some(selected) = canvas.app.difference() else { return };
        let mut inner = canvas.pane(Pane::Differences, titles(canvas, selected), area);
        let names = match selected.versions() {
            (Row::BeforeChange, _) => ["before the change".into(), "after it".into()],
            (Row::Snapshot, new) => ["your code".into(), format!("with {new}")],
            (old, new) => [format!("with {old}"), format!("with {new}")],
        };
        let [old, new] = names.map(|name: String| renderer.heading("muted", name));
        canvas.rows(side_by_side(old, new).rows(self.width), take_top(&mut inner, 1));

        let state = &mut canvas.view.differences;
        let subject = Some((selected.id, inner));
        if state.subject != subject {
            state.subject = subject;
            state.pager = Pager::at(self.top_near(state.pager.top(), inner.height.into()));
        }
        let through = state.pager.draw(&self.paras, inner, canvas.buffer);
        for (row, index) in inner.rows().zip(&state.pager.shown) {
            canvas.view.click_targets.push((row, ClickTarget::Difference(self.owners[*index])));
            if *index == self.selected.start {
                canvas.buffer.set_span(row.x - 1, row.y, &renderer.span("key", "▸"), 1);
            }
        }
        canvas.thumb(through, inner);
    }
}

fn titles(canvas: &Canvas, selected: &Attack) -> Titles {
    let renderer = &canvas.app.renderer;
    let all = listed_differences(canvas.app.record());
    let number = all.iter().position(|(attack, _)| attack.id == selected.id).map_or(0, |at| at + 1);
    let open = all.iter().filter(|(attack, _)| attack.ruling() == DifferenceRuling::Open).count();
    Titles {
        left: vec![
            renderer.span("strong", "Differences"),
            renderer.span("muted", format!("  {number} of {}", all.len())),
        ],
        right: vec![match open {
            0 => renderer.span("muted", "all ruled"),
            _ => renderer.span("warn", format!("{open} open")),
        }],
        ..Titles::default()
    }
}

/// A difference takes two rows, unless it is selected.
fn entry(
    renderer: &Renderer,
    attack: &Attack,
    difference: &Difference,
    is_selected: bool,
    width: usize,
) -> Vec<Para> {
    let (flow, most) = if is_selected {
        (Flow::Code, SELECTED_CHARS)
    } else {
        (Flow::Clip, (width / 2).saturating_sub(8).max(4))
    };
    let examples = difference.examples();
    let head_rows = if is_selected { SELECTED_HEAD_ROWS } else { 1 };
    let call = examples[0].shortened(head_rows * width.saturating_sub(LABEL_COLUMNS).max(8)).call;
    let kind = if difference.kind == DifferenceKind::ChangedExpectation { "old test " } else { "" };
    let head = Para::new([
        renderer.span("muted", kind),
        renderer.span(if is_selected { "strong" } else { "" }, call.clone()),
    ])
    .after([renderer.span("strong", format!("{:3} ", attack.id)), badge(renderer, attack)])
    .flow(flow);
    let fill = renderer.theme.get(if is_selected { "selected" } else { "" });
    let mut paras = vec![Para { fill, ..head }, results(renderer, &examples[0].shortened(most), flow)];
    if is_selected {
        let fact = |label: &str, words: &str| {
            renderer.labelled(&format!("{:INDENT$}{label}", ""), INDENT + 7, "", words)
        };
        let whole_call = examples[0].shortened(SELECTED_CHARS).call;
        if whole_call != call {
            paras.extend(fact("call", &whole_call));
        }
        paras.extend(report::ruling(attack).iter().flat_map(|ruling| fact("ruling", ruling)));
        paras.extend(report::place(&difference.place).iter().flat_map(|place| fact("at", place)));
        for other in examples[1..].iter().map(|other| other.shortened(most)) {
            paras.extend(fact("also", &other.call));
            paras.push(results(renderer, &other, flow));
        }
    }
    paras
}

fn badge(renderer: &Renderer, attack: &Attack) -> Span<'static> {
    match (attack.ruling(), attack.severity) {
        (DifferenceRuling::Open, _) => renderer.span("warn", "open   "),
        (DifferenceRuling::Meant, _) => renderer.span("good", "meant  "),
        (DifferenceRuling::Fault, None) => renderer.span("bad", "fault  "),
        (DifferenceRuling::Fault, Some(severity)) => renderer.span("bad", format!("fault ({severity})  ")),
    }
}

fn results(renderer: &Renderer, example: &DifferenceExample, flow: Flow) -> Para {
    let [removed, added] = diff::changed_words(&[&example.before], &[&example.after]);
    let result = |value: &str, side, words: &[Range<usize>]| {
        diff::code_line(renderer, value, side, None, words).after(diff::gutter(renderer, "", side)).flow(flow)
    };
    side_by_side(
        result(&example.before, DiffSide::Removed, &removed[0]),
        result(&example.after, DiffSide::Added, &added[0]),
    )
}

fn side_by_side(left: Para, right: Para) -> Para {
    Para { beside: Some(right.into()), ..left }
}
