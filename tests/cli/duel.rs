//! The rules of evidence and the outcomes, through whole debates.

use serde_json::json;
use test_support::world::{World, closing, edit};

use crate::pages::{self, ALSO_RIGHT, CODE, HASTY, RIGHT, attack, debate, patch, ruling};
use crate::wording::assert_wording;

fn no_objection() -> String {
    closing(json!({ "move": "no_objection" }))
}

#[test]
fn a_patch_that_passes_is_felled_revised_and_accepted() {
    let world = pages::world();
    let (hasty, right, attack) = (patch(HASTY), patch(RIGHT), attack(20, 2));
    let seat = world.seat(
        "one",
        &[("proposer", &hasty), ("proposer", &right), ("skeptic", &attack), ("judge", &ruling("stands"))],
    );
    let run = debate(&world, &[&seat], &["--apply"]);
    let result = run.ends("fixed");
    assert_eq!(run.code, 0);
    assert_eq!(result["candidates"][0]["tests"]["status"], "passed");
    assert_eq!(result["attacks"][0]["results"], json!({ "base": "passed", "A1": "failed", "A2": "passed" }));
    assert_wording!(result["summary"].as_str().unwrap(), @"A2 passes your 2 tests and survived 1 attack");
    assert_eq!(result["applied"], true);
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
    assert_eq!(world.git(&["status", "--porcelain"]), " M pages.sh\n");

    let answer = &world.prompts("one", "proposer")[1];
    assert!(answer.contains(HASTY) && answer.contains("pages 20 10"), "{answer}");
    assert!(world.prompts("one", "skeptic")[0].contains(HASTY));
    assert!(world.prompts("one", "skeptic").last().unwrap().contains(RIGHT), "the revision is attacked too");
}

#[test]
fn a_patch_that_stays_wrong_is_contested_and_not_applied() {
    let world = pages::world();
    let replies = [
        ("proposer", &*patch(HASTY)),
        ("proposer", &patch("1 + $1 / $2")),
        ("skeptic", &attack(20, 2)),
        ("judge", &ruling("stands")),
    ];
    let run = debate(&world, &[&world.seat("one", &replies)], &["--apply"]);
    let result = run.ends("contested");
    assert_eq!((run.code, &result["applied"]), (1, &json!(false)));
    assert!(result["patch"].as_str().unwrap().contains(HASTY));
    assert_eq!(world.read("pages.sh"), CODE);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: debate [id] ended contested
    Hint: to write its best patch all the same, add --candidate A1
    [exit status 1]
    ");
    assert_eq!(world.read("pages.sh"), CODE);
}

#[test]
fn an_attack_that_every_candidate_fails_goes_to_the_judge_before_anyone_bends() {
    for (verdict, state) in [("struck", "struck"), ("unrelated", "unrelated")] {
        let world = pages::world();
        let replies =
            [("proposer", &*patch(RIGHT)), ("skeptic", &attack(20, 3)), ("skeptic", &no_objection())];
        let seat = world.seat("one", &replies);
        let judge = world.seat("judge", &[("judge", &ruling(verdict))]);
        let result = debate(&world, &[&seat], &["--judge", &judge]).ends("fixed");
        assert_eq!(result["attacks"][0]["state"], state);
        assert_eq!(world.prompts("one", "proposer").len(), 1);
        assert!(
            result["caveats"][0].as_str().unwrap().starts_with("T1 does not count. J (cmd:"),
            "{result:#}"
        );
    }
}

#[test]
fn a_ruling_can_be_one_word_but_not_a_word_in_a_sentence() {
    for (reply, state) in [
        ("No page is empty.\n\nRuling: **Struck**.", "struck"),
        ("It is not struck.", "disputed"),
        ("Ruling: stands\nAlternative: struck", "disputed"),
    ] {
        let world = pages::world();
        let seat =
            world.seat("one", &[("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 3)), ("judge", reply)]);
        let result =
            debate(&world, &[&seat], &[]).ends(if state == "struck" { "fixed" } else { "contested" });
        assert_eq!(result["attacks"][0]["state"], state);
    }
}

#[test]
fn a_test_with_its_own_copy_of_the_function_is_aimed_at_the_real_one() {
    let code = "def double(n):\n    return n + 1\n";
    let world =
        World::new(&[("twice.py", code), ("test_twice.py", "from twice import *\nassert double(2) == 4\n")]);
    let replies = [
        ("proposer", "```python\ndef double(n):\n    return n + 2\n```"),
        ("skeptic", "```python\ndef double(n):\n    return 2 * n\n\nassert double(5) == 10\n```"),
    ];
    let oracle = "```python\nimport twice\n\ndef double(n):\n    return 2 * n\n\nassert twice.double(5) == double(5)\n```";
    for (name, replies) in [("copy", replies), ("oracle", [replies[0], ("skeptic", oracle)])] {
        let args =
            ["run", "--json", "--test", "python3 test_twice.py", "--seat", &world.seat(name, &replies)];
        assert_eq!(world.rdebate(&args).ends("contested")["attacks"][0]["results"]["A1"], "failed");
    }
}

#[test]
fn a_revision_with_no_new_code_is_told_what_it_holds() {
    let code = "def double(n):\n    return n + 1\n";
    let world = World::new(&[("twice.py", code), ("test.sh", "exit 1\n")]);
    let whole = |code: &str| format!("```python\n{code}```");
    let revisions = [
        ("back", whole(code), "leaves the original code as it was"),
        ("test", edit("test_more.py", "", "import twice\nassert twice.double(3) == 6\n"), "only adds tests"),
    ];
    for (name, revision, reason) in revisions {
        let seat =
            world.seat(name, &[("proposer", &whole(&code.replace('1', "3"))), ("proposer", &revision)]);
        world.rdebate(&["run", "--test", "sh test.sh", "--seat", &seat, "--protocol", "turns"]);
        assert!(world.prompts(name, "proposer")[2].contains(reason), "{name}");
    }
}

#[test]
fn a_dispute_that_no_one_can_rule_on_blocks() {
    let world = pages::world();
    let replies = [("proposer", &*patch(RIGHT)), ("skeptic", &attack(20, 3)), ("judge", "Hard to say.")];
    let result = debate(&world, &[&world.seat("one", &replies)], &[]).ends("contested");
    assert_eq!(result["attacks"][0]["state"], "disputed");
}

#[test]
fn a_proposer_disputes_a_wrong_attack_that_a_wrong_rival_passes() {
    let world = pages::world();
    let dispute = closing(json!({ "move": "dispute", "target": "T1", "claim": "page 3 would be empty" }));
    let right = world.seat("right", &[("proposer", &patch(RIGHT)), ("proposer", &dispute)]);
    let hasty = world.seat("hasty", &[("proposer", &patch(HASTY)), ("skeptic", &attack(20, 3))]);
    let judge = world.seat("judge", &[("judge", &ruling("struck")), ("judge", &ruling("tie"))]);
    let result = debate(&world, &[&right, &hasty], &["--judge", &judge]).ends("fixed");
    assert_eq!(result["attacks"][0]["state"], "struck");
    assert_eq!(result["candidates"][0]["survives"], true);
    assert!(world.prompts("judge", "judge")[0].contains("page 3 would be empty"));
}

/// Two right patches, of which B's is chosen by a judge that reads them, and A's by the order of entry.
fn ranked(world: &World, judge: &str) -> serde_json::Value {
    let first = world.seat("first", &[("proposer", &patch(RIGHT))]);
    let second = world.seat("second", &[("proposer", &patch(ALSO_RIGHT))]);
    debate(world, &[&first, &second], &["--judge", judge]).ends("fixed")
}

#[test]
fn the_judge_ranks_in_both_orders_without_authors_or_claims() {
    let world = pages::world();
    let script = world.dir.join("judge.sh");
    let choose = "tee -a \"$0.prompts\" | sed -n '/^Patch X/,/^Patch Y/p' | grep -q % && label=X || label=Y\n\
                  printf '```json\\n{\"ruling\": \"%s\"}\\n```\\n' $label\n";
    std::fs::write(&script, choose).unwrap();
    assert_eq!(ranked(&world, &format!("cmd:sh {}", script.display()))["leader"], "B1");
    let prompts = std::fs::read_to_string(world.dir.join("judge.sh.prompts")).unwrap();
    assert!(["A1", "B1", "use ("].iter().all(|telling| !prompts.contains(telling)), "{prompts}");
}

#[test]
fn a_judge_that_flips_with_the_order_decides_nothing() {
    let world = pages::world();
    let judge = world.seat("judge", &[("judge", &ruling("Y"))]);
    assert_eq!(ranked(&world, &judge)["leader"], "A1");
    assert_eq!(world.prompts("judge", "judge").len(), 2);
}

#[test]
fn equal_patches_are_votes_and_votes_break_ties() {
    let world = pages::world();
    let seats = [("a", RIGHT), ("b", ALSO_RIGHT), ("c", ALSO_RIGHT)]
        .map(|(name, formula)| world.seat(name, &[("proposer", &patch(formula)), ("judge", &ruling("tie"))]));
    let result = debate(&world, &seats.each_ref().map(String::as_str), &[]).ends("fixed");
    assert_eq!((&result["leader"], &result["candidates"][1]["votes"]), (&json!("B1"), &json!(["B", "C"])));
    assert_eq!(result["candidates"].as_array().unwrap().len(), 2);
}

#[test]
fn a_bad_revision_loses_to_its_parent() {
    let world = pages::world();
    let replies = [
        ("proposer", &*patch(HASTY)),
        ("proposer", &patch("0")),
        ("skeptic", &attack(20, 2)),
        ("judge", &ruling("stands")),
    ];
    let result = debate(&world, &[&world.seat("one", &replies)], &["--rounds", "1"]).ends("contested");
    assert_eq!(
        (&result["leader"], &result["candidates"][1]["tests"]["status"]),
        (&json!("A1"), &json!("failed"))
    );
}

#[test]
fn an_objection_in_prose_and_an_attack_that_cannot_run_block_nothing() {
    let world = pages::world();
    let broken = edit("tests/test_broken.sh", "", "if then (\n");
    let prose = closing(json!({ "move": "attack", "claim": "it feels slow" }));
    let seat = world.seat("one", &[("proposer", &patch(RIGHT)), ("skeptic", &broken), ("skeptic", &prose)]);
    let result = debate(&world, &[&seat], &["--protocol", "duel:blind"]).ends("fixed");
    assert_eq!(
        (&result["attacks"][0]["state"], &result["notes"][0]["text"]),
        (&json!("broken"), &json!("it feels slow"))
    );
    assert!(result["summary"].as_str().unwrap().contains("B looked for a fault"), "{result:#}");
}

#[test]
fn a_turn_brings_three_attacks_at_most_and_repeats_are_merged() {
    let world = pages::world();
    let test = |n: u32| {
        edit(&format!("tests/test_{n}.sh"), "", &format!(". ./pages.sh\n[ $(pages {n}0 10) = {n} ]\n"))
    };
    let (five, again) = ((1..=5).map(test).collect::<String>(), test(1));
    let seat = world.seat("one", &[("proposer", &patch(RIGHT)), ("skeptic", &five), ("skeptic", &again)]);
    let result = debate(&world, &[&seat], &[]).ends("fixed");
    assert_wording!(result["summary"].as_str().unwrap(), @"A1 passes your 2 tests and survived 3 attacks");
}

#[test]
fn a_refused_reply_goes_back_with_the_reason() {
    let world = pages::world();
    let replies = [
        ("proposer", &*edit("../outside.sh", "", "echo\n")),
        ("proposer", &edit("pages.sh", "}\n", "  :\n}\n")),
        ("proposer", &patch(RIGHT)),
        ("skeptic", &patch(HASTY)),
        ("skeptic", &no_objection()),
    ];
    debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    let told = |role: &str, n: usize| {
        world.prompts("one", role)[n].rsplit("could not be used").next().unwrap().to_owned()
    };
    assert!(told("proposer", 1).contains("../outside.sh"), "{}", told("proposer", 1));
    assert!(told("proposer", 2).contains("lines 4, 8"), "{}", told("proposer", 2));
    assert!(told("skeptic", 1).contains("pages.sh"), "{}", told("skeptic", 1));
    assert!(!world.dir.join("outside.sh").exists());
}

#[test]
fn reasoning_is_never_taken_for_the_answer() {
    let world = pages::world();
    let reply = format!("<think>\n{}</think>\n{}", patch(HASTY), patch(RIGHT));
    let result = debate(&world, &[&world.seat("one", &[("proposer", &reply)])], &[]).ends("fixed");
    assert!(result["patch"].as_str().unwrap().contains(RIGHT));
}

#[test]
fn look_ups_are_answered_and_an_experiment_leaves_no_trace() {
    let world = pages::world();
    let looks = "```look\nsearch ^footer\nrun echo broken > pages.sh; echo $((6 * 7))\n```\n";
    debate(&world, &[&world.seat("one", &[("proposer", looks), ("proposer", &patch(RIGHT))])], &[])
        .ends("fixed");
    let second = &world.prompts("one", "proposer")[1];
    assert!(second.contains("pages.sh:6") && second.contains("42\n[exit status 0]"), "{second}");
    assert_eq!(world.read("pages.sh"), CODE);
}

#[test]
fn nothing_passes_is_unfixed() {
    let world = pages::world();
    let run = debate(&world, &[&world.seat("one", &[("proposer", &patch("7"))])], &["--apply"]);
    assert_eq!((&run.ends("unfixed")["patch"], run.code), (&json!(null), 1));
    assert_eq!(world.read("pages.sh"), CODE);
}

#[test]
fn a_fix_that_breaks_another_test_is_unfixed() {
    let world = pages::world();
    let reply = edit("pages.sh", "    echo \"Page $1 of $2\"\n", "    echo \"$1/$2\"\n") + &patch(RIGHT);
    let result = debate(&world, &[&world.seat("one", &[("proposer", &reply)])], &[]).ends("unfixed");
    assert_eq!(result["candidates"][0]["tests"]["failed"], json!(["footer"]));
}

#[test]
fn nothing_fails_is_not_reproduced_and_asks_no_seat() {
    let world = pages::world();
    world.write("pages.sh", pages::code(RIGHT));
    let run = debate(&world, &[&world.seat("one", &[])], &[]);
    run.ends("not_reproduced");
    assert_eq!((run.code, world.prompts("one", "proposer").len()), (3, 0));
}

#[test]
fn a_skeptic_that_failed_has_not_said_no_objection() {
    let world = pages::world();
    let reply = world.dir.join("reply");
    std::fs::write(&reply, patch(RIGHT)).unwrap();
    let seat = format!("cmd:sh -c '[ $RDEBATE_ROLE = proposer ] && cat {}'", reply.display());
    let run = debate(&world, &[&seat], &["--apply"]);
    assert_wording!(run.said(), @"
    stopped: A1 passes your 2 tests; not attacked.
      Why: every skeptic failed: `sh` failed (exit status: 1)
      Hint: run it in your shell with a prompt on its standard input
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 4]
    ");
    assert!(run.ends("stopped")["patch"].as_str().unwrap().contains(RIGHT));
    assert_eq!((run.code, world.read("pages.sh")), (4, CODE.into()));
}

#[test]
fn the_clock_stops_a_debate() {
    let world = pages::world();
    let run = debate(&world, &["cmd:sleep 600"], &["--time-limit", "1"]);
    // The verdict says how far the debate got in that second, which depends on the machine.
    assert_wording!(run.lines_with(&["Why:", "Hint:"]), @"
    Why: the time limit was reached
    Hint: to go on: rdebate resume [id]
    ");
    run.ends("stopped");
    assert_eq!(run.code, 4);
}

#[test]
fn turns_run_at_the_same_time() {
    let world = pages::world();
    std::fs::write(world.dir.join("proposer"), patch(RIGHT)).unwrap();
    std::fs::write(world.dir.join("skeptic"), no_objection()).unwrap();
    // Neither answers until the other has been asked.
    let meet =
        "touch $RDEBATE_ROLE.asked; until [ -f proposer.asked -a -f skeptic.asked ]; do sleep 0.01; done";
    let seat = format!("cmd:sh -c 'cd {}; {meet}; cat $RDEBATE_ROLE'", world.dir.display());
    debate(&world, &[&seat], &["--time-limit", "120", "--protocol", "duel:blind"]).ends("fixed");
}

#[test]
fn patch_files_are_tried_with_no_seat_and_the_leader_is_printed() {
    let world = pages::world();
    let (wrong, right) = (pages::patch_file(&world, "7"), pages::patch_file(&world, RIGHT));
    let seat = world.seat("one", &[]);
    let run = world.rdebate(&[
        "run",
        "--test",
        pages::COMMAND,
        "--patch",
        &wrong,
        "--patch",
        &right,
        "--rounds",
        "0",
        "--seat",
        &seat,
    ]);
    assert_wording!(run.said(), @"
    fixed: P2 passes your 2 tests; not attacked.
    Your files are unchanged. To write P2: rdebate apply [id]
    ");
    assert_eq!((run.code, world.prompts("one", "skeptic").len()), (0, 0));
    std::fs::write(world.dir.join("printed.patch"), &run.stdout).unwrap();
    world.git(&["apply", "../printed.patch"]);
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
}

#[test]
fn a_patch_file_is_attacked_like_any_candidate() {
    let world = pages::world();
    let replies = [("proposer", &*patch(RIGHT)), ("skeptic", &attack(20, 2))];
    let hasty = pages::patch_file(&world, HASTY);
    let result = debate(&world, &[&world.seat("one", &replies)], &["--patch", &hasty]).ends("fixed");
    assert_eq!((&result["leader"], &result["candidates"][0]["felled_by"]), (&json!("A1"), &json!(["T1"])));
}

#[test]
fn the_recorded_demo_says_so_and_runs_real_trials() {
    let run = pages::world().without_mutants().rdebate(&["demo", "--recorded", "--json"]);
    assert_wording!(run.lines_with(&["ahead of time"]), @"The replies are recorded: a model wrote them ahead of time for this bug. The trials are real.");
    let result = run.ends("fixed");
    let column = |list: &str, key: &str| {
        result[list].as_array().unwrap().iter().map(|each| each[key].clone()).collect()
    };
    let column: &dyn Fn(&str, &str) -> serde_json::Value = &column;
    assert_eq!(column("seats", "name"), json!(["recorded:first", "recorded:second"]));
    assert_eq!(column("attacks", "state"), json!(["standing", "standing", "struck"]));
    assert_eq!(column("candidates", "felled_by"), json!([["T2"], ["T1"], []]));
    assert_eq!(result["candidates"][2]["votes"], json!(["A", "B"]));
}
