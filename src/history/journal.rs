//! A debate's events on disk: JSON Lines, only ever appended to. The first line gives the format.

use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::problem::{Attempt, Problem, Result};
use crate::record::{Event, Record};
use crate::repo::Blobs;

const FORMAT: u32 = 1;
const FILE: &str = "journal.jsonl";

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Line<T> {
    /// Milliseconds since 1970.
    at: i64,
    #[serde(flatten)]
    content: T,
}

pub struct Journal {
    path: PathBuf,
    file: fs::File,
    blobs: Blobs,
}

impl Journal {
    pub fn create(folder: &Path) -> Result<Self> {
        let journal = Self::appending(folder, true)?;
        journal.write(Header { format: FORMAT })?;
        Ok(journal)
    }

    /// The journal in `folder`, ready for more events, and the record of those so far.
    pub fn open(folder: &Path) -> Result<(Self, Record)> {
        let journal = Self::appending(folder, false)?;
        let bytes = fs::read(&journal.path).cannot(|| format!("read {}", journal.path.display()))?;
        let mut lines = bytes.split(|byte| *byte == b'\n').enumerate();
        let damaged = |index: usize, error: serde_json::Error| {
            Problem::new(format!("line {} of {} is damaged: {error}", index + 1, journal.path.display()))
                .hint("restore the file from a backup, or hold the debate again")
        };
        let first = lines.next().unwrap_or_default().1;
        if serde_json::from_slice::<Header>(first).map_err(|error| damaged(0, error))?.format > FORMAT {
            return Err(Problem::new(format!("{} is from a newer rdebate", journal.path.display()))
                .hint("update rdebate"));
        }
        let mut record = Record::default();
        for (index, line) in lines {
            match serde_json::from_slice::<Line<Event>>(line) {
                Ok(Line { content: mut event, .. }) => {
                    event.patches_mut().into_iter().try_for_each(|patch| journal.blobs.fill(patch))?;
                    record.apply(&event);
                }
                // A blank line, or one that a kill cut short.
                Err(error) if error.is_eof() => {}
                Err(error) => return Err(damaged(index, error)),
            }
        }
        if !bytes.ends_with(b"\n") {
            (&journal.file).write_all(b"\n").cannot(|| format!("write {}", journal.path.display()))?;
        }
        Ok((journal, record))
    }

    /// When the debate in `folder` began, if it has a journal.
    pub fn begun(folder: &Path) -> Option<i64> {
        let first = BufReader::new(fs::File::open(folder.join(FILE)).ok()?).lines().next()?.ok()?;
        Some(serde_json::from_str::<Line<Header>>(&first).map_or(0, |line| line.at))
    }

    pub fn append(&self, event: &Event) -> Result<()> {
        if !event.is_stored() {
            return Ok(());
        }
        event.clone().patches_mut().into_iter().try_for_each(|patch| self.blobs.save(patch))?;
        self.write(event)
    }

    fn appending(folder: &Path, is_new: bool) -> Result<Self> {
        let path = folder.join(FILE);
        let file = OpenOptions::new().append(true).create_new(is_new).open(&path);
        Ok(Self {
            file: file.cannot(|| format!("open {}", path.display()))?,
            path,
            blobs: Blobs(folder.join("blobs")),
        })
    }

    fn write(&self, content: impl Serialize) -> Result<()> {
        let line = serde_json::to_vec(&Line { at: jiff::Timestamp::now().as_millisecond(), content });
        // One write a line, so that a reader or a second writer never sees two lines mixed.
        let written = line
            .map_err(io::Error::from)
            .and_then(|line| (&self.file).write_all(&[&line[..], b"\n"].concat()));
        written
            .cannot(|| format!("write {}", self.path.display()))
            .map_err(|problem| problem.hint("free some disk space"))
    }
}
