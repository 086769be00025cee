//! The private copy in which a coding agent works from turn to turn. It holds only what a seat may see.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::lease::without_removal;
use super::trial_runner::{RECENT, TrialRunner, off_thread};
use crate::problem::{Attempt, Result};
use crate::record::{Change, Patch};
use crate::repo::{Repo, UserEdits, Visibility};
use crate::runner::{Invocation, Shell};
use crate::secrets::is_secret_file;
use crate::workspace::Tree;
use crate::workspace::sandbox::Running;

/// Through these a repo could give an agent hooks, servers or plugins to run.
const AGENT_SETTINGS: &str = ".claude .codex .gemini .cursor .opencode .mcp.json opencode.json opencode.jsonc \
    .github/hooks .github/copilot .github/mcp.json";

static COPIES_MADE: AtomicUsize = AtomicUsize::new(0);

pub struct AgentCopy {
    tree: Tree,
    /// What takes the withheld files out of the copy.
    removal: Patch,
    /// The patch that the copy had when the agent was given it.
    laid: Patch,
    overrides: Vec<(String, String)>,
}

impl TrialRunner {
    /// A copy of the snapshot whose commands have the network, and take no trial's turn on the cores.
    pub async fn agent_copy(&self) -> Result<AgentCopy> {
        let visibility = Visibility::of(&Repo { root: self.snapshot.root.clone() })?;
        let mut removal = self.removal_of_withheld(&Patch::default(), &visibility);
        removal.files.extend(agent_settings_removal().files);
        let (pool, user_edits, laid) = (self.pool.clone(), self.user_edits(RECENT).await?, removal.clone());
        let mut tree = off_thread(move || Tree::create_copy(&pool, &user_edits, &laid)).await?;
        tree.hidden.extend(self.ways_round(&visibility));
        tree.network.is_open = true;
        tree.number = self.width() + 1 + COPIES_MADE.fetch_add(1, Ordering::Relaxed);
        Ok(AgentCopy { tree, removal, laid: Patch::default(), overrides: self.overrides() })
    }
}

impl AgentCopy {
    pub fn laid(&self) -> &Patch {
        &self.laid
    }

    /// Takes back all changes but those to ignored files, so that a build stays warm, and applies `patch`.
    pub fn reset(&mut self, patch: &Patch) -> Result<()> {
        let mut shown = without_removal(patch.clone(), &Patch::default(), &self.removal);
        shown.files.retain(|path, _| !is_secret_file(path));
        self.tree.lay(&UserEdits::default(), &self.changes()?.reversed())?;
        self.tree.lay(&UserEdits::default(), &shown)?;
        self.laid = shown;
        Ok(())
    }

    /// How the copy differs from the snapshot, without ignored files.
    pub fn changes(&self) -> Result<Patch> {
        Ok(without_removal(self.tree.changes()?, &Patch::default(), &self.removal))
    }

    /// Where the agent finds the copy.
    pub fn root(&self) -> &Path {
        self.tree.seen_root()
    }

    /// A folder outside the copy, which the agent can write in and which lasts as long.
    pub fn scratch(&self) -> &Path {
        self.tree.scratch()
    }

    /// Makes room for a new file in the scratch folder, and returns its path.
    pub fn clear_in_scratch(&self, name: &str) -> Result<PathBuf> {
        self.tree.clear_in_scratch(name).cannot(|| format!("write {name} in {}", self.scratch().display()))
    }

    /// The path of a file in the scratch folder, unless the agent has put a link or a pipe in its way.
    pub fn file_in_scratch(&self, name: &str) -> Option<PathBuf> {
        let path = self.scratch().join(name);
        (path.is_file() && path.canonicalize().ok()? == path).then_some(path)
    }

    pub fn hide(&mut self, path: &Path) {
        self.tree.hidden.extend(path.canonicalize());
    }

    /// Starts `script` at the copy's root, with `variables` beside those that a seat's commands have.
    pub fn start(&mut self, script: &str, variables: &[(OsString, OsString)]) -> Result<Running> {
        // An earlier turn may have left some.
        self.tree.lay(&UserEdits::default(), &agent_settings_removal())?;
        let mut env = self.overrides.clone();
        env.retain(|(name, _)| variables.iter().all(|(given, _)| given != name.as_str()));
        let root = self.tree.root().to_string_lossy();
        let script =
            format!("cd {} && {script}", shlex::try_quote(&root).cannot(|| "quote the repo's path")?);
        self.tree.start(&Invocation { script, env, ..Invocation::default() }, variables)
    }
}

fn agent_settings_removal() -> Patch {
    let gone = |path: &str| (path.into(), Change { before: None, after: None });
    Patch { files: AGENT_SETTINGS.split_whitespace().map(gone).collect() }
}
