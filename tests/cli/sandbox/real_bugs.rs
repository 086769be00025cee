//! Verdicts on real projects, which are not part of this one. docs/architecture.md says how to lay them out.

use std::fs;
use std::path::{Path, PathBuf};

use test_support::world::World;

use super::Machine;
use crate::disk::Contents;

fn check(machine: Machine) {
    let Some(machine) = machine.or_skip() else { return };
    let folder = PathBuf::from(std::env::var_os("REAL_BUGS").expect("REAL_BUGS names the folder of cases"));
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<_> = entries.filter(|path| path.join(".git").exists()).collect();
    cases.sort();
    assert!(!cases.is_empty());
    let mut wrong = 0;
    for case in cases {
        let mut world = World::new(&[]);
        world.repo = case.canonicalize().unwrap();
        let cargo_home =
            std::env::var("CARGO_HOME").or_else(|_| std::env::var("HOME").map(|home| home + "/.cargo"));
        world.set_env("CARGO_HOME", &cargo_home.unwrap());
        let command = fs::read_to_string(case.with_added_extension("cmd")).unwrap();
        let (fix, comment) = (case.with_added_extension("fix.patch"), world.dir.join("comment.patch"));
        fs::write(&comment, comment_patch(&case, &fs::read_to_string(&fix).unwrap())).unwrap();
        let before = Contents::of(&world.repo);
        for (patch, expected) in [(fix, "fixed"), (comment, "unfixed")] {
            let run = machine
                .run(&world, &["--rounds=0", "--test", command.trim(), "--patch", patch.to_str().unwrap()]);
            let result: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
            let status = &result["candidates"][0]["tests"]["status"];
            println!(
                "{machine:?} {}: {}, {}",
                case.display(),
                result["outcome"],
                result["candidates"][0]["tests"]["summary"]
            );
            if result["outcome"] != expected || status.is_null() {
                println!("{}", run.stderr);
                wrong += 1;
            }
        }
        before.are_unchanged();
    }
    assert_eq!(wrong, 0);
}

/// Puts a comment at the top of the first source file that `fix` changes.
fn comment_patch(repo: &Path, fix: &str) -> String {
    let mut paths = fix.lines().filter_map(|line| line.strip_prefix("+++ b/"));
    let path = paths.find(|path| [".py", ".rs", ".js"].iter().any(|end| path.ends_with(end))).unwrap();
    let mark = if path.ends_with(".py") { "#" } else { "//" };
    let source = fs::read_to_string(repo.join(path)).unwrap();
    let first = source.lines().next().unwrap();
    format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1,2 @@\n+{mark} Only a comment.\n {first}\n")
}

#[test]
#[ignore = "needs the cases in REAL_BUGS"]
fn with_overlays() {
    check(Machine::OwnHome);
}

#[test]
#[ignore = "needs the cases in REAL_BUGS"]
fn with_copies() {
    check(Machine::NoOverlay);
}

#[test]
#[ignore = "needs the cases in REAL_BUGS"]
fn with_landlock() {
    check(Machine::NoNamespaces);
}
