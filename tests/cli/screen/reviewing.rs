//! A review, and a bug that no test shows.

use test_support::pty::ENTER;
use test_support::world::{World, edit};

use super::{ROOMY, debate, launch, seat};
use crate::pages::{self, HASTY, RIGHT, attack, ruling};

/// The hasty formula is uncommitted, and the seat finds and mends its fault.
fn hasty(judge: &str) -> (World, String) {
    let mut world = pages::world();
    world.write("pages.sh", pages::code(HASTY));
    let fix = edit("pages.sh", &format!("    echo $(({HASTY}))\n"), &format!("    echo $(({RIGHT}))\n"));
    let seat =
        seat(&mut world, "scripted", &[("skeptic", &attack(20, 2)), ("judge", judge), ("proposer", &fix)]);
    (world, seat)
}

#[test]
fn a_review_shows_the_change_waits_for_a_ruling_and_offers_the_fix() {
    let (world, seat) = hasty("Hard to say.");
    let pty = launch(&world, ROOMY, &["review", "--test", pages::COMMAND, "--seat", &seat]);
    pty.sees("review of uncommitted work")
        .sees("T1 may be wrong, and no seat can say")
        .sees("state  waiting for a ruling")
        .picture("review");
    drop(pty);

    let (world, seat) = hasty(&ruling("stands"));
    let mut pty = launch(&world, ROOMY, &["review", "--test", pages::COMMAND, "--seat", &seat]);
    pty.sees("FAULTY").press("a", "Accept A1").press(ENTER, "Wrote A1 to pages.sh").send("q");
    assert_eq!((pty.exit_status(), world.read("pages.sh")), (1, pages::code(RIGHT)));
}

#[test]
fn a_complaint_in_words_is_reproduced_and_fixed() {
    let (world, seat) = hasty(&ruling("stands"));
    debate(&world, ROOMY, &[&seat], &["an empty last page"])
        .sees("FIXED")
        .sees("None of your tests shows the bug");
}
