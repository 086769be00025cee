//! From a seat's reply or a diff file to a [`Patch`], and from a patch to a git diff.

use crate::record::{Files, Move, Patch, Size};

/// A reply, taken apart.
#[derive(Debug, Default)]
pub struct Reply {
    /// The reply without its edits, look-ups, closing block and inline reasoning.
    pub prose: String,
    pub edits: Vec<Edit>,
    pub looks: Vec<Look>,
    pub closing: Option<Closing>,
}

/// The `json` block that ends a reply.
#[derive(Debug, Default)]
pub struct Closing {
    pub r#move: Option<Move>,
    pub target: Option<String>,
    pub claim: Option<String>,
    pub basis: Option<String>,
    pub confidence: Option<f64>,
    pub ruling: Option<String>,
}

#[derive(Debug)]
pub enum Edit {}

/// Displays as the line that asked for it.
#[derive(Clone, Debug, PartialEq)]
pub enum Look {
    Read { path: String, lines: Option<std::ops::RangeInclusive<usize>> },
    Search(String),
    Symbol(String),
    Run(String),
}

impl std::fmt::Display for Look {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}

/// Why a reply or diff cannot be used, in words fit to send back to its author.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal(pub String);

impl Reply {
    pub fn parse(_text: &str) -> Result<Self, Refusal> {
        todo!()
    }
}

/// Where code that names no file belongs.
#[derive(Clone, Copy, Debug)]
pub enum Unnamed<'a> {
    /// A proposer's function replaces the one of its name, looked for in these files first.
    Function { likely: &'a [String] },
    /// A skeptic's code becomes this new test file.
    NewFile(&'a str),
}

#[derive(Debug)]
pub struct Applied {
    pub patch: Patch,
    /// Liberties taken, such as a match that needed re-indenting.
    pub remarks: Vec<String>,
}

/// All of `edits`, or none.
pub fn apply(_edits: &[Edit], _files: &dyn Files, _unnamed: Unnamed) -> Result<Applied, Refusal> {
    todo!()
}

/// A diff file from anywhere.
pub fn from_diff(_diff: &[u8], _files: &dyn Files) -> Result<Applied, Refusal> {
    todo!()
}

/// `files` as `patch` leaves them.
pub fn patched<'a>(_files: &'a dyn Files, _patch: &'a Patch) -> Box<dyn Files + 'a> {
    todo!()
}

/// Exact bytes that `git apply` takes.
pub fn git_diff(_patch: &Patch) -> Vec<u8> {
    todo!()
}

pub fn size(_patch: &Patch) -> Size {
    todo!()
}

/// Equal for patches that differ only in comments and layout.
pub fn fingerprint(_patch: &Patch) -> String {
    todo!()
}
