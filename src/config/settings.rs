//! Every setting, checked, with its default.

use std::collections::BTreeMap;
use std::time::Duration;

use super::keys;
use super::origin::SettingOrigin;
use super::prices::Prices;
use super::seats::{self, NamedSeat, Route, Sampling};

/// Readers of JSON hold whole numbers exactly only up to here.
pub const LARGEST_SEED: u64 = (1 << 53) - 1;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The test command. With `None`, it is detected.
    pub test: Option<String>,
    pub failing: Vec<String>,
    /// The command that runs in each tree before its tests.
    pub setup: Option<String>,
    /// The time for one trial. With `None`, it follows from the time of the baseline.
    pub test_timeout: Option<Duration>,
    /// The time that may go to repeats of a test, beyond the least number of them.
    pub repeat_time: Duration,
    pub allow_edit: Vec<String>,
    pub sandbox: Sandbox,
    /// The ports on the machine's loopback that trials may reach.
    pub services: Vec<u16>,
    pub trial_jobs: Option<usize>,
    /// The user's own container command, which replaces the sandbox.
    pub wrapper: Option<String>,
    /// Variables that trials get although their names look like secrets.
    pub pass_env: Vec<String>,
    /// What one trial may use, in MiB.
    pub trial_memory: u64,
    pub seats: Vec<String>,
    pub judge: Option<String>,
    /// Further seats that only judge, beside `judge`.
    pub judges: Vec<String>,
    pub judge_votes: u32,
    pub ratings: bool,
    pub notes: bool,
    pub named_seats: BTreeMap<String, NamedSeat>,
    /// How a seat is asked in each role, by the name of the role.
    pub roles: BTreeMap<String, Sampling>,
    /// There are no routes when a flag or a variable names the seats.
    pub routes: Vec<Route>,
    pub discover: bool,
    /// Whether discovery has picked `seats`. Ratings never leave out one that the user has named.
    pub are_seats_discovered: bool,
    pub local_only: bool,
    /// How long a seat may stay silent. With `None`, that depends on the kind of seat.
    pub seat_timeout: Option<Duration>,
    pub protocol: String,
    pub rounds: u32,
    pub step: bool,
    pub seed: u64,
    /// The most that a debate may cost, in US dollars.
    pub budget: f64,
    /// `None` limits only the seats with no known price, to [`crate::limits::UNPRICED_TOKENS`].
    pub max_tokens: Option<u64>,
    /// Whether `max_tokens` comes from the repo's file, where the user has set none.
    pub is_only_repos_token_limit: bool,
    /// The user's own prices, which come before the built-in ones.
    pub prices: Prices,
    pub time_limit: Option<Duration>,
    /// The time for one turn of the `search` seat.
    pub search_time: Duration,
    pub theme: Option<String>,
    /// What the user should know about settings that did not take effect.
    pub notices: Vec<String>,
    /// Where each key that is not at its default was set.
    pub origins: BTreeMap<&'static str, SettingOrigin>,
    /// The value of each key that is not at its default, as it is shown to the user.
    pub given: BTreeMap<&'static str, String>,
}

impl Settings {
    pub(super) fn built_in() -> Self {
        Self {
            test: None,
            failing: Vec::new(),
            setup: None,
            test_timeout: None,
            repeat_time: Duration::from_secs(1),
            allow_edit: Vec::new(),
            sandbox: Sandbox::On,
            services: Vec::new(),
            trial_jobs: None,
            wrapper: None,
            pass_env: Vec::new(),
            trial_memory: 8192,
            seats: Vec::new(),
            judge: None,
            judges: Vec::new(),
            judge_votes: 2,
            ratings: true,
            notes: true,
            named_seats: BTreeMap::new(),
            roles: seats::built_in_roles(),
            routes: Vec::new(),
            discover: true,
            are_seats_discovered: false,
            local_only: false,
            seat_timeout: None,
            protocol: "duel".into(),
            rounds: 3,
            step: false,
            seed: fastrand::u64(..=LARGEST_SEED),
            budget: 1.0,
            max_tokens: None,
            is_only_repos_token_limit: false,
            prices: Prices::new(),
            time_limit: None,
            search_time: Duration::from_secs(20),
            theme: None,
            notices: Vec::new(),
            origins: BTreeMap::new(),
            given: BTreeMap::new(),
        }
    }

    /// How many trials run at once. Two that reach one database would drop each other's tables.
    pub fn trials_at_once(&self) -> usize {
        let shares_servers =
            !self.services.is_empty() || (self.sandbox != Sandbox::On && self.wrapper.is_none());
        self.trial_jobs.unwrap_or_else(|| if shares_servers { 1 } else { cores() })
    }

    pub fn names_a_seat(&self) -> bool {
        !self.seats.is_empty() || self.judge.is_some() || !self.routes.is_empty()
    }

    /// Whether the user has set a limit on tokens, and so agreed to models that the budget cannot hold.
    pub fn has_own_token_limit(&self) -> bool {
        self.max_tokens.is_some() && !self.is_only_repos_token_limit
    }

    /// Names a setting as the user gave it, such as `--seat` or ``…/config.toml:3: `seats` ``.
    pub fn origin(&self, key: &str) -> Option<String> {
        self.origins.get(key).map(|origin| origin.name(key))
    }

    /// Each key, its value, and where that came from.
    pub fn explained(&self) -> impl Iterator<Item = [String; 3]> {
        keys::KEYS.iter().map(|key| {
            let place = self.origins.get(key.name).map_or("default".into(), |origin| match origin {
                SettingOrigin::File { .. } => origin.place(),
                SettingOrigin::Variable | SettingOrigin::Flag => origin.name(key.name),
            });
            let value = self.given.get(key.name).map_or(key.default, String::as_str);
            let value =
                if matches!(key.kind, keys::ValueKind::Level) { value.to_lowercase() } else { value.into() };
            [key.name.into(), value, place]
        })
    }

    /// Seats that the user picks for this debate outrank the routes.
    pub fn choose_seats(&mut self, seats: Vec<String>) {
        if seats != self.seats {
            self.routes.clear();
            self.origins.remove("seats");
            self.seats = seats;
        }
    }

    /// These settings with the seats of `route`. A judge that was named for this one run stays.
    pub fn with_route(&self, route: &Route) -> Self {
        let mut settings = Self { seats: route.seats.clone(), routes: Vec::new(), ..self.clone() };
        settings.origins.insert("seats", route.origin.clone());
        if route.judge.is_some()
            && !matches!(self.origins.get("judge"), Some(SettingOrigin::Variable | SettingOrigin::Flag))
        {
            settings.judge.clone_from(&route.judge);
            settings.origins.insert("judge", route.origin.clone());
        }
        settings
    }
}

pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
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
