//! tox, through which pytest is given its plugin.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::events::HelperPlan;
use crate::runner::interface::{Footprint, Interpreter, ManifestKeys, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::{ProjectFolder, entries, on_path};
use crate::runner::python::PythonSource;
use crate::runner::test_names::TestNames;
use crate::runner::words::quote;
use crate::runner::{events, python};

/// The settings of every environment, as `tox.ini`, `tox.toml` and `pyproject.toml` each name them.
const SECTIONS: [&str; 3] = ["testenv", "env_run_base", "tool.tox.env_run_base"];
const PASS_PLUGIN: &str = "pass_env+=PYTHONPATH,PYTEST_PLUGINS";
/// To install tox's usual source archive, pip would fetch the build backend. tox has that, and can build a wheel.
const BUILD_OFFLINE: [&str; 2] = ["package=wheel", "wheel_build_env=.pkg"];

pub struct Tox;

impl Runner for Tox {
    fn name(&self) -> Option<&'static str> {
        Some("pytest under tox")
    }

    fn extensions(&self) -> &'static [&'static str] {
        python::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["tox"]
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        interpreter.runs_module("tox").then_some(2)
    }

    fn is_a_guess(&self, _command: &CommandLine) -> bool {
        true
    }

    /// Only where tox has made the project's one environment.
    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        if !matches!(PythonSource::find(project), PythonSource::System) || on_path("tox").is_none() {
            return None;
        }
        let made =
            entries(&project.folders[0].join(".tox")).filter(|folder| folder.join("bin/pytest").exists());
        let name = made.filter_map(|folder| folder.file_name()?.to_str().map(String::from)).max()?;
        Some(format!("tox -e {}", quote(&name)))
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn as_typed(&self, command: &CommandLine, is_offline: bool) -> Option<String> {
        let mut command = command.clone();
        set_everywhere(&mut command, &BUILD_OFFLINE);
        is_offline.then(|| command.script())
    }

    fn sees_exits(&self) -> bool {
        true
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &["-k"]
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(python::canary(canary))
    }

    fn keys_in(&self, manifest: &str) -> Option<ManifestKeys> {
        (manifest == "pyproject.toml").then_some(ManifestKeys::Toml("tool.tox"))
    }

    fn footprint(&self) -> Footprint {
        Footprint { settings_files: "tox.{ini,toml}", variables: "TOX_ENV", ..Footprint::default() }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    python::provide_helpers(job);
    job.set("PYTEST_PLUGINS", "rdebate_pytest");
    command.extend_path("PYTHONPATH", &job.in_scratch(""));
    set_everywhere(&mut command, &[PASS_PLUGIN]);
    if job.offline() {
        set_everywhere(&mut command, &BUILD_OFFLINE);
    }
    let plan = HelperPlan::new(target, job);
    events::run(job, command.script(), plan).await
}

fn set_everywhere(command: &mut CommandLine, settings: &[&str]) {
    let in_each = |setting| SECTIONS.map(|section| format!("{section}.{setting}"));
    command.extend_variable(
        "TOX_OVERRIDE",
        ';',
        &settings.iter().flat_map(in_each).collect::<Vec<_>>().join(";"),
    );
}
