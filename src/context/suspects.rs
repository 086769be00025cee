//! Where the failure points.

use std::ops::Range;

use crate::record::{Files, Trial};
use crate::trial::guard::Guard;

/// A function, or a definition outside any function.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub path: String,
    pub name: String,
    /// Whole lines, doc comment included.
    pub bytes: Range<usize>,
    /// Counted from 1, end excluded.
    pub lines: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Leads {
    /// The source of the failing tests; a whole file where a test is a script.
    pub tests: Vec<Excerpt>,
    /// Likeliest first.
    pub suspects: Vec<Excerpt>,
}

impl Leads {
    /// `words` are the test command and the user's complaint.
    pub fn find(_files: &dyn Files, _guard: &Guard, _baseline: &Trial, _words: &str) -> Self {
        todo!()
    }
}
