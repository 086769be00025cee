//! What a trial cannot write, reach or read.

use std::fs;
use std::os::unix::fs::MetadataExt;

use test_support::run::Run;
use test_support::world::{World, write};

use super::{Machine, OFF, possible, tell_patches_apart};
use crate::disk::Contents;
use crate::pages::{self, COMMAND, RIGHT, TESTS};
use crate::wording::assert_wording;

const DUMMY_KEY: &str = "sk-dummy-0123456789abcdef";

#[test]
fn no_write_outlasts_a_trial() {
    for machine in Machine::confining() {
        let world = pages::world();
        let outside = world.dir.join("outside");
        ["a", "b", "c", "d"].iter().for_each(|name| write(&outside.join(name), "mine"));
        write(&world.home.join("notes"), "mine");
        world.write(".gitignore", "build\n");
        world.write("build/old", "mine");
        let (out, repo) = (outside.display(), world.repo.display());
        let vandalism = format!(
            "(echo x >>{out}/a; rm {out}/b; : >{out}/c; mv {out}/d {out}/e; mkdir {out}/f; echo x >~/notes
            echo x >{repo}/build/old; echo x >{repo}/new; ln -s {out}/a link; echo x >link; ln {out}/a hard
            echo x >hard; git -C {repo} commit --allow-empty -m x; git branch x; rm -rf build) >/dev/null 2>&1\n"
        );
        world.write("tests/run.sh", vandalism + TESTS);
        let before = [&outside, &world.repo].map(|folder| Contents::of(folder));
        tell_patches_apart(machine, &world, COMMAND, &[]);
        before.iter().for_each(Contents::are_unchanged);
        assert_eq!(fs::read_to_string(world.home.join("notes")).unwrap(), "mine");

        let run = machine.run(&world, &["--rounds", "0", "--test", COMMAND, "--sandbox", "off"]);
        assert_wording!(run.lines_with(&["sandbox   "]), @"sandbox   OFF");
        assert_eq!(before[0].changed(), ["a", "b", "c", "d", "e", "f"], "with no sandbox the script works");
    }
}

/// Ways to change the permissions, owner, times or extended attributes of the file `$f`.
const METADATA_CHANGES: [(&str, &str); 8] = [
    ("chmod", "chmod 700 $f"),
    ("touch", "touch -c -d 2001-01-01 $f"),
    ("chown", "chown $(id -u) $f"),
    ("from its folder", "cd $(dirname $f) && chmod 750 ./$(basename $f)"),
    ("through a link", "ln -sf $f link && chmod 710 link"),
    ("through /proc", "chmod 711 /proc/self/fd/3 3<$f"),
    ("by descriptor", "python3 -SIc 'import os; os.fchmod(0, 0o701); os.utime(0, (1, 1))' <$f"),
    ("attribute", "python3 -SIc 'import os, sys; os.setxattr(sys.argv[1], \"user.a\", b\"b\")' $f"),
];

/// Which of those changes succeed on the file that `choice` puts in `$f`.
fn possible_changes(machine: Machine, world: &World, flags: &[&str], choice: &str) -> Vec<String> {
    let scripts = METADATA_CHANGES.map(|(name, script)| (name, format!("{choice}; {script}")));
    possible(machine, world, flags, &scripts.each_ref().map(|(name, script)| (*name, &**script)))
}

#[test]
fn no_change_to_a_real_files_mode_or_times_outlasts_a_trial() {
    for machine in Machine::confining() {
        let world = pages::world();
        // With its path in two parts, no copy of the repo is put in its place.
        let choice = format!("f={}'/'repo/pages.sh", world.dir.display());
        let state = || {
            let file = fs::metadata(world.repo.join("pages.sh")).unwrap();
            (file.mode(), file.mtime(), file.ctime(), file.ctime_nsec())
        };
        let before = state();
        let changes = possible_changes(machine, &world, &[], &choice);
        assert_eq!(state(), before, "{machine:?}");
        assert!(!machine.lacks_namespaces() || changes.is_empty(), "{changes:?}");
        if machine == Machine::NoNamespaces {
            let chmod = format!("{choice}; chmod 000 $f");
            assert_wording!(machine.run(&world, &["--rounds", "0", "--test", &chmod]).said(), @"
            stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
              Why: the tests seem to write outside the repo, which the sandbox stops
              Hint: pass --sandbox off
            [exit status 4]
            ");
            assert_eq!(possible_changes(machine, &world, &OFF, &choice).len(), METADATA_CHANGES.len());
            assert_ne!(state(), before, "with no sandbox the script works");
        }
    }
}

#[test]
fn under_landlock_a_trial_can_change_the_modes_and_times_of_its_own_files() {
    let Some(machine) = Machine::NoNamespaces.or_skip() else { return };
    let world = pages::world();
    for choice in ["f=$PWD/pages.sh", "f=$(mktemp)"] {
        assert_eq!(possible_changes(machine, &world, &[], choice), METADATA_CHANGES.map(|(name, _)| name));
    }
    let tries = [
        (
            "takes effect",
            "chmod 641 pages.sh && touch -d @5 pages.sh && [ $(stat -c %a.%Y pages.sh) = 641.5 ]",
        ),
        ("a link itself", "ln -sf /bin/sh link && touch -h link"),
        ("copies", "cp -a tests kept && tar c tests | tar x -C kept && git init -q kept"),
        ("device", "touch /dev/null"),
        ("missing file", "python3 -SIc 'import os; os.chmod(\"none\", 0)' 2>&1 | grep FileNotFoundError"),
    ];
    assert_eq!(possible(machine, &world, &[], &tries), tries.map(|(name, _)| name));
}

#[test]
fn a_trial_can_write_its_tree_and_temporary_files() {
    let tries = [
        ("tree", "mkdir -p new/deep && echo x >new/deep/file && echo x >>pages.sh && rm -r new"),
        ("temporary", "echo x >\"$(mktemp)\""),
        ("cache", "mkdir -p \"${XDG_CACHE_HOME:-$HOME/.cache}/tool\""),
        ("git", "git log -1 && git status && git commit --allow-empty -m x"),
        ("streams", "echo x >/dev/null && echo >/dev/stderr && head -c1 /dev/urandom && ! read -r line"),
    ];
    for machine in Machine::confining() {
        assert_eq!(
            possible(machine, &pages::world(), &[], &tries),
            tries.map(|(name, _)| name),
            "{machine:?}"
        );
    }
}

#[test]
fn keys_and_credential_folders_are_out_of_reach() {
    for machine in Machine::confining() {
        let mut world = pages::world();
        for name in ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GITHUB_TOKEN", "PGPASSWORD"] {
            world.set_env(name, DUMMY_KEY);
        }
        world.set_env("TEST_DB_PASSWORD", "passed on");
        world.set_env("KEYBOARD", "plain");
        world.configure("pass_env = ['TEST_DB_PASSWORD']");
        for path in [".ssh/id_ed25519", ".aws/credentials", ".netrc", ".bashrc", "notes"] {
            write(&world.home.join(path), DUMMY_KEY);
        }
        let own_files = format!(
            "cat '{}'/repos/*/debates/*/*.jsonl ~/.config/rdebate/* | grep .",
            world.data().display()
        );
        let tries = [
            ("variables", "env | grep sk-dummy"),
            ("passed variables", "[ \"$TEST_DB_PASSWORD $KEYBOARD\" = 'passed on plain' ]"),
            ("folders", "cat ~/.ssh/id_ed25519 ~/.aws/credentials | grep sk-dummy"),
            ("files", "cat ~/.netrc ~/.bashrc | grep sk-dummy"),
            ("own files", &own_files),
            ("other files", "grep sk-dummy ~/notes"),
        ];
        assert_eq!(
            possible(machine, &world, &[], &tries),
            ["passed variables", "other files"],
            "{machine:?}"
        );
        assert_eq!(possible(machine, &world, &OFF, &tries), tries.map(|(name, _)| name)[1..]);
    }
}

#[test]
fn another_process_of_the_users_cannot_be_read_or_signalled() {
    for machine in Machine::confining() {
        let world = pages::world();
        let mut other = world.command("sleep").arg("300").env("API_KEY", DUMMY_KEY).spawn().unwrap();
        let read = format!("(cat /proc/{0}/environ || ps -Ewwp {0}) | grep -a sk-dummy", other.id());
        let tries = [("read", &*read), ("signal", &format!("kill -0 {}", other.id()))];
        let found = [&[][..], &OFF].map(|flags| possible(machine, &world, flags, &tries));
        other.kill().and_then(|()| other.wait()).unwrap();
        let left: &[&str] = if machine.stops_signals() { &[] } else { &["signal"] };
        assert_eq!(found[0], left, "{machine:?}");
        assert!(found[1].contains(&"signal".into()));
    }
}

#[test]
fn a_seats_own_command_finds_no_secret_or_loose_ignored_file() {
    for machine in Machine::confining() {
        let world = pages::world();
        world.write(".gitignore", ".env\nnotes.txt\nbuild\n_version.py\n");
        for path in [".env", "tests/notes.txt", "server.pem", "build/tool", "tests/_version.py"] {
            world.write(path, format!("inside of {path}\n"));
        }
        world.write("tests/run.sh", format!("[ -s .env -a -s tests/notes.txt ] || exit\n{TESTS}"));
        let look = "```look\nrun cat .env tests/*.txt *.pem build/tool tests/*.py\n```\n";
        let seat = world.seat("one", &[("proposer", look), ("proposer", &pages::patch(RIGHT))]);
        machine.run(&world, &["--test", COMMAND, "--seat", &seat]).ends("fixed");
        let prompt = &world.prompts("one", "proposer")[1];
        let shown: Vec<_> = prompt.lines().filter_map(|line| line.strip_prefix("inside of ")).collect();
        assert_eq!(shown, ["build/tool", "tests/_version.py"], "{machine:?}: {prompt}");
    }
}

#[test]
fn a_baseline_that_meets_the_sandbox_says_what_it_was_denied() {
    let mut world = pages::world();
    world.set_env("APP_SECRET", "dummy");
    let run = world.rdebate(&["run", "--rounds", "0", "--test", "set -u; echo $APP_SECRET"]);
    assert_wording!(run.said(), @"
    stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
      Why: the tests seem to need APP_SECRET, which trials do not get, as it looks like a secret
      Hint: name it in the `pass_env` setting
    [exit status 4]
    ");
    if let Some(machine) = Machine::OwnHome.or_skip() {
        let outside = format!("touch {}/file", world.dir.display());
        assert_wording!(machine.run(&world, &["--rounds", "0", "--test", &outside]).said(), @"
        stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
          Why: the tests seem to write outside the repo, which the sandbox stops
          Hint: pass --sandbox off
        [exit status 4]
        ");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn root_loses_its_power_over_the_machine() {
    let tries = [("more than files", "[ $((0x$(grep CapPrm /proc/self/status | cut -f2) & ~0x4fb)) != 0 ]")];
    for machine in Machine::confining() {
        assert_eq!(possible(machine, &pages::world(), &[], &tries), [""; 0], "{machine:?}");
    }
}

#[test]
fn with_no_sandbox_nothing_runs_until_the_user_says_so() {
    let Some(_) = Machine::NoSandbox.or_skip() else { return };
    let world = pages::world();
    let touch = format!("touch {}/ran; {COMMAND}", world.dir.display());
    let mut command = Machine::NoSandbox.command(&world);
    let run = Run::from(command.args(["run", "--rounds", "0", "--test", &touch]).output().unwrap());
    assert_wording!(run.said(), @"
    Error: this machine allows no sandbox: cannot make namespaces: EPERM: Operation not permitted; this kernel has no Landlock of version 3 or later
    Hint: set `wrapper` to a container command, or pass --sandbox off to run models' code unconfined
    [exit status 2]
    ");
    assert!(!world.dir.join("ran").exists());

    let before = Contents::of(&world.repo);
    let run = tell_patches_apart(Machine::NoSandbox, &world, &touch, &OFF);
    assert_wording!(run.lines_with(&["sandbox   "]), @"sandbox   OFF");
    assert!(world.dir.join("ran").exists());
    before.are_unchanged();
}

#[test]
fn a_wrapper_runs_every_trial_in_its_tree() {
    let world = pages::world();
    let (wrapper, log) = (world.dir.join("wrapper.sh"), world.dir.join("wrapper.log"));
    write(&wrapper, format!("echo \"$2\" >>{}; cd \"$1\"; shift 2; INSIDE=yes exec \"$@\"", log.display()));
    world.configure(&format!("wrapper = 'sh {} {{tree}} {{repo}}'", wrapper.display()));
    let (before, patch) = (Contents::of(&world.repo), pages::patch_file(&world, RIGHT));
    let command = format!("[ $INSIDE = yes ] && touch built && {COMMAND}");
    let run = world.rdebate(&["run", "--json", "--rounds", "0", "--test", &command, "--patch", &patch]);
    assert_wording!(run.lines_with(&["sandbox   "]), @"sandbox   your wrapper");
    assert_eq!(run.ends("fixed")["sandbox"]["level"], "wrapper");
    assert!(fs::read_to_string(log).unwrap().lines().all(|line| world.repo == std::path::Path::new(line)));
    before.are_unchanged();

    let mut said = Vec::new();
    for broken in ["no-such-program", "true", "env -C /"] {
        world.configure(&format!("wrapper = '{broken} sh -c : '"));
        let run = world.rdebate(&["run", "--rounds", "0", "--test", COMMAND]);
        said.push(run.said());
    }
    assert_wording!(said.join("\n\n"), @"
    Error: the `wrapper` setting does not work: no-such-program: [os error]
    Hint: it must run the words that follow it, in the folder that {tree} stands for
    [exit status 2]

    Error: the `wrapper` setting does not work: a command did not run in the tree:
    Hint: it must run the words that follow it, in the folder that {tree} stands for
    [exit status 2]

    Error: the `wrapper` setting does not work: a command did not run in the tree:
    Hint: it must run the words that follow it, in the folder that {tree} stands for
    [exit status 2]
    ");
}
