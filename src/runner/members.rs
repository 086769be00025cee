//! Runs the tests of a workspace package by package, each through its own runner.
//!
//! A test's name begins with the folder of its package.

use super::attack;
use super::command_line::only_sets_up;
use super::job::{TestJob, TestTarget, Unread};
use super::paths;
use super::results::{Ending, Results, TestResult, TestState, as_one_test};
use super::test_command::TestCommand;
use super::words::Word;
use crate::problem::Result;
use crate::record::Patch;

impl TestCommand {
    /// Runs the tests of these `names`, or with none all tests.
    pub(super) async fn run_members(&self, job: &mut TestJob<'_>, names: &[String]) -> Result<Results> {
        let mut all = prepare(job, self.workspace_call.preparation()).await?;
        if all.ending != Ending::Succeeded {
            return Ok(all);
        }
        for member in &self.members {
            let folder = self.label(member);
            let is_own = |name: &&String| {
                self.member_holding(&self.path_in(name)).is_some_and(|it| std::ptr::eq(it, member))
            };
            let own: Vec<_> = names.iter().filter(is_own).collect();
            if own.is_empty() && !names.is_empty() {
                // Another package may need what this one builds.
                prepare(job, member.command.alone().preparation()).await?;
                continue;
            }
            let inner: Option<Vec<_>> =
                own.iter().map(|name| paths::inside(folder, name).map(String::from)).collect();
            let inner = inner.unwrap_or_default();
            let target = if inner.is_empty() { TestTarget::All } else { TestTarget::Tests(&inner) };
            let results = member.run_own(&mut job.another(), target).await?;
            absorb(&mut all, labelled(results, folder, member.name().is_none()));
            if all.ending == Ending::TimedOut {
                break;
            }
        }
        if names.is_empty() && all.ending == Ending::Succeeded && !self.workspace_call.after.trim().is_empty()
        {
            let mut rest = self.workspace_call.clone();
            rest.before.retain(only_sets_up);
            (rest.launcher, rest.args) = (vec![Word::literal("true")], Vec::new());
            absorb(&mut all, prepare(job, Some(rest.script())).await?);
        }
        all.exits_with_zero |= self.workspace_call.ends_in_pipe;
        Ok(all)
    }

    /// Runs an attack through the runner of the package that holds it.
    pub(super) async fn run_attack(&self, job: &mut TestJob<'_>, patch: &Patch) -> Result<Results> {
        let Some(member) = patch.files.keys().find_map(|path| self.member_holding(path)) else {
            return attack::run(self, job, patch).await;
        };
        let earlier = self.members.iter().take_while(|other| !std::ptr::eq(*other, member));
        for command in [&self.workspace_call].into_iter().chain(earlier.map(|other| &other.command)) {
            let built = prepare(job, command.alone().preparation()).await?;
            if built.ending != Ending::Succeeded {
                return Ok(Results { ending: Ending::BuildError, ..built });
            }
        }
        let mut results = attack::run(member, job, patch).await?;
        let folder = self.label(member);
        // A script is named by its path from the root already.
        let name =
            |name: String| if patch.files.contains_key(&name) { name } else { format!("{folder}/{name}") };
        results.tests = results.tests.into_iter().map(|(test, result)| (name(test), result)).collect();
        Ok(results)
    }

    fn label<'a>(&self, member: &'a Self) -> &'a str {
        paths::inside(&self.workspace_call.folder, &member.command.folder).unwrap_or(&member.command.folder)
    }

    /// A path inside the package of the test of this name.
    fn path_in(&self, name: &str) -> String {
        let top = &self.workspace_call.folder;
        if top.is_empty() { format!("{name}/") } else { format!("{top}/{name}/") }
    }
}

async fn prepare(job: &mut TestJob<'_>, script: Option<String>) -> Result<Results> {
    match script {
        Some(script) => Ok(job.run(script, &mut Unread).await?.results(false, Ending::Failed)),
        None => Ok(Results::none()),
    }
}

/// A package that reports no tests has one result of its own.
fn labelled(mut results: Results, folder: &str, is_one_test: bool) -> Results {
    results.tests =
        results.tests.into_iter().map(|(name, test)| (format!("{folder}/{name}"), test)).collect();
    if is_one_test {
        results = as_one_test(results, folder);
    }
    if results.tests.is_empty() && !matches!(results.ending, Ending::Succeeded | Ending::CannotStart) {
        let message = "The package's test script failed before it ran a test.".into();
        results.tests.insert(folder.into(), TestResult { state: TestState::Unloadable, message });
    }
    results
}

fn absorb(all: &mut Results, mut later: Results) {
    let gravity = |ending| match ending {
        Ending::Succeeded => 0,
        Ending::BuildError => 1,
        Ending::Failed => 2,
        Ending::Crashed => 3,
        Ending::CannotStart => 4,
        Ending::TimedOut => 5,
    };
    all.tests.append(&mut later.tests);
    all.exits_with_zero &= later.exits_with_zero;
    all.ending = std::cmp::max_by_key(all.ending, later.ending, |ending| gravity(*ending));
    if all.ending == Ending::BuildError && all.tests.values().any(|test| test.state != TestState::Unloadable)
    {
        all.ending = Ending::Failed;
    }
}
