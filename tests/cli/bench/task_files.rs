//! The formats of task files.

use serde_json::{Value, json};
use test_support::world::{World, write};

use crate::pages;
use crate::tasks::{HASTY, RIGHT, bench, fix, rdebate, task, world};
use crate::wording::assert_wording;

pub fn with_rows(world: &World, rows: impl AsRef<[u8]>) {
    write(&world.dir.join("tasks.jsonl"), rows);
}

pub fn greedy(world: &World, reply: &str, out: &str, more: &[&str]) -> Value {
    let seat = world.seat(&format!("{out}-seat"), &[("proposer", reply)]);
    bench(world, &seat, out, &[&["--protocol", "greedy"], more].concat())["tasks"][0].clone()
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    let (world, clean) = (world(1), task(0).to_string());
    let utf16: Vec<u8> = format!("\u{feff}{clean}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows =
        format!("\u{feff}\r\n{}\r\n\r\n", clean.replace("\\n", "\\r\\n").replace("task_id", "Task_ID"));
    let array = format!("{:#}", json!([task(0)]));
    for (index, saved) in [utf16, windows.into(), array.into()].iter().enumerate() {
        with_rows(&world, saved);
        assert_eq!(greedy(&world, &fix(RIGHT), &index.to_string(), &[])["is_right"], true, "{index}");
    }
}

#[test]
fn a_malformed_row_is_named_by_line_and_field() {
    let world = world(0);
    let mut lacking = task(1);
    lacking["test"] = Value::Null;
    let rows = [
        lacking.to_string(),
        task(0).to_string(),
        "{\"task_id\": ".into(),
        json!({ "id": "a", "rpo": "." }).to_string(),
        "[".repeat(100_000),
    ];
    let mut said = Vec::new();
    for row in rows {
        with_rows(&world, format!("{}\n\n{row}\n", task(0)));
        said.push(rdebate(&world, &["bench", "tasks.jsonl"]).said());
    }
    assert_wording!(said.join("\n\n"), @"
    Error: tasks.jsonl, line 3: `test` is missing
    Hint: mend that row, or leave it out
    [exit status 2]

    Error: tasks.jsonl, line 3: `task_id` is empty, or the same as an earlier row's
    Hint: mend that row, or leave it out
    [exit status 2]

    Error: tasks.jsonl, line 3: the row is not JSON: EOF while parsing a value
    Hint: give one JSON object a line
    [exit status 2]

    Error: tasks.jsonl, line 3: `rpo` is not a field of a task
    Hint: did you mean `repo`?
    [exit status 2]

    Error: tasks.jsonl, line 3: the row is not JSON: recursion limit exceeded
    Hint: give one JSON object a line
    [exit status 2]
    ");
}

#[test]
fn a_function_is_written_from_its_description() {
    let world = world(1);
    assert_eq!(greedy(&world, &fix(RIGHT), "written", &["--write"])["is_right"], true);
    assert!(world.prompts("written-seat", "proposer")[0].contains("NotImplementedError"));

    let checks = ["assert pages(25) == 3", "assert pages(770) == 77"];
    let code = format!("def pages(n):\n  return {RIGHT}");
    with_rows(
        &world,
        json!([{ "task_id": 2, "prompt": "Count pages.", "code": code, "test_list": checks }]).to_string(),
    );
    let row = greedy(&world, &fix(HASTY), "mbpp", &[]);
    assert_eq!((&row["outcome"], &row["is_right"]), (&json!("fixed"), &json!(false)));
}

const HIDDEN: &str = "--- /dev/null\n+++ b/tests/hidden.sh\n@@ -0,0 +1 @@\n+. ./pages.sh; [ $(pages 20 10) = 2 -a $(pages 1 9) = 1 ]\n";

#[test]
fn a_repo_is_scored_on_its_hidden_tests_and_left_as_it_was() {
    let world = pages::world();
    write(&world.dir.join("hidden.patch"), HIDDEN);
    let row = json!({ "id": "pages", "repo": "repo", "test": pages::COMMAND, "hidden_patch": "hidden.patch", "hidden_test": "sh tests/hidden.sh" });
    with_rows(&world, row.to_string());
    for (formula, out, is_right) in [(pages::RIGHT, "a", true), (pages::HASTY, "b", false)] {
        let row = greedy(&world, &pages::patch(formula), out, &[]);
        assert_eq!((&row["outcome"], &row["is_right"]), (&json!("fixed"), &json!(is_right)));
    }
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_swe_bench_row_is_debated_at_its_commit_and_gives_a_prediction() {
    let world = pages::world();
    let commit = world.git(&["rev-parse", "HEAD"]);
    world.write("pages.sh", pages::code(pages::RIGHT));
    world.commit();
    let row = json!({ "instance_id": "o__repo-1", "repo": "o/repo", "base_commit": commit.trim(), "problem_statement": "The last page is lost." });
    with_rows(&world, row.to_string());
    assert_wording!(rdebate(&world, &["bench", "tasks.jsonl"]).said(), @"
    Error: tasks.jsonl, line 1: a SWE-bench row needs a clone of o/repo
    Hint: give the folder that holds your clones with --clones
    [exit status 2]
    ");
    greedy(&world, &pages::patch(pages::ALSO_RIGHT), "run", &["--clones", ".", "--test", pages::COMMAND]);
    let prediction = std::fs::read(world.dir.join("run/predictions.greedy.jsonl")).unwrap();
    let prediction: Value = serde_json::from_slice(&prediction).unwrap();
    assert_eq!(prediction["instance_id"], "o__repo-1");
    assert!(
        prediction["model_patch"].as_str().unwrap().contains(&format!("-    echo $(({}))", pages::BUGGY))
    );
}
