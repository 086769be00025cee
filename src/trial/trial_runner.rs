//! Shares the cores between trials, keeps each on the snapshot, and never runs the same one twice.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use regex::Regex;
use tokio::sync::{OnceCell, SetOnce, watch};

use super::active_command::ActiveCommand;
use super::closing_result::ClosingResult;
use super::expected::Expected;
use super::kept::KeptBaseline;
pub(super) use super::queue::CoreShare;
use super::queue::TrialQueue;
use super::tree_run::{RunOutline, TreeRun};
use crate::config::{Folders, Settings};
use crate::limits::{DISTURBED_RUNS, KEPT_OUTPUT_BYTES};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Confinement, Level, Patch, Trial, sha256};
use crate::repo::{Snapshot, UserEdits};
use crate::runner::{Listener, Results, Selection, Shell, TestCommand};
use crate::tamper::Guard;
use crate::text;
use crate::workspace::{Live, LiveNews, Timeout, Tree, TreePool};

/// A trial starts from what is known of the user's edits if that is no older than this, and checks at its end.
pub(super) const RECENT: Duration = Duration::from_secs(1);

pub struct TrialRunner {
    pub snapshot: Arc<Snapshot>,
    pub test_command: ActiveCommand,
    pub guard: Guard,
    /// This has to be set before the baseline trial.
    pub goal: Goal,
    /// An earlier debate's baseline. This has to be set before the baseline trial too.
    pub kept: Option<KeptBaseline>,
    pub(super) command: String,
    pub(super) dir: String,
    pub(super) pool: Arc<TreePool>,
    /// The user's `--test-timeout`.
    pub(super) test_timeout: Option<Duration>,
    pub(super) repeat_time: Duration,
    pub(super) expected: OnceLock<Expected>,
    /// What is expected until the baseline has ended, if the debate has not waited for that.
    pub(super) early: OnceLock<Expected>,
    pub(super) failures_so_far: watch::Sender<Vec<String>>,
    /// An error is why no debate can be held on the baseline.
    pub(super) baseline_end: SetOnce<Result<()>>,
    pub(super) doubts: Mutex<Doubts>,
    /// This is set once the snapshot's suite has been repeated in search of flaky tests.
    pub(super) flaky_search: OnceCell<()>,
    /// This is set once the tests have been seen to run a tree's code.
    pub(super) proof: OnceCell<()>,
    /// Which of the snapshot's paths hold test code or expected outputs.
    pub(super) test_code: OnceLock<Vec<usize>>,
    pub(super) queue: TrialQueue,
    trials: TrialCache<Trial>,
    pub(super) closings: TrialCache<ClosingResult>,
    /// What the tests did when some files were broken on purpose.
    pub(super) probes: TrialCache<RunOutline>,
}

/// What runs on the snapshot have shown since the baseline.
#[derive(Default)]
pub(super) struct Doubts {
    /// Tests that have both passed and failed there.
    pub flaky: BTreeSet<String>,
    /// The baseline's names for tests whose names change from run to run.
    pub renamed: BTreeSet<String>,
}

/// Results by the files that they were had on.
pub(super) struct TrialCache<T>(Mutex<HashMap<String, Arc<OnceCell<T>>>>);

impl<T: Clone> TrialCache<T> {
    /// The result of `work`, unless work of that kind on those very files is done or under way.
    pub async fn once(
        &self,
        kind: &str,
        subject: Subject<'_>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        if subject.is_on_disk {
            return work.await;
        }
        let key = sha256(&serde_json::to_vec(&(kind, subject.patch, subject.fetch)).unwrap_or_default());
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        cell.get_or_try_init(|| work).await.cloned()
    }
}

/// What the trials are for.
#[derive(PartialEq)]
pub enum Goal {
    /// To mend the tests that fail. With none, there is nothing to do.
    Fix,
    /// To mend the tests that fail. With none, an attack may show the fault.
    Reproduce,
    /// To find fault with the change that `undo` takes out of the snapshot.
    Review { undo: Patch },
}

/// What a trial is held on.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub patch: &'a Patch,
    /// Manifests whose dependencies are fetched first, with the network.
    pub fetch: &'a [String],
    /// Whether `patch` is against the files as they now are, not the snapshot.
    pub is_on_disk: bool,
}

impl<'a> Subject<'a> {
    pub fn new(patch: &'a Patch) -> Self {
        Self { patch, fetch: &[], is_on_disk: false }
    }
}

pub(super) struct Unheard;

impl Listener for Unheard {
    fn line(&mut self, _: &str) {}
}

impl TrialRunner {
    /// `dir` is where `command` runs, from the repo's root.
    pub async fn open(
        snapshot: Arc<Snapshot>,
        command: &str,
        dir: &str,
        settings: &Settings,
        folders: &Folders,
    ) -> Result<Self> {
        Ok(Self {
            test_command: ActiveCommand {
                driven: TestCommand::recognise(command, dir, &*snapshot),
                undriven: OnceLock::new(),
                setup: settings.setup.clone(),
            },
            guard: Guard::new(command, dir, &*snapshot),
            goal: Goal::Fix,
            kept: None,
            command: command.into(),
            dir: dir.into(),
            pool: TreePool::open(snapshot.clone(), dir, settings, folders).await?,
            snapshot,
            test_timeout: settings.test_timeout,
            repeat_time: settings.repeat_time,
            expected: OnceLock::new(),
            early: OnceLock::new(),
            failures_so_far: watch::Sender::default(),
            baseline_end: SetOnce::new(),
            doubts: Mutex::default(),
            flaky_search: OnceCell::new(),
            proof: OnceCell::new(),
            test_code: OnceLock::new(),
            queue: TrialQueue::new(settings, folders),
            trials: TrialCache(Mutex::default()),
            closings: TrialCache(Mutex::default()),
            probes: TrialCache(Mutex::default()),
        })
    }

    /// How many trials run at once.
    pub fn width(&self) -> usize {
        self.queue.width
    }

    pub fn has_test_timeout(&self) -> bool {
        self.test_timeout.is_some()
    }

    pub fn confinement(&self) -> Confinement {
        self.pool.confinement()
    }

    pub(super) fn expected(&self) -> Result<&Expected> {
        self.expected.get().or(self.early.get()).ok_or_else(|| Problem::new("the baseline trial has not run"))
    }

    /// The result of `trial`, unless one of that kind on those very files has run or is running.
    pub(super) async fn once(
        &self,
        kind: &str,
        subject: Subject<'_>,
        trial: impl Future<Output = Result<Trial>>,
    ) -> Result<Trial> {
        self.trials.once(kind, subject, trial).await
    }

    pub(super) fn doubts(&self) -> MutexGuard<'_, Doubts> {
        self.doubts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One run of `selection`, in a tree that no test has written to.
    pub(super) async fn run_clean(
        &self,
        subject: Subject<'_>,
        selection: Selection<'_>,
        share: CoreShare,
        timeout: Timeout,
        live: &Live,
    ) -> Result<TreeRun<Results>> {
        let run = async |tree: &mut Tree| self.test_command.run(selection, tree).await;
        self.in_tree(subject, share, timeout, live, run).await
    }

    /// Runs `commands` in a new tree, and again if the user's editing changed that tree meanwhile.
    pub(super) async fn in_tree<T>(
        &self,
        subject: Subject<'_>,
        share: CoreShare,
        timeout: Timeout,
        live: &Live,
        commands: impl AsyncFn(&mut Tree) -> Result<T>,
    ) -> Result<TreeRun<T>> {
        for _ in 0..DISTURBED_RUNS {
            let ticket = self.queue.wait(share).await?;
            let started = Instant::now();
            let user_edits = if subject.is_on_disk {
                self.snapshot.edited_files()?
            } else {
                self.user_edits(RECENT).await?
            };
            let mut tree = self.create_tree(user_edits.clone(), subject.patch.clone()).await?;
            tree.number = ticket.number;
            tree.live.clone_from(live);
            Box::pin(self.fetch(subject, &mut tree)).await?;
            tree.timeout = timeout;
            let value = Box::pin(commands(&mut tree)).await?;
            // Until there is a baseline, nothing else runs.
            if ticket.has_company && self.expected().is_ok() && self.may_have_lost_a_port(&tree.output) {
                self.queue.go_one_at_a_time();
                continue;
            }
            if subject.is_on_disk || !self.has_user_edited_since(&user_edits).await? {
                let output = take_output(&mut tree);
                return Ok(TreeRun { value, output, time: started.elapsed(), test_time: tree.test_time });
            }
            if let Some(live) = live {
                live(LiveNews::Printed(
                    "\nrdebate: your files changed during this run, so it starts again\n".into(),
                ));
            }
        }
        Err(always_disturbed())
    }

    /// Without a network of its own, a trial can find a test's fixed port taken by another trial.
    fn may_have_lost_a_port(&self, output: &str) -> bool {
        static SIGN: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern("(?i)address (already )?in use|EADDRINUSE|connection refused|ECONNREFUSED")
        });
        self.confinement().level != Level::Namespaces && SIGN.is_match(output)
    }

    /// From now on the command runs as one that is not recognised.
    pub(super) fn stop_driving(&self, how: fn(&mut TestCommand)) {
        let mut undriven = TestCommand::recognise(&self.command, &self.dir, &*self.snapshot);
        how(&mut undriven);
        _ = self.test_command.undriven.set(undriven);
    }

    pub(super) async fn create_tree(&self, user_edits: UserEdits, patch: Patch) -> Result<Tree> {
        let pool = self.pool.clone();
        off_thread(move || Tree::create(&pool, &user_edits, &patch)).await
    }

    pub(super) async fn has_user_edited_since(&self, known: &UserEdits) -> Result<bool> {
        Ok(self.user_edits(Duration::ZERO).await?.len() != known.len())
    }

    /// A fetch that fails shows in the output, and in the tests that follow it.
    async fn fetch(&self, subject: Subject<'_>, tree: &mut Tree) -> Result<()> {
        let network = std::mem::replace(&mut tree.network.is_open, true);
        for invocation in
            subject.fetch.iter().filter_map(|manifest| self.test_command.fetch(manifest, subject.patch))
        {
            tree.run(&invocation, &mut Unheard).await?;
        }
        tree.network.is_open = network;
        Ok(())
    }

    /// The user's edits since the snapshot, as of at most `age` ago.
    pub(super) async fn user_edits(&self, age: Duration) -> Result<UserEdits> {
        let snapshot = self.snapshot.clone();
        off_thread(move || snapshot.user_edits(age)).await
    }
}

/// What the tree's commands have printed since this was last asked, cut to the length that is kept.
pub(super) fn take_output(tree: &mut Tree) -> String {
    text::head_and_tail(&std::mem::take(&mut tree.output), KEPT_OUTPUT_BYTES + 1024)
}

pub(super) fn always_disturbed() -> Problem {
    Problem::new(format!("files in the repo changed during each of {DISTURBED_RUNS} runs of the tests"))
        .hint("stop the program that keeps writing new files there, or have git ignore them")
}

pub(super) async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.cannot(|| "prepare a trial")?
}
