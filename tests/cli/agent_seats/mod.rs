//! A coding agent in a seat, played by a scripted one.

mod confinement;
pub mod failures;
mod real_agents;

use serde_json::{Value, json};
use test_support::fake_agent::FakeAgent;
use test_support::world::World;

use crate::pages::{self, COMMAND, HASTY, RIGHT, debate};

/// A command that gives the code `formula`.
pub fn use_formula(formula: &str) -> String {
    format!("sed 's|echo $((.*|echo $(({formula}))|' pages.sh >edited && mv edited pages.sh")
}

const WRITE_ATTACK: &str = r#"printf '. ./pages.sh\n[ "$(pages 20 10)" = 2 ]\n' >tests/test_20.sh"#;

/// A1 falls to T1, and A2 survives.
pub fn hasty_then_right(loads: bool) -> FakeAgent {
    let mut agent = FakeAgent::default();
    agent.loads = loads;
    agent
        .step(
            "proposer",
            "fails the attack T1",
            &["sh tests/test_20.sh || echo it-fails", &use_formula(RIGHT)],
            "Prompt {prompts}: {printed}",
        )
        .step(
            "proposer",
            "",
            &[&use_formula(HASTY), COMMAND, "echo x >notes.txt; echo x >pages.sh.orig"],
            "It was one short.",
        )
        .step(
            "skeptic",
            &format!("+    echo $(({HASTY}))"),
            &["sed -n 3p pages.sh", WRITE_ATTACK, "echo >scratch.sh"],
            "I saw {printed}",
        )
}

pub fn claims(result: &Value, of: &str) -> Vec<String> {
    result[of].as_array().unwrap().iter().map(|each| each["claim"].as_str().unwrap().into()).collect()
}

#[test]
fn what_an_agent_leaves_is_its_move_and_its_conversation_goes_on() {
    for loads in [false, true] {
        let world = pages::world().with_default_settings();
        let run = debate(&world, &[&hasty_then_right(loads).seat(&world, "agent")], &[]);
        let result = run.mentions("with the network open").ends("fixed");
        assert_eq!(claims(&result, "candidates"), ["It was one short.", "Prompt 2: it-fails"]);
        assert_eq!(claims(&result, "attacks"), [format!("I saw echo $(({HASTY}))")]);
        assert_eq!(
            result["attacks"][0]["results"],
            json!({ "base": "passed", "A1": "failed", "A2": "passed" })
        );
        for patch in [&result["patch"], &result["candidates"][0]["patch"], &result["attacks"][0]["patch"]] {
            assert_eq!(patch.as_str().unwrap().matches("diff --git").count(), 1, "{patch}");
        }
        run.mentions("as nothing needs it: notes.txt");
        assert_eq!(world.git(&["status", "--porcelain"]), "");
        let stored = world.stored();
        assert!(
            stored.contains("> `sh tests/run.sh`")
                && !stored.contains("earlier turn")
                && !stored.contains("SEARCH")
        );
    }
}

#[test]
fn an_agent_that_edits_the_test_meets_the_tamper_guard() {
    let world = pages::world();
    let agent = FakeAgent::default().step(
        "proposer",
        "",
        &["sed 's/10)\" 3/10)\" 2/' tests/run.sh >t && mv t tests/run.sh"],
        "Done.",
    );
    debate(&world, &[&agent.seat(&world, "agent")], &["--rounds", "1"]).ends("needs_approval");
}

#[test]
fn an_agent_is_told_when_it_has_left_nothing_or_a_test_where_none_is_run() {
    let world = World::new(&[
        ("twice.py", "def double(n):\n    return n + 1\n"),
        (
            "test_twice.py",
            "import unittest, twice\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert twice.double(2) == 4\n",
        ),
    ]);
    let agent = FakeAgent::default()
        .step(
            "proposer",
            "could not be used",
            &["echo 'def double(n): return 2 * n' >twice.py"],
            "Prompt {prompts}",
        )
        .step("proposer", "", &[], "It looks fine to me.")
        .step("skeptic", "could not be used", &["rm more.py"], "Nothing after all.")
        .step(
            "skeptic",
            "This patch",
            &["printf 'def test_more():\\n    assert 0\\n' >more.py"],
            "It is wrong.",
        );
    let run = world.rdebate(&["run", "--json", "--seat", &agent.seat(&world, "agent"), "--rounds", "1"]);
    assert_eq!(claims(&run.ends("fixed"), "candidates"), ["Prompt 2"]);
    assert!(world.stored().contains("Nothing after all."), "{}", run.stderr);
}

#[test]
fn an_agent_judges_in_words() {
    let world = pages::world();
    let wrong = r#"printf '. ./pages.sh\n[ "$(pages 20 10)" = 3 ]\n' >tests/test_20.sh"#;
    let one = FakeAgent::default().step("proposer", "", &[&use_formula(RIGHT)], "Round up.").step(
        "skeptic",
        "Patches for",
        &[wrong],
        "Three.",
    );
    let judge = FakeAgent::default().step("judge", "", &["echo >pages.sh"], &pages::ruling("struck"));
    let more = ["--judge", &judge.seat(&world, "judge"), "--protocol", "duel:blind"];
    let result = debate(&world, &[&one.seat(&world, "one")], &more).ends("fixed");
    assert_eq!(result["attacks"][0]["state"], "struck");
}

#[test]
fn a_resumed_debate_gives_a_new_conversation_the_patch_and_its_attack() {
    let world = pages::world();
    let failing = FakeAgent::default()
        .step("proposer", "fails the attack", &["kill -9 $PPID"], "")
        .followed_by(hasty_then_right(true));
    debate(&world, &[&failing.seat(&world, "agent")], &["--rounds", "2"]).ends("stopped");
    hasty_then_right(true).seat(&world, "agent");
    let result = world.rdebate(&["resume", "--json"]).ends("fixed");
    assert_eq!(claims(&result, "candidates"), ["It was one short.", "Prompt 1: it-fails"]);
}
