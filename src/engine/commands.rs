//! Carries out the user's commands, during the debate and after its verdict.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use super::inbox::Inbox;
use super::state::Engine;
use super::{accept, closing, matrix};
use crate::problem::{Problem, Result};
use crate::record::{Change, Command, Event, File, Mode, Note, Patch, USER};
use crate::repo::Snapshot;
use crate::rules::{user, verdict};
use crate::store::History;

pub struct CommandServer<'a> {
    pub engine: &'a Engine,
    pub history: &'a History,
    pub snapshot: &'a Snapshot,
}

/// What a command has done to the evidence.
#[derive(PartialEq)]
enum CommandEffect {
    EvidenceChanged,
    None,
}

impl CommandServer<'_> {
    /// Returns why a command ends the debate, when one does. One that has more to do is left in the inbox.
    pub async fn serve_during(&self, inbox: &mut Inbox) -> Problem {
        let engine = self.engine;
        let mut trials = FuturesUnordered::new();
        loop {
            let command = tokio::select! {
                command = inbox.next() => command.unwrap_or(Command::Cancel),
                Some(Err(problem)) = trials.next() => return problem,
            };
            match command {
                Command::Cancel => return verdict::cancelled(),
                Command::Resume(_) => {
                    inbox.put_back(command);
                    return verdict::cancelled();
                }
                Command::Accept { candidate, .. } => {
                    if let Some(problem) = engine.read(|record| user::acceptable(record, candidate).err()) {
                        engine.emit(Event::Declined { problem });
                        continue;
                    }
                    inbox.put_back(command);
                    return Problem::new(format!("you accepted {candidate} before the debate had ended"));
                }
                _ => match self.obey(command) {
                    Ok(CommandEffect::EvidenceChanged) => trials.push(matrix::fill(engine)),
                    Ok(CommandEffect::None) => {}
                    Err(problem) => engine.emit(Event::Declined { problem }),
                },
            }
        }
    }

    /// Gives the verdict, and returns the last command. `stop` is why the protocol did not run to its end, if it
    /// did not.
    pub async fn serve_after(&self, mut stop: Option<Problem>, inbox: &mut Inbox) -> Command {
        self.conclude(stop.as_ref());
        while let Some(command) = inbox.next().await {
            if let Command::Resume(_) | Command::Allow = command {
                return command;
            }
            tokio::select! {
                biased;
                served = self.obey_after_the_verdict(command, &mut stop) => {
                    if let Err(problem) = served {
                        self.engine.emit(Event::Declined { problem });
                    }
                }
                () = inbox.cancelled() => self.conclude(stop.as_ref()),
            }
        }
        Command::Cancel
    }

    async fn obey_after_the_verdict(&self, command: Command, stop: &mut Option<Problem>) -> Result<()> {
        match command {
            Command::Accept { candidate, how } => {
                accept::accept(self.engine, self.history, self.snapshot, candidate, &how).await?
            }
            Command::Pause | Command::Step | Command::Run | Command::Steer(_) => {
                return Err(
                    Problem::new("the debate is over").hint("accept a candidate, or quit and start another")
                );
            }
            _ => {
                if self.obey(command)? == CommandEffect::EvidenceChanged {
                    matrix::fill(self.engine).await?;
                    if stop.is_none() {
                        *stop = closing::last_trials(self.engine).await.err();
                    }
                    self.conclude(stop.as_ref());
                }
            }
        }
        Ok(())
    }

    fn conclude(&self, stop: Option<&Problem>) {
        self.engine.apply(|record| vec![Event::Concluded(verdict::decide(record, stop))]);
    }

    fn obey(&self, command: Command) -> Result<CommandEffect> {
        let engine = self.engine;
        let gate = engine.gate();
        let events = match command {
            Command::Propose { patch, claim } => {
                engine.read(|record| user::propose(record, gate, patch, claim))
            }
            Command::Attack { source } => {
                let tests = self.tests_in(&source)?;
                engine.read(|record| user::attack(record, tests))
            }
            Command::Veto { target, reason } => engine.read(|record| user::veto(record, &target, reason)),
            Command::Rule { attack, state } => engine.read(|record| user::rule(record, attack, state, None)),
            Command::Approve { candidate } => engine.read(|record| user::approve(record, gate, candidate)),
            _ => return self.obey_without_evidence(command).map(|()| CommandEffect::None),
        };
        engine.sink.emit_all(events?);
        Ok(CommandEffect::EvidenceChanged)
    }

    fn obey_without_evidence(&self, command: Command) -> Result<()> {
        let engine = self.engine;
        let is_paused = engine.read(|record| record.paused);
        match command {
            Command::Pause | Command::Step if !is_paused => engine.emit(Event::Paused { next: None }),
            Command::Step => engine.progress.stepper.allow_one_turn(),
            Command::Run => {
                engine.progress.stepper.forget_step();
                engine.emit(Event::Unpaused);
            }
            Command::Mark { suspect, mark } => engine.emit(Event::SuspectMarked { suspect, mark }),
            Command::Steer(steer) => engine.emit(Event::Steered(steer)),
            Command::Reply { turn, text } => engine.progress.human_turns.reply(&turn, text)?,
            Command::Pin { candidate, pin, text } => {
                engine.emit(Event::Noted(Note {
                    pin: Some(pin),
                    ..Note::new(USER, Some(candidate.into()), text)
                }));
            }
            Command::Undo => {
                self.history.accepts().undo(Some(&engine.read(|record| record.id.clone())))?;
                engine.emit(Event::Undone);
            }
            Command::Begin(_) | Command::Replan(_) | Command::Review(_) | Command::Allow => {
                return Err(Problem::new("the debate has begun"));
            }
            _ => {}
        }
        Ok(())
    }

    /// The user's `source` as a new test file.
    fn tests_in(&self, source: &str) -> Result<Vec<Patch>> {
        let engine = self.engine;
        if source.trim().is_empty() {
            return Err(Problem::new("the attack is empty").hint("write a whole test file"));
        }
        let path = engine.attack_path(&format!("u{}", engine.read(|record| record.attacks.len()) + 1));
        let change = Change { before: None, after: Some(File::new(source.as_bytes(), Mode::Regular)) };
        let tests = engine.trials.guard().attacks(&Patch { files: [(path, change)].into() });
        tests.map_err(|refusal| {
            Problem::new(format!("the attack cannot be used: {}", engine.templates.explain(&refusal)))
        })
    }
}
