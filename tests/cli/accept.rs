//! Accept and undo: exact bytes, all or nothing, and never over the user's own work.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use test_support::report_skipped;
use test_support::run::Run;
use test_support::world::{World, binary, edit, wait_until};

use crate::disk::{Contents, find};
use crate::pages::{self, BUGGY, CODE, COMMAND, RIGHT, TESTS, attack, debate, patch};
use crate::wording::assert_wording;

/// Holds a debate that `reply` wins, and leaves the files alone.
#[track_caller]
fn win(world: &World, reply: &str) {
    debate(world, &[&world.seat("one", &[("proposer", reply), ("skeptic", &attack(20, 2))])], &[])
        .ends("fixed");
}

/// Holds a debate that the right formula wins, along with `more` of a git diff.
#[track_caller]
fn win_with_diff(world: &World, more: &str) {
    let file = pages::patch_file(world, RIGHT);
    fs::write(&file, fs::read_to_string(&file).unwrap() + more).unwrap();
    world.rdebate(&["run", "--json", "--rounds", "0", "--test", COMMAND, "--patch", &file]).ends("fixed");
}

fn won() -> World {
    let world = pages::world();
    win(&world, &patch(RIGHT));
    world
}

fn new_file(path: &str, mode: &str, line: &str) -> String {
    format!(
        "diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"
    )
}

fn set_mode(world: &World, path: &str, mode: u32) {
    fs::set_permissions(world.repo.join(path), Permissions::from_mode(mode)).unwrap();
}

fn mode(world: &World, path: &str) -> u32 {
    fs::metadata(world.repo.join(path)).unwrap().permissions().mode() & 0o7777
}

#[test]
fn bytes_and_permissions_that_a_patch_does_not_touch_stay() {
    let files: [(&str, &[u8], &[u8], u32); 7] = [
        ("crlf", b"a\r\nold\r\nb\r\n", b"a\r\nnew\r\nb\r\n", 0o644),
        ("mixed", b"a\nold\r\nb\nc\r\n", b"a\nnew\r\nb\nc\r\n", 0o600),
        ("bom", b"\xef\xbb\xbfold\nb\n", b"\xef\xbb\xbfnew\nb\n", 0o755),
        ("latin", b"old\n\x99 caf\xe9\n", b"new\n\x99 caf\xe9\n", 0o664),
        ("shift-jis", b"\x93\xfa\x96\x7b\nold\n", b"\x93\xfa\x96\x7b\nnew\n", 0o444),
        ("no-last-newline", b"a \t\n\n\nold", b"a \t\n\n\nnew", 0o750),
        ("form-feed", b"\x0c\nold\n\x1b[0m\n", b"\x0c\nnew\n\x1b[0m\n", 0o640),
    ];
    let world = pages::world();
    let mut reply = String::new();
    for (name, before, _, bits) in files {
        world.write(&format!("{name}.txt"), before);
        set_mode(&world, &format!("{name}.txt"), bits);
        reply += &edit(&format!("{name}.txt"), "old\n", "new\n");
    }
    world.commit();
    let before = Contents::of(&world.repo);
    win(&world, &(reply + &patch(RIGHT)));
    let check = || {
        for (name, _, after, _) in files {
            assert_eq!(fs::read(world.repo.join(format!("{name}.txt"))).unwrap(), after, "{name}");
        }
    };
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote A1 to bom.txt, crlf.txt, form-feed.txt, latin.txt, mixed.txt, no-last-newline.txt, pages.sh, shift-jis.txt. `rdebate undo` takes it back.");
    check();
    files.iter().for_each(|(name, .., bits)| assert_eq!(mode(&world, &format!("{name}.txt")), *bits));
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A1 of debate [id]: bom.txt, crlf.txt, form-feed.txt, latin.txt, mixed.txt, no-last-newline.txt, pages.sh, shift-jis.txt");
    before.are_unchanged();

    assert_wording!(world.rdebate(&["apply", "last", "--save", "../saved.patch"]).said(), @"Saved A1 as ../saved.patch.");
    assert_wording!(world.rdebate(&["apply", "last", "--save", "../saved.patch"]).said(), @"
    Error: cannot save ../saved.patch: [os error]
    Hint: choose another name
    [exit status 1]
    ");
    before.are_unchanged();
    world.git(&["apply", "../saved.patch"]);
    check();
}

#[test]
fn a_file_in_utf_16_is_refused_by_name_and_never_re_encoded() {
    let world = pages::world();
    world.write("wide.txt", b"\xff\xfeo\0l\0d\0\n\0");
    let replies = [edit("wide.txt", "old\n", "new\n"), "wide.txt\n```\nnew\n```\n".into(), patch(RIGHT)];
    let seat = world.seat("one", &replies.each_ref().map(|reply| ("proposer", &**reply)));
    let run = debate(&world, &[&seat], &[]);
    run.ends("fixed");
    assert_eq!(run.stderr.matches("wide.txt is in UTF-16").count(), 2, "{}", run.stderr);
}

#[test]
fn the_patch_in_the_json_applies_also_where_the_file_is_not_utf_8() {
    let world = pages::world();
    world.write("pages.sh", [b"# caf\xe9\n", CODE.as_bytes()].concat());
    let seat = world.seat("one", &[("proposer", &patch(RIGHT))]);
    let diff = debate(&world, &[&seat], &[]).ends("fixed")["patch"].as_str().unwrap().to_owned();
    fs::write(world.dir.join("fix.patch"), diff).unwrap();
    world.git(&["apply", "../fix.patch"]);
    let fixed = [b"# caf\xe9\n", pages::code(RIGHT).as_bytes()].concat();
    assert_eq!(fs::read(world.repo.join("pages.sh")).unwrap(), fixed);
}

#[test]
fn new_deleted_and_renamed_files_and_modes_are_written_and_taken_back() {
    let world = pages::world();
    ["old/only", "moved", "script"].iter().for_each(|path| world.write(path, "text\n"));
    set_mode(&world, "old/only", 0o600);
    let before = Contents::of(&world.repo);
    let diff = new_file("new/deep/tool", "100755", "true")
        + "diff --git a/old/only b/old/only\ndeleted file mode 100644\n--- a/old/only\n+++ /dev/null\n@@ -1 +0,0 @@\n-text\n\
           diff --git a/moved b/there\nsimilarity index 100%\nrename from moved\nrename to there\n\
           diff --git a/script b/script\nold mode 100644\nnew mode 100755\n";
    win_with_diff(&world, &diff);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to moved, new/deep/tool, old/only, pages.sh, script, there. `rdebate undo` takes it back.");
    let changed = ["moved", "new", "new/deep", "new/deep/tool", "old/only", "pages.sh", "script", "there"];
    assert_eq!(before.changed(), changed);
    assert_eq!([mode(&world, "script") & 0o100, mode(&world, "new/deep/tool") & 0o100], [0o100; 2]);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: your files already have P1
    Hint: `rdebate undo` takes an accept back
    [exit status 1]
    ");
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: moved, new/deep/tool, old/only, pages.sh, script, there");
    before.are_unchanged();
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: there is no accept to undo in this repo
    Hint: undo takes back only what rdebate wrote
    [exit status 1]
    ");
}

#[test]
fn an_edit_made_since_is_merged_and_tested_again() {
    let world = won();
    world.write("pages.sh", format!("{CODE}# mine\n"));
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Your files have changed since the snapshot. Testing A1 again with them.
    Wrote A1 to pages.sh, merged with your edits and tested again. `rdebate undo` takes it back.
    ");
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT) + "# mine\n");
    world.write("pages.sh", pages::code(RIGHT) + "# mine\n# later\n");
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A1 of debate [id]: pages.sh");
    assert_eq!(world.read("pages.sh"), format!("{CODE}# mine\n# later\n"));
}

#[test]
fn an_edit_made_since_that_clashes_or_breaks_a_test_is_left_alone() {
    let world = won();
    let mut said = Vec::new();
    for mine in [
        CODE.replace(BUGGY, "7"),
        CODE.replace("Page $1", "Leaf $1"),
        format!("{CODE}pages() {{ echo 3; }}\n"),
    ] {
        world.write("pages.sh", mine);
        let before = Contents::of(&world.repo);
        said.push(world.rdebate(&["apply", "last"]).said());
        before.are_unchanged();
    }
    assert_wording!(said.join("\n\n"), @"
    Error: pages.sh has changed since, and the two changes do not merge
    Hint: nothing was written; take back your edit of those lines, or make the change by hand
    [exit status 1]

    Error: A1 with your edits does not pass your tests: breaks 1 other test
    Hint: nothing was written; take your edits back, or hold a new debate
    [exit status 1]

    Error: A1 with your edits does not pass T1: 1 test failed
    Hint: nothing was written; take your edits back, or hold a new debate
    [exit status 1]
    ");
    fs::remove_file(world.repo.join("pages.sh")).unwrap();
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: pages.sh has changed since, and the two changes do not merge
    Hint: nothing was written; take back your edit of those lines, or make the change by hand
    [exit status 1]
    ");
}

#[test]
fn a_file_saved_during_the_debate_is_merged_or_left_alone() {
    for (save, is_merged) in [("echo '# mine' >>", true), ("echo 'footer() { :; }' >>", false)] {
        let world = pages::world();
        let run = debate(&world, &[&pages::meddling_seat(&world, &format!("{save}pages.sh"))], &["--apply"]);
        assert_eq!((&run.ends("fixed")["applied"], run.code == 0), (&is_merged.into(), is_merged));
        let code = world.read("pages.sh");
        assert_eq!((code.contains(RIGHT), code.lines().count()), (is_merged, CODE.lines().count() + 1));
    }
}

#[test]
fn undo_leaves_a_later_edit_of_the_same_lines_alone() {
    let world = won();
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote A1 to pages.sh. `rdebate undo` takes it back.");
    world.write("pages.sh", pages::code("7"));
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: pages.sh has changed since, and the two changes do not merge
    Hint: nothing was written; take back your edit of those lines, or make the change by hand
    [exit status 1]
    ");
    assert_eq!(world.read("pages.sh"), pages::code("7"));
}

#[test]
fn nothing_is_written_through_a_link_or_over_a_file_that_came_since() {
    let world = pages::world();
    win_with_diff(&world, &new_file("lib/new", "100644", "text"));
    fs::create_dir(world.dir.join("elsewhere")).unwrap();
    symlink("../elsewhere", world.repo.join("lib")).unwrap();
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: lib is now a symbolic link
    Hint: nothing was written; hold a new debate on the files as they are
    [exit status 1]
    ");
    fs::remove_file(world.repo.join("lib")).unwrap();
    world.write("lib/new", "mine");
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: lib/new has changed since, and the two changes do not merge
    Hint: nothing was written; take back your edit of those lines, or make the change by hand
    [exit status 1]
    ");
    assert_eq!([world.read("pages.sh"), world.read("lib/new")], [CODE, "mine"]);
    assert_eq!(fs::read_dir(world.dir.join("elsewhere")).unwrap().count(), 0);
}

#[test]
fn a_write_that_fails_halfway_leaves_everything_as_it_was() {
    let world = pages::world();
    win_with_diff(
        &world,
        &(new_file("a/small", "100644", "text") + &new_file("z/large", "100644", &"x".repeat(100_000))),
    );
    // A first accept stores the patch, so that only the write to the repo meets the limit.
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to a/small, pages.sh, z/large. `rdebate undo` takes it back.");
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: a/small, pages.sh, z/large");
    let before = Contents::of(&world.repo);
    let full_disk = ["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" apply last", binary()];
    let run = Run::from(world.command("sh").args(full_disk).output().unwrap());
    assert_wording!(run.said(), @"
    Error: cannot write z/large: [os error]
    Hint: your files are as they were; mend that and try again
    [exit status 1]
    ");
    before.are_unchanged();
}

#[test]
fn killing_rdebate_in_the_middle_of_an_accept_leaves_it_whole() {
    let world = pages::world();
    let names: Vec<_> = (0..100).map(|number| format!("many/{number}")).collect();
    win_with_diff(&world, &names.iter().map(|name| new_file(name, "100644", "text")).collect::<String>());
    let before = Contents::of(&world.repo);
    let mut command = world.command(binary());
    let mut rdebate = command.args(["apply", "last"]).stderr(Stdio::null()).process_group(0).spawn().unwrap();
    wait_until("the write begins", || world.repo.join("many").exists());
    _ = killpg(Pid::from_raw(rdebate.id().cast_signed()), Signal::SIGKILL);
    rdebate.wait().unwrap();
    wait_until("the write ends", || world.read("pages.sh").contains(RIGHT));
    assert!(names.iter().all(|name| world.read(name) == "text\n"));
    let undone = world.rdebate(&["undo"]).said();
    assert_wording!(undone.split_once(": many/").unwrap().0, @"Took back P1 of debate [id]");
    before.are_unchanged();
}

#[test]
fn a_write_that_a_power_cut_stopped_is_finished_by_the_next_command() {
    let world = pages::world();
    win_with_diff(&world, &new_file("new", "100644", "text"));
    let before = Contents::of(&world.repo);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to new, pages.sh. `rdebate undo` takes it back.");
    // As it is between the two files' renames.
    let record = find(&world.home, "1.json").remove(0);
    fs::rename(&record, record.with_file_name("pending.json")).unwrap();
    world.write("pages.sh", CODE);
    let run = world.rdebate(&["run", "--json", "--rounds", "0", "--test", COMMAND]);
    assert_wording!(run.lines_with(&["earlier accept"]), @"An earlier accept or undo had been cut off, and is now finished.");
    run.ends("not_reproduced");
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: new, pages.sh");
    before.are_unchanged();
}

#[test]
fn standing_attacks_can_be_kept_as_regression_tests() {
    let world = won();
    let before = Contents::of(&world.repo);
    assert_wording!(world.rdebate(&["apply", "last", "--keep-attacks"]).said(), @"Wrote A1 to pages.sh, tests/test_20.sh. `rdebate undo` takes it back.");
    assert_eq!(before.changed(), ["pages.sh", "tests/test_20.sh"]);
    assert!(world.command("sh").arg("tests/test_20.sh").status().unwrap().success());
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A1 of debate [id]: pages.sh, tests/test_20.sh");
    before.are_unchanged();
}

fn install_hook(world: &World, name: &str, script: &str) {
    world.write(&format!(".git/hooks/{name}"), format!("#!/bin/sh\n{script}\n"));
    set_mode(world, &format!(".git/hooks/{name}"), 0o755);
}

#[test]
fn a_commit_has_the_users_hooks_and_signing_and_none_of_their_other_work() {
    let world = won();
    install_hook(&world, "commit-msg", "echo 'Hooked: yes' >>\"$1\"");
    // A stand-in for gpg.
    let signature = "echo '-----BEGIN PGP SIGNATURE-----'; echo stand-in; echo '-----END PGP SIGNATURE-----'";
    install_hook(
        &world,
        "sign",
        &format!("cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; {signature}"),
    );
    world.git(&["config", "gpg.program", world.repo.join(".git/hooks/sign").to_str().unwrap()]);
    world.git(&["config", "commit.gpgSign", "true"]);
    world.write("staged", "");
    world.git(&["add", "staged"]);
    world.write("tests/run.sh", format!("{TESTS}# mine\n"));
    assert_wording!(world.rdebate(&["apply", "last", "--commit", "--keep-attacks"]).said(), @"
    Your files have changed since the snapshot. Testing A1 again with them.
    Wrote A1 to pages.sh, tests/test_20.sh, and committed it as [hash].
    ");
    let commit = world.git(&["cat-file", "commit", "HEAD"]);
    assert!(
        ["Fix pages.sh: leftovers failed", "Hooked: yes", "gpgsig", "Test <"]
            .iter()
            .all(|part| commit.contains(part)),
        "{commit}"
    );
    assert_eq!(world.git(&["show", "--format=", "--name-only"]), "pages.sh\ntests/test_20.sh\n");
    assert_eq!(world.git(&["status", "--porcelain"]), "A  staged\n M tests/run.sh\n");

    let head = world.git(&["rev-parse", "HEAD"]);
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Took back A1 of debate [id]: pages.sh, tests/test_20.sh
    The commit stays, as your branches are yours: [hash].
    ");
    assert_eq!((world.read("pages.sh"), world.git(&["rev-parse", "HEAD"])), (CODE.into(), head));
}

#[test]
fn a_commit_that_a_hook_refuses_leaves_the_patch_uncommitted_and_the_index_as_it_was() {
    let world = won();
    install_hook(&world, "pre-commit", "echo 'the linter objects'; exit 1");
    let index = world.git(&["ls-files", "--stage"]);
    let run = world.rdebate(&["apply", "last", "--commit", "--keep-attacks"]);
    assert_wording!(run.said(), @"
    Error: git commit failed: the linter objects
    Hint: the patch is in your working tree, uncommitted; commit it yourself, or undo
    [exit status 1]
    ");
    assert_eq!((world.read("pages.sh"), world.git(&["ls-files", "--stage"])), (pages::code(RIGHT), index));
}

#[test]
fn a_commit_that_would_sweep_up_the_users_work_is_refused() {
    for is_tracked in [true, false] {
        let world = if is_tracked { pages::world() } else { World::new(&pages::FILES[1..]) };
        world.git(&["config", "status.showUntrackedFiles", "no"]);
        world.write("pages.sh", format!("{CODE}# mine\n"));
        win(&world, &patch(RIGHT));
        let before = Contents::of(&world.repo);
        assert_wording!(world.rdebate(&["apply", "last", "--commit"]).said(), @"
        Error: pages.sh has uncommitted changes of yours, which the commit would include
        Hint: nothing was written; accept without the commit
        [exit status 1]
        ");
        before.are_unchanged();
    }
}

#[test]
fn an_edit_that_the_index_hides_is_not_committed() {
    let hidings: [&[&[&str]]; 3] = [
        &[&["update-index", "--assume-unchanged", "pages.sh"]],
        &[&["update-index", "--skip-worktree", "pages.sh"]],
        &[&["config", "core.trustCtime", "false"], &["config", "core.checkStat", "minimal"]],
    ];
    for commands in hidings {
        let world = pages::world();
        let write_with_old_time = |code: &str| {
            world.write("pages.sh", code);
            let file = fs::File::open(world.repo.join("pages.sh")).unwrap();
            file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
        };
        win_with_diff(&world, "");
        write_with_old_time(CODE);
        world.commit();
        commands.iter().for_each(|command| _ = world.git(command));
        write_with_old_time(&CODE.replace("is empty", "SECRET!!"));
        assert_eq!(world.git(&["status", "--porcelain"]), "", "{commands:?}");
        let before = Contents::of(&world.repo);
        let run = world.rdebate(&["apply", "last", "--commit"]);
        assert_wording!(run.said(), @"
        Error: pages.sh has uncommitted changes of yours, which the commit would include
        Hint: nothing was written; accept without the commit
        [exit status 1]
        ");
        before.are_unchanged();
    }
}

#[test]
fn a_flagged_file_with_no_edit_is_committed_and_keeps_its_flag() {
    for (flag, listed) in [("--assume-unchanged", "h pages.sh\n"), ("--skip-worktree", "S pages.sh\n")] {
        let world = pages::world();
        win_with_diff(&world, &new_file("new", "100644", "text"));
        world.git(&["update-index", flag, "pages.sh"]);
        assert_wording!(world.rdebate(&["apply", "last", "--commit"]).said(), @"Wrote P1 to new, pages.sh, and committed it as [hash].");
        assert_eq!(world.git(&["show", "HEAD:pages.sh", "HEAD:new"]), pages::code(RIGHT) + "text\n");
        assert_eq!(world.git(&["ls-files", "-v", "pages.sh"]), listed);
    }
}

#[test]
fn a_stashed_accept_is_not_forgotten() {
    let world = won();
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote A1 to pages.sh. `rdebate undo` takes it back.");
    world.git(&["stash"]);
    for _ in 0..2 {
        assert_wording!(world.rdebate(&["undo"]).said(), @"
        Error: A1 of debate [id] is not in pages.sh now, so nothing was written
        Hint: if it is stashed or on another branch, bring it back and undo then
        [exit status 1]
        ");
    }
    world.git(&["stash", "pop"]);
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A1 of debate [id]: pages.sh");
    assert_eq!(world.read("pages.sh"), CODE);

    // A stash leaves a new file behind, and so parts the accept.
    assert_wording!(world.rdebate(&["apply", "last", "--keep-attacks"]).said(), @"Wrote A1 to pages.sh, tests/test_20.sh. `rdebate undo` takes it back.");
    world.git(&["stash"]);
    let before = Contents::of(&world.repo);
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: A1 of debate [id] is not in pages.sh now, so nothing was written
    Hint: if it is stashed or on another branch, bring it back and undo then; or undo again now, to take it back in tests/test_20.sh alone
    [exit status 1]
    ");
    before.are_unchanged();
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A1 of debate [id]: tests/test_20.sh");
    assert_eq!(before.changed(), ["tests/test_20.sh"]);
    world.git(&["stash", "pop"]);
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A1 of debate [id]: pages.sh");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: there is no accept to undo in this repo
    Hint: undo takes back only what rdebate wrote
    [exit status 1]
    ");
}

#[test]
fn an_accept_that_was_thrown_away_does_not_block_the_one_before() {
    let world = pages::world();
    win_with_diff(&world, &new_file("first", "100644", "text"));
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to first, pages.sh. `rdebate undo` takes it back.");
    world.write("pages.sh", CODE);
    fs::remove_file(world.repo.join("first")).unwrap();
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to first, pages.sh. `rdebate undo` takes it back.");
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: first, pages.sh");
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: P1 of debate [id] is not in first, pages.sh now, so nothing was written
    Hint: if it is stashed or on another branch, bring it back and undo then
    [exit status 1]
    ");

    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to first, pages.sh. `rdebate undo` takes it back.");
    fs::remove_file(world.repo.join("first")).unwrap();
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Your files have changed since the snapshot. Testing P1 again with them.
    Wrote P1 to first. `rdebate undo` takes it back.
    ");
    fs::remove_file(world.repo.join("first")).unwrap();
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: P1 of debate [id] is not in first now, so nothing was written
    Hint: if it is stashed or on another branch, bring it back and undo then; or undo again now, to go on to the accept before it
    [exit status 1]
    ");
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: P1 of debate [id] is not in first now, so nothing was written
    Hint: if it is stashed or on another branch, bring it back and undo then; or undo again now, to take it back in pages.sh alone
    [exit status 1]
    ");
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: pages.sh");
    assert_eq!(world.read("pages.sh"), CODE);
}

/// An ACL as Linux stores it: the owner and user 4242 may read and write, and the group and others nothing.
fn acl() -> Vec<u8> {
    let entries: [(u16, u16, u32); 5] = [(1, 6, !0), (2, 6, 4242), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let mut bytes = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        bytes.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    bytes
}

/// A file's permissions, owner, group and extended attributes.
fn attributes(path: &Path) -> String {
    let file = fs::metadata(path).unwrap();
    let value = |name| format!("{name:?}={:?}", xattr::get(path, &name).unwrap());
    let mut extended: Vec<_> = xattr::list(path).unwrap().map(value).collect();
    extended.sort();
    format!("{:o} {}:{} {extended:?}", file.mode(), file.uid(), file.gid())
}

/// Deletes `gone`, moves `moved` to `there`, and moves `reworded` to `yonder` with a change to one line of four.
const DELETION_AND_MOVES: &str = "\
diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n\
diff --git a/moved b/there\nsimilarity index 100%\nrename from moved\nrename to there\n\
diff --git a/reworded b/yonder\nrename from reworded\nrename to yonder\n--- a/reworded\n+++ b/yonder\n\
@@ -1,4 +1,4 @@\n a\n b\n c\n-d\n+e\n";

fn world_for_moves() -> World {
    let more = [("gone", "gone\n"), ("moved", "moved\n"), ("reworded", "a\nb\nc\nd\n")];
    World::new(&[&pages::FILES[..], &more].concat())
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the ACLs of Linux")]
fn acls_owners_and_extended_attributes_go_through_accept_and_undo() {
    let world = world_for_moves();
    let of = |name: &str| attributes(&world.repo.join(name));
    let marked = ["pages.sh", "gone", "moved", "reworded"];
    for name in marked {
        let path = world.repo.join(name);
        xattr::set(&path, "user.origin", name.as_bytes()).unwrap();
        xattr::set(&path, "system.posix_acl_access", &acl()).unwrap();
        if std::os::unix::fs::chown(&path, Some(4243), Some(4244)).is_err() {
            report_skipped(&format!("another owner for {name}, as only root can give a file away"));
        }
    }
    world.write("plain", "old\n");
    set_mode(&world, "plain", 0o744);
    // New files get this ACL, and `plain` must not.
    xattr::set(&world.repo, "system.posix_acl_default", &acl()).unwrap();
    let (before, plain) = (marked.map(of), of("plain"));
    let plain_diff = "diff --git a/plain b/plain\nold mode 100755\nnew mode 100644\n";
    win_with_diff(&world, &format!("{DELETION_AND_MOVES}{plain_diff}"));

    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to gone, moved, pages.sh, plain, reworded, there, yonder. `rdebate undo` takes it back.");
    assert_eq!([&of("pages.sh"), &of("there"), &of("yonder")], [&before[0], &before[2], &before[3]]);
    assert_eq!(of("plain"), plain.replace("100744", "100644"));
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: gone, moved, pages.sh, plain, reworded, there, yonder");
    assert_eq!((marked.map(of), of("plain")), (before, plain));
}

/// Gives a file of the repo a second name outside it.
fn link_outside(world: &World, name: &str) -> PathBuf {
    let twin = world.dir.join(format!("{name}.twin"));
    fs::hard_link(world.repo.join(name), &twin).unwrap();
    twin
}

#[test]
fn hard_links_go_through_accept_and_undo() {
    let world = world_for_moves();
    let names = ["pages.sh", "gone", "moved", "reworded"];
    let twins = names.map(|name| link_outside(&world, name));
    set_mode(&world, "pages.sh", 0o444);
    let inode = |path: &Path| fs::metadata(path).unwrap().ino();
    let before = Contents::of(&world.repo);
    win_with_diff(&world, DELETION_AND_MOVES);

    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to gone, moved, pages.sh, reworded, there, yonder. `rdebate undo` takes it back.");
    assert_eq!(fs::read_to_string(&twins[0]).unwrap(), pages::code(RIGHT));
    assert_eq!(mode(&world, "pages.sh"), 0o444);
    assert_eq!(inode(&world.repo.join("there")), inode(&twins[2]));
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: gone, moved, pages.sh, reworded, there, yonder");
    before.are_unchanged();
    for (name, twin) in names.iter().zip(&twins) {
        assert_eq!(inode(&world.repo.join(name)), inode(twin), "{name}");
        assert_eq!(fs::metadata(twin).unwrap().nlink(), 2, "{name}");
    }
}

fn appended_line(path: &str, line: &str) -> String {
    format!("diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1,2 @@\n text\n+{line}\n")
}

#[test]
fn two_names_of_one_file_are_not_given_two_contents() {
    let world = pages::world();
    world.write("one", "text\n");
    fs::hard_link(world.repo.join("one"), world.repo.join("two")).unwrap();
    win_with_diff(&world, &(appended_line("one", "1") + &appended_line("two", "2")));
    let before = Contents::of(&world.repo);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"
    Error: one and two are hard links to one file, and would have to differ
    Hint: your files are as they were; mend that and try again
    [exit status 1]
    ");
    before.are_unchanged();
}

#[test]
fn an_overwrite_that_fails_halfway_is_put_back() {
    let world = pages::world();
    world.write("z", "text\n");
    let twins = ["pages.sh", "z"].map(|name| link_outside(&world, name));
    win_with_diff(
        &world,
        &(new_file("a/small", "100644", "text") + &appended_line("z", &"x".repeat(100_000))),
    );
    // A first accept stores the patch, so that only the write to the repo meets the limit.
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to a/small, pages.sh, z. `rdebate undo` takes it back.");
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: a/small, pages.sh, z");
    let before = Contents::of(&world.repo);
    let full_disk = ["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" apply last", binary()];
    let run = Run::from(world.command("sh").args(full_disk).output().unwrap());
    assert_wording!(run.said(), @"
    Error: cannot write z: [os error]
    Hint: your files are as they were; mend that and try again
    [exit status 1]
    ");
    before.are_unchanged();
    assert_eq!(twins.map(|twin| fs::read_to_string(twin).unwrap()), [CODE, "text\n"]);
}

#[test]
fn an_overwrite_that_a_power_cut_tore_is_finished_unless_the_user_has_edited_it() {
    let fixed = pages::code(RIGHT);
    let cut = fixed.find(RIGHT).unwrap() + 5;
    let torn = format!("{}{}", &fixed[..cut], &CODE[cut..]);
    let mine = pages::code("7 * 7 * 7");
    for (found, expected) in [(&torn, &fixed), (&mine, &mine)] {
        let world = pages::world();
        let twin = link_outside(&world, "pages.sh");
        win_with_diff(&world, "");
        assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to pages.sh. `rdebate undo` takes it back.");
        let record = find(&world.home, "1.json").remove(0);
        fs::rename(&record, record.with_file_name("pending.json")).unwrap();
        world.write("pages.sh", found);
        assert_eq!(world.rdebate(&["apply", "last"]).code, 1);
        assert_eq!(&fs::read_to_string(twin).unwrap(), expected);
    }
}
