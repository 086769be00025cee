//! Seats restate solved cases in other languages, as tasks for `rdebate bench`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::debate::TrainingDebate;
use crate::config::{Folders, Settings};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Status, sha256};
use crate::repo::text_diff;
use crate::syntax::{self, Language};
use crate::tasks::FunctionTask;
use crate::tasks::functions::human_eval;
use crate::tasks::grader::Grader;
use crate::tasks::rows::{self, JsonRow};
use crate::tasks::scratch::{ScratchRepo, ScratchTrials, rewriting};
use crate::text::{self, mentions, pattern};

/// How many drafts each seat may write of one case.
const TRIES: usize = 2;
const REMEMBERED: usize = 30;
const FAILURE_BYTES: usize = 2000;

pub struct Restater {
    seats: Vec<Grader>,
    settings: Settings,
    folders: Folders,
    out: PathBuf,
    /// Every task in `out`.
    made: Vec<RestatedTask>,
}

struct RestatedTask {
    id: String,
    task: FunctionTask,
}

impl Restater {
    /// Goes on with the tasks that `out` has already.
    pub fn new(specs: &[String], settings: Settings, folders: Folders, out: &Path) -> Result<Self> {
        let rows = if out.exists() { rows::read(out)? } else { Vec::new() };
        let made = |row: &JsonRow| {
            Ok(RestatedTask { id: row.text("task_id")?, task: human_eval::task(row, false)? })
        };
        Ok(Self {
            seats: specs.iter().map(|spec| Grader::new(spec, &settings, &folders)).collect::<Result<_>>()?,
            made: rows.iter().map(made).collect::<Result<_>>()?,
            out: out.into(),
            settings,
            folders,
        })
    }

    /// The new task's id, or `None` if the debate has no right patch, is in that language, or is restated in
    /// it.
    pub fn id(&self, debate: &TrainingDebate, language: Language) -> Option<String> {
        let is_other = debate.best()?.patch.files.keys().all(|path| Language::of(path) != Some(language));
        let id = format!("{}/restated-{}", language.name(), &sha256(debate.case().as_bytes())[..12]);
        (is_other && self.made.iter().all(|made| made.id != id)).then_some(id)
    }

    /// The seats speak in turn, each with the last draft and its result in view, until all have spoken and a
    /// draft has held. The inner error says why none did.
    pub async fn restate(
        &mut self,
        debate: &TrainingDebate,
        id: &str,
        language: Language,
    ) -> Result<Result<(), String>> {
        let secrets = debate.secrets(&self.folders.data)?;
        let patch = debate.best().map(|best| best.patch.clone()).unwrap_or_default();
        let before = patch.files.values().filter_map(|change| change.before.as_ref());
        let code: Vec<_> = before.map(|file| text::decode(&file.bytes)).collect();
        let names =
            self.made.iter().rev().filter(|made| made.task.language == Some(language)).take(REMEMBERED);
        let made = names.map(|made| &*made.task.name).collect::<Vec<_>>().join(", ");
        let code = secrets.mask(&code.join("\n"));
        let fix = secrets.mask(&text_diff(&patch));
        let name = language.name();
        let mut draft = String::new();
        let mut fault = String::new();
        let mut kept = None;
        for (turn, seat) in self.seats.iter().cycle().take(TRIES * self.seats.len()).enumerate() {
            let texts = [
                ("code", &code),
                ("fix", &fix),
                ("language", &name),
                ("made", &made),
                ("draft", &draft),
                ("fault", &fault),
            ];
            draft =
                seat.ask("restate.md", &texts.map(|(key, text)| (key, &**text))).await?.unwrap_or_default();
            let row = json!({ "task_id": id, "case": debate.case(), "written_by": seat.seat.info.name, "prompt": "" });
            match self.tried(row, &draft, language).await {
                Ok(sound) => {
                    fault = String::new();
                    kept = Some(sound);
                }
                Err(problem) => fault = problem.cause,
            }
            if kept.is_some() && turn + 1 >= self.seats.len() {
                break;
            }
        }
        let Some((row, task)) = kept else { return Ok(Err(fault)) };
        let file = std::fs::File::options().read(true).append(true).create(true).open(&self.out);
        let written = file.and_then(|file| rows::append(&file, &row));
        written.cannot(|| format!("write {}", self.out.display()))?;
        self.made.push(RestatedTask { id: id.into(), task });
        Ok(Ok(()))
    }

    /// `row` with the task in `reply`, if that is new, and its bug fails and its fix passes.
    async fn tried(&self, mut row: Value, reply: &str, language: Language) -> Result<(Value, FunctionTask)> {
        let blocks = pattern(r"(?ms)^```[^\n]*\n(.*?)^```")
            .captures_iter(reply)
            .map(|found| found[1].to_owned())
            .collect::<Vec<_>>();
        let [.., buggy, fixed, test] = &blocks[..] else {
            return Err(Problem::new("it does not have three fenced blocks"));
        };
        let mut defined = syntax::functions(language, fixed.as_bytes()).into_iter().map(|it| it.name);
        let name = defined.find(|name| mentions(test, name));
        let name = name.ok_or_else(|| Problem::new("the test calls no function of the fixed code"))?;
        let fields = [
            ("entry_point", &name),
            ("buggy_solution", buggy),
            ("canonical_solution", fixed),
            ("test", test),
        ];
        for (field, text) in fields {
            row[field] = text.as_str().into();
        }
        let task = human_eval::task(&JsonRow::new(row.clone(), "the draft".into())?, false)?;
        let normalised = |task: &FunctionTask| syntax::normalise(language, task.broken.as_bytes());
        if self.made.iter().any(|made| normalised(&made.task) == normalised(&task)) {
            return Err(Problem::new("it repeats a task that has been made already"));
        }

        let fixed = task.fixed.as_deref().unwrap_or_default();
        let scratch = ScratchRepo::of(&task.files(fixed))?;
        let settings = task.settings(&self.settings);
        let trials = ScratchTrials::open(
            &scratch.repo,
            |_| Ok(Default::default()),
            task.command,
            &settings,
            &self.folders,
        )
        .await?;
        let run = async |code: &str| {
            trials.trials.run_once(&rewriting(&*trials.trials.snapshot, task.code_path, code)).await
        };
        let with_fix = run(fixed).await?;
        let with_bug = run(&task.broken).await?;
        let (cause, trial) = match (with_fix.status, with_bug.status) {
            (Status::Passed, status) if status.is_failure() => return Ok((row, task)),
            (Status::Passed, Status::Passed) => return Err(Problem::new("the buggy code passes the test")),
            (Status::Passed, _) => ("the buggy code does not run", with_bug),
            _ => ("the fixed code does not pass the test", with_fix),
        };
        Err(Problem::new(format!(
            "{cause}:\n{}",
            text::head_and_tail(&text::plain(&trial.output), FAILURE_BYTES)
        )))
    }
}
