//! The user's test command as trials run it: after their `setup`, and driven unless that has proved to change it.

use std::ops::Deref;
use std::sync::OnceLock;

use crate::problem::{Attempt, Result};
use crate::runner::{Ending, Exit, Invocation, Listener, Results, Selection, Shell, TestCommand};

pub struct ActiveCommand {
    pub(super) driven: TestCommand,
    pub(super) undriven: OnceLock<TestCommand>,
    pub(super) setup: Option<String>,
}

impl Deref for ActiveCommand {
    type Target = TestCommand;

    fn deref(&self) -> &TestCommand {
        self.undriven.get().unwrap_or(&self.driven)
    }
}

/// The time-out of the tests does not run during `setup`.
struct Building;

impl Listener for Building {
    fn line(&mut self, _: &str) {}

    fn building(&self) -> bool {
        true
    }
}

impl ActiveCommand {
    pub async fn run(&self, selection: Selection<'_>, shell: &mut dyn Shell) -> Result<Results> {
        let ending = match self.set_up(shell).await? {
            Exit::Code(0) => return TestCommand::run(self, selection, shell).await,
            Exit::Code(126 | 127) => Ending::CannotStart,
            Exit::TimedOut => Ending::TimedOut,
            _ => Ending::BuildError,
        };
        Ok(Results { ending, exits_with_zero: false, ..Results::none() })
    }

    pub(super) async fn set_up(&self, shell: &mut dyn Shell) -> Result<Exit> {
        let Some(setup) = &self.setup else { return Ok(Exit::Code(0)) };
        let root = shell.root().to_string_lossy().into_owned();
        let root = shlex::try_quote(&root).cannot(|| "quote the repo's path")?;
        let invocation =
            Invocation { script: format!("cd {root} || exit 127\n{setup}"), ..Invocation::default() };
        Ok(shell.run(&invocation, &mut Building).await?.exit)
    }
}
