//! Debates that are stopped, killed or limited, and then go on.

use std::fs;
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use test_support::run::Run;
use test_support::world::{World, binary, wait_until, write};

use crate::pages::{self, COMMAND, HASTY, RIGHT, attack, debate, patch, ruling};
use crate::wording::assert_wording;

/// Proposes hastily, is felled by its own attack, and revises.
fn reviser(world: &World, name: &str) -> String {
    let (hasty, right, attack) = (patch(HASTY), patch(RIGHT), attack(20, 2));
    world.seat(
        name,
        &[("proposer", &hasty), ("proposer", &right), ("skeptic", &attack), ("judge", &ruling("stands"))],
    )
}

fn asked(world: &World, name: &str) -> [usize; 3] {
    ["proposer", "skeptic", "judge"].map(|role| world.prompts(name, role).len())
}

/// What must not depend on whether the debate was interrupted.
fn evidence(result: &Value) -> Value {
    let of = |list: &str, keys: &[&str]| -> Vec<Vec<Value>> {
        let each = |item: &Value| keys.iter().map(|key| item[key].clone()).collect();
        result[list].as_array().unwrap().iter().map(each).collect()
    };
    json!([
        result["summary"],
        result["patch"],
        result["rounds"],
        of("candidates", &["id", "votes", "survives"]),
        of("attacks", &["id", "state", "results"])
    ])
}

#[test]
fn a_journal_cut_at_any_stage_or_turn_resumes_to_the_same_evidence_and_repeats_no_finished_turn() {
    let world = pages::world().unconfined();
    // Answers by what it is asked, not by how often.
    let script = world.dir.join("seat.sh");
    let replies = [
        ("hasty", patch(HASTY)),
        ("right", patch(RIGHT)),
        ("skeptic", attack(20, 2)),
        ("judge", ruling("stands")),
    ];
    replies.iter().for_each(|(name, reply)| write(&world.dir.join(name), reply));
    write(
        &script,
        "cd \"$(dirname \"$0\")\"; echo >>calls\n\
         if grep -q 'Your latest patch'; then cat right; else cat $RDEBATE_ROLE 2>/dev/null || cat hasty; fi\n",
    );
    let calls = || fs::read(world.dir.join("calls")).unwrap_or_default().len();
    let seat = format!("cmd:sh {}", script.display());
    let whole = debate(&world, &[&seat], &["--judge", &format!("{seat} as judge")]).ends("fixed");
    let (all_calls, path) = (calls(), world.journal(&whole["id"]));
    let journal = fs::read_to_string(&path).unwrap();
    let lines: Vec<_> = journal.split_inclusive('\n').collect();

    let is_telling = |line: &str| {
        ["turn_ended", "candidate_entered", "round_began", "attack_ruled", "reproduced", "closed"]
            .iter()
            .any(|event| line.contains(&format!(r#""event":"{event}""#)))
    };
    let cuts: Vec<_> = (1..lines.len()).filter(|cut| is_telling(lines[cut - 1])).collect();
    assert!(cuts.len() > 10, "{journal}");
    for cut in cuts {
        // A kill may leave half a line.
        let kept = lines[..cut].concat();
        fs::write(&path, format!("{kept}{}", &lines[cut][..20])).unwrap();
        let before = calls();
        let resumed = world.rdebate(&["resume", "--json"]).ends("fixed");
        assert_eq!(evidence(&resumed), evidence(&whole), "cut after {}", lines[cut - 1]);
        assert_eq!(
            calls() - before,
            all_calls - kept.matches(r#""event":"turn_ended""#).count(),
            "cut at {cut}"
        );
        assert_eq!(evidence(&world.rdebate(&["show", "--json"]).ends("fixed")), evidence(&whole));
    }
}

#[test]
fn a_seat_that_failed_is_replaced_and_the_other_is_not_asked_again() {
    let world = pages::world();
    let proposer = world.seat("one", &[("proposer", &patch(RIGHT))]);
    let broken = format!("cmd:sh -c 'test $RDEBATE_ROLE = proposer && exec {}'", &proposer["cmd:".len()..]);
    let stopped = debate(&world, &[&broken], &[]).ends("stopped");
    assert!(stopped["patch"].as_str().unwrap().contains(RIGHT));

    let other = world.seat("other", &[("skeptic", &attack(20, 2))]);
    let run = world.rdebate(&[
        "resume",
        stopped["id"].as_str().unwrap(),
        "--seat",
        &other,
        "--steer",
        "mind zero",
        "--json",
        "--apply",
    ]);
    assert_wording!(run.ends("fixed")["summary"].as_str().unwrap(), @"A1 passes your 2 tests and survived 1 attack");
    assert_eq!((asked(&world, "one"), asked(&world, "other")), ([1, 0, 0], [0, 1, 0]));
    assert!(!run.stderr.contains("no seat was asked"));
    assert!(world.prompts("other", "skeptic")[0].contains("mind zero"));
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
}

#[test]
fn a_limit_on_tokens_is_never_passed_and_can_be_raised() {
    let world = pages::world();
    let seat = reviser(&world, "one");
    let (mut limit, mut stops) = (10, 0);
    let mut run = debate(&world, &[&seat], &["--max-tokens", "10"]);
    while run.code == 4 {
        let result = run.ends("stopped");
        let used = ["input_tokens", "output_tokens", "unreported_tokens"]
            .map(|key| result["usage"][key].as_u64().unwrap());
        assert!(used.iter().sum::<u64>() <= limit, "{result:#}");
        assert!(result["candidates"].as_array().unwrap().iter().all(|each| each["tests"].is_object()));
        let hint = result["problem"]["hint"].as_str().unwrap();
        // The hint asks for twice what the next request needs.
        let (command, raised) = hint.strip_prefix("to go on: rdebate ").unwrap().rsplit_once(' ').unwrap();
        (limit, stops) = (raised.parse::<u64>().unwrap() * 3 / 4, stops + 1);
        assert!(stops < 12);
        run = world.rdebate(&command.split(' ').chain([&*limit.to_string(), "--json"]).collect::<Vec<_>>());
    }
    assert_eq!(run.ends("fixed")["leader"], "A2");
    assert!(stops > 1);
    assert_eq!(asked(&world, "one"), [2, 2, 0]);
}

#[test]
fn a_finished_debate_resumes_to_its_verdict_on_the_files_as_they_were() {
    let world = pages::world();
    let whole = debate(&world, &[&reviser(&world, "one")], &[]).ends("fixed");
    let before = asked(&world, "one");
    world.write("pages.sh", "rewritten\n");
    world.commit();
    let resumed = world.rdebate(&["resume", "--json", "--steer", "look again"]);
    assert_wording!(resumed.said(), @"
    fixed: A2 passes your 2 tests and survived 1 attack.
    This debate was over, so no seat was asked. To try other seats or words, start a new one.
    Your files are unchanged. To write A2: rdebate apply [id]
    ");
    assert_eq!(evidence(&resumed.ends("fixed")), evidence(&whole));
    assert_eq!(asked(&world, "one"), before);

    let mut said = Vec::new();
    for (flag, value) in [("--test", "true"), ("--seat", "nobody:x")] {
        said.push(world.rdebate(&["resume", flag, value]).said());
        world.rdebate(&["show", "--json"]).ends("fixed");
    }
    assert_wording!(said.join("\n\n"), @"
    Error: a resumed debate keeps its --test, --failing, --protocol, --patch and --attack
    Hint: start a new debate
    [exit status 2]

    Error: --seat: unknown seat `nobody`
    Hint: a seat is PROVIDER:MODEL[@URL], agent:NAME, acp:COMMAND, cli:NAME, cmd:COMMAND, fusion:MODELS, search, solver, human or a [seat.NAME] of your configuration, and the providers are anthropic, openai, openai-responses, gemini, deepseek, mistral, xai, openrouter, groq, azure, openai-compatible, ollama, llama.cpp, vllm, lmstudio
    [exit status 2]
    ");
}

fn start(world: &World, args: &[&str]) -> Child {
    world.command(binary()).args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// A debate whose skeptic waits for the file `go`.
fn held_debate(world: &World) -> Child {
    let seat = world.seat("one", &[("proposer", &patch(RIGHT))]);
    let script = world.dir.join("slow.sh");
    let wait = "until [ $RDEBATE_ROLE = proposer ] || [ -e go ] || [ ! -e slow.sh ]; do sleep 0.05; done";
    write(&script, format!("cd \"$(dirname \"$0\")\"\n{wait}\nexec {}\n", &seat["cmd:".len()..]));
    let child = start(world, &["run", "--test", COMMAND, "--seat", &format!("cmd:sh {}", script.display())]);
    wait_until("a turn has ended", || world.stored().contains(r#""event":"turn_ended""#));
    child
}

#[test]
fn a_running_debate_can_be_watched_but_not_resumed() {
    let world = pages::world();
    let debate = held_debate(&world);
    assert!(world.rdebate(&["log"]).stdout.contains("running"));
    assert_wording!(world.rdebate(&["resume"]).said(), @"
    Error: that debate is still running
    Hint: follow it with `rdebate watch`, or end it first
    [exit status 2]
    ");
    let watcher = start(&world, &["watch"]);
    write(&world.dir.join("go"), "");
    let watched = Run::from(watcher.wait_with_output().unwrap());
    assert!(watched.stdout.contains("A proposes") && watched.stdout.contains("fixed: A1"), "{watched:?}");
    assert_eq!(Run::from(debate.wait_with_output().unwrap()).code, 0);
}

#[test]
fn a_killed_debate_goes_on() {
    let world = pages::world();
    let mut debate = held_debate(&world);
    debate.kill().unwrap();
    debate.wait().unwrap();
    assert!(world.rdebate(&["log"]).stdout.contains("interrupted"));
    write(&world.dir.join("go"), "");
    world.rdebate(&["resume", "--json"]).ends("fixed");
    assert_eq!(asked(&world, "one")[0], 1);
}
