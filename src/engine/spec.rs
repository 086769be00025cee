//! What the user has asked for, and how a command leads from one debate to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::config::{Folders, Settings};
use crate::record::{
    Command, Event, Mark, Outcome, Plan, Record, ReviewTerms, Sequel, Steer, Suspect, Terms,
};
use crate::repo::RecentWork;
use crate::secrets::Secrets;
use crate::store::History;

#[derive(Clone)]
pub struct DebateSpec {
    pub start: Start,
    pub settings: Settings,
    pub folders: Folders,
    pub history: History,
    pub complaint: Option<String>,
    /// This is empty if no command was given or found.
    pub test_command: String,
    /// Where the test command runs, from the repo's root.
    pub test_dir: String,
    /// The name and content of each `--patch` file.
    pub patch_files: Vec<(String, Vec<u8>)>,
    /// The same for `--attack`.
    pub attack_files: Vec<(String, Vec<u8>)>,
    /// The change, if the debate is a new review.
    pub review: Option<Reviewed>,
    /// A resumed review has these in its journal.
    pub review_terms: ReviewTerms,
    pub steer: Option<Steer>,
    /// The marks on suspects that were made under an earlier plan.
    pub marks: BTreeMap<Suspect, Mark>,
    /// Whether someone is at the screen.
    pub is_attended: bool,
    /// Whether the user has asked a debate that was over to go on.
    pub wants_another_round: bool,
}

#[derive(Clone)]
pub enum Reviewed {
    Uncommitted,
    /// The same, with the commits that no remote has.
    Unpushed,
    /// A part of the work in hand, and the commits that came with it.
    Recent(RecentWork),
    /// A commit or a range, as git names them.
    Revisions(String),
    /// The name and content of a diff that the files lack.
    PatchFile(String, Vec<u8>),
}

#[derive(Clone, PartialEq)]
pub enum Start {
    Afresh,
    /// The baseline runs, and the seats wait for `Command::Begin`.
    AfterConfirmation,
    /// The debate in this folder goes on.
    Resume(PathBuf),
    /// A new debate that shares the first `at` events of another.
    Branch {
        parent: PathBuf,
        at: usize,
    },
}

/// Whether a debate that has come to its end gets one more round.
#[derive(Clone, Copy)]
pub enum ExtraRound {
    No,
    /// A resumed debate gets one if it lacks a skeptic's look, and has not just asked for one.
    IfUnseen,
    /// The user has asked for one.
    Yes,
}

impl DebateSpec {
    /// A new debate, with no one at the screen.
    pub fn new(settings: Settings, folders: Folders, history: History, test_command: String) -> Self {
        Self {
            start: Start::Afresh,
            settings,
            folders,
            history,
            complaint: None,
            test_command,
            test_dir: String::new(),
            patch_files: Vec::new(),
            attack_files: Vec::new(),
            review: None,
            review_terms: ReviewTerms::default(),
            steer: None,
            marks: BTreeMap::new(),
            is_attended: false,
            wants_another_round: false,
        }
    }

    /// Makes this a review that a coding agent has asked for. It asks no seat unless the user has named one.
    pub fn for_agents_review(mut self, change: Reviewed) -> Self {
        if !self.settings.names_a_seat() {
            self.settings.rounds = 0;
        }
        Self { review: Some(change), ..self }
    }

    pub(super) fn is_fresh(&self) -> bool {
        matches!(self.start, Start::Afresh | Start::AfterConfirmation)
    }

    pub(super) fn plan(&self) -> Plan {
        Plan {
            test_command: self.test_command.clone(),
            failing: self.settings.failing.clone(),
            complaint: self.complaint.clone(),
            seats: self.settings.seats.clone(),
            protocol: self.settings.protocol.clone(),
            budget: self.settings.budget,
        }
    }

    /// A debate that goes on has the diffs of its `earlier` terms in its record.
    pub(super) fn terms(&self, earlier: Option<&Terms>) -> Terms {
        let settings = self.settings.clone();
        Terms {
            seats: settings.seats,
            judge: settings.judge,
            judges: settings.judges,
            judge_votes: Some(settings.judge_votes),
            local_only: settings.local_only,
            failing: settings.failing,
            test_timeout: settings.test_timeout.map(|timeout| timeout.as_secs_f64()),
            allow_edit: settings.allow_edit,
            setup: settings.setup,
            services: settings.services,
            budget: settings.budget,
            max_tokens: settings.max_tokens,
            has_patch_files: !self.patch_files.is_empty() || earlier.is_some_and(|it| it.has_patch_files),
            has_attack_files: !self.attack_files.is_empty() || earlier.is_some_and(|it| it.has_attack_files),
        }
    }

    pub(super) fn extra_round(&self) -> ExtraRound {
        match self.start {
            _ if self.wants_another_round => ExtraRound::Yes,
            Start::Resume(_) => ExtraRound::IfUnseen,
            _ => ExtraRound::No,
        }
    }

    /// The events that tell how this run of the debate starts.
    pub(super) fn first_events(&self) -> Vec<Event> {
        let mut events = match &self.start {
            Start::Afresh => Vec::new(),
            Start::AfterConfirmation => vec![Event::Planned(self.plan())],
            Start::Resume(_) => vec![Event::Resumed { parent: None }],
            Start::Branch { parent, .. } => {
                vec![Event::Resumed { parent: parent.file_name().map(|id| id.to_string_lossy().into()) }]
            }
        };
        events.extend(self.steer.clone().map(Event::Steered));
        for (suspect, mark) in self.marks.clone() {
            events.push(Event::SuspectMarked { suspect, mark: Some(mark) });
        }
        events
    }

    /// The debate that `command` asks for after this one, which has `record` and is stored in `folder`.
    pub(super) fn next(
        &self,
        command: Command,
        record: &Record,
        folder: &Path,
        secrets: &Secrets,
    ) -> Option<Self> {
        // The screen has seen only masked words, and hands them back.
        let restore = |text: &String| secrets.restore(text, |_| true);
        let mut next = self.clone();
        match command {
            Command::Begin(plan) => next.follow_plan(plan, Start::Afresh, record, restore),
            Command::Replan(plan) => next.follow_plan(plan, Start::AfterConfirmation, record, restore),
            Command::Review(plan) => {
                next.follow_plan(plan, Start::Afresh, record, restore);
                next.review = Some(Reviewed::Unpushed);
            }
            Command::Resume(sequel) => next.take_up(sequel, record, folder, restore),
            Command::Allow => {
                if let Err(problem) = self.history.allowances().allow(record.remedy()?, &mut next.settings) {
                    next.settings.notices.push(format!("That holds for this debate only: {}", problem.cause));
                }
                // A user who had confirmed the plan is not asked again.
                if self.start == Start::AfterConfirmation && record.plan.is_none() {
                    next.start = Start::Afresh;
                }
            }
            _ => return None,
        }
        Some(next)
    }

    fn follow_plan(
        &mut self,
        plan: Plan,
        start: Start,
        record: &Record,
        restore: impl Fn(&String) -> String,
    ) {
        self.start = start;
        self.review = None;
        self.test_command = restore(&plan.test_command);
        self.complaint = plan.complaint.as_ref().map(&restore);
        self.marks = record.marks.clone();
        self.settings.failing = plan.failing.iter().map(&restore).collect();
        self.settings.choose_seats(plan.seats.iter().map(&restore).collect());
        self.settings.protocol = plan.protocol;
        self.set_budget(Some(plan.budget));
    }

    fn take_up(
        &mut self,
        sequel: Sequel,
        record: &Record,
        folder: &Path,
        restore: impl Fn(&String) -> String,
    ) {
        self.start = match sequel.branch_at {
            _ if record.opening.is_none() => Start::Afresh,
            Some(at) => Start::Branch { parent: folder.into(), at },
            None => Start::Resume(folder.into()),
        };
        let is_over = record.verdict.as_ref().is_some_and(|verdict| verdict.outcome != Outcome::Stopped);
        self.wants_another_round = is_over && sequel.branch_at.is_none() && record.can_go_on();
        // The record has the marks already, and the diffs that were handed in once the set-up is complete.
        self.marks.clear();
        if record.attack_path.is_some() {
            self.patch_files.clear();
            self.attack_files.clear();
        }
        if !sequel.seats.is_empty() {
            self.settings.choose_seats(sequel.seats.iter().map(restore).collect());
        }
        self.steer = sequel.steer;
        self.settings.step = sequel.step;
        self.settings.max_tokens = sequel.max_tokens.or(self.settings.max_tokens);
        self.set_budget(sequel.budget);
    }

    fn set_budget(&mut self, dollars: Option<f64>) {
        if let Some(dollars) = dollars.filter(|dollars| dollars.is_finite() && *dollars >= 0.0) {
            self.settings.budget = dollars;
        }
    }
}
