//! Runs the tests on the new version with a recorder, and reads the calls that they made.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bstr::ByteSlice;
use serde::Deserialize;

use super::change::ProbedChange;
use super::edits::writing;
use super::helpers::{HelperScripts, HelperTask};
use super::language::ScriptLanguage;
use super::program::{CallProgram, Term};
use super::project::ProjectCode;
use super::watched_tests::{ProjectModules, watched};
use crate::limits::RECORDED_BYTES;
use crate::problem::Result;
use crate::record::Patch;
use crate::runner::{Selection, paths};
use crate::secrets::{SHORTEST, Secrets};
use crate::text::{mentions, module_name};
use crate::trial::{HelpedRun, Trials};

/// The recorder can make tests ten times as slow, and a debate has little time to give it.
const SHORT_SUITE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Recording {
    /// No two have the same program.
    pub calls: Vec<RecordedCall>,
    /// The parameters of Python's functions, by their labels.
    pub signatures: BTreeMap<String, Vec<RecordedParameter>>,
    pub unrecordable: usize,
    pub dropped: usize,
}

#[derive(Deserialize)]
pub struct RecordedCall {
    pub program: CallProgram,
    pub hits: Vec<usize>,
    /// The index in [`ProjectCode::tests`] of the file that made the call.
    pub test: Option<usize>,
}

#[derive(Deserialize)]
pub struct RecordedParameter {
    pub name: String,
    /// `None` if it has none. A default that is not plain is given as `None` of Python.
    pub default: Option<Term>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecorderLine {
    Call(RecordedCall),
    Signature { label: String, parameters: Vec<RecordedParameter> },
    Lost { unrecordable: usize, dropped: usize },
}

/// `new` has the probes in it already. What the tests have not done within `limit` is not recorded.
pub async fn record(
    trials: &dyn Trials,
    project: &ProjectCode<'_>,
    change: &ProbedChange,
    new: &Patch,
    limit: Duration,
) -> Result<Recording> {
    let ProjectCode { files, language, sources, tests } = project;
    let mut patch = new.clone();
    if *language == ScriptLanguage::JavaScript {
        let modules = ProjectModules::new(*files, sources, tests);
        let mut edits = Patch::default();
        for (number, path) in tests.iter().enumerate() {
            if let Some(source) =
                files.bytes(path).and_then(|source| watched(path, &source, number, &modules))
            {
                edits.files.extend(writing(*files, path, source).files);
            }
        }
        patch = patch.then(&edits);
    }
    let listing = serde_json::json!({ "sources": sources, "tests": tests }).to_string();
    let scripts = HelperScripts {
        language: *language,
        task: HelperTask::Record,
        input: ("files.json", listing),
        hash_seed: 0,
    };
    let chosen = tests_to_run(trials, project, change);
    let run = HelpedRun {
        selection: Selection::Tests(&chosen),
        limit,
        prepare: &|invocation, root, scratch| scripts.add_to(invocation, root, scratch),
        report_ending: ".recorded",
    };
    let ran = trials.lease(&patch).await?.run_helped(run).await?;
    let recording = Recording::read(&ran.reports);
    if recording.calls.is_empty() {
        tracing::debug!(output = %ran.printed, "no call was recorded");
    }
    Ok(recording)
}

/// A debate's complaint, which is sure to reach the patch, unless the suite is short. Of a slow suite with no
/// complaint, the tests in the files that name what has changed. None stands for all.
fn tests_to_run(trials: &dyn Trials, project: &ProjectCode<'_>, change: &ProbedChange) -> Vec<String> {
    let suite = trials.suite();
    let whole_time = suite.time.filter(|_| !suite.is_slow);
    if !suite.quick_complaint.is_empty() && whole_time.is_none_or(|time| time > SHORT_SUITE) {
        return suite.quick_complaint;
    } else if whole_time.is_some() {
        return Vec::new();
    }
    let mut names: BTreeSet<_> = change.functions().into_iter().flat_map(|name| name.split('.')).collect();
    names.retain(|name| !name.starts_with("__") && *name != "constructor");
    names.extend(change.patches[1].files.keys().map(|path| module_name(path)));
    let is_near = |path: &&&str| {
        let text = paths::text(project.files, path).unwrap_or_default();
        names.iter().any(|name| mentions(&text, name) || paths::stem(path).contains(name))
    };
    let stems: Vec<_> = project.tests.iter().filter(is_near).map(|path| paths::stem(path)).collect();
    let is_chosen = |name: &String| {
        let file = name.split("::").next().unwrap_or_default();
        stems.iter().any(|stem| !stem.is_empty() && mentions(file, stem))
    };
    suite.tests.into_iter().filter(is_chosen).collect()
}

impl Recording {
    pub fn read(reports: &[Vec<u8>]) -> Self {
        let mut recording = Self::default();
        let mut calls = BTreeMap::new();
        // Calls that reach the change come first, in case there is no room for all.
        let (idle, reaching): (Vec<_>, Vec<_>) =
            reports.iter().flat_map(|report| report.lines()).partition(|line| line.ends_with(b"[]}}"));
        let mut room = RECORDED_BYTES;
        for line in reaching.into_iter().chain(idle) {
            let Some(left) = room.checked_sub(line.len()) else {
                recording.dropped += 1;
                continue;
            };
            room = left;
            match serde_json::from_slice(line) {
                Ok(RecorderLine::Call(mut call)) if call.program.is_well_formed() => {
                    call.program.renumber();
                    calls.entry(call.program.clone()).or_insert(call);
                }
                Ok(RecorderLine::Signature { label, parameters }) => {
                    recording.signatures.insert(label, parameters);
                }
                Ok(RecorderLine::Lost { unrecordable, dropped }) => {
                    recording.unrecordable = recording.unrecordable.saturating_add(unrecordable);
                    recording.dropped = recording.dropped.saturating_add(dropped);
                }
                _ => recording.unrecordable += 1,
            }
        }
        recording.calls = calls.into_values().collect();
        recording
    }

    /// Takes out the calls that hold a secret. A variation of one would give it away, and no mask would know that.
    pub fn without_secrets(mut self, secrets: &Secrets) -> Self {
        fn texts(call: &RecordedCall) -> Vec<&str> {
            let mut found = Vec::new();
            for line in &call.program.lines {
                line.term.visit(&mut |term| found.extend(term.is_text().then_some(&*term.text)));
            }
            found
        }
        let all: BTreeSet<_> =
            self.calls.iter().flat_map(texts).filter(|text| text.len() >= SHORTEST).collect();
        let secret: BTreeSet<_> =
            all.into_iter().filter(|text| secrets.clean(text) != *text).map(String::from).collect();
        let count = self.calls.len();
        self.calls.retain(|call| texts(call).iter().all(|text| !secret.contains(*text)));
        self.unrecordable += count - self.calls.len();
        self
    }

    /// The test file whose calls come closest to the change most often.
    pub fn nearest_test(&self, change: &ProbedChange) -> Option<usize> {
        let closest = self.calls.iter().map(|call| change.closeness(&call.hits)).max()?;
        let mut counts = BTreeMap::<usize, usize>::new();
        for call in self.calls.iter().filter(|call| change.closeness(&call.hits) == closest) {
            call.test.into_iter().for_each(|test| *counts.entry(test).or_default() += 1);
        }
        counts.into_iter().max_by_key(|(_, count)| *count).map(|(test, _)| test)
    }
}
