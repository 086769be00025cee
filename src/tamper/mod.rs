//! Tells code from the things that judge it: tests, expected outputs and runner settings.

mod additions;
mod command;
mod conventions;
mod dependencies;
mod manifest;
mod meddling;
mod observed;
mod rust_modules;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use bstr::ByteSlice;

use crate::patch::{NotATest, Refusal};
use crate::record::{Change, File, Files, Mode, Patch, sha256};
use crate::runner::footprint_words;
use crate::syntax::{Language, MixedSource, Narrowed, has_errors, normalise};
use additions::TestEdit;
pub use additions::looks_like_a_test;
use command::NamedFiles;
pub use conventions::{is_program, is_test};
pub use manifest::is_manifest;
use observed::Observed;
use rust_modules::TestModules;

/// Knows which files judge the code under one test command.
pub struct Guard {
    named: NamedFiles,
    test_modules: TestModules,
    /// Paths without their ending, at which a new Python module would be loaded in the place of the runner.
    shadows: BTreeSet<String>,
    runs_python_doctests: bool,
    runs_rust_doctests: bool,
    /// Inputs and outputs that lie side by side, as `1.in` and `1.out` do.
    pairs: BTreeSet<String>,
    observed: OnceLock<Observed>,
}

/// A proposer's patch, taken apart.
#[derive(Debug, Default)]
pub struct PatchParts {
    /// The patch with the snapshot's own tests, expected outputs and runner settings left as they were.
    pub code: Patch,
    /// The files in which it changes or removes those, or adds runner settings.
    pub guarded: Vec<String>,
    /// The tests that it adds, one attack each, against the snapshot.
    pub attacks: Vec<Patch>,
    /// The manifests in which it adds a dependency or changes one's version.
    pub dependencies: Vec<String>,
    /// The files in which its code acts on the tests, each with words that complete "it … FILE".
    pub meddling: Vec<(&'static str, String)>,
}

/// One file's change, taken apart.
#[derive(Default)]
struct SplitChange {
    code: Option<Change>,
    /// Whether the change touches more than tests and their imports.
    changes_code: bool,
    is_guarded: bool,
    attack: Option<Change>,
    /// Whether the file is a new one that holds no test, and that tests may need.
    is_support: bool,
}

fn bytes(file: &Option<File>) -> &[u8] {
    file.as_ref().map_or(&[], |file| &file.bytes)
}

/// `change`, leading to other content; `None` if it then changes nothing.
fn leading_to(change: &Change, content: Vec<u8>, mode: Mode) -> Option<Change> {
    let after = Some(File::new(content, mode));
    (after != change.before).then(|| Change { before: change.before.clone(), after })
}

impl Guard {
    /// `dir` is where `command` runs, from the repo's root.
    pub fn new(command: &str, dir: &str, files: &dyn Files) -> Self {
        let mut test_modules = TestModules::default();
        for path in files.paths().iter().filter(|path| TestModules::may_declare(path)) {
            test_modules.add(path, bytes(&files.read(path)));
        }
        let named = NamedFiles::find(command, dir, files);
        let shadows = conventions::shadows(dir, &named.python_modules, files.paths());
        let has = |words: &[&str]| command.split_whitespace().any(|word| words.contains(&word));
        let runs_rust_doctests = has(&["--doc", "&&"])
            || !footprint_words(|runner| runner.without_doctests).any(|word| has(&[word]));
        let guard = Self {
            named,
            test_modules,
            shadows,
            runs_python_doctests: false,
            runs_rust_doctests,
            pairs: conventions::pairs(files.paths()),
            observed: OnceLock::new(),
        };
        let may_ask = |path: &&String| {
            let is_script =
                path.ends_with(".py") || path.ends_with(".sh") || guard.named.tests.contains(*path);
            guard.is_setting(path) || manifest::is_manifest(path) || is_script && guard.is_test(path)
        };
        let asks = |path: &String| bytes(&files.read(path)).contains_str("doctest");
        let runs_python_doctests =
            command.contains("doctest") || files.paths().iter().filter(may_ask).any(asks);
        Self { runs_python_doctests, ..guard }
    }

    /// Takes in what the baseline trial showed: the names of all `tests`, and of those that fail.
    pub fn learn(&self, tests: &[&str], failing: &[String], sees_exits: bool, files: &dyn Files) {
        _ = self.observed.set(Observed::new(tests, failing, sees_exits, files));
    }

    /// Examples that the command does not run are only documentation, which a fix should keep true.
    fn runs_doctests(&self, path: &str, change: &Change) -> bool {
        match Language::of(path) {
            Some(Language::Rust) => self.runs_rust_doctests,
            _ => self.runs_python_doctests || bytes(&change.before).contains_str("doctest."),
        }
    }

    /// Whether the whole file is a test, its data, or a runner setting.
    pub fn guards(&self, path: &str) -> bool {
        self.is_setting(path) || self.is_test(path)
    }

    /// The files that hold tests, by their names and their content.
    pub fn test_files<'a>(&self, files: &'a dyn Files) -> Vec<&'a str> {
        let holds_tests = |path: &&String| {
            self.is_test(path)
                && Language::of(path).is_some()
                && conventions::is_named_for_its_tests(path)
                && files.bytes(path).is_some_and(|source| additions::looks_like_a_test(&source))
        };
        files.paths().iter().filter(holds_tests).map(String::as_str).collect()
    }

    /// The tests that the command names, itself or in the scripts that it runs.
    pub fn named_tests(&self) -> Vec<&str> {
        self.named.tests.iter().map(String::as_str).collect()
    }

    /// Whether a patch could change how the tests turn out by this file, other than through their set-up.
    pub fn is_under_test(&self, path: &str) -> bool {
        !self.guards(path) && !manifest::is_manifest(path)
    }

    /// Whether no candidate's code may write the file while the tests run.
    pub fn watches(&self, path: &str) -> bool {
        let is_code = Language::of(path).is_some() || path.ends_with(".sh");
        (is_code || self.pairs.contains(path) || conventions::is_expectation(path)) && self.guards(path)
    }

    fn is_setting(&self, path: &str) -> bool {
        let is_python = [".py", ".pyc", ".so"].iter().any(|end| path.ends_with(end));
        let mut stems = path.match_indices(['/', '.']).map(|(at, _)| &path[..at]);
        conventions::is_setting(path)
            || self.named.settings.contains(path)
            || is_python && stems.any(|stem| self.shadows.contains(stem))
    }

    fn is_test(&self, path: &str) -> bool {
        conventions::is_test(path)
            || self.named.tests.contains(path)
            || self.test_modules.holds(path)
            || self.pairs.contains(path)
            || self.observed.get().is_some_and(|observed| observed.test_files.contains(path))
    }

    pub fn take_apart(&self, patch: &Patch) -> PatchParts {
        let splits = self.splits(patch);
        let mut parts = PatchParts { attacks: attacks_in(patch, &splits), ..PatchParts::default() };
        for (path, split) in splits {
            if split.is_guarded || split.is_support && parts.attacks.is_empty() {
                parts.guarded.push(path.clone());
            }
            let Some(change) = split.code else { continue };
            let (before, after) = (bytes(&change.before), bytes(&change.after));
            if dependencies::are_added(path, before, after) {
                parts.dependencies.push(path.clone());
            }
            let what =
                meddling::added(path, before, after, self.observed.get().unwrap_or(&Observed::default()));
            parts.meddling.extend(what.map(|what| (what, path.clone())));
            parts.code.files.insert(path.clone(), change);
        }
        parts
    }

    /// A skeptic's edits as attacks, one for each test file; refused if they touch anything but tests.
    pub fn attacks(&self, edits: &Patch) -> Result<Vec<Patch>, Refusal> {
        let splits = self.splits(edits);
        for (path, split) in &splits {
            let why = if self.is_setting(path) || split.is_guarded && manifest::is_manifest(path) {
                NotATest::RunnerSetting
            } else if split.changes_code && edits.files[*path].before.is_none() {
                NotATest::Misplaced
            } else if split.changes_code {
                NotATest::ChangesCode
            } else if split.is_guarded {
                NotATest::ChangesUsersTests
            } else {
                continue;
            };
            return Err(Refusal::NotOnlyTests { path: path.to_string(), why });
        }
        let attacks = attacks_in(edits, &splits);
        if attacks.is_empty() {
            return Err(Refusal::NoTestAdded);
        }
        Ok(attacks)
    }

    fn splits<'p>(&self, patch: &'p Patch) -> Vec<(&'p String, SplitChange)> {
        let mut declared = TestModules::default();
        for (path, change) in patch.files.iter().filter(|(path, _)| path.ends_with(".rs")) {
            declared.add(path, bytes(&change.after));
        }
        let split = |path: &str, change: &Change| {
            if self.is_setting(path) {
                SplitChange { is_guarded: true, ..SplitChange::default() }
            } else if change.before.is_none() && declared.holds(path) && !self.test_modules.holds(path) {
                SplitChange { is_support: true, ..SplitChange::default() }
            } else if self.is_test(path) {
                split_test(path, change)
            } else if manifest::is_manifest(path) {
                self.split_manifest(path, change)
            } else {
                split_code(path, change, self.runs_doctests(path, change))
            }
        };
        patch.files.iter().map(|(path, change)| (path, split(path, change))).collect()
    }

    fn split_manifest(&self, path: &str, change: &Change) -> SplitChange {
        let (before, after) = (bytes(&change.before), bytes(&change.after));
        let Some(kept) = manifest::with_settings_of(path, after, before, &self.named.scripts) else {
            return SplitChange { code: Some(change.clone()), changes_code: true, ..SplitChange::default() };
        };
        let code = change.after.as_ref().filter(|_| !kept.trim_ascii().is_empty());
        SplitChange {
            code: code.and_then(|file| leading_to(change, kept, file.mode)),
            is_guarded: true,
            ..SplitChange::default()
        }
    }
}

fn attacks_in(patch: &Patch, splits: &[(&String, SplitChange)]) -> Vec<Patch> {
    let support = splits.iter().filter(|(_, split)| split.is_support);
    let support: Vec<_> = support.map(|(path, _)| ((*path).clone(), patch.files[*path].clone())).collect();
    let tests = splits.iter().filter_map(|(path, split)| Some(((*path).clone(), split.attack.clone()?)));
    tests.map(|test| Patch { files: support.iter().cloned().chain([test]).collect() }).collect()
}

fn split_test(path: &str, change: &Change) -> SplitChange {
    let edit = match (&change.before, &change.after) {
        (None, Some(new)) if conventions::holds_tests(path, &new.bytes) => TestEdit::AddsTests,
        (None, _) => return SplitChange { is_support: true, ..SplitChange::default() },
        (Some(old), Some(new)) if old.mode == new.mode && conventions::is_program(path, &old.bytes) => {
            additions::judge(Language::of(path), &old.bytes, &new.bytes)
        }
        _ => TestEdit::ChangesTests,
    };
    let attack = (edit == TestEdit::AddsTests).then(|| change.clone());
    SplitChange { attack, is_guarded: edit == TestEdit::ChangesTests, ..SplitChange::default() }
}

fn split_code(path: &str, change: &Change, runs_doctests: bool) -> SplitChange {
    let all_code = SplitChange { code: Some(change.clone()), changes_code: true, ..SplitChange::default() };
    // A new file's tests cannot run without its code, so they stay with it.
    let (Some(language), Some(before)) = (Language::of(path), &change.before) else { return all_code };
    let narrowed = Narrowed::new(language, &before.bytes, bytes(&change.after));
    if !MixedSource::may_hold_tests(&narrowed.before) && !MixedSource::may_hold_tests(&narrowed.after) {
        return all_code;
    }
    let Some((old, new)) = MixedSource::new(language, &before.bytes, runs_doctests).zip(MixedSource::new(
        language,
        bytes(&change.after),
        runs_doctests,
    )) else {
        // The file is too large to take apart, so the user is to decide if it is known to have tests.
        let has_tests = before.bytes.contains_str("#[test]") || before.bytes.contains_str("def test_");
        return if has_tests {
            SplitChange { is_guarded: true, changes_code: true, ..SplitChange::default() }
        } else {
            all_code
        };
    };
    let old_tests = old.tests();
    let new_tests = new.tests();
    let old_doctests = old.doctests();
    let new_doctests = new.doctests();
    // A syntax error can hide tests, which its fix must not be taken to add.
    let is_hidden = has_errors(language, &before.bytes)
        && !has_errors(language, bytes(&change.after))
        && additions::keeps_checks(&before.bytes, bytes(&change.after), &new_tests);
    if is_hidden || old_tests == new_tests && old_doctests == new_doctests {
        return all_code;
    }
    let Some(after) = &change.after else {
        return SplitChange { is_guarded: true, changes_code: true, ..SplitChange::default() };
    };
    let with_new_tests = old.with_tests_of(&new);
    // The doctests of a new function are not among these, since the snapshot has no place for them.
    let placed_doctests = MixedSource::new(language, &with_new_tests, runs_doctests)
        .map(|it| it.doctests())
        .unwrap_or_default();
    let edit = additions::judge(Some(language), &old_tests, &new_tests);
    let new_doctests: BTreeSet<&String> = new_doctests.iter().collect();
    let is_guarded =
        edit == TestEdit::ChangesTests || old_doctests.iter().any(|it| !new_doctests.contains(it));
    let adds = edit == TestEdit::AddsTests || placed_doctests.len() > old_doctests.len();
    SplitChange {
        code: leading_to(change, new.with_tests_of(&old), after.mode),
        changes_code: before.mode != after.mode
            || normalise(language, &old.code()) != normalise(language, &new.code()),
        attack: leading_to(change, with_new_tests, before.mode).filter(|_| adds && !is_guarded),
        is_guarded,
        is_support: false,
    }
}

/// The candidate's code with the attack's tests, also where both are in one file.
pub fn combine(candidate: &Patch, attack: &Patch) -> Patch {
    let mut both = candidate.clone();
    for (path, tests) in &attack.files {
        let merged = |code: &File| {
            let language = Language::of(path)?;
            let doctests = |file| MixedSource::new(language, bytes(file), true).map(|it| it.doctests());
            let adds_doctests = doctests(&tests.before) != doctests(&tests.after);
            let added = MixedSource::new(language, bytes(&tests.after), adds_doctests)?;
            Some(File::new(
                MixedSource::new(language, &code.bytes, adds_doctests)?.with_tests_of(&added),
                code.mode,
            ))
        };
        let after =
            match candidate.files.get(path).filter(|_| tests.before.is_some() && !conventions::is_test(path))
            {
                // Where they cannot be merged the tests go missing, and never the fix.
                Some(code) => code.after.as_ref().map(|file| merged(file).unwrap_or_else(|| file.clone())),
                None => tests.after.clone(),
            };
        both.files.insert(path.clone(), Change { before: tests.before.clone(), after });
    }
    both
}

/// A digest that is equal for attacks that differ only in file name, comments and layout.
pub fn fingerprint(attack: &Patch) -> String {
    let digest = |(path, change): (&String, &Change)| {
        let content = bytes(&change.after);
        sha256(&match Language::of(path) {
            // The class must have the name of its file.
            Some(language @ (Language::Java | Language::Php)) => {
                normalise(language, &content.replace(conventions::stem(path), "Attack"))
            }
            Some(language) => normalise(language, content),
            None if conventions::is_program(path, content) => {
                let code = content
                    .lines()
                    .map(<[u8]>::trim_ascii)
                    .filter(|it| !it.is_empty() && !it.starts_with(b"#"));
                code.collect::<Vec<_>>().join(&b'\n')
            }
            None => content.to_vec(),
        })
    };
    let digests: BTreeSet<String> = attack.files.iter().map(digest).collect();
    sha256(String::from_iter(digests).as_bytes())
}
