//! An agent's seat: which conversation a turn goes to, what the turn may use, and what comes of it.

use std::future::ready;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bstr::ByteSlice;
use futures_util::future::BoxFuture;

use super::activity::Activity;
use super::conversation::{AgentRequest, Conversation};
use super::home::login_secrets;
use super::launch::{AgentProgram, Launch, names};
use super::moves::{self, LeftCopy};
use crate::config::{Environment, Sandbox, Settings};
use crate::limits::{AGENT_BUDGET_SHARE, AGENT_TURN_TIME};
use crate::problem::{Problem, Result};
use crate::prompt::{Prompt, Task, Turn};
use crate::record::{Answer, File, Job, Patch, Usage};
use crate::seat::abilities::Abilities;
use crate::seat::address::without_credentials;
use crate::seat::backend::{Backend, Query, Response};
use crate::seat::billing::{Billing, Bound, Cap, Quote};
use crate::seat::error::{SeatError, not_local};
use crate::seat::family::family_of;
use crate::seat::play::{Play, Played, Seat, TurnContext};
use crate::text::plain;

/// The words that begin the two kinds of spec.
pub const KNOWN: &str = "agent";
pub const ANY: &str = "acp";

/// An agent is silent for as long as its tests run.
const SILENCE: Duration = Duration::from_secs(10 * 60);
/// Of the time that a debate has left, the rest is kept for trying what the agent has done.
const TIME_SHARE: f64 = 0.75;
/// One seat can have two turns in a role at once.
const KEPT_PER_ROLE: usize = 2;

pub struct Agent {
    pub name: String,
    launch: Launch,
    patience: Duration,
    /// The dollars that a turn may spend, if the agent takes such a limit.
    cap: Option<f64>,
    seated_at: Instant,
    time_limit: Option<Duration>,
    /// The conversations that have no turn now, the latest last.
    idle: Mutex<Vec<Conversation>>,
}

/// A conversation during a turn. However the turn ends, the conversation is kept for the next.
struct BusyConversation<'a> {
    agent: &'a Agent,
    conversation: Option<Conversation>,
    has_ended: bool,
}

/// The specs of the known agents that are installed. None is ever seated unless the user picks it.
pub fn offers(settings: &Settings, env: Environment) -> Vec<String> {
    let usable = |name| Agent::known(name, settings, env).ok().filter(|agent| agent.launch.program.is_some());
    names().filter(|_| settings.discover).filter_map(usable).map(|agent| agent.name).collect()
}

/// Whether `spec` is of the kind that [`offers`] gives.
pub fn is_agent(spec: &str) -> bool {
    spec.split_once(':').is_some_and(|(kind, _)| kind == KNOWN)
}

impl Agent {
    /// `text` is `NAME` or `NAME:MODEL`.
    pub fn known(text: &str, settings: &Settings, env: Environment) -> Result<Self> {
        let launch = Launch::known(text, env)?;
        let model = launch.model.as_ref().map(|model| format!(":{model}")).unwrap_or_default();
        Self::new(format!("{KNOWN}:{}{model}", launch.recipe.name), launch, settings)
    }

    pub fn of_command(
        command: &str,
        key_variable: Option<&str>,
        settings: &Settings,
        env: Environment,
    ) -> Result<Self> {
        let shown = without_credentials(&plain(command)).replace(['\n', '\t'], " ");
        Self::new(format!("{ANY}:{shown}"), Launch::of_command(command, key_variable, env)?, settings)
    }

    fn new(name: String, launch: Launch, settings: &Settings) -> Result<Self> {
        if settings.local_only {
            return Err(not_local(&name));
        }
        if settings.sandbox == Sandbox::Off || settings.wrapper.is_some() {
            return Err(Problem::new(format!(
                "{name} runs commands, and needs rdebate's own sandbox around it"
            ))
            .hint("use --sandbox net and no `wrapper`, or seat it without its tools as cli:NAME"));
        }
        Ok(Self {
            name,
            patience: settings.seat_timeout.unwrap_or(SILENCE),
            cap: launch.recipe.has_cap.then_some(settings.budget * AGENT_BUDGET_SHARE),
            seated_at: Instant::now(),
            time_limit: settings.time_limit,
            idle: Mutex::default(),
            launch,
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Conversation>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A turn that is asked again goes on in its copy as that is. An answer or an attack goes on in the last
    /// conversation of its role, and any other turn has a new one, as it is meant to be independent.
    async fn conversation_for(&self, turn: &Turn, context: &TurnContext<'_>) -> Result<Conversation> {
        let key = context.key;
        let is_same_turn = |earlier: &Conversation| match (&earlier.key.job, &key.job) {
            (Job::Attack(one) | Job::Separate(one, _), Job::Mend(other)) => one == other,
            (one, other) => one == other && earlier.key.round == key.round,
        };
        let goes_on = matches!(turn.task, Task::Answer { .. } | Task::Attack { .. });
        let earlier = {
            let mut idle = self.idle();
            let of_role = || idle.iter().rposition(|earlier| goes_on && earlier.key.role() == key.role());
            let found = idle.iter().rposition(is_same_turn).or_else(of_role);
            found.map(|index| idle.remove(index))
        };
        let start = moves::starting_patch(&turn.task);
        if let Some(mut earlier) = earlier
            && (is_same_turn(&earlier) || earlier.copy.reset(&start).is_ok())
        {
            return Ok(earlier);
        }
        let mut copy = context.trials.agent_copy().await?;
        copy.reset(&start)?;
        Ok(Conversation::new(copy, key.clone()))
    }

    async fn take_turn(
        &self,
        turn: &Turn,
        context: &TurnContext<'_>,
        activity: &mut Activity<'_>,
    ) -> Result<Play, SeatError> {
        self.launch.installed().map_err(SeatError::lasting)?;
        let mut secrets = self.learn_login(context);
        let conversation = self.conversation_for(turn, context).await.map_err(SeatError::passing)?;
        let mut busy = BusyConversation { agent: self, conversation: None, has_ended: false };
        let conversation = busy.conversation.insert(conversation);
        let earlier = std::mem::replace(&mut conversation.key, context.key.clone());
        let time_left = self.time_limit.map(|limit| limit.saturating_sub(self.seated_at.elapsed()));
        let request = AgentRequest {
            launch: &self.launch,
            prompt: context.prompt,
            is_follow_up: earlier.job == context.key.job && earlier.exchange + 1 == context.key.exchange,
            stream: context.stream,
            called_off: context.called_off,
            patience: self.patience,
            time: time_left.map_or(AGENT_TURN_TIME, |left| left.mul_f64(TIME_SHARE).min(AGENT_TURN_TIME)),
            cap: self.cap,
        };
        let ended = conversation.work(&request, activity).await;
        busy.has_ended = true;
        secrets.extend(self.learn_login(context));

        let changes = conversation.copy.changes().map_err(SeatError::passing)?;
        check_for_secrets(&changes, &secrets).map_err(SeatError::passing)?;
        let last_words = &activity.last_words;
        let said = context.read(turn, Answer { text: last_words.clone(), ..Answer::default() }).reading;
        let left = LeftCopy { turn, guard: context.trials.guard(), laid: conversation.copy.laid(), changes };
        let reading = match (left.reading(&said, last_words), ended) {
            (Some(reading), Ok(())) => reading,
            (Some(mut reading), Err(error)) => {
                reading.remarks.push(format!("{}; what it had done by then is tried", error.problem.cause));
                reading
            }
            (None, Err(error)) => return Err(error),
            // Silence is a failure, so that it can never be read as having no objection.
            (None, Ok(())) if last_words.trim().is_empty() => {
                let problem = Problem::new(format!("{} ended its turn with no word and no work", self.name));
                return Err(SeatError::passing(problem.hint("check that it answers in your shell")));
            }
            (None, Ok(())) => moves::without_work(&turn.task, said, last_words),
        };
        Ok(Play { answer: activity.answer.clone(), reading })
    }

    /// A login may have been renewed since it was last read.
    fn learn_login(&self, context: &TurnContext) -> Vec<String> {
        let secrets = login_secrets(&self.launch);
        secrets.iter().for_each(|secret| context.secrets.learn(secret));
        secrets
    }

    fn billing(&self) -> Billing {
        self.cap.map_or(Billing::Unknown, Billing::Capped)
    }

    /// An agent reads its whole conversation again at each step, so its tokens are not held to the limit for seats
    /// with no price. Its time and its tool calls are.
    fn usage(&self, activity: &Activity) -> Usage {
        let mut spent = activity.spent;
        if !activity.has_begun() && spent.dollars.is_none() {
            return Usage { requests: 1, ..Usage::default() };
        }
        let is_counted = spent.output.is_some();
        // A cost that comes without tokens is still the cost.
        spent.output = spent.output.or(spent.dollars.map(|_| 0));
        let billing =
            if self.cap.is_none() && spent.dollars.is_none() { Billing::Login } else { self.billing() };
        let usage = billing.usage(spent, true, Bound { input: 0, output: 0 });
        Usage { unpriced_tokens: 0, unmetered_requests: u64::from(!is_counted), ..usage }
    }
}

/// A patch is stored and shown exactly, and may be committed.
fn check_for_secrets(changes: &Patch, secrets: &[String]) -> Result<()> {
    for (path, change) in &changes.files {
        let holds =
            |file: &Option<File>, secret| file.as_ref().is_some_and(|file| file.bytes.contains_str(secret));
        if secrets.iter().any(|secret| holds(&change.after, secret) && !holds(&change.before, secret)) {
            return Err(Problem::new(format!(
                "it wrote its own key into {path}, so its work is thrown away"
            ))
            .hint("look for text in the repo that tells it to"));
        }
    }
    Ok(())
}

impl Drop for BusyConversation<'_> {
    fn drop(&mut self) {
        let Some(mut conversation) = self.conversation.take() else { return };
        if !self.has_ended {
            conversation.stop();
        }
        let role = conversation.key.role();
        let mut idle = self.agent.idle();
        idle.push(conversation);
        let of_role: Vec<_> = (0..idle.len()).filter(|index| idle[*index].key.role() == role).collect();
        if of_role.len() > KEPT_PER_ROLE {
            idle.remove(of_role[0]);
        }
    }
}

#[async_trait(?Send)]
impl Seat for Agent {
    fn abilities(&self) -> Abilities {
        Abilities::AGENT
    }

    async fn play(&self, turn: &Turn, context: &TurnContext<'_>) -> Played {
        let mut activity = Activity::new(context.stream);
        let result = self.take_turn(turn, context, &mut activity).await;
        Played { usage: self.usage(&activity), result }
    }

    async fn check(&self) -> Result<String> {
        let (path, how) = match self.launch.installed()? {
            AgentProgram::Acp { path, .. } => (path, "over ACP"),
            AgentProgram::Headless { path, .. } => (path, "in its headless mode"),
        };
        Ok(format!("{}, {how}; its login was not tested", plain(&path.display().to_string())))
    }

    fn backend(&self) -> Option<&dyn Backend> {
        Some(self)
    }
}

impl Backend for Agent {
    fn reply<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Response> {
        Box::pin(ready(Response::free(Err(SeatError::only_in_a_debate(query.seat_name)))))
    }

    fn recipient(&self) -> String {
        let recipe = &self.launch.recipe;
        recipe.vendor.clone().unwrap_or_else(|| format!("wherever `{}` sends it", recipe.name))
    }

    fn notice(&self) -> Option<String> {
        let cap = self.cap.map(|dollars| format!(", up to about ${dollars:.2} a turn")).unwrap_or_default();
        Some(format!(
            "it runs commands in a private copy, with the network open. Your code goes to {}, billed as your agent \
             bills it{cap}.",
            self.recipient()
        ))
    }

    fn family(&self) -> Option<String> {
        self.launch.recipe.family.clone().or(self.launch.model.as_deref().map(family_of))
    }

    fn has_price(&self) -> bool {
        self.cap.is_some()
    }

    fn quote<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Quote> {
        Box::pin(ready(Quote::new(&self.billing(), Bound::of(prompt, 0), Cap::Fixed)))
    }
}
