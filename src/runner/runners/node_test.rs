//! `node --test`, which reports through a reporter of rdebate's.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::events::HelperPlan;
use crate::runner::interface::{Footprint, Interpreter, Runner, ScriptStyle};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::test_names::TestNames;
use crate::runner::{events, node};

pub struct NodeTest;

impl Runner for NodeTest {
    fn name(&self) -> Option<&'static str> {
        Some("node --test")
    }

    fn script_style(&self) -> ScriptStyle {
        ScriptStyle { declares_tests: true, module: Some("node:test"), imports_name_extensions: true }
    }

    fn extensions(&self) -> &'static [&'static str] {
        node::EXTENSIONS
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        let Interpreter::Node { args } = interpreter else { return None };
        args.iter().any(|word| word.text == "--test").then_some(0)
    }

    fn detect_loose_tests(&self, project: &ProjectFolder<'_>) -> Option<String> {
        project
            .folder_holding(".test.js")
            .or(project.folder_holding(".test.mjs"))
            .map(|_| "node --test".into())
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
        &["--test-name-pattern", "--test-skip-pattern", "--test-only"]
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(node::plain_canary(canary))
    }

    fn takes_plain_script(&self, files: &[Addition]) -> bool {
        node::is_plain(files)
    }

    fn footprint(&self) -> Footprint {
        Footprint { variables: "NODE_TEST_CONTEXT", node_modules: "node:test", ..Footprint::default() }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    if let TestTarget::Attack(files) = target
        && node::runs_compiled(&command, files)
    {
        let mut ran = Box::pin(run(job, command, TestTarget::All)).await?;
        node::keep_compiled(&mut ran, files);
        return Ok(ran);
    }
    let files = node::chosen_files(job, &command, target);
    command
        .remove(&["--watch", "--test-update-snapshots"])
        .take(&["--test-reporter", "--test-reporter-destination"]);
    if !files.is_empty() {
        command.take(&["--test-shard"]);
        command.take_operands(node::SWITCHES);
    }
    if matches!(target, TestTarget::Attack(_)) {
        command.remove(&["--test-only"]).take(&["--test-name-pattern", "--test-skip-pattern"]);
    }
    for reporter in [
        "spec",
        &node::provide_helper(
            job,
            "node-reporter.cjs",
            include_str!("../../../assets/runners/node-reporter.cjs"),
        ),
    ] {
        command.add_first([&format!("--test-reporter={reporter}"), "--test-reporter-destination=stdout"]);
    }
    command.add(files);
    let script = node::watched(job, command).script();
    let plan = HelperPlan::new(target, job);
    events::run(job, script, plan).await
}
