//! Candidates, attacks, and the trials that fill the matrix between them.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::files::{Patch, Size};
use super::ids::{AttackId, CandidateId, SeatId};
use super::job::TurnKey;
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub id: CandidateId,
    /// Each seat that proposed it, or one equal but for comments and layout. The first is its author.
    pub votes: Vec<SeatId>,
    pub round: u32,
    /// The turn that proposed it. The user's own patches, and one that is assembled from a plan, have none.
    pub turn: Option<TurnKey>,
    pub claim: Option<String>,
    /// What is scored and what accept writes.
    pub patch: Patch,
    pub size: Size,
    /// The part of it that is held back until the user approves.
    pub held: Option<Held>,
    /// Whether a new dependency is fetched before its trials, which takes the user's approval.
    pub fetches: bool,
    /// The user's reason, which may be empty.
    pub veto: Option<String>,
}

/// What is kept out of a candidate's trials, as it would change what judges the candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    /// The candidate with its edits to tests, expected outputs and runner settings.
    pub whole: Patch,
    /// The files that `--allow-edit` would have to match.
    pub paths: Vec<String>,
    /// Completes "it …", as in "edits tests/test_a.py".
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attack {
    pub id: AttackId,
    pub author: SeatId,
    pub round: u32,
    /// The turn that brought it, unless it is the user's or comes from a plan.
    pub turn: Option<TurnKey>,
    /// `None` for an attack written blind.
    pub target: Option<CandidateId>,
    /// The other survivor, if it was written to tell that one and `target` apart.
    pub rival: Option<CandidateId>,
    pub claim: Option<String>,
    pub basis: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Adds the test to the snapshot.
    pub patch: Patch,
    pub state: AttackState,
    /// Why it is in that state, unless it simply stands.
    pub reason: Option<String>,
    /// Who put it in that state.
    pub ruled_by: Option<Arbiter>,
    /// The call for which its author expects the old code's result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// What the two versions give, if the test holds the new one to the behaviour of the old.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// The finding that has the same cause, by the judge's word, and is shown for both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<AttackId>,
}

impl Attack {
    /// A finding that no one has graded may be grave.
    pub fn gravity(&self) -> Severity {
        self.severity.unwrap_or(Severity::High)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttackState {
    Standing,
    /// Waits for the judge or the user, and blocks meanwhile.
    Disputed,
    Struck,
    /// It cannot run.
    Broken,
    /// It shows an old fault that is not the complaint.
    Unrelated,
    /// It shows a difference on which no one has ruled, and blocks nothing.
    Open,
}

impl AttackState {
    /// Whether failing it keeps a candidate from surviving.
    pub fn blocks(self) -> bool {
        matches!(self, Self::Standing | Self::Disputed)
    }
}

impl Attack {
    /// Its state, for people.
    pub fn status(&self) -> &'static str {
        match (self.state, self.ruled_by, self.difference.is_some()) {
            (AttackState::Standing, _, true) => "a fault",
            (AttackState::Standing, _, false) => "in force",
            (AttackState::Disputed, Some(Arbiter::Proposer(_)), _) => "disputed",
            (AttackState::Disputed, ..) => "waiting for a ruling",
            (AttackState::Struck, _, true) => "meant",
            (AttackState::Struck, _, false) => "wrong",
            (AttackState::Broken, ..) => "unable to run",
            (AttackState::Unrelated, ..) => "about another bug",
            (AttackState::Open, ..) => "not ruled on",
        }
    }

    /// Its state, with who has said so and why.
    pub fn status_in_full(&self) -> String {
        let by = match self.ruled_by {
            Some(Arbiter::User) => ", you ruled".into(),
            Some(Arbiter::Judge(seat)) => format!(", says {seat} as judge"),
            Some(Arbiter::Proposer(seat)) => format!(" by {seat}"),
            Some(Arbiter::Rules) | None => String::new(),
        };
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("{}{by}{reason}", self.status())
    }
}

impl Display for AttackState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standing => "standing",
            Self::Disputed => "disputed",
            Self::Struck => "struck",
            Self::Broken => "broken",
            Self::Unrelated => "unrelated",
            Self::Open => "open",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arbiter {
    /// The rules of evidence, from trial results alone.
    Rules,
    /// A proposer, who can only dispute.
    Proposer(SeatId),
    Judge(SeatId),
    User,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// The code or the tests did not compile or load.
    BuildError,
    /// The test process died before it had reported.
    Crashed,
    TimedOut,
    /// The tests in question were skipped or missing, or there were none.
    NotRun,
    /// It failed once and passed once.
    Flaky,
    /// It can pass only with what [`Held`] keeps back.
    NeedsApproval,
}

impl Status {
    /// Whether the tests ran and went wrong.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Crashed | Self::TimedOut)
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::BuildError => "build error",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::NotRun => "tests did not run",
            Self::Flaky => "flaky",
            Self::NeedsApproval => "needs approval",
        })
    }
}

/// What one cell of the matrix came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub status: Status,
    /// How many tests passed; 0 where only an exit status is known.
    pub passed: usize,
    /// The tests that count against it.
    pub failures: Vec<Failure>,
    /// Tests that both failed and passed, and count for nothing.
    pub flaky: Vec<String>,
    /// One line for people, such as "2 of your failing tests still fail".
    pub summary: String,
    /// Head and tail, as printed: it may hold escape sequences.
    pub output: String,
    pub millis: u64,
    /// Whether only some of a slow suite has run. The rest waits for the closing trial.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
}

/// How far a long run of the tests has come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub seconds: u64,
    /// How many tests have a result, where the runner tells that as it goes.
    pub done: usize,
    /// The tests and the seconds of an earlier run, if there has been one.
    pub usual: Option<(usize, u64)>,
}

impl Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.done, self.usual) {
            (0, _) => {}
            (done, Some((total, _))) if done <= total => write!(f, "{done} of {total} tests, ")?,
            (done, _) => write!(f, "{}, ", text::counted(done, "test"))?,
        }
        match self.usual.and_then(|(_, seconds)| seconds.checked_sub(self.seconds)) {
            Some(left @ 1..100) => write!(f, "about {left} s left"),
            Some(left @ 100..) => write!(f, "about {} min left", left.div_ceil(60)),
            _ => write!(f, "{} s so far", self.seconds),
        }
    }
}

impl Trial {
    /// A trial in which nothing has run or printed.
    pub fn new(status: Status, summary: impl Into<String>) -> Self {
        Self {
            status,
            passed: 0,
            failures: Vec::new(),
            flaky: Vec::new(),
            summary: summary.into(),
            output: String::new(),
            millis: 0,
            is_partial: false,
        }
    }

    /// The tests that it passed, as the words after "passes".
    pub fn tests_passed(&self) -> String {
        match self.passed {
            _ if self.is_partial => "the tests run so far".into(),
            0 => "your test command".into(),
            count => format!("your {}", text::counted(count, "test")),
        }
    }

    /// The runner's account of the first failure where it gives one, and else the output, within `bytes`.
    pub fn error(&self, bytes: usize) -> String {
        let told =
            self.failures.iter().map(|failure| &failure.message).find(|message| !message.trim().is_empty());
        text::head_and_tail(text::plain(told.unwrap_or(&self.output)).trim_matches('\n'), bytes)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub test: String,
    /// The runner's account of it, where it gives one apart from the output.
    pub message: String,
}

/// What the baseline trial found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// The tests that must come to pass. Empty when the whole command is the complaint.
    pub failing: Vec<String>,
    /// Failures that are not the complaint, and count against no one.
    pub other_failures: Vec<String>,
    /// Whether only the command's exit status is known.
    pub exit_status_only: bool,
    /// Whether there is no complaint among the tests, so that a skeptic has to show one.
    #[serde(default)]
    pub nothing_fails: bool,
    /// The repo's test files that the command does not run.
    #[serde(default)]
    pub files_left_out: Vec<String>,
    /// The argument by which the command picks tests within their files.
    #[serde(default)]
    pub filter: Option<String>,
}

/// How a candidate passed the trial that decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClosingTrial {
    pub candidate: CandidateId,
    /// How often the complaint failed without it, and passed with it.
    pub control_runs: usize,
    /// Whether the user's command ran as typed. It cannot where it fails for other reasons, or never ends.
    pub was_as_typed: bool,
}

impl Display for ClosingTrial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { candidate, control_runs: runs, .. } = self;
        write!(f, "What failed passed {runs} times with {candidate}, and failed {runs} times without it.")
    }
}
