//! Repos as people have them. In each, a debate changes nothing, an accept one file, and undo takes that back.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;
use test_support::run::Run;
use test_support::world::{World, binary, write};

use crate::disk::Contents;
use crate::pages::{self, CODE, COMMAND, FILES, RIGHT, TESTS};
use crate::wording::assert_wording;

/// Starts in `dir`. `code` is where pages.sh is, from the world's repo, and `named` what the patch calls it.
#[track_caller]
fn fix_from(world: &World, dir: &Path, code: &str, named: &str) -> Value {
    let patch = pages::patch_file(world, RIGHT);
    fs::write(&patch, fs::read_to_string(&patch).unwrap().replace("pages.sh", named)).unwrap();
    let rdebate =
        |args: &[&str]| Run::from(world.command(binary()).current_dir(dir).args(args).output().unwrap());
    let before = Contents::of(&world.repo);
    let result =
        rdebate(&["run", "--json", "--rounds", "0", "--test", COMMAND, "--patch", &patch]).ends("fixed");
    before.are_unchanged();
    let applied = rdebate(&["apply", "last"]).said();
    assert_wording!(applied.replace(named, "[code]"), @"Wrote P1 to [code]. `rdebate undo` takes it back.");
    assert_eq!(before.changed(), [code]);
    assert!(world.read(code).contains(RIGHT));
    assert_wording!(rdebate(&["undo"]).said().replace(named, "[code]"), @"Took back P1 of debate [id]: [code]");
    before.are_unchanged();
    result
}

#[track_caller]
fn fix(world: &World) -> Value {
    fix_from(world, &world.repo, "pages.sh", "pages.sh")
}

/// Makes the tests depend on a shell condition as well.
fn require(world: &World, condition: &str) {
    world.write("tests/run.sh", format!("{condition} || exit\n{TESTS}"));
}

/// Fixes the bug while `script` changes the repo between the baseline and the candidate's trial.
fn fix_despite(world: &World, script: &str) -> Run {
    pages::debate(world, &[&pages::meddling_seat(world, script)], &[])
}

#[test]
fn the_bug_is_in_a_modified_file_and_its_test_is_untracked() {
    let world = World::new(&[("pages.sh", &pages::code("0")), ("deleted", "")]);
    world.write("pages.sh", CODE);
    fs::remove_file(world.repo.join("deleted")).unwrap();
    require(&world, "[ ! -e deleted ]");
    fix(&world);
    let run = world.rdebate(&["run", "--rounds", "0", "--test", COMMAND]);
    assert_wording!(run.lines_with(&["your files as"]), @"base      your files as they are, 3 uncommitted");
}

#[test]
fn half_staged_with_a_stash() {
    let world = pages::world();
    world.write("pages.sh", format!("{CODE}# stashed\n"));
    world.git(&["stash"]);
    world.write("pages.sh", format!("{CODE}# staged\n"));
    world.write("intended", "");
    world.git(&["add", "pages.sh"]);
    world.git(&["add", "--intent-to-add", "intended"]);
    world.write("pages.sh", format!("{CODE}# staged\n# not staged\n"));
    fix(&world);
}

#[test]
fn in_the_middle_of_a_merge_or_a_rebase() {
    for verb in ["merge", "rebase"] {
        let world = pages::world();
        for branch in ["one", "two"] {
            world.git(&["checkout", "-q", "-b", branch, "main"]);
            world.write("notes", branch);
            world.commit();
        }
        assert!(!world.command("git").args([verb, "one"]).output().unwrap().status.success());
        require(&world, "grep -q '<<<<' notes");
        fix(&world);
    }
}

#[test]
fn detached_or_with_no_commit_yet() {
    let world = pages::world();
    world.git(&["checkout", "-q", "--detach"]);
    fix(&world);
    fs::remove_dir_all(world.repo.join(".git")).unwrap();
    world.git(&["init", "-q"]);
    fix(&world);
}

#[test]
fn started_from_a_subfolder_or_through_a_link() {
    let world = pages::world();
    fix_from(&world, &world.repo.join("tests"), "pages.sh", "pages.sh");
    symlink(&world.repo, world.dir.join("link")).unwrap();
    fix_from(&world, &world.dir.join("link"), "pages.sh", "pages.sh");

    let world = World::new(&[("part/pages.sh", CODE), ("part/tests/run.sh", TESTS)]);
    fix_from(&world, &world.repo.join("part"), "part/pages.sh", "part/pages.sh");
}

#[test]
fn started_in_a_submodule_or_in_its_parent() {
    let (world, inner) =
        (World::new(&[("tests/run.sh", &TESTS.replace("./pages", "./inner/pages"))]), pages::world());
    world.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        inner.repo.to_str().unwrap(),
        "inner",
    ]);
    world.commit();
    fix_from(&world, &world.repo.join("inner"), "inner/pages.sh", "pages.sh");
    fix_from(&world, &world.repo, "inner/pages.sh", "inner/pages.sh");
}

#[test]
fn a_submodule_that_is_not_checked_out_and_a_repo_that_is_no_submodule() {
    let world = pages::world();
    let head = world.git(&["rev-parse", "HEAD"]);
    world.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},absent", head.trim())]);
    fs::create_dir(world.repo.join("absent")).unwrap();
    world.git(&["clone", "-q", ".", "nested"]);
    require(&world, "[ -s nested/pages.sh ]");
    fix(&world);
    fix_despite(&world, ": >nested/pages.sh").ends("fixed");
}

#[test]
fn started_in_a_linked_worktree() {
    let world = pages::world();
    world.git(&["worktree", "add", "-q", "linked"]);
    fix_from(&world, &world.repo.join("linked"), "linked/pages.sh", "pages.sh");
    fix(&world);
}

#[test]
fn a_sparse_checkout_with_a_sparse_index() {
    let world = World::new(&[FILES[0], FILES[1], ("far/away", "")]);
    world.git(&["sparse-checkout", "set", "--sparse-index", "tests"]);
    assert!(!world.repo.join("far").exists());
    assert!(!fix(&world)["patch"].as_str().unwrap().contains("far"));
    let run = world.rdebate(&["run", "--rounds", "0", "--test", COMMAND]);
    assert_wording!(run.lines_with(&["your files as"]), @"base      your files as they are, 0 uncommitted");
}

#[test]
fn a_split_index_and_changes_that_git_is_told_not_to_see() {
    for flag in ["--split-index", "--assume-unchanged", "--skip-worktree"] {
        let world = World::new(&[FILES[0], FILES[1], ("local", "committed")]);
        world.git(&["update-index", flag, "local"]);
        world.write("local", "only-here");
        require(&world, "grep -q only-here local");
        fix(&world);
        fix_despite(&world, "echo later >local").ends("fixed");
    }
}

#[test]
fn sha_256_and_reftable() {
    let has_reftable = pages::world().command("git").args(["init", "--ref-format=reftable", "new"]).output();
    let reftable = has_reftable.unwrap().status.success().then_some("--ref-format=reftable");
    for flag in ["--object-format=sha256"].into_iter().chain(reftable) {
        let world = World::with_init(&[flag], &FILES);
        fix(&world);
        assert_wording!(world.rdebate(&["apply", "last", "--commit"]).said(), @"Wrote P1 to pages.sh, and committed it as [hash].");
        world.git(&["reset", "-q", "--hard", "HEAD~"]);
        fix_despite(&world, "echo exit >tests/run.sh").ends("fixed");
    }
}

#[test]
fn a_required_lfs_filter_that_is_not_installed_is_never_run() {
    let world = pages::world();
    // As git-lfs would leave it: a pointer in git, and the content on disk and in its store.
    let id = "c".repeat(64);
    world.write(".gitattributes", "*.bin filter=lfs -text\n");
    world.write("data.bin", "large");
    world.write(&format!(".git/lfs/objects/cc/cc/{id}"), "large");
    let file = fs::File::open(world.repo.join("data.bin")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    world.git(&["config", "filter.lfs.clean", &format!("printf 'version 1\\noid sha256:{id}\\nsize 5\\n'")]);
    require(&world, "grep -q large data.bin");
    world.commit();
    let mark = world.dir.join("filter-ran");
    for key in ["clean", "smudge", "process"] {
        world.git(&[
            "config",
            &format!("filter.lfs.{key}"),
            &format!("touch {}; git-lfs-absent", mark.display()),
        ]);
    }
    world.git(&["config", "filter.lfs.required", "true"]);
    fix(&world);
    fix_despite(&world, "echo other >data.bin").ends("fixed");
    world.write("data.bin", "large");
    fix(&world);
    assert!(!mark.exists());
}

#[test]
fn a_file_that_git_stores_in_another_form_is_kept_as_it_was_on_disk() {
    let forms: [(&str, &[u8]); 5] = [
        ("filter=turned", b"plain\n"),
        ("text eol=crlf", b"one\r\ntwo\r\n"),
        ("text", b"one\r\ntwo\n"),
        ("ident", b"$Id: old $\n"),
        ("working-tree-encoding=UTF-16LE", b"h\0i\0\n\0"),
    ];
    for (attribute, bytes) in forms {
        let world = pages::world();
        world.git(&["config", "filter.turned.clean", "tr a-z n-za-m"]);
        world.write(".gitattributes", format!("data {attribute}\n"));
        world.write("data", bytes);
        // Old enough for git to take its word that it is unchanged.
        let file = fs::File::open(world.repo.join("data")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
        write(&world.dir.join("expected"), bytes);
        require(&world, &format!("cmp data {}/expected", world.dir.display()));
        world.commit();
        let run = fix_despite(&world, "echo later >data");
        match attribute {
            // Git has made the mixed line ends all alike.
            "text" => {
                assert_wording!(run.said(), @"
                stopped: No candidate passes your tests (1 tried).
                  Why: data has changed since the snapshot, and git cannot give its old content back
                  Hint: hold a new debate on the files as they are
                [exit status 4]
                ");
                run.ends("stopped");
            }
            _ => assert_eq!(run.code, 0, "{attribute}: {}", run.stderr),
        }
    }
}

#[test]
fn links_and_odd_names() {
    let world = pages::world();
    for (target, name) in
        [("pages.sh", "to-file"), ("tests", "to-folder"), ("nowhere", "dangling"), ("loop", "loop")]
    {
        symlink(target, world.repo.join(name)).unwrap();
    }
    ["with space", "new\nline", "-dash", ":colon", "ünï/çode", "*"]
        .iter()
        .for_each(|name| world.write(name, ""));
    if cfg!(target_os = "linux") {
        write(&world.repo.join(OsStr::from_bytes(b"not-\xff-utf8")), "");
    } else {
        test_support::report_skipped("a name that is not UTF-8, as this system may not allow one");
    }
    world.write("tests/run.sh", TESTS.replace("./pages.sh", "./to-file"));
    nix::unistd::mkfifo(&world.repo.join("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    fix(&world);
    world.commit();
    fix(&world);
    fix_despite(&world, "rm ./to-* ./*line ./-dash; ln -s nowhere to-file").ends("fixed");
}

#[test]
fn a_repo_whose_path_is_odd_or_is_the_home_folder() {
    let mut world = pages::world();
    let odd = world.dir.join("my: repo, 'ü' $x\\");
    fs::rename(&world.repo, &odd).unwrap();
    world.repo = odd;
    fix(&world);

    let home = world.repo.display().to_string();
    world.set_env("HOME", &home);
    let patch = pages::patch_file(&world, RIGHT);
    for _ in 0..2 {
        let run = world.rdebate(&["run", "--json", "--rounds", "0", "--test", COMMAND, "--patch", &patch]);
        assert_wording!(run.lines_with(&["your files as"]), @"base      your files as they are, 0 uncommitted");
        run.ends("fixed");
    }
}

#[test]
fn started_by_a_git_hook() {
    let mut world = pages::world();
    world.set_env("GIT_DIR", ".git");
    world.set_env("GIT_INDEX_FILE", ".git/index");
    fix_from(&world, &world.repo.join("tests"), "pages.sh", "pages.sh");
}

#[test]
fn a_bare_repo_is_refused() {
    let world = pages::world();
    world.git(&["config", "core.bare", "true"]);
    assert_wording!(world.rdebate(&["run", "--test", COMMAND]).said(), @"
    Error: git cannot open the repo at [world]/repo: fatal: this operation must be run in a work tree
    Hint: start rdebate in a working tree where `git status` works
    [exit status 2]
    ");
}
