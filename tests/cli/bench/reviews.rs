//! Review tasks, with mended releases as controls.

use serde_json::{Value, json};
use test_support::world::{World, write};

use crate::pages::{self, ALSO_RIGHT, HASTY, RIGHT, attack, ruling};
use crate::tasks::{bench, rdebate};
use crate::wording::assert_wording;

/// `repo` has the hasty formula as uncommitted work, and `mended` a right one.
fn world(rows: &[Value]) -> World {
    let world = pages::world().unconfined().without_mutants();
    world.write("pages.sh", pages::code(RIGHT));
    world.commit();
    world.git(&["clone", "-q", ".", "../mended"]);
    world.write("pages.sh", pages::code(HASTY));
    write(&world.dir.join("mended/pages.sh"), pages::code(ALSO_RIGHT));
    write(&world.dir.join("tasks.jsonl"), json!(rows).to_string());
    world
}

fn row() -> Value {
    json!({ "id": "pages", "repo": "repo", "review": "uncommitted", "mended": "mended", "test": pages::COMMAND })
}

fn figures(report: &Value) -> [&Value; 3] {
    let reviews = &report["arms"][0]["reviews"];
    [&reviews["caught"]["count"], &reviews["faulty_controls"]["count"], &reviews["findings_on_controls"]]
}

#[test]
fn a_finding_is_a_catch_only_if_the_mended_release_passes_it() {
    let world = world(&[row()]);
    let seat = |name, expected| {
        world.seat(name, &[("skeptic", &attack(20, expected)), ("judge", &ruling("stands"))])
    };
    let sharp = bench(&world, &seat("sharp", 2), "sharp-run", &["--rounds", "1"]);
    assert_eq!(figures(&sharp), [1, 0, 0]);
    assert_eq!(sharp["tasks"][0]["review"]["first_catch"], 1);
    assert_eq!(figures(&bench(&world, &seat("wild", 7), "wild-run", &["--rounds", "1"])), [0, 1, 1]);

    let table = rdebate(&world, &["bench", "--merge", "sharp-run"]).stdout;
    assert!(table.lines().any(|line| line.starts_with("faults caught") && line.contains("1/1")), "{table}");
    assert!(table.contains("findings on the controls") && table.contains("cost a review"), "{table}");
    assert_eq!(world.git(&["status", "--porcelain"]), " M pages.sh\n");
}

#[test]
fn a_faulty_row_of_reviews_is_named() {
    let with = |field: &str, value: &str| {
        let mut row = row();
        row[field] = json!(value);
        row
    };
    let world = world(&[]);
    let files = [
        vec![with("mended", "repo")],
        vec![with("mendd", "mended")],
        vec![row(), json!({ "id": "other", "repo": "repo" })],
    ];
    let said = files.map(|rows| {
        write(&world.dir.join("tasks.jsonl"), rows.iter().map(|row| format!("{row}\n")).collect::<String>());
        rdebate(&world, &["bench", "tasks.jsonl"]).said()
    });
    assert_wording!(said.join("\n\n"), @"
    Error: tasks.jsonl, line 1: `mended` must be another repo than `repo`
    Hint: mend that row, or leave it out
    [exit status 2]

    Error: tasks.jsonl, line 1: `mendd` is not a field of a review task
    Hint: did you mean `mended`?
    [exit status 2]

    Error: tasks.jsonl, line 2: `review` must be in every row of a file, or in none
    Hint: give reviews a file of their own, as they have other figures
    [exit status 2]
    ");
}
