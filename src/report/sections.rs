//! The lists of a result: findings, differences, and how far the comparison went. Text and Markdown lay them out.

use super::findings::{self, differences, is_of_change, unruled};
use crate::record::{
    Arbiter, Attack, AttackState, ComparisonCounts, DIFFERENCE_AUTHOR, DifferenceExample, DifferenceKind,
    DifferencePlace, DifferenceRuling, Record, Row,
};
use crate::text::{counted, some_of};

const VALUE_CHARS: usize = 240;

pub(super) struct ResultSection {
    /// In rdebate's own words.
    pub title: String,
    pub entries: Vec<ResultEntry>,
}

pub(super) struct ResultEntry {
    /// In rdebate's own words, such as `T1 (high)`.
    pub name: String,
    pub head: Phrase,
    pub facts: Vec<(&'static str, Phrase)>,
    /// What a test printed.
    pub failure: String,
}

/// Text that may come from a seat, a test or the repo.
pub(super) enum Phrase {
    Words(String),
    Example(DifferenceExample),
}

impl ResultEntry {
    fn new(name: impl ToString, words: impl Into<String>) -> Self {
        let head = Phrase::Words(words.into());
        Self { name: name.to_string(), head, facts: Vec::new(), failure: String::new() }
    }

    fn tell(&mut self, label: &'static str, words: Option<impl Into<String>>) {
        self.facts.extend(words.map(|words| (label, Phrase::Words(words.into()))));
    }
}

/// The sections that have something to say.
pub(super) fn sections(record: &Record) -> Vec<ResultSection> {
    let mut all = vec![section("Findings", finding_entries(record))];
    if record.review.is_some() {
        all.extend(of_change(record));
    }
    all.extend(of_survivors(record));
    all.retain(|section| !section.entries.is_empty());
    all
}

fn section(title: impl Into<String>, entries: impl IntoIterator<Item = ResultEntry>) -> ResultSection {
    ResultSection { title: title.into(), entries: entries.into_iter().collect() }
}

fn finding_entries(record: &Record) -> Vec<ResultEntry> {
    let yours = findings::broken_tests(record).map(|tests| {
        let mut entry = ResultEntry { failure: tests.failure, ..ResultEntry::new("Your tests", tests.names) };
        entry.tell("rerun", Some(tests.command));
        entry
    });
    let causes = record.merged_findings().into_iter().map(|(finding, others)| {
        let mut entry = attack_entry(finding);
        entry.name.extend(finding.severity.map(|severity| format!(" ({severity})")));
        if finding.difference.is_none() {
            entry.tell("before", findings::without_the_change(record, finding));
            entry.failure = findings::failure(record, finding);
        }
        for other in others {
            let words = match headline(other) {
                Phrase::Words(words) => words,
                Phrase::Example(example) => example.to_string(),
            };
            entry.tell("with", Some(format!("{}: {words}", other.id)));
        }
        entry.tell("rerun", Some(findings::rerun_command(record, finding)));
        entry
    });
    yours.into_iter().chain(causes).collect()
}

fn of_change(record: &Record) -> [ResultSection; 6] {
    let unruled = unruled(record);
    let open = |of_expectations: bool| {
        let fitting = unruled.iter().filter(move |(_, difference)| {
            (difference.kind == DifferenceKind::ChangedExpectation) == of_expectations
        });
        fitting.map(|(attack, _)| attack_entry(attack))
    };
    let meant = differences(record).into_iter().map(|(attack, _)| attack);
    let meant = meant.filter(|attack| is_of_change(attack) && attack.ruling() == DifferenceRuling::Meant);
    let unnoticed = record.examination.iter().flat_map(|examination| &examination.unnoticed);
    [
        section("Differences, most suspicious first", open(false)),
        section("Changed expectations", open(true)),
        section("Ruled meant", meant.map(brief_entry)),
        section("No test notices if you", unnoticed.map(|line| ResultEntry::new("", &line.recipe))),
        section(
            "Notes, which no test backs",
            record.notes.iter().map(|note| ResultEntry::new(note.seat, &note.text)),
        ),
        section("Compared", extent(record).into_iter().map(|(label, words)| ResultEntry::new(label, words))),
    ]
}

/// What each survivor changes, against the snapshot and against each rival.
fn of_survivors(record: &Record) -> Vec<ResultSection> {
    let survivors = record.survivors();
    let survivors = || survivors.iter().map(|survivor| Row::from(survivor.id));
    let all = differences(record);
    let pairs =
        survivors().flat_map(|new| [Row::Snapshot].into_iter().chain(survivors()).map(move |old| (old, new)));
    let between = |(old, new)| {
        let title = match old {
            Row::Snapshot => format!("What else {new} changes"),
            _ => format!("Where {old} (was) and {new} (now) differ"),
        };
        let own = all.iter().filter(|(attack, _)| attack.versions() == (old, new));
        section(title, own.map(|(attack, _)| brief_entry(attack)))
    };
    pairs.map(between).collect()
}

fn headline(attack: &Attack) -> Phrase {
    match (&attack.difference, &attack.claim) {
        (Some(difference), _) => example(&difference.examples()[0]),
        (None, Some(claim)) => Phrase::Words(claim.clone()),
        (None, None) => Phrase::Words(attack.patch.files.keys().cloned().collect::<Vec<_>>().join(", ")),
    }
}

fn example(example: &DifferenceExample) -> Phrase {
    Phrase::Example(example.shortened(VALUE_CHARS))
}

fn brief_entry(attack: &Attack) -> ResultEntry {
    let mut entry = ResultEntry { head: headline(attack), ..ResultEntry::new(attack.id, "") };
    entry.tell("ruling", ruling(attack));
    entry
}

fn attack_entry(attack: &Attack) -> ResultEntry {
    let mut entry = ResultEntry { head: headline(attack), ..ResultEntry::new(attack.id, "") };
    if let Some(difference) = &attack.difference {
        entry.facts.extend(difference.others.iter().map(|other| ("also", example(other))));
        entry.tell("at", place(&difference.place));
    }
    if attack.author != DIFFERENCE_AUTHOR {
        entry.tell("claim", attack.difference.as_ref().and(attack.claim.as_ref()));
        entry.tell("basis", attack.basis.as_ref());
    }
    entry.tell("ruling", ruling(attack));
    entry
}

/// Who has said what of the attack, unless no one has.
pub fn ruling(attack: &Attack) -> Option<String> {
    let is_spoken = attack.reason.is_some() || !matches!(attack.ruled_by, Some(Arbiter::Rules) | None);
    (is_spoken && attack.state != AttackState::Open).then(|| attack.status_in_full())
}

/// Such as `lib/parse.js:42, in parse`.
pub fn place(DifferencePlace { path, line, function }: &DifferencePlace) -> Option<String> {
    let line = if *line == 0 { String::new() } else { format!(":{line}") };
    let function = if function.is_empty() { String::new() } else { format!(", in {function}") };
    (!path.is_empty()).then(|| format!("{path}{line}{function}"))
}

/// How far a review has compared its change with the code before it, and what it lost on the way: labels and words.
pub fn extent(record: &Record) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if let Some(counts) = record.comparison_of_change() {
        let inputs = (counts.inputs_tried > 0).then(|| {
            let calls = counted(counts.recorded_calls, "call");
            format!("{} on both versions, from {calls} that your tests make", counts.inputs_tried)
        });
        lines.extend([
            ("functions", some_of(&counts.functions)),
            ("inputs", inputs.unwrap_or_default()),
            ("not reached", some_of(&counts.unreached)),
            ("lost", losses(counts)),
        ]);
    }
    if let Some(found) = &record.examination {
        let if_any = |count: usize, words: String| if count > 0 { words } else { String::new() };
        let mutants =
            format!("your tests notice {} of {} made on purpose", found.mutants_noticed, found.mutants_tried);
        let meant = format!("{} that you ruled meant earlier", counted(found.meant_earlier, "difference"));
        lines.extend([
            ("old tests", if_any(found.old_tests, format!("{} on the new code", found.old_tests))),
            ("mistakes", if_any(found.mutants_tried, mutants)),
            ("left out", if_any(found.meant_earlier, meant)),
        ]);
    }
    lines.retain(|(_, words)| !words.is_empty());
    lines
}

fn losses(counts: &ComparisonCounts) -> String {
    let losses = [
        (counts.unrecordable, "call", "that could not be recorded"),
        (counts.dropped_calls, "call", "from tests that make too many"),
        (counts.hung, "input", "that hung"),
        (counts.unstable, "input", "with unstable results"),
    ];
    let losses = losses.iter().filter(|(count, ..)| *count > 0);
    losses.map(|(count, noun, why)| format!("{} {why}", counted(*count, noun))).collect::<Vec<_>>().join(", ")
}
