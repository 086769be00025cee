//! What JavaScript's runners share. A test is named `FILE::suite > title`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::addition::Addition;
use super::canary::Canary;
use super::command_line::CommandLine;
use super::events::HelperPlan;
use super::job::{Ran, TestJob, TestTarget};
use super::paths;
use super::words::listed;
use crate::record::Files;
use crate::text::pattern;

pub const EXTENSIONS: &[&str] = &["js", "cjs", "mjs", "ts", "cts", "mts", "jsx", "tsx"];
/// The options of Node.js that have no value.
pub const SWITCHES: &str = "--test --test-only --test-force-exit --test-update-snapshots --test-randomize --watch \
    --no-* --enable-* --expose-* --harmony* --preserve-symlinks* --trace-warnings --trace-uncaught --trace-exit \
    --trace-deprecation --throw-deprecation --pending-deprecation --frozen-intrinsics --use-strict --permission \
    --experimental-vm-modules --experimental-strip-types --experimental-transform-types --experimental-sqlite \
    --experimental-test-coverage --experimental-test-module-mocks --experimental-test-snapshots \
    --experimental-require-module --experimental-detect-module --experimental-json-modules";

/// Gives the commands a helper script and the module that all of them load, and returns the script's path.
pub fn provide_helper(job: &mut TestJob<'_>, name: &str, source: &str) -> String {
    job.provide("plan.cjs", include_str!("../../assets/runners/plan.cjs"));
    job.provide(name, source)
}

/// Whether Node.js can run an attack by itself, with no runner's globals or compiler.
pub fn is_plain(files: &[Addition]) -> bool {
    let imports_runner = pattern(r#"['"](node:test|tape|tap)['"]"#);
    files.iter().all(|file| {
        listed("js cjs mjs", paths::extension(&file.path))
            && (imports_runner.is_match(&file.text) || !declares_tests(file))
    })
}

pub fn declares_tests(file: &Addition) -> bool {
    pattern(r"(?m)(?:^|;)\s*(describe|it|test|suite)\b[.\w]*[(`]").is_match(&file.text)
}

/// Whether `command` runs what an earlier step has compiled, so that the sources of an attack cannot be named.
pub fn runs_compiled(command: &CommandLine, attack: &[Addition]) -> bool {
    let reads_types = pattern(r"tsx|ts-|\.[cm]?ts\b|register|-types|loader");
    attack.iter().any(|file| listed("ts cts mts tsx", paths::extension(&file.path)))
        && command.preparation().is_some()
        && !command.launcher.iter().chain(&command.args).any(|word| reads_types.is_match(&word.text))
        && command.args.iter().any(|word| word.text.split('/').any(|part| listed("dist build out lib", part)))
}

/// Forgets all tests but those that were compiled from the files of `attack`.
pub fn keep_compiled(ran: &mut Ran, attack: &[Addition]) {
    let stem = |name: &str| paths::stem(name.split("::").next().unwrap_or_default()).to_owned();
    ran.keep(|name| attack.iter().any(|file| stem(&file.path) == stem(name)));
}

/// The files that hold the chosen tests, as the commands find them.
pub fn chosen_files(job: &TestJob<'_>, command: &CommandLine, target: TestTarget) -> BTreeSet<String> {
    let file = |name: &String| paths::join(&command.folder, name.split("::").next().unwrap_or_default());
    match target {
        TestTarget::All => BTreeSet::new(),
        TestTarget::Tests(names) => names.iter().map(|name| job.in_tree(&file(name))).collect(),
        TestTarget::Attack(files) => files.iter().map(|file| job.in_tree(&file.path)).collect(),
    }
}

/// `command`, with a helper that sees a failed `console.assert`, a file that does not load, and an early exit.
pub fn watched(job: &mut TestJob<'_>, mut command: CommandLine) -> CommandLine {
    HelperPlan::default().provide(job);
    command.add_first([
        "--require",
        &provide_helper(job, "watch.cjs", include_str!("../../assets/runners/watch.cjs")),
    ]);
    command
}

pub fn package_json(files: &dyn Files, folder: &str) -> Option<Value> {
    serde_json::from_str(&paths::text(files, &paths::join(folder, "package.json"))?).ok()
}

/// Whether the package in `folder` depends on `name`.
pub fn depends_on(files: &dyn Files, folder: &str, name: &str) -> bool {
    let manifest = package_json(files, folder).unwrap_or_default();
    ["devDependencies", "dependencies"].iter().any(|key| manifest[key][name].is_string())
}

/// A canary as a script, which needs no runner.
pub fn plain_canary(canary: &Canary<'_>) -> String {
    check(canary) + "\n"
}

/// A canary that is declared with `it`.
pub fn declared_canary(canary: &Canary<'_>) -> String {
    format!("it(\"canary\", () => {{ {} }});\n", check(canary))
}

fn check(canary: &Canary<'_>) -> String {
    format!("if (Date.now() {} 0) throw new Error(\"canary\");", if canary.passes { "<" } else { ">" })
}
