//! The fences and SEARCH/REPLACE blocks of a reply.

use super::label::{Force, Label};
use super::reply::{Body, Edit};
use super::unified::{self, Setting};
use super::{Refusal, refuse};
use crate::syntax::Language;

/// The length of the run of `sign` in a line such as `<<<<<<< SEARCH`.
pub fn marker(line: &str, sign: char, word: &str) -> Option<usize> {
    let line = line.trim();
    let rest = line.trim_start_matches(sign);
    Some(line.len() - rest.len()).filter(|run| *run >= 4 && rest.trim().eq_ignore_ascii_case(word))
}

/// The SEARCH/REPLACE block that `lines` start with, and its length.
pub fn replacement(lines: &[&str]) -> Result<(Body, usize), Refusal> {
    let is_marker = |line: &&str| marker(line, '>', "REPLACE").or(marker(line, '<', "SEARCH")).is_some();
    let end = lines[1..].iter().position(is_marker).map(|index| index + 1);
    let Some(end) = end.filter(|end| marker(lines[*end], '>', "REPLACE").is_some()) else {
        return refuse(
            "A SEARCH block has no `>>>>>>> REPLACE` line, so it looks cut off. Send it again whole.",
        );
    };
    let mut dividers: Vec<usize> =
        (1..end).filter(|index| marker(lines[*index], '=', "").is_some()).collect();
    if dividers.len() > 1 {
        dividers.retain(|index| marker(lines[*index], '=', "") == marker(lines[0], '<', "SEARCH"));
    }
    let [divider] = dividers[..] else {
        return refuse(
            "A SEARCH/REPLACE block needs exactly one `=======` line. If the text itself has such a line, \
             make all three markers longer than it, or send a unified diff.",
        );
    };
    let (search, replace) = (lines[1..divider].concat(), lines[divider + 1..end].concat());
    Ok((Body::Replace { search, replace }, end + 1))
}

pub struct Fence<'a> {
    indent: usize,
    /// The backticks or tildes.
    run: &'a str,
    pub info: &'a str,
    /// The first word of `info`, in lower case.
    pub tag: String,
}

impl<'a> Fence<'a> {
    pub fn opened_by(line: &'a str) -> Option<Self> {
        let text = line.trim_start_matches([' ', '\t']);
        let sign = text.chars().next().filter(|sign| matches!(sign, '`' | '~'))?;
        let (run, info) = text.split_at(text.len() - text.trim_start_matches(sign).len());
        let info = info.trim();
        let tag = || info.split([' ', ':', ',']).next().unwrap_or_default().to_ascii_lowercase();
        (run.len() >= 3 && !info.contains('`')).then(|| Self {
            indent: line.len() - text.len(),
            run,
            info,
            tag: tag(),
        })
    }

    fn is_diff(&self) -> bool {
        matches!(self.tag.as_str(), "diff" | "patch" | "udiff")
    }

    /// How many of `lines` come before the closing fence, if there is one.
    pub fn length(&self, lines: &[&str]) -> Result<Option<usize>, Refusal> {
        // In a diff, an indented fence is a line of context.
        let slack = if self.is_diff() || unified::starts(lines) { 0 } else { 3 };
        let (mut at, mut depth) = (0, 0);
        while let Some(line) = lines.get(at) {
            if marker(line, '<', "SEARCH").is_some() {
                at += replacement(&lines[at..])?.1;
                continue;
            }
            match Fence::opened_by(line)
                .filter(|it| it.run.starts_with(self.run) && it.indent <= self.indent + slack)
            {
                Some(inner) if !inner.info.is_empty() => depth += 1,
                Some(_) if depth == 0 => return Ok(Some(at)),
                Some(_) => depth -= 1,
                None => {}
            }
            at += 1;
        }
        Ok(None)
    }

    pub fn unindent<'l>(&self, line: &'l str) -> &'l str {
        &line[self.indent.min(line.len() - line.trim_start_matches([' ', '\t']).len())..]
    }

    pub fn edits(&self, body: &[&str], mut label: Option<Label>) -> Result<Vec<Edit>, Refusal> {
        let mut edits = Vec::new();
        if body.iter().any(|line| marker(line, '<', "SEARCH").is_some()) {
            let mut at = 0;
            while let Some(line) = body.get(at) {
                if marker(line, '<', "SEARCH").is_some() {
                    let (body, length) = replacement(&body[at..])?;
                    edits.push(Edit { label: label.take(), body });
                    at += length;
                } else {
                    label = [label, Label::above(line)]
                        .into_iter()
                        .flatten()
                        .max_by_key(|label| (label.force == Force::Stated, label.path.contains('.')));
                    at += 1;
                }
            }
            return Ok(edits);
        }
        let first = body.iter().position(|line| !line.trim().is_empty()).unwrap_or(0);
        let is_patch_file =
            label.as_ref().is_some_and(|it| it.path.ends_with(".patch") || it.path.ends_with(".diff"));
        if self.is_diff() || unified::starts(&body[first..]) {
            let label = label.filter(|_| !is_patch_file);
            let diffs = unified::parse(body, Setting::Fence)?;
            return Ok(diffs
                .into_iter()
                .map(|diff| Edit { label: label.clone(), body: Body::Diff(diff) })
                .collect());
        }
        let mut body = body;
        if label.as_ref().is_none_or(|label| label.force < Force::Stated)
            && let Some(inner) = body.first().and_then(|line| Label::in_comment(line))
        {
            body = &body[usize::from(inner.force == Force::Stated)..];
            label = Some(inner);
        }
        let language = Language::named(&self.tag);
        // Above Python code, `Parser.parse` is a method and not a file.
        if let Some(label) = &mut label
            && language.is_some()
            && Language::of(&label.path).is_none()
            && !label.path.contains('/')
        {
            label.force = label.force.min(Force::IfExists);
        }
        let is_named = label.as_ref().is_some_and(|label| label.force == Force::Stated);
        let is_output = ["json", "text", "console", "output", "plaintext"].contains(&self.tag.as_str());
        if is_named || !is_output && !body.is_empty() {
            edits.push(Edit { label, body: Body::Code { language, text: body.concat() } });
        }
        Ok(edits)
    }
}
