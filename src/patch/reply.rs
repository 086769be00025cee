//! Takes a reply apart into prose, edits, look-ups and its closing block.

use std::sync::LazyLock;

use regex::Regex;

use super::block::{Fence, marker, replacement};
use super::label::{Force, Label};
use super::unified::{self, FileDiff, Setting};
use super::{Closing, Look, Refusal, refuse};
use crate::limits::{EDITS_PER_REPLY, REPLY_BYTES};
use crate::record::Move;
use crate::syntax::Language;
use crate::text::pattern;

/// A reply, taken apart.
#[derive(Debug, Default)]
pub struct Reply {
    /// The reply without its edits, look-ups, closing block and inline reasoning.
    pub prose: String,
    pub edits: Vec<Edit>,
    pub looks: Vec<Look>,
    pub closing: Option<Closing>,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub(super) label: Option<Label>,
    pub(super) body: Body,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    Replace {
        search: String,
        replace: String,
    },
    Diff(FileDiff),
    /// A whole file or some functions.
    Code {
        language: Option<Language>,
        text: String,
    },
}

impl Edit {
    /// Whether it can be nothing but an edit. Other blocks may be quotations.
    fn is_certain(&self) -> bool {
        match &self.body {
            Body::Replace { .. } => true,
            Body::Diff(diff) if diff.names_a_file() => true,
            _ => self.label.as_ref().is_some_and(|label| label.force == Force::Stated),
        }
    }
}

static REASONING_TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)(?:^|[^`"'])(<(/?)(?:think|thinking|reasoning)>)"#));

static REASONING_END: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)</(?:think|thinking|reasoning)>"));

impl Reply {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        if text.len() > REPLY_BYTES {
            return refuse(format!("The reply is over {} MiB. Send only the edits.", REPLY_BYTES >> 20));
        }
        let text = after_unopened_reasoning(text.trim_start_matches('\u{feff}'));
        let mut scanner = Scanner { lines: text.split_inclusive('\n').collect(), ..Scanner::default() };
        scanner.scan()?;
        Ok(scanner.finish())
    }

    /// Its edits, but for those that are labelled with one of `paths`.
    pub fn edits_outside(&self, paths: &[String]) -> Vec<Edit> {
        let names = |label: &Label| label.force == Force::Stated && paths.contains(&label.path);
        self.edits.iter().filter(|edit| !edit.label.as_ref().is_some_and(names)).cloned().collect()
    }
}

/// Some servers put the opening tag in the prompt, so that the reply holds only the closing one.
fn after_unopened_reasoning(text: &str) -> &str {
    let closing = REASONING_TAG.captures(text).filter(|tag| &tag[2] == "/").and_then(|tag| tag.get(1));
    let Some(tag) = closing else { return text };
    let (before, after) = (&text[..tag.start()], &text[tag.end()..]);
    let in_code = before.lines().filter(|line| Fence::opened_by(line).is_some()).count() % 2 == 1
        || before.matches("<<<<< SEARCH").count() > before.matches(">>>>> REPLACE").count();
    let ends_line = after.lines().next().is_none_or(|rest| rest.trim().is_empty());
    if in_code && !ends_line && !before.ends_with('\n') { text } else { after }
}

#[derive(Default)]
struct Scanner<'a> {
    lines: Vec<&'a str>,
    at: usize,
    /// The text that stays, each piece with whether it may also be an edit.
    prose: Vec<(String, bool)>,
    /// The last line of prose, if only blank lines have followed it, and its index in `prose`.
    above: Option<(&'a str, usize)>,
    reply: Reply,
}

impl<'a> Scanner<'a> {
    fn scan(&mut self) -> Result<(), Refusal> {
        while let Some(&line) = self.lines.get(self.at) {
            if marker(line, '<', "SEARCH").is_some() {
                let (body, length) = replacement(&self.lines[self.at..])?;
                let label = self.take_label();
                self.reply.edits.push(Edit { label, body });
                self.at += length;
            } else if marker(line, '>', "REPLACE").is_some() {
                return refuse("A `>>>>>>> REPLACE` line has no `<<<<<<< SEARCH` line before it.");
            } else if let Some(fence) = Fence::opened_by(line) {
                self.fenced(&fence)?;
            } else if unified::starts(&self.lines[self.at..]) {
                let (diff, length) = unified::parse_one(&self.lines[self.at..], Setting::Prose)?;
                let label = self.take_label();
                self.reply.edits.push(Edit { label, body: Body::Diff(diff) });
                self.at += length;
            } else if let Some(tag) = REASONING_TAG.captures(line).and_then(|tag| tag.get(1)) {
                self.prose.push((line[..tag.start()].to_owned(), false));
                self.lines[self.at] = &line[tag.start()..];
                self.skip_reasoning();
            } else {
                if !line.trim().is_empty() {
                    self.above = Some((line, self.prose.len()));
                }
                self.prose.push((line.to_owned(), false));
                self.at += 1;
            }
            if self.reply.edits.len() > EDITS_PER_REPLY {
                return refuse(format!(
                    "The reply has over {EDITS_PER_REPLY} edits. Send fewer, larger ones."
                ));
            }
        }
        Ok(())
    }

    fn skip_reasoning(&mut self) {
        while let Some(&line) = self.lines.get(self.at) {
            if let Some(end) = REASONING_END.find(line).map(|tag| tag.end()) {
                self.lines[self.at] = &line[end..];
                return;
            }
            self.at += 1;
        }
    }

    /// The label above the block at hand. A line that is only a path leaves the prose.
    fn take_label(&mut self) -> Option<Label> {
        let (line, index) = self.above.take()?;
        let label = Label::above(line)?;
        if label.force == Force::Stated && line.split_whitespace().count() <= 3 {
            self.prose[index].0.clear();
        }
        Some(label)
    }

    fn fenced(&mut self, fence: &Fence) -> Result<(), Refusal> {
        let start = self.at;
        let rest = &self.lines[start + 1..];
        let length = fence.length(rest)?;
        let body: Vec<&str> =
            rest[..length.unwrap_or(rest.len())].iter().map(|line| fence.unindent(line)).collect();
        self.at = self.lines.len().min(start + body.len() + 2);
        let text = body.concat();
        let stated =
            self.above.and_then(|(line, _)| Label::above(line)).filter(|it| it.force == Force::Stated);
        let is_file =
            Label::in_info(fence.info).or(stated).is_some_and(|label| Language::of(&label.path).is_none());
        if (fence.tag.starts_with("json") || fence.tag.is_empty())
            && !is_file
            && let Some(closing) = Closing::parse(&text)
        {
            self.reply.closing = Some(closing);
            self.above = None;
            return Ok(());
        }
        let edits = if fence.tag == "look" {
            for line in body.iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
                self.reply.looks.push(Look::parse(line)?);
            }
            self.above = None;
            Vec::new()
        } else {
            let above = self.take_label();
            fence.edits(&body, Label::in_info(fence.info).or(above))?
        };
        let is_certain = fence.tag == "look" || edits.iter().any(Edit::is_certain);
        // Small models often run out of tokens in the examples that follow their answer.
        if length.is_none() && (is_certain || !edits.is_empty() && self.reply.edits.is_empty()) {
            return refuse(
                "The reply ends inside a fenced block, so it looks cut off. Send it again, shorter.",
            );
        }
        let is_edit = length.is_some() && !edits.is_empty();
        if !is_certain {
            self.prose.push((self.lines[start..self.at].concat(), is_edit));
        }
        if is_edit {
            self.reply.edits.extend(edits);
        }
        Ok(())
    }

    fn finish(self) -> Reply {
        let Self { mut reply, mut prose, .. } = self;
        let tail = prose.iter().rposition(|(_, is_edit)| *is_edit).map_or(0, |index| index + 1);
        let mut last: String = prose.drain(tail..).map(|(text, _)| text).collect();
        reply.closing = Closing::take_from_end(&mut last).or(reply.closing);
        let r#move = reply.closing.as_ref().and_then(|closing| closing.r#move);
        let only_quotes = matches!(r#move, Some(Move::Dispute | Move::NoObjection | Move::Ruling))
            || !reply.looks.is_empty()
            || reply.edits.iter().any(|edit| edit.is_certain() && !matches!(edit.body, Body::Code { .. }));
        if only_quotes {
            let may_be_named =
                |edit: &Edit| edit.label.as_ref().is_some_and(|it| it.force == Force::IfExists);
            let has_edits = reply.edits.iter().any(Edit::is_certain);
            reply.edits.retain(|edit| edit.is_certain() || has_edits && may_be_named(edit));
        }
        let kept = prose.into_iter().filter(|(_, is_edit)| only_quotes || !is_edit).map(|(text, _)| text);
        let text = kept.chain([last]).collect::<String>();
        let mut lines: Vec<&str> = text.trim().lines().map(str::trim_end).collect();
        lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
        reply.prose = lines.join("\n");
        reply
    }
}
