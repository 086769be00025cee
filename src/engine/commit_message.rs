//! The message with which a candidate is committed.

use crate::record::{Candidate, Record, gist};
use crate::suspects::Excerpt;
use crate::text;

const SUBJECT_CHARS: usize = 72;

pub fn commit_message(record: &Record, candidate: &Candidate) -> String {
    let tried = record.verdict.as_ref().filter(|verdict| verdict.leader == Some(candidate.id));
    let paragraphs = [
        Some(subject(&changed_code(candidate), fault(record).as_deref())),
        candidate.claim.clone(),
        tried.map(|verdict| format!("rdebate: {}.", verdict.summary)),
    ];
    text::plain(&paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
}

/// The first function that it changes, or else the first file.
fn changed_code(candidate: &Candidate) -> String {
    let function = Excerpt::around(&candidate.patch).into_iter().next().map(|function| function.name);
    function.or(candidate.patch.files.keys().next().cloned()).unwrap_or_default()
}

/// What was wrong: in the user's words, or as a test has shown it.
fn fault(record: &Record) -> Option<String> {
    // What comes with a review says what the change is for.
    let complaint = record.opening.as_ref()?.complaint.as_deref().filter(|_| record.review.is_none());
    let failing = record.baseline.as_ref()?.failing.first().and_then(|name| name.rsplit("::").next());
    let finding = record
        .findings()
        .into_iter()
        .find_map(|attack| attack.claim.clone().or(attack.difference.as_ref().map(ToString::to_string)));
    complaint.map(|words| gist(words).into()).or(failing.map(|name| format!("{name} failed"))).or(finding)
}

fn subject(code: &str, fault: Option<&str>) -> String {
    let whole = match fault {
        Some(fault) if text::mentions(fault, code) => format!("Fix: {fault}"),
        Some(fault) => format!("Fix {code}: {fault}"),
        None => format!("Fix {code}"),
    };
    let whole = whole.split_whitespace().collect::<Vec<_>>().join(" ");
    let whole = whole.trim_end_matches('.');
    let Some((end, _)) = whole.char_indices().nth(SUBJECT_CHARS - 1) else { return whole.into() };
    let words = whole[..end].rsplit_once(' ').map(|(words, _)| words).filter(|words| words.len() > end / 2);
    format!("{}…", words.unwrap_or(&whole[..end]))
}

#[test]
fn a_subject_names_the_code_and_the_fault_on_one_short_line() {
    assert_eq!(subject("pages", Some("The last page\nis empty.")), "Fix pages: The last page is empty");
    assert_eq!(subject("pages", Some("pages(20, 10) gives 3")), "Fix: pages(20, 10) gives 3");
    assert_eq!(subject("a.sh", None), "Fix a.sh");
    assert_eq!(subject("f", Some(&"très long ".repeat(20))), format!("Fix f:{}…", " très long".repeat(6)));
    assert_eq!(subject("f", Some(&"é".repeat(200))).chars().count(), SUBJECT_CHARS);
}
