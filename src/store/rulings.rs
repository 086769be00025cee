//! What the user has ruled on a repo's differences, so that the same one is not raised again.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::limits::KEPT_RULINGS;
use crate::problem::{Attempt, Result};
use crate::record::{Arbiter, DifferenceRuling, Record, RememberedRuling};
use crate::repo::write_whole;

const FORMAT: u32 = 1;

pub struct RepoRulings(PathBuf);

#[derive(Default, Serialize, Deserialize)]
struct RulingsFile {
    format: u32,
    /// The oldest ruling comes first.
    rulings: Vec<RememberedRuling>,
}

impl RepoRulings {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("rulings.json"))
    }

    pub fn all(&self) -> Result<Vec<RememberedRuling>> {
        let place = || self.0.display().to_string();
        let file: Option<RulingsFile> = match fs::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => stored::parse(&bytes.cannot(|| format!("read {}", place()))?, FORMAT, place)?,
        };
        Ok(file.unwrap_or_default().rulings)
    }

    /// Each of the user's rulings takes the place of any earlier one on that difference. One that only tells two
    /// candidates apart says nothing about the repo.
    pub(super) fn learn(&self, record: &Record) -> Result<()> {
        let mut ruled = record.differences();
        ruled.retain(|(attack, _)| attack.ruled_by == Some(Arbiter::User) && attack.rival.is_none());
        if ruled.is_empty() {
            return Ok(());
        }
        // Another rdebate may be at work in the same repo. Some file systems have no locks.
        let lock = fs::File::create(self.0.with_extension("lock"));
        if let Ok(lock) = &lock {
            _ = lock.lock();
        }
        let mut rulings = self.all()?;
        for (attack, difference) in ruled {
            rulings.retain(|earlier| !earlier.covers(difference));
            if attack.ruling() != DifferenceRuling::Open {
                let path = difference.place.path.clone();
                rulings.push(RememberedRuling {
                    path,
                    examples: difference.examples(),
                    ruling: attack.ruling(),
                });
            }
        }
        rulings.drain(..rulings.len().saturating_sub(KEPT_RULINGS));
        let text = format!("{:#}\n", serde_json::json!(RulingsFile { format: FORMAT, rulings }));
        write_whole(&self.0, text.as_bytes()).cannot(|| format!("write {}", self.0.display()))
    }
}

#[test]
fn a_file_of_format_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("rulings.json"), include_str!("../../tests/samples/rulings-1.json"))
        .unwrap();
    let [only] = &RepoRulings::in_folder(folder.path()).all().unwrap()[..] else { panic!("not one ruling") };
    assert_eq!(only.examples[0].to_string(), "pages(0, 10)  was 0  now 1");
    assert_eq!((&*only.path, only.ruling), ("pages.py", DifferenceRuling::Meant));
}
