//! A coding agent on the screen.

use test_support::fake_agent::FakeAgent;
use test_support::pty::ENTER;
use test_support::world::wait_until;

use super::{LARGE, ROOMY, debate, launch};
use crate::agent_seats::failures::{endless, is_endless_running};
use crate::agent_seats::{hasty_then_right, use_formula};
use crate::pages::{self, COMMAND, HASTY, RIGHT};

const CTRL_T: &str = "\x14";

#[test]
fn the_start_page_offers_the_agents_that_it_finds_and_one_key_seats_them() {
    let mut world = pages::world();
    world.install("opencode", &format!("exec {}", hasty_then_right(false).command(&world, "agent")));
    let mut world = world.with_bare_path();
    // With a seat named, no model or server is looked for.
    world.set_env("RDEBATE_DISCOVER", "on");
    world.configure("seats = [\"search\"]");
    let pty = launch(&world, ROOMY, &[]);
    pty.sees("CANNOT BEGIN").paste(COMMAND).press(ENTER, "READY");
    pty.sees("[ ] agent:opencode").sees("to seat agent:opencode.").picture("start_agents");
    pty.press(CTRL_T, "[x] agent:opencode").sees("with the network open").sees("READY").press(ENTER, "FIXED");
}

#[test]
fn an_agents_tools_and_edits_show_as_they_come_and_a_steer_reaches_it_in_its_copy() {
    let world = pages::world();
    let agent = FakeAgent::default()
        .step("proposer", "round it up", &["sed -n 3p pages.sh", &use_formula(RIGHT)], "I had {printed}")
        .step("proposer", "", &[&use_formula(HASTY), &endless(&world)], "");
    let pty = debate(&world, LARGE, &[&agent.seat(&world, "agent")], &[]);
    pty.sees("time.sleep(9999)").sees("A is editing its copy").picture("agent_editing");
    pty.sees(&format!("+     echo $(({HASTY}))"));
    wait_until("its command runs", || is_endless_running(&world));
    pty.press("s", "Steer").paste("round it up").press(ENTER, "FIXED");
    assert!(!is_endless_running(&world));
    assert!(world.stored().contains(&format!("I had echo $(({HASTY}))")));
}
