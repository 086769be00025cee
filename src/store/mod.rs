//! What rdebate keeps on disk for each repo.

mod allowances;
mod choices;
mod contents;
mod hook_memory;
mod journal;
mod live;
mod migration;
mod notes;
mod ratings;
mod rulings;
mod secrets;
mod storage;
mod stored;

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub use allowances::Allowances;
pub use choices::{Choices, RepoChoices};
pub use hook_memory::{HookMemory, HookVisit};
pub use journal::Journal;
pub use live::{LiveReader, LiveWriter};
pub use notes::RepoNotes;
pub use ratings::Ratings;
pub use rulings::RepoRulings;
pub use storage::{Storage, StoredDebate};
pub use stored::parse as parse_stored;

use crate::config::Settings;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Record, sha256};
use crate::repo::{Accepts, Repo};

const REPOS: &str = "repos";
const DEBATES: &str = "debates";
const ACCEPTS: &str = "accepts";

/// One repo's debates and accepts.
#[derive(Clone)]
pub struct History {
    pub repo: Repo,
    pub folder: PathBuf,
    /// The ratings are shared by all repos.
    pub ratings: Ratings,
}

/// What is kept of a debate beside its journal.
#[derive(Clone, Copy)]
pub struct Learning {
    ratings: bool,
    notes: bool,
}

impl Learning {
    pub fn of(settings: &Settings) -> Self {
        Self { ratings: settings.ratings, notes: settings.notes }
    }
}

impl History {
    pub fn of(repo: &Repo, data_folder: &Path) -> Self {
        let name = repo.root.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        let hash = sha256(repo.root.as_os_str().as_encoded_bytes());
        let folder = data_folder.join(REPOS).join(format!("{name}-{}", &hash[..12]));
        Self { repo: repo.clone(), folder, ratings: Ratings::in_folder(data_folder) }
    }

    pub fn allowances(&self) -> Allowances {
        Allowances::in_folder(&self.folder)
    }

    pub fn choices(&self) -> RepoChoices {
        RepoChoices::in_folder(&self.folder)
    }

    /// The file in which a slow suite's baseline waits for the next debate.
    pub fn kept_baseline(&self) -> PathBuf {
        self.folder.join("baseline.json")
    }

    pub fn hook_memory(&self) -> HookMemory {
        HookMemory::in_folder(&self.folder)
    }

    pub fn notes(&self) -> RepoNotes {
        RepoNotes::in_folder(&self.folder)
    }

    pub fn rulings(&self) -> RepoRulings {
        RepoRulings::in_folder(&self.folder)
    }

    /// Updates the ratings, notes and rulings, replacing whatever was learnt from this debate before.
    pub fn learn(&self, record: &Record, learning: Learning) -> Result<()> {
        let rated = if learning.ratings { self.ratings.learn(record) } else { Ok(()) };
        let noted = if learning.notes { self.notes().learn(record) } else { Ok(()) };
        self.rulings().learn(record).and(rated).and(noted)
    }

    pub fn accepts(&self) -> Accepts {
        Accepts { repo: self.repo.clone(), folder: self.folder.join(ACCEPTS) }
    }

    pub fn storage(&self) -> Storage {
        Storage { folder: self.folder.clone() }
    }

    /// A new debate's id and folder, which only the user can read.
    pub fn begin(&self) -> Result<(String, PathBuf)> {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let id = format!("{now}-{:04x}", fastrand::u16(..));
        let folder = self.folder_of(&id);
        make_private(&folder)?;
        Ok((id, folder))
    }

    /// Each debate's start, in milliseconds since 1970, and its id. The newest comes first.
    pub fn debates(&self) -> Vec<(i64, String)> {
        let entries = fs::read_dir(self.folder.join(DEBATES)).into_iter().flatten().flatten();
        let mut dated: Vec<_> = entries
            .filter_map(|entry| Some((Journal::begun(&entry.path())?, entry.file_name().into_string().ok()?)))
            .collect();
        dated.sort_by(|a, b| b.cmp(a));
        dated
    }

    pub fn folder_of(&self, id: &str) -> PathBuf {
        self.folder.join(DEBATES).join(id)
    }

    /// The folder of the debate whose id begins or ends with `name`; `last` is the newest.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        let ids: Vec<_> = self.debates().into_iter().map(|(_, id)| id).collect();
        let matches: Vec<_> = match name {
            "last" => ids.iter().take(1).collect(),
            _ => ids
                .iter()
                .filter(|id| !name.is_empty() && (id.starts_with(name) || id.ends_with(name)))
                .collect(),
        };
        let hint = match &ids[..ids.len().min(3)] {
            [] => "no debate has been held in this repo; start one with `rdebate`".into(),
            newest => format!("the newest are {}", newest.join(", ")),
        };
        match matches[..] {
            [id] => Ok(self.folder_of(id)),
            [] => Err(Problem::new(format!("this repo has no debate `{name}`")).hint(hint)),
            _ => Err(Problem::new(format!("`{name}` fits {} debates", matches.len())).hint(hint)),
        }
    }
}

pub fn make_private(folder: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    made.cannot(|| format!("make {}", folder.display()))
        .map_err(|problem| problem.hint("make that folder writable, or set XDG_DATA_HOME to one that is"))
}
