//! Inserts text into the sources of a private tree.

use crate::record::{Change, File, Files, Mode, Patch};

/// Texts to insert, each at an offset of the source. Those at one offset stay in their order.
#[derive(Default)]
pub struct Insertions(Vec<(usize, String)>);

impl Insertions {
    pub fn add(&mut self, at: usize, text: impl Into<String>) {
        self.0.push((at, text.into()));
    }

    pub fn apply(mut self, source: &[u8]) -> Vec<u8> {
        self.0.sort_by_key(|(at, _)| *at);
        let mut edited = Vec::new();
        let mut copied = 0;
        for (at, text) in self.0 {
            edited.extend(&source[copied..at]);
            edited.extend(text.bytes());
            copied = at;
        }
        edited.extend(&source[copied..]);
        edited
    }
}

/// The patch that gives the file at `path` this content.
pub fn writing(files: &dyn Files, path: &str, content: impl Into<Vec<u8>>) -> Patch {
    let before = files.read(path);
    let mode = before.as_ref().map_or(Mode::Regular, |file| file.mode);
    let change = Change { before, after: Some(File::new(content.into(), mode)) };
    Patch { files: [(path.to_owned(), change)].into() }
}
