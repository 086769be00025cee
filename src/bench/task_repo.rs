//! Makes a task ready for its debates: the repo, and as much of the test as the seats may see.

use super::{Bench, Variant};
use crate::config::{Settings, SettingsLayer};
use crate::problem::{Problem, Result};
use crate::record::{Patch, Status};
use crate::repo::{self, Repo};
use crate::runner;
use crate::tasks::scratch::{FileTexts, ScratchRepo, ScratchTrials, rewriting, write_all};
use crate::tasks::{BenchTask, FunctionTask, ProjectSource, ProjectTask, TaskKind};
use crate::text::pattern;

const WRONG_TEST_TRIES: usize = 5;

pub struct TaskRepo {
    pub repo: Repo,
    pub command: String,
    pub complaint: Option<String>,
    pub settings: Settings,
    /// Every file, where the task is small enough to be kept with its debates.
    pub shown: Option<FileTexts>,
    _scratch: Option<ScratchRepo>,
}

impl Bench {
    pub(super) async fn prepare(&self, task: &BenchTask) -> Result<TaskRepo> {
        // A benchmark neither reads nor moves the user's ratings and notes.
        let settings = Settings { ratings: false, notes: false, step: false, ..self.settings.clone() };
        match &task.kind {
            TaskKind::Function(function) => {
                self.prepare_function(function, function.settings(&settings)).await
            }
            _ if self.variant != Variant::Plain => Err(Problem::new("this option is for single functions")),
            TaskKind::Project(project) => prepare_project(project, settings),
            TaskKind::Review(review) => {
                let task_repo = TaskRepo::of(review.repo.clone(), review.test.clone(), settings)?;
                Ok(TaskRepo { complaint: review.about.clone(), ..task_repo })
            }
        }
    }

    async fn prepare_function(&self, task: &FunctionTask, settings: Settings) -> Result<TaskRepo> {
        let is_sound = self.variant == Variant::NothingWrong;
        let true_fix = || task.fixed.as_ref().ok_or_else(|| Problem::new("this option needs a true fix"));
        let mut shown = task.support.clone();
        shown.insert(task.code_path.into(), if is_sound { true_fix()? } else { &task.broken }.clone());
        // The test is never committed, so that the history cannot give the rest of it away.
        let scratch = ScratchRepo::of(&shown)?;
        if let Some(need) = &task.need {
            need.meet(&scratch.repo.root)?;
        }
        let with_test = |files: &repo::Snapshot| Ok(rewriting(files, task.test_path, &task.test));
        let trials =
            ScratchTrials::open(&scratch.repo, with_test, task.command, &settings, &self.folders).await?;
        let run = async |code: &str, test: &str| {
            let files = &*trials.trials.snapshot;
            let patch: Patch =
                rewriting(files, task.code_path, code).then(&rewriting(files, task.test_path, test));
            trials.trials.run_once(&patch).await
        };
        let true_fix_failure = async |test: &str| -> Result<Option<String>> {
            let Some(fixed) = &task.fixed else { return Ok(None) };
            let trial = run(fixed, test).await?;
            Ok((trial.status != Status::Passed).then_some(trial.summary))
        };
        if let Some(failure) = true_fix_failure(&task.test).await? {
            return Err(Problem::new(format!("its true fix does not pass here: {failure}")));
        }

        let mut test = task.test.clone();
        for shorter in task.shorter_tests().take_while(|_| !self.shows_whole_test && !is_sound) {
            if run(&task.broken, &shorter).await?.status.is_failure()
                && true_fix_failure(&shorter).await?.is_none()
            {
                test = shorter;
                break;
            }
        }
        if self.variant == Variant::WrongTest {
            let mut wrong = None;
            for version in slightly_wrong(task, &test).into_iter().take(WRONG_TEST_TRIES) {
                if run(true_fix()?, &version).await?.status.is_failure()
                    && run(&task.broken, &version).await?.status != Status::Passed
                {
                    wrong = Some(version);
                    break;
                }
            }
            test = wrong.ok_or_else(|| Problem::new("no expected value in its test can be made wrong"))?;
        }
        shown.insert(task.test_path.into(), test);
        write_all(&scratch.repo.root, &shown)?;
        let complaint = match is_sound {
            true => Some(format!("`{}` gives wrong results for some inputs.", task.name)),
            false => task.complaint.clone(),
        };
        let repo = scratch.repo.clone();
        let command = task.command.into();
        Ok(TaskRepo { repo, command, complaint, settings, shown: Some(shown), _scratch: Some(scratch) })
    }
}

fn prepare_project(task: &ProjectTask, mut settings: Settings) -> Result<TaskRepo> {
    let (repo, scratch) = match &task.source {
        ProjectSource::AsItIs(repo) => (repo.clone(), None),
        ProjectSource::Commit(clone, commit) => {
            let scratch = ScratchRepo::filled_by(|root| repo::unpack(clone, commit, root))?;
            (scratch.repo.clone(), Some(scratch))
        }
    };
    settings.failing.clone_from(&task.failing);
    let task_repo = TaskRepo::of(repo, task.test.clone(), settings)?;
    Ok(TaskRepo { complaint: task.complaint.clone(), _scratch: scratch, ..task_repo })
}

impl TaskRepo {
    fn of(repo: Repo, test: Option<String>, mut settings: Settings) -> Result<Self> {
        let command = test.or(settings.test.clone()).or_else(|| runner::detect(&repo.root, &repo.root));
        let command = command
            .ok_or_else(|| Problem::new("it has no test command: give `test` in its row, or --test"))?;
        settings.local_only |= Settings::load(Some(&repo.root), SettingsLayer::default())?.local_only;
        Ok(Self { repo, command, complaint: None, settings, shown: None, _scratch: None })
    }
}

/// `test` with the last number or truth value of one check off by one, from the last check back.
fn slightly_wrong(task: &FunctionTask, test: &str) -> Vec<String> {
    let value = pattern(r#"\b(?:\d{1,15}|[Tt]rue|[Ff]alse)\b"#);
    let checks = task.checks(test).into_iter().rev();
    let wrong = |check: std::ops::Range<usize>| {
        let found = value.find_iter(&test[check.clone()]).last()?;
        let other = match found.as_str() {
            "True" => "False".into(),
            "False" => "True".into(),
            "true" => "false".into(),
            "false" => "true".into(),
            number => (number.parse::<u64>().ok()? + 1).to_string(),
        };
        Some([&test[..check.start + found.start()], &other, &test[check.start + found.end()..]].concat())
    };
    checks.filter_map(wrong).collect()
}
