//! Settings, resolved once from every place that can give them.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Settings {
    /// `None` leaves it to detection.
    pub test: Option<String>,
    pub failing: Vec<String>,
    /// `None` takes it from the baseline.
    pub test_timeout: Option<Duration>,
    pub allow_edit: Vec<String>,
    pub sandbox: Sandbox,
    /// The user's own container command, which replaces the sandbox.
    pub wrapper: Option<String>,
    /// Variables that trials get although their names look like secrets.
    pub pass_env: Vec<String>,
    /// What one trial may use, in MiB.
    pub trial_memory: u64,
    pub seats: Vec<String>,
    pub judge: Option<String>,
    pub protocol: String,
    pub rounds: u32,
    pub step: bool,
    pub seed: u64,
    pub time_limit: Option<Duration>,
    /// For one turn of the `search` seat.
    pub search_time: Duration,
    pub theme: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sandbox {
    /// Confined, with no network
    On,
    /// Confined, with the network
    Net,
    /// Not confined
    Off,
}
