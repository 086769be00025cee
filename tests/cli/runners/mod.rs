//! Each runner through a whole debate: found without being told, read test by test, and attacked.
//!
//! In every project `rows` should round up. Adding one passes the failing test `rest`, and breaks `none`.

mod real_runners;

use serde_json::{Value, json};
use test_support::run::Run;
use test_support::world::{World, closing, edit};

use crate::patches::{Edit, diff, project};
use crate::sandbox::machine::Machine;
use crate::wording::assert_wording;

struct Case<'a> {
    files: &'a [(&'a str, &'a str)],
    /// The command that is found, or with `--test ` before it the one to give.
    command: &'a str,
    /// The names of the tests `rest` and `none`.
    names: [&'a str; 2],
    /// The file of code, and the faulty expression in it.
    fault: (&'a str, &'a str),
    /// One that breaks `none`, one that only an attack fells, and the right one.
    patches: [&'a str; 3],
    /// A new test file that wants `rows(20)` to be 2.
    attack: (&'a str, &'a str),
}

impl Case<'_> {
    #[track_caller]
    fn check(&self) {
        self.check_in(&project(self.files).without_mutants());
    }

    #[track_caller]
    fn check_in(&self, world: &World) {
        self.check_on(Machine::Whole, world);
    }

    /// Without namespaces a tree is at another path, which matters to tools that keep an environment.
    #[track_caller]
    fn check_at_each_level(&self, world: &World) {
        for machine in [Machine::Whole, Machine::NoNamespaces].into_iter().filter_map(Machine::or_skip) {
            self.check_on(machine, world);
        }
    }

    #[track_caller]
    fn check_on(&self, machine: Machine, world: &World) {
        let as_edit = |new| -> Edit { (self.fault.0, self.fault.1, new) };
        let [breaking, hasty, right] =
            [0, 1, 2].map(|n| diff(world, &n.to_string(), &[as_edit(self.patches[n])]));
        let attack = edit(self.attack.0, "", self.attack.1) + &closing(json!({ "move": "attack" }));
        let seat = world.seat("one", &[("skeptic", &attack)]);
        let mut args = vec!["run", "--json", "--rounds", "1", "--seat", &seat];
        args.extend([&breaking, &hasty, &right].into_iter().flat_map(|patch| ["--patch", patch]));
        let given = self.command.strip_prefix("--test ");
        args.extend(given.into_iter().flat_map(|command| ["--test", command]));

        let result = Run::from(machine.command(world).args(&args).output().unwrap()).ends("fixed");
        let seen = |pointer| result.pointer(pointer).cloned().unwrap_or(Value::Null);
        assert_eq!(seen("/test_command"), given.unwrap_or(self.command));
        assert_eq!(seen("/failing"), json!([self.names[0]]));
        // On a busy machine the suite counts as slow, and a patch that falls to the attack never meets all of it.
        let broken = if seen("/candidates/0/tests/partial") == true { &[] } else { &self.names[1..] };
        assert_eq!(seen("/candidates/0/tests/failed"), json!(broken), "{result:#}");
        assert_eq!(seen("/candidates/1/felled_by"), json!(["T1"]), "{result:#}");
        assert_eq!(seen("/summary"), "P3 passes your 2 tests and survived 1 attack");
        assert_eq!(world.git(&["status", "--porcelain"]), "");
    }
}

const RUST: Case = Case {
    files: &[
        ("Cargo.toml", "[package]\nname = \"grid\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        (
            "src/lib.rs",
            "pub fn rows(n: u32) -> u32 {\n    n / 10\n}\n\n#[test]\nfn none() {\n    assert_eq!(rows(0), 0);\n}\n",
        ),
        ("tests/grid.rs", "#[test]\nfn rest() {\n    assert_eq!(grid::rows(25), 3);\n}\n"),
    ],
    command: "cargo test",
    names: ["tests/grid.rs::rest", "none"],
    fault: ("src/lib.rs", "n / 10"),
    patches: ["n / 10 + 1", "n / 10 + n.min(1)", "n.div_ceil(10)"],
    attack: ("tests/full.rs", "#[test]\nfn full() {\n    assert_eq!(grid::rows(20), 2);\n}\n"),
};

#[test]
fn cargo_test() {
    RUST.check();
}

const SHELL_CODE: (&str, &str) = ("rows.sh", "rows() {\n    echo $(($1 / 10))\n}\n");
const SHELL: Case = Case {
    files: &[
        SHELL_CODE,
        (
            "test.sh",
            ". ./rows.sh\necho 1..2\nis() { [ $(rows $2) = $3 ] && echo \"ok - $1\" || echo \"not ok - $1\"; }\nis rest 25 3\nis none 0 0\n",
        ),
    ],
    command: "sh test.sh",
    names: ["rest", "none"],
    fault: ("rows.sh", "$1 / 10"),
    patches: ["$1 / 10 + 1", "$1 / 10 + ($1 > 0)", "($1 + 9) / 10"],
    attack: ("test_full.sh", ". ./rows.sh\n[ $(rows 20) = 2 ]\n"),
};

#[test]
fn tap_from_a_script_that_always_exits_with_0() {
    SHELL.check();
}

#[test]
fn junit_xml_from_any_command() {
    let test = ". ./rows.sh\nis() { printf '<testcase name=\"%s\">' $1; [ $(rows $2) = $3 ] || echo '<failure/>'; echo '</testcase>'; }\n\
                { echo '<testsuite>'; is rest 25 3; is none 0 0; echo '</testsuite>'; } >junit.xml\n";
    Case { files: &[SHELL_CODE, ("test.sh", test)], ..SHELL }.check();
}

#[test]
fn an_attack_that_the_command_builds_and_never_runs_is_not_survived() {
    let check = "int rows(int);\nint main(void) { return rows(25) != 3; }\n";
    let world = project(&[("rows.c", "int rows(int n) { return n / 10; }\n"), ("tests/check.c", check)]);
    let hasty = diff(&world, "hasty", &[("rows.c", "n / 10", "n / 10 + 1")]);
    let attack = edit("tests/test_full.c", "", &check.replace("(25) != 3", "(20) != 2"));
    let seat = world.seat("one", &[("skeptic", &attack)]);
    let command = "cc -fsyntax-only tests/*.c && cc rows.c tests/ch*.c -o check && ./check";
    let run = world
        .rdebate(&["run", "--json", "--rounds", "1", "--test", command, "--seat", &seat, "--patch", &hasty]);
    assert_wording!(run.said(), @"
    stopped: P1 passes your test command; no attack on it showed anything.
      Why: no attack on P1 showed anything. T1 could not run: the test command does not run it
      Hint: `rdebate resume [id]` asks again, also with another --seat
    Your files are unchanged. To write P1: rdebate apply [id] --candidate P1
    [exit status 4]
    ");
    let result = run.ends("stopped");
    assert_eq!(result["attacks"][0]["state"], "broken", "{result:#}");
}
