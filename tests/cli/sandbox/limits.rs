//! Time, memory, output, and what is left when a trial or rdebate ends.

use std::fs;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use test_support::world::{World, wait_until};

use super::{Machine, tell_patches_apart, tool};
use crate::disk::{Contents, find};
use crate::pages::{self, COMMAND, TESTS};

#[cfg(not(target_os = "linux"))]
fn lingering(tool: &str) -> usize {
    let listing = std::process::Command::new("ps").arg("-axwwo").arg("command").output().unwrap();
    String::from_utf8_lossy(&listing.stdout).lines().filter(|line| *line == format!("{tool} linger")).count()
}

#[cfg(target_os = "linux")]
fn lingering(tool: &str) -> usize {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let commands = processes.filter_map(|process| fs::read(process.path().join("cmdline")).ok());
    commands.filter(|words| *words == format!("{tool}\0linger\0").as_bytes()).count()
}

fn trees(world: &World) -> usize {
    fs::read_dir(world.cache().join("trees")).unwrap().count()
}

#[test]
fn no_process_outlives_a_trial_that_ends_or_times_out() {
    for machine in Machine::confining() {
        for flags in [&[][..], &["--sandbox", "off"]] {
            let world = pages::world();
            let tool = tool(&world);
            world.write("tests/run.sh", format!("{tool} linger\n{TESTS}"));
            tell_patches_apart(machine, &world, COMMAND, flags);
            let hang = format!("{tool} linger; sleep 600 & wait");
            let run = machine
                .run(&world, &[&["--rounds=0", "--test-timeout=0.5", "--test", &hang], flags].concat());
            assert_eq!(run.ends("unfixed")["baseline"]["status"], "timed_out");
            assert_eq!((lingering(&tool), trees(&world)), (0, 0), "{machine:?}");
        }
    }
}

#[test]
fn no_process_outlives_rdebate_however_it_ends() {
    for machine in Machine::confining() {
        let world = pages::world();
        let (tool, before) = (tool(&world), Contents::of(&world.repo));
        for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGKILL] {
            let mut command = machine.command(&world);
            command.args(["run", "--rounds", "0", "--test", &format!("{tool} linger; sleep 600")]);
            let mut rdebate = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            wait_until("the trial runs", || lingering(&tool) > 0);
            kill(Pid::from_raw(rdebate.id().cast_signed()), signal).unwrap();
            assert_eq!(rdebate.wait().unwrap().code(), (signal != Signal::SIGKILL).then_some(4));
            wait_until("its processes are gone", || lingering(&tool) == 0);
        }
        before.are_unchanged();
        machine.run(&world, &["--rounds", "0", "--test", COMMAND]);
        assert_eq!(trees(&world), 0, "the next debate sweeps up after the killed one");
    }
}

#[test]
fn a_trial_that_takes_too_much_memory_is_ended() {
    for machine in Machine::confining() {
        let world = pages::world();
        world.configure("trial_memory = 32");
        let greedy = format!("{} take-memory 96", tool(&world));
        machine.run(&world, &["--rounds", "0", "--test", &greedy]).ends("unfixed");
        let journal = fs::read_to_string(&find(&world.home, "journal.jsonl")[0]).unwrap();
        assert!(journal.contains("more than 32 MiB of memory"), "{journal}");
    }
}

#[test]
fn of_a_flood_of_output_the_head_and_tail_are_kept() {
    let world = pages::world();
    let flood = "echo the-$((1))st; head -c 30000000 /dev/zero | tr '\\0' x; echo; echo the-$((2))nd; exit 1";
    world.rdebate(&["run", "--json", "--rounds", "0", "--test", flood]).ends("unfixed");
    let journal = fs::read_to_string(&find(&world.home, "journal.jsonl")[0]).unwrap();
    assert!(["the-1st", "bytes left out", "the-2nd"].iter().all(|part| journal.contains(part)));
    assert!(journal.len() < 1 << 20);
}
