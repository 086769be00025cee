//! The pane of differences, in a review with no model.

use test_support::pty::{ESC, Pty, TAB, UP};

use super::{LARGE, SMALL, launch};
use crate::review_output::{COMMAND, changed_book};

/// The row that has `text`, split where the two halves of the screen meet.
fn halves(pty: &Pty, text: &str) -> (String, String) {
    let screen = pty.sees(text).text();
    let row: Vec<char> = screen.lines().find(|row| row.contains(text)).unwrap().chars().collect();
    let (left, right) = row.split_at(row.len() / 2);
    (left.iter().collect(), right.iter().collect())
}

#[test]
fn before_and_after_are_side_by_side_and_one_key_rules() {
    let world = changed_book();
    let mut pty = launch(&world, SMALL, &["review", "--test", COMMAND]);
    pty.sees("CHANGED").sees("Differences  1 of 3").sees("3 open").picture("differences");
    assert!(halves(&pty, "before the change").1.contains("after it"));
    let (before, after) = halves(&pty, "- True");
    assert!(before.contains("- True") && after.contains("+ False"), "{}", pty.text());

    pty.press("1", "FAULTY").sees("T1  fault").sees("2 of 3");
    pty.press("2", "T2  meant").sees("3 of 3").press("2", "all ruled");
    pty.press(UP, "2 of 3").press(UP, "1 of 3").sees("a fault, you ruled");
    pty.press("2", "CLEAN").send("q");
    assert_eq!(pty.exit_status(), 0);

    let result = world.rdebate(&["review", "--json", "--test", COMMAND]).ends("clean");
    assert_eq!(result["examination"]["meant_earlier"], 3);
}

#[test]
fn a_stored_review_is_opened_to_rule_on_and_its_other_panes_are_in_reach() {
    let world = changed_book();
    world.rdebate(&["review", "--json", "--test", COMMAND]).ends("changed");
    let mut pty = launch(&world, SMALL, &["resume"]);
    pty.sees("CHANGED").sees("1 of 3").sees("Under review");
    pty.click("test_footer").sees("2 of 3");
    pty.press("i", "Compared").press(ESC, "q quit");
    pty.send(TAB).rest(std::time::Duration::from_millis(50));
    pty.press(TAB, "its old result").press(TAB, "base × T2");
    for (columns, rows) in [(1, 1), (30, 8), (57, 17), LARGE] {
        pty.resize(columns, rows);
    }
    pty.sees("Evidence").sees("Differences").press("1", "FAULTY").send("q");
    assert_eq!(pty.exit_status(), 1);
    world.rdebate(&["show", "--json"]).ends("faulty");
}
