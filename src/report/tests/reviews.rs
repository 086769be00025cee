//! Findings and differences in each form, from records that are built here.

use pulldown_cmark::{Options, Parser, Tag};
use serde_json::{Value, json};

use crate::record::{
    Arbiter, Attack, AttackId, AttackState, Baseline, Candidate, CandidateId, Cell, Change, Column,
    Comparison, ComparisonCounts, DIFFERENCE_AUTHOR, Difference, DifferenceExample, DifferenceKind,
    DifferencePlace, Examination, File, Mode, Patch, Record, Review, ReviewTerms, Row, Severity, Size,
    Status, Trial, UnnoticedLine,
};
use crate::report;

const PATH: &str = "lib/the parser.js";

fn patch(path: &str, before: Option<&str>, after: &str) -> Patch {
    let file = |text: &str| File::new(text.as_bytes(), Mode::Regular);
    Patch { files: [(path.into(), Change { before: before.map(file), after: Some(file(after)) })].into() }
}

fn attack(number: usize, state: AttackState) -> Attack {
    Attack {
        id: AttackId(number),
        author: 'A',
        round: 0,
        turn: None,
        target: None,
        rival: None,
        claim: Some(format!("claim {number}")),
        basis: None,
        severity: None,
        patch: patch(&format!("test/{number}.js"), None, &format!("check({number})")),
        state,
        reason: None,
        ruled_by: None,
        call: None,
        difference: None,
        merged_into: None,
    }
}

fn difference(number: usize, kind: DifferenceKind, [call, before, after]: [&str; 3]) -> Attack {
    let place = DifferencePlace { path: PATH.into(), line: 2, function: "parse".into() };
    let [call, before, after] = [call, before, after].map(String::from);
    let difference = Difference { kind, place, call, before, after, others: Vec::new() };
    Attack { author: DIFFERENCE_AUTHOR, difference: Some(difference), ..attack(number, AttackState::Open) }
}

/// Each attack fails with the change and passes without it.
fn review(attacks: Vec<Attack>) -> Record {
    let change = patch("CHANGES.md", None, "new\n").then(&patch(PATH, Some("a\nb\nc\n"), "a\nb\nC\n"));
    let failed = Trial { output: "3 is not 2".into(), ..Trial::new(Status::Failed, "1 test failed") };
    let trials = |attack: &Attack| {
        let passed = Trial::new(Status::Passed, "1 passed");
        [
            (Cell::new(Row::Snapshot, attack.id), failed.clone()),
            (Cell::new(Row::BeforeChange, attack.id), passed),
        ]
    };
    Record {
        id: "ID".into(),
        review: Some(Review {
            title: "HEAD".into(),
            change,
            messages: Vec::new(),
            terms: ReviewTerms::default(),
        }),
        baseline: Some(Baseline { nothing_fails: true, ..Baseline::default() }),
        matrix: attacks.iter().flat_map(trials).collect(),
        attacks,
        ..Record::default()
    }
}

fn full_review() -> Record {
    let graded =
        |number, severity| Attack { severity: Some(severity), ..attack(number, AttackState::Standing) };
    let mut throws =
        difference(2, DifferenceKind::NowThrows, [r#"parse("a[]")"#, "{a: []}", "throws RangeError"]);
    let other =
        DifferenceExample { call: "parse(\"[]\")".into(), before: "{}".into(), after: "throws".into() };
    throws.difference.as_mut().unwrap().others.push(other);
    let meant = difference(3, DifferenceKind::OtherValue, ["parse(1)", "1", "2"]);
    let long = ["old", "new"].map(|word| word.repeat(20));
    let mut record = review(vec![
        difference(1, DifferenceKind::ChangedExpectation, ["keeps dots", "passes", "fails"]),
        throws,
        Attack { state: AttackState::Struck, ruled_by: Some(Arbiter::User), ..meant },
        graded(4, Severity::Low),
        graded(5, Severity::High),
        Attack { merged_into: Some(AttackId(5)), ..graded(6, Severity::Medium) },
        difference(7, DifferenceKind::OtherValue, ["parse(7)", &long[0], &long[1]]),
        Attack { state: AttackState::Broken, ..difference(8, DifferenceKind::OtherValue, ["f()", "1", "2"]) },
    ]);
    let counts = ComparisonCounts {
        functions: vec!["parse".into()],
        unreached: vec!["merge".into()],
        recorded_calls: 12,
        inputs_tried: 900,
        unrecordable: 1,
        hung: 2,
        unstable: 3,
        dropped_calls: 4,
    };
    record.comparisons.push(Comparison { old: Row::BeforeChange, new: Row::Snapshot, counts });
    let line = UnnoticedLine { path: PATH.into(), line: 3, recipe: "delete line 3 of the parser".into() };
    record.examination = Some(Examination {
        old_tests: 5,
        mutants_tried: 6,
        mutants_noticed: 5,
        unnoticed: vec![line],
        meant_earlier: 1,
    });
    record
}

fn column(objects: &Value, pointer: &str) -> Value {
    objects
        .as_array()
        .unwrap()
        .iter()
        .map(|object| object.pointer(pointer).cloned().unwrap_or_default())
        .collect()
}

#[test]
fn text_has_the_gravest_cause_first_and_says_what_was_lost() {
    let record = full_review();
    insta::assert_snapshot!(report::lists(&record), @r#"
    Findings
      T5 (high)  claim 5
          before  it passes without the change
          with    T6: claim 6
          rerun   rdebate rerun ID T5
          | 3 is not 2
      T4 (low)   claim 4
          before  it passes without the change
          rerun   rdebate rerun ID T4
          | 3 is not 2

    Differences, most suspicious first
      T2  parse("a[]")  was {a: []}  now throws RangeError
          also    parse("[]")  was {}  now throws
          at      lib/the parser.js:2, in parse
      T7  parse(7)
            was oldoldoldoldoldoldoldoldoldoldoldoldoldoldoldoldoldoldoldold
            now newnewnewnewnewnewnewnewnewnewnewnewnewnewnewnewnewnewnewnew
          at      lib/the parser.js:2, in parse

    Changed expectations
      T1  keeps dots  was passes  now fails
          at      lib/the parser.js:2, in parse

    Ruled meant
      T3  parse(1)  was 1  now 2
          ruling  meant, you ruled

    No test notices if you
      delete line 3 of the parser

    Compared
      functions    parse
      inputs       900 on both versions, from 12 calls that your tests make
      not reached  merge
      lost         1 call that could not be recorded, 4 calls from tests that make too many, 2 inputs that hung, 3 inputs with unstable results
      old tests    5 on the new code
      mistakes     your tests notice 5 of 6 made on purpose
      left out     1 difference that you ruled meant earlier
    "#);
    let raised: Vec<_> = report::raised(&record).iter().map(|attack| attack.id.0).collect();
    assert_eq!(raised, [5, 6, 4, 1, 2, 7]);
}

#[test]
fn json_has_each_difference_with_its_test_and_ruling() {
    let result = report::json(&full_review());
    let differences = &result["differences"];
    assert_eq!(column(differences, "/test"), json!(["T1", "T2", "T7", "T3"]));
    assert_eq!(column(differences, "/ruling"), json!(["open", "open", "open", "meant"]));
    assert_eq!(
        ["call", "before", "after"].map(|field| &differences[1][field]),
        [r#"parse("a[]")"#, "{a: []}", "throws RangeError"]
    );
    assert_eq!(column(&result["findings"], "/severity"), json!(["high", "low"]));
    assert_eq!(column(&result["findings"], "/same_cause"), json!([["T6"], []]));
    assert_eq!(result["comparisons"][0]["hung"], 2);
}

#[test]
fn sarif_gives_each_result_a_rule_a_level_and_a_place() {
    let log = report::sarif(&full_review());
    let results = &log["runs"][0]["results"];
    let rules = ["finding", "finding", "changed-expectation", "difference", "difference", "unnoticed-line"];
    assert_eq!(column(results, "/ruleId"), json!(rules));
    let declared = column(&log["runs"][0]["tool"]["driver"]["rules"], "/id");
    assert!(rules.iter().all(|rule| declared.as_array().unwrap().contains(&json!(rule))));
    assert_eq!(column(results, "/level"), json!(["error", "note", "warning", "warning", "warning", "note"]));
    let place = |field| column(results, &format!("/locations/0/physicalLocation/{field}"));
    assert_eq!(place("artifactLocation/uri"), json!(vec!["lib/the%20parser.js"; 6]));
    assert_eq!(place("region/startLine"), json!([3, 3, 2, 2, 2, 3]));
    let text = results[3]["message"]["text"].as_str().unwrap();
    assert!(text.starts_with(r#"parse("a[]")  was {{a: []}}  now throws RangeError"#), "{text}");
}

#[test]
fn a_finding_is_placed_at_the_changed_files_line_that_its_failure_names() {
    for output in ["at f (/tree/lib/the parser.js:2:9)", "File \"lib/the parser.js\", line 2, in f"] {
        let mut record = review(vec![attack(1, AttackState::Standing)]);
        record.matrix.get_mut(&Cell::new(Row::Snapshot, AttackId(1))).unwrap().output = output.into();
        let location = &report::sarif(&record)["runs"][0]["results"][0]["locations"][0];
        assert_eq!(location["physicalLocation"]["region"]["startLine"], 2, "{output}");
    }
}

#[test]
fn a_fingerprint_outlasts_a_move_and_a_new_number_and_tells_calls_apart() {
    let fingerprints = |attacks| {
        let results = &report::sarif(&review(attacks))["runs"][0]["results"];
        column(results, "/partialFingerprints/primaryLocationLineHash")
    };
    let of = |number, call| difference(number, DifferenceKind::OtherValue, [call, "1", "2"]);
    let first = fingerprints(vec![of(1, "f(1)"), of(2, "f(2)"), of(3, "f(2)")]);
    let mut moved = of(9, "f(2)");
    moved.difference.as_mut().unwrap().place.line = 70;
    assert_eq!(fingerprints(vec![moved])[0], first[1]);
    assert!(first[0] != first[1] && first[1] != first[2], "{first}");
}

#[test]
fn values_stay_text_in_a_terminal_in_markdown_and_in_sarif() {
    let value = "\x1b]0;x\x07` ``` <img src=x> [a](http://b) @all |\n\n# Heading\r\u{202e}";
    let mut attacks =
        vec![difference(1, DifferenceKind::OtherValue, [value; 3]), attack(2, AttackState::Standing)];
    attacks[0].difference.as_mut().unwrap().place.function = value.into();
    attacks[1].claim = Some(value.into());
    let mut record = review(attacks);
    record.matrix.values_mut().for_each(|trial| trial.output = format!("```\n{value}"));

    let text = report::text(&record);
    assert!(!text.contains(['\x1b', '\x07', '\r', '\u{202e}']) && !text.contains("\n# Heading"), "{text}");
    let markdown = report::markdown(&record);
    let mut is_in_code = false;
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        use pulldown_cmark::Event::{End, Html, InlineHtml, Start, Text};
        match event {
            Start(Tag::CodeBlock(_)) => is_in_code = true,
            End(_) => is_in_code = false,
            Text(words) | Html(words) | InlineHtml(words) if !is_in_code => {
                assert!(
                    !["img", "http", "@all", "Heading"].iter().any(|part| words.contains(part)),
                    "{markdown}"
                )
            }
            _ => {}
        }
    }
    let sarif = report::sarif(&record).to_string();
    assert!(sarif.contains("@all") && !sarif.contains("](") && !sarif.contains("\\u001b"), "{sarif}");
}

#[test]
fn a_debate_lists_what_else_its_survivors_change() {
    let [first, second, fallen] = ["A1", "B1", "C1"].map(|id| id.parse::<CandidateId>().unwrap());
    let mut record = Record::default();
    for (id, status) in [(first, Status::Passed), (second, Status::Passed), (fallen, Status::Failed)] {
        record.candidates.push(Candidate {
            id,
            votes: vec![id.author],
            round: 0,
            turn: None,
            claim: None,
            patch: Patch::default(),
            size: Size::default(),
            held: None,
            fetches: false,
            veto: None,
        });
        record.matrix.insert(Cell::new(id, Column::YourTests), Trial::new(status, ""));
    }
    for (number, target, rival) in [(1, first, None), (2, first, Some(second)), (3, fallen, None)] {
        let attack = difference(number, DifferenceKind::OtherValue, [&format!("f({number})"), "0", "1"]);
        record.attacks.push(Attack { target: Some(target), rival, ..attack });
    }
    insta::assert_snapshot!(report::lists(&record), @"
    What else A1 changes
      T1  f(1)  was 0  now 1

    Where B1 (was) and A1 (now) differ
      T2  f(2)  was 0  now 1
    ");
}
