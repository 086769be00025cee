//! Trees and isolation, at every level that this machine can be brought down to.
//!
//! Whatever a trial tries to reach here is a file, a listener or a dummy key that the test itself has made.

#[cfg(target_os = "linux")]
mod crowding;
mod isolation;
mod limits;
#[cfg(target_os = "linux")]
mod linux;
pub mod machine;
mod network;
mod real_bugs;
mod real_runners;
mod trees;

pub use machine::Machine;

use test_support::run::Run;
use test_support::world::{World, write};

use crate::pages::{self, COMMAND};

const OFF: [&str; 2] = ["--sandbox", "off"];

/// Builds tool.c beside the repo, and returns its path.
fn tool(world: &World) -> String {
    let (source, program) = (world.dir.join("tool.c"), world.dir.join("tool"));
    write(&source, include_str!("tool.c"));
    assert!(world.command("cc").arg(&source).arg("-o").arg(&program).status().unwrap().success());
    program.display().to_string()
}

/// Which of the named scripts succeed in a trial. Each is a test that fails if its script succeeds.
fn possible(machine: Machine, world: &World, flags: &[&str], tries: &[(&str, &str)]) -> Vec<String> {
    let test = |(index, (name, script)): (usize, &(&str, &str))| {
        format!("if ({script}) >/dev/null 2>&1; then printf 'not '; fi; echo 'ok {} - {name}'\n", index + 1)
    };
    let tests: String = tries.iter().enumerate().map(test).collect();
    world.write("tests/run.sh", format!("echo 1..{}\n{tests}exit 1\n", tries.len()));
    let run = machine.run(world, &[&["--rounds", "0", "--test", COMMAND], flags].concat());
    let result = run.ends("unfixed");
    let failing: Vec<String> = serde_json::from_value(result["failing"].clone()).unwrap();
    assert_eq!(result["baseline"]["passed"], tries.len() - failing.len(), "{}", run.stdout);
    tries.iter().map(|(name, _)| name.to_string()).filter(|name| failing.contains(name)).collect()
}

/// Tries the hasty and the right patch of [`pages`], and one that is wrong, and checks each one's verdict.
#[track_caller]
fn tell_patches_apart(machine: Machine, world: &World, command: &str, flags: &[&str]) -> Run {
    let files = [pages::RIGHT, "$1 / $2 + 2", pages::HASTY].map(|formula| pages::patch_file(world, formula));
    let patches: Vec<_> = files.iter().flat_map(|file| ["--patch", file]).collect();
    let run = machine.run(world, &[&["--rounds", "0", "--test", command], &patches[..], flags].concat());
    let result = run.ends("fixed");
    let statuses = [0, 1, 2].map(|index| &result["candidates"][index]["tests"]["status"]);
    assert_eq!(statuses, ["passed", "failed", "passed"], "{machine:?}: {}", run.stderr);
    run
}
