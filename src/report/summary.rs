//! The verdict and the matrix as plain text.

use super::lists::lists;
use super::progress::one_line;
use crate::record::{Acceptance, Attack, AttackState, Column, Record, Row, Status, Usage};
use crate::repo;

pub(super) const NO_VERDICT: &str = "It has no verdict yet.";

/// All that `rdebate show` prints.
pub fn text(record: &Record) -> String {
    let mut head = vec![format!("debate    {}", record.id), format!("about     {}", record.subject())];
    head.extend(record.parent.iter().map(|parent| format!("branch of {parent}")));
    if let Some(opening) = &record.opening {
        head.push(format!("tests     {}", opening.test_command));
        head.extend(opening.seats.iter().map(|seat| format!("seat {}    {}", seat.id, seat.name)));
    }
    head.push(String::new());
    let claims = record.candidates.iter().map(|each| (each.id.to_string(), &each.claim));
    let attacks = record.attacks.iter().filter(|attack| attack.difference.is_none());
    let claims = claims.chain(attacks.map(|each| (each.id.to_string(), &each.claim)));
    head.extend(claims.filter_map(|(id, claim)| Some(format!("{id:4}  {}", claim.as_ref()?))));
    // A review's notes are among its lists.
    let notes = record.notes.iter().filter(|_| record.review.is_none());
    head.extend(notes.map(|note| format!("note from {}: {}", note.seat, note.text)));
    let mut blocks =
        vec![head.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n"), summary(record)];
    blocks.extend(Some(lists(record)).filter(|lists| !lists.is_empty()));
    blocks.extend(record.accepted.iter().map(acceptance));
    blocks.extend(record.leader().map(|leader| crate::text::plain(&repo::text_diff(&leader.patch))));
    blocks.iter().map(|block| block.trim_end_matches('\n')).collect::<Vec<_>>().join("\n\n") + "\n"
}

pub fn summary(record: &Record) -> String {
    let mut lines = matrix(record);
    let Some(verdict) = &record.verdict else { return lines.join("\n") + "\n" + NO_VERDICT };
    lines.push(format!("{}: {}.", verdict.outcome, verdict.summary));
    let problem = verdict.problem.as_ref();
    let closing = verdict.leader.and_then(|leader| record.closed.get(&leader)).filter(|_| problem.is_none());
    lines.extend(closing.map(|closing| format!("  {closing}")));
    lines.extend(problem.map(|problem| format!("  Why: {}", problem.cause)));
    lines.extend(verdict.caveats.iter().map(|caveat| format!("  Note: {caveat}")));
    lines.extend(spending(record.usage));
    lines.extend(problem.and_then(|problem| Some(format!("  Hint: {}", problem.hint.as_ref()?))));
    lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}

fn spending(usage: Usage) -> Option<String> {
    let saving = match usage.cache_saving {
        saving if saving >= 0.0001 => format!("; caches saved ${saving:.4}"),
        _ => String::new(),
    };
    let tokens = match (usage.input_tokens, usage.output_tokens) {
        (0, 0) => String::new(),
        (read, written) => format!(", {read} tokens in and {written} out"),
    };
    let requests = crate::text::counted(usage.requests as usize, "request");
    (usage.requests > 0).then(|| format!("  Cost: {} ({requests}{tokens}{saving}).", usage.bill()))
}

pub fn acceptance(accepted: &Acceptance) -> String {
    let Acceptance { paths, merged, commit, patch_file, .. } = accepted;
    let candidate = accepted.subject();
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

/// The matrix, with its titles as the first row. Every cell is in rdebate's own words.
pub(super) fn cells(record: &Record) -> Vec<Vec<String>> {
    // A difference has its own line, and needs a column only to show which candidates mend it.
    let has_column = |attack: &&Attack| {
        attack.difference.is_none() || attack.state.blocks() && !record.candidates.is_empty()
    };
    let attacks: Vec<_> = record.attacks.iter().filter(has_column).collect();
    if record.candidates.is_empty() && (attacks.is_empty() || !record.seeks_faults()) {
        return Vec::new();
    }
    let titles = attacks.iter().map(|attack| match attack.state {
        AttackState::Standing => attack.id.to_string(),
        _ => format!("{} ({})", attack.id, attack.status()),
    });
    let mut rows = vec![
        ["".into(), "your tests".into()]
            .into_iter()
            .chain(titles)
            .chain(["size".into()])
            .collect::<Vec<String>>(),
    ];
    for candidate in [None].into_iter().chain(record.candidates.iter().map(Some)) {
        let row = candidate.map_or(Row::Snapshot, |candidate| candidate.id.into());
        let cell = |column| match record.status(row, column) {
            Some(Status::Passed) if record.trial(row, column).is_some_and(|trial| trial.is_partial) => {
                "pass so far".into()
            }
            Some(Status::Passed) => "pass".into(),
            Some(Status::Failed) => "FAIL".into(),
            Some(status) => status.to_string(),
            None => "-".into(),
        };
        let columns = attacks.iter().map(|attack| Column::Attack(attack.id));
        let cells = [Column::YourTests].into_iter().chain(columns).map(cell);
        let size = candidate.map(|each| match each.veto {
            Some(_) => "vetoed".into(),
            None => format!("+{} -{}", each.size.added, each.size.removed),
        });
        rows.push([row.to_string()].into_iter().chain(cells).chain([size.unwrap_or_default()]).collect());
    }
    rows
}

fn matrix(record: &Record) -> Vec<String> {
    let mut lines = table(&cells(record));
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines
}

/// Each row as a line, with its cells in columns.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let cells = |column: usize| rows.iter().filter_map(move |row| row.get(column));
    let width = |column| cells(column).map(|cell| cell.chars().count()).max().unwrap_or(0) + 2;
    let line = |row: &Vec<String>| {
        row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned()).collect()
}
