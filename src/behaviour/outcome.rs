//! What one program came to on one version, as the replay scripts report it.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
pub struct CallOutcome {
    pub ending: CallEnding,
    /// The numbers of the probes that ran.
    pub hits: Vec<usize>,
    pub seconds: f64,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallEnding {
    Returned(Vec<ValueView>),
    Threw(ThrownError),
    Hung,
    /// It was about to write a file, start a process or use the network.
    Refused,
    /// This version lacks something that the program imports.
    Unloadable,
}

/// One thing that a test could assert of a result. The first view is of the result itself.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ValueView {
    /// An expression with a hole for the result, such as `len(…)`.
    pub form: String,
    pub text: String,
    /// Equal for values that a reader would call equal, and 0 for all that are not plain data.
    pub key: u64,
    /// Whether `text` is source that gives the value.
    pub is_literal: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ThrownError {
    /// Its class, and then those that this inherits from.
    pub classes: Vec<String>,
    /// The Python module that has its class, unless that is built in.
    pub module: String,
    pub message: String,
    /// Whether a value of the wrong type has caused it, and no check of the project's own.
    pub is_misuse: bool,
    /// Whether the program itself is at fault, as when it calls a method that does not exist.
    pub is_outside: bool,
}

impl ThrownError {
    pub fn class(&self) -> &str {
        self.classes.first().map_or("", String::as_str)
    }

    /// The class and the start of the message, without what usually comes from the input.
    pub fn gist(&self) -> String {
        let start = self.message.split(|c: char| !c.is_alphabetic() && c != ' ').next().unwrap_or_default();
        [self.class()].into_iter().chain(start.split_whitespace().take(3)).collect::<Vec<_>>().join(" ")
    }
}

impl CallEnding {
    pub fn has_result(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Threw(_))
    }

    /// What two runs of one program on one version agree on, if they ended alike.
    pub fn agreed(&self, again: &Self) -> Option<Self> {
        match (self, again) {
            (Self::Returned(views), Self::Returned(others)) => {
                Some(Self::Returned(views.iter().filter(|view| others.contains(view)).cloned().collect()))
            }
            (Self::Threw(error), Self::Threw(other)) => {
                (error.classes == other.classes).then(|| self.clone())
            }
            _ => (self == again).then(|| self.clone()),
        }
    }
}
