//! `ruby FILE`, for an attack in a project whose own command cannot run it.

use futures_util::future::BoxFuture;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::Runner;
use crate::runner::job::{Ran, TestJob, TestTarget};
use crate::runner::ruby;

pub struct RubyScript;

impl Runner for RubyScript {
    fn name(&self) -> Option<&'static str> {
        None
    }

    fn extensions(&self) -> &'static [&'static str] {
        ruby::EXTENSIONS
    }

    fn stand_in(&self, _files: &dyn Files, _folder: &str) -> Option<&'static str> {
        // Rails would otherwise give the attack the database for development.
        Some("RAILS_ENV=test $([ -f Gemfile.lock ] && echo bundle exec) ruby -Ilib -Itest -Ispec")
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        mut command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        if let TestTarget::Attack(files) = target {
            command.take(&["-e"]);
            command.take_operands("-w -W -v -d --verbose --enable-* --disable-* --yjit");
            command.add(files.iter().map(|file| job.in_tree(&file.path)));
        }
        Box::pin(ruby::run(job, command, target, "minitest"))
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        Some(format!("exit {}\n", canary.status()))
    }

    fn takes_plain_script(&self, files: &[Addition]) -> bool {
        let is_spec =
            |file: &Addition| file.text.contains("describe") && !ruby::mentions_minitest(&file.text);
        files.iter().all(|file| file.path.ends_with(".rb") && !is_spec(file))
    }

    fn runs_files_apart(&self) -> bool {
        true
    }
}
