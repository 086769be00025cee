//! RSpec, by itself or under Rake.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, Interpreter, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::results::{Ending, Exit};
use crate::runner::ruby;
use crate::runner::test_names::TestNames;

pub struct Rspec;

impl Runner for Rspec {
    fn name(&self) -> Option<&'static str> {
        Some("RSpec")
    }

    fn extensions(&self) -> &'static [&'static str] {
        ruby::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["rspec"]
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        matches!(interpreter, Interpreter::Rake { runs_specs: true }).then_some(0)
    }

    fn is_a_guess(&self, command: &CommandLine) -> bool {
        !is_direct(command)
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        let has_specs = match project.text("spec/spec_helper.rb") {
            Some(helper) => !ruby::mentions_minitest(&helper),
            None => project.holds("spec", |name| name.ends_with("_spec.rb")),
        };
        (has_specs || project.has(".rspec")).then(|| ruby::command(project, "rspec"))
    }

    fn stand_in(&self, files: &dyn Files, folder: &str) -> Option<&'static str> {
        ruby::has_specs(files, folder).then_some("$([ -f Gemfile.lock ] && echo bundle exec) rspec")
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
        &["-e", "--example", "-E", "--example-matches", "--tag"]
    }

    fn filter_operand(&self, command: &CommandLine) -> Option<String> {
        command
            .args
            .iter()
            .map(|arg| &arg.text)
            .find(|arg| arg.contains(".rb:") || arg.contains(".rb["))
            .cloned()
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        let status = canary.status();
        Some(format!("RSpec.describe \"canary\" do\n  it(\"sings\") {{ raise if {status} == 1 }}\nend\n"))
    }

    fn takes_plain_script(&self, files: &[Addition]) -> bool {
        files.iter().all(|file| file.path.ends_with(".rb") && !ruby::mentions_minitest(&file.text))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: ".rspec .rspec-local",
            programs: "rspec",
            hooks: r"\bRSpec\.configure\b \bfocus:\s*true|:focus\b",
            ..Footprint::default()
        }
    }
}

fn is_direct(command: &CommandLine) -> bool {
    command.launcher.last().is_some_and(|word| word.text.ends_with("rspec"))
}

async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    let is_direct = is_direct(&command);
    if is_direct {
        command.remove(&["--only-failures", "--next-failure", "-n", "--bisect", "--drb", "-X"]);
    }
    let mut ran = ruby::run(job, command, target, "RSpec").await?;
    // RSpec gives up before any file of tests when one that `--require` names does not load.
    if is_direct && ran.exit == Exit::Code(1) && ran.has_no_report() {
        ran.obstacle.get_or_insert(Ending::BuildError);
    }
    Ok(ran)
}
