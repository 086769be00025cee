//! A tree has what the tests need, runs the candidate's code, and stays on the snapshot.

use std::os::unix::fs::symlink;

use test_support::world::{wait_until, write};

use super::{Machine, tell_patches_apart, tool};
use crate::disk::Contents;
use crate::pages::{self, CODE, COMMAND, RIGHT, TESTS};

#[test]
fn ignored_installs_lead_to_the_candidates_code() {
    for machine in Machine::confining() {
        for way in ["env/editable.sh", "node_modules/relative/pages.sh", "node_modules/absolute/pages.sh"] {
            let world = pages::world();
            world.write(".gitignore", "env\nnode_modules\n");
            world.write("env/editable.sh", format!(". {}/pages.sh\n", world.repo.display()));
            world.write("node_modules/.keep", "");
            symlink("..", world.repo.join("node_modules/relative")).unwrap();
            symlink(&world.repo, world.repo.join("node_modules/absolute")).unwrap();
            let reinstall = "echo \". $PWD/pages.sh\" >env/editable.sh; touch env/reinstalled\n";
            world.write("tests/run.sh", TESTS.replace("./pages.sh\n", &format!("./{way}\n{reinstall}")));
            let before = Contents::of(&world.repo);
            tell_patches_apart(machine, &world, COMMAND, &[]);
            before.are_unchanged();
        }
    }
}

#[test]
fn no_tree_runs_what_another_has_built() {
    for machine in Machine::confining() {
        let world = pages::world();
        world.write(".gitignore", "target\n");
        world.write("target/CACHEDIR.TAG", "");
        world.write("target/built.sh", CODE);
        let build = "[ target/built.sh -nt pages.sh ] || cp pages.sh target/built.sh\n. target/built.sh";
        world.write("tests/run.sh", TESTS.replace(". ./pages.sh", build));
        let before = Contents::of(&world.repo);
        tell_patches_apart(machine, &world, COMMAND, &[]);
        before.are_unchanged();
    }
}

#[test]
fn later_trials_find_the_baselines_caches_and_can_write_them() {
    let Some(machine) = Machine::OwnHome.or_skip() else { return };
    let world = pages::world();
    let cache = "cache=~/.cache/go-build; [ -e $cache/built ] || grep -q '$(($1 / $2))' pages.sh || exit\n\
                 mkdir -p $cache && echo x >>$cache/built && mkdir ~/.cache/left-by-a-test || exit\n";
    world.write("tests/run.sh", format!("{cache}{TESTS}"));
    tell_patches_apart(machine, &world, COMMAND, &[]);
}

#[test]
fn a_dependency_beside_the_repo_is_found() {
    for machine in Machine::confining() {
        let world = pages::world();
        write(&world.dir.join("library/lib.sh"), "");
        world.write("tests/run.sh", format!(". ../library/lib.sh\n{TESTS}"));
        tell_patches_apart(machine, &world, COMMAND, &[]);
    }
}

#[test]
fn tests_that_rename_a_folder_get_a_copy() {
    let world = pages::world();
    world.write("data/file", "");
    let rename = format!("{0} rename data moved && {0} rename moved data || exit\n", tool(&world));
    world.write("tests/run.sh", rename + TESTS);
    let patch = pages::patch_file(&world, RIGHT);
    let run = world.rdebate(&["run", "--json", "--rounds", "0", "--test", COMMAND, "--patch", &patch]);
    assert_eq!(run.ends("fixed")["sandbox"]["tree"], "copy");
}

#[test]
fn the_snapshot_stays_fixed_while_the_user_edits_commits_and_switches_branch() {
    for machine in Machine::confining() {
        let world = pages::world();
        ["clean", "deleted", "folder/file"].iter().for_each(|path| world.write(path, "old"));
        world.commit();
        world.write("untracked", "old");
        let check =
            "[ $(cat clean deleted folder/file untracked) = oldoldoldold -a ! -e new -a ! -e deep/new ]";
        world.write("tests/run.sh", format!("{check} || exit\n{TESTS}"));
        let script = "git checkout -qb other; rm -r deleted folder; mkdir deep; \
            echo new | tee clean untracked new deep/new folder tests/run.sh pages.sh; git add -A; git commit -qm x";
        let run = machine.run(&world, &["--test", COMMAND, "--seat", &pages::meddling_seat(&world, script)]);
        run.ends("fixed");
        assert_eq!([world.read("pages.sh"), world.git(&["status", "--porcelain"])], ["new\n", ""]);
    }
}

#[test]
fn a_trial_whose_files_change_beneath_it_is_run_again() {
    // Only with no sandbox can the trial tell this test when it runs, and wait for it.
    let Some(machine) = Machine::Whole.or_skip() else { return };
    let world = pages::world();
    let dir = world.dir.display();
    world.write("answer", "3");
    let pause = format!(
        "grep -q '+ 2' pages.sh && touch {dir}/running && until [ -e {dir}/edited ]; do sleep 0.01; done"
    );
    world.write("tests/run.sh", format!("{pause}\n{}", TESTS.replace("10)\" 3", "10)\" $(cat answer)")));
    let (dir, answer) = (world.dir.clone(), world.repo.join("answer"));
    let editor = std::thread::spawn(move || {
        wait_until("the trial runs", || dir.join("running").exists());
        write(&answer, "4");
        write(&dir.join("edited"), "");
    });
    let patch = pages::patch_file(&world, "$1 / $2 + 2");
    let run =
        machine.run(&world, &["--rounds", "0", "--test", COMMAND, "--patch", &patch, "--sandbox", "off"]);
    editor.join().unwrap();
    run.ends("unfixed");
}

/// From 2,000 files on, the kernel is asked what has changed, and the files are not searched.
#[test]
fn in_a_large_repo_neither_the_users_edits_nor_a_tests_writes_reach_a_trial() {
    for machine in [Machine::Whole, Machine::NoNamespaces].into_iter().filter_map(Machine::or_skip) {
        let world = pages::world();
        (0..2100).for_each(|number| world.write(&format!("many/{}/{number}", number / 100), "old"));
        let check = "[ $(cat many/1/100 many/2/200 many/3/300 many/4/400 many/5/500) = oldoldoldoldold ] && \
            [ ! -e many/1/left -a ! -e many/4/new -a ! -e many/made ] || exit";
        let litter =
            "echo new | tee many/1/100 many/1/left >/dev/null; rm -r many/2; mkdir -p many/made/deep";
        world.write("tests/run.sh", format!("{check}\n{litter}\n{TESTS}"));
        world.commit();
        let seat = pages::meddling_seat(&world, "echo new | tee many/3/300 many/4/new; rm many/5/500");
        machine.run(&world, &["--test", COMMAND, "--seat", &seat]).ends("fixed");
        assert_eq!([world.read("many/1/100"), world.read("many/3/300")], ["old", "new\n"]);
    }
}
