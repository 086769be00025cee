//! The readers, on output that no tool need be installed for.

use proptest::prelude::*;

use super::super::crates::Crates;
use super::super::job::OutputReader;
use super::super::libtest::Libtest;
use super::super::runners::{ctest, go};
use super::super::tally::{ReportState, Tally};
use super::super::tap::Tap;
use super::super::{TestState, junit};
use super::marked;

fn read(mut reader: impl OutputReader, output: &str) -> Tally {
    output.lines().for_each(|line| reader.line(line));
    reader.finish()
}

#[track_caller]
fn check(tally: Tally, report: ReportState, tests: &str) {
    assert_eq!((tally.report, &*marked(&tally.tests).join(", ")), (report, tests));
}

#[test]
fn tap_has_subtests_directives_and_lines_that_are_not_results() {
    let output = "TAP version 14\n# Subtest: outer\n    ok 1 - inner\n    not ok 2 - inner # todo soon\n    1..2\n\
                  ok 1 - outer # time=3ms\nok 7 - printed\nok\nnot ok 2 - issue \\# skip\n  ---\n  output: |\n    \
                  ok 3 - quoted\n  ...\nok 3 # SKIP\n1..3\n";
    let tests = "-issue \\# skip, +outer, +outer > inner, ~outer > inner #2, ~test";
    check(read(Tap::default(), output), ReportState::Whole, tests);
}

#[test]
fn tap_streams_follow_one_another_and_each_must_meet_its_plan() {
    check(read(Tap::default(), "1..1\nok 1 a\nok 1 a\n1..1\n"), ReportState::Whole, "+a, +a #2");
    check(read(Tap::default(), "1..1\nok 1 a\n1..2\nok 1 b\n"), ReportState::Cut, "+a, +b");
    check(read(Tap::default(), "TAP version 13\n# one\nok 1 equal\n# two\n"), ReportState::Cut, "+one, -two");
    check(read(Tap::default(), "ok 1 not announced\n"), ReportState::Missing, "");
}

#[test]
fn libtest_numbers_doctests_by_order_and_sees_past_noise() {
    let output = "running 2 tests\ntest a ... noise\ntest b ... noise\ntest result: ok. 9 passed; 0 failed; 0 ignored; 0 \n\
                  failures:\n    b\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n   Doc-tests x\n\
                  running 2 tests\ntest src/lib.rs - f (line 10) - compile fail ... FAILED\n\
                  test src/lib.rs - f (line 9) ... ok\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured";
    let tests = "+a, -b, +src/lib.rs - f, -src/lib.rs - f #2";
    check(read(Libtest::overheard(&Crates::default(), ""), output), ReportState::Whole, tests);
}

#[test]
fn junit_survives_control_characters_and_refuses_deep_nesting() {
    let parse = |xml: &str| {
        let mut tally = Tally::default();
        junit::parse(xml, &mut tally, junit::add_case);
        tally
    };
    let xml = "\r\n<?xml version='1.0'?><testsuites><testsuite name='s'><testcase name='a&amp;b'><skipped/></testcase>\
               <testcase name='c'><system-out><![CDATA[\x1b<testcase name='printed'/>]]></system-out></testcase>\
               <testcase classname='K' name='initializationError'><error/></testcase></testsuite></testsuites>";
    check(parse(xml), ReportState::Whole, "!K, ~s#a&b, +s#c");
    check(parse(&"<testsuite a='/>'>".repeat(100_000)), ReportState::Cut, "");
}

#[test]
fn a_long_message_keeps_both_its_ends() {
    let mut tally = Tally::default();
    tally.set("a", TestState::Failed, "first");
    (0..50_000).for_each(|_| tally.explain("a", "é noise"));
    tally.explain("a", "last");
    let message = &tally.tests["a"].message;
    assert!(message.len() < 9000 && message.starts_with("first") && message.ends_with("last"));
}

const PIECES: &str = "(ok |not ok |1\\.\\.|[012]|99999999999999999999|    |  ---|# |SKIP|Subtest: |TAP version 13|é|\n|\n\
    |running 1 test|test | \\.\\.\\. |FAILED|failures:|     Running a \\(b\\)|   Doc-tests |=== RUN   |--- PASS: |FAIL\t\
    |Test project |1/1 Test #1: | sec|<testsuite>|<testcase |/>|'){0,40}";

fn read_as_every_format(output: &str) -> [Tally; 7] {
    let mut xml = Tally::default();
    junit::parse(output, &mut xml, junit::add_case);
    [
        xml,
        read(Tap::default(), output),
        read(Tap::grouped(), output),
        read(Libtest::overheard(&Crates::default(), ""), output),
        read(go::GoEvents::default(), output),
        read(go::GoVerbose::default(), output),
        read(ctest::CtestProgress::default(), output),
    ]
}

#[test]
fn fuzz_test_reports() {
    let samples = [
        "TAP version 14\n# Subtest: a\n    not ok 1 - b # todo\n    1..1\nok 1 - a\n  ---\n  at: é\n  ...\n1..2\nBail out!\n",
        "     Running tests/a.rs (b)\nrunning 2 tests\ntest a ... ok\ntest s.rs - f (line 9) ... FAILED\n\nfailures:\n\
         ---- a stdout ----\nfailures:\n    a\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n",
        "{\"Action\":\"run\",\"Package\":\"p\",\"Test\":\"T/a\"}\n{\"Action\":\"fail\",\"Package\":\"p\"}\n",
        "=== RUN   TestA\n--- PASS: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\nFAIL\tp\t0.1s\n",
        "Test project /p\n    Start 1: a\n1/2 Test #1: a ....***Failed    0.01 sec\n50% tests passed, 1 tests failed\n",
        "<testsuite name='s'><testcase classname='K' name='a'><failure message='m'>é</failure></testcase></testsuite>",
    ];
    crate::fuzz::fuzz(&samples.map(str::as_bytes), |bytes| {
        for tally in read_as_every_format(&String::from_utf8_lossy(bytes)) {
            assert!(tally.tests.len() <= bytes.len() / 2);
        }
    });
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn no_reader_finds_more_tests_than_lines(output in PIECES) {
        for tally in read_as_every_format(&output) {
            prop_assert!(tally.tests.len() <= output.lines().count());
        }
    }

    #[test]
    fn tap_that_stops_early_is_never_whole(results in prop::collection::vec(any::<bool>(), 1..20), kept in 0..20_usize) {
        let point = |(index, ok): (usize, &bool)| format!("{}ok {} - t\n", if *ok { "" } else { "not " }, index + 1);
        let points: String = results.iter().enumerate().take(kept).map(point).collect();
        let tally = read(Tap::default(), &format!("1..{}\n{points}", results.len()));
        prop_assert_eq!(tally.report == ReportState::Whole, kept >= results.len());
        prop_assert_eq!(tally.tests.len(), kept.min(results.len()));
    }
}
