//! Reads a file for a seat, or says why it is not shown.

use std::sync::Arc;

use bstr::ByteSlice;
use serde::Serialize;

use crate::limits::PARSED_FILE_BYTES;
use crate::record::{File, Files};
use crate::secrets::is_secret_file;

/// Why a file is not shown. prompts/look_failure.md has the words for each.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", content = "subject", rename_all = "snake_case")]
pub enum Unreadable {
    Secret {
        path: String,
    },
    Link {
        path: String,
        target: String,
    },
    TooLarge {
        path: String,
    },
    NotText {
        path: String,
    },
    /// `near` has the files of the same name, or those in a folder of that path.
    Missing {
        path: String,
        near: Vec<String>,
    },
}

/// A text file that a seat may see.
pub fn readable(files: &dyn Files, path: &str) -> Result<Arc<[u8]>, Unreadable> {
    if is_secret_file(path) {
        return Err(Unreadable::Secret { path: path.into() });
    }
    let link = |link: File| Unreadable::Link { path: path.into(), target: link.bytes.as_bstr().to_string() };
    let bytes =
        files.bytes(path).ok_or_else(|| files.read(path).map_or_else(|| missing(files, path), link))?;
    if bytes.len() > PARSED_FILE_BYTES {
        Err(Unreadable::TooLarge { path: path.into() })
    } else if bytes.find_byte(0).is_some() {
        Err(Unreadable::NotText { path: path.into() })
    } else {
        Ok(bytes)
    }
}

fn missing(files: &dyn Files, path: &str) -> Unreadable {
    if files.paths().binary_search_by(|known| known.as_str().cmp(path)).is_ok() {
        return Unreadable::TooLarge { path: path.into() };
    }
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let folder = format!("{}/", path.trim_end_matches('/'));
    let is_near = |known: &&String| {
        known.starts_with(&folder) || known.to_lowercase().rsplit('/').next() == Some(&name)
    };
    let near = files.paths().iter().filter(is_near).take(30).cloned().collect();
    Unreadable::Missing { path: path.into(), near }
}

/// Whether a package manager wrote the file, to record the versions that it chose.
pub fn is_lock_file(path: &str) -> bool {
    const ENDINGS: [&str; 9] = [
        ".lock",
        ".lockb",
        ".lockfile",
        ".sum",
        "-lock.yaml",
        "-lock.json",
        ".lock.json",
        "shrinkwrap.json",
        "pylock.toml",
    ];
    ENDINGS.iter().any(|ending| path.ends_with(ending))
}
