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

/// The content of the file at `path`, or the default if it is missing or blank.
pub fn read<T: Default + DeserializeOwned>(path: &Path, format: u32) -> Result<T> {
    let place = || path.display().to_string();
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
        read => read.cannot(|| format!("read {}", place()))?,
    };
    match parse(&bytes, format, place)? {
        // To take it as empty would lose what is left of it at the next change.
        None if !text::decode(&bytes).trim().is_empty() => {
            Err(Problem::new(format!("{} is cut short", place())).hint("mend or remove it"))
        }
        content => Ok(content.unwrap_or_default()),
    }
}

/// Writes the file at `path` again if `change` succeeds and changes its content.
pub fn update<T: Clone + Default + PartialEq + Serialize + DeserializeOwned>(
    path: &Path,
    format: u32,
    change: impl FnOnce(&mut T) -> Result<()>,
) -> Result<()> {
    // Another rdebate may be at work in the same repo. Some file systems have no locks.
    let lock = fs::File::create(path.with_extension("lock"));
    if let Ok(lock) = &lock {
        _ = lock.lock();
    }
    let before: T = read(path, format)?;
    let mut content = before.clone();
    change(&mut content)?;
    if content == before {
        return Ok(());
    }
    let text = format!("{:#}\n", serde_json::json!(WithFormat { format, content: &content }));
    write_whole(path, text.as_bytes()).cannot(|| format!("write {}", path.display()))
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

#[test]
fn a_file_that_is_cut_short_is_named_and_left_as_it_is() {
    type Content = std::collections::BTreeMap<String, u32>;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("stored.json");
    let add = || {
        update(&path, 1, |content: &mut Content| {
            content.insert("new".into(), 2);
            Ok(())
        })
    };
    let cut = r#"{"format": 1, "old": 1, "ol"#;
    fs::write(&path, cut).unwrap();
    assert!(add().unwrap_err().to_string().contains("stored.json is cut short"));
    assert_eq!(fs::read_to_string(&path).unwrap(), cut);

    fs::write(&path, "\u{feff}\r\n").unwrap();
    add().unwrap();
    assert_eq!(read::<Content>(&path, 1).unwrap()["new"], 2);
}
