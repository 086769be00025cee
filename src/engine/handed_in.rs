//! The patches and tests that the user hands in as diffs.

use super::spec::DebateSpec;
use super::state::Engine;
use crate::patch::{self, Refusal};
use crate::problem::{Problem, Result};
use crate::prompt::Templates;
use crate::record::{Attacks, PATCH_FILE_AUTHOR, Proposal};
use crate::repo::Snapshot;
use crate::rules::entry::{self, Contributor};
use crate::tamper::Guard;

/// The name of a diff is the claim of what it brings.
pub struct HandedIn {
    patches: Vec<Proposal>,
    attacks: Vec<Attacks>,
}

impl HandedIn {
    pub fn read(
        spec: &DebateSpec,
        snapshot: &Snapshot,
        guard: &Guard,
        templates: &Templates,
    ) -> Result<Self> {
        let unusable = |name: &str, refusal: Refusal, wanted: &str| {
            Problem::new(format!("{name} cannot be used: {}", templates.explain(&refusal)))
                .hint(format!("give a diff {wanted}, with paths from the repo's root"))
        };
        let mut read = Self { patches: Vec::new(), attacks: Vec::new() };
        for (name, diff) in &spec.patch_files {
            let applied = patch::from_diff(diff, snapshot)
                .map_err(|refusal| unusable(name, refusal, "against the files as they are now"))?;
            read.patches.push(Proposal { whole: applied.patch, claim: Some(name.clone()), basis: None });
        }
        for (name, diff) in &spec.attack_files {
            let tests = patch::from_diff(diff, snapshot)
                .and_then(|applied| guard.attacks(&applied.patch))
                .map_err(|refusal| unusable(name, refusal, "that only adds tests which your files lack"))?;
            // One at a time, they are not held to the number that a seat's turn may bring.
            read.attacks.extend(tests.into_iter().map(|test| Attacks {
                tests: vec![test],
                claim: Some(name.clone()),
                ..Attacks::default()
            }));
        }
        Ok(read)
    }

    pub fn enter(self, engine: &Engine) {
        let by = Contributor::outside_a_turn(PATCH_FILE_AUTHOR);
        for proposal in self.patches {
            engine.apply(|record| entry::enter_patch(record, engine.gate(), by, proposal));
        }
        for attacks in self.attacks {
            engine.apply(|record| entry::enter_attacks(record, by, attacks));
        }
    }
}
