//! Any bytes in a journal give a report or a clear refusal.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::report;
use crate::store::Journal;

const FILE: &str = "journal.jsonl";
static FOLDER: OnceLock<PathBuf> = OnceLock::new();

fn sample() -> PathBuf {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/format-2/history/debates");
    fs::read_dir(samples).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_journal_without_its_patches_files_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(sample().join(FILE), folder.path().join(FILE)).unwrap();
    let problem = Journal::record(folder.path()).err().unwrap().to_string();
    assert!(problem.contains("/blobs/") && problem.contains("from a backup"), "{problem}");
}

#[test]
fn fuzz_journals() {
    let sample = sample();
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(sample.join("blobs"), folder.path().join("blobs")).unwrap();
    FOLDER.set(folder.path().into()).unwrap();

    crate::fuzz::fuzz(&[&fs::read(sample.join(FILE)).unwrap()], |bytes| {
        fs::write(FOLDER.wait().join(FILE), bytes).unwrap();
        match Journal::record(FOLDER.wait()) {
            Ok(record) => {
                assert_eq!(report::json(&record)["schema"], 1);
                report::text(&record);
                assert_eq!(report::sarif(&record)["version"], "2.1.0");
                assert!(!report::markdown(&record).is_empty());
            }
            Err(problem) => assert!(problem.hint.is_some(), "{problem}"),
        }
    });
}
