//! The one error type: what went wrong, and what the user can do next.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub cause: String,
    pub hint: Option<String>,
    /// What the user can allow with one key, so that the problem goes away.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
    /// This is for the running program, and is neither stored nor shown.
    #[serde(skip)]
    pub kind: ProblemKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// To let trials reach this port on the machine's loopback.
    Service(u16),
    /// To run this command in each tree before its tests.
    Setup(String),
}

/// What code needs to know of a problem. It never reads the words for that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ProblemKind {
    #[default]
    Other,
    /// A request was not sent, as it could have passed the budget or the limit on tokens.
    OverBudget,
}

impl Problem {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), hint: None, remedy: None, kind: ProblemKind::Other }
    }

    pub fn of_kind(self, kind: ProblemKind) -> Self {
        Self { kind, ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nHint: {hint}"))
    }
}

/// Turns another library's error into a [`Problem`] that says what was being attempted.
pub trait Attempt<T> {
    /// `action` completes "cannot …", as in `|| format!("read {path}")`.
    fn cannot<S: Display>(self, action: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: std::error::Error> Attempt<T> for Result<T, E> {
    fn cannot<S: Display>(self, action: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|error| Problem::new(format!("cannot {}: {error}", action())))
    }
}
