//! Tells code from the things that judge it: tests, expected outputs and runner settings.

use crate::patch::Refusal;
use crate::record::{Files, Patch};

/// Knows which files judge the code under one test command.
pub struct Guard {}

/// A proposer's patch, taken apart.
pub struct Parts {
    /// The patch with the snapshot's own tests, expected outputs and runner settings left as they were.
    pub code: Patch,
    /// The files in which it changes or removes those, or adds runner settings.
    pub guarded: Vec<String>,
    /// The tests that it adds, one attack each, against the snapshot.
    pub attacks: Vec<Patch>,
    /// The manifests in which it adds a dependency or changes one's version.
    pub dependencies: Vec<String>,
    /// The files in which it adds a call that ends the process with status 0.
    pub exits: Vec<String>,
}

impl Guard {
    /// `dir` is where `command` runs, from the repo's root.
    pub fn new(_command: &str, _dir: &str, _files: &dyn Files) -> Self {
        todo!()
    }

    /// Whether the whole file is a test, its data, or a runner setting.
    pub fn guards(&self, _path: &str) -> bool {
        todo!()
    }

    pub fn take_apart(&self, _patch: &Patch) -> Parts {
        todo!()
    }

    /// A skeptic's edits as attacks, one for each test file; refused if they touch anything but tests.
    pub fn attacks(&self, _edits: &Patch) -> Result<Vec<Patch>, Refusal> {
        todo!()
    }
}

/// The candidate's code with the attack's tests, also where both are in one file.
pub fn combine(_candidate: &Patch, _attack: &Patch) -> Patch {
    todo!()
}
