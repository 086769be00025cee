//! minitest, under Rake, Rails or `ruby`.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, Interpreter, Runner};
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::ruby;
use crate::runner::test_names::TestNames;

pub struct Minitest;

impl Runner for Minitest {
    fn name(&self) -> Option<&'static str> {
        Some("minitest")
    }

    fn extensions(&self) -> &'static [&'static str] {
        ruby::EXTENSIONS
    }

    fn starts(&self) -> &'static [&'static str] {
        &["rails test", "rails t", "rails test:all"]
    }

    fn started_by(&self, interpreter: Interpreter<'_>) -> Option<usize> {
        match interpreter {
            Interpreter::Rake { runs_specs } => (!runs_specs).then_some(0),
            Interpreter::Ruby { source } => {
                (ruby::mentions_minitest(source) || source.contains("helper") || source.contains("Dir"))
                    .then_some(0)
            }
            _ => None,
        }
    }

    fn is_a_guess(&self, _command: &CommandLine) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        if project.has("bin/rails") && project.has("test") {
            return Some("bin/rails test".into());
        }
        let rakefile =
            project.text("Rakefile").filter(|text| text.contains("TestTask") || text.contains(":test"))?;
        let task = if rakefile.contains("TestTask.new(:spec") { "spec" } else { "test" };
        Some(format!("{} {task}", ruby::command(project, "rake")))
    }

    fn detect_loose_tests(&self, project: &ProjectFolder<'_>) -> Option<String> {
        let is_test =
            |name: &str| name.ends_with("_test.rb") || name.starts_with("test_") && name.ends_with(".rb");
        let glob = match project.holds("test", is_test) {
            true => "./test/**/{test_*,*_test}.rb",
            false => project.holds(".", is_test).then_some("./{test_*,*_test}.rb")?,
        };
        let ruby = ruby::command(project, "ruby");
        Some(format!("{ruby} -Ilib -Itest -e 'Dir[\"{glob}\"].sort.each {{ |file| require file }}'"))
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(ruby::run(job, command, target, "minitest"))
    }

    fn sees_exits(&self) -> bool {
        true
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &["-n", "--name", "--exclude", "TESTOPTS"]
    }

    fn filter_operand(&self, command: &CommandLine) -> Option<String> {
        command.args.iter().map(|arg| &arg.text).find(|arg| arg.contains(".rb:")).cloned()
    }

    fn has_run(&self, path: &str, names: &TestNames<'_>) -> bool {
        names.begin_with_file(path)
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(format!(
            "require \"minitest/autorun\"\nclass RdebateCanaryTest < Minitest::Test\n  \
             def test_canary\n    assert_equal 0, {}\n  end\nend\n",
            canary.status()
        ))
    }

    fn takes_plain_script(&self, files: &[Addition]) -> bool {
        files.iter().all(|file| file.path.ends_with(".rb"))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: "minitest/*_plugin.rb",
            wrapper_scripts: "rails rake",
            ..Footprint::default()
        }
    }
}
