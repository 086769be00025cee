//! A plan's tree of functions: which can be written next, their trials, and the candidate that they add up to.

use futures_util::future::try_join_all;

use crate::engine::Debate;
use crate::patch::{self, Refusal};
use crate::problem::Result;
use crate::record::{Attacks, Files, Job, Node, Patch, Proposal, Record, SeatId, Stage, Status, Trial};
use crate::reply::with_functions;
use crate::text::counted;

/// A function that is still to be written, and whose children are not.
pub struct ReadyFunction {
    name: String,
    /// How many attempts at it have failed.
    attempt: u32,
}

impl ReadyFunction {
    pub fn write(&self) -> Job {
        Job::Write { function: self.name.clone(), attempt: self.attempt }
    }

    pub fn check(&self) -> Job {
        Job::Check { function: self.name.clone(), attempt: self.attempt }
    }
}

pub fn ready(record: &Record) -> Vec<ReadyFunction> {
    let is_ready =
        |node: &&Node| record.is_open(&node.name) && !node.calls.iter().any(|child| record.is_open(child));
    let attempts = |node: &Node| record.work.get(&node.name).map_or(0, |work| work.attempts);
    record
        .tree
        .iter()
        .filter(is_ready)
        .map(|node| ReadyFunction { name: node.name.clone(), attempt: attempts(node) })
        .collect()
}

/// Runs each function against its own tests and the critic's.
pub async fn try_each(debate: &Debate, functions: &[ReadyFunction]) -> Result<()> {
    let try_all = async {
        let trials =
            try_join_all(functions.iter().map(|function| try_function(debate, &function.name))).await?;
        for (function, trial) in functions.iter().zip(trials) {
            debate.enter_function_trial(function.name.clone(), trial);
        }
        Ok(false)
    };
    debate.once(Stage::FunctionTrials, try_all).await?;
    Ok(())
}

async fn try_function(debate: &Debate, name: &str) -> Result<Trial> {
    let work = debate.read(|record| record.work.get(name).cloned()).unwrap_or_default();
    if work.code.is_empty() {
        return Ok(Trial::new(Status::NotRun, "no usable code was given"));
    }
    let files = &*debate.case().files;
    let code = match debate
        .read(|record| assembled(record, files, |other| other == name || record.is_done(other)))
    {
        Ok(code) => code,
        Err(refusal) => return Ok(Trial::new(Status::BuildError, debate.explain(&refusal))),
    };
    let tests = work.own_tests.iter().chain(&work.critics_tests);
    let trials = try_join_all(tests.map(|test| debate.try_test(&code, test))).await?;

    // Where the user's tests do not build without the missing code, no part of it builds alone.
    let builds_alone = debate.case().baseline.status != Status::BuildError;
    for (index, trial) in trials.iter().enumerate() {
        let is_own_test = index < work.own_tests.len();
        if trial.status.is_failure() || trial.status == Status::BuildError && is_own_test && builds_alone {
            return Ok(trial.clone());
        }
    }
    let passed =
        trials.iter().filter(|trial| trial.status == Status::Passed).map(|trial| trial.passed.max(1)).sum();
    let summary =
        if passed == 0 { "no test ran on it".into() } else { format!("{} passed", counted(passed, "test")) };
    let millis = trials.iter().map(|trial| trial.millis).max().unwrap_or(0);
    Ok(Trial { passed, millis, ..Trial::new(Status::Passed, summary) })
}

/// Enters every function that has been written as one candidate of `author`'s, and the tests of those that still
/// fail as attacks.
pub async fn assemble(debate: &Debate, author: SeatId) -> Result<()> {
    let enter = async {
        for attacks in debate.read(failed_tests) {
            debate.enter_attacks(author, attacks);
        }
        let whole = debate.read(|record| assembled(record, &*debate.case().files, |_| true));
        let Some(whole) = whole.ok().filter(|whole| !whole.is_empty()) else { return Ok(false) };
        let names: Vec<_> =
            debate.read(|record| record.outline().iter().map(|(_, node)| node.name.clone()).collect());
        debate.enter_patch(
            author,
            Proposal { whole, claim: Some(format!("Writes {}", names.join(", "))), basis: None },
        );
        Ok(true)
    };
    debate.once(Stage::Assembly, enter).await?;
    Ok(())
}

fn failed_tests(record: &Record) -> Vec<Attacks> {
    let attacks = |node: &Node| {
        let work = record.work.get(&node.name).filter(|work| !work.is_done())?;
        Some(Attacks {
            each: Vec::new(),
            tests: [&work.critics_tests[..], &work.own_tests].concat(),
            claim: Some(format!("{} fails it", node.name)),
            basis: Some(format!("the plan: {}", node.description)),
            severity: None,
        })
    };
    record.tree.iter().filter_map(attacks).collect()
}

/// The patch that puts each function that has code, and whose name `is_wanted`, into its file.
fn assembled(record: &Record, files: &dyn Files, is_wanted: impl Fn(&str) -> bool) -> Result<Patch, Refusal> {
    let mut whole = Patch::default();
    for node in record.tree.iter().filter(|node| is_wanted(&node.name)) {
        if let Some(source) = record.work.get(&node.name).and_then(|work| work.source()) {
            let more = with_functions(&*patch::patched(files, &whole), &node.path, &source)?;
            whole = whole.then(&more);
        }
    }
    Ok(whole)
}
