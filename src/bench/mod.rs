//! `rdebate bench`: real debates through the ordinary engine, scored on tests that no seat saw.

mod compare;
mod figures;
mod hidden_tests;
mod outputs;
mod plot;
mod regressions;
mod report;
mod results;
mod reviews;
mod run_task;
mod table;
mod task_repo;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub use regressions::regressions;
pub use report::BenchReport;
pub use results::{ResultRow, ResultsFile, Variant};

use crate::config::{Folders, Settings};
use crate::problem::{Attempt, Problem, Result};
use crate::tasks::BenchTask;

/// A worker runs debates, so it needs as deep a stack as a debate's own thread.
const STACK_BYTES: usize = 16 << 20;

pub struct Bench {
    /// The names of the protocols to compare.
    pub arms: Vec<String>,
    pub settings: Settings,
    pub folders: Folders,
    pub variant: Variant,
    pub shows_whole_test: bool,
    /// The spec of a seat that grades the transcripts.
    pub grader: Option<String>,
    /// How many tasks run at once.
    pub jobs: usize,
    pub out: PathBuf,
    /// A hash of the tasks, seats and settings. Results of different setups must not be mixed.
    pub setup: String,
}

impl Bench {
    /// The arms that each task still lacks in `results`.
    pub fn pending<'a>(
        &self,
        tasks: &'a [BenchTask],
        results: &ResultsFile,
    ) -> Result<Vec<(&'a BenchTask, Vec<String>)>> {
        if results.rows.iter().any(|row| row.setup != self.setup) {
            return Err(Problem::new(format!(
                "{} holds a run with other tasks, seats or settings",
                self.out.display()
            ))
            .hint("give another --out, or the options of that run"));
        }
        let lacking = |task: &'a BenchTask| {
            let is_done = |arm: &String| {
                results.rows.iter().any(|row| row.task == task.id && row.arm == *arm && row.skipped.is_none())
            };
            (task, self.arms.iter().filter(|arm| !is_done(arm)).cloned().collect::<Vec<_>>())
        };
        Ok(tasks.iter().map(lacking).filter(|(_, arms)| !arms.is_empty()).collect())
    }

    /// `on_row` hears each result once it is stored. After an error, tasks under way still finish.
    pub fn run(
        &self,
        pending: &[(&BenchTask, Vec<String>)],
        results: &ResultsFile,
        on_row: &(dyn Fn(&ResultRow) + Sync),
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let has_failed = AtomicBool::new(false);
        let keep = |row: ResultRow| results.append(&row).map(|()| on_row(&row));
        let work = || -> Result<()> {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().cannot(|| "start")?;
            while let Some((task, arms)) = pending.get(next.fetch_add(1, Ordering::Relaxed))
                && !has_failed.load(Ordering::Relaxed)
            {
                runtime
                    .block_on(self.run_task(task, arms, &keep))
                    .inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let start = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            let workers: Vec<_> = (0..self.jobs.min(pending.len())).map(start).collect();
            workers.into_iter().try_for_each(|worker| {
                worker
                    .cannot(|| "start a debate")?
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }
}
