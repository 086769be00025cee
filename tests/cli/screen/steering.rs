//! Stepping, steering, vetoing and ruling.

use test_support::pty::{ENTER, ESC, RIGHT, TAB};

use super::{ROOMY, SMALL, debate, felled_then_fixed, seat};
use crate::pages::{self, attack, patch};

#[test]
fn a_step_starts_one_turn_and_says_what_comes_next() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = debate(&world, SMALL, &[&seat], &["--step"]);
    pty.sees("Paused. Next: A proposes a patch.").picture("paused");
    assert!(world.prompts("scripted", "proposer").is_empty());
    pty.press("n", "Next: B attacks A1").sees("→ patch");
    assert!(world.prompts("scripted", "skeptic").is_empty());
    let prompt = world.prompts("scripted", "proposer").remove(0);
    pty.press("p", "Prompt 1 of 1").picture("prompt").send("G");
    pty.sees(prompt.lines().rfind(|line| line.len() > 20).unwrap().get(..20).unwrap());
    pty.press(ESC, "q quit").press(" ", "FIXED");
}

#[test]
fn a_steer_reaches_the_chosen_seats_and_holds_for_later_rounds() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = debate(&world, SMALL, &[&seat], &["--step"]);
    pty.sees("Next:").press("s", "every seat").press(ENTER, "Type something first");
    pty.paste("keep it short\rand portable").press(ENTER, "Each seat will have that");
    pty.press("s", "every seat")
        .paste("try zero items")
        .press(TAB, "▸ To")
        .press(RIGHT, "● A")
        .press(RIGHT, "● B");
    pty.picture("steer").press(ENTER, "B will have that").press(" ", "FIXED");
    let [proposer, skeptic] =
        ["proposer", "skeptic"].map(|role| world.prompts("scripted", role).pop().unwrap());
    assert!(
        proposer.contains("keep it short")
            && proposer.contains("and portable")
            && !proposer.contains("try zero")
    );
    assert!(skeptic.contains("keep it short") && skeptic.contains("try zero items"));
}

#[test]
fn a_steer_cuts_short_the_turn_in_progress() {
    let mut world = pages::world();
    let quick = world.seat("quick", &[("proposer", &patch(pages::RIGHT))]);
    let quick = quick.strip_prefix("cmd:").unwrap();
    world.install(
        "dawdler",
        &format!("grep 'hurry up' >/dev/null && exec {quick}\necho dawdling\nexec sleep 600"),
    );
    let pty = debate(&world, ROOMY, &["cmd:dawdler"], &[]);
    pty.sees("dawdling")
        .press("s", "every seat")
        .paste("hurry up")
        .click("cut short")
        .sees("[x]")
        .press(ENTER, "FIXED");
}

#[test]
fn a_vetoed_patch_cannot_come_back_and_the_seat_is_told_why() {
    let mut world = pages::world();
    let (right, other) = (patch(pages::RIGHT), patch(pages::ALSO_RIGHT));
    let seat =
        seat(&mut world, "scripted", &[("proposer", &right), ("proposer", &right), ("proposer", &other)]);
    let pty = debate(&world, ROOMY, &[&seat], &["--step"]);
    pty.sees("Next: A proposes").press("n", "Next: B attacks A1");
    pty.press("v", "● A1").paste("it can overflow").press(ENTER, "Vetoed it can overflow");
    pty.press(" ", "FIXED").sees("A2 passes").picture("vetoed");
    let prompts = world.prompts("scripted", "proposer");
    assert!(prompts[1].contains("it can overflow"));
    assert_eq!(prompts.len(), 3, "the same patch is followed by a fresh draw");
}

#[test]
fn a_vetoed_attack_no_longer_counts() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = debate(&world, ROOMY, &[&seat], &["--protocol", "duel:blind"]);
    pty.sees("FIXED").press(RIGHT, "written before any").press("v", "● T1").paste("not a real case");
    pty.press(ENTER, "wrong, you ruled: not a real case").sees("not attacked");
}

#[test]
fn the_user_rules_on_a_dispute_with_the_real_output_in_view() {
    for (key, outcome) in [("2", "FIXED"), ("1", "CONTESTED")] {
        let mut world = pages::world();
        let wrong = attack(20, 3).replace("= 3 ]", "= 3 ] || { echo \"FAIL: got $(pages 20 10)\"; exit 1; }");
        let replies = [("proposer", &*patch(pages::RIGHT)), ("skeptic", &wrong), ("judge", "Hard to say.")];
        let seat = seat(&mut world, "scripted", &replies);
        let pty = debate(&world, ROOMY, &[&seat], &[]);
        pty.sees("T1 may be wrong, and no seat can say.").picture("disputed");
        drop(pty.until("the bell", |seen| seen.bytes.windows(2).any(|pair| pair == b"l\x07")));
        pty.press("r", "Is T1 right?").sees("every patch fails it").sees("✗ on A1").sees("FAIL: got 2");
        pty.press(key, outcome).picture(&outcome.to_lowercase());
    }
}

#[test]
fn an_ended_debate_is_taken_up_again() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = debate(&world, SMALL, &[&seat], &["--step"]);
    pty.sees("Next:").press("x", "End the debate now?").press("y", "STOPPED").press("R", "Resume");
    pty.click("as it was").sees("▸ Budget").paste("lots").press(ENTER, "takes an amount in dollars");
    pty.send("\x17").loses("lots").press(ENTER, "FIXED");
}

#[test]
fn going_on_after_a_veto_in_the_last_round_asks_the_seat_again() {
    let mut world = pages::world();
    let replies = [("proposer", &*pages::patch(pages::HASTY)), ("proposer", &pages::patch(pages::RIGHT))];
    let seat = super::seat(&mut world, "scripted", &replies);
    let mut pty = debate(&world, SMALL, &[&seat], &["--rounds", "1"]);
    pty.sees("FIXED")
        .press("v", "Veto")
        .press(ENTER, "UNFIXED")
        .press("R", "Resume")
        .press(ENTER, "A2 passes");
    pty.sees("A2 passes your 2 tests; B looked").send("q");
    assert_eq!(pty.exit_status(), 0);
    assert_eq!(world.rdebate(&["resume", "--json"]).ends("fixed")["leader"], "A2");
    assert_eq!(world.prompts("scripted", "proposer").len(), 2);
}

#[test]
fn the_searchs_guess_is_fixed_once_it_is_approved() {
    let test = "from lib import last\nassert last([1, 2]) == 2\n";
    let world = test_support::world::World::new(&[
        ("lib.py", "def last(items):\n    return items[0]\n"),
        ("test_lib.py", test),
    ]);
    let pty = super::launch(&world, SMALL, &["--test", "python3 test_lib.py", "--seat", "search"]);
    pty.sees("NEEDS APPROVAL").press("y", "Approve A1?").sees("only if you have read it").press("y", "FIXED");
}

#[test]
fn a_limit_that_stops_the_debate_is_raised_on_the_screen() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = debate(&world, SMALL, &[&seat], &["--max-tokens", "1"]);
    pty.sees("R to raise the limit").picture("limit").press("R", "▸ Budget").press(TAB, "▸ Tokens");
    pty.paste("000000").press(ENTER, "FIXED");
}

#[test]
fn a_guided_debate_shows_its_tree_and_is_stepped_steered_and_vetoed() {
    use crate::protocols::guided::{planned, two_leaves};
    let (world, seat) = planned(&two_leaves());
    let args = ["--test", "python3 test_stats.py", "--seat", &seat, "--protocol", "guided", "--step"];
    let pty = super::launch(&world, ROOMY, &args);
    pty.sees("Next: A plans the functions").press("n", "Next: C writes square").sees("mean_square");
    pty.press("s", "every seat").paste("no loops").press(ENTER, "Each seat will have that");
    pty.press("n", "Next: C writes mean").picture("tree").press(" ", "FIXED").picture("tree_fixed");
    assert!(std::fs::read_to_string(world.dir.join("mean.prompts")).unwrap().contains("no loops"));
    pty.press("v", "● C1").press(ENTER, "UNFIXED");
}

#[test]
fn while_stepping_a_patch_is_tried_and_can_be_vetoed_before_the_next_seat_proposes() {
    let mut world = pages::world();
    let [one, two] = [("one", pages::HASTY), ("two", pages::RIGHT)]
        .map(|(name, formula)| seat(&mut world, name, &[("proposer", &patch(formula))]));
    let pty = debate(&world, SMALL, &[&one, &two], &["--step"]);
    pty.sees("Next: A proposes").press("n", "A1 passes your 2 tests").sees("Next: B proposes");
    pty.press("v", "● A1").press(ENTER, "Vetoed by you");
    assert!(world.prompts("two", "proposer").is_empty());
    pty.press(" ", "FIXED").sees("B1 passes");
}
