//! What Ruby's runners share: one helper, which every Ruby process of a command loads.

use super::command_line::CommandLine;
use super::events;
use super::events::HelperPlan;
use super::job::{Ran, TestJob, TestTarget};
use super::paths;
use super::project_folder::{ProjectFolder, on_path};
use super::words::Word;
use crate::problem::Result;
use crate::record::Files;
use crate::text::pattern;

pub const EXTENSIONS: &[&str] = &["rb"];

/// Gives the commands the helper. `framework` is the one that is to load an attack, where a command starts both.
pub async fn run(
    job: &mut TestJob<'_>,
    mut command: CommandLine,
    target: TestTarget<'_>,
    framework: &str,
) -> Result<Ran> {
    job.provide("rdebate_plan.rb", include_str!("../../assets/runners/rdebate_plan.rb"));
    job.provide("rdebate_ruby.rb", include_str!("../../assets/runners/rdebate_ruby.rb"));
    job.set("RDEBATE_FRAMEWORK", framework);
    // The helper would reach neither Spring's server nor the workers of Rails.
    job.set("DISABLE_SPRING", "1");
    job.set("PARALLEL_WORKERS", "1");
    // A path in RUBYOPT can have no space in it.
    command.extend_path("RUBYLIB", &job.in_scratch(""));
    command.extend_variable("RUBYOPT", ' ', "-rrdebate_ruby");
    let plan = HelperPlan::new(target, job);
    events::run(job, command.script(), plan).await
}

/// `program` as the project starts it: by its own stub, or through Bundler once that has chosen the gems.
pub fn command(project: &ProjectFolder<'_>, program: &str) -> String {
    if project.has(&format!("bin/{program}")) {
        format!("bin/{program}")
    } else if project.has("Gemfile.lock") && on_path("bundle").is_some() {
        format!("bundle exec {program}")
    } else {
        program.into()
    }
}

/// Whether Rake with these `args` is likelier to start RSpec than minitest.
pub fn rake_runs_specs(args: &[Word], folder: &str, files: &dyn Files) -> bool {
    let top = paths::nearest(files, folder, "Rakefile").unwrap_or(folder);
    let rakefile = paths::text(files, &paths::join(top, "Rakefile")).unwrap_or_default();
    let has_both =
        rakefile.contains("TestTask") || paths::exists(files, &paths::join(top, "test/test_helper.rb"));
    args.iter().any(|arg| arg.text.contains("spec") && !rakefile.contains("TestTask"))
        || !has_both && (rakefile.contains("RSpec") || has_specs(files, top))
}

pub fn has_specs(files: &dyn Files, folder: &str) -> bool {
    let helper = paths::text(files, &paths::join(folder, "spec/spec_helper.rb"));
    paths::exists(files, &paths::join(folder, ".rspec"))
        || helper.is_some_and(|text| !mentions_minitest(&text))
}

pub fn mentions_minitest(source: &str) -> bool {
    pattern(r"(?i)minitest|ActiveSupport::TestCase").is_match(source)
}
