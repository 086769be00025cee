//! What a trial costs, beside the plain way to do the same. docs/results.md has the figures.
//!
//! `cargo bench --bench trials [-- PART...]`, where a part is `large`, `copies`, `slow`, `rust`, `cores` or `flood`.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use nix::sys::resource::{UsageWho, getrusage};
use serde_json::Value;

const REPEATS: usize = 3;
const MORE_CANDIDATES: usize = 40;
const SUITE_SECONDS: u32 = 60;
const CHECK: &str =
    ". ./code.sh; echo 1..1; [ $answer = 0 ] && echo ok 1 - answer || { echo not ok 1 - answer; exit 1; }";

type Part = fn(&Site);

fn main() {
    let asked: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    // `flood` comes first: the peak memory that the system reports is that of all children so far.
    let parts: [(_, Part); 6] = [
        ("flood", flood),
        ("large", large),
        ("copies", copies),
        ("slow", slow),
        ("rust", rust),
        ("cores", cores),
    ];
    for (_, part) in
        parts.iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|word| word == name))
    {
        part(&Site::new());
    }
}

fn flood(site: &Site) {
    let print = "yes 'a line of what a test might print, again and again' | head -c 1000000000";
    site.commit_shell_project(&format!("{print}; echo; {CHECK}"));
    let alone = seconds(|| site.sh(&format!("{print} | cat >/dev/null")));
    let result = site.debate("sh check.sh", &[]);
    assert_eq!(result["failing"][0], "answer");
    let unit = if cfg!(target_os = "macos") { 1e6 } else { 1e6 / 1024.0 };
    let peak = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() as f64 / unit;
    let trial = trial_seconds(&result["baseline"]);
    println!(
        "A test that prints 1 GB: {trial:.1} s in a trial, {alone:.1} s into cat; peak memory {peak:.0} MB"
    );
}

fn large(site: &Site) {
    for file in 0..50_000 {
        site.write(&format!("src/{}/{file}.txt", file / 100), format!("line of file {file}\n").repeat(50));
    }
    site.write(".gitignore", "build\n");
    site.commit_shell_project(CHECK);
    site.sh("git gc -q");
    let patches = site.wrong_patches(1 + MORE_CANDIDATES);
    for label in ["50,000 files", "50,000 files and 2 GB ignored"] {
        if label.contains("ignored") {
            (0..20_000).for_each(|file| site.write(&format!("build/{}/{file}.o", file / 100), [7; 100_000]));
        }
        site.sh("sync");
        let [worktree, one, more, latency] = medians(|| {
            let worktree = seconds(|| site.sh("git worktree add -q --detach ../worktree"));
            site.sh("git worktree remove --force ../worktree; sync");
            let one = seconds(|| drop(site.debate("sh check.sh", &patches[..1])));
            let mut result = Value::Null;
            let many = seconds(|| result = site.debate("sh check.sh", &patches));
            let trials =
                result["candidates"].as_array().unwrap().iter().map(|each| trial_seconds(&each["tests"]));
            [worktree, one, (many - one) / MORE_CANDIDATES as f64, median(trials.collect())]
        });
        println!(
            "{label}: git worktree add {worktree:.2} s; one more candidate {:.0} ms (1/{:.0}); one trial from start \
             to end {:.0} ms (1/{:.0}); a whole run with one candidate {one:.2} s",
            more * 1e3,
            worktree / more,
            latency * 1e3,
            worktree / latency,
        );
    }
}

/// A wrapper that does nothing gets the trees that Macs and Docker get.
fn copies(site: &Site) {
    (0..2000).for_each(|file| {
        site.write(&format!("src/{}/{file}.txt", file / 100), "a line of source\n".repeat(50))
    });
    for file in 0..50_000 {
        site.write(&format!("node_modules/{}/lib/{file}.js", file / 25), "exports.value = 1;\n".repeat(250));
    }
    site.write(".gitignore", "node_modules\n");
    site.commit_shell_project(CHECK);
    let settings = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    site.write(&format!("../home/{settings}/rdebate/config.toml"), "wrapper = 'env'\n");
    let patches = site.wrong_patches(4 + MORE_CANDIDATES);
    let [copy, first, more] = medians(|| {
        site.sh("sync");
        let copy = seconds(|| site.sh("cp -a . ../copy"));
        site.sh("rm -r ../copy; sync");
        let mut result = Value::Null;
        let many = seconds(|| result = site.debate("sh check.sh", &patches));
        assert_eq!(result["sandbox"]["tree"], "copy");
        // By then each copy has been made and watched.
        let later =
            result["candidates"].as_array().unwrap()[4..].iter().map(|each| trial_seconds(&each["tests"]));
        [copy, many, median(later.collect())]
    });
    println!(
        "Copy trees, 50,000 files in node_modules: cp -a {copy:.2} s; a whole run with {} candidates {first:.2} s; \
         one later trial {:.0} ms (1/{:.0})",
        patches.len(),
        more * 1e3,
        copy / more
    );
}

/// Two scripted seats that answer at once. Their first patch falls to an attack, and the second stands.
fn slow(site: &Site) {
    let test = |name: &str, body: &str| format!("    def test_{name}(self):\n        {body}\n");
    let suite =
        |tests: String| format!("import time, unittest, book\n\nclass Book(unittest.TestCase):\n{tests}");
    let edit = |path: &str, old: &str, new: &str| {
        format!("{path}\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n")
    };
    let patch =
        |formula: &str| edit("book.py", "    return items // 10\n", &format!("    return {formula}\n"));
    let sleepers = (0..SUITE_SECONDS).map(|number| test(&format!("{number:02}"), "time.sleep(1)"));
    let failing = test(&format!("{:02}_leftovers", SUITE_SECONDS / 2), "self.assertEqual(book.pages(25), 3)");
    site.write("book.py", "def pages(items):\n    return items // 10\n");
    site.write("test_book.py", suite(sleepers.chain([failing]).collect()));
    site.write(".gitignore", "__pycache__\n");
    site.commit();
    site.write("../hasty", patch("items // 10 + 1"));
    site.write("../right", patch("(items + 9) // 10"));
    let attack = edit("test_full.py", "", &suite(test("full", "self.assertEqual(book.pages(20), 2)")));
    site.write(
        "../skeptic",
        attack + "```json\n{\"move\": \"attack\", \"claim\": \"20 items fill 2 pages\"}\n```\n",
    );
    site.write(
        "../judge",
        "```json\n{\"move\": \"ruling\", \"ruling\": \"stands\", \"claim\": \"no page is empty\"}\n```\n",
    );
    let script = "cd $(dirname $0); prompt=$(cat); case $RDEBATE_ROLE$prompt in \
                  proposer*test_full*) cat right;; proposer*) cat hasty;; *) cat $RDEBATE_ROLE;; esac";
    site.write("../seat.sh", script);
    let seats =
        ["one", "two"].map(|name| format!("cmd:sh {} {name}", site.0.path().join("seat.sh").display()));
    let debate = || {
        let result = site.run(&["--test", "python3 -m unittest", "--seat", &seats[0], "--seat", &seats[1]]);
        assert_eq!(result["outcome"], "fixed", "{result:#}");
        assert_eq!(result["candidates"].as_array().unwrap().len(), 2, "{result:#}");
    };
    let alone = seconds(|| site.sh("! python3 -m unittest"));
    let [first, second] = [(); 2].map(|()| seconds(debate));
    println!(
        "A sleeping suite: {alone:.1} s alone; a debate {first:.1} s ({:.2} times); with its baseline kept {second:.1} s ({:.2} times)",
        first / alone,
        second / alone
    );
}

/// With RUST_CASE, on that repo, with its test command in `RUST_CASE.cmd` and its fix in `RUST_CASE.fix.patch`.
fn rust(site: &Site) {
    let (command, fix) = match env::var_os("RUST_CASE").map(PathBuf::from) {
        Some(case) => {
            site.sh(&format!("git clone -q {} .", shlex::try_quote(case.to_str().unwrap()).unwrap()));
            let read = |ending| fs::read_to_string(case.with_added_extension(ending)).unwrap();
            (read("cmd").trim().to_owned(), read("fix.patch"))
        }
        None => {
            let function = |n| {
                format!(
                    "pub fn f{n}(x: &[u32]) -> String {{ format!(\"{{:?}}\", x.iter().map(|y| y + {n}).max()) }}\n\
                     #[test]\nfn t{n}() {{ assert_eq!(f{n}(&[0]), \"Some({n})\"); }}\n"
                )
            };
            let (bug, test) =
                ("pub fn one() -> u8 { 0 }\n", "#[test]\nfn is_one() { assert_eq!(one(), 1); }\n");
            site.write("src/lib.rs", [bug, test].concat() + &(0..300).map(function).collect::<String>());
            site.write("Cargo.toml", "[package]\nname = \"made\"\nedition = \"2024\"\n");
            site.write(".gitignore", "target\nCargo.lock\n");
            site.commit();
            let hunk = format!("@@ -1,2 +1,2 @@\n-{bug}+{} #[test]\n", bug.replace('0', "1"));
            ("cargo test".into(), format!("--- a/src/lib.rs\n+++ b/src/lib.rs\n{hunk}"))
        }
    };
    site.write("../fix.patch", fix);
    let [in_place, trial] = medians(|| {
        site.sh(&format!("git checkout -q .; ! {command}"));
        let result = site.debate(&command, &["../fix.patch".into()]);
        assert_eq!(result["outcome"], "fixed");
        let in_place = seconds(|| site.sh(&format!("git apply ../fix.patch; {command}")));
        [in_place, trial_seconds(&result["candidates"][0]["tests"])]
    });
    println!(
        "An edit and `{command}`: {in_place:.2} s in place, {trial:.2} s as a trial ({:.2} times)",
        trial / in_place
    );
}

fn cores(site: &Site) {
    let cores = std::thread::available_parallelism().unwrap().get();
    site.commit_shell_project(&format!("n=0; while [ $n -lt 300000 ]; do n=$((n + 1)); done; {CHECK}"));
    let patches = site.wrong_patches(8 * cores);
    let [in_turn, trials] = medians(|| {
        let in_turn = seconds(|| patches.iter().for_each(|_| site.sh("! sh check.sh")));
        let [none, all] =
            [&[], &patches[..]].map(|patches| seconds(|| drop(site.debate("sh check.sh", patches))));
        [in_turn, all - none]
    });
    println!(
        "{} busy tests on {cores} cores: {in_turn:.1} s one by one, {trials:.1} s as trials ({:.2} times as fast)",
        patches.len(),
        in_turn / trials
    );
}

/// A throwaway home and repo.
struct Site(tempfile::TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        ["home", "repo"].iter().for_each(|name| fs::create_dir(site.0.path().join(name)).unwrap());
        site
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join("repo").join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, content)).unwrap();
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path().join("repo")).env_clear().stdin(Stdio::null());
        command.env("HOME", self.0.path().join("home")).env("PATH", env::var_os("PATH").unwrap());
        for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            command.env(name, env::var_os(name).map_or(env::home_dir().unwrap().join(folder), Into::into));
        }
        // Linux shares the cores out by session. A trial has its own, so on a busy machine its baseline needs one.
        // SAFETY: `setsid` is one system call.
        unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
        command
    }

    fn sh(&self, script: &str) {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn commit(&self) {
        self.sh("git init -q; git add -A; git -c gc.auto=0 -c user.name=B -c user.email=b@example.invalid commit -qm B");
    }

    fn commit_shell_project(&self, check: &str) {
        self.write("code.sh", "answer=1\n");
        self.write("check.sh", check);
        self.commit();
    }

    fn wrong_patches(&self, count: usize) -> Vec<String> {
        let save = |answer: usize| {
            let path = format!("../{answer}.patch");
            self.write(
                &path,
                format!("--- a/code.sh\n+++ b/code.sh\n@@ -1 +1 @@\n-answer=1\n+answer={answer}\n"),
            );
            path
        };
        (2..count + 2).map(save).collect()
    }

    /// With RDEBATE_BINARY, measures that build.
    fn run(&self, args: &[&str]) -> Value {
        let binary = env::var_os("RDEBATE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_rdebate").into());
        let output = self.command(binary).args(["run", "--json"]).args(args).output().unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }

    fn debate(&self, test: &str, patches: &[String]) -> Value {
        let flags = patches.iter().flat_map(|patch| ["--patch", patch]);
        let result =
            self.run(&["--rounds", "0", "--test", test].into_iter().chain(flags).collect::<Vec<_>>());
        let tried = result["candidates"].as_array().unwrap().iter().filter(|each| each["tests"].is_object());
        assert_eq!(tried.count(), patches.len(), "{result:#}");
        result
    }
}

fn trial_seconds(trial: &Value) -> f64 {
    trial["millis"].as_f64().unwrap() / 1e3
}

fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Each round measures all of the figures, so that a busy moment falls on them alike.
fn medians<const N: usize>(mut measure: impl FnMut() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<_> = (0..REPEATS).map(|_| measure()).collect();
    std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]).collect()))
}
