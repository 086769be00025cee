//! `go test -json`. A test is named `IMPORT/PATH::TestName/subtest`.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::BoxFuture;
use serde::Deserialize;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::canary::{Canary, line_beside};
use crate::runner::command_line::CommandLine;
use crate::runner::crates::Crates;
use crate::runner::interface::{Footprint, Runner};
use crate::runner::job::{OutputReader, RESTARTS, Ran, TestJob, TestTarget};
use crate::runner::paths;
use crate::runner::project_folder::ProjectFolder;
use crate::runner::results::TestState;
use crate::runner::tally::{NEVER_ENDED, ReportState, Tally, append};
use crate::runner::test_names::TestNames;
use crate::runner::words::listed;
use crate::text::pattern;

/// Any other option may have a value.
const SWITCHES: &str = "a n v x c race msan asan cover short json failfast fullpath benchmem work trimpath \
    linkshared modcacherw buildvcs artifacts";

/// How many running tests have their output kept.
const KEPT_OUTPUTS: usize = 1024;

/// How many tests of one package are followed.
const TESTS: usize = 100_000;

pub struct GoTest;

impl Runner for GoTest {
    fn name(&self) -> Option<&'static str> {
        Some("go test")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn starts(&self) -> &'static [&'static str] {
        &["go test"]
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        project.has("go.mod").then(|| "go test ./...".into())
    }

    fn stand_in(&self, files: &dyn Files, folder: &str) -> Option<&'static str> {
        paths::nearest(files, folder, "go.mod").map(|_| "go test")
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn sees_exits(&self) -> bool {
        true
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &["-run", "--run", "-skip", "-short"]
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        path.ends_with(".go") && names.begin_with_folder_of(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        let package = line_beside(canary.path, r"^package \w+", canary.files)?;
        let body = if canary.passes { "" } else { " t.Fail() " };
        Some(format!("{package}\n\nimport \"testing\"\n\nfunc TestRdebateCanary(t *testing.T) {{{body}}}\n"))
    }

    fn fetch(&self, manifest: &str) -> Option<&'static str> {
        matches!(manifest, "go.mod" | "go.sum").then_some("go mod download all")
    }

    fn prepare_undriven(&self, _job: &mut TestJob<'_>, _line: &str, is_in_project: bool) -> Option<String> {
        // Go would otherwise answer from its cache of results.
        is_in_project.then(|| r#"export GOFLAGS="$(go env GOFLAGS) -count=1""#.into())
    }

    fn overhear<'a>(&self, _crates: &'a Crates, _folder: &str) -> Vec<Box<dyn OutputReader + 'a>> {
        vec![Box::new(GoEvents::default()), Box::new(GoVerbose::default())]
    }

    fn footprint(&self) -> Footprint {
        Footprint { hooks: r"\bfunc\x20(?:TestMain|init)\(", ..Footprint::default() }
    }
}

#[derive(Clone)]
struct GoCall {
    go: CommandLine,
    /// What follows `-args`.
    passed_on: CommandLine,
}

impl GoCall {
    fn narrowed<S: AsRef<str>>(
        &self,
        packages: impl IntoIterator<Item = S>,
        tests: &BTreeSet<String>,
    ) -> Self {
        let mut call = self.clone();
        let operands = call.go.take_operands_by(may_have_value);
        // Where the user names files, the tests are in those.
        let files: Vec<_> = operands.into_iter().filter(|word| word.text.ends_with(".go")).collect();
        match files.is_empty() {
            true => _ = call.go.add_first(packages),
            false => _ = call.go.args.splice(..0, files),
        }
        if !tests.is_empty() {
            let user = call.go.take(&["-run", "--run"]).pop().unwrap_or_default();
            let subtests = user.find('/').map_or("", |at| &user[at..]);
            let tests: Vec<_> = tests.iter().map(|test| regex::escape(test)).collect();
            call.go.add([format!("-run=^({})${subtests}", tests.join("|"))]);
        }
        call
    }

    async fn once(&self, job: &mut TestJob<'_>) -> Result<(Ran, GoEvents)> {
        let mut command = self.go.clone();
        command
            .add((!self.passed_on.args.is_empty()).then_some("-args"))
            .args
            .extend(self.passed_on.args.clone());
        let mut events = GoEvents { building: true, ..GoEvents::default() };
        Ok((job.run(command.script(), &mut events).await?, events))
    }

    /// Runs the tests of `package` that a panic or an exit has left without a result.
    async fn resume(&self, job: &mut TestJob<'_>, package: &str, ran: &mut Ran) -> Result<()> {
        let mut list = self.narrowed([package], &BTreeSet::new());
        let filter = list.go.take(&["-run", "--run"]).pop().unwrap_or(".".into());
        list.go.add([format!("-list={}", filter.split('/').next().unwrap_or("."))]);
        let mut left = list.once(job).await?.1.listed;
        for _ in 0..RESTARTS {
            let before = left.len();
            left.retain(|test| !ran.tally.tests.contains_key(&format!("{package}::{test}")));
            if left.is_empty() || left.len() == before || ran.was_stopped() {
                break;
            }
            ran.absorb(self.narrowed([package], &left).once(job).await?.0);
        }
        Ok(())
    }
}

fn may_have_value(option: &str) -> bool {
    !listed(SWITCHES, option.trim_start_matches('-'))
}

async fn run(job: &mut TestJob<'_>, mut go: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    let passed_on = go.split_off(&["-args", "--args"]);
    go.take(&["-count"]);
    go.remove(&["-json", "-failfast", "--failfast"]).add(["-json", "-count=1", "-failfast=false"]);
    let mut call = GoCall { go, passed_on };
    match target {
        TestTarget::All => {}
        TestTarget::Tests(names) => {
            let names: Vec<_> =
                names.iter().map(|name| name.split_once("::").unwrap_or((name, ""))).collect();
            let packages: BTreeSet<_> = names.iter().map(|(package, _)| *package).collect();
            let tests = names.iter().map(|(_, test)| test.split('/').next().filter(|test| !test.is_empty()));
            let tests: Option<BTreeSet<_>> = tests.map(|test| test.map(String::from)).collect();
            call = call.narrowed(packages, &tests.unwrap_or_default());
        }
        TestTarget::Attack(files) => {
            let test = pattern(r"^func ((?:Test|Example|Fuzz)\w*)\(");
            let packages: BTreeSet<_> =
                files.iter().map(|file| job.in_tree(paths::parent(&file.path))).collect();
            call.go.take(&["-run", "--run", "-skip", "--skip"]);
            call.go.remove(&["-short"]).take_operands_by(may_have_value);
            call = call.narrowed(packages, &files.iter().flat_map(|file| file.functions(&test)).collect());
        }
    }
    let (mut ran, events) = call.once(job).await?;
    for package in events.cut {
        if !ran.was_stopped() {
            call.resume(job, &package, &mut ran).await?;
        }
    }
    Ok(ran)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: String,
    test: String,
    output: String,
}

#[derive(Default)]
struct GoPackage {
    /// The tests that are running, each with what it has printed.
    running: BTreeMap<String, String>,
    output: String,
    any_started: bool,
    /// Whether the test program reached its own last line.
    finished: bool,
    /// Whether a test panicked and was reported, so that those running beside it are not to blame.
    panicked: bool,
}

#[derive(Default)]
pub struct GoEvents {
    tally: Tally,
    building: bool,
    packages: BTreeMap<String, GoPackage>,
    /// What the compiler said, which Go does not tie to a package in every version.
    diagnostics: String,
    cut: Vec<String>,
    listed: BTreeSet<String>,
}

impl GoEvents {
    fn event(&mut self, GoEvent { action, package: path, test, output }: GoEvent) {
        if action == "build-output" {
            return append(&mut self.diagnostics, output.trim_end());
        }
        let package = self.packages.entry(path.clone()).or_default();
        let output = output.trim_end();
        package.panicked |= output.starts_with("panic: ") && output.contains(" [recovered");
        let state = match &*action {
            "run" => {
                self.building = false;
                package.any_started = true;
                package.running.insert(test, String::new());
                return;
            }
            "output"
                if test.is_empty() || matches!(output, "PASS" | "FAIL") && package.running.is_empty() =>
            {
                package.finished |= matches!(output, "PASS" | "FAIL") || output.ends_with("[no test files]");
                if ["Test", "Example", "Fuzz"].iter().any(|start| output.starts_with(start)) && self.building
                {
                    self.listed.extend((self.listed.len() < TESTS).then(|| output.to_owned()));
                }
                return append(&mut package.output, output);
            }
            "output" => {
                let is_kept = package.running.len() <= KEPT_OUTPUTS && !output.starts_with("=== ");
                match package.running.get_mut(&test) {
                    Some(message) if is_kept => append(message, output),
                    Some(_) => {}
                    None => self.tally.explain(&format!("{path}::{test}"), output),
                }
                return;
            }
            "pass" => TestState::Passed,
            "fail" => TestState::Failed,
            "skip" => TestState::Skipped,
            _ => return,
        };
        if test.is_empty() {
            self.end_package(&path, state);
        } else if let Some(message) = package.running.remove(&test) {
            self.tally.set(&format!("{path}::{test}"), state, &message);
        }
    }

    fn end_package(&mut self, path: &str, state: TestState) {
        let package = self.packages.remove(path).unwrap_or_default();
        for (test, message) in package.running.iter().filter(|_| !package.panicked) {
            self.tally.set(
                &format!("{path}::{test}"),
                TestState::Failed,
                &format!("{NEVER_ENDED}\n{message}"),
            );
        }
        if state.is_bad() && !package.any_started {
            let message = format!("{}\n{}", self.diagnostics, package.output);
            self.tally.set(path, TestState::Unloadable, message.trim());
            self.tally.saw(ReportState::Whole);
        } else if package.finished && package.running.is_empty() {
            self.tally.saw(ReportState::Whole);
        } else {
            self.tally.saw(ReportState::Cut);
            self.cut.push(path.to_owned());
        }
    }
}

impl OutputReader for GoEvents {
    fn line(&mut self, line: &str) {
        if line.starts_with("{\"Time\"") || line.starts_with("{\"ImportPath\"") {
            serde_json::from_str(line).into_iter().for_each(|event| self.event(event));
        } else if let Some(rest) = line.strip_prefix("FAIL\t")
            && let Some((package, "[build failed]" | "[setup failed]")) = rest.split_once([' ', '\t'])
        {
            self.end_package(package, TestState::Failed);
        } else {
            // One package may be compiled after another's tests have begun.
            append(&mut self.diagnostics, line);
        }
    }

    fn building(&self) -> bool {
        self.building
    }

    fn finish(&mut self) -> Tally {
        let open = self.packages.iter().filter(|(_, package)| package.any_started);
        for path in open.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            self.end_package(&path, TestState::Failed);
        }
        std::mem::take(&mut self.tally)
    }
}

/// `go test -v`, for a command that cannot be asked for JSON. The package is named after its tests.
#[derive(Default)]
pub struct GoVerbose {
    tally: Tally,
    package: Tally,
    running: BTreeSet<String>,
}

impl OutputReader for GoVerbose {
    fn line(&mut self, line: &str) {
        if let Some(test) = line.strip_prefix("=== RUN   ").filter(|_| self.running.len() < TESTS) {
            self.running.insert(test.to_owned());
        } else if let Some((word, rest)) =
            line.trim_start().strip_prefix("--- ").and_then(|rest| rest.split_once(": "))
            && let Some(test) = self.running.take(rest.split(' ').next().unwrap_or_default())
        {
            let state = match word {
                "PASS" => TestState::Passed,
                "SKIP" => TestState::Skipped,
                _ => TestState::Failed,
            };
            self.package.set(&test, state, "");
        } else if let Some(rest) = line.strip_prefix("ok  \t").or_else(|| line.strip_prefix("FAIL\t")) {
            let path = rest.split([' ', '\t']).next().unwrap_or_default();
            for test in std::mem::take(&mut self.running) {
                self.package.set(&test, TestState::Failed, NEVER_ENDED);
                self.tally.saw(ReportState::Cut);
            }
            for (test, result) in std::mem::take(&mut self.package).tests {
                self.tally.set(&format!("{path}::{test}"), result.state, &result.message);
                self.tally.saw(ReportState::Whole);
            }
        }
    }

    fn finish(&mut self) -> Tally {
        std::mem::take(&mut self.tally)
    }
}
