//! Takes a reply apart into prose, edits, look-ups and its closing block.

use super::block::{Fence, closes_replacement, opens_replacement, replacement};
use super::closing::ClosingBlock;
use super::edit::{Body, Edit};
use super::label::{Force, Label};
use super::{envelope, look, reasoning, tool_call};
use crate::limits::{EDITS_PER_REPLY, REPLY_BYTES};
use crate::patch::Refusal;
use crate::patch::unified::{self, Surroundings};
use crate::prompt::Look;
use crate::record::MoveKind;
use crate::syntax::Language;

/// A reply, taken apart.
#[derive(Debug, Default)]
pub struct Reply {
    /// The reply without its edits, look-ups, closing block and inline reasoning.
    pub prose: String,
    pub edits: Vec<Edit>,
    /// The blocks that stand under no path, in a reply whose other edits do. They may be only illustrations.
    pub asides: Vec<Edit>,
    pub looks: Vec<Look>,
    pub closing: Option<ClosingBlock>,
}

impl Reply {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        if text.len() > REPLY_BYTES {
            return Err(Refusal::ReplyTooLarge { mib: REPLY_BYTES >> 20 });
        }
        let text = &reasoning::answer_in(text);
        let mut scanner = Scanner { text, lines: text.split_inclusive('\n').collect(), ..Scanner::default() };
        if unified::compares_folders(&scanner.lines) {
            unified::check_shows_every_file(&scanner.lines)?;
        }
        scanner.scan()?;
        Ok(scanner.finish())
    }

    /// Whether its edits are all whole files or functions, among which models put examples of their use.
    pub fn gives_only_code(&self) -> bool {
        self.edits.iter().all(|edit| match &edit.body {
            Body::Code { .. } => true,
            Body::Replace { search, .. } => search.trim().is_empty(),
            Body::Substitute { .. } | Body::Diff(_) => false,
        })
    }

    /// Its edits, but for those that are labelled with one of `paths`.
    pub fn edits_outside(&self, paths: &[String]) -> Vec<Edit> {
        let names = |label: &Label| label.force == Force::Stated && paths.contains(&label.path);
        self.edits.iter().filter(|edit| !edit.label.as_ref().is_some_and(names)).cloned().collect()
    }
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    /// Parts of `text`.
    lines: Vec<&'a str>,
    at: usize,
    /// The text that stays, each piece with whether it may also be an edit.
    prose: Vec<(String, bool)>,
    /// The last line of prose, if only blank lines have followed it, and its index in `prose`.
    above: Option<(&'a str, usize)>,
    /// The edits of tool calls in fences, which may be quotations.
    fenced_calls: Vec<Edit>,
    reply: Reply,
}

impl<'a> Scanner<'a> {
    fn scan(&mut self) -> Result<(), Refusal> {
        while let Some(&line) = self.lines.get(self.at) {
            if opens_replacement(line) {
                let (body, length) = replacement(&self.lines[self.at..])?;
                let label = self.take_label();
                self.reply.edits.push(Edit { label, body });
                self.at += length;
            } else if closes_replacement(line) {
                return Err(Refusal::ReplaceWithoutSearch);
            } else if let Some(fence) = Fence::opened_by(line) {
                self.fenced(&fence)?;
            } else if envelope::starts(&self.lines[self.at..]) {
                let (diffs, length) = envelope::parse(&self.lines[self.at..], false)?;
                self.above = None;
                self.reply
                    .edits
                    .extend(diffs.into_iter().map(|diff| Edit { label: None, body: Body::Diff(diff) }));
                self.at += length;
            } else if unified::starts(&self.lines[self.at..]) {
                let (diff, length) = unified::parse_one(&self.lines, self.at, Surroundings::Prose)?;
                let label = self.take_label();
                self.reply.edits.push(Edit { label, body: Body::Diff(diff) });
                self.at += length;
            } else if !self.tool_call()? {
                if !line.trim().is_empty() {
                    self.above = Some((line, self.prose.len()));
                }
                self.prose.push((line.to_owned(), false));
                self.at += 1;
            }
            if self.reply.edits.len() + self.fenced_calls.len() > EDITS_PER_REPLY {
                return Err(Refusal::TooManyEdits { limit: EDITS_PER_REPLY });
            }
        }
        Ok(())
    }

    /// Reads a tool call that starts on the line at hand, and moves to where it ends. Returns whether there was one.
    fn tool_call(&mut self) -> Result<bool, Refusal> {
        let line = self.lines[self.at];
        let rest = &self.text[line.as_ptr().addr() - self.text.as_ptr().addr()..];
        let Some(calls) = tool_call::find(rest, line.len())? else { return Ok(false) };
        self.prose.push((line[..calls.bytes.start].to_owned(), false));
        self.above = None;
        self.reply.edits.extend(calls.edits);
        self.reply.looks.extend(calls.looks);
        let mut length = calls.bytes.end;
        while let Some(line) = self.lines.get_mut(self.at) {
            if length < line.len() {
                *line = &line[length..];
                break;
            }
            length -= line.len();
            self.at += 1;
        }
        Ok(true)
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
        let stated = Label::in_info(fence.info).or(stated);
        if stated.is_none() && Language::named(&fence.tag).is_none() && length.is_some() {
            let edits = tool_call::edits_of_whole(&text);
            if !edits.is_empty() {
                self.fenced_calls.extend(edits);
                self.above = None;
                return Ok(());
            }
        }
        let is_file = stated.is_some_and(|label| Language::of(&label.path).is_none());
        if (fence.tag.starts_with("json") || fence.tag.is_empty())
            && !is_file
            && let Some(closing) = ClosingBlock::parse(&text)
        {
            self.reply.closing = Some(closing);
            self.above = None;
            return Ok(());
        }
        let edits = if fence.tag == "look" {
            for line in body.iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
                self.reply.looks.push(look::parse(line)?);
            }
            self.above = None;
            Vec::new()
        } else if fence.tag == "both" {
            let language = fence.info[fence.tag.len()..].trim_matches([' ', ':', ',']).to_ascii_lowercase();
            self.reply.looks.push(Look::Both { language, code: text });
            self.above = None;
            Vec::new()
        } else {
            let above = self.take_label();
            fence.edits(&body, Label::in_info(fence.info).or(above))?
        };
        let is_certain = ["look", "both"].contains(&&*fence.tag) || edits.iter().any(Edit::is_certain);
        // Small models often run out of tokens in the examples that follow their answer.
        if length.is_none() && (is_certain || !edits.is_empty() && self.reply.edits.is_empty()) {
            return Err(Refusal::UnclosedFence);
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
        let Self { mut reply, mut prose, fenced_calls, .. } = self;
        if reply.edits.iter().any(Edit::is_certain) {
            reply.asides = fenced_calls;
        } else {
            reply.edits.extend(fenced_calls);
        }
        if reply.edits.iter().any(Edit::is_certain) {
            reply.asides.extend(reply.edits.iter().filter(|edit| !edit.is_certain()).cloned());
        }
        let tail = prose.iter().rposition(|(_, is_edit)| *is_edit).map_or(0, |index| index + 1);
        let mut last: String = prose.drain(tail..).map(|(text, _)| text).collect();
        reply.closing = ClosingBlock::take_from_end(&mut last).or(reply.closing);
        let r#move = reply.closing.as_ref().and_then(|closing| closing.r#move);
        let only_quotes =
            matches!(r#move, Some(MoveKind::Dispute | MoveKind::NoObjection | MoveKind::Ruling))
                || !reply.looks.is_empty()
                || reply
                    .edits
                    .iter()
                    .any(|edit| edit.is_certain() && !matches!(edit.body, Body::Code { .. }));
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
