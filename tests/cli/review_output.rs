//! The forms of a review's result, and what a user does with it next.

use serde_json::Value;
use test_support::run::Run;
use test_support::world::World;

use crate::pages;
use crate::wording::assert_wording;

pub const COMMAND: &str = "python3 -m unittest";

const CODE: &str = r#"def is_last(page, pages):
    return page >= pages


def footer():
    return "The end"
"#;

const TESTS: &str = r#"import unittest

from book import footer, is_last


class Book(unittest.TestCase):
    def test_is_last(self):
        self.assertFalse(is_last(1, 2))

    def test_footer(self):
        self.assertEqual(footer(), "The end")
"#;

/// The change slips in `is_last`, where no test sees it, and rewords the footer along with its test.
pub fn changed_book() -> World {
    let mut world =
        World::new(&[("book.py", CODE), ("test_book.py", TESTS), (".gitignore", "__pycache__\n")]);
    world.set_env("RDEBATE_SEARCH_TIME", "4");
    world.write("book.py", CODE.replace(">=", ">").replace("The end", "Finis"));
    world.write("test_book.py", TESTS.replace("The end", "Finis"));
    world
}

fn review(world: &World, more: &[&str]) -> Run {
    world.rdebate(&[&["review", "--test", COMMAND], more].concat())
}

fn own_tests_pass(world: &World) -> bool {
    world.command("sh").args(["-c", "python3 -B -m unittest"]).output().unwrap().status.success()
}

#[test]
fn one_review_with_no_model_gives_every_form() {
    let world = changed_book();
    let run = review(&world, &[]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    for part in ["  was True  now False\n", "book.py:2, in is_last", "Changed expectations\n", "Compared\n"] {
        assert!(run.stdout.contains(part), "no {part:?} in:\n{}", run.stdout);
    }
    run.mentions("\nchanged: ").mentions("difference T1: ").mentions("To rule on them");
    assert!(world.rdebate(&["log"]).stdout.contains("changed "));
    assert!(world.rdebate(&["show"]).stdout.contains(&run.stdout));

    let markdown = world.rdebate(&["show", "--markdown"]).stdout;
    assert!(
        markdown.starts_with("## rdebate: changed") && markdown.contains("` was `True`, now `False`"),
        "{markdown}"
    );
    let log: Value = serde_json::from_str(&world.rdebate(&["show", "--sarif"]).stdout).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let file_of = |rule: &str| {
        let result = results.iter().find(|result| result["ruleId"] == rule).unwrap();
        &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    };
    assert_eq!([file_of("difference"), file_of("changed-expectation")], ["book.py", "test_book.py"]);
}

#[test]
fn sarif_has_the_reviews_exit_status_and_a_refactorings_differences_as_errors() {
    let run = review(&changed_book().without_mutants(), &["--sarif", "--refactor", "--fail-on", "HIGH"]);
    let log: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.code, log["runs"][0]["results"][0]["level"].as_str()), (1, Some("error")));
}

#[test]
fn the_tests_of_a_review_with_no_fix_are_kept_and_the_users_own_edits_stay() {
    let world = changed_book();
    review(&world, &["--json", "--rounds", "0"]).ends("changed");
    let (status, edited) = (world.git(&["status", "--porcelain"]), world.read("test_book.py"));
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: debate [id] ended changed
    Hint: it has no patch; to write its tests alone, add --keep-attacks
    [exit status 1]
    ");

    let run = world.rdebate(&["apply", "last", "--keep-attacks"]);
    assert_eq!(run.mentions("Wrote the review's tests to ").mentions("The change fails T").code, 0);
    assert_eq!((world.read("test_book.py"), own_tests_pass(&world)), (edited, false));
    world.write("book.py", CODE);
    world.write("test_book.py", TESTS);
    assert!(own_tests_pass(&world));
    assert!(world.rdebate(&["log"]).stdout.contains("[accepted the review's tests]"));

    assert_eq!(world.rdebate(&["undo"]).code, 0);
    assert_eq!((status.lines().count(), world.git(&["status", "--porcelain"])), (2, String::new()));
}

#[test]
fn a_wrong_request_for_a_result_says_why() {
    let world = pages::world();
    assert_wording!(review(&world, &["--fail-on", "grave"]).stderr.lines().next().unwrap(), @"error: invalid value 'grave' for '--fail-on <SEVERITY>': give low, medium or high");
    assert_eq!(review(&world, &["--sarif", "--markdown"]).mentions("cannot be used with").code, 2);
    pages::debate(&world, &[], &["--rounds", "0", "--patch", &pages::patch_file(&world, pages::RIGHT)]);
    assert_wording!(world.rdebate(&["show", "--sarif"]).said(), @"
    Error: debate [id] is no review, and only a review has SARIF
    Hint: `rdebate log` lists the reviews, and `rdebate review --sarif` holds one
    [exit status 2]
    ");
}
