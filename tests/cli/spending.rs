//! A duel asks little on an easy bug, and draws afresh on a hard one.

use serde_json::json;
use test_support::world::{World, closing, edit};

use crate::pages::{self, HASTY, RIGHT, attack, debate, patch, ruling};

fn requests(world: &World, seats: &[&str]) -> [usize; 3] {
    ["proposer", "skeptic", "judge"]
        .map(|role| seats.iter().map(|seat| world.prompts(seat, role).len()).sum())
}

#[test]
fn an_easy_bug_takes_two_patches_and_one_attack() {
    let world = pages::world();
    let replies = [("proposer", &*patch(RIGHT)), ("skeptic", &attack(20, 2))];
    debate(&world, &[&world.seat("one", &replies), &world.seat("two", &replies)], &[]).ends("fixed");
    assert_eq!(requests(&world, &["one", "two"]), [2, 1, 0]);
}

#[test]
fn from_words_alone_it_takes_a_reproduction_and_a_ruling_more() {
    let world = pages::world();
    world.write("pages.sh", pages::code(HASTY));
    world.commit();
    let line = |formula| format!("    echo $(({formula}))\n");
    let replies = [
        ("skeptic", &*attack(20, 2)),
        ("skeptic", &attack(21, 3)),
        ("judge", &ruling("stands")),
        ("proposer", &edit("pages.sh", &line(HASTY), &line(RIGHT))),
    ];
    let seats = [world.seat("one", &replies), world.seat("two", &replies)];
    debate(&world, &[&seats[0], &seats[1]], &["The last page is empty."]).ends("fixed");
    assert_eq!(requests(&world, &["one", "two"]), [2, 2, 1]);
}

#[test]
fn only_a_patch_that_passes_is_attacked_and_not_by_its_author() {
    let world = pages::world();
    let right = world.seat("right", &[("proposer", &patch(RIGHT))]);
    let wrong = world.seat("wrong", &[("proposer", &patch("7")), ("skeptic", &attack(20, 2))]);
    debate(&world, &[&right, &wrong], &[]).ends("fixed");
    assert_eq!([requests(&world, &["right"]), requests(&world, &["wrong"])], [[1, 0, 0], [1, 1, 0]]);
    assert!(world.prompts("wrong", "skeptic")[0].contains(RIGHT));
}

#[test]
fn a_seat_that_repeats_itself_gets_a_clean_sheet_until_a_patch_survives() {
    let world = pages::world();
    let stuck = patch("7 + 7");
    let replies = [
        ("proposer", &*stuck),
        ("proposer", &stuck),
        ("proposer", &patch(RIGHT)),
        ("proposer", &patch("never")),
        ("skeptic", &attack(20, 2)),
    ];
    debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    let has_seen_failure: Vec<_> =
        world.prompts("one", "proposer").iter().map(|it| it.contains("7 + 7")).collect();
    assert_eq!(has_seen_failure, [false, true, false]);
}

#[test]
fn drawing_goes_on_when_the_survivor_falls() {
    let world = pages::world();
    let hasty = patch(HASTY);
    let replies = [
        ("proposer", &*hasty),
        ("proposer", &hasty),
        ("proposer", &patch(RIGHT)),
        ("skeptic", &attack(20, 2)),
        ("judge", &ruling("stands")),
    ];
    let result = debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    assert!(result["patch"].as_str().unwrap().contains(RIGHT));
    assert!(!world.prompts("one", "proposer")[2].contains(HASTY));
}

#[test]
fn drawing_goes_on_when_a_revision_runs_past_its_limit() {
    let world = pages::world();
    let endless: String = (0..400_000).map(|step| format!("Step {step}.\n")).collect();
    let replies = [("proposer", &*patch("0")), ("proposer", &endless), ("proposer", &patch(RIGHT))];
    let result = debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    assert!(result["patch"].as_str().unwrap().contains(RIGHT));
    assert!(world.stored().contains(r#""is_lasting":false"#), "the revision has not failed");
}

#[test]
fn a_proposer_tries_a_draft_that_is_not_entered() {
    let world = pages::world();
    let draft = edit("pages.sh", "    echo $(($1 / $2))\n", "    echo 77\n") + "```look\ntest\n```\n";
    let seat = world.seat("one", &[("proposer", &draft), ("proposer", &patch(RIGHT))]);
    let result = debate(&world, &[&seat], &[]).ends("fixed");
    assert_eq!(result["candidates"].as_array().unwrap().len(), 1);
    let told = &world.prompts("one", "proposer")[1];
    assert!(told.rsplit("echo 77").next().unwrap().contains("leftovers"), "{told}");
}

#[test]
fn what_a_seat_has_looked_up_is_in_its_later_prompts() {
    let world = pages::world();
    world.write("notes.txt", "A full last page is not followed by another.\n");
    world.commit();
    let replies = [
        ("proposer", "```look\nread notes.txt\n```\n"),
        ("proposer", &patch("7")),
        ("proposer", &patch(RIGHT)),
    ];
    debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    assert!(!world.prompts("one", "proposer")[0].contains("A full last page"));
    assert!(world.prompts("one", "proposer")[2].contains("A full last page"));
}

#[test]
fn suspects_are_ranked_again_by_what_the_reproducing_test_runs() {
    let helpers: String =
        (0..30).map(|n| format!("def total_{n}(bill):\n    return bill + {n}\n\n\n")).collect();
    let world = World::new(&[
        (
            "shop.py",
            &format!("import zed\n\n\n{helpers}def due(bill):\n    return getattr(zed, 'q' + 'x')(bill)\n"),
        ),
        ("zed.py", "def qx(amount):\n    return amount - 1\n"),
        ("vendor/bill.py", "def total_of_bill(bill):\n    return bill\n"),
        (
            "test_shop.py",
            "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n    def test_a(self):\n        assert shop.total_1(1) == 2\n",
        ),
    ]);
    let test = "import unittest\nimport shop\n\n\nclass D(unittest.TestCase):\n    def test_due(self):\n        assert shop.due(5) == 5\n";
    let replies = [
        ("skeptic", &*edit("test_due.py", "", test)),
        ("skeptic", &closing(json!({ "move": "no_objection" }))),
        ("judge", &ruling("stands")),
        ("proposer", &edit("zed.py", "    return amount - 1\n", "    return amount\n")),
    ];
    let seat = world.seat("one", &replies);
    let args =
        ["run", "The total of a bill is short.", "--json", "--test", "python3 -m unittest", "--seat", &seat];
    world.rdebate(&args).ends("fixed");
    let [before, after] = ["skeptic", "proposer"].map(|role| world.prompts("one", role).remove(0));
    assert!(!before.contains("amount - 1") && !before.contains("def total_of_bill"), "{before}");
    assert!(after.contains("amount - 1"), "{after}");
}
