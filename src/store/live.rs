//! The streamed text of a running debate, for `rdebate watch`. The journal has it only once a turn or trial has
//! ended, so it lies beside the journal until then. A debate can do without it, and no failure here is an error.

use std::fs;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::{JournalReader, whole_line};
use crate::problem::Result;
use crate::record::Event;
use crate::repo::Blobs;

const FOLDER: &str = "live";
const FILE: &str = "events.jsonl";
/// Past this, a watcher sees each reply and output when it ends.
const MOST_BYTES: usize = 64 << 20;

#[derive(Serialize, Deserialize)]
struct LiveLine {
    /// How many events of the journal come before it.
    after: usize,
    event: Event,
}

/// Dropping this removes what it has written.
pub struct LiveWriter {
    folder: PathBuf,
    file: fs::File,
    stored_events: usize,
    bytes: usize,
}

impl LiveWriter {
    /// The journal of the debate in `debate_folder` has `stored_events` so far.
    pub fn create(debate_folder: &Path, stored_events: usize) -> Option<Self> {
        let folder = debate_folder.join(FOLDER);
        let file = fs::create_dir_all(&folder).and_then(|()| fs::File::create(folder.join(FILE))).ok()?;
        Some(Self { folder, file, stored_events, bytes: 0 })
    }

    /// Takes every event, after the journal has.
    pub fn pass_on(&mut self, event: &Event) {
        if event.is_stored() {
            self.stored_events += 1;
        } else if self.bytes < MOST_BYTES {
            let mut line = LiveLine { after: self.stored_events, event: event.clone() };
            for patch in line.event.patches_mut() {
                _ = Blobs::in_folder(&self.folder).save(patch);
            }
            let text = serde_json::to_string(&line).unwrap_or_default() + "\n";
            self.bytes += text.len();
            _ = self.file.write_all(text.as_bytes());
        }
    }
}

impl Drop for LiveWriter {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.folder);
    }
}

/// Reads a debate's journal, with the streamed text in its place among the events.
pub struct LiveReader {
    journal: JournalReader,
    folder: PathBuf,
    file: Option<BufReader<fs::File>>,
    stored_events: usize,
}

impl LiveReader {
    pub fn open(debate_folder: &Path) -> Result<Self> {
        let journal = JournalReader::open(debate_folder)?;
        Ok(Self { journal, folder: debate_folder.join(FOLDER), file: None, stored_events: 0 })
    }

    /// Those written since the last call.
    pub fn new_events(&mut self) -> Result<Vec<Event>> {
        // The journal is read second, so that it has all that comes before these lines.
        let mut lines = self.new_lines().into_iter().peekable();
        let mut events = Vec::new();
        for stored in self.journal.new_events()? {
            while let Some(line) = lines.next_if(|line| line.after <= self.stored_events) {
                events.push(line.event);
            }
            events.push(stored);
            self.stored_events += 1;
        }
        events.extend(lines.map(|line| line.event));
        Ok(events)
    }

    fn new_lines(&mut self) -> Vec<LiveLine> {
        if self.file.is_none() {
            self.file = fs::File::open(self.folder.join(FILE)).ok().map(BufReader::new);
        }
        let blobs = Blobs::in_folder(&self.folder);
        let read = |text: Vec<u8>| {
            let mut line: LiveLine = serde_json::from_slice(&text).ok()?;
            line.event.patches_mut().into_iter().try_for_each(|patch| blobs.fill(patch)).ok()?;
            Some(line)
        };
        std::iter::from_fn(|| whole_line(self.file.as_mut()?).ok()?).filter_map(read).collect()
    }
}
