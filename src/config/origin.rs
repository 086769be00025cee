//! Where a setting was given, so that a message can point at it.

use std::path::PathBuf;

use super::keys::{self, Key};
use crate::problem::Problem;
use crate::text::plain;

#[derive(Clone, Debug, PartialEq)]
pub enum SettingOrigin {
    File { path: PathBuf, line: usize, in_repo: bool },
    Variable,
    Flag,
}

impl SettingOrigin {
    /// The key as it is spelled in this place.
    pub fn name(&self, key: &str) -> String {
        match self {
            Self::File { .. } => format!("{}: `{}`", self.place(), plain(key)),
            Self::Variable => format!("RDEBATE_{}", key.to_uppercase()),
            Self::Flag if key == "seats" => "--seat".into(),
            Self::Flag if key == "services" => "--service".into(),
            Self::Flag if key == "judges" => "--judge".into(),
            Self::Flag => format!("--{}", key.replace('_', "-")),
        }
    }

    /// The file and line, or the kind of place.
    pub fn place(&self) -> String {
        match self {
            Self::File { path, line, .. } => plain(&format!("{}:{line}", path.display())),
            Self::Variable => "the environment".into(),
            Self::Flag => "the command line".into(),
        }
    }

    pub fn is_repo(&self) -> bool {
        matches!(self, Self::File { in_repo: true, .. })
    }

    /// The error for a bad value of `key`. `wrong` completes "KEY …".
    pub(super) fn mistake(&self, key: &str, wrong: &str) -> Problem {
        let problem = Problem::new(format!("{} {}", self.name(key), plain(wrong)));
        let Some(Key { example, .. }) = keys::find(key) else { return problem };
        let word = example.split('"').nth(1).unwrap_or(example.trim_matches(['[', ']']));
        let word = shlex::try_quote(word).unwrap_or_default();
        problem.hint(match self {
            Self::File { .. } => format!("for example, {key} = {example}"),
            Self::Variable => format!("for example, {}={word}", self.name(key)),
            Self::Flag => format!("for example, {} {word}", self.name(key)),
        })
    }
}
