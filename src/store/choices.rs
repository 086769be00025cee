//! The test command and the seats with which the user last began a debate on the screen, for the next one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::problem::Result;

const FORMAT: u32 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// Each command by the folder in which it runs, from the repo's root.
    pub test_commands: BTreeMap<String, String>,
    /// Empty leaves them to discovery.
    pub seats: Vec<String>,
}

pub struct RepoChoices(PathBuf);

impl RepoChoices {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("choices.json"))
    }

    pub fn last(&self) -> Result<Choices> {
        stored::read(&self.0, FORMAT)
    }

    pub fn update(&self, change: impl FnOnce(&mut Choices)) -> Result<()> {
        stored::update(&self.0, FORMAT, |choices| {
            change(choices);
            Ok(())
        })
    }
}

#[test]
fn a_file_of_format_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("choices.json"), include_str!("../../tests/samples/choices-1.json"))
        .unwrap();
    let last = RepoChoices::in_folder(folder.path()).last().unwrap();
    assert_eq!((&*last.test_commands["web"], &*last.seats[0]), ("npm run unit", "ollama:qwen3:8b"));
}
