//! Which tests to run, and the one way in to running them.

use super::job::{TestJob, TestTarget, Unread};
use super::results::{Ending, Results};
use super::shell::Shell;
use super::test_command::TestCommand;
use crate::problem::Result;
use crate::record::Patch;

#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    All,
    /// At least these tests run, by their names in [`Results::tests`]. A runner that cannot choose runs them all.
    Tests(&'a [String]),
    /// At least the tests that this attack adds run. The attack is already in the tree.
    Attack(&'a Patch),
    /// The user's own command, word for word. Only its exit status is read.
    AsTyped,
}

impl TestCommand {
    /// Runs without fail-fast, with more commands where a crash hid some results. The ending is then
    /// [`Ending::Crashed`] even if every test has a result. It is never [`Ending::Succeeded`] with a failed test.
    pub async fn run(&self, selection: Selection<'_>, shell: &mut dyn Shell) -> Result<Results> {
        let job = &mut TestJob::new(shell, &self.crates);
        match selection {
            Selection::All if self.drives_members => Box::pin(self.run_members(job, &[])).await,
            Selection::Tests(names) if self.drives_members => Box::pin(self.run_members(job, names)).await,
            Selection::All | Selection::Tests([]) => self.run_own(job, TestTarget::All).await,
            Selection::Tests(names) => self.run_own(job, TestTarget::Tests(names)).await,
            // Callers nest many futures on the stack, and this one is large.
            Selection::Attack(patch) => Box::pin(self.run_attack(job, patch)).await,
            Selection::AsTyped => {
                let adapted = self.runner.and_then(|runner| runner.as_typed(&self.command, job.offline()));
                let ran = job.run(adapted.unwrap_or_else(|| self.line.clone()), &mut Unread).await?;
                Ok(ran.results(false, Ending::Failed))
            }
        }
    }
}
