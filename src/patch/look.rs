//! The lines of a `look` block.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::document::quoted;
use super::{Refusal, refuse};
use crate::text::pattern;

/// Displays as the line that asked for it.
#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    Read { path: String, lines: Option<RangeInclusive<usize>> },
    Search(String),
    Symbol(String),
    Run(String),
}

impl Display for Look {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read { path, lines: None } => write!(f, "read {path}"),
            Self::Read { path, lines: Some(lines) } => {
                write!(f, "read {path} {}-{}", lines.start(), lines.end())
            }
            Self::Search(pattern) => write!(f, "search {pattern}"),
            Self::Symbol(name) => write!(f, "symbol {name}"),
            Self::Run(command) => write!(f, "run {command}"),
        }
    }
}

static LINE_RANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(.+?)(?:\s+|:)\[?([0-9]+)(?:\s*(?:-|–|\.\.)\s*([0-9]+))?\]?$"));

impl Look {
    pub(super) fn parse(line: &str) -> Result<Self, Refusal> {
        let (verb, subject) = line.trim().split_once(char::is_whitespace).unwrap_or_default();
        let subject = subject.trim();
        Ok(match verb.to_ascii_lowercase().as_str() {
            "read" => Self::read(subject),
            "search" => Self::Search(subject.to_owned()),
            "symbol" => Self::Symbol(subject.trim_matches('`').to_owned()),
            "run" => Self::Run(subject.to_owned()),
            _ => {
                return refuse(format!(
                    "`{}` is not a look-up. Each line of a look block is `read PATH [FROM-TO]`, \
                     `search REGEX`, `symbol NAME` or `run COMMAND`.",
                    quoted(line.trim().as_bytes())
                ));
            }
        })
    }

    fn read(subject: &str) -> Self {
        let (path, lines) = match LINE_RANGE.captures(subject) {
            Some(found) => {
                let number =
                    |group| found.get(group).map(|it| it.as_str().parse().unwrap_or(usize::MAX).max(1));
                let from = number(2).unwrap_or(1);
                let to = number(3).unwrap_or(from);
                (found.get(1).map_or(subject, |it| it.as_str()), Some(from.min(to)..=from.max(to)))
            }
            None => (subject, None),
        };
        Self::Read { path: path.trim_matches(['`', '"', '\'']).trim_start_matches("./").to_owned(), lines }
    }
}
