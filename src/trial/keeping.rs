//! Keeps a slow suite's baseline for the next debate while nothing has changed.
//!
//! What lies outside the repo, such as a database or the system's packages, cannot be compared. So a baseline is kept
//! for only some hours, and its failing tests are run again each time.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::expected::is_failure;
use super::kept::KeptBaseline;
use super::tree_run::TreeRun;
use super::trial_runner::{Goal, TrialRunner};
use crate::problem::Result;
use crate::record::sha256;
use crate::repo::{Stamp, is_build_cache};
use crate::runner::{Ending, Results, TestResult, TestState, listed};
use crate::workspace::Live;

const LIFETIME: Duration = Duration::from_secs(12 * 3600);
/// These differ from one prompt, window or login to the next, and mean nothing to a test.
const PASSING_VARIABLES: &str = "_ OLDPWD PWD SHLVL COLUMNS LINES WINDOWID GPG_TTY STY";
const PASSING_PREFIXES: [&str; 7] = ["RDEBATE_", "TERM", "TMUX", "SSH_", "XDG_SESSION", "VSCODE_", "ITERM_"];

impl TrialRunner {
    /// The baseline that has just run, if it is worth keeping and the files stood still from `began` on.
    pub fn baseline_to_keep(&self, began: SystemTime) -> Option<KeptBaseline> {
        let expected = self.expected.get().filter(|expected| expected.is_slow() && !expected.was_kept)?;
        let results = &expected.baseline;
        // A failing status that no test accounts for could not be told from the list of tests.
        let is_told_by_tests = (results.ending == Ending::Failed) == results.failing().next().is_some();
        if !self.test_command.can_choose() || !is_told_by_tests {
            return None;
        }
        Some(KeptBaseline {
            conditions: self.conditions(began)?,
            made: began,
            tests: results.tests.iter().map(|(name, test)| (name.clone(), test.state)).collect(),
            exits_with_zero: results.exits_with_zero,
            whole_time: expected.whole_time,
            suite_time: expected.suite_time?,
            rewritten: expected.rewritten.clone(),
        })
    }

    /// The kept baseline as if it had just run, if nothing has changed and what failed in it still fails.
    pub(super) async fn recall_baseline(&self, live: &Live) -> Result<Option<TreeRun<Results>>> {
        let is_valid = |kept: &&KeptBaseline| {
            kept.made.elapsed().is_ok_and(|age| age < LIFETIME)
                && self.conditions(SystemTime::now()).as_ref() == Some(&kept.conditions)
        };
        let is_review = matches!(self.goal, Goal::Review { .. });
        let Some(kept) = self.kept.as_ref().filter(|_| !is_review).filter(is_valid) else { return Ok(None) };
        let test = |(name, state): (&String, &TestState)| {
            (name.clone(), TestResult { state: *state, message: String::new() })
        };
        let tests = kept.tests.iter().map(test).collect();
        let mut results = Results { exits_with_zero: kept.exits_with_zero, tests, ..Results::none() };
        let failing: Vec<_> = results.failing().cloned().collect();
        let mut output = String::new();
        if !failing.is_empty() {
            let mut again = self.rerun_picked(&failing, live).await?;
            for name in failing {
                let Some(failure) = again.value.tests.remove(&name).filter(is_failure) else {
                    return Ok(None);
                };
                results.tests.insert(name, failure);
            }
            results.ending = Ending::Failed;
            output = again.output;
        } else if self.goal == Goal::Fix {
            // The user has seen something fail that did not fail then.
            return Ok(None);
        }
        Ok(Some(TreeRun { value: results, output, time: kept.whole_time, test_time: kept.suite_time }))
    }

    /// `None` if the snapshot is not what is on disk, or if any file was written after `since`.
    fn conditions(&self, since: SystemTime) -> Option<String> {
        if !self.snapshot.user_edits(Duration::ZERO).ok()?.is_empty() {
            return None;
        }
        let root = &self.snapshot.root;
        let commands = (&self.command, &self.dir, &self.test_command.setup);
        let mut text = format!(
            "{:?}",
            (env!("CARGO_PKG_VERSION"), commands, self.snapshot.head(), self.pool.conditions())
        );
        let matters = |name: &str| {
            !listed(PASSING_VARIABLES, name)
                && !PASSING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        let variables: BTreeMap<_, _> =
            std::env::vars_os().filter(|(name, _)| matters(&name.to_string_lossy())).collect();
        _ = write!(text, "{variables:?}");
        // The user's own run of the tests rewrites these folders.
        let is_cache = |entry: &DirEntry| {
            entry.file_type().is_dir()
                && (listed(".git __pycache__ .cache .vite", &entry.file_name().to_string_lossy())
                    || (is_build_cache(entry.path()) && !entry.path().join("pyvenv.cfg").exists())
                    || entry.path().strip_prefix(root).is_ok_and(|path| self.snapshot.excludes(path)))
        };
        let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
        for entry in entries
            .filter_entry(|entry| !is_cache(entry))
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
        {
            let metadata = std::fs::symlink_metadata(entry.path()).ok()?;
            metadata.modified().ok().filter(|modified| *modified <= since)?;
            _ = write!(text, "{:?}{}", entry.path(), Stamp::from(&metadata));
        }
        Some(sha256(text.as_bytes()))
    }
}
