//! A result for a coding agent: short, and with each failing test and its output.

use super::findings::{differences, raised};
use super::progress::one_line;
use super::sections::{place, ruling};
use super::summary::summary;
use crate::prompt::quote;
use crate::record::{Attack, Column, PATCH_FILE_AUTHOR, Patch, Record, Row, Status, Trial};
use crate::{repo, text};

const SHOWN_TESTS: usize = 6;
const SHOWN_LINES: usize = 5;
const VALUE_CHARS: usize = 160;
const OUTPUT_BYTES: usize = 900;
const TEST_BYTES: usize = 1500;
const PATCH_BYTES: usize = 8000;

pub struct FailingTest<'a> {
    /// The code that fails it.
    pub row: Row,
    /// This is `None` for one of the user's own tests.
    pub attack: Option<&'a Attack>,
    pub name: String,
    /// What it is, and what it printed.
    pub account: String,
}

pub fn for_agent(record: &Record) -> String {
    let tests = failing_tests(record);
    let mut blocks = vec![summary(record)];
    blocks.extend(tests.iter().take(SHOWN_TESTS).map(|test| test.account.clone()));
    if let Some(rest) = tests.get(SHOWN_TESTS..).filter(|rest| !rest.is_empty()) {
        let names: Vec<_> = rest.iter().map(|test| test.name.clone()).collect();
        blocks.push(format!("Also failing: {}.", one_line(&text::some_of(&names))));
    }
    if let Some(leader) = record.leader() {
        let own = differences(record).into_iter();
        let own = own.filter(|(attack, _)| attack.versions() == (Row::Snapshot, leader.id.into()));
        let lines = own.map(|(_, difference)| difference.examples()[0].shortened(VALUE_CHARS).to_string());
        blocks.extend(list(&format!("What else {} changes:", leader.id), lines));
        if leader.id.author != PATCH_FILE_AUTHOR {
            let patch = diff(&leader.patch, PATCH_BYTES);
            blocks.push(format!("The patch {}, which has not been applied:\n{patch}", leader.id));
        }
    }
    let unnoticed = record.examination.iter().flat_map(|examination| &examination.unnoticed);
    blocks.extend(list("No test notices if you:", unnoticed.map(|line| line.recipe.clone())));
    blocks.push(format!("No file has been written. All of it: rdebate show {}", record.id));
    blocks.join("\n\n")
}

/// The gravest come first.
pub fn failing_tests(record: &Record) -> Vec<FailingTest<'_>> {
    let mut tests = Vec::new();
    let complaint = record.baseline.as_ref().filter(|baseline| !baseline.nothing_fails);
    if let Some((complaint, trial)) = complaint.zip(record.baseline_trial())
        && (record.review.is_some() || record.leader().is_none())
    {
        tests.extend(users_tests(Row::Snapshot, trial, |name| complaint.failing.iter().any(|it| it == name)));
    }
    tests.extend(raised(record).into_iter().filter_map(|attack| failure_of(record, Row::Snapshot, attack)));

    // What a seat's patch fell to is of no more use once another patch stands.
    let is_settled = !record.survivors().is_empty();
    let fallen = record.candidates.iter().filter(|it| it.id.author == PATCH_FILE_AUTHOR || !is_settled);
    for candidate in fallen {
        let trial = record.trial(candidate.id, Column::YourTests);
        if let Some(trial) = trial.filter(|trial| trial.status != Status::Passed) {
            tests.extend(users_tests(candidate.id.into(), trial, |_| true));
        }
        let attacks = record.felled_by(candidate).into_iter();
        tests.extend(attacks.filter_map(|attack| failure_of(record, candidate.id.into(), attack)));
    }
    tests
}

fn users_tests<'a>(row: Row, trial: &Trial, counts: impl Fn(&str) -> bool) -> Vec<FailingTest<'a>> {
    let subject = name_of(row);
    let test = |name: &str, output: String| FailingTest {
        row,
        attack: None,
        name: name.into(),
        account: format!("{subject} fails {}:\n{}", one_line(name), quote(&output, None)),
    };
    let told = trial.failures.iter().filter(|it| counts(&it.test) && !it.message.trim().is_empty());
    let told: Vec<_> = told
        .map(|failure| test(&failure.test, text::head_and_tail(&text::plain(&failure.message), OUTPUT_BYTES)))
        .collect();
    if told.is_empty() {
        return vec![test(
            "the test command",
            format!("{}\n{}", trial.summary, trial.error(2 * OUTPUT_BYTES)),
        )];
    }
    told
}

fn failure_of<'a>(record: &Record, row: Row, attack: &'a Attack) -> Option<FailingTest<'a>> {
    let trial = record.trial(row, attack.id)?;
    let subject = name_of(row);
    let grade = attack.severity.map(|severity| format!(" ({severity})")).unwrap_or_default();
    let about = match &attack.difference {
        Some(difference) => {
            let example = difference.examples()[0].shortened(VALUE_CHARS);
            let place = place(&difference.place).map(|place| format!("  ({place})"));
            format!(
                "{subject} differs from the old, {}{grade}: {example}{}",
                attack.id,
                place.unwrap_or_default()
            )
        }
        None => {
            format!("{subject} fails {}{grade}: {}", attack.id, attack.claim.as_deref().unwrap_or_default())
        }
    };
    let mut lines = vec![one_line(&about)];
    lines.extend(ruling(attack).map(|ruling| format!("It is {}", one_line(&ruling))));
    lines.extend((attack.author != PATCH_FILE_AUTHOR).then(|| diff(&attack.patch, TEST_BYTES)));
    lines.push(quote(&trial.error(OUTPUT_BYTES), None));
    Some(FailingTest { row, attack: Some(attack), name: attack.id.to_string(), account: lines.join("\n") })
}

fn name_of(row: Row) -> String {
    row.candidate().map_or("The code".into(), |id| id.to_string())
}

fn diff(patch: &Patch, bytes: usize) -> String {
    quote(&text::head_and_tail(&text::plain(&repo::text_diff(patch)), bytes), Some("diff"))
}

fn list(title: &str, lines: impl Iterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = lines.take(SHOWN_LINES).map(|line| format!("- {}", one_line(&line))).collect();
    (!lines.is_empty()).then(|| format!("{title}\n{}", lines.join("\n")))
}
