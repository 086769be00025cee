//! The outcome of a review. A difference on which no one has ruled is no fault, and `clean` says what was compared.

use super::silence::no_evidence;
use super::words::in_words;
use crate::problem::Problem;
use crate::record::{Candidate, DifferenceRuling, Outcome, Record, Row, Scrutiny, Status, Verdict};
use crate::text::{counted, some_of};

/// The verdict without its caveats. `fix` passes the user's tests and every finding.
pub fn verdict(record: &Record, fix: Option<&Candidate>) -> Verdict {
    if record.has_fault() {
        return faulty(record, fix);
    }
    let passes = passes(record);
    if record.lacks_scrutiny() {
        return Verdict::new(Outcome::Stopped, passes, Some(no_evidence(record, Row::Snapshot)));
    }
    if let Some(remainder) = what_is_left(record) {
        return Verdict::new(Outcome::Changed, format!("{passes}, but {remainder}"), None);
    }
    let has_run_nothing = record.baseline_trial().is_none_or(|trial| trial.status == Status::NotRun)
        && !record.scrutiny(Row::Snapshot).is_enough()
        && inputs_tried(record) == 0;
    if has_run_nothing {
        let problem = Problem::new("nothing has run the change")
            .hint("give a command that runs tests with --test, or add a model with --seat");
        return Verdict::new(Outcome::Stopped, passes, Some(problem));
    }
    Verdict::new(Outcome::Clean, format!("{passes}; {}", what_was_compared(record)), None)
}

fn passes(record: &Record) -> String {
    let tests = match record.baseline_trial() {
        Some(trial) if trial.status != Status::NotRun => format!("passes {}", trial.tests_passed()),
        _ => "met none of your tests".into(),
    };
    match record.scrutiny(Row::Snapshot) {
        Scrutiny::Unseen if !record.has_reviewer() => format!("The change {tests}"),
        Scrutiny::NothingShown if !record.lacks_scrutiny() => format!("The change {tests}"),
        scrutiny => format!("The change {tests}{}", in_words(scrutiny)),
    }
}

fn ruled(record: &Record, ruling: DifferenceRuling) -> usize {
    record.differences().iter().filter(|(attack, _)| attack.ruling() == ruling).count()
}

fn inputs_tried(record: &Record) -> usize {
    record.comparison_of_change().map_or(0, |counts| counts.inputs_tried)
}

/// The open differences, and the findings that are too slight to count.
fn what_is_left(record: &Record) -> Option<String> {
    let mut parts = Vec::new();
    if let open @ 1.. = ruled(record, DifferenceRuling::Open) {
        parts.push(format!("{} on which no one has ruled", counted(open, "difference")));
    }
    if let slight @ 1.. = record.merged_findings().len() {
        parts.push(format!("{} graded below {}", counted(slight, "finding"), record.review_terms().fail_on));
    }
    (!parts.is_empty()).then(|| format!("it has {}", parts.join(", and ")))
}

fn what_was_compared(record: &Record) -> String {
    let examination = record.examination.clone().unwrap_or_default();
    let mut compared = Vec::new();
    if let Some(counts) = record.comparison_of_change().filter(|counts| counts.inputs_tried > 0) {
        let functions = counted(counts.functions.len(), "changed function");
        compared.push(format!("{} to {functions}", counted(counts.inputs_tried, "input")));
    }
    if examination.old_tests > 0 {
        compared.push(counted(examination.old_tests, "old test"));
    }
    let meant = ruled(record, DifferenceRuling::Meant) + examination.meant_earlier;
    match (compared.join(" and "), meant) {
        (compared, 0) if compared.is_empty() => "no call was compared with the old code".into(),
        (compared, 0) => format!("old and new behave alike on {compared}"),
        (compared, _) => {
            let on = if compared.is_empty() { compared } else { format!("on {compared}, ") };
            format!("{on}old and new differ only as meant ({})", counted(meant, "difference"))
        }
    }
}

fn faulty(record: &Record, fix: Option<&Candidate>) -> Verdict {
    let mut failed = Vec::new();
    if let Some(baseline) = record.baseline.as_ref().filter(|baseline| !baseline.nothing_fails) {
        failed.push(match baseline.failing.len() {
            0 => "your test command".to_owned(),
            count => format!("{count} of your tests"),
        });
    }
    let ids: Vec<_> = record.merged_findings().iter().map(|(attack, _)| attack.id.to_string()).collect();
    if !ids.is_empty() {
        failed.push(some_of(&ids));
    }
    let offer = match fix {
        Some(fix) => format!("; with {} on top it passes", fix.id),
        None if record.turns.iter().any(|turn| turn.is_attempt()) => "; no fix was found".into(),
        None => String::new(),
    };
    let summary = format!("The change fails {}{offer}", failed.join(" and "));
    Verdict { leader: fix.map(|fix| fix.id), ..Verdict::new(Outcome::Faulty, summary, None) }
}
