//! Scores patches on the hidden tests, by the same rules as any trial, and attacks on the true fix.

use super::Bench;
use super::task_repo::TaskRepo;
use crate::patch;
use crate::problem::{Problem, Result};
use crate::record::{Files, Patch, Status};
use crate::repo;
use crate::tasks::scratch::{ScratchTrials, rewriting};
use crate::tasks::{BenchTask, TaskDiff, TaskKind};
use crate::trial::Subject;

pub struct HiddenTests {
    scratch: ScratchTrials,
    hidden: Patch,
    fix: Option<Patch>,
}

impl HiddenTests {
    /// The tests are opened after each debate and dropped before the next, so that no seat's look-up can find
    /// them.
    pub async fn open(bench: &Bench, task: &BenchTask, task_repo: &TaskRepo) -> Result<Self> {
        let mut hidden = Patch::default();
        let mut fix = None;
        let (command, failing) = match &task.kind {
            TaskKind::Function(_) | TaskKind::Review(_) => (&task_repo.command, &[][..]),
            TaskKind::Project(project) => {
                (project.hidden_test.as_ref().unwrap_or(&task_repo.command), &project.hidden_failing[..])
            }
        };
        let patch_on_top = |files: &repo::Snapshot| {
            match &task.kind {
                TaskKind::Function(function) => {
                    hidden = rewriting(files, function.test_path, &function.test);
                    fix = function.fixed.as_ref().map(|fixed| rewriting(files, function.code_path, fixed));
                }
                TaskKind::Project(project) => {
                    hidden = applied(&project.hidden_patch, files)?.unwrap_or_default();
                    fix = applied(&project.fix, files)?;
                }
                TaskKind::Review(_) => {}
            }
            Ok(hidden.clone())
        };
        let mut scratch =
            ScratchTrials::open(&task_repo.repo, patch_on_top, command, &task_repo.settings, &bench.folders)
                .await?;
        scratch.trials.goal = crate::trial::Goal::Reproduce;
        let found = scratch.trials.baseline(failing, &None).await?.baseline;
        if found.is_none_or(|found| found.nothing_fails) && bench.variant != super::Variant::NothingWrong {
            return Err(Problem::new("its hidden tests do not fail without a fix"));
        }
        Ok(Self { scratch, hidden, fix })
    }

    pub async fn is_right(&self, patch: &Patch) -> Result<bool> {
        let Some(patch) = self.beside_hidden_tests(patch) else { return Ok(false) };
        Ok(self.scratch.trials.try_candidate(Subject::new(&patch), &None).await?.status == Status::Passed)
    }

    /// Whether the true fix passes `attack`, or `None` where there is no true fix to try.
    pub async fn fix_passes(&self, attack: &Patch) -> Result<Option<bool>> {
        let Some(fix) = self.fix.as_ref().and_then(|fix| self.beside_hidden_tests(fix)) else {
            return Ok(None);
        };
        Ok(Some(
            self.scratch.trials.try_attack(Subject::new(&fix), attack, &None).await?.status == Status::Passed,
        ))
    }

    /// Rebases `patch` on the hidden tests, which may share a file with the code. A clash gives `None`.
    fn beside_hidden_tests(&self, patch: &Patch) -> Option<Patch> {
        Some(self.hidden.reversed().then(&repo::merge_patches(&self.hidden, patch)?))
    }
}

fn applied(diff: &Option<TaskDiff>, files: &dyn Files) -> Result<Option<Patch>> {
    let apply = |TaskDiff { field, bytes }: &TaskDiff| match patch::from_diff(bytes, files) {
        Ok(applied) => Ok(applied.patch),
        Err(refusal) => Err(Problem::new(format!(
            "its `{field}` does not apply: {}",
            crate::prompt::Templates::built_in().explain(&refusal)
        ))),
    };
    diff.as_ref().map(apply).transpose()
}
