//! What the stop hook has seen and said in each of an agent's conversations.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::make_private;
use crate::problem::{Attempt, Result};
use crate::record::sha256;
use crate::repo::write_whole;

const KEPT_CONVERSATIONS: usize = 50;

pub struct HookMemory(PathBuf);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HookVisit {
    /// The fingerprint of the work that was last reviewed.
    pub reviewed: String,
    /// How often each finding has sent the agent back, by a hash of what it is about.
    pub blocks: BTreeMap<String, usize>,
}

impl HookMemory {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("hook"))
    }

    /// A file that cannot be read only costs a review.
    pub fn recall(&self, conversation: &str) -> HookVisit {
        serde_json::from_slice(&fs::read(self.file(conversation)).unwrap_or_default()).unwrap_or_default()
    }

    pub fn keep(&self, conversation: &str, visit: &HookVisit) -> Result<()> {
        make_private(&self.0)?;
        let path = self.file(conversation);
        write_whole(&path, &serde_json::to_vec(visit).unwrap_or_default())
            .cannot(|| format!("write {}", path.display()))?;
        let mut files: Vec<_> = fs::read_dir(&self.0).into_iter().flatten().flatten().collect();
        files.sort_by_cached_key(|file| file.metadata().and_then(|file| file.modified()).ok());
        files.iter().rev().skip(KEPT_CONVERSATIONS).for_each(|file| _ = fs::remove_file(file.path()));
        Ok(())
    }

    fn file(&self, conversation: &str) -> PathBuf {
        self.0.join(format!("{}.json", &sha256(conversation.as_bytes())[..16]))
    }
}
