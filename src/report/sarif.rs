//! A review as SARIF 2.1.0, for code scanning.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::findings::{self, unruled};
use super::progress::one_line;
use super::sections::ruling;
use crate::record::{Attack, Change, DifferenceKind, Outcome, Pin, Record, Severity, UnnoticedLine, sha256};
use crate::syntax::Language;
use crate::{tamper, text};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const VALUE_CHARS: usize = 240;
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

struct SarifRule {
    id: &'static str,
    title: &'static str,
    help: &'static str,
}

const FAILING_TESTS: SarifRule = SarifRule {
    id: "failing-tests",
    title: "The change breaks the project's tests",
    help: "These tests pass without the change and fail with it.",
};
const FINDING: SarifRule = SarifRule {
    id: "finding",
    title: "A test shows a fault in the change",
    help: "A reviewer wrote a test that the changed code fails. The place is inferred from the failure and the change.",
};
const DIFFERENCE: SarifRule = SarifRule {
    id: "difference",
    title: "A call behaves differently after the change",
    help: "The same call ran on the old and the new code, and gave different results. That is a fault unless it is meant.",
};
const CHANGED_EXPECTATION: SarifRule = SarifRule {
    id: "changed-expectation",
    title: "A test's old form fails after the change",
    help: "The change edits, skips or deletes a test, whose old form the new code fails.",
};
const UNNOTICED_LINE: SarifRule = SarifRule {
    id: "unnoticed-line",
    title: "No test notices a mistake in a changed line",
    help: "The line was made wrong on purpose, and the tests still passed. Add a test that depends on it.",
};
const RULES: [&SarifRule; 5] = [&FAILING_TESTS, &FINDING, &DIFFERENCE, &CHANGED_EXPECTATION, &UNNOTICED_LINE];

struct SarifResult {
    rule: &'static SarifRule,
    level: &'static str,
    lines: Vec<String>,
    place: Option<Pin>,
    /// What stays the same when lines move, or the review is held again.
    identity: String,
    properties: Value,
}

pub fn sarif(record: &Record) -> Value {
    let faults = record.merged_findings().into_iter().map(|(finding, others)| {
        let level = match finding.gravity() {
            Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low => "note",
        };
        of_attack(record, finding, &others, level)
    });
    let open = unruled(record).into_iter().map(|(attack, _)| of_attack(record, attack, &[], "warning"));
    let unnoticed = record.examination.iter().flat_map(|examination| &examination.unnoticed);
    let unnoticed = unnoticed.map(|line| of_unnoticed(record, line));
    let mut seen = HashMap::new();
    let results = of_broken_tests(record).into_iter().chain(faults).chain(open).chain(unnoticed);
    let results: Vec<_> = results.map(|result| result.json(&mut seen)).collect();

    let verdict = record.verdict.as_ref();
    let problems = verdict.and_then(|verdict| verdict.problem.as_ref()).map(|problem| &problem.cause);
    let problems =
        problems.map(|cause| json!({ "level": "error", "message": message(std::slice::from_ref(cause)) }));
    let driver = json!({ "name": "rdebate", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(SarifRule::json) });
    let invocation = json!({
        "executionSuccessful": verdict.is_some_and(|verdict| verdict.outcome != Outcome::Stopped),
        "toolExecutionNotifications": Vec::from_iter(problems),
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "invocations": [invocation],
            "results": results,
            "properties": { "id": record.id, "outcome": verdict.map(|verdict| verdict.outcome) },
        }],
    })
}

fn of_broken_tests(record: &Record) -> Option<SarifResult> {
    let tests = findings::broken_tests(record)?;
    Some(SarifResult {
        rule: &FAILING_TESTS,
        level: "error",
        lines: vec![format!("The change fails: {}", tests.names)],
        place: likeliest_place(record, &tests.failure),
        identity: tests.names,
        properties: json!({ "rerun": tests.command }),
    })
}

/// `others` are the findings with the same cause.
fn of_attack(record: &Record, attack: &Attack, others: &[&Attack], level: &'static str) -> SarifResult {
    let all = || [attack].into_iter().chain(others.iter().copied());
    let mut lines: Vec<_> = all().flat_map(claims).collect();
    lines.extend(ruling(attack).map(|ruling| format!("Ruling: {ruling}")));
    let files = attack.patch.files.values().filter_map(|change| change.after.as_ref());
    let source: String = files.map(|file| text::decode(&file.bytes)).collect();
    let known = all().filter_map(|each| each.difference.as_ref()).map(|difference| &difference.place);
    let known = known.filter(|place| !place.path.is_empty() && !is_deleted(record, &place.path));
    let place = known.map(|place| Pin { path: place.path.clone(), line: place.line }).next();
    let place =
        place.or_else(|| likeliest_place(record, &(findings::failure(record, attack) + "\n" + &source)));
    let (rule, identity) = match &attack.difference {
        Some(difference) => {
            let is_expectation = difference.kind == DifferenceKind::ChangedExpectation;
            let identity = format!("{:?}", (&difference.place.path, &difference.call));
            (if is_expectation { &CHANGED_EXPECTATION } else { &DIFFERENCE }, identity)
        }
        None => (&FINDING, source),
    };
    let rerun = findings::rerun_command(record, attack);
    let properties = json!({ "test": attack.id, "severity": attack.severity, "rerun": rerun });
    SarifResult { rule, level, lines, place, identity, properties }
}

fn claims(attack: &Attack) -> Vec<String> {
    match (&attack.difference, &attack.claim) {
        (Some(difference), _) => {
            difference.examples().iter().map(|example| example.shortened(VALUE_CHARS).to_string()).collect()
        }
        (None, Some(claim)) => vec![claim.clone()],
        (None, None) => vec![format!("The change fails {}", attack.id)],
    }
}

fn of_unnoticed(record: &Record, UnnoticedLine { path, line, recipe }: &UnnoticedLine) -> SarifResult {
    let code = change_of(record, path).and_then(|change| change.after.as_ref()).and_then(|file| {
        Some(text::decode(&file.bytes).lines().nth(line.checked_sub(1)?)?.trim().to_owned())
    });
    SarifResult {
        rule: &UNNOTICED_LINE,
        level: "note",
        lines: vec![format!("No test notices if you {recipe}.")],
        place: Some(Pin { path: path.clone(), line: *line }),
        identity: format!("{:?}", (path, code)),
        properties: json!({}),
    }
}

fn change_of<'a>(record: &'a Record, path: &str) -> Option<&'a Change> {
    record.review.as_ref()?.change.files.get(path)
}

fn is_deleted(record: &Record, path: &str) -> bool {
    change_of(record, path).is_some_and(|change| change.after.is_none())
}

/// Code scanning shows only results that have a place. This is the changed file that `clues` point to most clearly:
/// at the line that they name, or else at its first changed line.
fn likeliest_place(record: &Record, clues: &str) -> Option<Pin> {
    let named_line = |path: &str| {
        let name = regex::escape(path.rsplit('/').next()?);
        let found = regex::Regex::new(&format!(r#"\b{name}(?::|", line )(\d+)"#)).ok()?.captures(clues)?;
        found[1].parse::<usize>().ok()
    };
    let (path, change) = record.review.as_ref()?.change.files.iter().min_by_key(|(path, change)| {
        (
            change.after.is_none(),
            tamper::is_test(path),
            named_line(path).is_none(),
            Language::of(path).is_none(),
            !text::mentions(clues, text::module_name(path)),
        )
    })?;
    Some(Pin { path: path.clone(), line: named_line(path).unwrap_or_else(|| first_changed_line(change)) })
}

fn first_changed_line(change: &Change) -> usize {
    let [old, new] = [&change.before, &change.after]
        .map(|file| file.as_ref().map_or(&[][..], |file| &file.bytes).split_inclusive(|byte| *byte == b'\n'));
    let last = new.clone().count();
    (old.zip(new).take_while(|(old, new)| old == new).count() + 1).min(last)
}

/// In SARIF's plain text, braces mark an argument and `[text](target)` is a link.
fn message(lines: &[String]) -> Value {
    let text = lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n");
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", r"]\(") })
}

impl SarifRule {
    fn json(&self) -> Value {
        json!({
            "id": self.id,
            "shortDescription": { "text": self.title },
            "fullDescription": { "text": self.help },
            "help": { "text": self.help },
        })
    }
}

impl SarifResult {
    /// `seen` counts the results so far by their hash, so that equal ones stay apart.
    fn json(self, seen: &mut HashMap<String, usize>) -> Value {
        let hash = sha256(format!("{} {}", self.rule.id, self.identity).as_bytes())[..16].to_owned();
        let count = seen.entry(hash.clone()).or_default();
        *count += 1;
        let location = self.place.map(|Pin { path, line }| {
            let uri = utf8_percent_encode(&path, ESCAPED_IN_PATHS).to_string();
            json!({ "physicalLocation": {
                "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" },
                "region": { "startLine": line.max(1) },
            } })
        });
        json!({
            "ruleId": self.rule.id,
            "level": self.level,
            "message": message(&self.lines),
            "locations": Vec::from_iter(location),
            // GitHub reads no other fingerprint than this one.
            "partialFingerprints": { "primaryLocationLineHash": format!("{hash}:{count}") },
            "properties": self.properties,
        })
    }
}
