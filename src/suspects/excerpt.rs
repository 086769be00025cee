//! A piece of the repo that a prompt can show.

use std::ops::Range;

use bstr::ByteSlice;

use crate::patch::runs;
use crate::record::{Patch, Suspect};
use crate::syntax::{FunctionSpan, Language, functions};

/// A function, or a definition outside any function.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub path: String,
    pub name: String,
    /// The bytes are whole lines, and include the doc comment.
    pub bytes: Range<usize>,
    /// Lines count from 1, and the end is excluded.
    pub lines: Range<usize>,
}

impl Excerpt {
    /// The outermost functions that `patch` changes, as they are without it.
    pub fn around(patch: &Patch) -> Vec<Self> {
        let mut found = Vec::new();
        for (path, change) in &patch.reversed().files {
            let Some((language, file)) = Language::of(path).zip(change.after.as_ref()) else { continue };
            let source = &*file.bytes;
            let runs = runs(change);
            let mut covered = 0;
            for FunctionSpan { name, bytes, .. } in functions(language, source) {
                let is_changed =
                    runs.iter().any(|run| run.bytes.start <= bytes.end && bytes.start <= run.bytes.end);
                if is_changed && bytes.start >= covered {
                    covered = bytes.end;
                    let start = source[..bytes.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
                    let line = |at: usize| source[..at].find_iter("\n").count() + 1;
                    let lines = line(start)..line(bytes.end) + 1;
                    found.push(Self { path: path.clone(), name, bytes: start..bytes.end, lines });
                }
            }
        }
        found
    }

    pub fn suspect(&self) -> Suspect {
        Suspect { path: self.path.clone(), line: self.lines.start, name: self.name.clone() }
    }
}
