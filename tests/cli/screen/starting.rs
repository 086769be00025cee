//! The page before a debate.

use test_support::pty::{ENTER, ESC};
use test_support::world::{World, edit, wait_until};

use super::{ROOMY, SMALL, felled_then_fixed, launch};
use crate::pages::{self, COMMAND};

const CTRL_O: &str = "\x0f";

#[test]
fn no_seat_is_asked_until_enter_and_the_description_reaches_it() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = launch(&world, SMALL, &["--seat", &seat]);
    pty.sees("CANNOT BEGIN").picture("start_no_command").paste(COMMAND).press(ENTER, "READY");
    pty.sees("[x] leftovers")
        .sees("not ok 1")
        .sees("Parts of your code will go to your own program.")
        .picture("start");
    assert!(world.prompts("scripted", "proposer").is_empty());
    // As tmux pastes without brackets.
    pty.press("Traceback:\r  the last page is missing", "the last page is missing").press(ENTER, "FIXED");
    assert!(world.prompts("scripted", "proposer")[0].contains("the last page is missing"));
    assert_eq!(world.rdebate(&["log"]).stdout.lines().count(), 1);
}

#[test]
fn seats_are_picked_and_a_wrong_one_can_be_mended() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let pty = launch(&world, ROOMY, &["--test", COMMAND]);
    pty.sees("READY")
        .sees("Suspects")
        .sees("Your code stays on this machine.")
        .sees("[x] search")
        .picture("start_search");
    pty.click("such as ollama").sees("▸ Add seats").paste("nonsense:x").press(ENTER, "CANNOT BEGIN");
    pty.click("[x] nonsense:x").sees("[ ] nonsense:x").click("[x] search").sees("[ ] search");
    pty.click("such as ollama").sees("▸ Add seats").paste(&seat).press(ENTER, "READY").press(ENTER, "FIXED");
}

#[test]
fn a_command_that_cannot_start_is_not_shown_as_running() {
    let world = pages::world();
    let pty = launch(&world, ROOMY, &["--test", "no-such-runner"]);
    pty.sees("CANNOT BEGIN").sees("cannot start").loses(" running");
}

#[test]
fn only_the_ticked_tests_must_be_fixed() {
    let tests = pages::TESTS.replace("\"Page 1 of 2\"", "Seite");
    let mut world = World::new(&[("pages.sh", pages::CODE), ("tests/run.sh", &tests)]);
    let seat = felled_then_fixed(&mut world);
    let pty = launch(&world, ROOMY, &["--seat", &seat]);
    pty.sees("CANNOT BEGIN").paste(COMMAND).press(ENTER, "READY").click("[x] footer").sees("[ ] footer");
    pty.press(ENTER, "FIXED")
        .sees("not part of the complaint: footer")
        .press("i", "Verdict: fixed")
        .picture("details");
}

#[test]
fn quitting_at_the_start_leaves_no_debate() {
    let world = pages::world();
    let mut pty = launch(&world, SMALL, &["--test", "true"]);
    pty.sees("NO BUG SEEN").picture("start_no_bug").send(ESC);
    pty.exit_status();
    assert_eq!(world.rdebate(&["log"]).stdout, "");
}

#[test]
fn suspects_are_dropped_before_the_debate_and_pinned_during_it() {
    let [first, second] =
        ["int first(void) {\n    return 111;\n}\n", "int second(void) {\n    return 222;\n}\n"];
    let tests = "echo 1..1; echo not ok 1 - bug; grep -q first a.c && echo '# a.c:2 b.c:2'; exit 1\n";
    // A described bug changes the plan, and the marks must outlast that.
    for description in [None, Some("it is wrong")] {
        let mut world = World::new(&[("a.c", first), ("b.c", second), ("tests/run.sh", tests)]);
        let seat = super::seat(
            &mut world,
            "scripted",
            &[("proposer", &edit("b.c", "    return 222;\n", "    return 0;\n"))],
        );
        let pty = launch(&world, ROOMY, &["--step", "--seat", &seat, "--protocol", "duel:blind"]);
        pty.sees("CANNOT BEGIN").paste(COMMAND).press(ENTER, "[ ] first  a.c:1");
        description.into_iter().for_each(|words| _ = pty.paste(words));
        pty.click("[ ] first").sees("[pinned] first").press(" ", "[dropped] first").picture("start_suspects");
        pty.press(ENTER, "Next: A proposes").press("n", "→ patch").sees("Next: B attacks");
        pty.press("S", "[dropped] first").click("[dropped]").sees("[ ] first").press(" ", "[pinned] first");
        pty.picture("suspects");
        assert!(!world.prompts("scripted", "proposer")[0].contains("return 111"));
        pty.press(ENTER, "q quit").press("n", "no objection");
        assert!(world.prompts("scripted", "skeptic")[0].contains("return 111"));
    }
}

#[test]
fn a_test_with_its_own_copy_of_a_dropped_suspect_is_still_made_to_call_the_repo() {
    let code = "def double(n):\n    return n + 1\n";
    let mut world =
        World::new(&[("twice.py", code), ("test_twice.py", "from twice import *\nassert double(2) == 4\n")]);
    let replies = [
        ("proposer", "```python\ndef double(n):\n    return n + 2\n```"),
        ("skeptic", "```python\ndef double(n):\n    return 2 * n\n\nassert double(5) == 10\n```"),
    ];
    let seat = super::seat(&mut world, "scripted", &replies);
    let pty = launch(&world, ROOMY, &["--step", "--test", "python3 test_twice.py", "--seat", &seat]);
    pty.sees("Next: A proposes").press("S", "[ ] double");
    pty.click("[ ] double").sees("[pinned] double").press(" ", "[dropped] double");
    pty.press(ENTER, "q quit").press("n", "→ patch").sees("Next: B attacks").press("n", "→ attack");
    wait_until("the test is entered", || world.stored().contains("attack_entered"));
    assert!(world.stored().contains("now imports `double` from twice.py"));
}

#[test]
fn one_key_opens_the_port_that_the_tests_need_and_it_stays_open() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let connect = format!("python3 -SIc \"import socket; socket.create_connection(('127.0.0.1', {port}))\"");
    let tests =
        format!("{connect} || {{ echo 'cannot connect to localhost:{port}'; exit 1; }}\n{}", pages::TESTS);
    let mut world = World::new(&[pages::FILES[0], ("tests/run.sh", &tests)]);
    let seat = felled_then_fixed(&mut world);
    let pty = launch(&world, SMALL, &["--seat", &seat]);
    pty.sees("CANNOT BEGIN").paste(COMMAND).press(ENTER, &format!("to open port {port} for this repo"));
    pty.sees("model-written").picture("start_service").press(CTRL_O, "READY").press(ENTER, "FIXED");
    pages::debate(&world, &[&seat], &[]).ends("fixed");
}

#[test]
fn one_key_takes_the_projects_own_build_for_the_setup() {
    let mut world = crate::verdicts::builds::built_once();
    world.install("make", "cc -o out rows.c");
    let line = |formula| format!("int main(void) {{ printf(\"%d\\n\", {formula}); }}\n");
    let seat = super::seat(
        &mut world,
        "scripted",
        &[("proposer", &edit("rows.c", &line("25 / 10"), &line("(25 + 9) / 10")))],
    );
    let pty = launch(&world, ROOMY, &["--test", "sh test.sh", "--protocol", "solo", "--seat", &seat]);
    pty.sees("to run `make` before the tests").press(CTRL_O, "FIXED");
}
