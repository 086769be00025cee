//! Runs tests in a leased tree with helpers of rdebate's own, for what those report and not for a verdict.

use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use futures_util::future::BoxFuture;

use super::command_output::CommandOutput;
use super::lease::Lease;
use super::trial_runner::take_output;
use crate::problem::Result;
use crate::runner::{Exit, Finished, Invocation, Listener, Selection, Shell};
use crate::secrets::{holds_secret, is_secret_variable};
use crate::workspace::{Timeout, Tree};

/// A shorter value would be found in any report.
const SHORTEST_SECRET: usize = 4;

pub struct HelpedRun<'a> {
    pub selection: Selection<'a>,
    /// For all of its commands together.
    pub limit: Duration,
    /// Adds the helpers to a command, given the tree's root and its scratch folder.
    pub prepare: &'a (dyn Fn(&mut Invocation, &Path, &Path) + Sync),
    /// How the names of the helpers' reports end. Once a command has left one, the runner may start no other.
    pub report_ending: &'a str,
}

pub struct HelperReports {
    pub reports: Vec<Vec<u8>>,
    pub printed: CommandOutput,
}

impl Lease<'_> {
    pub async fn run_helped(&mut self, run: HelpedRun<'_>) -> Result<HelperReports> {
        let _ticket = self.take_turn().await?;
        let trials = self.trials;
        let timeout = self.tree.timeout;
        let mut helped = HelpedTree {
            tree: &mut self.tree,
            deadline: Instant::now() + run.limit,
            run: &run,
            overrides: trials.overrides(),
            reports: Vec::new(),
            exit: Exit::TimedOut,
        };
        // The lease has had its `setup`.
        Box::pin((*trials.test_command).run(run.selection, &mut helped)).await?;
        let HelpedTree { mut reports, exit, .. } = helped;
        self.tree.timeout = timeout;
        for secret in secrets_in(&trials.command) {
            reports.iter_mut().for_each(|report| *report = report.replace(&secret, "MASKED"));
        }
        Ok(HelperReports { reports, printed: CommandOutput { output: take_output(&mut self.tree), exit } })
    }
}

/// The secrets that the command itself sets, which are the only ones that a lease has. They cannot wait to be
/// masked on the way out, since what a helper reports may be varied first.
fn secrets_in(command: &str) -> Vec<String> {
    let secret = |word: String| {
        let (name, value) = word.split_once('=')?;
        let is_secret = is_secret_variable(name) || holds_secret(name, value);
        (is_secret && value.len() >= SHORTEST_SECRET).then(|| value.to_owned())
    };
    shlex::split(command).unwrap_or_default().into_iter().filter_map(secret).collect()
}

struct HelpedTree<'a> {
    tree: &'a mut Tree,
    run: &'a HelpedRun<'a>,
    deadline: Instant,
    overrides: Vec<(String, String)>,
    reports: Vec<Vec<u8>>,
    exit: Exit,
}

impl Shell for HelpedTree<'_> {
    fn root(&self) -> &Path {
        self.tree.root()
    }

    fn scratch(&self) -> &Path {
        self.tree.scratch()
    }

    fn offline(&self) -> bool {
        self.tree.offline()
    }

    fn run<'a>(
        &'a mut self,
        invocation: &'a Invocation,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Finished>> {
        Box::pin(async move {
            let left = self.deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || !self.reports.is_empty() {
                return Ok(Finished { exit: Exit::TimedOut, reports: Vec::new() });
            }
            let mut invocation = invocation.clone();
            invocation.env.extend(self.overrides.clone());
            (self.run.prepare)(&mut invocation, self.tree.root(), self.tree.scratch());
            self.tree.timeout = Timeout::For(left);
            let mut finished = self.tree.run(&invocation, listener).await?;
            let own = finished.reports.extract_if(.., |(name, _)| name.ends_with(self.run.report_ending));
            self.reports.extend(own.map(|(_, report)| report));
            self.exit = finished.exit;
            Ok(finished)
        })
    }
}
