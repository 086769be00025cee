//! A debate's events on disk: JSON Lines, only ever appended to. The first line gives the format.

use std::fs::{self, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::contents::SHARED_MARK;
use super::migration::Migration;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Event, Record};
use crate::repo::Blobs;

/// `migration` brings the events of older formats up to this one as they are read.
const FORMAT: u32 = 3;
const FILE: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct JournalLine<T> {
    /// Milliseconds since 1970.
    at: i64,
    #[serde(flatten)]
    content: T,
}

pub struct Journal {
    path: PathBuf,
    file: fs::File,
    blobs: Blobs,
    /// The debate's folder under a shared lock, which keeps `rdebate prune` away while the journal is open.
    _folder: fs::File,
}

impl Journal {
    pub fn create(folder: &Path) -> Result<Self> {
        let journal = Self::appending(folder, true)?;
        journal.write(Header { format: FORMAT })?;
        Ok(journal)
    }

    /// The journal in `folder`, ready for more events.
    pub fn open(folder: &Path) -> Result<Self> {
        let journal = Self::appending(folder, false)?;
        // Ends a line that a kill cut short.
        (&journal.file).write_all(b"\n").cannot(|| format!("write {}", journal.path.display()))?;
        Ok(journal)
    }

    pub fn events(folder: &Path) -> Result<Vec<Event>> {
        JournalReader::open(folder)?.new_events()
    }

    /// Each with its time, in milliseconds since 1970.
    pub fn timed_events(folder: &Path) -> Result<Vec<(i64, Event)>> {
        JournalReader::open(folder)?.new_timed_events()
    }

    pub fn record(folder: &Path) -> Result<Record> {
        Ok(Self::events(folder)?.iter().collect())
    }

    /// When the debate in `folder` began, if it has a journal.
    pub fn begun(folder: &Path) -> Option<i64> {
        let first = BufReader::new(fs::File::open(folder.join(FILE)).ok()?).lines().next()?.ok()?;
        Some(serde_json::from_str::<JournalLine<Header>>(&first).map_or(0, |line| line.at))
    }

    pub(super) fn last_written(folder: &Path) -> Option<SystemTime> {
        fs::metadata(folder.join(FILE)).and_then(|file| file.modified()).ok()
    }

    /// Marks the debate as running until [`Self::release`], or the end of this process.
    pub fn claim(&self) -> Result<()> {
        match self.file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Problem::new("that debate is still running")
                .hint("follow it with `rdebate watch`, or end it first")),
            // Some network file systems have no locks.
            _ => Ok(()),
        }
    }

    pub fn release(&self) {
        _ = self.file.unlock();
    }

    pub fn is_claimed(folder: &Path) -> bool {
        let file = fs::File::open(folder.join(FILE));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn append(&self, event: &Event) -> Result<()> {
        if !event.is_stored() {
            return Ok(());
        }
        event.clone().patches_mut().into_iter().try_for_each(|patch| self.blobs.save(patch))?;
        self.write(event)
    }

    fn appending(folder: &Path, is_new: bool) -> Result<Self> {
        let locked = fs::File::open(folder).cannot(|| format!("open {}", folder.display()))?;
        // Some network file systems have no locks.
        _ = locked.lock_shared();
        // The debate may now gain files.
        _ = fs::remove_file(folder.join(SHARED_MARK));
        let path = folder.join(FILE);
        let file = OpenOptions::new().append(true).create_new(is_new).open(&path);
        let file = file.cannot(|| format!("open {}", path.display()))?;
        Ok(Self { file, path, blobs: Blobs::in_folder(folder), _folder: locked })
    }

    fn write(&self, content: impl Serialize) -> Result<()> {
        let line = serde_json::to_vec(&JournalLine { at: jiff::Timestamp::now().as_millisecond(), content });
        // One write a line, so that a reader or a second writer never sees two lines mixed.
        let written = line
            .map_err(io::Error::from)
            .and_then(|line| (&self.file).write_all(&[&line[..], b"\n"].concat()));
        written
            .cannot(|| format!("write {}", self.path.display()))
            .map_err(|problem| problem.hint("free some disk space"))
    }
}

/// Reads a journal that may still be growing.
pub(super) struct JournalReader {
    path: PathBuf,
    file: BufReader<fs::File>,
    blobs: Blobs,
    lines_read: usize,
    /// A journal that was begun in an older format has this.
    migration: Option<Migration>,
}

impl JournalReader {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let file = fs::File::open(&path).cannot(|| format!("open {}", path.display()))?;
        Ok(Self {
            path,
            file: BufReader::new(file),
            blobs: Blobs::in_folder(folder),
            lines_read: 0,
            migration: None,
        })
    }

    /// Those written since the last call.
    pub fn new_events(&mut self) -> Result<Vec<Event>> {
        Ok(self.new_timed_events()?.into_iter().map(|(_, event)| event).collect())
    }

    fn new_timed_events(&mut self) -> Result<Vec<(i64, Event)>> {
        let mut events = Vec::new();
        while let Some(line) =
            whole_line(&mut self.file).cannot(|| format!("read {}", self.path.display()))?
        {
            self.lines_read += 1;
            if self.lines_read == 1 {
                self.read_header(&line)?;
                continue;
            }
            match self.parse(line.trim_ascii_end()) {
                Ok(JournalLine { at, content: mut event }) => {
                    event.patches_mut().into_iter().try_for_each(|patch| self.blobs.fill(patch))?;
                    events.push((at, event));
                }
                // A blank line, or one that a kill cut short.
                Err(error) if error.is_eof() => {}
                Err(error) => return Err(self.damaged(&error)),
            }
        }
        Ok(events)
    }

    fn read_header(&mut self, line: &[u8]) -> Result<()> {
        let Header { format } = serde_json::from_slice(line).map_err(|error| self.damaged(&error))?;
        if format > FORMAT {
            return Err(Problem::new(format!("{} is from a newer rdebate", self.path.display()))
                .hint("update rdebate"));
        }
        self.migration = (format < FORMAT).then(Migration::default);
        Ok(())
    }

    fn parse(&mut self, line: &[u8]) -> serde_json::Result<JournalLine<Event>> {
        let Some(migration) = &mut self.migration else { return serde_json::from_slice(line) };
        let mut event = serde_json::from_slice(line)?;
        migration.upgrade(&mut event);
        serde_json::from_value(event)
    }

    fn damaged(&self, error: &serde_json::Error) -> Problem {
        Problem::new(format!("line {} of {} is damaged: {error}", self.lines_read, self.path.display()))
            .hint("restore the file from a backup, or hold the debate again")
    }
}

/// The next line of a file that may still be growing, once its end is there.
pub(super) fn whole_line(file: &mut BufReader<fs::File>) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let length = file.read_until(b'\n', &mut line)?;
    if line.ends_with(b"\n") {
        return Ok(Some(line));
    }
    file.seek_relative(-(length as i64))?;
    Ok(None)
}
