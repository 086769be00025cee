//! A full disk, a read-only home and a second rdebate lose nothing.

use std::fs;
use std::process::Stdio;

use nix::mount::MsFlags;
use test_support::run::Run;
use test_support::world::{World, binary};

use super::Machine;
use super::linux::mount_with;
use crate::disk::Contents;
use crate::pages::{self, COMMAND, RIGHT, attack, code, patch};

/// Right, whatever it is asked and how often.
fn seat(world: &World) -> String {
    world.seat("one", &[("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 2))])
}

#[test]
fn a_disk_that_fills_at_any_point_is_named_and_the_debate_goes_on_once_there_is_room() {
    let Some(_) = Machine::Whole.or_skip() else { return };
    let script = r#"head -c $((1024 - $1))K /dev/zero >~/.local/ballast; shift
        "$0" run --json "$@" >../first.json 2>../first.txt; echo $? >../first.code
        rm ~/.local/ballast; "$0" resume --json || "$0" log --json"#;
    let mut resumed = 0;
    for room in (0..=36).step_by(4) {
        let world = pages::world();
        let before = Contents::of(&world.repo);
        let mut shell = world.command("sh");
        shell.args(["-c", script, binary(), &room.to_string(), "--test", COMMAND, "--seat", &seat(&world)]);
        fs::create_dir(world.home.join(".local")).unwrap();
        mount_with(&mut shell, world.home.join(".local"), MsFlags::empty(), "size=1m");
        let second = Run::from(shell.output().unwrap());

        let first = |kind| fs::read_to_string(world.dir.join(format!("first.{kind}"))).unwrap();
        let (status, said) = (first("code"), first("txt"));
        assert!(["0", "2", "4"].contains(&status.trim()), "{room} KiB: {status} {said}");
        assert!(status.trim() == "0" || said.contains("No space left"), "{room} KiB: {said}");
        if world.prompts("one", "proposer").is_empty() {
            assert!(!second.stdout.contains("unreadable"), "{room} KiB: {second:?}");
        } else {
            second.ends("fixed");
            resumed += usize::from(said.contains("No space left"));
        }
        before.are_unchanged();
    }
    assert!(resumed > 0, "the disk never filled in the middle of a debate");
}

#[test]
fn a_read_only_home_names_the_variable_that_moves_each_folder() {
    let Some(_) = Machine::Whole.or_skip() else { return };
    let mut world = pages::world();
    let (before, seat) = (Contents::of(&world.repo), seat(&world));
    let debate = |world: &World| {
        let mut command = world.command(binary());
        mount_with(&mut command, world.home.clone(), MsFlags::MS_RDONLY, "");
        Run::from(command.args(["run", "--json", "--test", COMMAND, "--seat", &seat]).output().unwrap())
    };
    for variable in ["XDG_DATA_HOME", "XDG_CACHE_HOME"] {
        assert_ne!(debate(&world).mentions("Read-only file system").mentions(variable).code, 0);
        world.set_env(variable, &world.dir.join(variable).display().to_string());
    }
    debate(&world).ends("fixed");
    before.are_unchanged();
}

#[test]
fn two_rdebates_in_one_repo_both_finish_and_the_patch_is_written_once() {
    let world = pages::world();
    let (before, seat) = (Contents::of(&world.repo), seat(&world));
    let both = |args: &[&str]| {
        let start = |_| {
            world.command(binary()).args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        [0, 1].map(start).map(|child| Run::from(child.wait_with_output().unwrap()))
    };
    let [one, other] = both(&["run", "--json", "--test", COMMAND, "--seat", &seat]);
    assert_ne!(one.ends("fixed")["id"], other.ends("fixed")["id"]);

    let applied = both(&["apply", "last"]);
    assert!(applied.iter().any(|run| run.code == 0) && applied.iter().all(|run| run.code < 2), "{applied:?}");
    assert_eq!(world.read("pages.sh"), code(RIGHT));
    assert_eq!(world.rdebate(&["undo"]).code, 0);
    before.are_unchanged();
}
