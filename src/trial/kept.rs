//! A baseline as it is stored between debates.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::runner::TestState;

/// It holds no message and no output, where a secret could be.
#[derive(Serialize, Deserialize)]
pub struct KeptBaseline {
    /// A digest of the files, the commands and the environment.
    pub(super) conditions: String,
    pub(super) made: SystemTime,
    pub(super) tests: BTreeMap<String, TestState>,
    pub(super) exits_with_zero: bool,
    pub(super) whole_time: Duration,
    pub(super) suite_time: Duration,
    pub(super) rewritten: Vec<String>,
}
