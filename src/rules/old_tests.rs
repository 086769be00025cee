//! The tests as they were before the change under review. One that now fails is a changed expectation.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::record::{
    Change, Difference, DifferenceExample, DifferenceKind, DifferencePlace, File, Patch, Record, Trial,
};
use crate::repo;
use crate::syntax::Language;
use crate::syntax::outline::{Definition, DefinitionKind, outline};
use crate::tamper::Guard;
use crate::text::{self, mentions, pattern};

/// A difference gives this many characters of a failure.
const FAILURE_CHARS: usize = 160;

/// The old tests that fail by one edit of the change, such as the cases of one test function.
pub struct OldTest {
    pub names: Vec<String>,
    edit: Option<TestRewrite>,
}

/// What makes one test of the snapshot what it was.
#[derive(Clone, PartialEq)]
struct TestRewrite {
    path: String,
    function: String,
    /// Where the snapshot's file has the test, or should have it.
    bytes: Range<usize>,
    old_text: Vec<u8>,
    /// Whether the change has deleted or skipped the test, so that nothing says what is now expected.
    is_dropped: bool,
}

/// The patch that gives the snapshot back the tests, expected outputs and runner settings that `change` has edited
/// or deleted. The code stays new, and so do the files that the change has added.
pub fn restoration(change: &Patch, guard: &Guard) -> Patch {
    let parts = guard.take_apart(change);
    let mut old = change.reversed().then(&parts.code);
    old.files.retain(|path, change| parts.guarded.contains(path) && change.after.is_some());
    old
}

/// Groups the `failing` tests by the edit that they fail by. Those that the change has dropped come first.
pub fn group(restoration: &Patch, failing: Vec<String>) -> Vec<OldTest> {
    let rewrites: Vec<_> =
        restoration.files.iter().flat_map(|(path, change)| rewrites(path, change)).collect();
    let mut tests: Vec<OldTest> = Vec::new();
    for name in failing {
        let edit = rewrite_of(&name, &rewrites).cloned();
        match tests.iter_mut().find(|test| edit.is_some() && test.edit == edit) {
            Some(test) => test.names.push(name),
            None => tests.push(OldTest { names: vec![name], edit }),
        }
    }
    tests.sort_by_key(|test| Reverse(test.edit.as_ref().is_some_and(|edit| edit.is_dropped)));
    tests
}

/// The innermost of the rewritten tests that a runner's `name` speaks of, in the likeliest file.
fn rewrite_of<'a>(name: &str, rewrites: &'a [TestRewrite]) -> Option<&'a TestRewrite> {
    rewrites.iter().filter(|edit| mentions(name, &edit.function)).max_by_key(|edit| {
        let end = name.rfind(&edit.function).map(|start| start + edit.function.len());
        (mentions(name, text::module_name(&edit.path)), end, edit.function.len())
    })
}

/// `change` leads from the snapshot's file to the old one.
fn rewrites(path: &str, change: &Change) -> Vec<TestRewrite> {
    static SKIP: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)skip|xfail|ignore|disabled|todo|expectedFailure"));
    let (Some(language), Some(new), Some(old)) = (Language::of(path), &change.before, &change.after) else {
        return Vec::new();
    };
    let [new, old] = [new, old].map(|file| &*file.bytes);
    let [new_tests, old_tests] = [new, old].map(|source| {
        let mut all = outline(language, source).definitions;
        all.retain(|it| {
            matches!(it.kind, DefinitionKind::Function | DefinitionKind::Titled) && !it.name.is_empty()
        });
        all
    });
    let namesakes = |test: &Definition| -> Vec<&Definition> {
        new_tests.iter().filter(|it| it.name == test.name && it.owner == test.owner).collect()
    };
    let indent = |source: &[u8], test: &Definition| {
        source[test.bytes.clone()].iter().take_while(|byte| byte.is_ascii_whitespace()).count()
    };
    let skips = |source: &[u8]| SKIP.find_iter(&text::decode_fragment(source)).count();
    let rewrite = |test: &Definition| {
        let old_text = &old[test.bytes.clone()];
        let mut now = namesakes(test);
        if now.iter().any(|it| new[it.bytes.clone()] == *old_text) {
            return None;
        }
        now.retain(|it| old_tests.iter().all(|other| old[other.bytes.clone()] != new[it.bytes.clone()]));
        let (bytes, old_text, is_dropped) = match now.first() {
            Some(now) => {
                (now.bytes.clone(), old_text.to_vec(), skips(&new[now.bytes.clone()]) > skips(old_text))
            }
            None => {
                // A deleted test goes back beside the nearest of its siblings that is still there.
                let is_sibling =
                    |it: &&Definition| it.owner == test.owner && indent(old, it) == indent(old, test);
                let kept =
                    old_tests.iter().filter(is_sibling).filter_map(|it| Some((it, *namesakes(it).first()?)));
                let (was, is) = kept.min_by_key(|(was, _)| was.start.abs_diff(test.start))?;
                let gap = &old[old[..test.bytes.start].trim_ascii_end().len()..test.bytes.start];
                let blank_lines = gap.find_byte(b'\n').map_or(&[][..], |end| &gap[end + 1..]);
                if was.start < test.start {
                    (is.bytes.end..is.bytes.end, [blank_lines, old_text].concat(), true)
                } else {
                    (is.bytes.start..is.bytes.start, [old_text, blank_lines].concat(), true)
                }
            }
        };
        Some(TestRewrite { path: path.into(), function: test.name.clone(), bytes, old_text, is_dropped })
    };
    old_tests.iter().filter_map(rewrite).collect()
}

/// The part of `restoration` that puts back only `tests`, and leaves the change's other edits as they are.
pub fn narrowed<'a>(restoration: &Patch, tests: impl IntoIterator<Item = &'a OldTest>) -> Patch {
    let mut by_file: BTreeMap<&String, Vec<&TestRewrite>> = BTreeMap::new();
    for edit in tests.into_iter().filter_map(|test| test.edit.as_ref()) {
        by_file.entry(&edit.path).or_default().push(edit);
    }
    let mut patch = Patch::default();
    for (path, mut edits) in by_file {
        let Some(new) = restoration.files.get(path).and_then(|change| change.before.as_ref()) else {
            continue;
        };
        edits.sort_by_key(|edit| (edit.bytes.start, !edit.bytes.is_empty(), Reverse(edit.bytes.end)));
        let mut bytes = Vec::new();
        let mut done = 0;
        for edit in edits {
            // A test inside one that is put back has come back with it.
            if let Some(kept) = new.bytes.get(done..edit.bytes.start) {
                bytes.extend([kept, &edit.old_text].concat());
                done = edit.bytes.end;
            }
        }
        bytes.extend(&new.bytes[done..]);
        let after = Some(File::new(bytes, new.mode));
        patch.files.insert(path.clone(), Change { before: Some(new.clone()), after });
    }
    patch
}

impl OldTest {
    /// Whether it is known which lines make it the old test.
    pub fn is_found(&self) -> bool {
        self.edit.is_some()
    }

    /// `on_new` is the trial of its old form on the snapshot.
    pub fn difference(&self, restoration: &Patch, on_new: &Trial) -> Difference {
        let example = |name: &String| {
            let failure = on_new.failures.iter().find(|failure| failure.test == *name);
            let after = failure_in_brief(failure.map_or(&on_new.output, |failure| &failure.message), on_new);
            DifferenceExample { call: name.clone(), before: "passing".into(), after }
        };
        let mut others: Vec<_> = self.names.iter().map(example).collect();
        let DifferenceExample { call, before, after } = others.remove(0);
        let place = self.place(restoration);
        Difference { kind: DifferenceKind::ChangedExpectation, place, call, before, after, others }
    }

    fn place(&self, restoration: &Patch) -> DifferencePlace {
        let Some(edit) = &self.edit else {
            let named =
                restoration.files.keys().find(|path| mentions(&self.names[0], text::module_name(path)));
            let path = named.or(restoration.files.keys().next()).cloned().unwrap_or_default();
            return DifferencePlace { path, line: 1, function: String::new() };
        };
        let above = restoration.files[&edit.path].before.as_ref().map(|file| &file.bytes[..edit.bytes.start]);
        let line = above.unwrap_or_default().find_iter("\n").count() + 1;
        DifferencePlace { path: edit.path.clone(), line, function: edit.function.clone() }
    }
}

/// One line such as "failing: assert 3 == 2", from a runner's `account` of a failure in `trial`. It has no memory
/// address, so that it is the same in every run.
pub fn failure_in_brief(account: &str, trial: &Trial) -> String {
    static ERROR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^(?:E {3,}(\S.*)|\s*([\w.]*(?:Error|Exception)\b(?: \[\w+\])?:.*))"));
    static COMPARED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?mi)^\s*((?:expected|actual|received|left|right|got|want): *(?:\|-\n)?.+)")
    });
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b0x[0-9a-f]{8,}\b"));
    let account = text::plain(account);
    let compared: Vec<_> =
        COMPARED.captures_iter(&account).take(2).map(|it| it[1].replace("|-", "")).collect();
    let error = ERROR.captures(&account).and_then(|it| Some(it.get(1).or(it.get(2))?.as_str()));
    let line = match error {
        _ if compared.len() == 2 => compared.join(", "),
        Some(error) => error.into(),
        None => account.lines().rfind(|line| !line.trim().is_empty()).unwrap_or(&trial.summary).into(),
    };
    let line = ADDRESS.replace_all(&line, "0x…").split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = if line.chars().count() > FAILURE_CHARS { "…" } else { "" };
    format!("failing: {}{cut}", line.chars().take(FAILURE_CHARS).collect::<String>())
}

/// The old tests that every fix has to bring back, as their changed expectations are ruled faults.
pub fn to_put_back(record: &Record) -> Patch {
    let mut tests = Patch::default();
    for attack in record.blocking_attacks().filter(|attack| attack.old_tests().is_some()) {
        tests = repo::merge_patches(&tests, &attack.patch).unwrap_or(tests);
    }
    tests
}
