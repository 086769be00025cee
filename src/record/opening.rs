//! What is settled before the first turn: the case, the terms, the ratings and the suspects.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ability::Ability;
use super::confinement::Confinement;
use super::evidence::Severity;
use super::files::Patch;
use super::job::Role;
use super::seats::SeatInfo;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    pub repo: PathBuf,
    /// `None` before the first commit.
    pub head: Option<String>,
    /// How many files of the snapshot differ from `head`.
    pub uncommitted_files: usize,
    /// The user's own words, if any.
    pub complaint: Option<String>,
    pub test_command: String,
    /// Where it runs, from the repo's root; empty for the root itself.
    pub test_dir: String,
    pub protocol: String,
    pub rounds: u32,
    /// Whether a fix takes a skeptic's look at the patch, as it does under a protocol that attacks.
    #[serde(default)]
    pub needs_skeptic: bool,
    pub seed: u64,
    pub seats: Vec<SeatInfo>,
    /// Every seat that discovery found or the configuration names, seated or not.
    #[serde(default)]
    pub offers: Vec<String>,
    pub sandbox: Confinement,
    pub terms: Terms,
}

/// The rest of the settings that a resumed debate keeps, as the user gave them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Empty if the seats were discovered.
    pub seats: Vec<String>,
    pub judge: Option<String>,
    #[serde(default)]
    pub judges: Vec<String>,
    #[serde(default)]
    pub judge_votes: Option<u32>,
    #[serde(default)]
    pub local_only: bool,
    pub failing: Vec<String>,
    /// In seconds.
    pub test_timeout: Option<f64>,
    pub allow_edit: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
    /// The ports that were open. A resumed debate has those that are open by then.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<u16>,
    /// In US dollars.
    pub budget: f64,
    pub max_tokens: Option<u64>,
    /// They become candidates only once the baseline is known.
    pub has_patch_files: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_attack_files: bool,
}

impl Terms {
    /// Whether the user has handed in a patch or a test.
    pub fn has_diffs(&self) -> bool {
        self.has_patch_files || self.has_attack_files
    }
}

/// A model's ability in one role, in the language of the case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    pub name: String,
    pub role: Role,
    pub ability: Ability,
}

impl Rating {
    pub fn find(all: &[Self], name: &str, role: Role) -> Ability {
        let found = all.iter().find(|each| each.name == name && each.role == role);
        found.map(|each| each.ability).unwrap_or_default()
    }
}

/// A function or table that may hold the fault.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Suspect {
    pub path: String,
    pub line: usize,
    pub name: String,
}

impl std::fmt::Display for Suspect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}  {}:{}", self.name, self.path, self.line)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// Seats see it first.
    Pinned,
    /// Seats see it only if they look it up.
    Dropped,
}

/// What the user can change before a debate begins.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Empty if none was found.
    pub test_command: String,
    /// Empty for all that fail.
    pub failing: Vec<String>,
    pub complaint: Option<String>,
    /// Empty leaves them to discovery.
    pub seats: Vec<String>,
    #[serde(default)]
    pub protocol: String,
    pub budget: f64,
}

/// A change under review. The snapshot has it already, and candidates are fixes on top of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// Such as "uncommitted work", "main.." or the name of a patch file.
    pub title: String,
    /// The patch that leads to the snapshot.
    pub change: Patch,
    /// The messages of its commits, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<String>,
    #[serde(default)]
    pub terms: ReviewTerms,
}

/// What makes a review `faulty`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewTerms {
    /// Whether the change is meant to keep all behaviour, so that any difference is a fault.
    pub is_refactor: bool,
    /// The least grade of a finding that counts.
    pub fail_on: Severity,
}

impl Default for ReviewTerms {
    fn default() -> Self {
        Self { is_refactor: false, fail_on: Severity::Low }
    }
}
