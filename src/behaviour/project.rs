//! A project's files in one language, parted into tests and the code under test.

use super::language::ScriptLanguage;
use crate::record::Files;
use crate::tamper::Guard;

pub struct ProjectCode<'a> {
    pub files: &'a dyn Files,
    pub language: ScriptLanguage,
    pub sources: Vec<&'a str>,
    /// With their helpers and the runner's settings.
    pub tests: Vec<&'a str>,
}

impl<'a> ProjectCode<'a> {
    pub fn of(files: &'a dyn Files, language: ScriptLanguage, guard: &Guard) -> Self {
        let paths = files.paths().iter().map(String::as_str);
        let own = paths
            .filter(|path| ScriptLanguage::of(path) == Some(language) && !path.contains("node_modules/"));
        let (sources, tests) = own.partition(|path| guard.is_under_test(path));
        Self { files, language, sources, tests }
    }
}
