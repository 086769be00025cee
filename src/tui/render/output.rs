//! What tests print, kept as lines and styled only when in view.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use ansi_to_tui::IntoText;
use ratatui::text::Span;

use super::{Flow, Para, Paras, Renderer};
use crate::limits::OUTPUT_LINE_BYTES;
use crate::record::{Status, Trial};
use crate::text;

/// Older lines of a running trial are let go beyond either of these.
const KEPT_LINES: usize = 20_000;
const KEPT_BYTES: usize = 2 << 20;

/// How runners begin their account of a failure, the most telling first.
const FAILURE_MARKS: [&[&str]; 3] = [
    &["panicked at", "\n>   ", "--- FAIL", "AssertionError", "error[", "not ok"],
    &["\nE   ", "Traceback", "FAIL", "✕", "✖"],
    &["error", "Error", "fail"],
];

#[derive(Default)]
pub struct Output {
    /// The last line is still being printed.
    lines: VecDeque<String>,
    dropped_lines: usize,
    bytes: usize,
}

impl Output {
    /// The trial's output, and the runner's own accounts of any failures that the output lacks.
    pub fn of(trial: &Trial) -> Self {
        let mut output = Self::default();
        output.print(&trial.output);
        let printed = text::plain(&trial.output);
        for failure in &trial.failures {
            let last = failure.message.lines().map(str::trim).rfind(|line| !line.is_empty());
            if last.is_some_and(|last| !printed.contains(last)) {
                output.print(&format!("\nFAILED {}\n{}\n", failure.test, failure.message));
            }
        }
        output
    }

    /// At most `most` lines from where the trial fails, or else its last line.
    pub fn excerpt(trial: &Trial, renderer: &Renderer, most: usize) -> Vec<Para> {
        let output = Self::of(trial);
        let lines = output.styled(renderer);
        let Range { start, end } = lines.range();
        let first = output.failure(trial).unwrap_or(end.saturating_sub(1).max(start));
        (first..end).take(most).map(|index| lines.para(index).into_owned()).collect()
    }

    pub fn print(&mut self, text: &str) {
        for (index, piece) in text.split('\n').enumerate() {
            if index > 0 || self.lines.is_empty() {
                self.lines.push_back(String::new());
            }
            let Some(line) = self.lines.back_mut() else { continue };
            let piece = &piece[..piece.floor_char_boundary(OUTPUT_LINE_BYTES.saturating_sub(line.len()))];
            line.push_str(piece);
            self.bytes += piece.len();
            while self.lines.len() > KEPT_LINES || self.bytes > KEPT_BYTES {
                self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
                self.dropped_lines += 1;
            }
        }
    }

    /// The line at which a failed trial is best opened.
    pub fn failure(&self, trial: &Trial) -> Option<usize> {
        if matches!(trial.status, Status::Passed | Status::TimedOut) {
            return None;
        }
        let lines: Vec<_> = self.lines.iter().map(|line| format!("\n{}", text::plain(line))).collect();
        let first =
            |marks: &&[&str]| lines.iter().position(|line| marks.iter().any(|mark| line.contains(mark)));
        FAILURE_MARKS.iter().find_map(first).map(|index| index + self.dropped_lines)
    }

    /// The line that counts a passed trial's tests. Some runners go on to count other, empty suites.
    pub fn tally(&self, trial: &Trial) -> Option<usize> {
        let count = format!(" {} passed", trial.passed);
        self.lines
            .iter()
            .rposition(|line| text::plain(line).contains(&count))
            .map(|index| index + self.dropped_lines)
    }

    pub fn styled<'a>(&'a self, renderer: &'a Renderer) -> Styled<'a> {
        Styled { output: self, renderer }
    }
}

pub struct Styled<'a> {
    output: &'a Output,
    renderer: &'a Renderer,
}

impl Paras for Styled<'_> {
    fn range(&self) -> Range<usize> {
        let Output { lines, dropped_lines, .. } = self.output;
        *dropped_lines
            ..dropped_lines + lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)
    }

    fn para(&self, index: usize) -> Cow<'_, Para> {
        let line = &self.output.lines[index - self.output.dropped_lines];
        let has_colours = self.renderer.theme.has_colour && line.contains('\x1b');
        let spans: Vec<Span> = match has_colours.then(|| text::coloured(line).into_text()) {
            Some(Ok(text)) => {
                text.lines.into_iter().flatten().map(|span| super::span(&span.content, span.style)).collect()
            }
            _ if FAILURE_MARKS[..2].concat().iter().any(|mark| format!("\n{line}").contains(mark)) => {
                vec![self.renderer.span("bad", line)]
            }
            _ => vec![self.renderer.span("", line)],
        };
        Cow::Owned(Para::new(spans).flow(Flow::Code))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::render::Highlighter;
    use crate::tui::theme::Theme;

    #[test]
    fn a_trial_that_ends_in_a_flood_of_blank_lines_has_no_excerpt() {
        let renderer =
            Renderer { theme: Theme::load("none", None, false).unwrap(), highlighter: Highlighter::start() };
        let trial = Trial {
            is_partial: false,
            status: Status::TimedOut,
            passed: 0,
            failures: Vec::new(),
            flaky: Vec::new(),
            summary: String::new(),
            output: "\n".repeat(2 * KEPT_LINES),
            millis: 0,
        };
        assert!(Output::excerpt(&trial, &renderer, 6).is_empty());
    }
}
