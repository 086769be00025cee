//! The lines of a `look` block.

use std::sync::LazyLock;

use regex::Regex;

use crate::patch::Refusal;
use crate::patch::document::quoted;
use crate::prompt::Look;
use crate::text::pattern;

static LINE_RANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(.+?)(?:\s+|:)\[?([0-9]+)(?:\s*(?:-|–|\.\.)\s*([0-9]+))?\]?$"));

pub fn parse(line: &str) -> Result<Look, Refusal> {
    let (verb, subject) = line.trim().split_once(char::is_whitespace).unwrap_or_default();
    if line.trim().eq_ignore_ascii_case("test") {
        return Ok(Look::Test(Default::default()));
    }
    let subject = subject.trim();
    Ok(match verb.to_ascii_lowercase().as_str() {
        "read" => parse_read(subject),
        "search" => Look::Search(subject.to_owned()),
        "symbol" => Look::Symbol(subject.trim_matches('`').to_owned()),
        "run" => Look::Run(subject.to_owned()),
        "diff" => Look::Diff(subject.trim_matches('`').trim_start_matches("./").to_owned()),
        "both" => Look::Both { language: String::new(), code: subject.to_owned() },
        _ => {
            return Err(Refusal::UnknownLookUp { line: quoted(line.trim().as_bytes()) });
        }
    })
}

fn parse_read(subject: &str) -> Look {
    let (path, lines) = match LINE_RANGE.captures(subject) {
        Some(found) => {
            let number = |group| found.get(group).map(|it| it.as_str().parse().unwrap_or(usize::MAX).max(1));
            let from = number(2).unwrap_or(1);
            let to = number(3).unwrap_or(from);
            (found.get(1).map_or(subject, |it| it.as_str()), Some(from.min(to)..=from.max(to)))
        }
        None => (subject, None),
    };
    Look::Read { path: path.trim_matches(['`', '"', '\'']).trim_start_matches("./").to_owned(), lines }
}
