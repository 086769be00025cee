//! Python's unittest, which runs inside a driver script.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, Interpreter, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::python;
use crate::runner::python::PythonSource;

pub struct Unittest;

impl Runner for Unittest {
    fn name(&self) -> Option<&'static str> {
        Some("unittest")
    }

    fn extensions(&self) -> &'static [&'static str] {
        python::EXTENSIONS
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        let is_own_script =
            matches!(interpreter, Interpreter::Python { source, .. } if source.contains("unittest.main("));
        // The driver needs `-m unittest`, or the script, among its arguments.
        (interpreter.runs_module("unittest") || is_own_script).then_some(0)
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
        Box::pin(python::run_with_driver(job, command, target))
    }

    fn sees_exits(&self) -> bool {
        true
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &["-k"]
    }

    fn filter_operand(&self, command: &CommandLine) -> Option<String> {
        python::class_operand(command)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(python::canary(canary))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            python_modules: "unittest",
            hooks: r"\b(?:load_tests|setUpModule)\b",
            ..Footprint::default()
        }
    }
}

fn test_command(project: &ProjectFolder<'_>) -> Option<String> {
    let python = PythonSource::of(project)?.command();
    Some(match python::test_folder(project) {
        Some(folder) if folder != "." && !project.has(&format!("{folder}/__init__.py")) => {
            format!("{python} -m unittest discover -s {folder}")
        }
        _ => format!("{python} -m unittest"),
    })
}
