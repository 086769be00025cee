//! `bun test`, read from its JUnit report. A test is named `FILE::suite > title`.

use futures_util::future::BoxFuture;
use roxmltree::Node;

use crate::problem::Result;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, Runner, ScriptStyle};
use crate::runner::job::{OutputReader, Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::results::TestState;
use crate::runner::tally::{NEVER_ENDED, ReportState, Tally};
use crate::runner::test_names::TestNames;
use crate::runner::words::listed;
use crate::runner::{junit, node, paths};

const SWITCHES: &str = "--todo --only --pass-with-no-tests --concurrent --randomize --dots --only-failures \
    --isolate --parallel --smol --bun --check";
const NAME_FILTERS: [&str; 2] = ["-t", "--test-name-pattern"];
/// The errors of a file that could not be built or linked.
const LOAD_ERRORS: &str = "ResolveMessage BuildMessage AggregateError SyntaxError ReferenceError";

pub struct Bun;

impl Runner for Bun {
    fn name(&self) -> Option<&'static str> {
        Some("bun test")
    }

    fn script_style(&self) -> ScriptStyle {
        ScriptStyle { declares_tests: true, module: Some("bun:test"), ..ScriptStyle::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        node::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["bun test"]
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        ["bun.lock", "bun.lockb", "bunfig.toml"]
            .iter()
            .any(|name| project.has(name))
            .then(|| "bun test".into())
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
        &NAME_FILTERS
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(format!("import {{ it }} from \"bun:test\";\n{}", node::declared_canary(canary)))
    }

    fn takes_plain_script(&self, files: &[Addition]) -> bool {
        files.iter().all(|file| node::EXTENSIONS.contains(&paths::extension(&file.path)))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: "bunfig.toml",
            node_modules: "bun:test",
            hooks: r"\bmock\.module\(",
            ..Footprint::default()
        }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    if let Some(at) =
        command.args.windows(2).position(|w| w[0].text == "--bail" && w[1].text.parse::<u32>().is_ok())
    {
        command.args.remove(at + 1);
    }
    command.remove(&["--bail", "--watch", "--hot", "-u", "--update-snapshots", "--changed"]);
    command.take(&["--reporter", "--reporter-outfile", "--reporter-junit-suites"]);
    let files = node::chosen_files(job, &command, target);
    if !files.is_empty() {
        command.remove(&["--coverage"]).take(&["--shard"]);
        command.take_operands(SWITCHES);
    }
    let attack = if let TestTarget::Attack(files) = target { files } else { &[] };
    if !attack.is_empty() {
        command.remove(&["--only"]).take(&NAME_FILTERS);
        // This stops an attack from writing its own snapshot.
        job.set("CI", "true");
    }
    command
        .add(["--reporter=junit", &format!("--reporter-outfile={}", job.in_scratch("bun.xml"))])
        .add(files);
    let mut output = BunOutput::default();
    let mut ran = job.run(command.script(), &mut output).await?;
    let in_folder =
        |file: &Addition| paths::inside(&command.folder, &file.path).unwrap_or(&file.path).to_owned();
    let scripts: Vec<_> = attack.iter().filter(|file| !node::declares_tests(file)).map(in_folder).collect();
    junit::read_with(&mut ran, |case, tally| add_case(case, tally, &scripts, !attack.is_empty()));
    if !ran.has_no_report() {
        let state = if output.assert_failed { TestState::Failed } else { TestState::Passed };
        scripts.iter().for_each(|script| ran.tally.set(script, state, ""));
    } else if let Some(file) = output.file {
        ran.tally.set(&file, TestState::Unloadable, NEVER_ENDED);
        ran.tally.saw(ReportState::Cut);
    }
    Ok(ran)
}

/// `scripts` are the files of an attack that check as they load.
fn add_case(case: Node, tally: &mut Tally, scripts: &[String], is_attack: bool) {
    let (file, title) =
        (case.attribute("file").unwrap_or_default(), case.attribute("name").unwrap_or_default());
    let fault = junit::fault(case);
    let error = fault.and_then(|fault| fault.attribute("type")).unwrap_or_default();
    let message = fault.map(junit::account).unwrap_or_default();
    if title == "(unhandled error)" {
        let has_run = scripts.iter().any(|script| script == file) && !listed(LOAD_ERRORS, error);
        return tally.set(file, if has_run { TestState::Failed } else { TestState::Unloadable }, &message);
    }
    let first_frame = message.lines().find(|line| line.trim_start().starts_with("at "));
    let state = match fault {
        Some(_)
            if is_attack && error == "ReferenceError" && first_frame.is_some_and(|it| it.contains(file)) =>
        {
            TestState::Unloadable
        }
        Some(_) => TestState::Failed,
        None if junit::is_skipped(case) => TestState::Skipped,
        None => TestState::Passed,
    };
    // The outermost suite is the file.
    let suites = case.ancestors().filter(|node| node.has_tag_name("testsuite"));
    let mut titles: Vec<_> = suites.filter_map(|suite| suite.attribute("name")).collect();
    titles.pop();
    titles.reverse();
    titles.push(title);
    tally.add(&format!("{file}::{}", titles.join(" > ")), state, &message);
}

/// What the report does not tell.
#[derive(Default)]
struct BunOutput {
    /// The file that was reached last.
    file: Option<String>,
    assert_failed: bool,
}

impl OutputReader for BunOutput {
    fn line(&mut self, line: &str) {
        self.assert_failed |= line.starts_with("Assertion failed");
        if let Some(file) =
            line.strip_suffix(':').filter(|it| node::EXTENSIONS.contains(&paths::extension(it)))
        {
            self.file = Some(file.to_owned());
        }
    }

    fn finish(&mut self) -> Tally {
        Tally::default()
    }
}
