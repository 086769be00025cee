//! Settings, resolved once from every place that can give them.

mod folders;
mod keys;
mod layer;
mod prices;
mod sources;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

pub use folders::Folders;
pub use layer::Layer;
pub use prices::Price;
pub use sources::Origin;

use crate::problem::Result;

const USER_FILE: &str = "config.toml";
const REPO_FILE: &str = ".rdebate.toml";

/// Readers of JSON hold whole numbers exactly only up to here.
const LARGEST_SEED: u64 = (1 << 53) - 1;

/// Looks up an environment variable.
pub type Environment<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

/// A variable of this process. One that is set to nothing counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

/// The one of `names` that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(&typed, name), name));
    scored.filter(|(score, _)| *score >= 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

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
    /// In US dollars.
    pub budget: f64,
    /// `None` limits only the seats with no known price, to [`crate::limits::UNPRICED_TOKENS`].
    pub max_tokens: Option<u64>,
    pub prices: prices::Prices,
    pub time_limit: Option<Duration>,
    /// For one turn of the `search` seat.
    pub search_time: Duration,
    pub theme: Option<String>,
    /// What the user should know about settings that did not take effect.
    pub notices: Vec<String>,
    /// Where each key that is not at its default was set.
    pub origins: BTreeMap<&'static str, Origin>,
}

impl Settings {
    /// Each overrides those before it: the defaults, the user's file, the repo's, the environment, `flags`.
    pub fn load(repo_root: Option<&Path>, flags: Layer) -> Result<Self> {
        Self::resolve(&Folders::locate()?.config, repo_root, &variable, flags)
    }

    fn resolve(config: &Path, repo_root: Option<&Path>, env: Environment, flags: Layer) -> Result<Self> {
        let mut settings = Self::built_in();
        let mut layers = sources::file(&config.join(USER_FILE), false, &mut settings)?;
        if let Some(root) = repo_root {
            layers.extend(sources::file(&root.join(REPO_FILE), true, &mut settings)?);
        }
        layers.extend(sources::variables(env)?);
        layers.push((flags, Origin::Flag));

        let mut unheeded = BTreeMap::new();
        for (layer, origin) in layers {
            layer.apply(&origin, &mut settings, &mut unheeded)?;
        }
        settings.notices = unheeded.into_values().collect();
        Ok(settings)
    }

    fn built_in() -> Self {
        Self {
            test: None,
            failing: Vec::new(),
            test_timeout: None,
            allow_edit: Vec::new(),
            sandbox: Sandbox::On,
            wrapper: None,
            pass_env: Vec::new(),
            trial_memory: 8192,
            seats: Vec::new(),
            judge: None,
            protocol: "duel".into(),
            rounds: 3,
            step: false,
            seed: fastrand::u64(..=LARGEST_SEED),
            budget: 1.0,
            max_tokens: None,
            prices: prices::built_in(),
            time_limit: None,
            search_time: Duration::from_secs(20),
            theme: None,
            notices: Vec::new(),
            origins: BTreeMap::new(),
        }
    }

    /// Names a setting as the user gave it, such as `--seat` or ``…/config.toml:3: `seats` ``.
    pub fn origin(&self, key: &str) -> Option<String> {
        self.origins.get(key).map(|origin| origin.name(key))
    }

    /// The defaults, with a fixed seed.
    #[cfg(test)]
    pub fn for_tests() -> Self {
        Self { seed: 1, ..Self::built_in() }
    }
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
