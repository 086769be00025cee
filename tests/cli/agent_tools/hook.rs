//! `rdebate hook`.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use test_support::run::Run;
use test_support::world::{World, binary, write};

use super::{CODE, SWAPS, THROWS, world};

fn hook(world: &World, input: &str) -> Value {
    let mut command = world.command(binary());
    command.arg("hook").current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let run = Run::from(child.wait_with_output().unwrap());
    assert_eq!(run.code, 0);
    serde_json::from_str(&run.stdout).unwrap()
}

fn stop(world: &World) -> Value {
    let transcript = world.dir.join("transcript");
    hook(world, &json!({ "cwd": world.repo, "session_id": "one", "transcript_path": transcript }).to_string())
}

fn reviews(world: &World) -> usize {
    serde_json::from_str::<Vec<Value>>(&world.rdebate(&["log", "--json"]).stdout).unwrap().len()
}

#[test]
fn a_broken_test_sends_the_agent_back_twice_and_unchanged_work_is_not_reviewed_again() {
    let mut world = world();
    world.set_env("RDEBATE_SEARCH_TIME", "0.001");
    assert_eq!((stop(&world), reviews(&world)), (json!({}), 0));
    for (attempt, decision) in [json!("block"), json!("block"), Value::Null].into_iter().enumerate() {
        world.write("pairs.py", format!("{SWAPS}# {attempt}\n"));
        let answer = stop(&world);
        assert_eq!(answer["decision"], decision, "{answer}");
        assert!(answer["systemMessage"].as_str().unwrap().contains("fails 1 of your tests"));
        assert_eq!(
            answer["reason"].as_str().is_some_and(|reason| reason.contains("('1', 'a') != ")),
            attempt < 2
        );
        assert_eq!((stop(&world), reviews(&world)), (json!({}), attempt + 1));
    }
    world.write("pairs.py", format!("{CODE}# Mended.\n"));
    assert_eq!(stop(&world), json!({}));
}

#[test]
fn a_new_crash_that_no_test_shows_is_handed_back_once_and_another_value_never() {
    let world = world();
    world.write("pairs.py", THROWS);
    let reason = stop(&world)["reason"].as_str().unwrap().to_owned();
    assert!(
        reason.contains("now throws ValueError") && reason.contains("+from pairs import parse"),
        "{reason}"
    );
    for code in [format!("{THROWS}# It is meant.\n"), CODE.replace("partition", "rpartition")] {
        world.write("pairs.py", code);
        let answer = stop(&world);
        assert!(
            answer["decision"].is_null() && answer["systemMessage"].as_str().unwrap().contains("difference"),
            "{answer}"
        );
    }
}

#[test]
fn the_agents_own_commits_are_reviewed_and_the_users_earlier_work_is_not() {
    let mut world = world();
    world.set_env("RDEBATE_SEARCH_TIME", "0.001");
    world.write("users.py", "x = 1\n");
    // Git notes a commit's time in whole seconds.
    std::thread::sleep(Duration::from_millis(1100));
    write(&world.dir.join("transcript"), "");
    assert_eq!((stop(&world), reviews(&world)), (json!({}), 0));

    world.write("pairs.py", SWAPS);
    world.git(&["commit", "-qam", "Swap"]);
    assert_eq!(stop(&world)["decision"], "block");
    let result: Value = serde_json::from_str(&world.rdebate(&["show", "--json"]).stdout).unwrap();
    assert_eq!(result["review"]["files"], json!(["pairs.py"]));
}

#[test]
fn a_fault_of_our_own_never_blocks() {
    for (name, value) in [("RDEBATE_TEST", "no-such-runner"), ("RDEBATE_ROUNDS", "many")] {
        let mut world = world();
        world.write("pairs.py", SWAPS);
        world.set_env(name, value);
        let answer = stop(&world);
        assert!(answer["decision"].is_null() && answer["systemMessage"].is_string(), "{answer}");
    }
    let world = world();
    assert!(hook(&world, "nonsense")["decision"].is_null());
    assert_eq!(hook(&world, &json!({ "cwd": world.home }).to_string()), json!({}));
}

#[test]
fn it_does_nothing_inside_a_seat() {
    let mut world = world();
    world.write("pairs.py", SWAPS);
    world.set_env("RDEBATE_ROLE", "proposer");
    assert_eq!((stop(&world), reviews(&world)), (json!({}), 0));
}
