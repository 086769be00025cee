//! A line for each event worth one, for a debate with no screen.

use crate::record::{
    Attack, Comparison, Event, MoveKind, Node, Piece, Preference, Record, Role, Row, SeatInfo, TurnEnd,
};
use crate::text::{self, counted};

const PROGRESS_SECONDS: u64 = 10;
const LINE_CHARS: usize = 600;
const VALUE_CHARS: usize = 60;

/// The line for `event`, if it is worth one. `record` must already hold the event.
pub fn progress(event: &Event, record: &Record) -> Option<String> {
    let aside = |words: &Option<String>| words.as_ref().map(|words| format!(": {words}")).unwrap_or_default();
    let has_several_judges =
        || record.seats().iter().filter(|seat| seat.roles.contains(&Role::Judge)).count() > 1;
    let difference_of = |id| record.attack(id).filter(|attack| attack.difference.is_some());
    let line = match event {
        Event::Opened(opening) => {
            let seats = opening.seats.iter().map(seat);
            let place = if opening.test_dir.is_empty() {
                String::new()
            } else {
                format!(" (in {})", opening.test_dir)
            };
            let lines = [
                format!("debate    {}", record.id),
                match &record.review {
                    Some(review) => {
                        format!("review    {}, {}", review.title, counted(review.change.files.len(), "file"))
                    }
                    None => {
                        format!("base      your files as they are, {} uncommitted", opening.uncommitted_files)
                    }
                },
                format!("tests     {}{place}", opening.test_command),
                format!("sandbox   {}", opening.sandbox),
            ];
            return Some(
                lines.into_iter().chain(seats).map(|line| one_line(&line)).collect::<Vec<_>>().join("\n")
                    + "\n",
            );
        }
        Event::Seated { seats, .. } => {
            let lines: String = seats.iter().map(|each| one_line(&seat(each)) + "\n").collect();
            return Some(format!("\nfor this case:\n{lines}"));
        }
        Event::Notice { text } => return Some(format!("{}\n", text::plain(text))),
        Event::Reproduced(baseline) if !baseline.failing.is_empty() => {
            format!("to fix: {}", baseline.failing.join(", "))
        }
        Event::Suspected { suspects } if !suspects.is_empty() => {
            let named =
                suspects.iter().take(3).map(|each| format!("{} ({}:{})", each.name, each.path, each.line));
            format!("suspects: {}", named.collect::<Vec<_>>().join(", "))
        }
        Event::Resumed { .. } => return Some("\nresumed".into()),
        Event::Steered(steer) => format!("steer: {}", steer.text),
        Event::RoundBegan { round: round @ 1.. } => return Some(format!("\nround {round}")),
        Event::TurnBegan { turn, .. } if turn.exchange == 0 => format!("{} …", turn.doing()),
        Event::TurnStreamed { turn, piece: Piece::Retry { reason, wait_ms } } => {
            format!("{}: {reason}; trying again in {:.1} s", turn.seat, *wait_ms as f64 / 1000.0)
        }
        Event::TurnStreamed { turn, piece: Piece::Dissent(text) } => {
            format!("  dissent in {}: {text}", turn.seat)
        }
        Event::Outlined { .. } => {
            let row = |(depth, node): (usize, &Node)| {
                format!("\n{}{}", "  ".repeat(depth + 1), one_line(&node.signature))
            };
            let rows: String = record.outline().into_iter().map(row).collect();
            return Some(format!("plan:{rows}"));
        }
        Event::NodeTried { node, trial } => format!("  {node}: {}", trial.summary),
        Event::TurnEnded { turn, end, .. } => match end {
            TurnEnd::Moved { r#move: MoveKind::NoObjection, .. } => format!("{} finds no fault", turn.seat),
            TurnEnd::Looked { looks } => format!("{} looks up: {}", turn.seat, looks.join("; ")),
            TurnEnd::Refused { reason } => format!("{}: reply refused. {reason}", turn.seat),
            TurnEnd::Failed { problem, .. } => format!("{} failed: {problem}", turn.seat),
            TurnEnd::GaveUp { problem } => format!("{}: {}", turn.seat, problem.cause),
            TurnEnd::Moved { .. } | TurnEnd::Cancelled => return None,
        },
        Event::CandidateEntered(candidate) => {
            let files = counted(candidate.patch.files.len(), "file");
            let size = candidate.size;
            format!(
                "patch {} ({files}, +{} -{}){}",
                candidate.id,
                size.added,
                size.removed,
                aside(&candidate.claim)
            )
        }
        Event::Voted { candidate, seat, .. } => {
            format!("{seat}'s patch is the same as {candidate}, and counts as a vote")
        }
        Event::AttackEntered(attack) if let Some(difference) = &attack.difference => {
            let versions = match attack.versions() {
                (Row::BeforeChange, _) => String::new(),
                (old, new) => format!(" from {old} to {new}"),
            };
            let example = difference.examples()[0].shortened(VALUE_CHARS);
            format!("difference {}{versions}: {example}", attack.id)
        }
        Event::Compared(Comparison { old, new, counts }) if counts.inputs_tried > 0 => {
            let versions = match old {
                Row::BeforeChange => "the old and the new code".into(),
                _ => format!("{old} and {new}"),
            };
            let functions = counted(counts.functions.len(), "function");
            format!("compared {versions}: {functions}, {}", counted(counts.inputs_tried, "input"))
        }
        Event::Examined(found) if found.mutants_tried > 0 => {
            let mistakes = counted(found.mutants_tried, "mistake");
            format!(
                "your tests notice {} of {mistakes} made on purpose in the changed lines",
                found.mutants_noticed
            )
        }
        Event::Graded { attack, severity, merged_into } => {
            let grade = severity.map(|severity| format!("is graded {severity}"));
            let cause = merged_into.map(|other| format!("has the same cause as {other}"));
            format!(
                "{attack} {}",
                grade.into_iter().chain(cause).reduce(|grade, cause| grade + " and " + &cause)?
            )
        }
        Event::AttackEntered(attack) => {
            format!("attack {} by {}{}", attack.id, attack.author, aside(&attack.claim))
        }
        Event::AttackRuled { attack, .. } => {
            format!("{attack} is {}", record.attack(*attack)?.status_in_full())
        }
        Event::Flagged(flag) => format!("  flag: {} {}", flag.subject, flag.text),
        Event::Noted(note) => format!("note from {}: {}", note.seat, note.text),
        Event::TrialBegan { cell } if record.matrix.contains_key(cell) => {
            format!("last check of {}, with your command as you typed it …", cell.row.candidate()?)
        }
        Event::Closed(closing) => {
            format!("  {} passes that check", closing.candidate)
        }
        Event::TrialProgressed { cell, progress } if progress.seconds % PROGRESS_SECONDS == 0 => {
            format!("  {cell}: {progress}")
        }
        // The line of a difference has said how its test fares on its two versions.
        Event::TrialEnded { cell, .. }
            if let Some((old, new)) = cell.column.attack().and_then(difference_of).map(Attack::versions)
                && [old, new].contains(&cell.row) =>
        {
            return None;
        }
        Event::TrialEnded { cell, trial } => {
            format!("  {cell}: {} ({:.1} s)", trial.summary, trial.millis as f64 / 1000.0)
        }
        Event::Balloted { judge, winner, loser } if has_several_judges() => {
            format!("{judge} votes for {winner} over {loser}")
        }
        Event::Preferred(Preference { winner, loser, struck: Some(attack) }) => {
            format!("{winner} goes before {loser}, which gives the result that {attack} wrongly expects")
        }
        Event::Preferred(Preference { winner, loser, .. }) if has_several_judges() => {
            format!("the judges prefer {winner} to {loser}")
        }
        Event::Preferred(Preference { winner, loser, .. }) => {
            format!("the judge prefers {winner} to {loser}")
        }
        Event::Concluded(_) if record.opening.is_some() => String::new(),
        _ => return None,
    };
    Some(one_line(&line))
}

fn seat(seat: &SeatInfo) -> String {
    let roles: Vec<_> = seat.roles.iter().map(Role::to_string).collect();
    let part = seat.part.as_ref().map(|part| format!("{part}: ")).unwrap_or_default();
    format!("seat {}    {} ({part}{})", seat.id, seat.name, roles.join(", "))
}

/// Keeps others' words from starting a line of their own, which could pass for one of rdebate's.
pub(super) fn one_line(words: &str) -> String {
    let line = text::plain(words).replace('\n', " ");
    match line.char_indices().nth(LINE_CHARS) {
        Some((end, _)) => format!("{} …", &line[..end]),
        None => line,
    }
}
