//! What rdebate keeps on disk for each repo.

mod journal;

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

pub use journal::Journal;

use crate::problem::{Attempt, Problem, Result};
use crate::record::sha256;
use crate::repo::{Accepts, Repo};

/// One repo's debates and accepts.
#[derive(Clone)]
pub struct History {
    pub repo: Repo,
    pub folder: PathBuf,
}

impl History {
    pub fn of(repo: &Repo, data_folder: &Path) -> Self {
        let name = repo.root.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        let hash = sha256(repo.root.as_os_str().as_encoded_bytes());
        Self { repo: repo.clone(), folder: data_folder.join("repos").join(format!("{name}-{}", &hash[..12])) }
    }

    pub fn accepts(&self) -> Accepts {
        Accepts { repo: self.repo.clone(), folder: self.folder.join("accepts") }
    }

    /// A new debate's id and folder, which only the user can read.
    pub fn begin(&self) -> Result<(String, PathBuf)> {
        let now = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let id = format!("{now}-{:04x}", fastrand::u16(..));
        let folder = self.folder.join("debates").join(&id);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.cannot(|| format!("make {}", folder.display())).map_err(|problem| {
            problem.hint("make that folder writable, or set XDG_DATA_HOME to one that is")
        })?;
        Ok((id, folder))
    }

    /// The folder of the debate whose id begins or ends with `name`; `last` is the newest.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        let debates = self.folder.join("debates");
        let entries = fs::read_dir(&debates).into_iter().flatten().flatten();
        let mut dated: Vec<_> = entries
            .filter_map(|entry| Some((Journal::begun(&entry.path())?, entry.file_name().into_string().ok()?)))
            .collect();
        dated.sort_by(|a, b| b.cmp(a));
        let ids: Vec<_> = dated.into_iter().map(|(_, id)| id).collect();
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
            [id] => Ok(debates.join(id)),
            [] => Err(Problem::new(format!("this repo has no debate `{name}`")).hint(hint)),
            _ => Err(Problem::new(format!("`{name}` fits {} debates", matches.len())).hint(hint)),
        }
    }
}
