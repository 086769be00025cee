//! A debate for a pull request. Whatever rdebate did not write itself is in a code span or block, where it can
//! be no link, mention, image or tag.

use super::progress::one_line;
use super::sections::{Phrase, ResultEntry, ResultSection, sections};
use super::summary::{NO_VERDICT, cells};
use crate::prompt::{inline, quote};
use crate::record::{Attack, DifferenceExample, Patch, Record};
use crate::{repo, text};

pub fn markdown(record: &Record) -> String {
    let mut blocks = Vec::new();
    match &record.verdict {
        Some(verdict) => {
            blocks.push(format!("## rdebate: {}", verdict.outcome));
            let cause = verdict.problem.iter().map(|problem| &problem.cause);
            let lines = [&verdict.summary].into_iter().chain(&verdict.caveats).chain(cause);
            blocks.push(lines.map(|line| format!("- {}", span(line))).collect::<Vec<_>>().join("\n"));
        }
        None => blocks.extend(["## rdebate".into(), NO_VERDICT.into()]),
    }
    for ResultSection { title, entries } in sections(record) {
        blocks.extend([format!("### {title}"), entries.iter().map(entry).collect::<Vec<_>>().join("\n")]);
    }
    if let Some(opening) = &record.opening {
        let seats = opening.seats.iter().map(|seat| format!("- Seat {}: {}", seat.id, span(&seat.name)));
        let facts = [
            format!("- Complaint: {}", span(&record.subject())),
            format!("- Tests: {}", span(&opening.test_command)),
        ];
        blocks.push("### The case".into());
        blocks.push(facts.into_iter().chain(seats).collect::<Vec<_>>().join("\n"));
    }
    if let [titles, rows @ ..] = &cells(record)[..] {
        let line = |cells: &[String]| format!("| {} |", cells.join(" | "));
        let lines = [line(titles), line(&vec!["---".into(); titles.len()])];
        blocks.push("### Evidence".into());
        blocks.push(lines.into_iter().chain(rows.iter().map(|row| line(row))).collect::<Vec<_>>().join("\n"));
    }
    if let Some(leader) = record.leader() {
        blocks.push(format!("### Patch {}", leader.id));
        blocks.extend(leader.claim.iter().map(|claim| format!("Its author says: {}", span(claim))));
        blocks.push(diff(&leader.patch));
    }
    if !record.attacks.is_empty() {
        blocks.push("### Attacks".into());
        blocks.extend(record.attacks.iter().map(attack));
    }
    blocks.join("\n\n") + "\n"
}

fn entry(ResultEntry { name, head, facts, failure }: &ResultEntry) -> String {
    let name = if name.is_empty() { String::new() } else { format!("**{name}** ") };
    let mut lines = vec![format!("- {name}{}", phrase(head))];
    lines.extend(facts.iter().map(|(label, fact)| format!("  - {label}: {}", phrase(fact))));
    if !failure.is_empty() {
        // The block is left outside the list, where no indentation of a line in it can end it early.
        lines.push(format!("\n{}\n", quote(failure, None)));
    }
    lines.join("\n")
}

fn phrase(phrase: &Phrase) -> String {
    match phrase {
        Phrase::Words(words) => span(words),
        Phrase::Example(DifferenceExample { call, before, after }) => {
            format!("{} was {}, now {}", span(call), span(before), span(after))
        }
    }
}

fn attack(attack: &Attack) -> String {
    let words = [("Claim", &attack.claim), ("Basis", &attack.basis), ("Ruling", &attack.reason)];
    let words =
        words.iter().filter_map(|(label, words)| Some(format!("- {label}: {}\n", span(words.as_ref()?))));
    format!(
        "<details><summary>{} by {}: {}</summary>\n\n{}\n{}\n\n</details>",
        attack.id,
        attack.author,
        attack.status(),
        words.collect::<String>(),
        diff(&attack.patch)
    )
}

fn span(words: &str) -> String {
    inline(&one_line(words))
}

fn diff(patch: &Patch) -> String {
    quote(&text::plain(&repo::text_diff(patch)), Some("diff"))
}
