//! bats, which prints TAP.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::tap::Tap;

const SWITCHES: &str = "-t --tap -r --recursive -x --trace --verbose-run --no-* --print-* --show-*";

pub struct Bats;

impl Runner for Bats {
    fn name(&self) -> Option<&'static str> {
        Some("bats")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["bats"]
    }

    fn starts(&self) -> &'static [&'static str] {
        &["bats"]
    }

    fn detect_loose_tests(&self, project: &ProjectFolder<'_>) -> Option<String> {
        project.folder_holding(".bats").map(|folder| format!("bats {folder}"))
    }

    fn stand_in(&self, _files: &dyn Files, _folder: &str) -> Option<&'static str> {
        Some("bats")
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn can_choose(&self) -> bool {
        false
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &["-f", "--filter", "--filter-tags"]
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(format!("@test \"canary\" {{\n  [ {} = 0 ]\n}}\n", canary.status()))
    }

    fn footprint(&self) -> Footprint {
        Footprint { programs: "bats", variables: "BATS_TEST", ..Footprint::default() }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    command.take(&["-F", "--formatter", "--filter-status"]);
    command.remove(&["-p", "--pretty", "-T", "--timing", "--abort"]).add_first(["--tap"]);
    if let TestTarget::Attack(files) = target {
        command.take(&["-f", "--filter", "--filter-tags"]);
        command.take_operands(SWITCHES);
        command.add(files.iter().map(|file| job.in_tree(&file.path)));
    }
    job.run(command.script(), &mut Tap::new(&job.in_tree(""))).await
}
