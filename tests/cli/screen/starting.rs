//! The page before a debate.

use test_support::pty::{ENTER, ESC, TAB};
use test_support::world::{World, edit, wait_until};

use super::{ROOMY, SMALL, felled_then_fixed, launch};
use crate::pages::{self, COMMAND};

const CTRL_O: &str = "\x0f";
const CTRL_P: &str = "\x10";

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
    pty.sees("What is wrong?").picture("start_no_bug").send(ESC);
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
        pty.press(ENTER, "Next: A proposes").press("n", "→ patch").sees("Next: B writes a test");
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

/// The tests pass, with the right formula committed.
fn green() -> World {
    World::new(&[("pages.sh", &pages::code(pages::RIGHT)), ("tests/run.sh", pages::TESTS)])
}

#[test]
fn with_passing_tests_it_offers_to_review_uncommitted_work_even_to_one_who_did_not_wait() {
    let world = green();
    let go = world.dir.join("go");
    world.write(
        "tests/run.sh",
        format!("until [ -e {} ]; do sleep 0.1; done\n{}", go.display(), pages::TESTS),
    );
    world.commit();
    world.write("pages.sh", pages::code(pages::ALSO_RIGHT));
    let pty = launch(&world, SMALL, &["--test", COMMAND, "--sandbox", "off"]);
    pty.sees("A new debate").sees("running").send(ENTER).loses("A new debate");
    test_support::world::write(&go, "");
    pty.sees("Press enter to review your uncommitted work (1 file)")
        .sees("[x] search")
        .picture("start_review");
    pty.press(ENTER, "CLEAN").sees("review of uncommitted work");
    assert_eq!(world.rdebate(&["log"]).stdout.lines().count(), 1);
}

#[test]
fn unpushed_commits_are_reviewed_with_what_is_uncommitted_and_pushed_ones_are_not() {
    let world = green();
    world.write("pushed.sh", "a=1\n");
    world.commit();
    world.git(&["update-ref", "refs/remotes/origin/main", "HEAD"]);
    launch(&world, SMALL, &["--test", COMMAND]).sees("What is wrong?");
    world.write("pages.sh", pages::code(pages::ALSO_RIGHT));
    world.commit();
    world.write("new.sh", "b=2\n");
    let pty = launch(&world, SMALL, &["--test", COMMAND]);
    pty.sees("review your unpushed work (2 files)").press(ENTER, "CLEAN");
    let result = world.rdebate(&["show", "--json"]).ends("clean");
    assert_eq!(result["review"]["files"], serde_json::json!(["new.sh", "pages.sh"]));
}

#[test]
fn a_described_bug_goes_before_a_review_and_needs_a_model() {
    let world = green();
    world.write("pages.sh", pages::code(pages::HASTY));
    let pty = launch(&world, SMALL, &["--test", COMMAND]);
    pty.sees("enter review").paste("the last page is empty").sees("It takes a model");
    pty.press(ENTER, "NOT REPRODUCED").sees("none is seated");
}

#[test]
fn the_command_and_the_seats_are_remembered_on_the_screen_and_still_wait_for_enter() {
    let mut world = pages::world();
    let seat = super::seat(&mut world, "scripted", &[("proposer", &pages::patch(pages::RIGHT))]);
    super::debate(&world, SMALL, &[&seat], &[]).sees("FIXED");
    let pty = launch(&world, SMALL, &[]);
    pty.sees("1 test fails. Press enter").sees(COMMAND).sees("[x] cmd:scripted");
    // With no history, a program's two replies would be put at two minutes.
    pty.sees("seconds, cost unknown");
    assert_eq!(world.prompts("scripted", "proposer").len(), 1);
    let result: serde_json::Value = serde_json::from_str(&world.rdebate(&["run", "--json"]).stdout).unwrap();
    assert_eq!((&result["test_command"], &result["seats"][0]["name"]), (&COMMAND.into(), &"search".into()));
    pty.click("[x] cmd:scripted").sees("[ ] cmd:scripted").press(ENTER, "[x] search");

    world.configure("seats = ['human']\ntest = 'false'");
    launch(&world, SMALL, &["--rounds", "0"]).sees("UNFIXED");
    assert_eq!(world.rdebate(&["show", "--json"]).ends("unfixed")["test_command"], "false");
}

#[test]
fn the_cost_is_estimated_from_the_price_and_the_protocol_and_budget_wait_behind_a_key() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let seat = format!("openai-compatible:m@http://{}/v1", server.local_addr().unwrap());
    drop(server);
    let world = pages::world();
    world.configure("[price.'openai-compatible:m']\ninput = 5\noutput = 20");
    let pty = launch(&world, SMALL, &["--seat", &seat]);
    // Each of the two requests has 8,000 tokens in and 2,000 out.
    pty.sees("CANNOT BEGIN").paste(COMMAND).press(ENTER, "seconds, $0.16. The limit is $1.00.");
    pty.press(CTRL_P, "▸ Protocol").press(TAB, "▸ Budget").press("5", "The limit is $15.00");
}
