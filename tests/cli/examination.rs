//! What a review finds out by running both versions, and what seats and debates make of it.

use serde_json::{Value, json};
use test_support::run::Run;
use test_support::world::{World, closing, edit};

use crate::pages;
use crate::wording::assert_wording;

const COMMAND: &str = "python3 -m unittest";
const RIGHT: &str = "(items + size - 1) // size";
/// Adds an empty page when nothing is left over.
const HASTY: &str = "items // size + 1";

const LEFTOVERS: &str = "\n    def test_leftovers(self):\n        self.assertEqual(pages(25, 10), 3)\n";
const FULL: &str = "\n    def test_full(self):\n        self.assertEqual(pages(20, 10), 2)\n";
const ADDED: &str = "\n    def test_one(self):\n        self.assertEqual(pages(1, 10), 1)\n";

fn code(formula: &str) -> String {
    format!("def pages(items, size):\n    return {formula}\n")
}

fn tests(methods: &[&str]) -> String {
    format!(
        "import unittest\n\nfrom pages import pages\n\n\nclass Pages(unittest.TestCase):{}",
        methods.concat()
    )
}

/// The commit has the right formula and the `old` tests, and the files have `formula` and the `new` ones.
fn changed(formula: &str, old: &[&str], new: &[&str]) -> World {
    let files =
        [("pages.py", &*code(RIGHT)), ("test_pages.py", &tests(old)), (".gitignore", "__pycache__\n")];
    let mut world = World::new(&files);
    world.set_env("RDEBATE_SEARCH_TIME", "4");
    world.write("pages.py", code(formula));
    world.write("test_pages.py", tests(new));
    world
}

fn review(world: &World, more: &[&str]) -> Run {
    world.rdebate(&[&["review", "--json", "--test", COMMAND], more].concat())
}

fn fix(from: &str, to: &str) -> String {
    edit("pages.py", &format!("    return {from}\n"), &format!("    return {to}\n"))
}

fn all(result: &Value, list: &str) -> Vec<Value> {
    result[list].as_array().unwrap().clone()
}

fn expectations(result: &Value) -> Vec<Value> {
    all(result, "differences").into_iter().filter(|it| it["kind"] == "changed_expectation").collect()
}

fn rerun(world: &World, difference: &Value) -> i32 {
    world.rdebate(&["rerun", "last", difference["test"].as_str().unwrap()]).code
}

#[test]
fn with_no_model_a_difference_is_shown_and_is_a_test() {
    let world = changed(HASTY, &[LEFTOVERS], &[LEFTOVERS]).with_default_settings();
    let run = review(&world, &[]);
    let first = &run.ends("changed")["differences"][0];
    assert_eq!((run.code, &first["ruling"], &first["function"]), (0, &json!("open"), &json!("pages")));
    assert_eq!((rerun(&world, first), world.git(&["status", "--porcelain"])), (1, " M pages.py\n".into()));
    world.write("pages.py", code(RIGHT));
    assert_eq!(rerun(&world, first), 0);

    world.write("pages.py", code(HASTY));
    let run = review(&world, &["--refactor", "--rounds", "0"]);
    assert_eq!((&run.ends("faulty")["differences"][0]["ruling"], run.code), (&json!("fault"), 1));
}

#[test]
fn a_refactoring_is_clean_and_says_what_was_compared() {
    let world = changed(RIGHT, &[LEFTOVERS, FULL], &[LEFTOVERS, FULL]);
    world.write(
        "pages.py",
        "def pages(items, size):\n    padded = items + size - 1\n    return padded // size\n",
    );
    let result = review(&world, &["--refactor"]).ends("clean");
    let inputs = &result["comparisons"][0]["inputs_tried"];
    let expected = format!(
        "The change passes your 2 tests; old and new behave alike on {inputs} inputs to 1 changed function"
    );
    assert_eq!(result["summary"], expected);
}

#[test]
fn a_test_that_was_edited_skipped_or_deleted_is_a_changed_expectation() {
    let edited = FULL.replace("2)", "3)");
    let skipped = FULL.replace("    def", "    @unittest.skip('later')\n    def");
    for new_form in [&*edited, &skipped, ""] {
        let world = changed(HASTY, &[LEFTOVERS, FULL], &[LEFTOVERS, new_form, ADDED]).without_mutants();
        let [only] = &expectations(&review(&world, &[]).ends("changed"))[..] else { panic!("{new_form}") };
        let told = [&only["call"], &only["after"], &only["path"]];
        assert_eq!(told, ["test_pages.Pages.test_full", "failing: AssertionError: 3 != 2", "test_pages.py"]);
        assert_eq!(rerun(&world, only), 1);
        world.write("pages.py", code(RIGHT));
        assert_eq!(rerun(&world, only), 0);
    }
}

#[test]
fn an_old_test_that_still_passes_or_never_did_is_no_changed_expectation() {
    let never = "\n    def test_never(self):\n        self.assertEqual(pages(5, 10), 7)\n";
    let world = changed(HASTY, &[LEFTOVERS, ADDED, never], &[LEFTOVERS]).without_mutants();
    let result: Value = serde_json::from_str(&review(&world, &[]).stdout).unwrap();
    assert_eq!((expectations(&result), &result["examination"]["old_tests"]), (vec![], &json!(3)));
}

#[test]
fn old_tests_are_run_where_only_an_exit_status_is_known() {
    let script = |pages| {
        format!(". ./pages.sh\n[ \"$(pages 20 10)\" = {pages} ] || {{ echo wrong count; exit 1; }}\n")
    };
    let world = World::new(&[("pages.sh", &pages::code(pages::RIGHT)), ("tests/run.sh", &script(2))]);
    world.write("pages.sh", pages::code(pages::HASTY));
    world.write("tests/run.sh", script(3));
    let result = world.rdebate(&["review", "--json", "--test", pages::COMMAND]).ends("changed");
    assert_eq!(
        [&result["differences"][0]["call"], &result["differences"][0]["after"]],
        [pages::COMMAND, "failing: wrong count"]
    );
}

#[test]
fn a_fix_puts_the_old_test_back_and_keeps_the_new_ones() {
    let world =
        changed(HASTY, &[LEFTOVERS, FULL], &[LEFTOVERS, &FULL.replace("2)", "3)"), ADDED]).without_mutants();
    let seat = world.seat("one", &[("judge", &pages::ruling("stands")), ("proposer", &fix(HASTY, RIGHT))]);
    assert_eq!(review(&world, &["--seat", &seat]).ends("faulty")["leader"], "A1");
    assert_eq!(world.rdebate(&["apply", "last"]).code, 0);
    assert_eq!(
        [world.read("pages.py"), world.read("test_pages.py")],
        [code(RIGHT), tests(&[LEFTOVERS, FULL, ADDED])]
    );
}

#[test]
fn a_differences_test_is_kept_with_the_fix() {
    let world = changed(HASTY, &[LEFTOVERS], &[LEFTOVERS]);
    let seat = world.seat("one", &[("judge", &pages::ruling("stands")), ("proposer", &fix(HASTY, RIGHT))]);
    review(&world, &["--seat", &seat]).ends("faulty");
    assert!(world.prompts("one", "skeptic")[0].contains("T1 (open) pages("));
    assert_eq!(world.rdebate(&["apply", "last", "--keep-attacks"]).code, 0);
    let suite_passes =
        || world.command("sh").args(["-c", "python3 -B -m unittest"]).output().unwrap().status.success();
    assert!(suite_passes());
    world.write("pages.py", code(HASTY));
    assert!(!suite_passes());
}

#[test]
fn a_changed_line_that_no_test_notices_is_listed() {
    let mut world = changed(RIGHT, &[LEFTOVERS], &[LEFTOVERS]);
    world.set_env("RDEBATE_SEARCH_TIME", "40");
    world.write("pages.py", code(RIGHT) + "\n\ndef is_long(items):\n    return items > 100\n");
    let result = review(&world, &[]).ends("clean");
    let lines = all(&result["examination"], "unnoticed");
    assert!(lines.iter().any(|it| it["path"] == "pages.py" && it["line"] == 6), "{lines:?}");
}

#[test]
fn a_review_that_was_cut_off_enters_each_difference_once() {
    let world = changed(HASTY, &[LEFTOVERS, FULL], &[LEFTOVERS]).without_mutants();
    let whole = review(&world, &[]).ends("changed");
    let journal = world.journal(&whole["id"]);
    let text = std::fs::read_to_string(&journal).unwrap();
    for event in ["attack_entered", "compared", "examined"] {
        let start = text.find(&format!("\"event\":\"{event}\"")).unwrap();
        std::fs::write(&journal, &text[..=start + text[start..].find('\n').unwrap()]).unwrap();
        let resumed = world.rdebate(&["resume", "last", "--json"]).ends("changed");
        assert_eq!(resumed["differences"], whole["differences"], "{event}");
    }
}

#[test]
fn a_value_from_a_file_of_secrets_gets_into_no_difference() {
    let secret = "Zq8vLm3KpX7wRt2NbY5c";
    let test = &format!(
        "import unittest\nfrom keys import tag\n\nclass Keys(unittest.TestCase):\n    def test_tag(self):\n        \
         self.assertTrue(tag('{secret}'))\n"
    );
    let code = |mark| format!("def tag(key):\n    return key + ('{mark}' if len(key) > 15 else '')\n");
    let mut world = World::new(&[("keys.py", &code("a")), ("test_keys.py", test), (".gitignore", ".env\n")]);
    world.set_env("RDEBATE_SEARCH_TIME", "4");
    world.write(".env", format!("API_TOKEN={secret}\n"));
    world.write("keys.py", code("b"));
    let run = review(&world, &["--rounds", "0"]);
    assert_eq!(run.ends("clean")["comparisons"][0]["unrecordable"], 1);
    // A variation of it would be as good as the secret, and no mask would know it.
    let all = [run.stdout, run.stderr, world.stored()].concat();
    assert!(!all.contains(&secret[..8]) && !all.contains(&secret[12..]));
}

/// The shell project, for which there is no behaviour diff, with the hasty formula in its last commit.
fn hasty_commit() -> World {
    let world = pages::world();
    world.write("pages.sh", pages::code(pages::RIGHT));
    world.commit();
    world.write("pages.sh", pages::code(pages::HASTY));
    world.write("CHANGELOG.md", "- Pages are counted more simply.\n");
    world.git(&["add", "-A"]);
    world.git(&["commit", "-qm", "Drop the padding"]);
    world
}

fn shell_test(items: u32) -> String {
    edit(
        &format!("tests/test_{items}.sh"),
        "",
        &format!(". ./pages.sh\n[ \"$(pages {items} 10)\" = {} ]\n", items / 10),
    )
}

#[test]
fn the_judge_rules_on_all_findings_in_one_turn_with_look_ups_and_the_stated_intent() {
    let world = hasty_commit();
    let claims = [0, 20, 30]
        .map(|items| json!({ "path": format!("tests/test_{items}.sh"), "claim": format!("{items} items") }));
    let attack = [0, 20, 30].map(shell_test).concat()
        + &closing(json!({ "move": "attack", "claim": "all", "tests": claims }));
    let rulings = closing(json!({ "rulings": [
        { "test": "T1", "ruling": "stands", "severity": "low" },
        { "test": "T2", "ruling": "stands", "severity": "medium" },
        { "test": "T3", "ruling": "stands", "severity": "medium", "same_as": "T2" },
    ] }));
    let look = "```look\nboth . ./pages.sh; echo pages=$(pages 20 10)\n```\n";
    let seat = world.seat("one", &[("skeptic", &attack), ("judge", look), ("judge", &rulings)]);
    let args = ["review", "HEAD", "--json", "--test", pages::COMMAND, "--seat", &seat, "--fail-on", "high"];
    let result = world.rdebate(&args).ends("changed");
    assert_wording!(result["summary"].as_str().unwrap(), @"The change passes your 2 tests, but it has 2 findings graded below high");
    let findings: Vec<_> = all(&result, "findings")
        .iter()
        .map(|it| json!([it["claim"], it["severity"], it["same_cause"]]))
        .collect();
    assert_eq!(findings, [json!(["20 items", "medium", ["T3"]]), json!(["0 items", "low", []])]);

    let [first, second] = &world.prompts("one", "judge")[..] else { panic!("not two requests") };
    for words in ["Drop the padding", "counted more simply", "pages 0 10", "pages 30 10"] {
        assert!(first.contains(words), "no {words} in {first}");
    }
    assert!(second.contains("old version:\npages=2") && second.contains("new version:\npages=3"), "{second}");
    assert_eq!(world.prompts("one", "proposer").len(), 0);
}

#[test]
fn a_seat_supplies_the_input_and_the_old_code_the_expected_value() {
    let world = hasty_commit();
    let attack = shell_test(20) + &closing(json!({ "move": "attack", "tests": [{ "call": "pages 20 10" }] }));
    let seat = world.seat("one", &[("skeptic", &attack), ("judge", "Hard to say.")]);
    let result = world
        .rdebate(&["review", "HEAD", "--json", "--test", pages::COMMAND, "--seat", &seat])
        .ends("changed");
    assert_eq!(
        [&result["differences"][0]["call"], &result["differences"][0]["ruling"]],
        ["pages 20 10", "open"]
    );
    assert!(world.prompts("one", "skeptic")[0].contains("supply the inputs"));
}

#[test]
fn a_long_change_is_shared_out_with_every_line_of_its_source() {
    let world = hasty_commit();
    let lines: Vec<_> =
        (0..1200).map(|number| format!("setting_{number}='of a long file of settings'\n")).collect();
    world.write("pages.sh", pages::code(pages::HASTY) + &lines.concat());
    world.write("package-lock.json", "locked\n".repeat(9000));
    let seat = world.seat("one", &[]);
    world.rdebate(&["review", "--json", "--test", pages::COMMAND, "--seat", &seat]).ends("clean");
    let prompts = world.prompts("one", "skeptic");
    assert_eq!(prompts.len(), 3);
    for line in lines {
        assert_eq!(prompts.iter().filter(|prompt| prompt.contains(&format!("+{line}"))).count(), 1, "{line}");
    }
    assert!(prompts.iter().all(|prompt| prompt.contains("package-lock.json") && !prompt.contains("+locked")));
}

/// `pages` rounds down, and its one test fails.
fn buggy() -> World {
    let world = changed("items // size", &[LEFTOVERS], &[LEFTOVERS]);
    world.commit();
    world.with_default_settings()
}

#[test]
fn in_a_debate_the_skeptic_and_the_user_see_what_else_each_survivor_changes() {
    let world = buggy();
    let [one, two] = [("one", HASTY), ("two", RIGHT)]
        .map(|(name, to)| world.seat(name, &[("proposer", &fix("items // size", to))]));
    let result =
        world.rdebate(&["run", "--json", "--test", COMMAND, "--seat", &one, "--seat", &two]).ends("fixed");
    let mut pairs: Vec<_> = all(&result, "differences")
        .iter()
        .map(|it| json!([it["old"], it["new"], it["ruling"]]).to_string())
        .collect();
    pairs.sort();
    pairs.dedup();
    assert_eq!(pairs, [r#"["B1","A1","open"]"#, r#"["base","A1","open"]"#, r#"["base","B1","open"]"#]);
    assert!(world.prompts("two", "skeptic").iter().any(|prompt| prompt.contains("  was ")));
}

#[test]
fn a_survivor_is_compared_though_the_tests_are_slow_to_start_or_to_end() {
    let slow_start = format!("import time\ntime.sleep(1.5)\n{}", tests(&[LEFTOVERS]));
    let slow_end =
        tests(&[LEFTOVERS, "\n    def test_a_wait(self):\n        __import__('time').sleep(5.2)\n"]);
    for suite in [slow_start, slow_end] {
        let world = buggy();
        world.write("test_pages.py", &suite);
        let seat = world.seat("one", &[("proposer", &fix("items // size", HASTY))]);
        let result = world.rdebate(&["run", "--json", "--test", COMMAND, "--seat", &seat]).ends("fixed");
        assert_eq!(result["comparisons"][0]["functions"], json!(["pages"]), "{suite}");
        assert_eq!(result["differences"][0]["new"], "A1", "{suite}");
    }
}

#[test]
fn the_search_attacks_with_a_call_that_now_throws_and_a_judge_rules_on_it() {
    let mut world = buggy();
    // A busy machine tries few inputs in the usual second.
    world.set_env("RDEBATE_REPEAT_TIME", "4");
    let throwing = "(items + size - 1) // size * items // items";
    world.write("test_pages.py", tests(&[LEFTOVERS, &FULL.replace("20, 10), 2", "10, 10), 1")]));
    let file = crate::patches::diff(&world, "theirs", &[("pages.py", "items // size", throwing)]);
    let judge = world.seat("judge", &[("judge", &pages::ruling("stands"))]);
    let args = [
        "run", "--json", "--test", COMMAND, "--patch", &file, "--seat", "search", "--judge", &judge,
        "--rounds", "1",
    ];
    let result: Value = serde_json::from_str(&world.rdebate(&args).stdout).unwrap();
    let is_it = |it: &&Value| it["new"] == "P1" && it["kind"] == "now_throws" && it["ruled_by"] == "J";
    let attack =
        all(&result, "differences").iter().find(is_it).unwrap_or_else(|| panic!("{result:#}"))["test"]
            .clone();
    assert!(all(&result["candidates"][0], "felled_by").contains(&attack), "{result:#}");
}
