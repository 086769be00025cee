//! A slow suite runs whole only as the baseline and in the closing trial. Runs are counted, and nothing is timed.

use std::fs;

use serde_json::json;
use test_support::run::Run;
use test_support::world::{World, closing, edit};

use crate::patches::diff;
use crate::wording::assert_wording;

const COMMAND: &str = "python3 -m unittest";
const CODE: &str = "def pages(items):\n    return items // 10\n\n\ndef title():\n    return 'Pages'\n";
const BUGGY: &str = "items // 10";
const RIGHT: &str = "(items + 9) // 10";

/// `then` goes into the slow test, which notes each of its runs in a file. That takes an unconfined trial.
fn world(then: &str) -> World {
    let mut world = World::new(&[("book.py", CODE), (".gitignore", "__pycache__\nlocal.cfg\n")]).unconfined();
    world.set_env("RDEBATE_TRIAL_JOBS", "2");
    let tests = format!(
        "import os, time, unittest, book\nWORLD = {:?}\n\n\
         class Book(unittest.TestCase):\n    \
             def test_leftovers(self):\n        self.assertEqual(book.pages(25), 3)\n\n    \
             def test_title(self):\n        \
                 open(WORLD + '/runs', 'a').write('x')\n        \
                 time.sleep(5.2)\n        \
                 {then}\n        \
                 self.assertEqual(book.title(), 'Pages')\n",
        world.dir
    );
    world.write("test_book.py", tests);
    world.commit();
    world
}

/// How often the whole suite has run since this was last asked.
fn whole_runs(world: &World) -> usize {
    let runs = fs::read(world.dir.join("runs")).unwrap().len();
    fs::write(world.dir.join("runs"), "").unwrap();
    runs
}

fn try_patches(world: &World, patches: &[&str]) -> Run {
    let patches = patches.iter().flat_map(|patch| ["--patch", patch]);
    world.rdebate(
        &["run", "--json", "--rounds", "0", "--test", COMMAND].into_iter().chain(patches).collect::<Vec<_>>(),
    )
}

#[test]
fn seats_are_asked_while_the_baseline_runs_and_a_felled_patch_never_meets_the_suite() {
    let world = world("while not os.path.exists(WORLD + '/one/proposer.2.taken'): time.sleep(0.05)");
    let patch =
        |formula| edit("book.py", &format!("    return {BUGGY}\n"), &format!("    return {formula}\n"));
    let test = "import unittest, book\n\nclass Full(unittest.TestCase):\n    def test_full(self):\n        self.assertEqual(book.pages(20), 2)\n";
    let attack = edit("test_full.py", "", test) + &closing(json!({ "move": "attack", "claim": "20 items" }));
    let (hasty, right, stands) = (patch("items // 10 + 1"), patch(RIGHT), crate::pages::ruling("stands"));
    let seat = world
        .seat("one", &[("proposer", &hasty), ("proposer", &right), ("skeptic", &attack), ("judge", &stands)]);
    let run = world.rdebate(&["run", "--json", "--test", COMMAND, "--test-timeout", "100", "--seat", &seat]);
    let result = run.ends("fixed");
    assert_eq!([0, 1].map(|index| &result["candidates"][index]["tests"]["partial"]), [true, false]);
    assert_eq!(result["baseline"]["passed"], 1);
    // The baseline, and then the closing trial: test by test, and as typed.
    assert_eq!(whole_runs(&world), 3);
}

#[test]
fn a_patch_that_breaks_a_late_test_is_never_called_fixed_or_written() {
    let world = world("");
    let careless = diff(&world, "careless", &[("book.py", BUGGY, RIGHT), ("book.py", "'Pages'", "'Page'")]);
    let result = try_patches(&world, &[&careless]).ends("unfixed");
    assert_eq!(result["candidates"][0]["tests"]["failed"], json!(["test_book.Book.test_title"]));

    // The smaller patch leads and is fixed, so that the other one has met only the complaint.
    let right = diff(&world, "right", &[("book.py", BUGGY, RIGHT)]);
    let result = try_patches(&world, &[&right, &careless]).ends("fixed");
    assert_eq!(result["candidates"][1]["tests"]["partial"], true);
    assert_wording!(world.rdebate(&["apply", "last", "--candidate", "P2"]).said(), @"
    Error: P2 does not pass your tests: breaks 1 other test
    Hint: nothing was written; choose another candidate, or hold a new debate
    [exit status 1]
    ");
    assert_eq!(world.read("book.py"), CODE);
}

#[test]
fn a_failure_that_comes_after_the_start_joins_the_complaint() {
    let world = world("time.sleep(4); self.assertEqual(book.pages(0), None)");
    let partial = diff(&world, "partial", &[("book.py", BUGGY, RIGHT)]);
    let result = try_patches(&world, &[&partial]).ends("unfixed");
    assert_eq!(result["failing"], json!(["test_book.Book.test_leftovers", "test_book.Book.test_title"]));
}

#[test]
fn a_baseline_is_kept_until_anything_changes() {
    let mut world = world("");
    let runs_of_debate = |world: &World| {
        try_patches(world, &[]).ends("unfixed");
        whole_runs(world)
    };
    assert_eq!([runs_of_debate(&world), runs_of_debate(&world)], [1, 0]);
    world.write("local.cfg", "an ignored file");
    assert_eq!([runs_of_debate(&world), runs_of_debate(&world)], [1, 0]);
    world.set_env("BOOK_MODE", "other");
    assert_eq!(runs_of_debate(&world), 1);

    let right = diff(&world, "right", &[("book.py", BUGGY, RIGHT)]);
    runs_of_debate(&world);
    let run = try_patches(&world, &[&right]);
    run.ends("fixed");
    assert_wording!(run.lines_with(&["Nothing has changed"]), @"Nothing has changed since your whole suite last ran here, so that run is the baseline.");
    assert_eq!(whole_runs(&world), 2);
}
