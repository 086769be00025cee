//! The result of `--json`. Later releases may add fields, and remove or rename none.

use serde_json::{Value, json};

use super::findings;
use crate::problem::Problem;
use crate::record::{
    Arbiter, Attack, Candidate, Column, Comparison, Difference, Node, Part, Record, Review, SeatInfo, Trial,
};
use crate::repo::text_diff;

const SCHEMA: u32 = 1;

pub fn json(record: &Record) -> Value {
    let opening = record.opening.as_ref();
    let verdict = record.verdict.as_ref();
    let baseline = record.baseline.as_ref();
    let problem = verdict.and_then(|verdict| verdict.problem.as_ref());
    json!({
        "schema": SCHEMA,
        "id": record.id,
        "parent": record.parent,
        "outcome": verdict.map(|verdict| verdict.outcome),
        "summary": verdict.map(|verdict| &verdict.summary),
        "caveats": verdict.map(|verdict| &verdict.caveats),
        "problem": problem,
        "leader": verdict.map(|verdict| &verdict.leader),
        "patch": record.leader().map(|leader| text_diff(&leader.patch)),
        "applied": record.accepted.as_ref().is_some_and(|accepted| !accepted.paths.is_empty()),
        "protocol": opening.map(|opening| &opening.protocol),
        "rounds": record.round,
        "seed": opening.map(|opening| opening.seed),
        "seats": record.seats().iter().map(|each| seat(record, each)).collect::<Vec<_>>(),
        "sandbox": opening.map(|opening| opening.sandbox)
            .map(|sandbox| json!({ "level": sandbox.level, "network": sandbox.network, "tree": sandbox.tree })),
        "services": opening.map_or(&[][..], |opening| &opening.terms.services),
        "test_command": opening.map(|opening| &opening.test_command),
        "exit_status_only": baseline.map(|baseline| baseline.exit_status_only),
        "failing": baseline.map_or(&[][..], |baseline| &baseline.failing),
        "not_run": baseline.map_or(&[][..], |baseline| &baseline.files_left_out),
        "suspects": record.suspects,
        "baseline": record.baseline_trial().map(trial),
        "candidates": record.candidates.iter().map(|each| candidate(record, each)).collect::<Vec<_>>(),
        "attacks": record.attacks.iter().map(|each| attack(record, each)).collect::<Vec<_>>(),
        "review": record.review.as_ref().map(review),
        "findings": finding_objects(record),
        "differences": findings::differences(record).into_iter().map(|(attack, each)| difference(record, attack, each)).collect::<Vec<_>>(),
        "comparisons": record.comparisons.iter().map(comparison).collect::<Vec<_>>(),
        "examination": record.examination,
        "notes": record.notes.iter()
            .map(|note| json!({ "seat": note.seat, "target": note.target, "text": note.text })).collect::<Vec<_>>(),
        "plan": record.tree.iter().map(|node| function(record, node)).collect::<Vec<_>>(),
        "dropped": record.dropped,
        "flags": record.flags,
        "notices": record.notices,
        "usage": record.usage,
    })
}

/// The same object for a command that failed before there was a debate to report.
pub fn json_of_failure(problem: &Problem) -> Value {
    let mut result = json(&Record::default());
    result["id"] = Value::Null;
    result["problem"] = json!(problem);
    result
}

fn seat(record: &Record, seat: &SeatInfo) -> Value {
    json!({
        "id": seat.id,
        "name": seat.name,
        "roles": seat.roles,
        "part": seat.part.as_ref().map(Part::to_string),
        "flags": record.flags.iter().filter(|flag| flag.author == seat.id).count(),
    })
}

fn trial(trial: &Trial) -> Value {
    json!({
        "status": trial.status,
        "summary": trial.summary,
        "passed": trial.passed,
        "failed": trial.failures.iter().map(|failure| &failure.test).collect::<Vec<_>>(),
        "flaky": trial.flaky,
        "millis": trial.millis,
        "partial": trial.is_partial,
    })
}

fn function(record: &Record, node: &Node) -> Value {
    let work = record.work.get(&node.name);
    json!({
        "name": node.name,
        "path": node.path,
        "signature": node.signature,
        "description": node.description,
        "calls": node.calls,
        "attempts": work.map_or(0, |work| work.attempts),
        "tests": work.and_then(|work| work.trial.as_ref()).map(trial),
    })
}

fn candidate(record: &Record, candidate: &Candidate) -> Value {
    json!({
        "id": candidate.id,
        "votes": candidate.votes,
        "round": candidate.round,
        "claim": candidate.claim,
        "patch": text_diff(&candidate.patch),
        "added": candidate.size.added,
        "removed": candidate.size.removed,
        "tests": record.trial(candidate.id, Column::YourTests).map(trial),
        "closing_trial": record.closed.get(&candidate.id)
            .map(|closing| json!({ "control_runs": closing.control_runs, "as_typed": closing.was_as_typed })),
        "survives": record.survives(candidate),
        "felled_by": record.felled_by(candidate).iter().map(|attack| &attack.id).collect::<Vec<_>>(),
        "held_back": candidate.held.as_ref()
            .map(|held| json!({ "paths": held.paths, "reason": held.reason, "patch": text_diff(&held.whole) })),
        "mutants": record.mutants.get(&candidate.id).map(|mutants| json!({ "tried": mutants.tried, "unnoticed": mutants.unnoticed })),
        "veto": candidate.veto,
    })
}

fn attack(record: &Record, attack: &Attack) -> Value {
    let column = record.matrix.iter().filter(|(cell, _)| cell.column == Column::Attack(attack.id));
    let results = column.map(|(cell, trial)| (cell.row.to_string(), json!(trial.status)));
    json!({
        "id": attack.id,
        "author": attack.author,
        "round": attack.round,
        "target": attack.target,
        "rival": attack.rival,
        "claim": attack.claim,
        "basis": attack.basis,
        "severity": attack.severity,
        "state": attack.state,
        "reason": attack.reason,
        "ruled_by": attack.ruled_by.map(arbiter),
        "patch": text_diff(&attack.patch),
        "results": results.collect::<serde_json::Map<_, _>>(),
    })
}

fn arbiter(arbiter: Arbiter) -> String {
    match arbiter {
        Arbiter::Judge(seat) | Arbiter::Proposer(seat) => seat.to_string(),
        Arbiter::User => "user".into(),
        Arbiter::Rules => "rules".into(),
    }
}

fn review(review: &Review) -> Value {
    json!({
        "of": review.title,
        "files": review.change.files.keys().collect::<Vec<_>>(),
        "refactor": review.terms.is_refactor,
        "fail_on": review.terms.fail_on,
    })
}

fn finding_objects(record: &Record) -> Vec<Value> {
    let yours = findings::broken_tests(record).map(|tests| {
        json!({ "test": "Your tests", "fails": tests.names, "rerun": tests.command, "failure": tests.failure })
    });
    let causes = record.merged_findings().into_iter().map(|(finding, others)| {
        let mut object = json!({
            "test": finding.id,
            "severity": finding.severity,
            "same_cause": others.iter().map(|other| other.id).collect::<Vec<_>>(),
        });
        let facts = [
            ("claim", finding.claim.clone().or(finding.difference.as_ref().map(Difference::to_string))),
            ("basis", finding.basis.clone()),
            ("ruling", finding.reason.as_ref().map(|reason| format!("{}: {reason}", finding.state))),
            ("before", findings::without_the_change(record, finding).map(String::from)),
            ("rerun", Some(findings::rerun_command(record, finding))),
            ("failure", Some(findings::failure(record, finding))),
        ];
        for (label, words) in facts.into_iter().filter(|(_, words)| words.is_some()) {
            object[label] = json!(words);
        }
        object
    });
    yours.into_iter().chain(causes).collect()
}

fn difference(record: &Record, attack: &Attack, difference: &Difference) -> Value {
    let (old, new) = attack.versions();
    json!({
        "test": attack.id,
        "call": difference.call,
        "before": difference.before,
        "after": difference.after,
        "ruling": attack.ruling(),
        "ruled_by": attack.ruled_by.map(arbiter),
        "reason": attack.reason,
        "severity": attack.severity,
        "kind": difference.kind,
        "path": difference.place.path,
        "line": difference.place.line,
        "function": difference.place.function,
        "others": difference.others,
        "old": old.to_string(),
        "new": new.to_string(),
        "rerun": findings::rerun_command(record, attack),
    })
}

fn comparison(Comparison { old, new, counts }: &Comparison) -> Value {
    let mut object = json!(counts);
    object["old"] = json!(old.to_string());
    object["new"] = json!(new.to_string());
    object
}
