//! Tells the new files that belong to an agent's patch from those that it made on the way.

use crate::record::{Change, File, Files, Patch};
use crate::runner::{listed, paths};
use crate::syntax::Language;
use crate::tamper::Guard;
use crate::text::{decode, mentions, module_name};

const LEFTOVER_ENDINGS: &str = "orig rej bak swp tmp log pid pyc class o lcov";
const LEFTOVER_NAMES: &str = "nohup.out .coverage coverage.xml .DS_Store";
const LEFTOVER_FOLDERS: &str =
    ".pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nyc_output .cache htmlcov";
/// A file whose name starts with one of these words is kept only if something asks for it.
const SCRATCH_WORDS: &str =
    "scratch tmp temp debug dbg repro reproduce try check verify probe notes out output";

/// Takes build output, and what an editor or a test run leaves, out of `changes`.
pub fn without_leftovers(mut changes: Patch, guard: &Guard) -> Patch {
    changes.files.retain(|path, change| {
        let is_binary = change.after.as_ref().is_some_and(|file| file.bytes.contains(&0));
        let is_leftover = listed(LEFTOVER_ENDINGS, paths::extension(path))
            || listed(LEFTOVER_NAMES, paths::file_name(path))
            || path.ends_with('~')
            || path.split('/').any(|name| listed(LEFTOVER_FOLDERS, name) || name.ends_with(".egg-info"))
            || (is_binary && !guard.guards(path));
        change.before.is_some() || !is_leftover
    });
    changes
}

/// Takes out of `changes` the new files that nothing needs, and returns their paths. A file is needed if it is a test,
/// if it lies among its kind, or if the patch or the `failure` that it is to mend has come to name it.
pub fn remove_scratch(changes: &mut Patch, files: &dyn Files, guard: &Guard, failure: &str) -> Vec<String> {
    let is_doubtful = |(path, change): &(&String, &Change)| {
        let first_word = paths::stem(path).split(['_', '-', '.']).find(|word| !word.is_empty());
        let is_named_as_scratch = first_word.is_some_and(|word| listed(SCRATCH_WORDS, &word.to_lowercase()));
        let belongs = guard.guards(path) || (!is_named_as_scratch && lies_among_its_kind(path, files));
        change.before.is_none() && !belongs
    };
    let mut unneeded: Vec<_> =
        changes.files.iter().filter(is_doubtful).map(|(path, _)| path.clone()).collect();
    loop {
        let is_needed = |path: &String| {
            let name =
                Some(module_name(path)).filter(|name| !name.is_empty()).unwrap_or(paths::file_name(path));
            let names_it =
                |file: &Option<File>| file.as_ref().is_some_and(|it| mentions(&decode(&it.bytes), name));
            let mut kept = changes.files.iter().filter(|(other, _)| !unneeded.contains(other));
            mentions(failure, name)
                || kept.any(|(_, change)| names_it(&change.after) && !names_it(&change.before))
        };
        let Some(needed) = unneeded.iter().position(is_needed) else { break };
        unneeded.remove(needed);
    }
    changes.files.retain(|path, _| !unneeded.contains(path));
    unneeded
}

/// Compilers and frameworks find files by their folder. A script at the root is found only by its name.
fn lies_among_its_kind(path: &str, files: &dyn Files) -> bool {
    let folder = paths::parent(path);
    let is_compiled = matches!(Language::of(path), Some(Language::Go | Language::Java | Language::CSharp));
    let is_alike =
        |other: &String| paths::parent(other) == folder && paths::extension(other) == paths::extension(path);
    (is_compiled || !folder.is_empty()) && files.paths().iter().any(is_alike)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Mode, TestFiles};

    #[test]
    fn a_new_file_stays_only_if_something_needs_it() {
        let old =
            [("app/core.py", "x = 1"), ("app/migrations/0001.py", ""), ("main.go", ""), ("setup.py", "")];
        let files = TestFiles::new(&old);
        let guard = Guard::new("pytest", "", &files);
        let written = [
            ("app/core.py", "import helpers"),
            ("helpers.py", "import deeper"),
            ("deeper/__init__.py", ""),
            ("app/migrations/0002.py", ""),
            ("extra.go", ""),
            ("wanted.py", ""),
            ("tests/test_new.py", "def test_it(): pass"),
            ("app/debug_core.py", "import mine"),
            ("mine.py", ""),
            ("NOTES.md", ""),
            ("app/core.py.orig", ""),
            ("app/core", "\0"),
            (".pytest_cache/v/lastfailed", ""),
        ];
        let change = |(path, text): (&str, &str)| {
            (
                path.into(),
                Change { before: files.read(path), after: Some(File::new(text.as_bytes(), Mode::Regular)) },
            )
        };
        let mut changes = without_leftovers(Patch { files: written.map(change).into() }, &guard);
        let removed = remove_scratch(&mut changes, &files, &guard, "No module named 'wanted'");
        assert_eq!(removed, ["NOTES.md", "app/debug_core.py", "mine.py"]);
        let mut kept: Vec<_> = written[..7].iter().map(|(path, _)| *path).collect();
        kept.sort_unstable();
        assert_eq!(Vec::from_iter(changes.files.keys()), kept);
    }
}
