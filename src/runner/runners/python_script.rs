//! `python FILE`. Attacks go through the driver, which needs no runner to be installed.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::Runner;
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::python;

pub struct PythonScript;

impl Runner for PythonScript {
    fn name(&self) -> Option<&'static str> {
        None
    }

    fn extensions(&self) -> &'static [&'static str] {
        python::EXTENSIONS
    }

    fn stand_in(&self, _files: &dyn Files, _folder: &str) -> Option<&'static str> {
        Some(python::ANY_PYTHON)
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(python::run_with_driver(job, command, target))
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(python::canary(canary))
    }
}
