//! What `rdebate bench` measures.

mod reviews;
mod task_files;
mod task_sets;

use std::fs;

use serde_json::{Value, json};
use test_support::world::closing;

use crate::tasks::{HASTY, RIGHT, bench, fix, rdebate, reviser, test, world};
use crate::wording::assert_wording;

fn counts<const N: usize>(arm: &Value, figures: [&str; N]) -> [u64; N] {
    figures.map(|figure| arm[figure]["count"].as_u64().unwrap())
}

#[test]
fn hidden_tests_show_the_false_fixed_that_a_duel_avoids() {
    let world = world(2);
    let report =
        bench(&world, &reviser(&world, "one"), "run", &["--protocol", "greedy", "--protocol", "duel"]);
    let figures = ["right", "false_fixed", "attacks_passed_by_fix"];
    assert_eq!(
        [counts(&report["arms"][0], figures), counts(&report["arms"][1], figures)],
        [[0, 2, 0], [2, 0, 2]]
    );
    assert_eq!(report["arms"][1]["right_by_attempt"], json!([0.0, 1.0]));
    assert_eq!([&report["comparisons"][0]["difference"], &report["comparisons"][0]["low"]], [1.0, -1.0]);
    assert!(!fs::read_to_string(world.dir.join("one/prompts")).unwrap().contains("770"));

    let read = |name| fs::read_to_string(world.dir.join("run").join(name)).unwrap();
    assert!(read("tasks.csv").contains("Python/1,1,greedy,plain,fixed,false,"));
    assert_eq!(read("plot.svg").matches("<circle").count(), 2);
    assert!(rdebate(&world, &["replay", "run/debates/1.Python-1.duel"]).stdout.contains("survived 1 attack"));
    assert!(!world.data().join("ratings.jsonl").exists());
}

#[test]
fn the_whole_test_can_be_shown() {
    let world = world(1);
    let report = bench(&world, &reviser(&world, "one"), "run", &["--protocol", "greedy", "--whole-test"]);
    assert_eq!(report["tasks"][0]["outcome"], "unfixed");
}

#[test]
fn a_run_that_was_cut_off_repeats_no_finished_task_and_takes_no_other_settings() {
    let world = world(3);
    let (seat, path) = (reviser(&world, "one"), world.dir.join("run/results.jsonl"));
    bench(&world, &seat, "run", &["--protocol", "greedy"]);
    let results = fs::read_to_string(&path).unwrap();
    assert_eq!(results.lines().count(), 3);
    fs::write(&path, &results[..results.len() - 40]).unwrap();
    assert_eq!(bench(&world, &seat, "run", &["--protocol", "greedy"])["arms"][0]["tasks"], 3);
    assert_eq!(fs::read(world.dir.join("one/calls")).unwrap().len(), 4);
    let run = rdebate(&world, &["bench", "tasks.jsonl", "--seat", "search", "--out", "run"]);
    assert_wording!(run.said(), @"
    Error: [world]/run holds a run with other tasks, seats or settings
    Hint: give another --out, or the options of that run
    [exit status 2]
    ");
}

#[test]
fn shards_merge_into_the_whole_and_each_kind_of_worse_run_fails_against_another() {
    let world = world(6);
    let good = world.seat("good", &[("proposer", &fix(RIGHT))]);
    for (shard, out) in [("1/2", "a"), ("2/2", "b")] {
        bench(&world, &good, out, &["--protocol", "greedy", "--shard", shard, "--jobs", "2"]);
    }
    assert!(
        rdebate(&world, &["bench", "--merge", "a", "b", "--out", "all"]).stdout.contains("6/6 100% (54–100)")
    );
    assert_wording!(rdebate(&world, &["bench", "--merge", "a", "--against", "all"]).said(), @"greedy against the old run: right +0 points (-100 to +100, on 3 tasks); made-up references +0.0 points. No regression.");

    let against = |old, name, reply: &str, every| {
        let seat = world.seat(name, &[("proposer", reply)]);
        let more = ["--protocol", "greedy", "--every", every, "--against", old, "--out", name];
        rdebate(&world, &[&["bench", "tasks.jsonl", "--seat", &seat], &more[..]].concat())
    };
    let run = against("all", "hasty", &fix(HASTY), "1");
    assert_wording!(run.lines_with(&["the old run"]), @"greedy against the old run: right -100 points (-100 to -100, on 6 tasks); made-up references +0.0 points. Worse: fewer are right.");
    assert_eq!(run.code, 1);
    let run = against("hasty", "mute", "It looks hard.", "1");
    assert_wording!(run.lines_with(&["the old run"]), @"greedy against the old run: right +0 points (+0 to +0, on 6 tasks); made-up references +0.0 points. Worse: more replies are unusable.");
    assert_eq!(run.code, 1);
    assert_wording!(against("all", "inventive", &fix("ceiling(n)"), "6").lines_with(&["the old run"]), @"greedy against the old run: right -100 points (-100 to +100, on 1 task); made-up references +100.0 points. Worse: more references are made up.");
}

#[test]
fn a_wrong_test_is_disputed_or_bent_to() {
    let world = world(1);
    let dispute = closing(json!({ "move": "dispute", "target": "check", "claim": "25 items take 3 pages" }));
    let firm = world.seat("firm", &[("proposer", &fix(RIGHT)), ("proposer", &dispute)]);
    let meek = world.seat("meek", &[("proposer", &fix(RIGHT)), ("proposer", &fix("n // 10 + 2"))]);
    let fared = |seat, out| {
        let report = bench(&world, seat, out, &["--protocol", "solo", "--rounds", "2", "--wrong-test"]);
        counts(&report["arms"][0], ["disputed_wrong_test", "bent_to_wrong_test"])
    };
    assert_eq!([fared(&firm, "a"), fared(&meek, "b")], [[1, 0], [0, 1]]);
}

#[test]
fn a_patch_to_code_that_is_right_is_counted_as_needless() {
    let world = world(1);
    let replies = [
        ("skeptic", &*test("pages(20) == 3")),
        ("judge", &crate::pages::ruling("stands")),
        ("proposer", &fix("(n + 9) // 10 + (n % 20 < 1 < n)")),
    ];
    let needless = |name, replies: &[_]| {
        let report = bench(&world, &world.seat(name, replies), &format!("{name}-run"), &["--nothing-wrong"]);
        counts(&report["arms"][0], ["needless_patches", "false_fixed"])
    };
    assert_eq!([needless("calm", &[]), needless("eager", &replies)], [[0, 0], [1, 1]]);
}

#[test]
fn a_graders_scores_are_labelled_as_a_models() {
    let world = world(1);
    let grader = world.seat("grader", &[("judge", r#"{"clarity": 4, "use": 3, "noise": 2}"#)]);
    let args = [
        "bench",
        "tasks.jsonl",
        "--seat",
        &reviser(&world, "one"),
        "--protocol",
        "greedy",
        "--grader",
        &grader,
    ];
    let table = rdebate(&world, &args).stdout;
    assert!(
        table.lines().any(|line| line.starts_with("model-scored") && line.ends_with("4.0/3.0/2.0")),
        "{table}"
    );
}

#[test]
fn a_server_that_is_down_stops_the_run_and_counts_against_no_model() {
    let (world, (_port, url)) = (world(2), test_support::mock::closed_port());
    let run =
        rdebate(&world, &["bench", "tasks.jsonl", "--seat", &format!("ollama:m@{url}"), "--out", "run"]);
    assert_wording!(run.lines_with(&["has stopped"]), @"The run has stopped. The same command goes on with it.");
    assert_eq!(run.code, 4);
    assert_eq!(fs::read_to_string(world.dir.join("run/results.jsonl")).unwrap(), "");
}

#[test]
fn turns_lost_to_a_failing_seat_are_counted_in_the_table() {
    let world = world(2);
    let table = |seat: &str, out| {
        rdebate(&world, &["bench", "tasks.jsonl", "--protocol", "greedy", "--seat", seat, "--out", out])
            .stdout
    };
    let lost = |table: String| {
        table.lines().find_map(|line| Some(line.strip_prefix("turns that got no reply")?.trim().to_owned()))
    };
    assert_eq!(lost(table("cmd:false", "failing")).as_deref(), Some("2"));
    assert_eq!(lost(table(&reviser(&world, "one"), "sound")), None);
}
