//! Perl's prove, which prints TAP for each file.

use std::collections::BTreeSet;

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, Runner};
use crate::runner::job::{OutputReader, Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::results::TestState;
use crate::runner::tally::{ReportState, Tally};
use crate::runner::tap::Tap;
use crate::runner::test_names::TestNames;

const SWITCHES: &str = "-v --verbose -l --lib -b --blib -s --shuffle -c --color --no* -r --recurse --reverse -m \
    --merge -f --failures -o --comments -p --parse -q -Q --quiet --QUIET -t -T -w -W --timer --trap";

pub struct Prove;

impl Runner for Prove {
    fn name(&self) -> Option<&'static str> {
        Some("prove")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["t"]
    }

    fn starts(&self) -> &'static [&'static str] {
        &["prove"]
    }

    fn detect_loose_tests(&self, project: &ProjectFolder<'_>) -> Option<String> {
        project.folder_holding(".t").map(|folder| format!("prove -l {folder}"))
    }

    fn stand_in(&self, _files: &dyn Files, _folder: &str) -> Option<&'static str> {
        Some("prove -l")
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(format!("print \"1..1\\n{}ok 1 - canary\\n\";\n", if canary.passes { "" } else { "not " }))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: ".proverc",
            programs: "prove",
            variables: "HARNESS_ACTIVE",
            ..Footprint::default()
        }
    }
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    let files: BTreeSet<_> = match target {
        TestTarget::All => BTreeSet::new(),
        TestTarget::Tests(names) => {
            names.iter().filter_map(|name| name.split("::").next()).map(Into::into).collect()
        }
        TestTarget::Attack(files) => files.iter().map(|file| job.in_tree(&file.path)).collect(),
    };
    let passed_on = command.split_off(&["::"]);
    if !files.is_empty() {
        command.take_operands(SWITCHES);
    }
    command.take(&["--state", "--formatter"]);
    command.remove(&["-q", "-Q", "--quiet", "--QUIET", "--timer"]).add(["--verbose", "--jobs=1"]).add(files);
    command.add((!passed_on.args.is_empty()).then_some("::")).args.extend(passed_on.args);
    let tap = Tap::new(&job.in_tree(""));
    job.run(command.script(), &mut ProveOutput { tap, file: None, summarised: false }).await
}

/// `prove --verbose`: a stream for each file, under a heading. Each file is a test too.
struct ProveOutput {
    tap: Tap,
    file: Option<String>,
    summarised: bool,
}

impl ProveOutput {
    fn end_file(&mut self, succeeded: bool) {
        let Some(file) = self.file.take() else { return };
        let is_unloadable = !self.tap.has_points();
        let state = match self.tap.end_stream() && succeeded {
            true => TestState::Passed,
            false if is_unloadable => TestState::Unloadable,
            false => TestState::Failed,
        };
        self.tap.tally.set(&file, state, "");
    }
}

impl OutputReader for ProveOutput {
    fn line(&mut self, line: &str) {
        let heading =
            line.strip_prefix(&self.tap.root).unwrap_or(line).split_once(" ..").filter(|(file, dots)| {
                !file.contains(' ') && dots.trim_start_matches('.').starts_with(' ') && self.file.is_none()
            });
        if self.summarised {
        } else if let Some((file, rest)) = heading {
            self.tap.begin_file(file);
            match rest.contains(" skipped: ") {
                true => self.tap.tally.set(file, TestState::Skipped, ""),
                false => self.file = Some(file.to_owned()),
            }
        } else if line == "ok" && self.tap.is_met() {
            self.end_file(true);
        } else if line.starts_with("skipped: ") {
            self.file.take().iter().for_each(|file| self.tap.tally.set(file, TestState::Skipped, ""));
            self.tap.end_stream();
        } else if ["Failed ", "All ", "No subtests run"].iter().any(|start| line.starts_with(start))
            && line.contains("subtests")
        {
            self.end_file(false);
        } else if line.starts_with("Files=") && self.file.is_none() {
            self.summarised = true;
        } else {
            self.tap.line(line);
        }
    }

    fn finish(&mut self) -> Tally {
        self.end_file(false);
        if !self.tap.tally.tests.is_empty() {
            self.tap.tally.saw(if self.summarised { ReportState::Whole } else { ReportState::Cut });
        }
        std::mem::take(&mut self.tap.tally)
    }
}
