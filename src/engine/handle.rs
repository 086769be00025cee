//! The one way into a debate: events come out, and commands go in.

use std::thread::JoinHandle;

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;

use super::lifecycle;
use super::protocol::Protocol;
use super::spec::DebateSpec;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Command, Event, Record};

/// Parsers recurse, and the futures of a debate are large.
const STACK_BYTES: usize = 16 << 20;

pub struct Handle {
    pub events: UnboundedReceiver<Event>,
    /// Commands are served after the verdict too. Dropping this cancels a debate that is still going.
    pub commands: UnboundedSender<Command>,
    pub thread: EngineThread,
}

/// Dropping this ends the debate where it stands, with no verdict, and waits until its processes are gone.
pub struct EngineThread {
    /// The thread stops its work when it sees this closed.
    result: oneshot::Receiver<Result<()>>,
    thread: Option<JoinHandle<()>>,
}

/// Starts a debate on a thread of its own, so that nothing that it does can hold up a key.
///
/// `protocol_named` is asked for the protocol of the settings, and again if the user changes that on the screen.
pub fn start(
    spec: DebateSpec,
    protocol_named: impl Fn(&str) -> Result<Box<dyn Protocol>> + Send + 'static,
) -> Result<Handle> {
    let (event_sender, events) = mpsc::unbounded_channel();
    let (commands, command_receiver) = mpsc::unbounded_channel();
    let (mut result_sender, result) = oneshot::channel();
    let work = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let ended = runtime.cannot(|| "start the debate").and_then(|runtime| {
            tokio::task::LocalSet::new().block_on(&runtime, async {
                tokio::select! {
                    ended = lifecycle::run(spec, &protocol_named, event_sender, command_receiver) => ended,
                    () = result_sender.closed() => Ok(()),
                }
            })
        });
        _ = result_sender.send(ended);
    };
    let thread =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).cannot(|| "start the debate")?;
    Ok(Handle { events, commands, thread: EngineThread { result, thread: Some(thread) } })
}

impl Handle {
    /// Lets the debate run to its verdict with no one watching.
    pub async fn run_to_verdict(mut self) -> Result<Record> {
        let mut record = Record::default();
        let mut commands = Some(self.commands);
        while let Some(event) = self.events.recv().await {
            commands.take_if(|_| matches!(event, Event::Concluded(_)));
            record.apply(&event);
        }
        self.thread.join().await?;
        Ok(record)
    }
}

impl EngineThread {
    /// Returns once the channel of commands has closed and the debate has ended. An error means that the debate
    /// could not begin.
    pub async fn join(mut self) -> Result<()> {
        let result = (&mut self.result).await;
        result.map_err(|_| Problem::new("rdebate has crashed").hint("please report the message above"))?
    }
}

impl Drop for EngineThread {
    fn drop(&mut self) {
        self.result.close();
        if let Some(thread) = self.thread.take() {
            // A panic has been printed already.
            _ = thread.join();
        }
    }
}
