//! One task's debates, each from its brief to its row.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use super::exam::Exam;
use super::results::{FORMAT, Row, Try};
use super::setting::Setting;
use super::{Bench, Variant};
use crate::config::Settings;
use crate::floor::{Brief, Start};
use crate::history::History;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Duty, Event, FlagKind, Move, Record, Role, TurnEnd, sha256};
use crate::repo::text_diff;
use crate::study::grader::Grader;
use crate::study::scratch::{self, write_all};
use crate::study::tasks::{Kind, Source, Task};

const CRITERIA: [&str; 3] = ["clarity", "use", "noise"];

impl Bench {
    /// A task that cannot be set gets rows that say why. An error is one that the next task would meet too.
    pub(super) async fn sit(
        &self,
        task: &Task,
        arms: &[String],
        keep: &dyn Fn(Row) -> Result<()>,
    ) -> Result<()> {
        let setting = self.set(task).await;
        for arm in arms {
            let row = Row {
                format: FORMAT,
                setup: self.setup.clone(),
                task: task.id.clone(),
                number: task.number,
                arm: arm.clone(),
                variant: self.variant,
                ..Row::default()
            };
            keep(match &setting {
                Ok(setting) => self.hold(task, setting, row).await?,
                Err(problem) => Row { skipped: Some(problem.cause.clone()), ..row },
            })?;
        }
        Ok(())
    }

    async fn hold(&self, task: &Task, setting: &Setting, mut row: Row) -> Result<Row> {
        let name = |text: &str| {
            text.replace(|c: char| !c.is_ascii_alphanumeric(), "-").chars().take(80).collect::<String>()
        };
        let folder =
            PathBuf::from("debates").join(format!("{}.{}.{}", task.number, name(&task.id), name(&row.arm)));
        let (kept, under_way) =
            (self.out.join(&folder), self.out.join(folder.with_added_extension("running")));
        // What a killed run left.
        _ = (fs::remove_dir_all(&kept), fs::remove_dir_all(&under_way));
        let history = History { folder: under_way.clone(), ..History::of(&setting.repo, &self.out) };
        let began = Instant::now();
        let held = scratch::debate(self.brief(task, setting, &row.arm, history.clone())).await;
        row.seconds = began.elapsed().as_secs_f64();
        let events = match held {
            Ok(events) => events,
            Err(problem) => return Ok(Row { skipped: Some(problem.cause), ..row }),
        };
        let record: Record = events.iter().collect();
        if let Some(problem) = lasting_failure(&record) {
            return Err(problem);
        }
        let moved =
            fs::rename(history.folder_of(&record.id), &kept).and_then(|()| fs::remove_dir_all(&under_way));
        moved.cannot(|| format!("write {}", kept.display()))?;
        setting.shown.iter().try_for_each(|shown| write_all(&kept.join("case"), shown))?;

        row = Row { debate: Some(folder), attempts: attempts(&events, &record), ..counted(&record, row) };
        // SWE-bench's tests seldom run outside its own containers, and its predictions are of use all the same.
        let needs_no_score =
            matches!(&task.kind, Kind::Project(it) if matches!(it.source, Source::Commit(..)));
        match self.score(task, setting, &record, row.clone()).await {
            Ok(scored) => row = scored,
            Err(_) if needs_no_score => {}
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

    fn brief(&self, task: &Task, setting: &Setting, arm: &str, history: History) -> Brief {
        // Each task has a seed of its own, whichever shard it is in and whenever it is run.
        let digest = sha256(format!("{} {}", self.settings.seed, task.id).as_bytes());
        let seed = u64::from_str_radix(&digest[..12], 16).unwrap_or_default();
        Brief {
            start: Start::Afresh,
            settings: Settings { protocol: arm.into(), seed, ..setting.settings.clone() },
            folders: self.folders.clone(),
            history,
            complaint: setting.complaint.clone(),
            test_command: setting.command.clone(),
            test_dir: String::new(),
            patch_files: Vec::new(),
            review: None,
            steer: None,
            marks: Default::default(),
            is_attended: false,
        }
    }

    async fn score(&self, task: &Task, setting: &Setting, record: &Record, mut row: Row) -> Result<Row> {
        let exam = Exam::open(self, task, setting).await?;
        // A function's hidden test holds the one that was shown, unless that was made wrong.
        let must_pass = self.variant == Variant::Plain && matches!(task.kind, Kind::Function(_));
        for attempt in row.attempts.iter_mut().filter(|attempt| attempt.passes || !must_pass) {
            if let Some(candidate) = attempt.candidate.as_ref().and_then(|id| record.candidate(id)) {
                attempt.is_right = exam.is_right(&candidate.patch).await?;
            }
        }
        row.is_right = Some(match record.leader() {
            Some(winner) => exam.is_right(&winner.patch).await?,
            None => self.variant == Variant::NothingWrong,
        });
        for attack in &record.attacks {
            let passes = exam.fix_passes(&attack.patch).await?;
            row.attacks += usize::from(passes.is_some());
            row.attacks_passed_by_fix += usize::from(passes == Some(true));
        }
        Ok(row)
    }
}

/// Such as a server that is down, which says nothing of the model.
fn lasting_failure(record: &Record) -> Option<Problem> {
    record.turns.iter().find_map(|turn| match &turn.end {
        Some(TurnEnd::Failed { problem, is_lasting: true }) => Some(problem.clone()),
        _ => None,
    })
}

fn counted(record: &Record, row: Row) -> Row {
    let ends = || record.turns.iter().filter_map(|turn| turn.end.as_ref());
    let refused_replies = ends().filter(|end| matches!(end, TurnEnd::Refused { .. })).count();
    let mut seats: Vec<_> = record.seats().iter().map(|seat| seat.name.clone()).collect();
    seats.sort();
    seats.dedup();
    let is_dispute = |end: &Option<_>| matches!(end, Some(TurnEnd::Moved { r#move: Move::Dispute, .. }));
    let is_about_attack = |id: &str| record.candidate(id).is_some_and(|candidate| record.passes(candidate));
    Row {
        seats,
        outcome: record.verdict.as_ref().map(|verdict| verdict.outcome),
        patch: record.leader().map(|leader| text_diff(&leader.patch)),
        replies: refused_replies + ends().filter(|end| matches!(end, TurnEnd::Moved { .. })).count(),
        refused_replies,
        made_up: record.flags.iter().filter(|flag| flag.kind == FlagKind::MadeUp).count(),
        has_disputed: record
            .turns
            .iter()
            .any(|turn| is_dispute(&turn.end) && !is_about_attack(&turn.key.subject)),
        rounds: record.round,
        tokens: record.usage.input_tokens + record.usage.output_tokens,
        dollars: record.usage.cost,
        is_unpriced: record.usage.unpriced_requests + record.usage.login_requests > 0,
        ..row
    }
}

/// In the order of the protocol, not of arrival.
fn attempts(events: &[Event], record: &Record) -> Vec<Try> {
    let (mut all, mut latest, mut round) = (Vec::<(u32, Try)>::new(), HashMap::new(), 0);
    for event in events {
        let (seat, id) = match event {
            Event::RoundBegan { round: new } => {
                round = *new;
                continue;
            }
            Event::TurnEnded { turn, usage, end, .. }
                if turn.role == Role::Proposer && matches!(turn.duty, None | Some(Duty::Refine)) =>
            {
                if matches!(
                    end,
                    TurnEnd::Moved { r#move: Move::Patch, .. }
                        | TurnEnd::Refused { .. }
                        | TurnEnd::Failed { .. }
                        | TurnEnd::GaveUp { .. }
                ) {
                    let is_first = all.iter().all(|(_, earlier)| earlier.seat != turn.seat);
                    let (is_independent, tokens) =
                        (is_first && turn.subject.is_empty(), usage.input_tokens + usage.output_tokens);
                    latest.insert(turn.seat, all.len());
                    all.push((round, Try { seat: turn.seat, is_independent, tokens, ..Try::default() }));
                }
                continue;
            }
            Event::CandidateEntered(candidate) if let Some(author) = candidate.votes.first() => {
                (*author, &candidate.id)
            }
            Event::Voted { candidate, seat } => (*seat, candidate),
            _ => continue,
        };
        // An assembled plan is an attempt with no reply of its own.
        let index = latest.remove(&seat).unwrap_or_else(|| {
            all.push((round, Try { seat, ..Try::default() }));
            all.len() - 1
        });
        if let (Some(candidate), (_, attempt)) = (record.candidate(id), &mut all[index]) {
            (attempt.candidate, attempt.passes) = (Some(id.clone()), record.passes(candidate));
            attempt.lines = candidate.size.added + candidate.size.removed;
        }
    }
    all.sort_by_key(|(round, attempt)| (*round, attempt.seat));
    all.into_iter().map(|(_, attempt)| attempt).collect()
}
