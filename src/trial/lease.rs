//! A seat's private tree, which holds only what a seat may see.

use std::time::Duration;

use super::command_output::CommandOutput;
use super::queue::Ticket;
use super::trial_runner::{CoreShare, RECENT, TrialRunner, Unheard, take_output};
use crate::problem::Result;
use crate::record::Patch;
use crate::repo::{Repo, UserEdits, Visibility};
use crate::runner::{Exit, Invocation, Shell, paths};
use crate::workspace::{Timeout, Tree};

pub(super) const COMMAND_TIMEOUT: Timeout = Timeout::For(Duration::from_secs(60));

/// Each command finds the files as the one before it left them. Dropping the lease throws the tree away.
pub struct Lease<'a> {
    pub(super) trials: &'a TrialRunner,
    pub(super) tree: Tree,
    /// The patch that the seat asked for.
    patch: Patch,
    /// What took the withheld files out of the tree.
    removal: Patch,
    /// The user's edits that were undone in the tree.
    user_edits: UserEdits,
    is_set_up: bool,
}

impl TrialRunner {
    /// A private tree with `patch` on it. It takes a core only while a command runs.
    pub async fn lease(&self, patch: &Patch) -> Result<Lease<'_>> {
        let visibility = Visibility::of(&Repo { root: self.snapshot.root.clone() })?;
        let removal = self.removal_of_withheld(patch, &visibility);
        let mut laid = patch.clone();
        laid.files.extend(removal.files.clone());
        let user_edits = self.user_edits(RECENT).await?;
        let mut tree = self.create_tree(user_edits.clone(), laid).await?;
        tree.hidden.extend(self.ways_round(&visibility));
        tree.timeout = COMMAND_TIMEOUT;
        Ok(Lease { trials: self, tree, patch: patch.clone(), removal, user_edits, is_set_up: false })
    }
}

impl<'a> Lease<'a> {
    /// Waits for a core, and sets the tree up if that has not been done.
    pub(super) async fn take_turn(&mut self) -> Result<Ticket<'a>> {
        let ticket = self.trials.queue.wait(CoreShare::OneCore).await?;
        self.tree.number = ticket.number;
        // A `setup` that fails shows in the output, and the command may still be of use.
        if !std::mem::replace(&mut self.is_set_up, true)
            && self.trials.test_command.set_up(&mut self.tree).await? == Exit::Code(0)
        {
            self.tree.output.clear();
        }
        Ok(ticket)
    }

    /// Runs `script` from the test command's folder.
    pub async fn run(&mut self, script: &str) -> Result<CommandOutput> {
        let _ticket = self.take_turn().await?;
        let invocation =
            Invocation { script: script.into(), env: self.trials.overrides(), ..Invocation::default() };
        let exit = self.tree.run(&invocation, &mut Unheard).await?.exit;
        Ok(CommandOutput { output: take_output(&mut self.tree), exit })
    }

    /// Whether the user has edited more files since the lease began. An overlay shows such edits to its commands,
    /// though they never count among its changes.
    pub async fn is_disturbed(&self) -> Result<bool> {
        self.trials.has_user_edited_since(&self.user_edits).await
    }

    /// The tree's changes against the snapshot, the leased patch included, without ignored files.
    pub fn changes(&self) -> Result<Patch> {
        Ok(without_removal(self.tree.changes()?, &self.patch, &self.removal))
    }
}

/// A seat has not deleted the files that it was never shown, so they stay as the leased `patch` has them.
pub(super) fn without_removal(mut changes: Patch, patch: &Patch, removal: &Patch) -> Patch {
    let is_withheld = |path: &str| paths::upwards(path).any(|above| removal.files.contains_key(above));
    changes.files.retain(|path, _| !is_withheld(path));
    for (path, change) in patch.files.iter().filter(|(path, _)| is_withheld(path)) {
        changes.files.insert(path.clone(), change.clone());
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Change, File, Mode};

    fn patch(written: &[&str], removed: &[&str]) -> Patch {
        let file = File::new(*b"text", Mode::Regular);
        let written =
            written.iter().map(|path| (path.to_string(), Change { before: None, after: Some(file.clone()) }));
        let removed =
            removed.iter().map(|path| (path.to_string(), Change { before: Some(file.clone()), after: None }));
        Patch { files: written.chain(removed).collect() }
    }

    #[test]
    fn withheld_files_are_not_among_a_seats_changes() {
        let leased = patch(&["new.pem"], &[]);
        let removal = patch(&[], &[".env", "keys", "new.pem"]);
        let in_tree = patch(&["keys.py"], &[".env", "keys/a", "old.py"]);
        assert_eq!(without_removal(in_tree, &leased, &removal), patch(&["keys.py", "new.pem"], &["old.py"]));
    }
}
