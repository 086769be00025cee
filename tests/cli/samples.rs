//! What earlier releases stored still opens whole. A sample is never made again; a new format gets a new one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use test_support::world::{World, write};

use crate::disk::copies;
use crate::pages::{self, CODE, RIGHT};
use crate::wording::assert_wording;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples");

/// Later releases may add fields.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| assert_holds(&now[key], value, &format!("{place}.{key}")));
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{place}");
            items.iter().enumerate().for_each(|(index, item)| assert_holds(&now[index], item, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

/// A world whose repo has the sample's history, and the folder of that history.
fn world_with(sample: &Path) -> (World, PathBuf) {
    let world = pages::world();
    world.configure(&fs::read_to_string(sample.join("config.toml")).unwrap());
    let first = world.rdebate(&["run", "--json", "--rounds", "0"]).ends("unfixed");
    let history = world.journal(&first["id"]).ancestors().nth(3).unwrap().to_owned();
    fs::remove_dir_all(&history).unwrap();
    copy_files(&sample.join("history"), &history);
    (world, history)
}

fn copy_files(from: &Path, to: &Path) {
    for file in walkdir::WalkDir::new(from).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        write(&to.join(file.path().strip_prefix(from).unwrap()), fs::read(file.path()).unwrap());
    }
}

/// Each sample is an accepted debate on `pages` with scripted replies, and the configuration that it had. Later
/// ones add the ratings and notes that it left and the rows of a benchmark, each with what was printed of it.
/// `accepts-2` has format 2 of an accept, and `contents`, whose hard links git has made separate files.
#[test]
fn every_stored_format_can_be_shown_undone_applied_and_resumed() {
    let entries = fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().path());
    let samples: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let (world, _) = world_with(&sample);
        let then: Value = serde_json::from_slice(&fs::read(sample.join("result.json")).unwrap()).unwrap();
        assert_holds(&world.rdebate(&["show", "--json"]).ends("fixed"), &then, "result");

        if sample.join("ratings.jsonl").exists() {
            fs::copy(sample.join("ratings.jsonl"), world.data().join("ratings.jsonl")).unwrap();
            let run = sample.join("bench").display().to_string();
            for command in [&["ratings"][..], &["notes"], &["bench", "--merge", &run]] {
                let now =
                    serde_json::from_str(&world.rdebate(&[command, &["--json"]].concat()).stdout).unwrap();
                let then = fs::read(sample.join(format!("{}.json", command[0]))).unwrap();
                assert_holds(&now, &serde_json::from_slice(&then).unwrap(), command[0]);
            }
        }

        world.write("pages.sh", pages::code(RIGHT));
        assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A2 of debate [id]: pages.sh");
        assert_eq!(world.read("pages.sh"), CODE);
        let resumed = world.rdebate(&["resume", "--json", "--seat", "cmd:false"]).ends("fixed");
        assert_holds(&resumed["attacks"], &then["attacks"], "attacks");
        assert_eq!(world.rdebate(&["apply", "last"]).code, 0);
        assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
    }
}

#[test]
fn the_copies_that_earlier_releases_stored_become_one_and_open_as_before() {
    let sample = Path::new(SAMPLES).join("format-1");
    let then: Value = serde_json::from_slice(&fs::read(sample.join("result.json")).unwrap()).unwrap();
    let id = then["id"].as_str().unwrap();
    for command in [&["run", "--rounds", "0"][..], &["prune"]] {
        let (world, history) = world_with(&sample);
        let debate = history.join("debates").join(id);
        copy_files(&debate, &history.join("debates/20260101-000000-0000"));
        let notes = fs::read(debate.join("snapshot/files/notes.txt")).unwrap();
        let stored = || [copies(&history, &notes), copies(&history, CODE.as_bytes())];
        assert_eq!(stored(), [2, 3]);
        world.rdebate(command);
        assert_eq!(stored(), [1, 1], "{command:?}");

        assert_holds(&world.rdebate(&["show", id, "--json"]).ends("fixed"), &then, "result");
        world.write("pages.sh", pages::code(RIGHT));
        assert_wording!(world.rdebate(&["undo"]).said(), @"Took back A2 of debate [id]: pages.sh");
        world.rdebate(&["resume", id, "--json", "--seat", "cmd:false"]).ends("fixed");
    }
}

/// A kill leaves the first lines of a journal, so each cut is a debate that was stopped under that release.
#[test]
fn a_debate_that_was_stopped_in_format_2_resumes_and_asks_nothing_twice() {
    let sample = Path::new(SAMPLES).join("format-2");
    let then: Value = serde_json::from_slice(&fs::read(sample.join("result.json")).unwrap()).unwrap();
    // The cuts follow the first patch's reply, a trial's start, the ruling, the revision's reply, and the last look.
    for (lines, patches_asked_for) in [(11, 1), (16, 1), (25, 1), (37, 0), (50, 0)] {
        let (world, _) = world_with(&sample);
        let journal = world.journal(&then["id"]);
        let whole = fs::read_to_string(&journal).unwrap();
        fs::write(&journal, whole.split_inclusive('\n').take(lines).collect::<String>()).unwrap();

        let replies = [
            ("proposer", pages::patch(RIGHT)),
            ("skeptic", pages::attack(20, 2)),
            ("judge", pages::ruling("stands")),
        ];
        let seat = world.seat("one", &replies.each_ref().map(|(role, reply)| (*role, reply.as_str())));
        let now = world.rdebate(&["resume", "--json", "--seat", &seat]).ends("fixed");
        assert_eq!(now["candidates"][0]["patch"], then["candidates"][0]["patch"], "{lines}");
        assert_eq!((&now["leader"], &now["patch"]), (&then["leader"], &then["patch"]), "{lines}");
        assert_eq!(world.prompts("one", "proposer").len(), patches_asked_for, "{lines}");
        // The journal now has lines of both formats.
        assert_eq!(world.rdebate(&["show", "--json"]).ends("fixed")["attacks"], now["attacks"], "{lines}");
    }
}
