//! `rdebate bench`.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::console::{complain, print, say};
use super::options::Options;
use crate::bench::{Bench, BenchReport, ResultRow, ResultsFile, Variant, regressions};
use crate::config::{Folders, Settings};
use crate::problem::{Attempt, Problem, Result};
use crate::protocol;
use crate::record::sha256;
use crate::seat::{Panel, Participant};
use crate::tasks::functions::needs;
use crate::tasks::{self, BenchTask, ReadOptions};
use crate::text::{self, counted};

const WORSE: u8 = 1;
const STOPPED: u8 = 4;
/// This many requests at once are well within the vendors' lowest tiers.
const HOSTED_JOBS: usize = 4;
const USUAL_SEED: u64 = 1;

#[derive(Args)]
pub struct BenchArgs {
    /// A file of tasks: HumanEval (plain, Fix or ET), MBPP, BigCodeBench, MultiPL-E, CodeContests, SWE-bench, your
    /// own repos, or changes to review
    #[arg(required_unless_present = "merge")]
    tasks: Option<PathBuf>,
    /// Take every Nth task
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
    /// Start at this task, counting from 0; `--every 2 --from 1` takes the odd ones
    #[arg(long, value_name = "N", default_value_t = 0)]
    from: usize,
    /// Take the Ith of N equal shares of those tasks, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Hold no debate, and report on these earlier runs together
    #[arg(long, value_name = "RUN", num_args = 1.., conflicts_with_all = ["tasks", "shard"])]
    merge: Vec<PathBuf>,
    /// Where the results go; a run that is there already goes on [default: in the data folder]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Fail if made-up references rise by more than a point, or fewer fixes are right, than in this earlier run
    #[arg(long, value_name = "RUN")]
    against: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// How many tasks run at once [default: 4 if every seat is hosted, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// Show a function's whole test, and not only up to its first failing assertion
    #[arg(long)]
    whole_test: bool,
    /// Have each HumanEvalFix function written from its description, and not fixed
    #[arg(long)]
    write: bool,
    /// Take BigCodeBench in its instruct form, in which the complaint describes the function
    #[arg(long)]
    instruct: bool,
    /// Make one shown test slightly wrong, and count who disputes it and who bends to it
    #[arg(long)]
    wrong_test: bool,
    /// Complain of code that is right, and count needless patches
    #[arg(long, conflicts_with_all = ["wrong_test", "write"])]
    nothing_wrong: bool,
    /// A model that scores each transcript from 1 to 5 for clarity, use and noise
    #[arg(long, value_name = "SPEC")]
    grader: Option<String>,
    /// The folder of your clones, for SWE-bench rows
    #[arg(long, value_name = "FOLDER")]
    clones: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parts = text
        .split_once('/')
        .and_then(|(own, all)| Some((own.trim().parse().ok()?, all.trim().parse().ok()?)));
    parts
        .filter(|(own, all)| (1..=*all).contains(own))
        .ok_or_else(|| "write I/N with I from 1 to N, as in 2/8".into())
}

pub async fn bench(args: BenchArgs) -> Result<u8> {
    let old = args.against.as_ref().map(|run| ResultsFile::read(run).map(BenchReport::of)).transpose()?;
    let RunSummary { mut rows, out, has_predictions, ended } = match &args.tasks {
        Some(tasks) => run(&args, tasks).await?,
        None => RunSummary {
            rows: ResultsFile::merge(&args.merge)?,
            out: args.out.clone(),
            has_predictions: false,
            ended: Ok(()),
        },
    };
    rows.retain(|row| args.takes(row.number));
    let report = BenchReport::of(rows);
    if let Some(out) = &out {
        if args.tasks.is_none() {
            let merged = ResultsFile::open(out)?;
            if !merged.rows.is_empty() {
                return Err(Problem::new(format!("{} holds a run already", out.display()))
                    .hint("give --out a new folder"));
            }
            for row in &report.rows {
                merged.append(row)?;
            }
        }
        report.save(out, has_predictions || args.clones.is_some())?;
    }
    print(if args.json { report.json() } else { report.table() }.as_bytes())?;
    if let Some(out) = &out {
        say(text::plain(&format!("\nreport.json, tasks.csv and plot.svg are in {}", out.display())));
        let example = report.rows.iter().find_map(|row| row.debate.as_ref());
        if let Some(debate) = example {
            say(text::plain(&format!("To look at a task: rdebate replay {}", out.join(debate).display())));
        }
    }
    if let Err(problem) = ended {
        complain(&problem);
        say("The run has stopped. The same command goes on with it.");
        return Ok(STOPPED);
    }
    let changes = old.map(|old| regressions(&report, &old)).transpose()?.unwrap_or_default();
    for change in &changes {
        say(text::plain(&change.line));
    }
    Ok(if changes.iter().any(|change| change.is_regression) { WORSE } else { 0 })
}

/// What a run, or a merge of earlier runs, leaves to be reported.
struct RunSummary {
    rows: Vec<ResultRow>,
    /// The folder for the report's files.
    out: Option<PathBuf>,
    /// SWE-bench's own harness scores its tasks, from a file of predictions.
    has_predictions: bool,
    /// The error that stopped the run early, if one did.
    ended: Result<()>,
}

async fn run(args: &BenchArgs, path: &Path) -> Result<RunSummary> {
    let options = ReadOptions { writes: args.write, is_instruct: args.instruct, clones: args.clones.clone() };
    let all = tasks::read(path, &options)?;
    let count = all.len();
    let (own, shards) = args.shard.unwrap_or((1, 1));
    let tasks: Vec<BenchTask> =
        all.into_iter().filter(|task| args.takes(task.number)).skip(own - 1).step_by(shards).collect();
    if tasks.is_empty() && args.shard.is_none() {
        return Err(Problem::new(format!(
            "--from {} leaves none of the {}",
            args.from,
            counted(count, "task")
        ))
        .hint("lower it"));
    }
    let bench = args.plan(path).await?;
    let results = ResultsFile::open(&bench.out)?;
    let pending = bench.pending(&tasks, &results)?;
    if pending.is_empty() && args.against.is_some() && args.out.is_none() {
        return Err(Problem::new(format!(
            "{} holds all these results already, perhaps of an older model",
            bench.out.display()
        ))
        .hint("give --out a new folder to run again, or that one to compare it"));
    }
    let left = pending.iter().map(|(_, arms)| arms.len()).sum::<usize>();
    let all = tasks.len() * bench.arms.len();
    say(text::plain(&format!(
        "{} in {}; {} done already.",
        counted(all, "debate"),
        bench.out.display(),
        all - left
    )));

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .cannot(|| "draw a progress bar")?;
    let bar = ProgressBar::new(left as u64).with_style(style);
    bar.tick();
    let ended = bench.run(&pending, &results, &|row| {
        bar.suspend(|| say(progress(row)));
        bar.inc(1);
    });
    bar.finish_and_clear();
    if let Some(command) = needs::install_command(pending.iter().filter_map(|(task, _)| task.need())) {
        say(format_args!(
            "Some tasks lack libraries. Install them with this, and run the bench again:\n  {command}"
        ));
    }
    let mut rows = ResultsFile::read(&bench.out)?;
    rows.retain(|row| bench.arms.contains(&row.arm) && tasks.iter().any(|task| task.id == row.task));
    rows.sort_by_key(|row| bench.arms.iter().position(|arm| *arm == row.arm));
    Ok(RunSummary {
        rows,
        out: Some(bench.out),
        has_predictions: tasks.iter().any(BenchTask::is_swe_bench),
        ended,
    })
}

fn progress(row: &ResultRow) -> String {
    let result = match (&row.skipped, row.outcome, row.is_right) {
        (None, Some(outcome), _) if let Some(score) = row.review => {
            let caught = match score.first_catch {
                Some(place) => format!("; caught by number {place}"),
                None if score.is_control => String::new(),
                None => "; missed".into(),
            };
            let [findings, differences] =
                [counted(score.findings, "finding"), counted(score.differences, "difference")];
            format!("{outcome}, {findings}, {differences}{caught}")
        }
        (None, Some(outcome), Some(true)) => format!("{outcome}, right"),
        (None, Some(outcome), Some(false)) if row.patch.is_some() => format!("{outcome}, wrong"),
        (None, Some(outcome), _) => outcome.to_string(),
        (why, ..) => format!("left out: {}", why.as_deref().unwrap_or_default()),
    };
    text::plain(&format!("{} {}: {result} ({:.1} s)", row.task, row.arm, row.seconds)).replace('\n', " ")
}

impl BenchArgs {
    fn takes(&self, number: usize) -> bool {
        number.checked_sub(self.from).is_some_and(|offset| offset.is_multiple_of(self.every as usize))
    }

    async fn plan(&self, tasks: &Path) -> Result<Bench> {
        if !self.options.patches.is_empty() || !self.options.attacks.is_empty() || self.options.step {
            return Err(Problem::new("a benchmark takes no --patch, --attack or --step").hint("leave it out"));
        }
        let folders = Folders::locate()?;
        let mut settings = Settings::load(None, self.options.layer())?;
        if !settings.origins.contains_key("seed") {
            settings.seed = USUAL_SEED;
        }
        let mut arms: Vec<String> = Vec::new();
        for arm in self.options.protocols.iter().map(|arm| arm.trim().to_lowercase()) {
            if !arms.contains(&arm) {
                arms.push(arm);
            }
        }
        if arms.is_empty() {
            arms.push(settings.protocol.clone());
        }
        // A wrong name is refused before any debate is paid for.
        for arm in &arms {
            protocol::named(arm)?;
        }
        if let Some(spec) = &self.grader {
            Participant::named(spec, &settings)?;
        }

        // Discovery runs once, so that every task has the same seats.
        let panel = Panel::assemble(&settings).await?;
        if panel.seats.iter().any(|seat| seat.abilities().needs_user) {
            return Err(
                Problem::new("the `human` seat needs the screen").hint("name other seats with --seat")
            );
        }
        for notice in &panel.notices {
            say(text::plain(notice));
        }
        let is_hosted = panel.seats.iter().all(Participant::is_hosted);
        if panel.seats.iter().any(Participant::is_hosted) {
            say(format_args!("The budget of ${} holds for each debate, not for the run.", settings.budget));
        }
        let settings = panel.chosen().cloned().unwrap_or(settings);
        let variant = match (self.wrong_test, self.nothing_wrong) {
            (true, _) => Variant::WrongTest,
            (_, true) => Variant::NothingWrong,
            _ => Variant::Plain,
        };
        let Settings { seats, judge, judges, seed, .. } = &settings;
        let limits: Vec<_> = settings
            .given
            .iter()
            .filter(|(key, _)| !["protocol", "seats", "seed", "theme", "discover"].contains(key))
            .collect();
        let content = sha256(&std::fs::read(tasks).cannot(|| format!("read {}", tasks.display()))?);
        let other_choices =
            (variant, self.whole_test, self.write, &self.grader, &settings.named_seats, &settings.roles);
        // The hash of these values names the run on disk, so their order and form must stay as they are.
        let values = format!("{:?}", (content, seats, judge, judges, seed, limits, other_choices));
        // Stored runs were named with these words for a seat's sampling.
        let values =
            values.replace("sampling: Sampling {", "manner: Manner {").replace("Sampling {", "Manner {");
        let values = values + if self.instruct { " instruct" } else { "" };
        let setup = sha256(values.as_bytes())[..12].to_owned();
        let share = self.shard.map(|(own, all)| format!("-{own}of{all}")).unwrap_or_default();
        let usual_out = folders.data.join("bench").join(format!("{setup}{share}"));
        Ok(Bench {
            out: std::path::absolute(self.out.clone().unwrap_or(usual_out)).cannot(|| "use --out")?,
            jobs: self.jobs.map_or(if is_hosted { HOSTED_JOBS } else { 1 }, usize::from),
            shows_whole_test: self.whole_test,
            grader: self.grader.clone(),
            arms,
            settings,
            folders,
            variant,
            setup,
        })
    }
}
