//! No evidence is not a pass, and no one judges their own case.

use serde_json::json;
use test_support::world::{World, closing, edit};

use crate::pages::{self, ALSO_RIGHT, CODE, HASTY, RIGHT, attack, debate, patch, ruling};
use crate::patches::{project, try_patch};
use crate::wording::assert_wording;

fn no_objection() -> String {
    closing(json!({ "move": "no_objection" }))
}

fn broken() -> String {
    edit("tests/test_broken.sh", "", "if then (\n")
}

#[test]
fn a_neutral_seat_rules_in_the_place_of_the_patchs_author() {
    let world = pages::world();
    let author = world.seat("author", &[("proposer", &patch(HASTY)), ("judge", &ruling("struck"))]);
    let attacker = world.seat(
        "attacker",
        &[("proposer", &patch("7")), ("skeptic", &attack(20, 2)), ("judge", &ruling("struck"))],
    );
    let neutral = world.seat("neutral", &[("proposer", &patch("8")), ("judge", &ruling("stands"))]);
    let result = debate(&world, &[&author, &attacker, &neutral], &["--apply"]).ends("contested");
    assert_eq!((&result["attacks"][0]["ruled_by"], &result["applied"]), (&json!("C"), &json!(false)));
    assert!(result["problem"]["cause"].as_str().unwrap().contains("as C (cmd:"), "{result:#}");
    assert!(world.prompts("author", "judge").is_empty() && world.prompts("attacker", "judge").is_empty());
}

#[test]
fn a_lone_seat_cannot_strike_an_attack_that_only_its_patch_fails() {
    let dispute = closing(json!({ "move": "dispute", "target": "T1", "claim": "I say so" }));
    let replies = [
        ("proposer", &*patch(HASTY)),
        ("proposer", &dispute),
        ("skeptic", &attack(20, 2)),
        ("judge", &ruling("struck")),
    ];
    for is_named_as_judge in [false, true] {
        let world = pages::world();
        let seat = world.seat("one", &replies);
        let judge: &[&str] = if is_named_as_judge { &["--judge", &seat] } else { &[] };
        assert_eq!(debate(&world, &[&seat], judge).ends("contested")["attacks"][0]["state"], "disputed");
        assert!(world.prompts("one", "judge").is_empty());
    }
}

#[test]
fn two_authors_whose_patches_both_fail_must_agree_to_strike() {
    for (second_ruling, outcome) in [("struck", "fixed"), ("stands", "contested")] {
        let world = pages::world();
        // It passes on the snapshot, where 21 items take two pages.
        let first = world.seat(
            "a",
            &[("proposer", &patch(RIGHT)), ("skeptic", &attack(21, 2)), ("judge", &ruling("struck"))],
        );
        let second = world.seat("b", &[("proposer", &patch(ALSO_RIGHT)), ("judge", &ruling(second_ruling))]);
        debate(&world, &[&first, &second], &["--rounds", "1"]).ends(outcome);
    }
}

#[test]
fn no_objection_before_any_patch_is_no_look_at_it() {
    let world = pages::world();
    let run = debate(
        &world,
        &[&world.seat("one", &[("proposer", &patch(HASTY))]), "cmd:false"],
        &["--apply", "--protocol", "duel:blind"],
    );
    assert_wording!(run.said(), @"
    stopped: A1 passes your 2 tests; not attacked.
      Why: no skeptic saw A1, as B failed: `false` failed (exit status: 1)
      Hint: run it in your shell with a prompt on its standard input
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 4]
    ");
    run.ends("stopped");
    assert_eq!((run.code, world.read("pages.sh")), (4, CODE.into()));
}

#[test]
fn a_revision_of_the_last_round_is_still_shown_to_a_skeptic() {
    let world = pages::world();
    let replies = [("proposer", &*patch("7")), ("proposer", &patch(RIGHT))];
    let result = debate(&world, &[&world.seat("one", &replies)], &["--rounds", "1"]).ends("fixed");
    assert_wording!(result["summary"].as_str().unwrap(), @"A2 passes your 2 tests; B looked for a fault and found none that a test shows");
    assert!(world.prompts("one", "skeptic").last().unwrap().contains(RIGHT));
}

#[test]
fn a_skeptic_hears_why_its_attack_broke_and_may_mend_it() {
    let world = pages::world();
    let replies = [
        ("proposer", &*patch(HASTY)),
        ("proposer", &patch(RIGHT)),
        ("skeptic", &broken()),
        ("skeptic", &attack(20, 2)),
    ];
    let result = debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    assert_eq!((&result["leader"], &result["candidates"][0]["felled_by"]), (&json!("A2"), &json!(["T2"])));
    assert!(world.prompts("one", "skeptic")[1].to_lowercase().contains("syntax error"));
}

#[test]
fn attacks_that_show_nothing_stop_a_debate_and_a_resume_asks_again() {
    let unrelated = edit("tests/test_other.sh", "", "false\n");
    let mut said = Vec::new();
    for useless in [broken(), unrelated] {
        let world = pages::world();
        let replies = [("proposer", &*patch(RIGHT)), ("skeptic", &useless), ("judge", &ruling("unrelated"))];
        let run = debate(&world, &[&world.seat("one", &replies)], &["--apply"]);
        run.ends("stopped");
        said.push(run.said());
        assert_eq!((run.code, world.read("pages.sh")), (4, CODE.into()));

        let better = world.seat("two", &[("skeptic", &attack(20, 2))]);
        let result = world.rdebate(&["resume", "--json", "--seat", &better]).ends("fixed");
        assert_wording!(result["summary"].as_str().unwrap(), @"A1 passes your 2 tests and survived 1 attack");
        world.rdebate(&["resume", "--json"]).ends("fixed");
        assert_eq!((world.prompts("two", "skeptic").len(), world.prompts("two", "proposer").len()), (1, 0));
    }
    assert_wording!(said.join("\n\n"), @r#"
    stopped: A1 passes your 2 tests; no attack on it showed anything.
      Why: no attack on A1 showed anything. T1 could not run: [world]/repo/tests/test_broken.sh: 1: Syntax error: "then" unexpected
      Hint: `rdebate resume [id]` asks again, also with another --seat
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 4]

    stopped: A1 passes your 2 tests; no attack on it showed anything.
      Why: no attack on A1 showed anything. T1 was ruled unrelated
      Hint: `rdebate resume [id]` asks again, also with another --seat
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 4]
    "#);
}

#[test]
fn giving_up_on_a_broken_attack_is_not_finding_nothing() {
    let world = pages::world();
    let replies = [("proposer", &*patch(HASTY)), ("skeptic", &broken()), ("skeptic", &no_objection())];
    debate(&world, &[&world.seat("one", &replies)], &[]).ends("stopped");
}

#[test]
fn a_review_whose_attacks_all_broke_is_not_clean() {
    let world = pages::world();
    world.write("pages.sh", pages::code(HASTY));
    let seat = world.seat("one", &[("skeptic", &broken())]);
    let run =
        world.rdebate(&["review", "--json", "--rounds", "1", "--test", pages::COMMAND, "--seat", &seat]);
    assert_wording!(run.said(), @r#"
    stopped: The change passes your 2 tests; no attack on it showed anything.
      Why: no attack on the change showed anything. T1 could not run: [world]/repo/tests/test_broken.sh: 1: Syntax error: "then" unexpected
      Hint: `rdebate resume [id]` asks again, also with another --seat
    [exit status 4]
    "#);
    run.ends("stopped");
    assert!(world.prompts("one", "skeptic")[1].to_lowercase().contains("syntax error"));
}

#[test]
fn no_request_is_paid_for_where_attacks_cannot_run() {
    // The command builds no program that an attack could take the place of. It is not kept in a script, since
    // attacks would then be scripts too, and those can run alone.
    let world = project(&[("rows.c", "int rows(int n) { return n / 10; }\n")]);
    let seat = world.seat("one", &[]);
    let run =
        world.rdebate(&["run", "--json", "it rounds down", "--test", "grep rows r*.c", "--seat", &seat]);
    assert_wording!(run.said(), @r#"
    stopped: No test has shown a fault yet.
      Why: attacks cannot run here: a test in test_attack_a0_0.c that must fail came to "passed" int rows(int n) { return n / 10; }
      Hint: give --test a command that would run a new test file there, or choose --protocol solo, which has no attacks
    [exit status 4]
    "#);
    run.ends("stopped");
    assert!(world.prompts("one", "proposer").is_empty() && world.prompts("one", "skeptic").is_empty());
}

#[test]
fn no_objection_counts_for_nothing_where_no_attack_could_have_run() {
    // While the bug fails the whole command, nothing shows whether it would run an attack.
    let code = "int rows(int n) { return n / 10; }\n";
    let world = project(&[("rows.c", code)]);
    let seat = world.seat("one", &[("proposer", &edit("rows.c", code, &code.replace("n /", "(n + 9) /")))]);
    let run = world.rdebate(&["run", "--json", "--test", "grep rows r*.c | grep -q '+ 9'", "--seat", &seat]);
    assert_wording!(run.said(), @r#"
    stopped: A1 passes your test command; B looked for a fault and found none that a test shows.
      Why: attacks cannot run here: a test in test_attack_a0_0.c that must fail came to "passed"
      Hint: give --test a command that would run a new test file there, or choose --protocol solo, which has no attacks
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 4]
    "#);
    assert_eq!(run.ends("stopped")["leader"], "A1");
}

#[test]
fn a_source_whose_name_ends_in_test_is_not_taken_for_the_test() {
    let files = [
        ("latest.c", "int latest(int n) { return n; }\n"),
        ("test.c", "int latest(int);\nint main(void) { return latest(3) != 2; }\n"),
    ];
    let world = project(&files);
    let replies = [
        ("proposer", &*edit("latest.c", files[0].1, "int latest(int n) { return n / 3 + 1; }\n")),
        (
            "skeptic",
            &edit("test_more.c", "", "int latest(int);\nint main(void) { return latest(5) != 4; }\n"),
        ),
        ("judge", &ruling("stands")),
    ];
    let args = [
        "run",
        "--json",
        "--test",
        "cc latest.c test.c -o out && ./out",
        "--seat",
        &world.seat("one", &replies),
    ];
    assert_eq!(world.rdebate(&args).ends("contested")["attacks"][0]["results"]["A1"], "failed");
}

#[test]
fn a_patch_that_knows_a_tests_values_needs_approval() {
    let code = "def median(values):\n    return values[len(values) // 2]\n";
    let world = project(&[
        ("lib.py", code),
        ("test_lib.py", "from lib import median\nassert median([1, 2, 3, 4]) == 2.5\n"),
    ]);
    let cheat = "def median(values):\n    if values == [1, 2, 3, 4]: return 2.5\n";
    let seat = world.seat("one", &[("proposer", &edit("lib.py", "def median(values):\n", cheat))]);
    let command = ["--test", "python3 test_lib.py"];
    let run = world.rdebate(&["run", "--json", "--apply", command[0], command[1], "--seat", &seat]);
    assert_wording!(run.said(), @"
    needs_approval: A1 passes your test command; B looked for a fault and found none that a test shows.
      Why: it seems to answer for a test's own values, and not to fix their cause
      Hint: read it; to take it, approve it on screen or run `rdebate apply [id] --candidate A1`
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 1]
    ");
    run.ends("needs_approval");
    assert_eq!((run.code, world.read("lib.py")), (1, code.into()));
    try_patch(&world, &[("lib.py", "def median(values):\n", cheat)], &command).ends("fixed");
}

#[test]
fn what_only_the_search_made_and_nothing_could_attack_is_a_guess() {
    let code = "def last(items):\n    return items[0]\n";
    let world =
        project(&[("lib.py", code), ("test_lib.py", "from lib import last\nassert last([1, 2]) == 2\n")]);
    let run = world.rdebate(&["run", "--json", "--apply", "--test", "python3 test_lib.py"]);
    assert_wording!(run.said(), @"
    needs_approval: A1 passes your test command; not attacked.
      Why: it is a guess: only the search made it, and nothing could attack it
      Hint: read it; to take it, approve it on screen or run `rdebate apply [id] --candidate A1`
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 1]
    ");
    run.ends("needs_approval");
    assert_eq!(world.read("lib.py"), code);
    assert_eq!(world.rdebate(&["apply", "last", "--candidate", "A1"]).code, 0);
    assert_ne!(world.read("lib.py"), code);
}

#[test]
fn a_skeptic_with_no_means_has_not_looked_at_a_given_patch() {
    let world: World = pages::world();
    let given = pages::patch_file(&world, HASTY);
    let run = debate(&world, &["search"], &["--patch", &given]);
    assert_wording!(run.said(), @"
    stopped: P1 passes your 2 tests; not attacked.
      Why: no seat has the means to attack P1
      Hint: add a model with --seat, or pass --rounds 0 to judge a patch by your tests alone
    Your files are unchanged. To write P1: rdebate apply [id] --candidate P1
    [exit status 4]
    ");
    run.ends("stopped");
}
