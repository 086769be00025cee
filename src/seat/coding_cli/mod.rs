//! The `cli:` seats: a vendor's own program on the user's login, in an empty folder and with its tools off.

mod own_settings;
mod recipe;
mod transcript;

use std::fs;
use std::future::ready;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::BoxFuture;
use own_settings::{GeminiHome, OwnSettings};
use recipe::{Client, Login, RECIPES, Recipe};
use tempfile::TempDir;
use tokio::process::Command;
use transcript::CliTranscript;

use super::backend::{Backend, Query, ReplyStream, Response};
use super::billing::{Billing, Bound, Cap, Quote, set_a_token_limit};
use super::client_failure;
use super::draft::too_long;
use super::error::{SeatError, not_local};
use super::family::family_of;
use super::offer::Offer;
use super::process::{Process, ProcessExit, installed};
use super::provider;
use super::tuning::Tuning;
use crate::config::{Environment, Settings, closest};
use crate::limits::{REPLY_BYTES, REPLY_TOKENS};
use crate::problem::{Attempt, Problem, Result};
use crate::prompt::Prompt;
use crate::record::{Answer, Usage};
use crate::text::plain;

const LOGIN_CHECK_TIME: Duration = Duration::from_secs(20);

pub struct CodingCli {
    recipe: &'static Recipe,
    path: PathBuf,
    model: Option<String>,
    tuning: Tuning,
    own: OwnSettings,
    reply_tokens: usize,
    login_time: Duration,
    process: Process,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|recipe| recipe.name.program())
}

/// The clients that are installed. One whose vendor is not known is a last resort.
pub fn offers(env: Environment) -> Vec<Offer> {
    let offer = |recipe: &Recipe| Offer {
        spec: format!("cli:{}", recipe.name.program()),
        family: recipe.family.clone().unwrap_or_default(),
        judge: recipe.judge.as_ref().map(|model| format!("cli:{}:{model}", recipe.name.program())),
        is_last_resort: recipe.vendor.is_none(),
    };
    RECIPES.iter().filter(|recipe| installed(recipe.name.program(), env).is_some()).map(offer).collect()
}

impl CodingCli {
    /// `text` is `NAME` or `NAME:MODEL`.
    pub fn new(text: &str, tuning: Tuning, settings: &Settings, env: Environment) -> Result<Self> {
        let (name, model) = text.split_once(':').unwrap_or((text, ""));
        let name = name.trim().to_lowercase();
        let model = model.trim();
        let recipe = RECIPES.iter().find(|recipe| recipe.name.program() == name).ok_or_else(|| {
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
            return Err(not_local(&format!("cli:{name}")));
        }
        let path = installed(&name, env).ok_or_else(|| {
            Problem::new(format!("`{name}` is not on PATH"))
                .hint(format!("install it, and {}", recipe.log_in))
        })?;
        Ok(Self {
            model: Some(model.to_owned()).filter(|model| !model.is_empty()),
            reply_tokens: tuning.seat.reply_tokens.unwrap_or(REPLY_TOKENS),
            own: OwnSettings::read(recipe.name, env),
            login_time: settings.seat_timeout.unwrap_or(LOGIN_CHECK_TIME).min(LOGIN_CHECK_TIME),
            process: Process::new(&name, settings.seat_timeout),
            recipe,
            path,
            tuning,
        })
    }

    pub fn name(&self) -> String {
        let program = self.recipe.name.program();
        match &self.model {
            Some(model) => format!("cli:{program}:{model}"),
            None => format!("cli:{program}"),
        }
    }

    /// The keys of a `[seat.NAME]` table that are meant for a model, and that this client can pass on.
    pub fn model_keys_taken(&self) -> Vec<&'static str> {
        let mut keys = Vec::new();
        if !self.recipe.effort.is_empty() {
            keys.push("effort");
        }
        if self.takes_output_limit() {
            keys.push("reply_tokens");
        }
        keys
    }

    fn takes_output_limit(&self) -> bool {
        self.recipe.set.values().any(|value| value == "{reply_tokens}")
    }

    /// Finds out what pays for the requests. That costs nothing, and no code is sent.
    async fn login(&self) -> Result<Login> {
        let name = &self.process.name;
        let lacking = |cause: String| Problem::new(cause).hint(&self.recipe.log_in);
        match self.recipe.name {
            Client::Llm => Ok(Login::Key),
            Client::Gemini => self.own.gemini.as_ref().and_then(GeminiHome::login).ok_or_else(|| {
                lacking(format!("{name} has no login but a personal one at most, and Google refuses those"))
            }),
            Client::Claude | Client::Codex => {
                let ask = async || {
                    self.ask_for_login().await?.ok_or_else(|| lacking(format!("{name} is not logged in")))
                };
                self.recipe.login.get_or_try_init(ask).await.copied()
            }
        }
    }

    async fn ask_for_login(&self) -> Result<Option<Login>> {
        let (mut command, _folder) = self.command()?;
        command.args(&self.recipe.login_check);
        let mut printed = String::new();
        let hear = |text: &str| {
            printed.push_str(text);
            if printed.len() > REPLY_BYTES { Err(SeatError::passing(too_long())) } else { Ok(()) }
        };
        let process = Process::new(self.recipe.name.program(), Some(self.login_time));
        let exit = process.run(command, "", hear).await.map_err(|error| error.problem)?;
        let has_key =
            self.recipe.key_signs.iter().any(|sign| printed.contains(sign) || exit.stderr.contains(sign));
        Ok(exit.status.success().then_some(if has_key { Login::Key } else { Login::Plan }))
    }

    async fn answer(&self, prompt: &Prompt, limit: u64, stream: ReplyStream<'_>) -> Response {
        let bound = self.bound(prompt, limit);
        let mut transcript = CliTranscript::new(self.recipe.name, stream);
        let exit = self.run(prompt, bound.output, &mut transcript).await;
        let ended = match exit.and_then(|exit| self.check_exit(&exit, &mut transcript)) {
            _ if transcript.is_cut => Err(self.cut_short(bound.output)),
            ended => ended,
        };
        let usage = match &ended {
            Err(error) if error.lasting && !transcript.has_begun => Usage { requests: 1, ..Usage::default() },
            _ => self.billing().usage(transcript.tokens, transcript.is_complete, bound),
        };
        let answer: Result<Answer, SeatError> =
            ended.and_then(|()| transcript.answer().map_err(SeatError::passing));
        Response { usage, answer }
    }

    fn cut_short(&self, limit: u64) -> SeatError {
        let name = &self.process.name;
        if self.takes_output_limit() {
            return SeatError::cut_at_limit(name, limit, self.reply_tokens as u64);
        }
        let problem = Problem::new(format!("the reply of {name} was cut at its output limit"));
        SeatError::passing(problem.hint(format!("raise that in the settings of {name}, or use another seat")))
    }

    fn billing(&self) -> Billing {
        if self.recipe.vendor.is_some() { Billing::Login } else { Billing::Unknown }
    }

    fn bound(&self, prompt: &Prompt, limit: u64) -> Bound {
        let bound = Bound::of(prompt, self.reply_tokens);
        Bound { input: bound.input + self.recipe.overhead, output: bound.output.min(limit) }
    }

    /// The command, as yet with no arguments, and its private folder, which must outlive the process.
    fn command(&self) -> Result<(Command, TempDir)> {
        let action = || format!("make an empty folder for {}", self.process.name);
        // The program may store the prompt there.
        let private = fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("rdebate-seat-").permissions(private).tempdir().cannot(action)?;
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

    async fn run(
        &self,
        prompt: &Prompt,
        limit: u64,
        transcript: &mut CliTranscript<'_>,
    ) -> Result<ProcessExit, SeatError> {
        let (mut command, folder) = self.command().map_err(SeatError::passing)?;
        self.fill_in(&mut command, prompt, limit, folder.path()).map_err(SeatError::passing)?;
        let input = if self.recipe.takes_system { prompt.messages.join("\n\n") } else { prompt.to_string() };
        let exit = self.process.run(command, &format!("{input}\n"), |text| transcript.hear(text)).await?;
        transcript.end(folder.path())?;
        Ok(exit)
    }

    /// Gives `command` the recipe's arguments and variables, with their blanks filled in.
    fn fill_in(&self, command: &mut Command, prompt: &Prompt, limit: u64, folder: &Path) -> Result<()> {
        if let Some(gemini) = &self.own.gemini {
            gemini.share_login(folder)?;
        }
        let file = |name: &str, text: &str| {
            let path = folder.join(name);
            fs::write(&path, text).cannot(|| format!("write {}", path.display()))?;
            Ok(path.display().to_string())
        };
        let effort = self
            .tuning
            .effort(prompt.role)
            .map(|effort| if matches!(effort, "none" | "minimal") { "low" } else { effort })
            .or(self.own.effort.as_deref());
        let model = self.model.as_ref().or(self.own.model.as_ref());
        let blanks = [
            ("{model}", model.cloned().unwrap_or_default()),
            ("{effort}", effort.unwrap_or_default().into()),
            ("{reply_tokens}", limit.to_string()),
            ("{folder}", folder.display().to_string()),
            ("{system_file}", file("system.md", &prompt.system)?),
            ("{policy_file}", file("policy.toml", &self.recipe.policy)?),
            ("{system}", prompt.system.clone()),
        ];
        let fill = |word: &String| {
            blanks.iter().fold(word.clone(), |word, (blank, value)| word.replace(blank, value))
        };
        let recipe = self.recipe;
        command.args(recipe.arguments.iter().map(fill));
        if model.is_some() {
            command.args(recipe.model.iter().map(fill));
        }
        if effort.is_some() {
            command.args(recipe.effort.iter().map(fill));
        }
        command.args(recipe.last.iter().map(fill));
        command.envs(recipe.set.iter().map(|(name, value)| (name, fill(value))));
        Ok(())
    }

    /// Fails unless the reply came to its end.
    fn check_exit(&self, exit: &ProcessExit, transcript: &mut CliTranscript) -> Result<(), SeatError> {
        let name = &self.process.name;
        if exit.status.success() && transcript.is_complete {
            return Ok(());
        }
        let Some(said) = transcript.error.take().or((!exit.status.success()).then(|| exit.stderr.clone()))
        else {
            let problem =
                Problem::new(format!("the reply of {name} was cut off")).hint("try again, or update it");
            return Err(SeatError {
                retry_after: Some(Duration::from_secs(1)),
                ..SeatError::passing(problem)
            });
        };
        let cause = format!("{name} failed ({})", exit.status);
        Err(client_failure::explain(&cause, &said, name, &self.recipe.log_in))
    }
}

impl Backend for CodingCli {
    fn reply<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Response> {
        Box::pin(self.answer(query.prompt, query.output_limit, query.stream))
    }

    fn recipient(&self) -> String {
        let name = &self.process.name;
        match &self.recipe.vendor {
            Some(vendor) => format!("{vendor}, billed to your {name} login"),
            None => format!("wherever {name} sends it, billed to the key that it has stored"),
        }
    }

    fn notice(&self) -> Option<String> {
        let recipient = self.recipient();
        Some(format!("your code goes to {recipient} (held by the limit on tokens, not by the budget)."))
    }

    fn family(&self) -> Option<String> {
        self.recipe.family.clone().or(self.model.as_deref().map(family_of))
    }

    fn quote<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Quote> {
        let cap =
            if self.tuning.seat.reply_tokens.is_some() { Cap::Fixed } else { Cap::ForReasoningAndAnswer };
        Box::pin(ready(Quote::new(&self.billing(), self.bound(prompt, u64::MAX), cap)))
    }

    fn beyond_budget<'a>(&'a self, seat_name: &'a str) -> BoxFuture<'a, Option<Problem>> {
        Box::pin(async move {
            let Ok(Login::Key) = self.login().await else { return None };
            let cause =
                format!("{seat_name} is billed to an API key of its own, which the budget cannot hold");
            let hint = format!("name the model as PROVIDER:MODEL, or {}", set_a_token_limit());
            Some(Problem::new(cause).hint(hint))
        })
    }

    fn check_login(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move { self.login().await.map(drop) })
    }

    fn check(&self) -> BoxFuture<'_, Result<String>> {
        Box::pin(async move {
            let place = plain(&self.path.display().to_string());
            Ok(match self.login().await? {
                Login::Plan if self.recipe.login_check.is_empty() => {
                    format!("{place}; its login was not tested")
                }
                Login::Plan => format!("{place}, logged in"),
                Login::Key => format!("{place}, on an API key of its own, which was not tested"),
            })
        })
    }
}
