//! pytest, which reports through a plugin.

use std::path::Path;

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::events::HelperPlan;
use crate::runner::interface::{Footprint, Interpreter, ManifestKeys, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::poetry::poetry_environment;
use crate::runner::project_folder::{ProjectFolder, entries, on_path};
use crate::runner::python::PythonSource;
use crate::runner::results::{Ending, Exit};
use crate::runner::test_names::TestNames;
use crate::runner::words::quote;
use crate::runner::{events, python};

const PYTEST_USAGE_ERROR: Exit = Exit::Code(4);

const SETUP_CFG: &str = r"(?m)^\[(?:tool:pytest|pytest)[^\n]*\n?(?:[^\[\n][^\n]*\n?|\n)*";

pub struct Pytest;

impl Runner for Pytest {
    fn name(&self) -> Option<&'static str> {
        Some("pytest")
    }

    fn extensions(&self) -> &'static [&'static str] {
        python::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["pytest", "py.test", "pytest-3"]
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        interpreter.runs_module("pytest").then_some(2)
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        if python::has_manifest(project) { test_command(project) } else { None }
    }

    fn detect_loose_tests(&self, project: &ProjectFolder<'_>) -> Option<String> {
        if python::has_loose_tests(project) { test_command(project) } else { None }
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
        &["-k", "-m", "--deselect"]
    }

    fn filter_operand(&self, command: &CommandLine) -> Option<String> {
        command.args.iter().map(|arg| &arg.text).find(|arg| arg.contains("::")).cloned()
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(python::canary(canary))
    }

    fn prepare_undriven(&self, job: &mut TestJob<'_>, _line: &str, _is_in_project: bool) -> Option<String> {
        let report = quote(&job.in_scratch("pytest.xml"));
        let options = quote(&format!("--continue-on-collection-errors --maxfail=0 --junitxml={report}"));
        Some(format!("export PYTEST_ADDOPTS=\"$PYTEST_ADDOPTS \"{options}"))
    }

    fn keys_in(&self, manifest: &str) -> Option<ManifestKeys> {
        match manifest {
            "pyproject.toml" => Some(ManifestKeys::Toml("tool.pytest project.entry-points.pytest11")),
            "setup.cfg" => Some(ManifestKeys::Text(SETUP_CFG)),
            _ => None,
        }
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: "conftest.py pytest.{ini,toml} .pytest.{ini,toml} *.{dist,egg}-info/entry_points.txt",
            programs: "pytest",
            variables: "PYTEST_CURRENT_TEST PYTEST_VERSION",
            python_modules: "pytest _pytest",
            python_dependencies: "pluggy iniconfig py",
            hooks: r"autouse pytestmark \b(?:setup_module|setup_function|pytest_generate_tests)\b",
            error_prefix: Some("E   "),
            ..Footprint::default()
        }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    python::provide_helpers(job);
    command.extend_path("PYTHONPATH", &job.in_scratch(""));
    command.add_first(["-p", "rdebate_pytest"]);
    let plan = HelperPlan::new(target, job);
    let mut ran = events::run(job, command.script(), plan).await?;
    if ran.exit == PYTEST_USAGE_ERROR {
        ran.obstacle.get_or_insert(Ending::CannotStart);
    }
    Ok(ran)
}

fn test_command(project: &ProjectFolder<'_>) -> Option<String> {
    let source = PythonSource::of(project)?;
    let is_installed = match &source {
        PythonSource::Own(python) => has_pytest_beside(&project.folders[0].join(python)),
        PythonSource::Managed { lock, .. } => {
            let installed = poetry_environment(project.folders[0]);
            lock.contains("\"pytest\"")
                || installed.is_some_and(|it| has_pytest_beside(&it.join("bin/python")))
        }
        PythonSource::System => on_path("python3").is_some_and(|path| has_pytest(&path)),
    };
    let is_used = is_installed || project.has("pytest.ini") || project.has("conftest.py");
    is_used.then(|| format!("{} -m pytest", source.command()))
}

fn has_pytest_beside(python: &Path) -> bool {
    let libraries = python.ancestors().nth(2).map(|prefix| prefix.join("lib")).unwrap_or_default();
    python.with_file_name("pytest").exists()
        || entries(&libraries).any(|lib| lib.join("site-packages/pytest").exists())
}

fn has_pytest(python: &Path) -> bool {
    let is_venv = python.ancestors().nth(2).is_some_and(|prefix| prefix.join("pyvenv.cfg").exists());
    has_pytest_beside(python) || (!is_venv && on_path("pytest").or_else(|| on_path("pytest-3")).is_some())
}
