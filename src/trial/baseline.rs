//! The first trial: what fails on the snapshot, and whether it always does.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

use regex::Regex;

use super::expected::{Expected, Score, failing_status, failure, is_failure};
use super::lab::{Aim, Lab, Ran, Share, Subject};
use super::runner::{Ending, Results, Selection, TestState};
use super::tree::{Live, Patience, Tree};
use crate::limits::KEPT_FAILURES;
use crate::problem::{Problem, Result};
use crate::record::{Baseline, Patch, Status, Trial};
use crate::text::{self, counted};

/// How Linux says that an overlay cannot rename a folder that was there before it.
const OVERLAY_TROUBLE: &str = "nvalid cross-device link";

static NO_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        "(?i)network is unreachable|name resolution|could not resolve|resolve host|getaddrinfo|EAI_AGAIN|ENOTFOUND|\
         ENETUNREACH|ECONNREFUSED|connection refused|UnknownHostException|dial tcp|offline mode|--offline|GOPROXY=off|\
         failed to lookup address|name or service not known|socket.*permission denied",
    )
});

pub struct Reproduction {
    pub trial: Trial,
    /// `None` when there is nothing to debate.
    pub baseline: Option<Baseline>,
    /// What the user should know about why the tests may fail here and not in their shell.
    pub warning: Option<String>,
}

impl Lab {
    /// `picked` narrows the complaint to those tests.
    pub async fn baseline(&self, picked: &[String], live: &Live) -> Result<Reproduction> {
        let mut first = self.first_run(live).await?;
        if first.output.contains(OVERLAY_TROUBLE) && self.grove.turn_to_copies() {
            first = self.first_run(live).await?;
        }
        let Ran { value: (results, test_time, rewritten), output, time } = first;
        if results.ending == Ending::CannotStart {
            let said = text::head_and_tail(text::plain(&output).trim(), 1200);
            return Err(Problem::new(format!("the test command `{}` cannot start:\n{said}", self.command))
                .hint("check that it runs in your shell, from this folder, or give another with --test"));
        }
        let finished = matches!(results.ending, Ending::Succeeded | Ending::Failed).then_some(test_time);
        let exit_status_only = results.tests.is_empty() && self.runner.name().is_none();
        let complaint = pick(&results, picked)?;
        let mut expected =
            Expected { complaint, rewritten, ..Expected::new(results, finished, exit_status_only) };
        let has_named_failures = expected.baseline.tests.values().any(is_failure);
        let mut whole_command_fails = !has_named_failures && expected.baseline.ending != Ending::Succeeded;
        let mut is_old_news = false;
        if let Aim::Review { undo } = &self.aim
            && (whole_command_fails || has_named_failures)
        {
            let (before, _) = self.run_on(undo, Selection::All).await?;
            expected.complaint.retain(|name| !before.tests.get(name).is_some_and(is_failure));
            is_old_news = whole_command_fails && before.ending == expected.baseline.ending;
            whole_command_fails &= !is_old_news;
        }
        let fails =
            (whole_command_fails || !expected.complaint.is_empty()) && self.confirm(&mut expected).await?;
        expected.fails = fails;

        let mut score = describe(&expected, fails);
        if is_old_news {
            (score.status, score.summary) = (Status::NotRun, "it fails without the change too".into());
        }
        let trial = Ran { value: score, output, time }.into_trial(expected.flaky.iter().cloned().collect());
        let goes_on = match self.aim {
            Aim::Fix => fails,
            Aim::Reproduce => fails || trial.status == Status::Passed,
            Aim::Review { .. } => true,
        };
        let is_other =
            |name: &&String| !expected.complaint.contains(*name) && !expected.flaky.contains(*name);
        let baseline = goes_on.then(|| Baseline {
            nothing_fails: !fails,
            failing: expected.complaint.clone(),
            other_failures: expected.baseline.failing().filter(is_other).cloned().collect(),
            exit_status_only: expected.exit_status_only,
        });
        let wants_network = NO_NETWORK.is_match(&trial.output);
        let warning = (fails && wants_network && !self.confinement().network).then(|| {
            "The tests seem to fail for want of the network, which the sandbox shuts off. `--sandbox net` allows it.".into()
        });
        let warning = warning.or_else(|| self.grove.missed(&trial.output).filter(|_| fails));
        let names: Vec<_> = expected.baseline.tests.keys().map(String::as_str).collect();
        self.guard.learn(&names, &expected.complaint, self.runner.sees_exits(), &*self.snapshot);
        let expected = self.expected.get_or_init(|| expected);
        // Otherwise a review of code that the tests never load would come out clean.
        if let Aim::Review { undo } = &self.aim
            && trial.status == Status::Passed
        {
            self.check_code_is_run(undo, &expected.baseline, &trial.output).await?;
        }
        Ok(Reproduction { trial, baseline, warning })
    }

    /// One run of the whole command, which needs no baseline and decides nothing.
    pub async fn run_once(&self, patch: &Patch) -> Result<Trial> {
        let run = async |tree: &mut Tree| {
            let ending = self.runner.run(Selection::All, tree).await?.ending;
            let status =
                if ending == Ending::Succeeded { Status::Passed } else { failing_status(ending, true) };
            Ok(Score {
                status,
                passed: 0,
                failures: Vec::new(),
                summary: status.to_string(),
                only_regressed: false,
            })
        };
        let ran =
            self.in_tree(Subject::new(patch), Share::OneCore, self.first_patience(), &None, run).await?;
        Ok(ran.into_trial(Vec::new()))
    }

    pub(super) fn first_patience(&self) -> Patience {
        self.test_timeout.map_or(Patience::UntilSilent, Patience::For)
    }

    async fn first_run(&self, live: &Live) -> Result<Ran<(Results, Duration, Vec<String>)>> {
        let unpatched = Patch::default();
        let run = async |tree: &mut Tree| {
            let watched = self.watch_tests(tree);
            let results = self.runner.run(Selection::All, tree).await?;
            let rewritten = Self::touched(tree, watched);
            tree.keep_warm()?;
            Ok((results, tree.test_time, rewritten))
        };
        self.in_tree(Subject::new(&unpatched), Share::Alone, self.first_patience(), live, run).await
    }

    pub(super) async fn rerun_snapshot(&self, selection: Selection<'_>) -> Result<(Results, Duration)> {
        self.run_on(&Patch::default(), selection).await
    }

    async fn run_on(&self, patch: &Patch, selection: Selection<'_>) -> Result<(Results, Duration)> {
        let run = async |tree: &mut Tree| Ok((self.runner.run(selection, tree).await?, tree.test_time));
        Ok(self.in_tree(Subject::new(patch), Share::OneCore, self.first_patience(), &None, run).await?.value)
    }

    /// Takes the flaky tests out of the complaint, and returns whether anything still fails.
    async fn confirm(&self, expected: &mut Expected) -> Result<bool> {
        if matches!(expected.baseline.ending, Ending::TimedOut | Ending::BuildError) {
            return Ok(true);
        }
        let is_named = !expected.complaint.is_empty();
        expected.runs_alone = is_named && self.runner.can_choose();
        let mut repeats = self.repeats_of_failure(expected.complaint_time);
        let mut is_owed = false;
        while std::mem::take(&mut is_owed) || repeats.again() {
            let selection =
                if expected.runs_alone { Selection::Tests(&expected.complaint) } else { Selection::All };
            let (again, time) = self.rerun_snapshot(selection).await?;
            let fails_again = |name: &String| again.tests.get(name).is_some_and(is_failure);
            if expected.runs_alone && !expected.complaint.iter().all(fails_again) {
                // A test that passes alone may be flaky, or may need the others to fail.
                if expected.complaint.iter().any(|name| expected.passes(name, &again)) {
                    self.is_in_doubt.store(true, Ordering::Relaxed);
                }
                (expected.runs_alone, is_owed) = (false, true);
                continue;
            }
            let (flaky, steady): (Vec<_>, _) =
                expected.complaint.iter().cloned().partition(|name| expected.passes(name, &again));
            expected.flaky.extend(flaky);
            expected.complaint = steady;
            if expected.complaint.is_empty() && (is_named || again.ending == Ending::Succeeded) {
                expected.flaky.extend((!is_named).then(|| self.command.clone()));
                return Ok(false);
            }
            expected.complaint_time = Some(time).filter(|_| again.ending != Ending::TimedOut);
        }
        Ok(true)
    }
}

/// The failing tests that `picked` names, in full or by a part; all of them if it is empty.
fn pick(results: &Results, picked: &[String]) -> Result<Vec<String>> {
    let failing = || results.failing().cloned();
    if picked.is_empty() || results.ending == Ending::BuildError && results.tests.is_empty() {
        return Ok(failing().collect());
    }
    let mut chosen = BTreeSet::new();
    for part in picked {
        let is_last_part = |name: &str| {
            name.strip_suffix(part)
                .is_some_and(|head| !head.ends_with(|c: char| c.is_alphanumeric() || c == '_'))
        };
        let ways: [&dyn Fn(&str) -> bool; 3] =
            [&|name| name == part, &is_last_part, &|name| name.contains(part)];
        let Some(fits) = ways.into_iter().find(|fits| results.tests.keys().any(|name| fits(name))) else {
            let hint = match failing().take(8).collect::<Vec<_>>() {
                _ if results.tests.is_empty() => {
                    "this command reports no single tests; narrow it with --test instead".into()
                }
                names if names.is_empty() => "no test fails at all".into(),
                names => format!("these fail: {}", names.join(", ")),
            };
            return Err(Problem::new(format!("--failing: no test is called `{part}`")).hint(hint));
        };
        chosen.extend(failing().filter(|name| fits(name)));
    }
    Ok(chosen.into_iter().collect())
}

fn describe(expected: &Expected, fails: bool) -> Score {
    let Expected { baseline, complaint, flaky, .. } = expected;
    let passed = baseline.passing().count();
    let none_ran = passed == 0
        && !expected.exit_status_only
        && baseline.tests.values().all(|result| result.state == TestState::Skipped);
    let status = match (fails, flaky.is_empty()) {
        (true, _) => failing_status(baseline.ending, true),
        (false, false) => Status::Flaky,
        (false, true) if none_ran => Status::NotRun,
        (false, true) => Status::Passed,
    };
    let summary = match status {
        Status::Failed if complaint.is_empty() => "the test command fails".into(),
        Status::Failed => format!("{} failing, {passed} passed", counted(complaint.len(), "test")),
        Status::Passed if passed > 0 => format!("{passed} passed"),
        _ => status.to_string(),
    };
    let failures =
        complaint.iter().take(KEPT_FAILURES).map(|name| failure(name, baseline.tests.get(name))).collect();
    Score { status, passed, failures, summary, only_regressed: false }
}
