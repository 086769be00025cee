//! Holds a debate in process, with scripted seats and trials that run nothing, so that a test can pause the clock.
//!
//! A patch passes the user's tests if it has the word `fixed` in it. An attack is passed by a patch that has the
//! word after its `needs`.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::mpsc;

use super::debate::Debate;
use super::protocol::Protocol;
use super::replay::Replay;
use super::run;
use super::sink::EventSink;
use super::spec::ExtraRound;
use super::state::{Engine, RunState};
use crate::config::Settings;
use crate::problem::{Problem, Result};
use crate::prompt::{Case, Templates, Turn};
use crate::record::*;
use crate::reply::{Intent, Reading};
use crate::rules::tests::{adding, opening};
use crate::rules::{Roster, verdict};
use crate::seat::{Abilities, Participant, Play, Played, Seat, TurnContext};
use crate::secrets::Secrets;
use crate::tamper::Guard;
use crate::text::decode;
use crate::trial::{AgentCopy, Canaries, ClosingResult, Lease, Subject, Trials};
use crate::workspace::Live;

pub fn patch(words: &str) -> Move {
    Move::Patch(Proposal { whole: adding("it.txt", words), ..Proposal::default() })
}

pub fn attack(needed: &str) -> Move {
    let test = adding(&format!("tests/test_{needed}.py"), &format!("needs {needed}"));
    Move::Attacks(Attacks { tests: vec![test], ..Attacks::default() })
}

pub struct ScriptedSeat {
    pub info: SeatInfo,
    pub thinks_for: Duration,
    pub script: fn(&Turn) -> Move,
}

#[async_trait(?Send)]
impl Seat for ScriptedSeat {
    fn abilities(&self) -> Abilities {
        Abilities::MODEL
    }

    async fn play(&self, turn: &Turn, _: &TurnContext<'_>) -> Played {
        tokio::time::sleep(self.thinks_for).await;
        let reading = Reading::new(Intent::Move((self.script)(turn)), None);
        Played::free(Ok(Play { answer: Answer::default(), reading }))
    }
}

/// Holds a debate to its verdict, and returns all of its events. `past` are those of a debate to resume.
pub async fn hold(protocol: &dyn Protocol, seats: Vec<ScriptedSeat>, past: &[Event]) -> Vec<Event> {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let sink = Arc::new(EventSink::new(Secrets::new(vec![0]), None, past, sender));
    sink.emit_all(match past {
        [] => opening(seats.iter().map(|seat| seat.info.clone()).collect(), protocol.attacks()),
        _ => vec![Event::Resumed { parent: None }],
    });
    let seats: Vec<_> =
        seats.into_iter().map(|seat| Participant::new(seat.info.clone(), Box::new(seat))).collect();
    let files = TestFiles::new(&[("tests/test_it.py", "def test_it(): pass\n")]);
    let engine = Engine {
        settings: Settings { rounds: protocol.most_rounds().unwrap_or(3), seed: 1, ..Settings::for_tests() },
        sink: sink.clone(),
        roster: Roster::of(&seats),
        seats,
        trials: Rc::new(WordTrials(Guard::new("pytest", "", &files))),
        case: case(files),
        templates: Templates::built_in(),
        allowed_edits: globset::GlobSet::empty(),
        is_attended: false,
        replay: Replay::of(past),
        progress: RunState::default(),
    };
    let stop = run::run(&Debate { engine }, protocol, ExtraRound::No).await.err();
    sink.emit(Event::Concluded(sink.read(|record| verdict::decide(record, stop.as_ref()))));
    std::iter::from_fn(|| receiver.try_recv().ok()).collect()
}

fn case(files: TestFiles) -> Case {
    Case {
        files: Arc::new(files),
        root: "/repo".into(),
        complaint: None,
        test_command: "pytest".into(),
        test_dir: String::new(),
        setup: None,
        has_given_tests: false,
        runner: Some("pytest"),
        baseline: Trial::new(Status::Failed, "1 test fails"),
        nothing_fails: false,
        change: None,
        suspects: Default::default(),
        missing: None,
        notes: Vec::new(),
    }
}

struct WordTrials(Guard);

fn words(patch: &Patch) -> String {
    patch.files.values().filter_map(|change| change.after.as_ref()).map(|file| decode(&file.bytes)).collect()
}

async fn trial_for(word: &str, subject: Subject<'_>) -> Result<Trial> {
    tokio::time::sleep(Duration::from_secs(1)).await;
    Ok(Trial::new(if words(subject.patch).contains(word) { Status::Passed } else { Status::Failed }, word))
}

#[async_trait(?Send)]
impl Trials for WordTrials {
    fn guard(&self) -> &Guard {
        &self.0
    }

    fn width(&self) -> usize {
        2
    }

    fn picks_first(&self) -> bool {
        false
    }

    fn attack_path(&self, stem: &str, _: Option<&str>) -> String {
        format!("tests/test_{stem}.py")
    }

    async fn try_candidate(&self, subject: Subject<'_>, _: &Live) -> Result<Trial> {
        trial_for("fixed", subject).await
    }

    async fn try_suite(&self, subject: Subject<'_>, _: &Live) -> Result<Trial> {
        trial_for("fixed", subject).await
    }

    async fn try_own_command(&self, subject: Subject<'_>, _: &Live) -> Result<Trial> {
        trial_for("fixed", subject).await
    }

    async fn try_attack(&self, subject: Subject<'_>, attack: &Patch, _: &Live) -> Result<Trial> {
        trial_for(words(attack).trim_start_matches("needs "), subject).await
    }

    /// A patch with the word `lucky` passes only the quick runs.
    async fn closing_trial(
        &self,
        subject: Subject<'_>,
        _: Option<&Attack>,
        _: &Live,
    ) -> Result<ClosingResult> {
        Ok(match trial_for("lucky", subject).await?.status {
            Status::Passed => ClosingResult::Failed(Trial::new(Status::Failed, "it was luck")),
            _ => ClosingResult::Passed {
                trial: Trial::new(Status::Passed, "fixed"),
                control_runs: 4,
                was_as_typed: true,
            },
        })
    }

    async fn try_attack_once(&self, subject: Subject<'_>, attack: &Patch, live: &Live) -> Result<Trial> {
        self.try_attack(subject, attack, live).await
    }

    async fn is_noticed(&self, mutant: &Patch) -> Result<bool> {
        Ok(!words(mutant).contains("fixed"))
    }

    async fn failing_old_tests(&self, _: &Patch) -> Result<Trial> {
        Err(Problem::new("these trials have no change under review"))
    }

    async fn try_old_tests(
        &self,
        _: Subject<'_>,
        _: &Patch,
        _: &[Vec<String>],
        _: &Live,
    ) -> Result<Vec<Trial>> {
        Err(Problem::new("these trials have no change under review"))
    }

    async fn screen(&self, patch: &Patch, _: &[Patch]) -> Result<bool> {
        Ok(words(patch).contains("fixed"))
    }

    async fn new_findings(&self, _: &Patch, _: &Trial, _: &Trial) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    async fn try_canaries(&self, _: Subject<'_>, _: &str) -> Result<Canaries> {
        Ok(Canaries::Behave)
    }

    async fn check_sources_are_run(&self, _: &[String]) -> Result<()> {
        Ok(())
    }

    async fn lease<'a>(&'a self, _: &Patch) -> Result<Lease<'a>> {
        Err(Problem::new("these trials have no trees"))
    }

    async fn agent_copy(&self) -> Result<AgentCopy> {
        Err(Problem::new("these trials have no trees"))
    }
}
