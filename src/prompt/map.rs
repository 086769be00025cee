//! A map of the repo, for a seat that has only words to go by: the source files, and what the likeliest define.

use crate::record::Files;
use crate::suspects::{Suspects, is_aside, readable};
use crate::syntax::{Language, functions};

/// The functions of this many files are named.
const OUTLINED_FILES: usize = 6;

/// It has a line for each file that there is `room` for, the likeliest first.
pub fn of(files: &dyn Files, suspects: &Suspects, room: usize) -> String {
    let mut paths: Vec<&String> = Vec::new();
    for suspect in &suspects.ranked {
        if !paths.contains(&&suspect.path) && paths.len() < OUTLINED_FILES {
            paths.push(&suspect.path);
        }
    }
    let mut lines: Vec<_> = paths.iter().map(|path| outline(files, path, room / OUTLINED_FILES)).collect();
    let is_other = |path: &&String| Language::of(path).is_some() && !is_aside(path) && !paths.contains(path);
    let mut others: Vec<_> = files.paths().iter().filter(is_other).collect();
    // Those beside the first suspect come first.
    let first = paths.first().map_or("", |path| path.as_str());
    others.sort_by_key(|path| {
        std::cmp::Reverse(path.bytes().zip(first.bytes()).take_while(|(a, b)| a == b).count())
    });
    let mut left = room.saturating_sub(lines.iter().map(String::len).sum());
    let fitting =
        others.iter().take_while(|path| left.checked_sub(path.len() + 1).map(|rest| left = rest).is_some());
    lines.extend(fitting.map(|path| (*path).clone()));
    let unlisted = paths.len() + others.len() - lines.len();
    lines.extend((unlisted > 0).then(|| format!("[{unlisted} more]")));
    lines.join("\n")
}

fn outline(files: &dyn Files, path: &str, room: usize) -> String {
    let found = Language::of(path).zip(readable(files, path).ok());
    let mut names = Vec::new();
    for function in found.map(|(language, source)| functions(language, &source)).unwrap_or_default() {
        let name = function.owner.unwrap_or(function.name);
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let names = names.join(" ");
    let cut = if names.len() > room { "…" } else { "" };
    format!("{path}: {}{cut}", &names[..names.floor_char_boundary(room)])
}
