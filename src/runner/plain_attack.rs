//! Attacks that no runner takes: scripts, and programs that are built in the place of a test program.

use super::addition::Addition;
use super::command_line::{CommandLine, setup_of};
use super::drive::drive;
use super::job::{TestJob, TestTarget, Unread};
use super::paths;
use super::results::{Ending, Results, as_one_test};
use super::tap::Tap;
use super::test_command::{COMPILED, TestCommand};
use super::words::{listed, quote};
use crate::problem::Result;
use crate::text::pattern;

const INTERPRETERS: [(&str, &str); 4] =
    [("sh", "sh"), ("bash", "bash"), ("pl", "perl -Ilib"), ("php", "php")];

/// The last resort: all the user's tests, of which none is known to be the attack.
pub async fn unnamed(tests: &TestCommand, job: &mut TestJob<'_>) -> Result<Results> {
    Ok(Results { tests: Default::default(), ..tests.run_own(job, TestTarget::All).await? })
}

pub async fn run(tests: &TestCommand, job: &mut TestJob<'_>, files: &[Addition]) -> Result<Results> {
    let file = &files[0];
    let extension = paths::extension(&file.path);
    if let Some((_, interpreter)) = INTERPRETERS.iter().find(|(ending, _)| *ending == extension) {
        let wants_bash =
            file.text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("bash"));
        let interpreter = if wants_bash { "bash" } else { interpreter };
        let mut command = setup_of(&tests.line, &tests.dir);
        let path = quote(&job.in_tree(&file.path));
        // PHP passes over `assert` unless it is told not to.
        let options = if extension == "php" { " -d zend.assertions=1 -d assert.exception=1" } else { "" };
        command.after = format!("{interpreter}{options} {path}");
        let check = match extension {
            "pl" => "-c",
            "php" => "-l",
            _ => "-n",
        };
        let check = CommandLine { after: format!("{interpreter} {check} {path}"), ..command.clone() };
        let checked = job.run(check.script(), &mut Unread).await?.results(false, Ending::BuildError);
        if checked.ending != Ending::Succeeded {
            return Ok(checked);
        }
        let ran = job.run(command.script(), &mut Tap::new(&job.in_tree(""))).await?;
        return Ok(as_one_test(ran.results(false, Ending::Failed), &file.path));
    }
    let alike = |path: &&String| (paths::extension(path) == "java") == (extension == "java");
    let same_place = |path: &&String| (**path != file.path, paths::parent(path) != paths::parent(&file.path));
    let place = tests.test_programs.iter().filter(alike).min_by_key(same_place);
    match place.filter(|place| listed(COMPILED, extension) && (file.is_new || **place == file.path)) {
        Some(place) if *place == file.path => {
            Ok(as_one_test(tests.run_own(job, TestTarget::All).await?, place))
        }
        Some(place) => in_place_of(tests, job, file, place).await,
        None => unnamed(tests, job).await,
    }
}

/// Builds and runs `file` as if it were the test program at `place`, which is put back afterwards.
async fn in_place_of(
    tests: &TestCommand,
    job: &mut TestJob<'_>,
    file: &Addition,
    place: &str,
) -> Result<Results> {
    let class = pattern(&format!(r"\b{}\b", regex::escape(paths::stem(&file.path))));
    let renamed = class.replace_all(&file.text, regex::NoExpand(paths::stem(place)));
    let source = quote(&job.provide("attack", if place.ends_with(".java") { &renamed } else { &file.text }));
    let target = quote(&job.in_tree(place));
    let own = quote(&job.in_tree(&file.path));
    // The attack's own file is set aside too, or a command that builds `*.c` would meet it twice.
    let aside = format!("mv {target} {target}.aside && mv {own} {own}.aside && cat {source} >{target}");
    let swapped = job.run(aside, &mut Unread).await?.results(false, Ending::CannotStart);
    if swapped.ending != Ending::Succeeded {
        return Ok(swapped);
    }
    let narrowed = tests
        .runner
        .and_then(|runner| Some((runner, runner.for_program(&tests.command, paths::stem(place))?)));
    let results = match narrowed {
        Some((runner, command)) => drive(runner, job, command, TestTarget::All).await?,
        None => tests.run_own(job, TestTarget::All).await?,
    };
    job.run(format!("mv {target}.aside {target}; touch {target}; mv {own}.aside {own}"), &mut Unread).await?;
    if tests.runs_built_programs() && results.tests.is_empty() {
        return Ok(results);
    }
    Ok(as_one_test(Results { tests: Default::default(), ..results }, &file.path))
}
