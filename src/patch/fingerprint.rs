//! Tells when two patches are the same change.

use crate::record::{Patch, sha256};
use crate::syntax::{Language, Narrowed, normalise};

/// Equal for patches that differ only in comments and layout. In a large file they must also touch the same parts.
pub fn fingerprint(patch: &Patch) -> String {
    let mut summary = String::new();
    for (path, change) in &patch.files {
        let (before, after) = (change.before.as_ref(), change.after.as_ref());
        let mut gaps = Vec::new();
        let [old, new] = match Language::of(path) {
            Some(language) => {
                let [old, new] = [before, after].map(|file| file.map_or(&[][..], |file| &file.bytes));
                let narrowed = Narrowed::new(language, old, new);
                gaps = narrowed.gaps;
                [narrowed.before, narrowed.after].map(|source| sha256(&normalise(language, &source)))
            }
            None => [before, after].map(|file| file.map(|file| file.sha256.clone()).unwrap_or_default()),
        };
        let after = after.map(|file| (file.mode, new));
        if after != before.map(|file| (file.mode, old)) {
            let gaps: String = gaps.iter().map(|gap| format!(" {gap:?}")).collect();
            summary += &format!("{path:?} {after:?}{gaps}\n");
        }
    }
    sha256(summary.as_bytes())
}
