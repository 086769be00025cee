//! What a pass means: flaky tests, old failures, and tests that never run the candidate's code.

pub mod builds;
mod closing;
mod differential;
mod evidence;
mod flaky;
mod our_failures;
mod real_runners;
mod slow_suites;

use serde_json::json;
use test_support::world::World;

use crate::pages::{self, BUGGY, COMMAND, RIGHT};
use crate::patches::{Edit, assert_statuses, diff, project, try_patch};
use crate::wording::assert_wording;

pub const FIX: Edit = ("pages.sh", BUGGY, RIGHT);

/// The pages project, with a line in the file `runs` for each run of its tests. That takes `--sandbox off`.
pub fn counting_runs() -> World {
    let world = pages::world();
    let note = format!("grep -c 'mark' pages.sh >>{}/runs\n", world.dir.display());
    world.write("tests/run.sh", note + pages::TESTS);
    world.commit();
    world
}

#[test]
fn an_identical_trial_is_not_repeated() {
    let world = counting_runs();
    let wrong = ("pages.sh", "", "# mark\n");
    let alone = diff(&world, "alone", &[wrong]);
    let with_data = diff(&world, "with data", &[wrong, ("tests/data.txt", "", "1\n")]);
    let args = [
        "run",
        "--json",
        "--rounds",
        "0",
        "--sandbox",
        "off",
        "--test",
        COMMAND,
        "--patch",
        &alone,
        "--patch",
        &with_data,
    ];
    world.rdebate(&args).ends("unfixed");
    // Once for the code, which both share, and once to see whether the data would help.
    assert_eq!(std::fs::read_to_string(world.dir.join("runs")).unwrap().matches('1').count(), 2);
}

#[test]
fn other_old_failures_count_against_no_one() {
    let world = pages::world();
    world.write("pages.sh", pages::CODE.replace("Page $1", "Side $1"));
    world.commit();
    try_patch(&world, &[FIX], &["--test", COMMAND]).ends("unfixed");
    let result = try_patch(&world, &[FIX], &["--test", COMMAND, "--failing", "leftovers"]).ends("fixed");
    assert_eq!(result["caveats"], json!(["Failing before, and not part of the complaint: footer."]));
    let mistyped = try_patch(&world, &[FIX], &["--test", COMMAND, "--failing", "leftunder"]);
    assert_wording!(mistyped.said(), @"
    Error: --failing: no test is called `leftunder`
    Hint: these fail: footer, leftovers
    [exit status 2]
    ");
}

#[test]
fn a_step_after_the_tests_must_succeed_too() {
    let world = pages::world();
    let command = format!("{COMMAND} && ! grep -q TODO pages.sh");
    let rows: &[(&str, &str, &[Edit])] =
        &[("clean", "passed", &[FIX]), ("untidy", "failed", &[FIX, ("pages.sh", "", ": TODO\n")])];
    assert_statuses(&world, &["--test", &command], rows);
}

#[test]
fn a_command_that_runs_no_tests_reproduces_nothing() {
    let world = project(&[("a.sh", "true\n")]);
    let run =
        try_patch(&world, &[("a.sh", "true", ":")], &["--test", "echo '1..1'; echo 'ok 1 # SKIP later'"]);
    assert_wording!(run.said(), @"
    not_reproduced: The test command ran no tests.
      Why: a debate needs a failing test
      Hint: give the right command with --test
    [exit status 3]
    ");
    run.ends("not_reproduced");
}

#[test]
fn tests_that_load_an_installed_script_stop_the_debate() {
    let world = pages::world();
    std::fs::write(world.home.join("pages.sh"), pages::CODE).unwrap();
    world.write("tests/run.sh", pages::TESTS.replace("./pages.sh", "~/pages.sh"));
    world.commit();
    let run = try_patch(&world, &[FIX], &["--test", COMMAND]);
    assert_wording!(run.said(), @"
    stopped: No candidate passes your tests (1 tried).
      Why: the tests do not run the candidate's code: they give the same results with pages.sh and the repo's other sources broken on purpose
      Hint: they probably use an installed copy or an old build; install the project as editable (`pip install -e .`), or give its build command as the `setup` setting
    [exit status 4]
    ");
    run.ends("stopped");
}

#[test]
fn a_patch_to_a_file_that_the_tests_never_load_is_only_unfixed() {
    let files = [
        ("rows.c", "int rows(int n) { return n / 10; }\n"),
        ("unused.c", "int unused = 1;\n"),
        ("test_rows.c", "int rows(int);\nint main(void) { return rows(25) != 3; }\n"),
    ];
    try_patch(
        &project(&files),
        &[("unused.c", "1", "2")],
        &["--test", "cc -o out rows.c test_rows.c && ./out"],
    )
    .ends("unfixed");
}
