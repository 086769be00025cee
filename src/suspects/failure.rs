//! Reads a baseline: which tests failed, and through which lines.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::index::Index;
use super::words::{self, identifiers};
use crate::record::{Status, Trial};
use crate::syntax::Language;
use crate::syntax::outline::DefinitionKind;
use crate::text::{decode, head_and_tail, module_name, pattern, plain};

/// How many failures are followed.
const FAILURES: usize = 8;
/// How much of one failure's text is read.
const ACCOUNT_BYTES: usize = 32 << 10;
/// How many frames of one failure are followed.
const FRAMES: usize = 60;

static PLACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([\w./\\@+-]+\.\w+)(?:", line |: line |:|\()(\d+)"#));
static FAILED_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"FAIL|ERROR|not ok|panicked|✗|✖|●|^\s*\d+\) "));

pub struct StackFrame {
    pub source: usize,
    pub line: usize,
    /// The innermost frame outside the tests has depth 0.
    pub depth: usize,
}

#[derive(Default)]
pub struct FailureReport {
    pub names: Vec<String>,
    /// The runner's account, without escape sequences.
    pub account: String,
    pub frames: Vec<StackFrame>,
    /// The units of the failing tests.
    pub tests: Vec<usize>,
}

impl FailureReport {
    pub fn read(index: &mut Index, baseline: &Trial, words: &str) -> Self {
        let clean = |text: &str| head_and_tail(&plain(text), ACCOUNT_BYTES);
        // One of each parametrised test is enough.
        let mut seen = BTreeSet::new();
        let distinct =
            baseline.failures.iter().filter(|failure| seen.insert(without_parameters(&failure.test)));
        let failures: Vec<_> = distinct.take(FAILURES).collect();
        let mut accounts: Vec<String> = failures.iter().map(|failure| clean(&failure.message)).collect();
        // A run that passes may print warnings with paths and lines, which are no traceback.
        if baseline.status != Status::Passed && accounts.iter().all(|account| account.trim().is_empty()) {
            accounts = vec![clean(&baseline.output)];
        }
        let account = accounts.join("\n");
        let mut names: Vec<String> =
            failures.iter().map(|failure| without_parameters(&failure.test).into()).collect();
        if names.is_empty() {
            names = account
                .lines()
                .filter(|line| FAILED_LINE.is_match(line))
                .take(FAILURES)
                .map(Into::into)
                .collect();
        }
        let paths = PathsByName::new(index);
        let texts = accounts.iter().map(String::as_str).chain([words]);
        let frames = texts.flat_map(|text| frames(index, &paths, text)).collect();
        let mut failure = Self { names, account, frames, tests: Vec::new() };
        failure.tests = failure.find_tests(index, &paths, words);
        failure
    }

    fn find_tests(&self, index: &mut Index, paths: &PathsByName, words: &str) -> Vec<usize> {
        let in_command = paths.named_in(words);
        for path in self.names.iter().flat_map(|name| paths.named_in(name)).chain(in_command.iter().copied())
        {
            index.open(path);
        }
        let all_names = self.names.join(" ");
        let wanted = identifiers(all_names.as_bytes()).map(|(_, word)| (decode(word).into(), 1.0));
        let guard = index.guard;
        index.open_definers(&wanted.collect(), |path| if guard.guards(path) { 4.0 } else { 1.0 });
        let by_name =
            |index: &Index| self.names.iter().filter_map(|name| test_named(index, name)).collect::<Vec<_>>();
        let mut tests = by_name(index);
        if tests.is_empty() && !self.names.is_empty() {
            // A title is no identifier, so the skim has not seen it.
            index.open_best(index.paths().map(|path| (path, 1.0)).collect(), |path| guard.guards(path));
            tests = by_name(index);
        }
        if tests.is_empty() {
            tests = self.tests_in_frames(index);
        }
        if tests.is_empty() {
            tests = test_scripts(index, in_command, words);
        }
        outermost(index, tests)
    }

    /// The tests that the stack traces pass through.
    fn tests_in_frames(&self, index: &mut Index) -> Vec<usize> {
        let mut tests = Vec::new();
        for frame in &self.frames {
            match index.unit_at(frame.source, frame.line) {
                Some(unit) if index.is_test(unit) => tests.push(unit),
                None if index.sources[frame.source].is_test => {
                    tests.retain(|unit| index.units[*unit].source != frame.source);
                    tests.push(index.whole(frame.source));
                }
                _ => {}
            }
        }
        tests
    }
}

/// Whole test files, for a failure that names no test.
fn test_scripts(index: &mut Index, in_command: Vec<&str>, words: &str) -> Vec<usize> {
    let guard = index.guard;
    let mut tests = Vec::new();
    let mut scripts: Vec<&str> = in_command.into_iter().filter(|path| guard.guards(path)).collect();
    // A shell script in the command may only start the real tests.
    if !scripts.iter().any(|path| Language::of(path).is_some()) {
        let is_named = |path: &str| ["test", "spec"].iter().any(|word| path.to_lowercase().contains(word));
        let mut all: Vec<_> = index.paths().filter(|path| is_named(path) && guard.guards(path)).collect();
        // Those named after the code in question come first.
        let known = words::words(words.as_bytes());
        all.sort_by_cached_key(|path| {
            std::cmp::Reverse(words::words(module_name(path).as_bytes()).intersection(&known).count())
        });
        scripts.extend(all.into_iter().take(3));
    }
    for path in scripts.into_iter().take(FAILURES) {
        tests.extend(index.open(path).map(|source| index.whole(source)));
    }
    tests
}

/// Leaves out each test that is inside an earlier one.
fn outermost(index: &Index, tests: Vec<usize>) -> Vec<usize> {
    let place = |unit: usize| (index.units[unit].source, index.units[unit].definition.bytes.clone());
    let holds = |outer: usize, inner: usize| {
        let (source, outer) = place(outer);
        let (other, inner) = place(inner);
        source == other && outer.start <= inner.start && inner.end <= outer.end
    };
    let mut kept: Vec<usize> = Vec::new();
    for test in tests {
        if !kept.iter().any(|other| holds(*other, test)) {
            kept.push(test);
        }
    }
    kept.truncate(FAILURES);
    kept
}

fn without_parameters(test: &str) -> &str {
    test.split_once('[').map(|(name, _)| name).filter(|name| name.contains("::")).unwrap_or(test)
}

/// The parsed test that a runner's name for it fits best.
fn test_named(index: &Index, name: &str) -> Option<usize> {
    let parts: Vec<&[u8]> = identifiers(name.as_bytes()).map(|(_, word)| word).collect();
    let has = |word: &str| parts.contains(&word.as_bytes());
    let fit = |unit: usize| {
        let definition = &index.units[unit].definition;
        let path = &index.source_of(unit).path;
        let is_named = match definition.kind {
            DefinitionKind::Titled => !definition.name.is_empty() && name.contains(&definition.name),
            DefinitionKind::Function => has(&definition.name),
            DefinitionKind::Type | DefinitionKind::Value => false,
        };
        let ends = name.trim_end().ends_with(&definition.name);
        let in_place =
            u8::from(has(module_name(path))) + u8::from(definition.owner.as_deref().is_some_and(has));
        (is_named && index.is_test(unit)).then_some((
            ends,
            in_place,
            definition.name.len(),
            std::cmp::Reverse(unit),
        ))
    };
    (0..index.units.len()).filter_map(fit).max().map(|(.., std::cmp::Reverse(unit))| unit)
}

fn frames(index: &mut Index, paths: &PathsByName, text: &str) -> Vec<StackFrame> {
    let mut places: Vec<(&str, usize)> = PLACE
        .captures_iter(text)
        .filter_map(|place| Some((paths.resolve(&place[1])?, place[2].parse().ok()?)))
        .collect();
    let is_innermost_last =
        |path: &str| Language::of(path).is_some_and(|language| language.entry().prints_innermost_frame_last);
    if places.iter().any(|(path, _)| is_innermost_last(path)) {
        places.reverse();
    }
    let mut frames = Vec::new();
    let mut depth = 0;
    for (path, line) in places.into_iter().take(FRAMES) {
        let Some(source) = index.open(path) else { continue };
        frames.push(StackFrame { source, line, depth });
        if !index.sources[source].is_test {
            depth += 1;
        }
    }
    frames
}

/// The repo's paths by their last part.
struct PathsByName<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> PathsByName<'a> {
    fn new(index: &Index<'a>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for path in index.paths() {
            by_name.entry(path.rsplit('/').next().unwrap_or(path)).or_default().push(path);
        }
        Self(by_name)
    }

    /// The file that a printed path means, whether that is absolute or from some folder of the repo.
    fn resolve(&self, printed: &str) -> Option<&'a str> {
        const FOREIGN: &[&str] = &["site-packages/", "node_modules/", "/rustc/", ".cargo/", "/lib/python"];
        let printed = printed.trim_start_matches("../").trim_start_matches("./");
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let same_name = self
            .0
            .get(printed.rsplit('/').next()?)
            .filter(|_| !FOREIGN.iter().any(|part| printed.contains(part)))?;
        let whole = same_name.iter().filter(|path| ends_with(printed, path)).max_by_key(|path| path.len());
        whole.or_else(|| same_name.iter().find(|path| ends_with(path, printed))).copied()
    }

    fn named_in(&self, text: &str) -> Vec<&'a str> {
        let tokens = text.split(|c: char| c.is_whitespace() || "\"'`:;&|()=,".contains(c));
        tokens.filter_map(|token| self.resolve(token)).take(FRAMES).collect()
    }
}
