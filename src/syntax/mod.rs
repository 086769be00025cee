//! What tree-sitter can tell about source code.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    Rust,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
    C,
    Cpp,
}

impl Language {
    pub fn of(_path: &str) -> Option<Self> {
        todo!()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The class, type or function that holds it.
    pub owner: Option<String>,
    /// From its first decorator or modifier to its end, without the comments above it.
    pub bytes: Range<usize>,
    /// Counted from 1, end excluded.
    pub lines: Range<usize>,
}

/// Every function and method, in order of their start.
pub fn functions(_language: Language, _source: &[u8]) -> Vec<Function> {
    todo!()
}

pub fn has_errors(_language: Language, _source: &[u8]) -> bool {
    todo!()
}

/// Equal for two sources that differ only in comments and layout.
pub fn essence(_language: Language, _source: &[u8]) -> Vec<u8> {
    todo!()
}
