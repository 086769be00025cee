//! Reads and changes stored JSON that says which format it has.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::problem::{Attempt, Problem, Result};
use crate::repo::write_whole;
use crate::text;

#[derive(Deserialize)]
struct FormatHeader {
    format: u32,
}

#[derive(Serialize)]
struct WithFormat<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// Returns the content of the file at `path` after `change`. The file is written only if that changes it.
pub fn update<T: Clone + Default + PartialEq + Serialize + DeserializeOwned>(
    path: &Path,
    format: u32,
    change: impl FnOnce(&mut T),
) -> Result<T> {
    let place = || path.display().to_string();
    let before: T = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
        bytes => parse(&bytes.cannot(|| format!("read {}", place()))?, format, place)?,
    }
    .unwrap_or_default();
    let mut content = before.clone();
    change(&mut content);
    if content != before {
        write_whole(path, &serde_json::to_vec(&WithFormat { format, content: &content }).unwrap_or_default())
            .cannot(|| format!("write {}", place()))?;
    }
    Ok(content)
}

/// Text that is blank, or that a kill cut short, gives `None`. `place` names the text in an error.
pub fn parse<T: DeserializeOwned>(
    bytes: &[u8],
    newest: u32,
    place: impl Fn() -> String,
) -> Result<Option<T>> {
    let text = text::decode(bytes);
    let parsed = match serde_json::from_str(&text) {
        Ok(FormatHeader { format }) if format > newest => {
            return Err(Problem::new(format!("{} is from a newer rdebate", place())).hint("update rdebate"));
        }
        Ok(_) => serde_json::from_str(&text),
        Err(error) => Err(error),
    };
    match parsed {
        Err(error) if error.is_eof() => Ok(None),
        parsed => parsed.map(Some).map_err(|error| {
            Problem::new(format!("{} is damaged: {error}", place())).hint("mend or remove it")
        }),
    }
}
