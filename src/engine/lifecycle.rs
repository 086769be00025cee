//! A debate from its first event to the user's last command, and on to the next debate if that asks for one.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use super::commands::CommandServer;
use super::debate::Debate;
use super::inbox::Inbox;
use super::protocol::Protocol;
use super::replay::Replay;
use super::setup::{self, Prepared};
use super::sink::{DebateFolder, EventSink};
use super::spec::{DebateSpec, Start};
use super::{request, run};
use crate::config::SettingOrigin;
use crate::problem::{Problem, Result};
use crate::record::{Command, Event, Outcome};
use crate::rules::verdict;
use crate::secrets::Secrets;
use crate::store::Choices;
use crate::{logging, runner};

/// Holds debates until the channel of commands closes. An error means that a debate could not begin.
pub async fn run(
    mut spec: DebateSpec,
    protocol_named: &dyn Fn(&str) -> Result<Box<dyn Protocol>>,
    events: UnboundedSender<Event>,
    commands: UnboundedReceiver<Command>,
) -> Result<()> {
    let mut inbox = Inbox::from(commands);
    // A mistake on the command line ends the program; one on the screen can be mended there.
    let mut is_mendable = spec.start == Start::AfterConfirmation;
    loop {
        let secrets = spec.history.secrets(&spec.test_command)?;
        let (stored, past) = DebateFolder::open(&spec, &secrets)?;
        let folder = stored.folder.clone();
        let sink = Arc::new(EventSink::new(secrets, Some(stored), &past, events.clone()));
        let masker = sink.clone();
        // A debate can do without its trace.
        let _trace = logging::trace_to(&folder, move |text| masker.secrets.clean(text)).ok();

        let ended = match protocol_named(&spec.settings.protocol) {
            Ok(protocol) => run_once(&spec, &*protocol, &folder, &past, &sink, &mut inbox).await,
            Err(problem) => Err(problem),
        };
        let last = match &ended {
            Ok(last) => last.clone(),
            Err(problem) if is_mendable => {
                sink.emit(Event::Declined { problem: problem.clone() });
                inbox.idle(&sink).await
            }
            Err(_) => Command::Cancel,
        };
        sink.release_journal();
        let never_began = ended.is_err() || sink.read(|record| record.plan.is_some());
        if spec.is_fresh() && never_began {
            _ = std::fs::remove_dir_all(&folder);
        }
        let Some(next) = sink.read(|record| spec.next(last, record, &folder, &sink.secrets)) else {
            return ended.map(drop).map_err(|problem| sink.secrets.clean_all(problem));
        };
        spec = next;
        is_mendable = true;
    }
}

/// Holds one debate in `folder`, and returns the command that ended it.
async fn run_once(
    spec: &DebateSpec,
    protocol: &dyn Protocol,
    folder: &Path,
    past: &[Event],
    sink: &Arc<EventSink>,
    inbox: &mut Inbox,
) -> Result<Command> {
    // A debate that was over keeps its verdict if it cannot be opened again.
    let settled =
        sink.read(|record| record.verdict.clone()).filter(|verdict| verdict.outcome != Outcome::Stopped);
    let stopped = |problem: Problem| {
        settled.clone().unwrap_or_else(|| sink.read(|record| verdict::decide(record, Some(&problem))))
    };
    sink.emit_all(spec.first_events());
    let halt = halt(spec, sink);
    tokio::pin!(halt);

    let prepare = async {
        let prepared = setup::prepare(spec.clone(), protocol, folder, Replay::of(past), sink.clone()).await;
        if let Ok(Prepared::Ready { .. }) = prepared {
            sink.until(|record| record.plan.is_none()).await;
        }
        prepared
    };
    let prepared = tokio::select! {
        prepared = prepare => prepared,
        problem = &mut halt => Ok(Prepared::Over(stopped(problem))),
        last = inbox.while_preparing(sink) => {
            sink.emit(Event::Concluded(stopped(verdict::cancelled())));
            return Ok(last);
        }
    };
    let (debate, snapshot) = match prepared {
        Ok(Prepared::Ready { engine, snapshot }) => (Debate { engine: *engine }, snapshot),
        Ok(Prepared::Over(verdict)) => {
            sink.emit(Event::Concluded(verdict));
            return Ok(inbox.idle(sink).await);
        }
        Err(problem) => {
            if !spec.is_fresh() {
                sink.emit(Event::Concluded(stopped(problem.clone())));
            }
            return Err(problem);
        }
    };

    if spec.is_attended && spec.is_fresh() {
        sink.or_notice(remember_choices(spec, &sink.secrets));
    }
    let server = CommandServer { engine: &debate.engine, history: &spec.history, snapshot: &snapshot };
    let stop = tokio::select! {
        biased;
        problem = server.serve_during(inbox) => Some(problem),
        problem = &mut halt => Some(problem),
        ended = run::run(&debate, protocol, spec.extra_round()) => ended.err(),
    };
    request::cancel_open_turns(sink);
    Ok(server.serve_after(stop, inbox).await)
}

/// Keeps what was typed or picked for the next debate on the screen, unless it holds a secret.
fn remember_choices(spec: &DebateSpec, secrets: &Secrets) -> Result<()> {
    let DebateSpec { settings, history, test_command, test_dir, .. } = spec;
    let is_configured = |key| settings.origins.get(key).is_some_and(|origin| *origin != SettingOrigin::Flag);
    let is_plain = |text: &String| secrets.mask(text) == *text;
    let root = &history.repo.root;
    // A detected command is not kept, so that it follows the project.
    let is_detected = runner::detect(root, &root.join(test_dir)).as_ref() == Some(test_command);
    let change = |choices: &mut Choices| {
        if is_detected {
            choices.test_commands.remove(test_dir);
        } else if !is_configured("test") && is_plain(test_command) {
            choices.test_commands.insert(test_dir.clone(), test_command.clone());
        }
        if !is_configured("seats") && settings.seats.iter().all(is_plain) {
            choices.seats.clone_from(&settings.seats);
        }
    };
    history.choices().update(change)
}

/// Returns when the time is up, or the journal can no longer be written.
async fn halt(spec: &DebateSpec, sink: &EventSink) -> Problem {
    let time_is_up = async {
        sink.until(|record| record.plan.is_none()).await;
        tokio::time::sleep(spec.settings.time_limit.unwrap_or_default()).await;
    };
    tokio::select! {
        problem = sink.journal_failure() => problem,
        () = time_is_up, if spec.settings.time_limit.is_some() => {
            let id = sink.read(|record| record.id.clone());
            Problem::new("the time limit was reached").hint(format!("to go on: rdebate resume {id}"))
        }
    }
}
