//! What a seat may ask to see before it moves.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use crate::record::Patch;

/// One look-up. It displays as the line that asked for it.
#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    Read {
        path: String,
        lines: Option<RangeInclusive<usize>>,
    },
    Search(String),
    Symbol(String),
    Run(String),
    /// Runs the user's tests on the edits of the same reply, which are a draft.
    Test(Patch),
    /// What the change under review does to one file.
    Diff(String),
    /// Runs code on the old version and on the new. `language` is as a fence names it, and empty for the shell.
    Both {
        language: String,
        code: String,
    },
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
            Self::Test(_) => f.write_str("test"),
            Self::Diff(path) => write!(f, "diff {path}"),
            Self::Both { code, .. } => {
                write!(f, "both {}", code.trim().lines().collect::<Vec<_>>().join("; "))
            }
        }
    }
}
