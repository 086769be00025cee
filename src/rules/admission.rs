//! Rules 1 and 5: what of a proposed patch becomes a candidate, and when two candidates are one.

use globset::GlobSet;

use super::old_tests;
use crate::patch::{self, Refusal};
use crate::record::{Candidate, Column, Held, Job, Move, Patch, Record};
use crate::tamper::{self, Guard, PatchParts};

/// Keeps a patch away from the files that judge it.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub guard: &'a Guard,
    /// The paths of `--allow-edit`.
    pub allowed_edits: &'a GlobSet,
}

/// A proposed patch, taken apart.
pub struct Admitted {
    /// What is tried, and what accept writes.
    pub patch: Patch,
    pub held: Option<Held>,
    /// Whether a new dependency is fetched before its trials.
    pub fetches: bool,
    /// The tests that came with the patch, which are entered as attacks.
    pub tests: Vec<Patch>,
}

impl Gate<'_> {
    /// Holds back the edits of `whole` to what judges it, unless `--allow-edit` covers them. In a review, the old
    /// tests that the change was wrong to edit come back with every fix.
    pub fn admit(&self, record: &Record, whole: &Patch) -> Admitted {
        let put_back = old_tests::to_put_back(record);
        let mut own = whole.clone();
        own.files.retain(|path, change| put_back.files.get(path) != Some(change));
        let mut admitted = self.take_apart(&own, |path| self.allowed_edits.is_match(path));
        if !admitted.patch.is_empty() {
            admitted.patch = tamper::combine(&admitted.patch, &put_back);
        }
        admitted
    }

    /// Admits all of `whole`, as the user has approved it.
    pub fn admit_approved(&self, whole: &Patch) -> Admitted {
        self.take_apart(whole, |_| true)
    }

    fn take_apart(&self, whole: &Patch, is_allowed: impl Fn(&String) -> bool) -> Admitted {
        let PatchParts { code: mut patch, guarded, attacks, dependencies, meddling } =
            self.guard.take_apart(whole);
        for (path, change) in &whole.files {
            if guarded.contains(path) && is_allowed(path) {
                patch.files.insert(path.clone(), change.clone());
            }
        }
        let fetches = !dependencies.is_empty() && dependencies.iter().all(&is_allowed);

        let mut objections = vec![("edits", guarded), ("needs a new dependency in", dependencies)];
        objections.extend(meddling.into_iter().map(|(verb, path)| (verb, vec![path])));
        let mut paths = Vec::new();
        let mut reasons = Vec::new();
        for (verb, mut touched) in objections {
            touched.retain(|path| !is_allowed(path));
            if !touched.is_empty() {
                reasons.push(format!("{verb} {}", touched.join(", ")));
                paths.extend(touched);
            }
        }
        let held =
            (!paths.is_empty()).then(|| Held { whole: whole.clone(), paths, reason: reasons.join(" and ") });
        Admitted { patch, held, fetches, tests: attacks }
    }
}

impl Admitted {
    pub fn changes_no_code(&self) -> bool {
        self.patch.is_empty() && self.held.is_none()
    }

    /// The candidate that is equal to this patch but for comments and layout.
    pub fn twin<'a>(&self, record: &'a Record) -> Option<&'a Candidate> {
        let whole = fingerprint_as_proposed(&self.patch, self.held.as_ref());
        let code = patch::fingerprint(&self.patch);
        // A vetoed patch does not get back in by bringing an edit to a test along.
        let is_vetoed_code = |known: &Candidate| {
            known.veto.is_some() && !known.patch.is_empty() && patch::fingerprint(&known.patch) == code
        };
        record.candidates.iter().find(|known| {
            fingerprint_as_proposed(&known.patch, known.held.as_ref()) == whole || is_vetoed_code(known)
        })
    }
}

fn fingerprint_as_proposed(patch: &Patch, held: Option<&Held>) -> String {
    patch::fingerprint(held.map_or(patch, |held| &held.whole))
}

/// Refuses a move that could bring nothing new, while its seat can still be asked for a better one.
pub fn check(record: &Record, gate: Gate, job: &Job, made: &Move) -> Result<(), Refusal> {
    let Move::Patch(proposal) = made else { return Ok(()) };
    let admitted = gate.admit(record, &proposal.whole);
    if admitted.changes_no_code() {
        return Err(if proposal.whole.is_empty() { Refusal::NoChange } else { Refusal::NoCode });
    }
    let Some(twin) = admitted.twin(record) else { return Ok(()) };
    if twin.veto.is_some() {
        return Err(Refusal::Vetoed(twin.id.to_string()));
    }
    let has_fallen = record.trial(twin.id, Column::YourTests).is_some() && !record.survives(twin);
    if has_fallen && matches!(job, Job::Revise(_) | Job::Refine(_)) {
        return Err(Refusal::Repeated(twin.id.to_string()));
    }
    Ok(())
}
