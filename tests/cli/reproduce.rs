//! A complaint in words, about code whose tests all pass.

use serde_json::json;
use test_support::world::{World, closing, edit};

use crate::pages::{self, HASTY, RIGHT, attack, debate, ruling};
use crate::wording::assert_wording;

const COMPLAINT: &str = "20 items at 10 a page give an empty third page";

fn world() -> World {
    let world = pages::world();
    world.write("pages.sh", pages::code(HASTY));
    world.commit();
    world
}

fn patch(formula: &str) -> String {
    edit("pages.sh", &format!("    echo $(({HASTY}))\n"), &format!("    echo $(({formula}))\n"))
}

#[test]
fn a_skeptic_shows_the_bug_before_anyone_proposes() {
    let world = world();
    let replies = [
        ("skeptic", &*attack(21, 3)),
        ("skeptic", &attack(20, 2)),
        ("judge", &ruling("stands")),
        ("proposer", &patch("1 + $1 / $2")),
        ("proposer", &patch(RIGHT)),
    ];
    let result = debate(&world, &[&world.seat("one", &replies)], &[COMPLAINT, "--apply", "--keep-attacks"])
        .ends("fixed");
    assert_eq!(result["attacks"][1]["results"], json!({ "base": "failed", "A1": "failed", "A2": "passed" }));
    assert_eq!(result["caveats"][0], "None of your tests shows the bug, so read T2: is that what you meant?");
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
    assert!(world.read("tests/test_20.sh").contains("pages 20 10"));

    let asked = world.prompts("one", "skeptic");
    assert!(
        asked[0].contains(COMPLAINT)
            && asked[0].contains(HASTY)
            && asked[0].contains("No test shows this bug yet")
    );
    assert!(asked[1].contains("pages 21 10"), "{}", asked[1]);
    assert!(world.prompts("one", "proposer")[0].contains("The code fails the test T2"));
}

#[test]
fn with_no_test_that_shows_it_nothing_is_proposed() {
    let silent = closing(json!({ "move": "no_objection" }));
    let broken = edit("tests/test_broken.sh", "", "if then (\n");
    for (reply, verdict) in
        [(silent, "stands"), (broken, "stands"), (attack(21, 3), "stands"), (attack(20, 7), "struck")]
    {
        let world = world();
        let seat = world
            .seat("one", &[("skeptic", &reply), ("judge", &ruling(verdict)), ("proposer", &patch(RIGHT))]);
        let run = debate(&world, &[&seat], &[COMPLAINT]);
        run.ends("not_reproduced");
        assert_eq!((run.code, world.prompts("one", "proposer").len()), (3, 0), "{reply}");
    }
}

#[test]
fn a_patch_that_only_keeps_the_tests_green_is_no_fix() {
    let world = world();
    let replies =
        [("skeptic", &*attack(20, 2)), ("judge", &ruling("stands")), ("proposer", &patch("1 + $1 / $2"))];
    debate(&world, &[&world.seat("one", &replies)], &[COMPLAINT]).ends("contested");

    let file = crate::patches::diff(&world, "right", &[("pages.sh", HASTY, RIGHT)]);
    debate(&world, &[&world.seat("quiet", &[])], &[COMPLAINT, "--patch", &file]).ends("not_reproduced");
    debate(&world, &[], &[COMPLAINT, "--patch", &file, "--rounds", "0"]).ends("not_reproduced");
}

#[test]
fn a_test_that_shows_it_only_by_chance_shows_nothing() {
    let world = world();
    // Only with no sandbox can a run leave something for the next.
    let tried = world.dir.join("tried").display().to_string();
    let once = edit("tests/test_once.sh", "", &format!("[ -f {tried} ] || {{ touch {tried}; exit 1; }}\n"));
    let seat =
        world.seat("one", &[("skeptic", &once), ("judge", &ruling("stands")), ("proposer", &patch(RIGHT))]);
    let run = debate(&world, &[&seat], &[COMPLAINT, "--sandbox", "off"]);
    assert_wording!(run.lines_with(&["T1 fails"]), @"Note: T1 fails only at times, and is not counted.");
    run.ends("not_reproduced");
}

#[test]
fn a_skeptic_that_failed_has_not_failed_to_reproduce_it() {
    let run = debate(&world(), &["cmd:false"], &[COMPLAINT]);
    assert_wording!(run.said(), @"
    stopped: Your tests pass, and no seat wrote one for the complaint.
      Why: every skeptic failed: `false` failed (exit status: 1)
      Hint: run it in your shell with a prompt on its standard input
    [exit status 4]
    ");
    run.ends("stopped");
}
