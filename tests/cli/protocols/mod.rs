//! What sets each protocol apart.

pub mod fusion;
pub mod guided;
mod judging;
pub mod memory;

use serde_json::{Value, json};
use test_support::world::{World, closing, edit};

use crate::pages::{self, ALSO_RIGHT, HASTY, RIGHT, attack, debate, patch, ruling};
use crate::wording::assert_wording;

/// Fails the user's tests, and differs for each `n`.
fn wrong(n: u32) -> String {
    patch(&format!("$1 / $2 + 1{n}"))
}

fn each(result: &Value, list: &str, field: &str) -> Value {
    result[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn asked(world: &World, name: &str) -> [usize; 3] {
    ["proposer", "skeptic", "judge"].map(|role| world.prompts(name, role).len())
}

fn content(confidence: f64) -> String {
    closing(json!({ "move": "no_objection", "confidence": confidence }))
}

/// Whichever of two such seats starts is hasty, and the other fells its patch and then gives the right one.
fn swapper(world: &World) -> String {
    let replies = [("proposer", &*patch(HASTY)), ("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 2))];
    world.seat("one", &[&replies[..], &[("judge", &ruling("stands"))]].concat())
}

#[test]
fn in_turns_the_attacker_patches_next_and_the_seed_says_who_starts() {
    let play = |seed: u32| {
        let world = pages::world().unconfined();
        let more = ["--protocol", "turns", "--seed", &seed.to_string()];
        let result = debate(&world, &[&swapper(&world)], &more).ends("fixed");
        let authors = each(&result, "candidates", "votes");
        assert_ne!(authors[0], authors[1]);
        assert_eq!((&result["attacks"][0]["author"], &result["rounds"]), (&authors[1][0], &json!(2)));
        assert!(world.prompts("one", "proposer")[0].contains("that a wrong fix would fail"));
        authors[0].clone()
    };
    let first = play(0);
    assert_eq!(play(0), first);
    assert!((1..12).any(|seed| play(seed) != first));
}

#[test]
fn turns_end_after_four_rounds() {
    let world = pages::world().unconfined();
    let replies: Vec<_> = (0..9).map(wrong).collect();
    let seat = world.seat("one", &replies.iter().map(|it| ("proposer", &**it)).collect::<Vec<_>>());
    let result = debate(&world, &[&seat], &["--protocol", "turns", "--rounds", "9"]).ends("unfixed");
    assert_eq!((&result["rounds"], asked(&world, "one")), (&json!(4), [4, 0, 0]));
}

#[test]
fn a_loop_refines_what_the_critic_fells_and_ends_when_it_is_sure() {
    let world = pages::world().unconfined();
    let severe = attack(20, 2).replace(r#""move""#, r#""severity":"high","move""#);
    let maker = world.seat("maker", &[("proposer", &patch(HASTY)), ("proposer", &patch(RIGHT))]);
    let critic = world.seat("critic", &[("skeptic", &severe), ("skeptic", &content(0.95))]);
    let judge = world.seat("judge", &[("judge", &ruling("stands"))]);
    let result = debate(&world, &[&maker, &critic], &["--protocol", "loop", "--judge", &judge]).ends("fixed");
    assert_eq!(each(&result, "seats", "part"), json!(["generator", "critic", "refiner", null]));
    assert_eq!((&result["leader"], &result["attacks"][0]["severity"]), (&json!("C1"), &json!("high")));
    assert_eq!([asked(&world, "maker"), asked(&world, "critic")], [[2, 0, 0], [0, 2, 0]]);
}

#[test]
fn a_critic_that_is_not_sure_gets_a_refiner_and_a_round_without_progress_ends_the_loop() {
    let world = pages::world().unconfined();
    let seat = world.seat("one", &[("proposer", &patch(RIGHT)), ("skeptic", &content(0.9))]);
    let result = debate(&world, &[&seat], &["--protocol", "loop", "--rounds", "5"]).ends("fixed");
    assert_eq!((&result["rounds"], asked(&world, "one")), (&json!(1), [2, 1, 0]));
}

#[test]
fn a_refiner_that_fails_has_not_answered_and_the_debate_keeps_its_protocol() {
    let world = pages::world().unconfined();
    let seat = swapper(&world).replace("cmd:", "");
    let script = world.dir.join("frail.sh");
    test_support::world::write(
        &script,
        format!("grep ' latest patch, which' >/dev/null && exit 1; {seat} </dev/null"),
    );
    debate(&world, &[&format!("cmd:sh {}", script.display())], &["--protocol", "loop"]).ends("stopped");
    assert_wording!(world.rdebate(&["resume", "--protocol", "vote"]).said(), @"
    Error: a resumed debate keeps its --test, --failing, --protocol, --patch and --attack
    Hint: start a new debate
    [exit status 2]
    ");
}

#[test]
fn a_prose_reviewers_words_reach_the_refiner_and_block_nothing() {
    let world = pages::world().unconfined();
    let seat = world.seat("one", &[("proposer", &patch(HASTY)), ("skeptic", "It adds an empty page.")]);
    let result = debate(&world, &[&seat], &["--protocol", "loop:prose"]).ends("fixed");
    assert_eq!(result["attacks"], json!([]));
    assert!(world.prompts("one", "proposer")[1].contains("It adds an empty page."));
}

fn panel(world: &World, protocol: &str) -> Value {
    let words = ("judge", "Round up, and add nothing.");
    let one = world.seat("one", &[("proposer", &patch(HASTY)), ("proposer", &patch(RIGHT)), words]);
    let two = world.seat("two", &[("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 2)), words]);
    let three = world.seat("three", &[("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 2)), words]);
    debate(world, &[&one, &two, &three], &["--protocol", protocol]).ends("fixed")
}

#[test]
fn a_panel_has_personas_and_talks_through_a_moderator() {
    let world = pages::world().unconfined();
    let result = panel(&world, "panel");
    assert_eq!(each(&result, "seats", "part"), json!(["quick", "thorough", "unconventional"]));
    assert!(world.prompts("three", "proposer")[0].contains("the panel's unconventional member"));
    assert!(world.prompts("one", "proposer")[1].contains("Round up, and add nothing."));
    assert_eq!(result["candidates"][1]["votes"], json!(["B", "C", "A"]));
}

#[test]
fn a_panel_in_pairs_has_no_moderator() {
    let world = pages::world().unconfined();
    panel(&world, "panel:pairs");
    assert!(["one", "two", "three"].iter().all(|name| world.prompts(name, "judge").is_empty()));
    assert!(world.prompts("two", "skeptic").iter().any(|it| it.contains("Review it for its author")));
}

#[test]
fn a_panel_of_specialists_has_one_for_each_language_of_the_case() {
    let files = [("size.py", "def size():\n    return 1\n"), ("size.js", "function size() { return 2 }\n")];
    let world = World::new(
        &[
            &files[..],
            &[("test.sh", "echo size.py:2: size.js:1: size\ngrep -c return size.py | tr 01 ny\nexit 1\n")],
        ]
        .concat(),
    );
    let seat = world.seat("one", &[]);
    let more = ["run", "--json", "--test", "sh test.sh", "--seat", &seat, "--protocol", "panel:specialists"];
    let mut parts = each(&world.rdebate(&more).ends("unfixed"), "seats", "part");
    parts.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(parts, json!(["javascript specialist", "python specialist"]));
}

#[test]
fn solo_has_five_attempts_and_each_sees_only_the_last() {
    let world = pages::world().unconfined();
    let replies: Vec<_> = (0..9).map(wrong).collect();
    let seat = world.seat("one", &replies.iter().map(|it| ("proposer", &**it)).collect::<Vec<_>>());
    debate(&world, &[&seat], &["--protocol", "solo", "--rounds", "9"]).ends("unfixed");
    assert_eq!(asked(&world, "one"), [5, 0, 0]);
    let third = &world.prompts("one", "proposer")[2];
    assert!(third.contains("+ 11") && !third.contains("+ 10"), "{third}");
}

#[test]
fn solo_can_reflect_before_it_tries_again() {
    let world = pages::world().unconfined();
    let replies = [("proposer", &*wrong(0)), ("proposer", "I added too much."), ("proposer", &patch(RIGHT))];
    debate(&world, &[&world.seat("one", &replies)], &["--protocol", "solo:reflect"]).ends("fixed");
    assert!(world.prompts("one", "proposer")[2].contains("I added too much."));
}

#[test]
fn solo_is_told_a_missing_functions_signature_and_loses_its_example_calls() {
    let test = "from shapes import *\n\nassert area(2, 3) == 6\n";
    let world = World::new(&[("shapes.py", "SIDES = 4\n"), ("test_shapes.py", test)]);
    let reply = "```python\ndef area(a, b):\n    return a * b\n\nprint(area(1, 1))\n```\n";
    let seat = world.seat("one", &[("proposer", reply)]);
    let args = ["run", "--json", "--test", "python3 test_shapes.py", "--seat", &seat, "--protocol", "solo"];
    let result = world.rdebate(&args).ends("fixed");
    assert!(!result["patch"].as_str().unwrap().contains("print"), "{result:#}");
    let prompt = &world.prompts("one", "proposer")[0];
    assert!(prompt.contains("`shapes.py` lacks") && prompt.contains("area("), "{prompt}");
}

#[test]
fn micro_is_one_call_whose_own_test_can_fell_its_patch() {
    for (formula, outcome) in [(RIGHT, "fixed"), (HASTY, "contested")] {
        let world = pages::world().unconfined();
        let test = edit("tests/test_20.sh", "", ". ./pages.sh\n[ \"$(pages 20 10)\" = 2 ]\n");
        let seat = world.seat("one", &[("proposer", &(test + &patch(formula)))]);
        let result = debate(&world, &[&seat], &["--protocol", "micro"]).ends(outcome);
        assert_eq!((each(&result, "attacks", "author"), asked(&world, "one")), (json!(["A"]), [1, 0, 0]));
    }
}

#[test]
fn greedy_is_one_reply_even_if_it_cannot_be_used() {
    let world = pages::world().unconfined();
    let seat = world.seat("one", &[("proposer", "No idea."), ("proposer", &patch(RIGHT))]);
    debate(&world, &[&seat], &["--protocol", "greedy"]).ends("unfixed");
    assert_eq!(asked(&world, "one"), [1, 0, 0]);
}

#[test]
fn vote_takes_the_majority_of_those_that_pass() {
    let world = pages::world().unconfined();
    let replies = [wrong(0), wrong(0), patch(RIGHT), patch(ALSO_RIGHT), patch(ALSO_RIGHT)];
    let seat = world.seat("one", &replies.each_ref().map(|it| ("proposer", &**it)));
    let result = debate(&world, &[&seat], &["--protocol", "vote"]).ends("fixed");
    assert!(result["patch"].as_str().unwrap().contains(ALSO_RIGHT));
    assert_eq!(asked(&world, "one"), [5, 0, 0]);
}

#[test]
fn an_unknown_protocol_or_option_is_refused_with_the_nearest() {
    let world = pages::world().unconfined();
    assert_wording!(debate(&world, &[], &["--protocol", "turn"]).said(), @"
    Error: there is no protocol `turn`
    Hint: did you mean `turns`?
    [exit status 2]
    ");
    assert_wording!(debate(&world, &[], &["--protocol", "solo:reflct"]).said(), @"
    Error: solo has no option `reflct`
    Hint: did you mean `reflect`?
    [exit status 2]
    ");
}

#[test]
fn every_protocol_resumes_from_its_middle_to_the_same_end_without_repeating_a_turn() {
    for protocol in ["turns", "loop", "panel", "panel:pairs", "solo:reflect", "micro", "greedy", "vote"] {
        let world = pages::world().unconfined();
        let replies = [
            ("proposer", patch(HASTY)),
            ("right", patch(RIGHT)),
            ("skeptic", attack(20, 2)),
            ("judge", ruling("stands")),
        ];
        replies.iter().for_each(|(name, reply)| test_support::world::write(&world.dir.join(name), reply));
        let script = "cd \"$(dirname \"$0\")\"; echo >>calls\n\
                      if grep -q ' latest patch, which'; then cat right; else cat $RDEBATE_ROLE; fi\n";
        test_support::world::write(&world.dir.join("seat.sh"), script);
        let seat = format!("cmd:sh {}", world.dir.join("seat.sh").display());
        let whole = debate(&world, &[&seat], &["--protocol", protocol]).ends("fixed");
        let calls = || std::fs::read(world.dir.join("calls")).unwrap().len();
        let (all, path) = (calls(), world.journal(&whole["id"]));
        let journal = std::fs::read_to_string(&path).unwrap();
        let (middle, _) = journal.match_indices(r#""event":"turn_ended""#).nth((all - 1) / 2).unwrap();
        std::fs::write(&path, &journal[..=middle + journal[middle..].find('\n').unwrap()]).unwrap();

        let resumed = world.rdebate(&["resume", "--json"]).ends("fixed");
        assert_eq!(
            (&resumed["patch"], &resumed["summary"]),
            (&whole["patch"], &whole["summary"]),
            "{protocol}"
        );
        assert_eq!(calls() - all, all - all.div_ceil(2), "{protocol}");
    }
}
