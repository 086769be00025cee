//! One row for each task and arm, in a file that is only appended to.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::problem::{Attempt, Problem, Result};
use crate::record::{AttackId, CandidateId, Outcome, SeatId};
use crate::store::{make_private, parse_stored};
use crate::tasks::grader::Grades;
use crate::tasks::rows;

pub(super) const FORMAT: u32 = 1;
const FILE: &str = "results.jsonl";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variant {
    #[default]
    Plain,
    /// One of the tests shown is slightly wrong.
    WrongTest,
    /// The code is right, and the complaint is not.
    NothingWrong,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ResultRow {
    pub format: u32,
    pub setup: String,
    pub task: String,
    /// This name is the same for one problem in every language.
    pub case: String,
    /// A hash of the files and the complaint that the seats were shown.
    #[serde(rename = "scene")]
    pub shown_hash: String,
    /// The task's place in its file, from 0.
    pub number: usize,
    pub arm: String,
    /// The names of the seats, each once.
    pub seats: Vec<String>,
    pub variant: Variant,
    /// Why there was no debate.
    pub skipped: Option<String>,
    pub outcome: Option<Outcome>,
    /// The winner, as a git diff.
    pub patch: Option<String>,
    /// Whether the winner passes the hidden tests, or a review caught the fault; `None` where they cannot be
    /// run, and for a control.
    pub is_right: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<ReviewScore>,
    pub attempts: Vec<PatchAttempt>,
    pub replies: usize,
    pub refused_replies: usize,
    /// How many turns got no reply, even after retries.
    pub lost_turns: usize,
    pub made_up: usize,
    /// How many attacks were run on the true fix.
    pub attacks: usize,
    pub attacks_passed_by_fix: usize,
    /// Whether the true fix passes each attack, by the attack's id.
    pub fix_passes: BTreeMap<AttackId, bool>,
    /// Whether a proposer disputed a test of the user's.
    pub has_disputed: bool,
    pub rounds: u32,
    pub tokens: u64,
    pub seconds: f64,
    pub dollars: f64,
    /// Whether some request had no known price, and is missing from `dollars`.
    pub is_unpriced: bool,
    /// The grades that a model gave the transcript.
    pub grades: Option<Grades>,
    pub graded_by: Option<String>,
    /// The debate's folder, relative to the run's folder.
    pub debate: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewScore {
    /// Whether the change is taken to be sound.
    pub is_control: bool,
    pub findings: usize,
    /// How many differences were left with no ruling.
    pub differences: usize,
    /// The place, from 1, of the first test raised that passes without the change and on the mended release.
    pub first_catch: Option<usize>,
}

/// One reply that was asked to be a patch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PatchAttempt {
    pub seat: SeatId,
    /// Whether it was written with no sight of any other.
    pub is_independent: bool,
    pub candidate: Option<CandidateId>,
    /// Whether the patch passes the tests that the seats saw.
    pub passes: bool,
    pub is_right: bool,
    pub lines: usize,
    pub tokens: u64,
}

/// The results of a run that this process alone may add to.
pub struct ResultsFile {
    /// The rows that the file held when it was opened.
    pub rows: Vec<ResultRow>,
    path: PathBuf,
    file: File,
}

impl ResultsFile {
    pub fn open(out: &Path) -> Result<Self> {
        make_private(out).map_err(|problem| problem.hint("give another --out"))?;
        let path = out.join(FILE);
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .cannot(|| format!("open {}", path.display()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Problem::new(format!("another run is writing to {}", out.display()))
                .hint("give this one its own --out"));
        }
        Ok(Self { rows: Self::read(out)?, path, file })
    }

    /// Reads the rows of a run, given its folder or its results.jsonl.
    pub fn read(run: &Path) -> Result<Vec<ResultRow>> {
        let path = Self::path(run);
        let bytes = fs::read(&path).cannot(|| format!("read {}", path.display()));
        let bytes = bytes.map_err(|problem| problem.hint("give the folder of an earlier `rdebate bench`"))?;
        let row = |(line, number): (_, usize)| {
            parse_stored(line, FORMAT, || format!("line {number} of {}", path.display()))
        };
        bytes.lines().zip(1..).map(row).filter_map(Result::transpose).collect::<Result<_>>().map(latest)
    }

    pub fn path(run: &Path) -> PathBuf {
        if run.is_file() { run.with_file_name(FILE) } else { run.join(FILE) }
    }

    /// The rows of several runs, each with the whole path of its debate.
    pub fn merge(runs: &[PathBuf]) -> Result<Vec<ResultRow>> {
        let mut all: Vec<ResultRow> = Vec::new();
        for run in runs {
            let rows = Self::read(run)?;
            let folder = std::path::absolute(Self::path(run).with_file_name(""))
                .cannot(|| "find the current folder")?;
            all.extend(
                rows.into_iter()
                    .map(|row| ResultRow { debate: row.debate.as_ref().map(|own| folder.join(own)), ..row }),
            );
        }
        Ok(latest(all))
    }

    pub fn append(&self, row: &ResultRow) -> Result<()> {
        rows::append(&self.file, &serde_json::json!(row)).cannot(|| format!("write {}", self.path.display()))
    }
}

/// A later row about the same debate replaces an earlier one.
fn latest(mut rows: Vec<ResultRow>) -> Vec<ResultRow> {
    let mut seen = HashSet::new();
    rows.reverse();
    rows.retain(|row| seen.insert((row.task.clone(), row.arm.clone(), row.setup.clone())));
    rows.reverse();
    rows
}
