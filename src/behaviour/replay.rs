//! Runs batches of programs on both versions at once. Each batch is one test in the project's own runner, so
//! that modules load as they will for the tests that are written afterwards.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use futures_util::future::try_join;

use super::edits::writing;
use super::helpers::{HelperScripts, HelperTask};
use super::language::ScriptLanguage;
use super::outcome::{CallEnding, CallOutcome};
use super::program::{CallProgram, TermKind};
use super::source::{ImportedName, ProgramSource, quoted};
use super::test_file::TestStyle;
use super::watched_tests::is_module_of;
use crate::problem::Result;
use crate::record::{Files, Patch};
use crate::runner::Selection;
use crate::trial::{HelpedRun, Lease, Trials};

/// How long a runner may take to start for the first time.
const FIRST_START: Duration = Duration::from_secs(30);
/// How much longer than usual a busy machine may take, to start the runner or to get through a batch.
const DELAY: Duration = Duration::from_secs(3);

pub struct Replayer<'a> {
    sides: [ReplaySide<'a>; 2],
    language: ScriptLanguage,
    /// Whether the two versions have to take turns.
    is_serial: bool,
    batches: usize,
    /// What the last batch took beside its programs.
    pub overhead: Duration,
}

struct ReplaySide<'a> {
    lease: Lease<'a>,
    /// Adds the test that runs a batch.
    entry: Patch,
}

/// One version of the code, and the patch that gives it with its probes.
pub struct ProbedVersion<'a> {
    pub files: &'a dyn Files,
    pub patch: Patch,
}

impl<'a> Replayer<'a> {
    /// `path` is free for a test. Later programs can import only what the `recorded` ones do.
    pub async fn open(
        trials: &'a dyn Trials,
        versions: &[ProbedVersion<'_>; 2],
        style: &TestStyle,
        path: &str,
        recorded: impl Iterator<Item = &CallProgram>,
    ) -> Result<Self> {
        let mut modules = BTreeSet::new();
        for line in recorded.flat_map(|program| &program.lines) {
            line.term.visit(&mut |term| {
                if term.kind == TermKind::Import {
                    modules.insert(ImportedName::parse(&term.text, style.language).module);
                }
            });
        }
        // A bundler refuses a whole file for one import that it cannot find.
        let is_in = |version: &ProbedVersion<'_>, module: &str| {
            let path = module.split_once(" ./").map(|(_, path)| path);
            path.is_some_and(|path| version.files.paths().iter().any(|file| is_module_of(path, file)))
        };
        modules.retain(|module| is_in(&versions[0], module) == is_in(&versions[1], module));
        let source = entry_test(style, &modules);
        let side = async |version: &ProbedVersion<'_>| -> Result<ReplaySide<'a>> {
            let entry = writing(version.files, path, source.clone());
            Ok(ReplaySide { lease: trials.lease(&version.patch.then(&entry)).await?, entry })
        };
        let sides = try_join(side(&versions[0]), side(&versions[1])).await?.into();
        Ok(Self {
            sides,
            language: style.language,
            is_serial: trials.width() < 2,
            batches: 0,
            overhead: Duration::ZERO,
        })
    }

    /// The outcomes, old and new, of as many of the first `programs` as run within `time` of a processor.
    /// A call that takes longer than `patience` has hung.
    pub async fn run(
        &mut self,
        programs: &[&CallProgram],
        time: Duration,
        patience: Duration,
    ) -> Result<Vec<[CallOutcome; 2]>> {
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        let started = Instant::now();
        let time = if self.is_serial { time / 2 } else { time };
        let sources: Vec<_> =
            programs.iter().map(|program| ProgramSource::of(program, self.language)).collect();
        let batch = ReplayBatch {
            programs: &sources,
            seconds: time.as_secs_f64(),
            delay: DELAY.as_secs_f64(),
            patience: patience.as_secs_f64(),
        };
        let start = if self.batches == 0 { FIRST_START } else { 2 * self.overhead + DELAY };
        self.batches += 1;
        let scripts = HelperScripts {
            language: self.language,
            task: HelperTask::Replay,
            input: ("programs.json", serde_json::to_string(&batch).unwrap_or_default()),
            hash_seed: self.batches,
        };
        let limit = start + time + DELAY + 2 * patience;
        let [old, new] = &mut self.sides;
        let (old, new) = try_join(old.run(&scripts, limit), new.run(&scripts, limit)).await?;
        let busy = [&old, &new].map(|outcomes| outcomes.iter().map(|it| it.seconds).sum::<f64>());
        let busy = if self.is_serial { busy[0] + busy[1] } else { busy[0].max(busy[1]) };
        let overhead =
            started.elapsed().saturating_sub(Duration::try_from_secs_f64(busy).unwrap_or_default());
        // Waiting for a core, or for a process that had to be ended, says nothing of the next batch.
        self.overhead = if self.batches == 1 { overhead } else { overhead.min(self.overhead * 5 / 4) };
        tracing::debug!(
            programs = programs.len(),
            old = old.len(),
            new = new.len(),
            busy,
            ?overhead,
            "replayed"
        );
        Ok(old.into_iter().zip(new).map(<[_; 2]>::from).take(programs.len()).collect())
    }
}

#[derive(serde::Serialize)]
struct ReplayBatch<'a> {
    programs: &'a [ProgramSource],
    seconds: f64,
    /// How far past `seconds` the clock may go while the process has not had a processor for that long.
    delay: f64,
    patience: f64,
}

impl ReplaySide<'_> {
    async fn run(&mut self, scripts: &HelperScripts, limit: Duration) -> Result<Vec<CallOutcome>> {
        let run = HelpedRun {
            selection: Selection::Attack(&self.entry),
            limit,
            prepare: &|invocation, root, scratch| scripts.add_to(invocation, root, scratch),
            report_ending: ".outcomes",
        };
        let ran = self.lease.run_helped(run).await?;
        let Some(report) = ran.reports.first() else {
            tracing::debug!(output = %ran.printed, "the replay did not start");
            return Ok(Vec::new());
        };
        let unread = |ending| CallOutcome { ending, hits: Vec::new(), seconds: 0.0 };
        let (lines, has_ended) =
            report.strip_suffix(b"end\n").map_or((&report[..], false), |lines| (lines, true));
        let outcomes =
            lines.lines().map(|line| serde_json::from_slice(line).unwrap_or(unread(CallEnding::Refused)));
        // A process that did not come to its end was ended in the next program, or by it.
        Ok(outcomes.chain((!has_ended).then(|| unread(CallEnding::Hung))).collect())
    }
}

fn entry_test(style: &TestStyle, modules: &BTreeSet<String>) -> String {
    let loader = |module: &String| {
        let (how, path) = module.split_once(' ')?;
        Some(format!("  {}: () => {how}({}),\n", quoted(module, style.language), style.specifier(path)))
    };
    let body = match style.language {
        ScriptLanguage::Python => "import os, sys\nsys.path.append(os.environ['RDEBATE_BEHAVIOUR'])\n\
            import rdebate_replay\nrdebate_replay.main()"
            .to_owned(),
        ScriptLanguage::JavaScript => {
            let loaders: String = modules.iter().filter_map(loader).collect();
            format!("await globalThis.process.rdebateReplay({{\n{loaders}}}, globalThis);")
        }
    };
    style.file("replay", Vec::new(), &body, ", 600000")
}
