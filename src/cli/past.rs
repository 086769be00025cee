//! `log`, `show`, `watch` and `replay`: debates read from their journals.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::mpsc::{self, UnboundedSender};

use super::console::{print, print_json, say};
use super::output_mode::{OutputMode, ResultFormat, screen_if_possible};
use super::workplace::here;
use crate::config::{Settings, SettingsLayer};
use crate::problem::{Problem, Result};
use crate::record::{Event, Record};
use crate::report::{self, LogEntry};
use crate::store::{History, Journal, LiveReader};
use crate::tui::{self, ScreenMode};

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

pub fn log(history: &History, json: bool, most: usize) -> Result<u8> {
    let entry = |(began, id): (i64, String)| {
        let folder = history.folder_of(&id);
        LogEntry { is_running: Journal::is_claimed(&folder), record: Journal::record(&folder), began, id }
    };
    let all = history.debates();
    let left_out = all.len().saturating_sub(most);
    let entries: Vec<_> = all.into_iter().take(most).map(entry).collect();
    if json {
        print_json(&entries.iter().map(LogEntry::json).collect())?;
    } else if entries.is_empty() && left_out == 0 {
        say("No debate has been held in this repo. Start one with `rdebate`.");
    } else {
        print(entries.iter().map(|entry| entry.line() + "\n").collect::<String>().as_bytes())?;
    }
    if left_out > 0 {
        say(format_args!("and {left_out} older; to see them: rdebate log -n {}", most + left_out));
    }
    Ok(0)
}

/// The folder of a debate of this repo, or any debate's by its path, which needs no repo.
fn find(name: &str) -> Result<PathBuf> {
    match Path::new(name) {
        folder if name.contains('/') && Journal::begun(folder).is_some() => Ok(folder.into()),
        _ if name.contains('/') => Err(Problem::new(format!("{name} holds no debate"))
            .hint("give the folder that has its journal.jsonl")),
        _ => here()?.history.find(name),
    }
}

pub fn show(name: &str, format: ResultFormat) -> Result<u8> {
    let record = Journal::record(&find(name)?)?;
    if format == ResultFormat::Sarif && record.review.is_none() {
        return Err(Problem::new(format!("debate {} is no review, and only a review has SARIF", record.id))
            .hint("`rdebate log` lists the reviews, and `rdebate review --sarif` holds one"));
    }
    print(format.render(&record).as_bytes())?;
    Ok(0)
}

/// Watches or replays a debate, on the screen if there can be one.
pub async fn follow(name: &str, mode: ScreenMode) -> Result<u8> {
    let folder = find(name)?;
    let follows = mode == ScreenMode::Watch;
    if !matches!(screen_if_possible(), OutputMode::Screen) {
        return narrate(&folder, follows).await;
    }
    let settings = Settings::load(None, SettingsLayer::default())?;
    let (event_sender, events) = mpsc::unbounded_channel();
    let (commands, _) = mpsc::unbounded_channel();
    tokio::try_join!(feed(&folder, event_sender, follows), tui::show(&settings, mode, events, commands))
        .map(|_| 0)
}

/// Prints a debate's progress. With `follows`, goes on until it has a verdict or is no longer running.
async fn narrate(folder: &Path, follows: bool) -> Result<u8> {
    let (event_sender, mut events) = mpsc::unbounded_channel();
    let mut record = Record::default();
    let printing = async {
        while let Some(event) = events.recv().await {
            record.apply(&event);
            if let Some(line) = report::progress(&event, &record) {
                print(format!("{line}\n").as_bytes())?;
            }
            if record.verdict.is_some() && events.is_empty() {
                break;
            }
        }
        events.close();
        Ok(())
    };
    tokio::try_join!(feed(folder, event_sender, follows), printing)?;
    print(format!("{}\n", report::summary(&record)).as_bytes())?;
    Ok(0)
}

/// Sends a journal's events. With `follows`, also those that come while its debate runs.
async fn feed(folder: &Path, events: UnboundedSender<Event>, follows: bool) -> Result<()> {
    let mut reader = LiveReader::open(folder)?;
    loop {
        let is_running = follows && Journal::is_claimed(folder);
        for event in reader.new_events()? {
            _ = events.send(event);
        }
        if !is_running || tokio::time::timeout(WATCH_INTERVAL, events.closed()).await.is_ok() {
            return Ok(());
        }
    }
}
