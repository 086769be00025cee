//! What the runners behind Cargo share. The user's packages, features and profile are kept, since a change to
//! those means a rebuild.

use std::collections::BTreeSet;

use super::addition::Addition;
use super::canary::Canary;
use super::command_line::CommandLine;
use super::crates::Crates;
use super::job::{Ran, TestJob};
use super::paths;
use super::test_names::TestNames;
use crate::text::pattern;

pub const EXTENSIONS: &[&str] = &["rs"];
pub const FILTERS: &[&str] = &["--skip", "-E", "--filterset"];
const SWITCHES: &str = "-r --release --workspace --all --all-* --no-default-features --no-run --no-fail-fast \
    --fail-fast --no-capture --nocapture --show-output --lib --bins --tests --examples --benches --doc --locked \
    --frozen --offline -q --quiet -v --verbose --ignored --include-ignored --ignore-rust-version --shuffle \
    --report-time --timings --future-incompat-report --hide-progress-bar --cargo-quiet --cargo-verbose";

const TARGETS: [&str; 7] =
    ["--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets", "--doc"];

const NAMED_TARGETS: [&str; 4] = ["--bin", "--test", "--example", "--bench"];

/// Some of Cargo's targets, and some tests in them. If no test is named, all of them run.
#[derive(Default)]
pub struct CargoPart {
    pub selectors: BTreeSet<String>,
    pub tests: BTreeSet<String>,
}

impl CargoPart {
    pub fn of_attack(files: &[Addition], crates: &Crates, command: &mut CommandLine) -> Self {
        let function = pattern(r"^\s*(?:#\[.*\]\s*)?(?:pub\S* )?(?:async )?fn (\w+)");
        let mut part = Self::default();
        for file in files {
            if let Some((package, source)) = crates.holding(&file.path) {
                part.selectors.extend(package.selectors(source));
                select_package(command, &package.name, package.folder == command.folder);
            }
            part.tests.extend(file.functions(&function));
        }
        // A macro makes tests under names of its own, and a new target needs no filter.
        let marks_test = |file: &Addition| file.new_lines().any(|line| line.contains("test]"));
        let is_target = |file: &Addition| file.is_new && paths::parent(&file.path).ends_with("tests");
        let is_inside = |file: &Addition| file.new_lines().all(|line| line.starts_with([' ', '\t']));
        let is_whole = files.iter().all(is_target) && !part.selectors.contains("--lib");
        if is_whole || !(files.iter().any(marks_test) || files.iter().all(is_inside)) {
            part.tests.clear();
        }
        part
    }
}

fn select_package(command: &mut CommandLine, name: &str, is_default: bool) {
    let named = command.values(&["-p", "--package"]);
    let is_selected = match command.has(&["--workspace", "--all"]) {
        true => !command.values(&["--exclude"]).iter().any(|other| other == name),
        false => named.iter().any(|other| other == name) || (named.is_empty() && is_default),
    };
    if !is_selected {
        command.take(&["-p", "--package", "--exclude"]);
        command.remove(&["--workspace", "--all"]).add_first(["-p", name]);
    }
}

pub fn retarget(command: &mut CommandLine, selectors: &BTreeSet<String>) {
    command.remove(&TARGETS).take(&NAMED_TARGETS);
    command.add_first(selectors);
}

/// Removes the words that pick tests by name, and returns them.
pub fn take_filters(command: &mut CommandLine) -> Vec<String> {
    command.take(&["--skip"]);
    command.remove(&["--exact"]).take_operands(SWITCHES).into_iter().map(|word| word.text).collect()
}

pub fn steady_output(job: &mut TestJob<'_>, command: &mut CommandLine) {
    job.set("CARGO_TERM_QUIET", "false");
    job.set("CARGO_TERM_VERBOSE", "false");
    job.set("INSTA_UPDATE", "no");
    command.remove(&["-q", "--quiet", "-v", "-vv", "--verbose", "--no-fail-fast", "--fail-fast"]);
    command.remove(&["--nocapture", "--no-capture", "--show-output"]);
}

/// A filter matches any part of a name, so it may have run older tests along with the attack's.
pub fn keep_named(ran: &mut Ran, functions: &BTreeSet<String>) {
    ran.keep(|name| name.split([':', ' ']).any(|part| functions.contains(part)));
}

/// Cargo's tests are named after their file only at the top of `tests`, so any other file is taken to have run.
pub fn has_run(path: &str, names: &TestNames<'_>) -> bool {
    (path.ends_with(".rs") && !paths::parent(path).ends_with("tests")) || names.mention_stem_of(path)
}

pub fn canary(canary: &Canary<'_>) -> String {
    format!("#[test]\nfn canary() {{\n    assert_eq!({}, 0);\n}}\n", canary.status())
}
