//! The lists of a result as plain text.

use super::progress::one_line;
use super::sections::{Phrase, ResultEntry, ResultSection, sections};
use crate::record::{DifferenceExample, Record};

/// A longer difference takes three lines, with its results one above the other.
const DIFFERENCE_CHARS: usize = 110;
const FACT_INDENT: &str = "      ";

/// Findings, differences and what was compared; for a debate, what else its survivors change. It may be empty.
pub fn lists(record: &Record) -> String {
    sections(record).iter().map(section).collect::<Vec<_>>().join("\n")
}

fn section(ResultSection { title, entries }: &ResultSection) -> String {
    let width = entries.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    let mut text = format!("{title}\n");
    for ResultEntry { name, head, facts, failure } in entries {
        let name = if width == 0 { "  ".into() } else { format!("  {name:width$}  ") };
        text += &after(&name, head);
        text.extend(facts.iter().map(|(label, phrase)| after(&format!("{FACT_INDENT}{label:6}  "), phrase)));
        text.extend(failure.lines().map(|line| format!("{FACT_INDENT}| {line}\n")));
    }
    text
}

fn after(label: &str, phrase: &Phrase) -> String {
    match phrase {
        Phrase::Words(words) => format!("{label}{}\n", one_line(words)),
        Phrase::Example(example) if example.to_string().chars().count() <= DIFFERENCE_CHARS => {
            format!("{label}{example}\n")
        }
        Phrase::Example(DifferenceExample { call, before, after }) => {
            let indent = " ".repeat(label.len() + 2);
            format!("{label}{call}\n{indent}was {before}\n{indent}now {after}\n")
        }
    }
}
