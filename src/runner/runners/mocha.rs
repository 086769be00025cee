//! mocha, which reports through a reporter of rdebate's.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::events::HelperPlan;
use crate::runner::interface::{Footprint, ManifestKeys, Runner, ScriptStyle};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::results::{Ending, Exit};
use crate::runner::test_names::TestNames;
use crate::runner::{events, node};

pub struct Mocha;

impl Runner for Mocha {
    fn name(&self) -> Option<&'static str> {
        Some("mocha")
    }

    fn script_style(&self) -> ScriptStyle {
        ScriptStyle { declares_tests: true, ..ScriptStyle::default() }
    }

    fn extensions(&self) -> &'static [&'static str] {
        node::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["mocha", "_mocha", "mocha.js", "ts-mocha"]
    }

    fn stand_in(&self, files: &dyn Files, folder: &str) -> Option<&'static str> {
        node::depends_on(files, folder, "mocha").then_some("npx --no-install mocha")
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
        &["-g", "--grep", "-f", "--fgrep"]
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(node::declared_canary(canary))
    }

    fn keys_in(&self, manifest: &str) -> Option<ManifestKeys> {
        (manifest == "package.json").then_some(ManifestKeys::PackageJson("mocha"))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: ".mocharc .mocharc.* mocha.opts",
            programs: "mocha",
            node_modules: "mocha",
            ..Footprint::default()
        }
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
    command.remove(&["-w", "--watch", "-b", "--bail"]).take(&["-R", "--reporter"]);
    command.add([
        "--reporter",
        &node::provide_helper(job, "mocha.cjs", include_str!("../../../assets/runners/mocha.cjs")),
        "--no-watch",
        "--no-bail",
    ]);
    if !matches!(target, TestTarget::All) {
        command.remove(&["-p", "--parallel"]).add(["--no-parallel"]);
    }
    if matches!(target, TestTarget::Attack(_)) {
        command.add(node::chosen_files(job, &command, target));
    }
    let plan = HelperPlan::new(target, job);
    let mut ran = events::run(job, command.script(), plan).await?;
    // Mocha loads every file before it reports, and gives up at one that it cannot load.
    if ran.has_no_report() && ran.exit == Exit::Code(1) {
        ran.obstacle.get_or_insert(Ending::BuildError);
    }
    Ok(ran)
}
