//! The first trial: what fails on the snapshot, and whether it always does.

use std::collections::BTreeSet;

use super::expected::{Expected, OwnCommand, Score, failing_status, failure, is_failure};
use super::flaky::Repeats;
use super::tree_run::{RunOutline, TreeRun};
use super::trial_runner::{CoreShare, Goal, Subject, TrialRunner};
use crate::limits::{KEPT_FAILURES, LONGEST_SILENCE, SLOW_RUN, SLOW_SUITE};
use crate::problem::{Problem, Result};
use crate::record::{Baseline, Patch, Status, Trial};
use crate::runner::{Ending, Results, Selection, TestCommand, TestState};
use crate::tamper::Guard;
use crate::text::{self, counted};
use crate::workspace::{Live, Timeout, Tree};

/// How Linux says that an overlay cannot rename a folder that was there before it.
const OVERLAY_TROUBLE: &str = "nvalid cross-device link";

pub struct Reproduction {
    pub trial: Trial,
    /// `None` when there is nothing to debate.
    pub baseline: Option<Baseline>,
    /// This is set when the tests fail because of the sandbox or a time-out of rdebate's own, so that no patch can help.
    pub obstacle: Option<Problem>,
    /// What else the user should know about how the tests run here.
    pub warnings: Vec<String>,
}

/// The first run of the suite, with the test code and expected outputs that it wrote.
type FirstRun = (TreeRun<Results>, Vec<String>);

impl TrialRunner {
    /// `picked` narrows the complaint to those tests.
    pub async fn baseline(&self, picked: &[String], live: &Live) -> Result<Reproduction> {
        let found = Box::pin(self.reproduce(picked, live)).await;
        _ = self.baseline_end.set(match &found {
            Err(problem) | Ok(Reproduction { obstacle: Some(problem), .. }) => Err(problem.clone()),
            Ok(_) if self.expected()?.fails => Ok(()),
            Ok(_) => Err(Problem::new("the tests that failed at first do not fail every time")
                .hint("make them fail reliably")),
        });
        found
    }

    /// The run that the baseline rests on, and what the user's command shows beside it.
    async fn decisive_run(&self, warnings: &mut Vec<String>, live: &Live) -> Result<(FirstRun, OwnCommand)> {
        let mut first = self.first_run(live).await?;
        if first.0.output.contains(OVERLAY_TROUBLE) && self.pool.turn_to_copies() {
            first = self.first_run(live).await?;
        }
        if self.test_command.was_misread(&first.0.value) {
            self.stop_driving(TestCommand::forget_runner);
            first = self.first_run(live).await?;
        }
        let own_command = match self.compare_with_own_command(&first.0).await? {
            Some(own_command) => own_command,
            None => {
                warnings.push(format!(
                    "Your command gives another result when rdebate drives {}, so it runs only as you typed it.",
                    self.test_command.name().unwrap_or_default()
                ));
                self.stop_driving(TestCommand::stop_driving);
                first = self.first_run(live).await?;
                own_command_of(&first.0.value)
            }
        };
        Ok((first, own_command))
    }

    async fn reproduce(&self, picked: &[String], live: &Live) -> Result<Reproduction> {
        let mut warnings = Vec::new();
        let recalled = self.recall_baseline(live).await?.zip(self.kept.as_ref());
        let was_kept = recalled.is_some();
        let ((ran, rewritten), own_command) = match recalled {
            Some((ran, kept)) => {
                warnings.push(
                    "Nothing has changed since your whole suite last ran here, so that run is the baseline."
                        .into(),
                );
                let own_command = untried_command_of(&ran.value);
                ((ran, kept.rewritten.clone()), own_command)
            }
            None => self.decisive_run(&mut warnings, live).await?,
        };
        if let Some(problem) = self.blame_shut_port(&ran, picked) {
            let trial = Trial {
                output: ran.output,
                ..Trial::new(Status::NotRun, "the tests cannot reach their server")
            };
            return Ok(Reproduction { trial, baseline: None, obstacle: Some(problem), warnings });
        } else if ran.value.ending == Ending::CannotStart {
            let said = text::head_and_tail(text::plain(&ran.output).trim(), 1200);
            let setup = self.test_command.setup.as_ref().map(|setup| format!(", after the setup `{setup}`,"));
            let cause = format!(
                "the test command `{}`{} cannot start:\n{said}",
                self.command,
                setup.unwrap_or_default()
            );
            return Err(Problem::new(cause)
                .hint("check that it runs in your shell, from this folder, or give another with --test"));
        }
        let mut expected = Expected { own_command, rewritten, was_kept, ..self.expect(&ran, picked).await? };
        expected.first_look_unpatched.take_if(|_| was_kept && !expected.fails);
        expected.tests_found_late = self.tests_found_late(&expected);
        let mut score = describe(&expected);
        if expected.fails_before_the_change {
            score.status = Status::NotRun;
            score.summary = "it fails without the change too".into();
        }
        let trial = ran.with(score).into_trial(expected.flaky.iter().cloned().collect());
        let goes_on = match self.goal {
            Goal::Fix => expected.fails,
            Goal::Reproduce => expected.fails || trial.status == Status::Passed,
            Goal::Review { .. } => true,
        };
        let baseline = goes_on.then(|| self.settled(&expected));
        let mut obstacle = None;
        if expected.fails && picked.is_empty() {
            obstacle =
                self.blame_time_out(&expected).or_else(|| self.blame_sandbox(&expected, &trial.output));
        }
        if expected.baseline.ending != Ending::Succeeded && obstacle.is_none() {
            warnings.extend(self.obstacle_in(&text::plain(&trial.output)).map(|obstacle| obstacle.warning()));
        }
        self.teach(&self.guard, &expected);
        let expected = self.expected.get_or_init(|| expected);
        if goes_on && obstacle.is_none() {
            obstacle = self.blame_stale_build().await?;
        }
        // Otherwise a review of code that the tests never load would come out clean.
        if let Goal::Review { undo } = &self.goal
            && trial.status == Status::Passed
            && obstacle.is_none()
        {
            self.check_code_is_run(undo, &expected.baseline).await?;
        }
        Ok(Reproduction { trial, baseline, obstacle, warnings })
    }

    /// Tells `guard` which tests there are, and which of them fail.
    pub(super) fn teach(&self, guard: &Guard, expected: &Expected) {
        let names: Vec<_> = expected.baseline.tests.keys().map(String::as_str).collect();
        guard.learn(&names, &expected.complaint, self.test_command.sees_exits(), &*self.snapshot);
    }

    /// Runs the user's command as they typed it. `None` if it and the `driven` run disagree, and then again.
    async fn compare_with_own_command(&self, driven: &TreeRun<Results>) -> Result<Option<OwnCommand>> {
        let own_command = own_command_of(&driven.value);
        if self.test_command.name().is_none() || driven.value.ending == Ending::TimedOut {
            return Ok(Some(own_command));
        } else if self.early.get().is_some()
            || (driven.test_time > SLOW_SUITE && driven.value.passing().next().is_some())
        {
            return Ok(Some(untried_command_of(&driven.value)));
        }
        let unpatched = Patch::default();
        let as_typed = async || -> Result<Ending> {
            Ok(self.run_untried(Subject::new(&unpatched), driven.time, &None).await?.value.ending)
        };
        let ending = as_typed().await?;
        let passes = ending == Ending::Succeeded;
        let driven_passes = driven.value.ending == Ending::Succeeded;
        if ending == Ending::TimedOut {
            return Ok(Some(OwnCommand::NeverEnds));
        } else if passes == driven_passes {
            return Ok(Some(OwnCommand::Tells));
        } else if own_command == OwnCommand::HidesFailure {
            return Ok(Some(own_command));
        }
        // A flaky test would make them differ too, though seldom three times in the same way.
        for _ in 0..2 {
            let again = self.rerun_snapshot(&driven.value, Selection::All).await?;
            if again.value.ending != driven.value.ending || as_typed().await? != ending {
                return Ok(Some(own_command));
            }
        }
        Ok(None)
    }

    /// Settles which tests are the complaint.
    async fn expect(&self, first: &TreeRun<Results>, picked: &[String]) -> Result<Expected> {
        let results = first.value.clone();
        let time = matches!(results.ending, Ending::Succeeded | Ending::Failed).then_some(first.test_time);
        let exit_status_only = results.tests.is_empty() && self.test_command.name().is_none();
        let mut expected = Expected {
            complaint: pick(&results, picked)?,
            whole_time: first.time,
            first_look_unpatched: Some(RunOutline::of(first)),
            ..Expected::new(results, time, exit_status_only)
        };
        let has_named_failures = expected.baseline.tests.values().any(is_failure);
        let mut whole_command_fails = !has_named_failures && expected.baseline.ending != Ending::Succeeded;
        if let Goal::Review { undo } = &self.goal
            && (whole_command_fails || has_named_failures)
        {
            let timeout = self.first_timeout();
            let before = self
                .run_clean(Subject::new(undo), Selection::All, CoreShare::OneCore, timeout, &None)
                .await?
                .value;
            expected.complaint.retain(|name| !before.tests.get(name).is_some_and(is_failure));
            expected.fails_before_the_change =
                whole_command_fails && before.ending == expected.baseline.ending;
            whole_command_fails &= !expected.fails_before_the_change;
        }
        expected.fails =
            (whole_command_fails || !expected.complaint.is_empty()) && self.confirm(&mut expected).await?;
        Ok(expected)
    }

    /// What the debate is told of the baseline.
    pub(super) fn settled(&self, expected: &Expected) -> Baseline {
        let is_other =
            |name: &&String| !expected.complaint.contains(*name) && !expected.flaky.contains(*name);
        let mut files_left_out = Vec::new();
        // A run that ended early has not shown what the command would reach.
        if !expected.is_partial && matches!(expected.baseline.ending, Ending::Succeeded | Ending::Failed) {
            let all = self.guard.test_files(&*self.snapshot);
            files_left_out =
                self.test_command.files_left_out(&all, &self.guard.named_tests(), &expected.baseline);
        }
        Baseline {
            nothing_fails: !expected.fails,
            failing: expected.complaint.clone(),
            other_failures: expected.baseline.failing().filter(is_other).cloned().collect(),
            exit_status_only: expected.exit_status_only,
            files_left_out: files_left_out.into_iter().map(String::from).collect(),
            filter: self.test_command.filter(),
        }
    }

    /// Silence does not tell a hang from slow work. Only the user's own limit makes it a complaint.
    fn blame_time_out(&self, expected: &Expected) -> Option<Problem> {
        if expected.baseline.ending != Ending::TimedOut || self.test_timeout.is_some() {
            return None;
        }
        let silence = LONGEST_SILENCE.as_secs();
        let cause =
            format!("rdebate ended the tests, as they printed nothing for {silence} s or ran for an hour");
        Some(Problem::new(cause).hint(
            "give --test-timeout SECONDS: more than they need if they are slow, or a few if that hang is the bug",
        ))
    }

    /// One run of the whole command, which needs no baseline and decides nothing.
    pub async fn run_once(&self, patch: &Patch) -> Result<Trial> {
        let run = async |tree: &mut Tree| {
            let ending = self.test_command.run(Selection::All, tree).await?.ending;
            let status =
                if ending == Ending::Succeeded { Status::Passed } else { failing_status(ending, true) };
            Ok(Score {
                status,
                passed: 0,
                failures: Vec::new(),
                summary: status.to_string(),
                may_be_chance: false,
            })
        };
        let ran =
            self.in_tree(Subject::new(patch), CoreShare::OneCore, self.first_timeout(), &None, run).await?;
        Ok(ran.into_trial(Vec::new()))
    }

    pub(super) fn first_timeout(&self) -> Timeout {
        self.test_timeout.map_or(Timeout::LONGEST, Timeout::For)
    }

    async fn first_run(&self, live: &Live) -> Result<FirstRun> {
        let unpatched = Patch::default();
        let run = async |tree: &mut Tree| {
            let watched = self.watch_tests(tree);
            let results =
                self.run_watched(tree, |names| _ = self.failures_so_far.send_replace(names)).await?;
            let rewritten = Self::touched(tree, watched);
            tree.keep_warm();
            Ok((results, rewritten))
        };
        let ran = self
            .in_tree(Subject::new(&unpatched), CoreShare::OneCore, self.first_timeout(), live, run)
            .await?;
        let (results, rewritten) = ran.value.clone();
        Ok((ran.with(results), rewritten))
    }

    /// Runs some tests on the snapshot before its whole suite has, so what they build is kept for later trees.
    pub(super) async fn rerun_picked(&self, tests: &[String], live: &Live) -> Result<TreeRun<Results>> {
        let run = async |tree: &mut Tree| {
            let results = self.test_command.run(Selection::Tests(tests), tree).await;
            tree.keep_warm();
            results
        };
        self.in_tree(Subject::new(&Patch::default()), CoreShare::OneCore, self.first_timeout(), live, run)
            .await
    }

    /// Takes the flaky tests out of the complaint, and returns whether anything still fails.
    ///
    /// This only saves paying for a debate about luck. The closing trial's control rules it out.
    async fn confirm(&self, expected: &mut Expected) -> Result<bool> {
        if matches!(expected.baseline.ending, Ending::TimedOut | Ending::BuildError) {
            return Ok(true);
        }
        let is_named = !expected.complaint.is_empty();
        expected.runs_alone = is_named && self.test_command.can_choose();
        let least =
            if expected.whole_time > SLOW_RUN || (expected.is_slow() && expected.runs_alone) { 1 } else { 2 };
        let mut repeats = Repeats::new(least, 8, self.repeat_time);
        let mut is_owed = false;
        while std::mem::take(&mut is_owed) || repeats.again() {
            let ran = self.rerun_snapshot(&expected.baseline, expected.first_look().0).await?;
            let again = &ran.value;
            let fails_again = |name: &String| again.tests.get(name).is_some_and(is_failure);
            if expected.runs_alone && !expected.complaint.iter().all(fails_again) {
                // A test that passes alone may be flaky, or may need the others to fail.
                expected.runs_alone = false;
                is_owed = true;
                continue;
            }
            let (flaky, steady): (Vec<_>, _) =
                expected.complaint.iter().cloned().partition(|name| expected.passes(name, again));
            expected.flaky.extend(flaky);
            expected.complaint = steady;
            if expected.complaint.is_empty() && (is_named || again.ending == Ending::Succeeded) {
                expected.flaky.extend((!is_named).then(|| self.command.clone()));
                return Ok(false);
            }
            expected.complaint_time = Some(ran.test_time).filter(|_| again.ending != Ending::TimedOut);
            expected.first_look_unpatched = Some(RunOutline::of(&ran));
        }
        Ok(true)
    }
}

/// What the user's own command shows, as far as one driven run tells.
fn own_command_of(driven: &Results) -> OwnCommand {
    if driven.ending != Ending::Succeeded && driven.exits_with_zero {
        OwnCommand::HidesFailure
    } else {
        OwnCommand::Tells
    }
}

fn untried_command_of(driven: &Results) -> OwnCommand {
    match own_command_of(driven) {
        OwnCommand::Tells => OwnCommand::Untried,
        known => known,
    }
}

/// The failing tests that `picked` names, in full or by a part; all of them if it is empty.
pub(super) fn pick(results: &Results, picked: &[String]) -> Result<Vec<String>> {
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

pub(super) fn describe(expected: &Expected) -> Score {
    let Expected { baseline, complaint, flaky, fails, .. } = expected;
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
    Score { status, passed, failures, summary, may_be_chance: false }
}
