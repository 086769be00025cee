//! A turn as structure, and as the prompt that models and programs get.

use std::sync::Arc;

use super::Leads;
use crate::record::{Attack, Candidate, Files, Patch, Pin, Role, Status, Trial};

/// What the judge calls the two patches of a ranking, which says nothing of their authors.
pub const RANK_LABELS: [&str; 2] = ["X", "Y"];

/// What stays the same through a debate.
#[derive(Clone)]
pub struct Case {
    pub files: Arc<dyn Files>,
    pub complaint: Option<String>,
    pub test_command: String,
    /// Where it runs, from the repo's root.
    pub test_dir: String,
    /// "pytest", "cargo test", …
    pub runner: Option<&'static str>,
    pub baseline: Trial,
    /// Whether none of the user's tests is the complaint.
    pub nothing_fails: bool,
    /// In a review, what led to `files`.
    pub change: Option<Patch>,
    pub leads: Leads,
}

/// An attack with its result on the snapshot.
pub struct Finding {
    pub attack: Attack,
    pub trial: Trial,
    /// Its result without the change under review.
    pub before: Option<Status>,
}

impl Finding {
    pub fn stands(&self) -> bool {
        self.attack.state.blocks() && self.trial.status.is_failure()
    }
}

pub struct Turn {
    pub case: Arc<Case>,
    pub task: Task,
    /// Where the skeptics have to show the fault, all that they have tried.
    pub findings: Vec<Finding>,
    /// The seat's place among those in its role, from 0.
    pub place: usize,
    /// What rdebate's own checks have noticed, by the name of what they are about.
    pub remarks: Vec<(String, Vec<String>)>,
    pub steers: Vec<String>,
    /// The user's notes on lines of the patch that the turn is about.
    pub pins: Vec<(Pin, String)>,
    /// What the user has vetoed, with the reason.
    pub vetoes: Vec<(Patch, String)>,
    /// Earlier replies of this turn, each with what it was told in return.
    pub exchanges: Vec<(String, Feedback)>,
}

impl Turn {
    /// Whether the task is to attack the code as it is, and no patch.
    pub fn exposes(&self) -> bool {
        let is_unshown = self.case.nothing_fails && !self.findings.iter().any(Finding::stands);
        matches!(self.task, Task::Attack { target: None, .. }) && (self.case.change.is_some() || is_unshown)
    }
}

pub enum Task {
    Propose,
    /// Revise `latest`, or dispute the attack that felled it.
    Answer {
        latest: Candidate,
        /// `None` when it fell to the user's tests or to a veto.
        attack: Option<Box<Attack>>,
        trial: Option<Trial>,
        /// Every attack that a revision has to pass.
        blocking: Vec<Attack>,
    },
    Attack {
        /// `None` for the blind attacks of the opening.
        target: Option<Candidate>,
        /// Another survivor, if the attack is to tell it from `target`.
        rival: Option<Box<Candidate>>,
        /// The attacks so far, which need no repeating.
        known: Vec<Attack>,
        /// New files in which the runner would find an attack.
        paths: Vec<String>,
    },
    Rule {
        attack: Attack,
        on_snapshot: Option<Trial>,
        /// The candidates that fail it.
        felled: Vec<(Patch, Trial)>,
        /// The best candidate that passes it.
        passed_by: Option<Patch>,
    },
    /// Say which of two survivors is better.
    Rank {
        first: Patch,
        second: Patch,
        /// The attacks that do not count and that only one of them passes, with the trial of each.
        differences: Vec<(Attack, [Trial; 2])>,
    },
}

impl Task {
    pub fn role(&self) -> Role {
        match self {
            Self::Propose | Self::Answer { .. } => Role::Proposer,
            Self::Attack { .. } => Role::Skeptic,
            Self::Rule { .. } | Self::Rank { .. } => Role::Judge,
        }
    }
}

pub enum Feedback {
    Refused(String),
    /// Each look-up with its result.
    Looked(Vec<(String, String)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub role: Role,
    pub system: String,
    /// The user's and the seat's messages in turn, first and last the user's.
    pub messages: Vec<String>,
    /// How many bytes at the start of the first message other turns have too, for the vendors' caches.
    pub shared: usize,
}

/// One text, as a program reads it and the journal keeps it.
impl std::fmt::Display for Prompt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.system)?;
        self.messages.iter().try_for_each(|message| write!(f, "\n\n{message}"))
    }
}
