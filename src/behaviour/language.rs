//! The languages whose calls can be recorded and made again.

use crate::syntax::Language;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScriptLanguage {
    Python,
    /// TypeScript too, since programs are written without types.
    JavaScript,
}

impl ScriptLanguage {
    pub const ALL: [Self; 2] = [Self::Python, Self::JavaScript];

    /// `None` also for a file that only declares types.
    pub fn of(path: &str) -> Option<Self> {
        if [".pyi", ".d.ts", ".d.mts", ".d.cts"].iter().any(|ending| path.ends_with(ending)) {
            return None;
        }
        match Language::of(path)? {
            Language::Python => Some(Self::Python),
            Language::JavaScript | Language::TypeScript | Language::Tsx => Some(Self::JavaScript),
            _ => None,
        }
    }

    /// The one of two spellings that is this language's.
    pub fn pick<T>(self, python: T, javascript: T) -> T {
        match self {
            Self::Python => python,
            Self::JavaScript => javascript,
        }
    }
}
