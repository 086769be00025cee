//! Changes a survivor a little. A change that no test notices shows where the evidence is thin.

use std::collections::HashSet;

use crate::patch::{self, fingerprint};
use crate::record::{Change, File, Patch};
use crate::syntax::edits::{Hints, edits};
use crate::syntax::{Language, Narrowed, has_errors};

/// This many mutants of one patch are tried.
const MUTANTS: usize = 8;
/// Later runs of changed lines are left alone.
const RUNS: usize = 12;

pub struct Mutant {
    /// What to do to the candidate to get this, as in "leave out its change at a.py:3".
    pub recipe: String,
    pub path: String,
    pub line: usize,
    pub patch: Patch,
}

/// A mutant that has not yet been parsed.
struct UncheckedMutant {
    likelihood: f64,
    language: Language,
    change: Change,
    mutant: Mutant,
}

/// Gives the patch without each of its runs, and then with the likeliest slips in its new lines.
/// They are parsed only as they are taken, so that a large file stays within the time limit.
pub fn mutants(patch: &Patch) -> impl Iterator<Item = Mutant> {
    let mut all = unchecked_mutants(patch);
    all.sort_by(|one, other| other.likelihood.total_cmp(&one.likelihood));
    let mut seen = HashSet::from([fingerprint(patch), fingerprint(&Patch::default())]);
    let is_sound_and_new = move |each: &UncheckedMutant| {
        !has_errors(each.language, &narrowed(each.language, &each.change).after)
            && seen.insert(fingerprint(&each.mutant.patch))
    };
    all.into_iter().filter(is_sound_and_new).map(|each| each.mutant).take(MUTANTS)
}

fn narrowed(language: Language, change: &Change) -> Narrowed<'_> {
    let [before, after] =
        [&change.before, &change.after].map(|file| file.as_ref().map_or(&[][..], |file| &file.bytes));
    Narrowed::new(language, before, after)
}

fn unchecked_mutants(patch: &Patch) -> Vec<UncheckedMutant> {
    let runs = patch
        .files
        .iter()
        .flat_map(|(path, change)| patch::runs(change).into_iter().map(move |run| (path, change, run)));
    let mut all = Vec::new();
    for (path, change, run) in runs.take(RUNS) {
        let (Some(language), Some(after)) = (Language::of(path), &change.after) else { continue };
        let mut add = |likelihood: f64, deed: &str, line: usize, file: File| {
            let rewrite =
                Patch { files: [(path.clone(), Change { before: None, after: Some(file.clone()) })].into() };
            all.push(UncheckedMutant {
                likelihood,
                language,
                change: Change { before: change.before.clone(), after: Some(file) },
                mutant: Mutant {
                    recipe: format!("{deed} at {path}:{line}"),
                    path: path.clone(),
                    line,
                    patch: patch.then(&rewrite),
                },
            });
        };
        add(f64::MAX, "leave out its change", run.line, run.left_out_of(after));
        let narrowed = narrowed(language, change);
        let shift = narrowed.left_out_before(run.bytes.start);
        let within = run.bytes.start - shift..run.bytes.end - shift;
        for mut edit in
            edits(language, &narrowed.after, within, &Hints::default()).into_iter().take(2 * MUTANTS)
        {
            edit.bytes = edit.bytes.start + shift..edit.bytes.end + shift;
            let line = after.bytes[..edit.bytes.start].iter().filter(|byte| **byte == b'\n').count() + 1;
            add(edit.likelihood, &edit.claim, line, File::new(edit.apply(&after.bytes), after.mode));
        }
    }
    all
}
