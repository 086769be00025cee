//! One line of an agent's work: its copy, its session, and the program while that runs.
//!
//! The program is ended after each turn if its session outlives it, so that nothing moves in the copy while that is
//! read or reset.

use std::time::{Duration, Instant};

use tokio::sync::SetOnce;

use super::acp::{self, AcpClient};
use super::activity::{Activity, Halt, at_a_limit};
use super::home::AgentHome;
use super::launch::{AgentProgram, Launch};
use super::link::{AgentLink, LinkFault};
use crate::problem::Problem;
use crate::prompt::Prompt;
use crate::record::{Patch, Piece, TurnKey};
use crate::seat::backend::ReplyStream;
use crate::seat::billing::TokenCounts;
use crate::seat::client_failure;
use crate::seat::error::SeatError;
use crate::seat::process::ROLE_VARIABLE;
use crate::trial::AgentCopy;

/// The copy is read this often, but for no more than a tenth of the time.
const EDITS_EVERY: Duration = Duration::from_millis(300);

pub struct Conversation {
    pub copy: AgentCopy,
    /// The request that it was last used for.
    pub key: TurnKey,
    session: Option<String>,
    run: Option<AgentRun>,
    /// The case as the session has been told it.
    told: String,
    /// What the session had spent when it last said so.
    spent: TokenCounts,
}

struct AgentRun {
    link: AgentLink,
    home: AgentHome,
    /// Whether the session would be lost with it.
    is_needed: bool,
}

/// One request to an agent, and its limits.
pub struct AgentRequest<'a> {
    pub launch: &'a Launch,
    pub prompt: &'a Prompt,
    /// Whether the session has had all of the prompt but its last message.
    pub is_follow_up: bool,
    pub stream: ReplyStream<'a>,
    pub called_off: &'a SetOnce<()>,
    pub patience: Duration,
    pub time: Duration,
    /// In dollars.
    pub cap: Option<f64>,
}

impl Conversation {
    pub fn new(copy: AgentCopy, key: TurnKey) -> Self {
        Self { copy, key, session: None, run: None, told: String::new(), spent: TokenCounts::default() }
    }

    /// Lets the agent work until it stops or is stopped. `activity` then has what this request alone has spent.
    pub async fn work(
        &mut self,
        request: &AgentRequest<'_>,
        activity: &mut Activity<'_>,
    ) -> Result<(), SeatError> {
        let was_continued = self.session.is_some();
        let mut ended = self.attempt(request, activity).await;
        if was_continued
            && matches!(ended, Err(Halt::Said(_) | Halt::Link(LinkFault::Closed)))
            && !activity.has_begun()
        {
            // The agent may have lost a session that was cut off early.
            self.stop();
            self.session = None;
            ended = self.attempt(request, activity).await;
        }
        if let (Err(Halt::CutOff(_)), Some(AgentProgram::Acp { .. })) = (&ended, &request.launch.program)
            && let (Some(run), Some(session)) = (&mut self.run, &self.session)
        {
            AcpClient { link: &mut run.link, patience: request.patience }.wind_down(session, activity).await;
        }
        self.count(activity);
        match (ended, &mut self.run) {
            (Ok(()), Some(run)) if !run.is_needed => {
                run.link.let_leave().await;
                self.end_run();
                Ok(())
            }
            (Ok(()), _) => Ok(()),
            (Err(halt), _) => Err(explain(halt, &self.stop(), request.launch)),
        }
    }

    /// Cancels the turn and ends the program, if one runs. Returns its last words.
    pub fn stop(&mut self) -> String {
        if let (Some(run), Some(session)) = (&mut self.run, &self.session) {
            acp::cancel(&mut run.link, session);
        }
        self.end_run()
    }

    fn end_run(&mut self) -> String {
        let Some(AgentRun { link, home, .. }) = self.run.take() else { return String::new() };
        let last_words = link.end(&self.copy);
        home.hand_back(&self.copy);
        last_words
    }

    async fn attempt(&mut self, request: &AgentRequest<'_>, activity: &mut Activity<'_>) -> Result<(), Halt> {
        let AgentRequest { launch, patience, time, .. } = *request;
        let program = launch.installed().map_err(|problem| Halt::Other(SeatError::lasting(problem)))?;
        let is_open = self.run.is_some();
        let words = [request.prompt.to_string(), self.news(request)];
        // An agent holds all that its session has spent against the cap.
        let cap = request.cap.map(|cap| cap + self.session.as_ref().and(self.spent.dollars).unwrap_or(0.0));
        let run = match self.run.take() {
            Some(run) => run,
            None => self.start(launch, program, &words[usize::from(self.session.is_some())], cap)?,
        };
        let Self { copy, session, run: place, told, spent, .. } = self;
        let AgentRun { link, is_needed, .. } = place.insert(run);
        *told = shared(request.prompt).into();

        let exchange = async {
            if let AgentProgram::Headless { kind, .. } = program {
                return kind.follow(link, patience, session, activity).await;
            }
            let mut client = AcpClient { link, patience };
            let mut is_continued = is_open;
            if !is_open {
                let opened = client.open(&launch.recipe, copy.root(), session.as_deref(), cap).await?;
                (*session, *is_needed, is_continued) =
                    (Some(opened.id), !opened.outlives_agent, opened.is_continued);
            }
            if !is_continued {
                *spent = TokenCounts::default();
            }
            client
                .prompt(session.as_deref().unwrap_or_default(), &words[usize::from(is_continued)], activity)
                .await
        };
        tokio::select! {
            ended = exchange => ended,
            () = tokio::time::sleep(time) => {
                Err(Halt::CutOff(at_a_limit(format!("it met the limit of {} s for a turn", time.as_secs()))))
            }
            _ = request.called_off.wait() => Err(Halt::CutOff(Problem::new("its turn was called off"))),
            never = show_edits(copy, request.stream) => match never {},
        }
    }

    fn start(
        &mut self,
        launch: &Launch,
        program: &AgentProgram,
        words: &str,
        cap: Option<f64>,
    ) -> Result<AgentRun, Problem> {
        let mut home = AgentHome::prepare(launch, &mut self.copy)?;
        home.variables.push((ROLE_VARIABLE.into(), self.key.role().to_string().into()));
        let (path, arguments, input) = match program {
            AgentProgram::Acp { path, arguments } => (path, arguments.clone(), None),
            AgentProgram::Headless { path, kind } => {
                (path, kind.arguments(self.session.as_deref(), cap), Some(words))
            }
        };
        if self.session.is_none() {
            self.spent = TokenCounts::default();
        }
        let link = AgentLink::start(&mut self.copy, path, &arguments, &home.variables, input)?;
        Ok(AgentRun { link, home, is_needed: false })
    }

    /// The prompt without what the session has been told.
    fn news(&self, request: &AgentRequest) -> String {
        let messages = &request.prompt.messages;
        let all = messages.join("\n\n");
        match messages.last() {
            _ if self.told != shared(request.prompt) => all,
            Some(last) if request.is_follow_up => last.clone(),
            _ => all[self.told.len()..].trim_start().into(),
        }
    }

    fn count(&mut self, activity: &mut Activity) {
        let (now, before) = (activity.spent, self.spent);
        let since =
            |now: Option<u64>, before: Option<u64>| now.map(|now| now.saturating_sub(before.unwrap_or(0)));
        if activity.are_tokens_totals {
            activity.spent.input = since(now.input, before.input);
            activity.spent.output = since(now.output, before.output);
            activity.spent.cache_read = now.cache_read.saturating_sub(before.cache_read);
        }
        // A total that has fallen has begun again.
        activity.spent.dollars =
            now.dollars.map(|all| all - before.dollars.filter(|it| *it <= all).unwrap_or(0.0));
        if now.output.is_some() || now.dollars.is_some() {
            self.spent = now;
        }
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.end_run();
    }
}

fn shared(prompt: &Prompt) -> &str {
    prompt.messages.first().and_then(|first| first.get(..prompt.shared)).unwrap_or_default()
}

async fn show_edits(copy: &AgentCopy, stream: ReplyStream<'_>) -> std::convert::Infallible {
    let mut shown = Patch::default();
    let mut reading_time = Duration::ZERO;
    loop {
        tokio::time::sleep(EDITS_EVERY.max(reading_time * 10)).await;
        let began = Instant::now();
        // A file may be half written, and is then read the next time.
        let edits = copy.changes().map(|changes| copy.laid().reversed().then(&changes));
        reading_time = began.elapsed();
        if let Some(edits) = edits.ok().filter(|edits| *edits != shown) {
            shown = edits;
            stream(Piece::Edits(shown.clone()));
        }
    }
}

fn explain(halt: Halt, last_words: &str, launch: &Launch) -> SeatError {
    let (name, log_in) = (&launch.recipe.name, &launch.recipe.log_in);
    let failure = |how: &str, said: &str| {
        client_failure::explain(&format!("`{name}` {how}"), said, &format!("`{name}`"), log_in)
    };
    match halt {
        Halt::Link(fault) => {
            fault.explained(name).unwrap_or_else(|| failure("ended in the middle of its turn", last_words))
        }
        Halt::Said(words) => failure("failed", &words),
        Halt::LoggedOut => {
            SeatError::lasting(Problem::new(format!("`{name}` is not logged in")).hint(log_in))
        }
        Halt::CutOff(problem) => SeatError::passing(problem),
        Halt::Other(error) => error,
    }
}
