//! Agents that are missing, broken or never done.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use test_support::fake_agent::FakeAgent;
use test_support::run::Run;
use test_support::world::{World, binary, wait_until};

use super::use_formula;
use crate::pages::{self, COMMAND, RIGHT, debate};

/// A command that never ends, and that no other test runs.
pub fn endless(world: &World) -> String {
    format!("python3 -c 'import time; time.sleep(9999)' {}/endless", world.dir.display())
}

pub fn is_endless_running(world: &World) -> bool {
    let processes = Run::from(world.command("ps").args(["-Aww", "-o", "args"]).output().unwrap());
    processes.stdout.contains(&format!("{}/endless", world.dir.display()))
}

#[test]
fn a_broken_agent_is_a_failed_seat_with_a_hint_and_the_debate_goes_on() {
    let mut world = pages::world().with_bare_path();
    world.set_env("RDEBATE_SEAT_TIMEOUT", "4");
    let mut logged_out = FakeAgent::default();
    logged_out.is_logged_out = true;
    let broken = [
        ("agent:codex".into(), "`codex` is not installed", "npm install"),
        (logged_out.seat(&world, "out"), "is not logged in", "log in to it"),
        ("acp:sleep 999".into(), "was silent for 4 s", "seat_timeout"),
        (
            "acp:sh -c 'while echo nonsense; do :; done'".into(),
            "is no message: nonsense",
            "Agent Client Protocol",
        ),
        (
            "acp:sh -c 'echo no disk >&2; exit 3'".into(),
            "ended in the middle of its turn: no disk",
            "in your shell",
        ),
    ];
    for (index, (seat, cause, hint)) in broken.iter().enumerate() {
        let sound = world.seat(&format!("sound{index}"), &[("proposer", &pages::patch(RIGHT))]);
        let run = debate(&world, &[seat, &sound], &["--rounds", "1"]);
        run.mentions(cause).mentions(hint).mentions("B1");
    }
}

#[test]
fn an_agent_that_ends_with_no_word_has_not_had_its_say() {
    let world = pages::world();
    let agent =
        FakeAgent::default().step("proposer", "", &[&use_formula(RIGHT)], "Up.").step("skeptic", "", &[], "");
    debate(&world, &[&agent.seat(&world, "agent")], &["--rounds", "1"])
        .mentions("no word and no work")
        .ends("stopped");
}

#[test]
fn what_is_in_the_copy_at_a_limit_is_tried_and_nothing_is_left_running() {
    let mut world = pages::world();
    let fix = use_formula(RIGHT);
    let busy = [vec![&*fix], vec!["true"; 101]].concat();
    let agent = FakeAgent::default().step("proposer", "", &busy, "Never said.");
    let run = debate(&world, &[&agent.seat(&world, "busy")], &["--rounds", "1"]);
    run.mentions("the limit of 100 tool calls in a turn; what it had done by then is tried").ends("fixed");

    world.set_env("RDEBATE_SEAT_TIMEOUT", "5");
    let agent = FakeAgent::default().step("proposer", "", &[&fix, &endless(&world)], "Never said.");
    debate(&world, &[&agent.seat(&world, "stuck")], &["--rounds", "1"])
        .mentions("silent for 5 s; what")
        .ends("fixed");
    assert!(!is_endless_running(&world));
}

#[test]
fn quitting_or_a_kill_ends_every_process_of_an_agent() {
    for signal in [Signal::SIGINT, Signal::SIGKILL] {
        let world = pages::world();
        let seat = FakeAgent::default().step("proposer", "", &[&endless(&world)], "").seat(&world, "agent");
        let mut command = world.command(binary());
        let mut child =
            command.args(["run", "--test", COMMAND, "--seat", &seat]).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the agent's command runs", || is_endless_running(&world));
        kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        child.wait().unwrap();
        wait_until("it has ended", || !is_endless_running(&world));
    }
}
