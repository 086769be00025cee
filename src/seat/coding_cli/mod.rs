//! The `cli:` seats: a vendor's own program on the user's login, in an empty folder and with its tools off.

mod transcript;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;
use tokio::process::Command;
use transcript::{Output, Transcript};

use super::billing::{Billing, Bound};
use super::discovery::Offer;
use super::process::{Exit, Process, is_runnable};
use super::server::excerpt;
use super::{Fault, Response, Stream, Tuning, provider, spec};
use crate::config::{Environment, Settings, closest};
use crate::context::Prompt;
use crate::limits::REPLY_TOKENS;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Answer, Usage};
use crate::text::plain;

const LOGIN_CHECK_TIME: Duration = Duration::from_secs(20);

/// assets/coding-clis.toml explains each field.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Recipe {
    name: String,
    output: Output,
    arguments: Vec<String>,
    model: Vec<String>,
    effort: Vec<String>,
    last: Vec<String>,
    set: BTreeMap<String, String>,
    policy: String,
    withheld: Vec<String>,
    overhead: u64,
    vendor: Option<String>,
    family: Option<String>,
    judge: Option<String>,
    login_check: Vec<String>,
    log_in: String,
}

static RECIPES: LazyLock<Vec<Recipe>> = LazyLock::new(|| {
    let table = toml::from_str::<BTreeMap<String, _>>(include_str!("../../../assets/coding-clis.toml"));
    table.ok().and_then(|mut table| table.remove("cli")).expect("the embedded table is tested")
});

pub struct CodingCli {
    recipe: &'static Recipe,
    path: PathBuf,
    model: Option<String>,
    tuning: Tuning,
    reply_tokens: usize,
    process: Process,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|recipe| recipe.name.as_str())
}

/// Those that are installed. One whose vendor is not known is a last resort.
pub fn offers(env: Environment) -> Vec<Offer> {
    let offer = |recipe: &Recipe| Offer {
        spec: format!("cli:{}", recipe.name),
        family: recipe.family.clone().unwrap_or_default(),
        judge: recipe.judge.as_ref().map(|model| format!("cli:{}:{model}", recipe.name)),
        is_last_resort: recipe.vendor.is_none(),
    };
    RECIPES.iter().filter(|recipe| installed(&recipe.name, env).is_some()).map(offer).collect()
}

/// A relative folder on PATH would let the repo supply the program.
fn installed(name: &str, env: Environment) -> Option<PathBuf> {
    let path = env("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|program| is_runnable(program))
}

impl CodingCli {
    /// `text` is `NAME` or `NAME:MODEL`.
    pub fn new(text: &str, tuning: Tuning, settings: &Settings, env: Environment) -> Result<Self> {
        let (name, model) = text.split_once(':').unwrap_or((text, ""));
        let (name, model) = (name.trim().to_lowercase(), model.trim());
        let recipe = RECIPES.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
            let problem = Problem::new(format!("`cli:` takes one of {}", Vec::from_iter(names()).join(", ")));
            problem.hint(match closest(&name, names()) {
                Some(meant) => format!("did you mean `cli:{meant}`?"),
                None => "for any other program, write cmd:COMMAND".into(),
            })
        })?;
        if model.starts_with('-')
            || model.contains("://")
            || model.contains(|c: char| c.is_control() || c == ' ')
        {
            return Err(Problem::new(format!("what follows `cli:{name}:` is not the name of a model"))
                .hint("to give it arguments of your own, write cmd:COMMAND"));
        }
        if settings.local_only {
            return Err(super::not_local(&format!("cli:{name}")));
        }
        let path = installed(&name, env).ok_or_else(|| {
            Problem::new(format!("`{name}` is not on PATH"))
                .hint(format!("install it, and {}", recipe.log_in))
        })?;
        Ok(Self {
            model: Some(model.to_owned()).filter(|model| !model.is_empty()),
            reply_tokens: Billing::Login.affordable_reply(REPLY_TOKENS, settings),
            process: Process::new(&name, settings.seat_timeout),
            recipe,
            path,
            tuning,
        })
    }

    pub fn name(&self) -> String {
        self.model.iter().fold(format!("cli:{}", self.recipe.name), |name, model| format!("{name}:{model}"))
    }

    pub fn takes_effort(&self) -> bool {
        !self.recipe.effort.is_empty()
    }

    pub fn family(&self) -> Option<String> {
        self.recipe.family.clone().or(self.model.as_deref().map(spec::family))
    }

    pub fn recipient(&self) -> String {
        let name = &self.process.name;
        match &self.recipe.vendor {
            Some(vendor) => format!("{vendor}, billed to your {name} login"),
            None => format!("wherever {name} sends it, billed to the key that it has stored"),
        }
    }

    pub async fn check(&self) -> Result<String> {
        let place = plain(&self.path.display().to_string());
        if self.recipe.login_check.is_empty() {
            return Ok(format!("{place}; its login was not checked"));
        }
        let (mut command, _folder) = self.command()?;
        command.args(&self.recipe.login_check);
        let process = Process::new(&self.recipe.name, Some(LOGIN_CHECK_TIME));
        match process.run(command, "", |_| Ok(())).await.map_err(|fault| fault.problem)?.status.success() {
            true => Ok(format!("{place}, logged in")),
            false => {
                Err(Problem::new(format!("{} is not logged in", process.name)).hint(&self.recipe.log_in))
            }
        }
    }

    pub fn worst_case(&self, prompt: &Prompt) -> Usage {
        self.billing().worst_case(self.bound(prompt))
    }

    pub async fn answer(&self, prompt: &Prompt, stream: Stream<'_>) -> Response {
        let mut transcript = Transcript::new(self.recipe.output, stream);
        let exit = self.run(prompt, &mut transcript).await;
        let ended = exit.and_then(|exit| self.judge_ending(&exit, &mut transcript));
        let usage = match &ended {
            Err(fault) if fault.lasting && !transcript.has_begun => Usage { requests: 1, ..Usage::default() },
            _ => self.billing().usage(transcript.tokens, ended.is_ok(), self.bound(prompt)),
        };
        let answer: Result<Answer, Fault> = ended.and_then(|()| transcript.answer().map_err(Fault::passing));
        Response { usage, answer }
    }

    fn billing(&self) -> Billing {
        if self.recipe.vendor.is_some() { Billing::Login } else { Billing::Unknown }
    }

    fn bound(&self, prompt: &Prompt) -> Bound {
        let bound = Bound::of(prompt, self.reply_tokens);
        Bound { input: bound.input + self.recipe.overhead, ..bound }
    }

    /// It has no arguments yet, and lasts as long as the folder.
    fn command(&self) -> Result<(Command, TempDir)> {
        let action = || format!("make an empty folder for {}", self.process.name);
        let folder = tempfile::Builder::new().prefix("rdebate-seat-").tempdir().cannot(action)?;
        let empty = folder.path().join("empty");
        fs::create_dir(&empty).cannot(action)?;
        let mut command = Command::new(&self.path);
        let withheld = || self.recipe.withheld.iter().map(String::as_str).chain(["GIT_", "OLDPWD"]);
        for (name, _) in std::env::vars_os() {
            if withheld().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        for name in provider::all().iter().flat_map(provider::Provider::variables) {
            command.env_remove(name);
        }
        command.env("PWD", &empty).current_dir(empty);
        Ok((command, folder))
    }

    async fn run(&self, prompt: &Prompt, transcript: &mut Transcript<'_>) -> Result<Exit, Fault> {
        let (mut command, folder) = self.command().map_err(Fault::passing)?;
        self.fill_in(&mut command, prompt, folder.path()).map_err(Fault::passing)?;
        let exit = self.process.run(command, &format!("{prompt}\n"), |text| transcript.hear(text)).await?;
        transcript.end(&exit.said)?;
        Ok(exit)
    }

    fn fill_in(&self, command: &mut Command, prompt: &Prompt, folder: &Path) -> Result<()> {
        let file = |name: &str, text: &str| {
            let path = folder.join(name);
            fs::write(&path, text).cannot(|| format!("write {}", path.display()))?;
            Ok(path.display().to_string())
        };
        let effort = self
            .tuning
            .effort(prompt.role)
            .map(|effort| if matches!(effort, "none" | "minimal") { "low" } else { effort });
        let blanks = [
            ("{model}", self.model.clone().unwrap_or_default()),
            ("{effort}", effort.unwrap_or_default().into()),
            ("{reply_tokens}", self.reply_tokens.to_string()),
            ("{system_file}", file("system.md", &prompt.system)?),
            ("{policy_file}", file("policy.toml", &self.recipe.policy)?),
            ("{system}", prompt.system.clone()),
        ];
        let fill = |word: &String| {
            blanks.iter().fold(word.clone(), |word, (blank, value)| word.replace(blank, value))
        };
        let recipe = self.recipe;
        let chosen = [
            (&recipe.arguments, true),
            (&recipe.model, self.model.is_some()),
            (&recipe.effort, effort.is_some()),
            (&recipe.last, true),
        ];
        command.args(
            chosen.into_iter().filter(|(_, is_given)| *is_given).flat_map(|(words, _)| words).map(fill),
        );
        command.envs(recipe.set.iter().map(|(name, value)| (name, fill(value))));
        Ok(())
    }

    /// These programs say what is wrong only in words.
    fn judge_ending(&self, exit: &Exit, transcript: &mut Transcript) -> Result<(), Fault> {
        let name = &self.process.name;
        if exit.status.success() && transcript.is_complete {
            return Ok(());
        }
        let Some(said) = transcript.error.take().or((!exit.status.success()).then(|| exit.said.clone()))
        else {
            let problem =
                Problem::new(format!("the reply of {name} was cut off")).hint("try again, or update it");
            return Err(Fault { retry_after: Some(Duration::from_secs(1)), ..Fault::passing(problem) });
        };
        let said = excerpt(&said);
        let cause = format!("{name} failed ({}): {said}", exit.status);
        let update = "update it: this version lacks a switch that keeps it away from your files";
        let signs: [(&[&str], &str); 4] = [
            (&["unknown option", "unknown argument", "unexpected argument", "no such option"], update),
            (
                &["usage limit", "hit your", "limit reached", "quota", "credit balance"],
                "wait until your plan's limit resets, or use another seat",
            ),
            (
                &[
                    "login",
                    "log in",
                    "logged in",
                    "unauthorized",
                    "authenticat",
                    "auth method",
                    "no key found",
                ],
                &self.recipe.log_in,
            ),
            (
                &["unknown model", "model_not_found", "selected model", "model is not supported"],
                "name another model after the second colon",
            ),
        ];
        let (problem, lower) = (Problem::new(cause.trim_end_matches([':', ' '])), said.to_lowercase());
        Err(match signs.iter().find(|(signs, _)| signs.iter().any(|sign| lower.contains(sign))) {
            Some((_, hint)) => Fault::lasting(problem.hint(*hint)),
            None => Fault::passing(problem.hint(format!("check that {name} answers in your shell"))),
        })
    }
}
