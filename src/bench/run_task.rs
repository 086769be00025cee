//! Runs one task's debates, and makes a row of results from each.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use super::hidden_tests::HiddenTests;
use super::results::{FORMAT, PatchAttempt, ResultRow};
use super::task_repo::TaskRepo;
use super::{Bench, Variant, reviews};
use crate::config::Settings;
use crate::engine::DebateSpec;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{
    Candidate, CandidateId, Column, FlagKind, MoveKind, Outcome, Record, Status, TurnEnd, TurnRecord, sha256,
};
use crate::repo::text_diff;
use crate::store::History;
use crate::tasks::grader::Grader;
use crate::tasks::scratch::{self, write_all};
use crate::tasks::{BenchTask, TaskKind};

const CRITERIA: [&str; 3] = ["clarity", "use", "noise"];

impl Bench {
    /// A task that cannot be prepared gets rows that say why. An error is one that the next task would meet
    /// too.
    pub(super) async fn run_task(
        &self,
        task: &BenchTask,
        arms: &[String],
        keep: &dyn Fn(ResultRow) -> Result<()>,
    ) -> Result<()> {
        let task_repo = self.prepare(task).await;
        for arm in arms {
            let row = ResultRow {
                format: FORMAT,
                setup: self.setup.clone(),
                task: task.id.clone(),
                case: task.case.clone(),
                number: task.number,
                arm: arm.clone(),
                variant: self.variant,
                ..ResultRow::default()
            };
            keep(match &task_repo {
                Ok(task_repo) => self.run_arm(task, task_repo, row).await?,
                Err(problem) => ResultRow { skipped: Some(problem.cause.clone()), ..row },
            })?;
        }
        Ok(())
    }

    async fn run_arm(&self, task: &BenchTask, task_repo: &TaskRepo, mut row: ResultRow) -> Result<ResultRow> {
        let folder = PathBuf::from("debates").join(format!(
            "{}.{}.{}",
            task.number,
            file_name_part(&task.id),
            file_name_part(&row.arm)
        ));
        let kept = self.out.join(&folder);
        let under_way = self.out.join(folder.with_added_extension("running"));
        // A killed run may have left either folder behind.
        _ = fs::remove_dir_all(&kept);
        _ = fs::remove_dir_all(&under_way);
        let history = History { folder: under_way.clone(), ..History::of(&task_repo.repo, &self.out) };
        row.shown_hash =
            sha256(format!("{:?}", (&task_repo.shown, &task_repo.complaint)).as_bytes())[..12].into();
        let began = Instant::now();
        let held = scratch::debate(self.spec(task, task_repo, &row.arm, history.clone())).await;
        row.seconds = began.elapsed().as_secs_f64();
        let record = match held {
            Ok(record) => record,
            Err(problem) => return Ok(ResultRow { skipped: Some(problem.cause), ..row }),
        };
        if let Some(problem) = lasting_failure(&record) {
            return Err(problem);
        }
        let moved =
            fs::rename(history.folder_of(&record.id), &kept).and_then(|()| fs::remove_dir_all(&under_way));
        moved.cannot(|| format!("write {}", kept.display()))?;
        if let Some(shown) = &task_repo.shown {
            write_all(&kept.join("case"), shown)?;
        }

        row = ResultRow { debate: Some(folder), attempts: attempts(&record), ..with_counts(&record, row) };
        // SWE-bench's tests seldom run outside its own containers, and its predictions are of use all the
        // same.
        match self.score(task, task_repo, &record, row.clone()).await {
            Ok(scored) => row = scored,
            Err(_) if task.is_swe_bench() => {}
            Err(problem) => row.skipped = Some(problem.cause),
        }
        if let Some(spec) = &self.grader {
            let grader = Grader::new(spec, &self.settings, &self.folders)?;
            let replies =
                record.turns.iter().map(|turn| format!("{}:\n{}", turn.key.doing(), turn.answer.text));
            let transcript = replies.collect::<Vec<_>>().join("\n\n");
            row.grades = grader.grade("grade_debate.md", &[("transcript", &transcript)], &CRITERIA).await?;
            row.graded_by = Some(grader.seat.info.name);
        }
        Ok(row)
    }

    fn spec(&self, task: &BenchTask, task_repo: &TaskRepo, arm: &str, history: History) -> DebateSpec {
        // Each task has a seed of its own, whichever shard it is in and whenever it is run.
        let digest = sha256(format!("{} {}", self.settings.seed, task.id).as_bytes());
        let seed = u64::from_str_radix(&digest[..12], 16).unwrap_or_default();
        let settings = Settings { protocol: arm.into(), seed, ..task_repo.settings.clone() };
        let spec = DebateSpec::new(settings, self.folders.clone(), history, task_repo.command.clone());
        let review =
            if let TaskKind::Review(review) = &task.kind { Some(review.change.clone()) } else { None };
        DebateSpec { complaint: task_repo.complaint.clone(), review, ..spec }
    }

    async fn score(
        &self,
        task: &BenchTask,
        task_repo: &TaskRepo,
        record: &Record,
        mut row: ResultRow,
    ) -> Result<ResultRow> {
        if let TaskKind::Review(review) = &task.kind {
            let spec = |repo| self.spec(task, task_repo, &row.arm, History::of(repo, &self.out));
            return reviews::score(record, review.mended.as_ref().map(spec).as_ref(), row).await;
        }
        let hidden_tests = HiddenTests::open(self, task, task_repo).await?;
        // A function's hidden test holds the one that was shown, unless that was made wrong.
        let must_pass = self.variant == Variant::Plain && matches!(task.kind, TaskKind::Function(_));
        let needs_patch = self.variant != Variant::NothingWrong;
        let waits = |id: &CandidateId| record.status(*id, Column::YourTests) == Some(Status::NeedsApproval);
        for attempt in row.attempts.iter_mut().filter(|attempt| needs_patch && (attempt.passes || !must_pass))
        {
            if let Some(candidate) =
                attempt.candidate.filter(|id| !waits(id)).and_then(|id| record.candidate(id))
            {
                attempt.is_right = hidden_tests.is_right(&candidate.patch).await?;
            }
        }
        row.is_right = Some(match record.leader() {
            Some(winner) => needs_patch && hidden_tests.is_right(&winner.patch).await?,
            None => !needs_patch && row.outcome != Some(Outcome::Stopped),
        });
        for attack in &record.attacks {
            let passes = hidden_tests.fix_passes(&attack.patch).await?;
            row.fix_passes.extend(passes.map(|passes| (attack.id, passes)));
            row.attacks += usize::from(passes.is_some());
            row.attacks_passed_by_fix += usize::from(passes == Some(true));
        }
        Ok(row)
    }
}

/// A failure that will not pass, such as a server that is down. It says nothing of the model.
fn lasting_failure(record: &Record) -> Option<Problem> {
    record.turns.iter().find_map(|turn| match &turn.end {
        Some(TurnEnd::Failed { problem, is_lasting: true }) => Some(problem.clone()),
        _ => None,
    })
}

fn with_counts(record: &Record, row: ResultRow) -> ResultRow {
    let ends = || record.turns.iter().filter_map(|turn| turn.end.as_ref());
    let refused_replies = ends().filter(|end| matches!(end, TurnEnd::Refused { .. })).count();
    let mut seats: Vec<_> = record.seats().iter().map(|seat| seat.name.clone()).collect();
    seats.sort();
    seats.dedup();
    let is_dispute = |end: &Option<_>| matches!(end, Some(TurnEnd::Moved { r#move: MoveKind::Dispute, .. }));
    let is_about_attack =
        |id: CandidateId| record.candidate(id).is_some_and(|candidate| record.passes(candidate));
    ResultRow {
        seats,
        outcome: record.verdict.as_ref().map(|verdict| verdict.outcome),
        patch: record.leader().map(|leader| text_diff(&leader.patch)),
        replies: refused_replies + ends().filter(|end| matches!(end, TurnEnd::Moved { .. })).count(),
        refused_replies,
        lost_turns: ends().filter(|end| matches!(end, TurnEnd::Failed { .. })).count(),
        made_up: record.flags.iter().filter(|flag| flag.kind == FlagKind::MadeUp).count(),
        has_disputed: record
            .turns
            .iter()
            .any(|turn| is_dispute(&turn.end) && !turn.key.job.candidate().is_some_and(is_about_attack)),
        rounds: record.round,
        tokens: record.usage.input_tokens + record.usage.output_tokens,
        dollars: record.usage.cost,
        is_unpriced: record.usage.unpriced_requests + record.usage.login_requests > 0,
        ..row
    }
}

/// The attempts at a patch, in the protocol's order and not in the order in which replies arrived.
fn attempts(record: &Record) -> Vec<PatchAttempt> {
    let is_try = |turn: &&TurnRecord| match &turn.end {
        Some(TurnEnd::Moved { r#move, .. }) => *r#move == MoveKind::Patch,
        Some(TurnEnd::Refused { .. } | TurnEnd::Failed { .. } | TurnEnd::GaveUp { .. }) => true,
        _ => false,
    };
    let attempt = |seat, candidate: Option<&Candidate>| PatchAttempt {
        seat,
        candidate: candidate.map(|it| it.id),
        passes: candidate.is_some_and(|it| record.passes(it)),
        lines: candidate.map_or(0, |it| it.size.added + it.size.removed),
        ..PatchAttempt::default()
    };
    let mut all = Vec::<(u32, PatchAttempt)>::new();
    for turn in record.turns.iter().filter(|turn| turn.is_attempt()).filter(is_try) {
        let TurnRecord { key, usage, .. } = turn;
        let is_independent =
            key.job.candidate().is_none() && all.iter().all(|(_, earlier)| earlier.seat != key.seat);
        let tokens = usage.input_tokens + usage.output_tokens;
        let candidate = turn.candidate.and_then(|id| record.candidate(id));
        all.push((key.round, PatchAttempt { is_independent, tokens, ..attempt(key.seat, candidate) }));
    }
    // An assembled plan is an attempt with no reply of its own.
    let assembled =
        record.candidates.iter().filter(|it| record.turns.iter().all(|turn| turn.candidate != Some(it.id)));
    all.extend(assembled.filter_map(|it| Some((it.round, attempt(*it.votes.first()?, Some(it))))));
    all.sort_by_key(|(round, attempt)| (*round, attempt.seat));
    all.into_iter().map(|(_, attempt)| attempt).collect()
}

fn file_name_part(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "-").chars().take(80).collect()
}
