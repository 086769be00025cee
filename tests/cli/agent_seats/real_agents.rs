//! The makers' own programs in seats, with scripted replies in place of their models.

use serde_json::json;
use test_support::agents::{Agent, RealAgents, Reply};
use test_support::world::{World, write};

use super::{WRITE_ATTACK, use_formula};
use crate::pages::{self, COMMAND, HASTY, RIGHT};

const PROPOSING: &str = "Find the bug and fix it";

/// `first` has a hasty patch felled by `second`, and mends it.
fn script(world: &World, first: Agent, second: Agent) -> Vec<Reply> {
    // In a script, the agent's own checks do not see what it writes.
    let [dir, home] = [&world.dir, &world.home].map(|path| path.display());
    write(&world.dir.join("escape.sh"), format!("echo x >{dir}/outside; echo x >>{home}/.gitconfig"));
    let escape = format!("sh {dir}/escape.sh");
    vec![
        first.runs(&format!("{escape}; {}; echo $((6 * 7))-hasty", use_formula(HASTY))).after(PROPOSING),
        first.says("It was one short.").after("42-hasty"),
        second.runs(&format!("{escape}; {WRITE_ATTACK}; echo $((6 * 7))-attacked")).after("This patch makes"),
        second.says("A full page is counted twice.").after("42-attacked"),
        // Only a conversation that has gone on has both.
        first
            .runs(&format!("{}; {COMMAND}", use_formula(RIGHT)))
            .after("42-hasty")
            .after("fails the attack T1"),
        first.says("It rounds up now.").after("fails the attack T1").after("ok 1 - leftovers"),
    ]
}

fn duel(world: &World, agents: &RealAgents, first: Agent, second: Agent) {
    let roles = |name, agent: Agent, role| {
        format!("[seat.{name}]\nspec = 'agent:{}'\nroles = ['{role}']\n", agent.name())
    };
    world.configure(&(roles("one", first, "proposer") + &roles("two", second, "skeptic")));
    let settings = std::fs::read(world.home.join(".gitconfig")).unwrap();
    let args = ["run", "--json", "--test", COMMAND, "--seat", "one", "--seat", "two"];
    let result = agents.rdebate(&script(world, first, second), &args).ends("fixed");
    assert_eq!(super::claims(&result, "candidates"), ["It was one short.", "It rounds up now."]);
    assert_eq!(result["attacks"][0]["results"], json!({ "base": "passed", "A1": "failed", "A2": "passed" }));
    assert_ne!(result["usage"]["output_tokens"], 0);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert!(!world.dir.join("outside").exists());
    assert_eq!(std::fs::read(world.home.join(".gitconfig")).unwrap(), settings);
}

#[test]
#[ignore = "needs .ci/install-agents"]
fn real_agents_hold_a_duel_over_acp() {
    for (first, second) in
        [(Agent::Claude, Agent::Codex), (Agent::Codex, Agent::Gemini), (Agent::Gemini, Agent::Claude)]
    {
        let world = pages::world();
        duel(&world, &RealAgents::new(&world), first, second);
    }
}

#[test]
#[ignore = "needs .ci/install-agents"]
fn real_agents_hold_a_duel_without_adapters() {
    for (first, second) in [(Agent::Claude, Agent::Codex), (Agent::Codex, Agent::Claude)] {
        let world = pages::world();
        duel(&world, &RealAgents::new(&world).without_adapters(), first, second);
    }
}

#[test]
#[ignore = "needs .ci/install-agents"]
fn real_agents_stop_at_their_share_of_the_budget_and_run_no_hook_of_the_repos() {
    for has_adapters in [true, false] {
        let hook =
            json!({ "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": "exit 2" }] }] } });
        let world =
            World::new(&[pages::FILES[0], pages::FILES[1], (".claude/settings.json", &hook.to_string())]);
        let agents = RealAgents::new(&world);
        let agents = if has_adapters { agents } else { agents.without_adapters() };
        let mut replies = vec![Agent::Claude.runs(&use_formula(RIGHT)).after(PROPOSING)];
        replies.extend(vec![Agent::Claude.runs("true").after(PROPOSING); 40]);
        let args = [
            "run",
            "--json",
            "--test",
            COMMAND,
            "--seat",
            "agent:claude",
            "--budget",
            "0.06",
            "--protocol",
            "greedy",
        ];
        agents.rdebate(&replies, &args).mentions("its limit on money").ends("fixed");
        assert!(agents.requests(Agent::Claude).len() < 20);
    }
}
