//! The makers' own programs, with scripted replies in place of their models.

use test_support::agents::{Agent, RealAgents};
use test_support::world::World;

/// The command with which a user has this agent work with no screen.
fn headless(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "echo Work | claude -p --permission-mode acceptEdits --allowedTools Bash",
        Agent::Codex => "echo Work | codex exec --sandbox workspace-write -",
        Agent::Gemini => "echo Work | gemini --approval-mode yolo --skip-trust",
    }
}

#[test]
#[ignore = "needs .ci/install-agents"]
fn real_agents_follow_the_script_and_have_only_loopback() {
    let world = World::new(&[]);
    let agents = RealAgents::new(&world);
    for agent in [Agent::Claude, Agent::Codex, Agent::Gemini] {
        let file = format!("{}.txt", agent.name());
        let replies = [
            agent.runs(&format!("tail -n +3 /proc/net/dev | cut -d: -f1 > {file}; echo $((6 * 7))-written")),
            agent.says("The file is there.").after("42-written"),
        ];
        let run = agents.sh(&replies, headless(agent));
        assert_eq!(run.stdout.trim(), "The file is there.", "{run:?}");
        assert_eq!(world.read(&file).trim(), "lo");
        assert_eq!(agents.requests(agent).len(), 2);
    }
}
