//! What the user has ruled on a repo's differences, so that the same one is not raised again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::limits::KEPT_RULINGS;
use crate::problem::Result;
use crate::record::{Arbiter, DifferenceRuling, Record, RememberedRuling};

const FORMAT: u32 = 1;

pub struct RepoRulings(PathBuf);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct RulingsFile {
    /// The oldest ruling comes first.
    rulings: Vec<RememberedRuling>,
}

impl RepoRulings {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("rulings.json"))
    }

    pub fn all(&self) -> Result<Vec<RememberedRuling>> {
        Ok(stored::read::<RulingsFile>(&self.0, FORMAT)?.rulings)
    }

    /// Each of the user's rulings takes the place of any earlier one on that difference. One that only tells two
    /// candidates apart says nothing about the repo.
    pub(super) fn learn(&self, record: &Record) -> Result<()> {
        let mut ruled = record.differences();
        ruled.retain(|(attack, _)| attack.ruled_by == Some(Arbiter::User) && attack.rival.is_none());
        if ruled.is_empty() {
            return Ok(());
        }
        stored::update(&self.0, FORMAT, |RulingsFile { rulings }| {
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
            Ok(())
        })
    }
}

#[test]
fn a_file_of_format_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rulings.json"), include_str!("../../tests/samples/rulings-1.json"))
        .unwrap();
    let [only] = &RepoRulings::in_folder(folder.path()).all().unwrap()[..] else { panic!("not one ruling") };
    assert_eq!(only.examples[0].to_string(), "pages(0, 10)  was 0  now 1");
    assert_eq!((&*only.path, only.ruling), ("pages.py", DifferenceRuling::Meant));
}
