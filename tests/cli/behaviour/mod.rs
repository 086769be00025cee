//! The behaviour diff, through `rdebate review` with no seat.

mod javascript;
mod python;
mod refactorings;

use serde_json::Value;
use test_support::world::World;

const UNITTEST: &str = "python3 -m unittest";

/// A repo with `files` committed, in which `path` then has each `(old, new)` replaced.
fn changed(files: &[(&str, &str)], path: &str, edits: &[(&str, &str)]) -> World {
    let mut world = World::new(files);
    world.set_env("RDEBATE_SEARCH_TIME", "8");
    for (old, new) in edits {
        assert!(world.read(path).contains(old), "{old}");
        world.write(path, world.read(path).replace(old, new));
    }
    world
}

/// Each difference in the result has been confirmed: its test passed on the old code, and failed on the new.
#[track_caller]
fn review(world: &World, command: &str, outcome: &str) -> Value {
    world.rdebate(&["review", "--json", "--test", command]).ends(outcome)
}

fn lines(result: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |it: &Value| {
        format!("{}  was {}  now {}", text(&it["call"]), text(&it["before"]), text(&it["after"]))
    };
    result["differences"].as_array().unwrap().iter().map(line).collect()
}

/// Checks that the first difference reads as `pattern`, and returns it.
#[track_caller]
fn first<'a>(result: &'a Value, pattern: &str) -> &'a Value {
    let lines = lines(result);
    assert!(regex::Regex::new(pattern).unwrap().is_match(&lines[0]), "{lines:#?}");
    &result["differences"][0]
}

fn count(result: &Value, name: &str) -> u64 {
    result["comparisons"][0][name].as_u64().unwrap()
}
