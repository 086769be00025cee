//! Wires a debate to the screen, or to plain lines.

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use super::console::{complain, print, say};
use super::options::Options;
use super::output_mode::{OutputMode, ResultFormat};
use super::spec;
use super::workplace::Workplace;
use crate::engine::{self, DebateSpec, Handle, Start};
use crate::problem::{Attempt, Problem, Result};
use crate::record::{AcceptAs, AttackState, Command, Event, Outcome, Record};
use crate::store::Journal;
use crate::{patch, protocol, report, tui};

/// The outcome is `fixed`, but `--apply` could not write it.
const NOT_APPLIED: u8 = 1;

pub fn runtime() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().cannot(|| "start")
}

pub async fn begin(
    place: &Workplace,
    complaint: Option<String>,
    options: &Options,
    output_mode: OutputMode,
) -> Result<u8> {
    hold(
        place,
        spec::of_new_debate(place, complaint, options, matches!(output_mode, OutputMode::Screen))?,
        output_mode,
    )
    .await
}

/// Runs the debate to its end, reports it, and returns the exit status.
pub async fn hold(place: &Workplace, spec: DebateSpec, output_mode: OutputMode) -> Result<u8> {
    let past = if let Start::Resume(folder) = &spec.start { Journal::events(folder)? } else { Vec::new() };
    let past_events = past.len();
    let before = past.iter().collect::<Record>();
    let settings = spec.settings.clone();
    protocol::named(&settings.protocol)?;
    let Handle { events, commands, thread } = engine::start(spec, protocol::named)?;
    let watched = match &output_mode {
        OutputMode::Screen => tui::show(&settings, tui::ScreenMode::Debate, events, commands)
            .await
            .map(|record| (record, Vec::new())),
        OutputMode::Lines { apply, .. } => follow(events, past_events, commands, apply.clone()).await,
    };
    thread.join().await?;
    place.history.storage().share_equal_files();
    let (record, declined) = watched?;
    let outcome = record.verdict.as_ref().map_or(Outcome::Stopped, |verdict| verdict.outcome);

    print_result(&record, &output_mode)?;
    if record.plan.is_some() {
        return Ok(outcome.exit_code());
    }
    say(report::summary(&record));
    let was_over = before.verdict.is_some_and(|verdict| verdict.outcome != Outcome::Stopped);
    if was_over && before.turns.len() == record.turns.len() {
        say("This debate was over, so no seat was asked. To try other seats or words, start a new one.");
    }
    match (&record.accepted, record.leader()) {
        _ if place.is_throwaway => {
            say("The demo's repo is gone again. Start `rdebate` in one of your own that has a failing test.")
        }
        (Some(accepted), _) => say(report::acceptance(accepted)),
        (None, Some(leader)) if declined.is_empty() => {
            let choice =
                if outcome == Outcome::Fixed { String::new() } else { format!(" --candidate {}", leader.id) };
            say(format_args!(
                "Your files are unchanged. To write {}: rdebate apply {}{choice}",
                leader.id, record.id
            ));
        }
        (None, _) => {}
    }
    if record.review.is_some() {
        suggest_next_steps(&record);
    }
    for problem in &declined {
        complain(problem);
    }
    Ok(if declined.is_empty() { outcome.exit_code() } else { NOT_APPLIED })
}

fn print_result(record: &Record, output_mode: &OutputMode) -> Result<()> {
    let format = match output_mode {
        OutputMode::Lines { format, .. } => Some(*format),
        OutputMode::Screen => None,
    };
    if let Some(format) = format.filter(|format| *format != ResultFormat::Text) {
        return print(format.render(record).as_bytes());
    }
    let lists = report::lists(record);
    if record.review.is_some() {
        print(lists.as_bytes())?;
        if !lists.is_empty() {
            say("");
        }
        return Ok(());
    }
    if let (Some(_), Some(leader)) = (format, record.leader()) {
        print(&patch::git_diff(&leader.patch))?;
    }
    // A debate's standard output is its patch alone, for `git apply`.
    if !lists.is_empty() {
        say(lists);
    }
    Ok(())
}

fn suggest_next_steps(record: &Record) {
    let raised = report::raised(record);
    let id = &record.id;
    if let Some(open) = raised.iter().find(|attack| attack.state == AttackState::Open) {
        say(format_args!("  To run one again:  rdebate rerun {id} {}", open.id));
        say(format_args!("  To rule on them:   rdebate resume {id}"));
    }
    let has_new_test = record.tests_to_keep().iter().any(|attack| record.is_exposed_by(attack));
    if has_new_test && record.leader().is_none() && record.accepted.is_none() {
        say(format_args!("  To keep the tests: rdebate apply {id} --keep-attacks"));
    }
}

/// Prints progress until the debate is over. Also returns why an accept was declined, if it was.
async fn follow(
    mut events: UnboundedReceiver<Event>,
    mut past_events: usize,
    commands: UnboundedSender<Command>,
    mut apply: Option<AcceptAs>,
) -> Result<(Record, Vec<Problem>)> {
    let listen = |kind| signal(kind).cannot(|| "listen for signals");
    let mut interrupt = listen(SignalKind::interrupt())?;
    let mut terminate = listen(SignalKind::terminate())?;
    let mut hangup = listen(SignalKind::hangup())?;
    let mut record = Record::default();
    let mut declined = Vec::new();
    let mut commands = Some(commands);

    loop {
        let event = tokio::select! {
            event = events.recv() => Some(event),
            _ = interrupt.recv() => None,
            _ = terminate.recv() => None,
            _ = hangup.recv() => None,
        };
        let event = match event {
            Some(Some(event)) => event,
            Some(None) => return Ok((record, declined)),
            // A closed channel cancels whatever is under way.
            None => {
                commands = None;
                apply = None;
                continue;
            }
        };
        record.apply(&event);
        // A resumed debate first repeats its stored events, which are not printed again.
        if past_events > 0 {
            past_events -= 1;
            continue;
        }
        if let Some(line) = report::progress(&event, &record) {
            say(line);
        }
        match (event, &commands) {
            (Event::Concluded(verdict), Some(sender)) => {
                match (verdict.outcome, verdict.leader, apply.take()) {
                    (Outcome::Fixed, Some(candidate), Some(how)) => {
                        _ = sender.send(Command::Accept { candidate, how })
                    }
                    _ => commands = None,
                }
            }
            (Event::Accepted(_), _) => commands = None,
            (Event::Declined { problem }, _) => {
                declined.push(problem);
                commands = None;
            }
            _ => {}
        }
    }
}
