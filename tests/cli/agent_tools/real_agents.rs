//! The makers' own programs, with scripted replies in place of their models.

use serde_json::json;
use test_support::agents::{Agent, RealAgents};
use test_support::world::World;

use super::{CODE, THROWS};

/// The command with which a user has this agent work with no screen.
fn headless(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => {
            "echo Work | claude -p --permission-mode acceptEdits --allowedTools Bash mcp__rdebate mcp__plugin_rdebate_rdebate"
        }
        Agent::Codex => "echo Work | codex exec --sandbox workspace-write --dangerously-bypass-hook-trust -",
        Agent::Gemini => "echo Work | GEMINI_CLI_TRUST_WORKSPACE=true gemini --approval-mode yolo",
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

/// The agent makes a change that passes the tests, has it reviewed, and is sent back by the hook when it finishes anyway.
fn reviews_and_is_sent_back(agent: Agent, set_up: &str, server: &str) {
    let world = super::world();
    // Codex gives a server no variable that is not named.
    world.configure("test = 'python3 -m unittest'\nsearch_time = 6");
    let agents = RealAgents::new(&world);
    let write = |code: &str| format!("printf {code:?} >pairs.py");
    let replies = [
        agent.runs(&write(THROWS)),
        agent.calls_mcp(server, "review", json!({})),
        agent.says("It is done.").after("changed: The change passes").after("now throws ValueError"),
        agent.runs(&write(CODE)).after("rdebate has run your change"),
        agent.says("It is mended.").after("rdebate has run your change"),
    ];
    let run = agents.sh(&replies, &format!("set -e; ({set_up}) >&2 </dev/null; {}", headless(agent)));
    let last = agents.requests(agent).pop().unwrap_or_default();
    assert!(run.stdout.contains("It is mended.") && last.contains("It is done."), "{agent:?} {run:?}");
    assert_eq!(world.read("pairs.py"), CODE);
}

#[test]
#[ignore = "needs .ci/install-agents"]
fn real_agents_that_init_has_set_up_call_review_and_are_sent_back_by_the_hook() {
    for agent in [Agent::Claude, Agent::Codex, Agent::Gemini] {
        reviews_and_is_sent_back(agent, &format!("rdebate init --agent {}", agent.name()), "rdebate");
    }
}

#[test]
#[ignore = "needs .ci/install-agents"]
fn real_agents_do_the_same_with_the_plugin() {
    let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/plugin");
    let from_market = |name, verb| {
        format!("{name} plugin marketplace add {plugin} && {name} plugin {verb} rdebate@rdebate")
    };
    reviews_and_is_sent_back(Agent::Claude, &from_market("claude", "install"), "plugin_rdebate_rdebate");
    reviews_and_is_sent_back(Agent::Codex, &from_market("codex", "add"), "rdebate");
    reviews_and_is_sent_back(
        Agent::Gemini,
        &format!("echo y | gemini extensions install {plugin} --consent"),
        "rdebate",
    );
}
