//! A turn as structure, and as the prompt that models and programs get.

use std::sync::Arc;

use super::change::ChangeText;
use crate::limits::{LOOKS_PER_TURN, TRIES_PER_TURN};
use crate::record::{
    Attack, AttackId, Candidate, ConfirmedDifference, Files, Job, Node, Part, Patch, Pin, Role, SeatId,
    Severity, Status, Trial, Work,
};
use crate::suspects::{Missing, Suspects};
use crate::syntax::Language;

/// What the judge calls the two patches of a ranking, which says nothing of their authors.
pub const RANK_LABELS: [&str; 2] = ["X", "Y"];

/// What stays the same through a debate.
#[derive(Clone)]
pub struct Case {
    pub files: Arc<dyn Files>,
    /// The whole path of the repo, as tests print it.
    pub root: String,
    pub complaint: Option<String>,
    pub test_command: String,
    /// Where the test command runs, from the repo's root.
    pub test_dir: String,
    /// The command that has to run before the tests, from the repo's root.
    pub setup: Option<String>,
    /// The name of the test runner, such as "pytest" or "cargo test".
    pub runner: Option<&'static str>,
    pub baseline: Trial,
    /// Whether none of the user's tests is the complaint.
    pub nothing_fails: bool,
    /// Whether the user has handed in tests with `--attack`.
    pub has_given_tests: bool,
    /// In a review, what led to `files`.
    pub change: Option<Patch>,
    pub suspects: Suspects,
    pub missing: Option<Missing>,
    /// What the user ruled and accepted in earlier debates about the same code.
    pub notes: Vec<String>,
}

impl Case {
    /// The languages of the likely suspects and the failing tests, the first suspect's first.
    pub fn languages(&self) -> Vec<String> {
        let mut names = Vec::new();
        for excerpt in self.suspects.likely().iter().chain(&self.suspects.tests) {
            if let Some(name) = Language::of(&excerpt.path).map(Language::name)
                && !names.contains(&name)
            {
                names.push(name);
            }
        }
        names
    }

    /// The folder from which a Python file is imported, and its name there.
    pub fn python_module<'a>(&self, path: &'a str) -> (&'a str, String) {
        let is_package = |folder: &str| self.files.read(&format!("{folder}__init__.py")).is_some();
        let mut folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]);
        let root = folders.find(|folder| !is_package(folder)).unwrap_or_default();
        (root, path[root.len()..].trim_end_matches(".py").trim_end_matches("/__init__").replace('/', "."))
    }
}

/// What a protocol allows in a turn, and what more it asks for.
#[derive(Clone, Copy)]
pub struct TurnOptions {
    /// Replies that may be refused before the turn is lost.
    pub tries: usize,
    pub looks: usize,
    pub extra: Option<Extra>,
    /// Whether a patch that has been tried already ends the turn, where it would otherwise be refused with a reason.
    pub ends_on_repeat: bool,
    /// Whether the seat works in a copy of the repo, where it edits files and runs commands itself.
    pub has_tools: bool,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// A patch comes with tests.
    OwnTests,
    /// The seat attacks its own draft before it gives a patch and tests.
    BothSides,
    /// An objection says how grave it is.
    Severity,
    /// Example calls are stripped from a patch.
    CodeOnly,
}

impl TurnOptions {
    pub const USUAL: Self = Self {
        tries: TRIES_PER_TURN,
        looks: LOOKS_PER_TURN,
        extra: None,
        ends_on_repeat: false,
        has_tools: false,
    };
    pub const ONE_REPLY: Self = Self { tries: 1, looks: 0, ..Self::USUAL };

    /// A seat with tools of its own needs no look-ups.
    pub fn with_tools(self) -> Self {
        Self { has_tools: true, looks: 0, ..self }
    }

    pub fn with(self, extra: Extra) -> Self {
        Self { extra: Some(extra), ..self }
    }
}

/// What a turn of a review knows beside its case.
pub struct ReviewInput {
    pub change: Arc<ChangeText>,
    /// The share of a long change that the turn is about, from 1.
    pub part: Option<u32>,
    pub commit_messages: Vec<String>,
    pub is_refactor: bool,
    /// Whether the behaviour diff has run any call on both versions.
    pub was_compared: bool,
    /// Each completes "No test notices if you …".
    pub unnoticed: Vec<String>,
}

/// An attack with its result on the snapshot.
pub struct Finding {
    pub attack: Attack,
    pub trial: Trial,
    /// The best candidate that fails it, with that trial.
    pub felled: Option<(Patch, Trial)>,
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
    pub options: TurnOptions,
    pub part: Option<Part>,
    /// New files in which the runner would find the tests of this turn.
    pub test_paths: Vec<String>,
    /// What others have said in this round, with no test to back it, of the patch to be revised.
    pub advice: Vec<(Option<Severity>, String)>,
    /// The suspects without the user's marks, which choose what a seat is shown and not how its reply is read.
    pub unmarked_suspects: Suspects,
    /// The functions of the plan, under `guided`.
    pub planned: Vec<Node>,
    /// A number that differs between turns that may have the same prompt.
    pub draw: u64,
    /// Where the skeptics have to show the fault, all that they have tried; elsewhere, what the judge is to rule on.
    pub findings: Vec<Finding>,
    pub review: Option<ReviewInput>,
    /// In a debate, where the patch under attack differs from the snapshot, or from its rival.
    pub differences: Vec<ConfirmedDifference>,
    /// How many patches the seat has been asked for before, if this turn is for one that is independent of those.
    pub earlier_draws: usize,
    /// What the seat has looked up in its earlier turns, each with its result, the latest first.
    pub remembered: Vec<(String, String)>,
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
    pub fn looks_left(&self) -> usize {
        let used = |(_, feedback): &(String, Feedback)| {
            if let Feedback::Looked(results) = feedback { results.len() } else { 0 }
        };
        self.options.looks.saturating_sub(self.exchanges.iter().map(used).sum())
    }

    /// The old and the new version that the turn is about, as patches against the snapshot.
    pub fn versions(&self) -> Option<[Patch; 2]> {
        let new = match &self.task {
            Task::Attack { target: Some(target), rival: Some(rival), .. } => {
                return Some([rival.patch.clone(), target.patch.clone()]);
            }
            _ if self.case.change.is_some() => {
                return Some([self.case.change.as_ref()?.reversed(), Patch::default()]);
            }
            Task::Attack { target, .. } => &target.as_ref()?.patch,
            Task::Answer { latest, .. } => &latest.patch,
            Task::Rule { felled, .. } => &felled.first()?.0,
            _ => return None,
        };
        Some([Patch::default(), new.clone()])
    }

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
        /// Whether the seat wrote `latest`.
        is_own: bool,
        /// Whether `latest` still stands, so that it may be left as it is.
        survives: bool,
    },
    Attack {
        /// `None` for the blind attacks of the opening.
        target: Option<Candidate>,
        /// Another survivor, if the attack is to tell it from `target`.
        rival: Option<Box<Candidate>>,
        /// The attacks so far, which need no repeating.
        known: Vec<Attack>,
    },
    Rule {
        attack: Attack,
        on_snapshot: Option<Trial>,
        /// The candidates that fail it.
        felled: Vec<(Patch, Trial)>,
        /// The best candidate that passes it.
        passed_by: Option<Patch>,
    },
    /// Rule on these of the turn's findings, and in a review grade them.
    RuleOnAll(Vec<AttackId>),
    /// Say which of two survivors is better.
    Rank {
        first: Patch,
        second: Patch,
        /// The attacks that do not count and that only one of them passes, with the trial of each.
        differences: Vec<(Attack, [Trial; 2])>,
        /// The judges to which this one may hand its vote.
        betters: Vec<SeatId>,
    },
    /// Reflect, review or moderate: words about these patches, each with its most telling trial.
    Advise {
        job: Job,
        patches: Vec<(Candidate, Option<Trial>)>,
    },
    /// Split the change into a tree of functions.
    Plan {
        earlier: Vec<Node>,
        /// What failed under that plan: a function by its name, or the whole.
        setback: Option<(Option<String>, Trial)>,
    },
    Write {
        node: Node,
        children: Vec<Node>,
        work: Work,
    },
    /// Attack the code of one node.
    Check {
        node: Node,
        work: Work,
    },
}

impl Task {
    pub fn role(&self) -> Role {
        match self {
            Self::Attack { .. } | Self::Check { .. } => Role::Skeptic,
            Self::Rule { .. } | Self::RuleOnAll(_) | Self::Rank { .. } => Role::Judge,
            Self::Advise { job, .. } => job.role(),
            _ => Role::Proposer,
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
    /// This number goes into the model's seed.
    pub draw: u64,
    /// Whether an earlier reply was of no use, so that the same again would be of none.
    pub wants_variety: bool,
}

/// One text, as a program reads it and the journal keeps it.
impl std::fmt::Display for Prompt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.system)?;
        self.messages.iter().try_for_each(|message| write!(f, "\n\n{message}"))
    }
}
