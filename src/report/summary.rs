//! The verdict and the matrix as plain text.

use super::progress::one_line;
use crate::record::{Acceptance, AttackState, Record, Status};

pub fn summary(record: &Record) -> String {
    let Some(verdict) = &record.verdict else { return String::new() };
    let mut lines = matrix(record);
    lines.push(format!("{}: {}.", verdict.outcome, verdict.summary));
    lines.extend(verdict.caveats.iter().map(|caveat| format!("  {caveat}")));
    if let Some(problem) = &verdict.problem {
        lines.push(format!("  Why: {}", problem.cause));
        lines.extend(problem.hint.iter().map(|hint| format!("  Hint: {hint}")));
    }
    lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}

pub fn acceptance(accepted: &Acceptance) -> String {
    let Acceptance { candidate, paths, merged, commit, patch_file } = accepted;
    let merged = if *merged { ", merged with your edits and tested again" } else { "" };
    one_line(&match (patch_file, commit) {
        (Some(file), _) => format!("Saved {candidate} as {}.", file.display()),
        (None, Some(commit)) => {
            format!("Wrote {candidate} to {}{merged}, and committed it as {commit:.12}.", paths.join(", "))
        }
        (None, None) => {
            format!("Wrote {candidate} to {}{merged}. `rdebate undo` takes it back.", paths.join(", "))
        }
    })
}

fn matrix(record: &Record) -> Vec<String> {
    if record.candidates.is_empty() {
        return Vec::new();
    }
    let titles = record.attacks.iter().map(|attack| match attack.state {
        AttackState::Standing => attack.id.clone(),
        state => format!("{} {state}", attack.id),
    });
    let mut rows = vec![["".into(), "yours".into()].into_iter().chain(titles).collect::<Vec<String>>()];
    for candidate in [None].into_iter().chain(record.candidates.iter().map(Some)) {
        let id = candidate.map(|candidate| &*candidate.id);
        let cell = |attack| match record.status(id, attack) {
            Some(Status::Passed) => "pass".into(),
            Some(Status::Failed) => "FAIL".into(),
            Some(status) => status.to_string(),
            None => "-".into(),
        };
        let cells = [None].into_iter().chain(record.attacks.iter().map(|attack| Some(&*attack.id))).map(cell);
        let size = candidate.map(|each| match each.veto {
            Some(_) => "vetoed".into(),
            None => format!("+{} -{}", each.size.added, each.size.removed),
        });
        rows.push([id.unwrap_or("base").into()].into_iter().chain(cells).chain(size).collect());
    }
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(String::len).max().unwrap_or(0) + 2;
    let line = |row: &Vec<String>| {
        row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned()).chain([String::new()]).collect()
}
