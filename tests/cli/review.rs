//! `rdebate review`, on a change that passes the user's tests and adds an empty page.

use serde_json::{Value, json};
use test_support::run::Run;
use test_support::world::{World, closing, edit};

use crate::pages::{self, COMMAND, HASTY, RIGHT, attack, ruling};
use crate::patches::{diff, project};
use crate::wording::assert_wording;

/// The code is right in its commit, and has `formula` on disk.
fn changed_to(formula: &str) -> World {
    let world = pages::world();
    world.write("pages.sh", pages::code(RIGHT));
    world.commit();
    world.write("pages.sh", pages::code(formula));
    world
}

fn review(world: &World, seat: &str, more: &[&str]) -> Run {
    world.rdebate(&[&["review", "--test", COMMAND, "--seat", seat], more].concat())
}

fn fix(from: &str) -> String {
    edit("pages.sh", &format!("    echo $(({from}))\n"), &format!("    echo $(({RIGHT}))\n"))
}

/// Finds the empty page, lets that stand, and mends it.
fn sharp(world: &World) -> String {
    world.seat("one", &[("skeptic", &attack(20, 2)), ("judge", &ruling("stands")), ("proposer", &fix(HASTY))])
}

#[track_caller]
fn assert_found(result: &Value) {
    assert_eq!(
        result["attacks"][0]["results"],
        json!({ "base": "failed", "A1": "passed", "before": "passed" })
    );
    assert_wording!(result["summary"].as_str().unwrap(), @"The change fails T1; with A1 on top it passes");
    assert_eq!(result["review"]["files"], json!(["pages.sh"]));
}

#[test]
fn a_finding_is_a_test_that_can_be_rerun_and_comes_with_a_fix() {
    let world = changed_to(HASTY);
    let run = review(&world, &sharp(&world), &["--json", "--about", "a simpler formula"]);
    let result = run.ends("faulty");
    assert_found(&result);
    assert_eq!((run.code, world.read("pages.sh")), (1, pages::code(HASTY)));
    let prompt = &world.prompts("one", "skeptic")[0];
    assert!(
        prompt.contains(&format!("-    echo $(({RIGHT}))")) && prompt.contains("a simpler formula"),
        "{prompt}"
    );
    assert!(world.prompts("one", "judge")[0].contains("Without the change: passed"));
    assert!(world.prompts("one", "proposer")[0].contains("pages 20 10"));

    let finding = &result["findings"][0];
    assert_eq!(
        (&finding["basis"], &finding["before"]),
        (&json!("the comment"), &json!("it passes without the change"))
    );
    let rerun: Vec<_> = finding["rerun"].as_str().unwrap().split(' ').skip(1).collect();
    assert_wording!(world.rdebate(&rerun).said(), @"
    T1 on your files as they are now: 1 test failed
    [exit status 1]
    ");
    assert_eq!(world.rdebate(&["apply", "last", "--keep-attacks"]).code, 0);
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
    assert_wording!(world.rdebate(&rerun).said(), @"T1 on your files as they are now: 1 passed");
    assert_wording!(world.rdebate(&["rerun", "last", "T9"]).said(), @"
    Error: debate [id] has no attack T9
    Hint: `rdebate show [id]` lists them
    [exit status 2]
    ");
}

#[test]
fn a_sound_change_is_clean_and_no_one_is_asked_to_fix_it() {
    let world = changed_to(pages::ALSO_RIGHT);
    let run = review(&world, &sharp(&world), &["--json"]);
    let result = run.ends("clean");
    assert_eq!((run.code, &result["findings"], &result["patch"]), (0, &json!([]), &json!(null)));
    assert_wording!(result["summary"].as_str().unwrap(), @"The change passes your 2 tests and survived 1 attack; no call was compared with the old code");
    assert_eq!(world.prompts("one", "proposer").len(), 0);
    assert!(world.prompts("one", "skeptic")[1].contains("has been tried, and shows nothing"));
}

#[test]
fn the_skeptic_sees_the_tests_of_the_changed_code() {
    let world = changed_to(RIGHT);
    for name in ["a", "b", "c", "pages"] {
        world.write(&format!("tests/test_{name}.sh"), format!("echo about {name}\n"));
    }
    world.commit();
    world.write("pages.sh", pages::code(HASTY));
    review(&world, &world.seat("one", &[]), &["--json"]).ends("clean");
    assert!(world.prompts("one", "skeptic")[0].contains("echo about pages"));
}

#[test]
fn a_commit_or_a_range_is_reviewed_as_it_was_whatever_is_on_disk() {
    for revisions in ["topic~1", "main..topic~1", "main...topic~1"] {
        let world = changed_to(HASTY);
        world.git(&["checkout", "-q", "-b", "topic"]);
        world.commit();
        world.write("pages.sh", pages::code(RIGHT) + "# later\n");
        world.commit();
        world.git(&["checkout", "-q", "main"]);
        world.write("only-on-main.txt", "x\n");
        world.commit();
        world.write("tests/run.sh", "exit 1\n");
        assert_found(&review(&world, &sharp(&world), &["--json", revisions]).ends("faulty"));
        assert_eq!(world.git(&["status", "--porcelain"]), " M tests/run.sh\n");
    }
}

#[test]
fn a_patch_file_is_reviewed_without_touching_the_files() {
    let world = changed_to(RIGHT);
    let file = diff(&world, "theirs", &[("pages.sh", RIGHT, HASTY)]);
    assert_found(&review(&world, &sharp(&world), &["--json", "--patch", &file]).ends("faulty"));
    assert_eq!(world.git(&["status", "--porcelain"]), "");

    assert_found(&world.rdebate(&["resume", "last", "--json"]).ends("faulty"));
    assert_eq!(world.prompts("one", "skeptic").len(), 1);
    world.git(&["apply", &file]);
    assert_eq!((world.rdebate(&["apply", "last"]).code, world.read("pages.sh")), (0, pages::code(RIGHT)));
}

#[test]
fn new_and_deleted_files_and_the_tests_that_come_with_it_are_part_of_the_change() {
    let world = changed_to(RIGHT);
    world.write("old.sh", "true\n");
    world.commit();
    std::fs::remove_file(world.repo.join("old.sh")).unwrap();
    world.write("half.sh", "half() { echo $(($1 / 3)); }\n");
    let more = ". ./half.sh\ncheck 3 half \"$(half 6)\" 3\n[ -f old.sh ] && echo 'Bail out!'\nexit";
    world.write("tests/run.sh", pages::TESTS.replace("1..2", "1..3").replace("exit", more));
    world.write(".env", "KEY=hunter2hunter2\n");
    let seat = world.seat(
        "one",
        &[("proposer", &edit("half.sh", "half() { echo $(($1 / 3)); }\n", "half() { echo $(($1 / 2)); }\n"))],
    );
    let check = |more: &[&str]| {
        let result = review(&world, &seat, more).ends("faulty");
        assert_eq!(result["review"]["files"], json!(["half.sh", "old.sh", "tests/run.sh"]));
        assert_wording!(result["summary"].as_str().unwrap(), @"The change fails 1 of your tests; with A1 on top it passes");
        assert_eq!(result["findings"][0]["fails"], "half");
    };
    check(&["--json"]);
    world.commit();
    world.git(&["checkout", "-q", "HEAD~1"]);
    check(&["--json", "main"]);
}

#[test]
fn what_failed_before_the_change_is_not_held_against_it() {
    let world = pages::world();
    world.write("pages.sh", format!("{}\nheader() {{ echo Pages; }}\n", pages::CODE));
    let no_objection = test_support::world::closing(serde_json::json!({ "move": "no_objection" }));
    let replies = [("skeptic", &*attack(21, 3)), ("skeptic", &no_objection), ("judge", &ruling("unrelated"))];
    let seat = world.seat("one", &replies);
    let result = review(&world, &seat, &["--json"]).ends("clean");
    let caveats = result["caveats"].to_string();
    assert!(
        caveats.contains("not part of the complaint: leftovers")
            && caveats.contains("T1 does not count. A (cmd:")
            && caveats.contains("ruled that it is about another bug"),
        "{caveats}"
    );
    assert!(world.prompts("one", "judge")[0].contains("Without the change: failed"));
}

#[test]
fn the_defence_can_dispute_a_finding() {
    let world = changed_to(HASTY);
    let dispute =
        closing(json!({ "move": "dispute", "target": "T1", "claim": "the last page is for the index" }));
    let seat = world.seat("one", &[("skeptic", &attack(20, 2)), ("proposer", &dispute)]);
    let judge = world.seat("judge", &[("judge", &ruling("stands")), ("judge", &ruling("struck"))]);
    review(&world, &seat, &["--json", "--judge", &judge]).ends("clean");
    assert!(world.prompts("judge", "judge")[1].contains("for the index"));
}

#[test]
fn text_and_markdown_list_findings_and_keep_notes_apart() {
    let world = changed_to(HASTY);
    let worry = closing(json!({ "move": "attack", "claim": "it feels @everyone slow" }));
    let other = world.seat("other", &[("skeptic", &worry), ("proposer", &fix(HASTY))]);
    let text = review(&world, &sharp(&world), &["--seat", &other]).stdout;
    assert!(text.starts_with("Findings\n  T1  20 items\n      basis   the comment\n"), "{text}");
    assert!(text.contains("Notes, which no test backs\n  B  it feels @everyone slow\n"), "{text}");
    let run = review(&world, &sharp(&world), &["--seat", &other, "--markdown"]);
    for part in [
        "## rdebate: faulty",
        "- **T1** `20 items`",
        "- rerun: `rdebate rerun ",
        "- **B** `it feels @everyone slow`",
    ] {
        assert!(run.stdout.contains(part) && run.code == 1, "no {part:?} in {}", run.stdout);
    }
}

#[test]
fn a_hook_stops_a_faulty_commit() {
    let world = changed_to(HASTY);
    let hook = format!(
        "#!/bin/sh\nexec '{}' review --test '{COMMAND}' --seat '{}'\n",
        test_support::world::binary(),
        sharp(&world)
    );
    world.write(".git/hooks/pre-commit", hook);
    assert!(world.command("chmod").args(["+x", ".git/hooks/pre-commit"]).status().unwrap().success());
    let commit = || Run::from(world.command("git").args(["commit", "-qam", "Simplify"]).output().unwrap());
    assert_wording!(commit().said(), @"
    faulty: The change fails T1; with A1 on top it passes.
    Your files are unchanged. To write A1: rdebate apply [id] --candidate A1
    [exit status 1]
    ");
    world.write("pages.sh", pages::code(pages::ALSO_RIGHT));
    let run = commit();
    assert_wording!(run.said(), @"clean: The change passes your 2 tests and survived 1 attack; no call was compared with the old code.");
    assert_eq!((run.code, world.git(&["status", "--porcelain"])), (0, String::new()));
}

#[test]
fn a_review_that_no_skeptic_answered_is_not_clean() {
    let world = changed_to(HASTY);
    let run = review(&world, "cmd:false", &["--json"]);
    assert_wording!(run.said(), @"
    stopped: The change passes your 2 tests; not attacked.
      Why: every skeptic failed: `false` failed (exit status: 1)
      Hint: run it in your shell with a prompt on its standard input
    [exit status 4]
    ");
    run.ends("stopped");
    assert_eq!(run.code, 4);
}

#[test]
fn a_review_that_cannot_begin_says_why() {
    let world = changed_to(HASTY);
    let seat = sharp(&world);
    assert_wording!(review(&world, &seat, &["nowhere.."]).said(), @"
    Error: git knows no commit `nowhere`
    Hint: give a commit such as HEAD, a range such as main.., or a diff with --patch FILE
    [exit status 2]
    ");
    assert_wording!(review(&world, &seat, &["--", "--output=x"]).said(), @"
    Error: git knows no commit `--output=x`
    Hint: give a commit such as HEAD, a range such as main.., or a diff with --patch FILE
    [exit status 2]
    ");
    assert_wording!(review(&world, &seat, &["HEAD", "--patch", "pages.sh"]).said(), @"
    Error: a review is of one change
    Hint: give either revisions or one --patch
    [exit status 2]
    ");
    assert_wording!(review(&world, &seat, &["--patch", "pages.sh"]).said(), @"
    Error: pages.sh cannot be used: There is no unified diff in it. Make one with `git diff` or `diff -u`.
    Hint: if your files have it already, review them without --patch
    [exit status 2]
    ");
    std::fs::write(world.home.join("pages.sh"), pages::code(RIGHT)).unwrap();
    world.write("tests/run.sh", pages::TESTS.replace("./pages.sh", "~/pages.sh"));
    assert_wording!(review(&world, &seat, &[]).said(), @"
    Error: the tests do not run the changed code: they give the same results with pages.sh and the repo's other sources broken on purpose
    Hint: they probably use an installed copy or an old build; install the project as editable (`pip install -e .`), or give its build command as the `setup` setting
    [exit status 2]
    ");
    world.commit();
    assert_wording!(review(&world, &seat, &[]).said(), @"
    Error: uncommitted work: there is no change to review
    Hint: `rdebate review HEAD` takes the last commit, and `rdebate review main..` this branch
    [exit status 2]
    ");

    world.git(&["clone", "-q", "--depth=1", &format!("file://{}", world.repo.display()), "../shallow"]);
    let mut command = world.command(test_support::world::binary());
    command
        .current_dir(world.dir.join("shallow"))
        .args(["review", "HEAD", "--test", COMMAND, "--seat", &seat]);
    assert_wording!(Run::from(command.output().unwrap()).said(), @"
    Error: the parent of HEAD is not in this repo
    Hint: in a shallow clone, run `git fetch --unshallow`
    [exit status 2]
    ");
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let world = changed_to(RIGHT);
    world.write(".gitattributes", "*.txt text eol=crlf\n");
    world.write("notes.txt", "one\r\ntwo\r\n");
    world.commit();
    world.write("notes.txt", "one\r\nthree\r\n");
    review(&world, &world.seat("one", &[]), &["--json"]).ends("clean");
    assert!(world.prompts("one", "skeptic")[0].contains("\n one\n-two\n+three\n"));
}

#[test]
fn the_search_reviews_by_the_examples_in_doc_comments() {
    let code = "// rows(20, 10) == 2\nint rows(int n, int width) {\n    return (n + width - 1) / width;\n}\n";
    let test = "int rows(int, int);\nint main(void) { return rows(25, 10) != 3; }\n";
    let mut world = project(&[("rows.c", code), ("test_rows.c", test)]);
    world.set_env("RDEBATE_SEARCH_TIME", "300");
    world.write("rows.c", code.replace("(n + width - 1)", "(n + width)"));
    let args = ["review", "--json", "--test", "cc -o out rows.c test_rows.c && ./out"];
    let result = world.rdebate(&args).ends("faulty");
    assert_wording!(result["summary"].as_str().unwrap(), @"The change fails T1; with A1 on top it passes");
}
