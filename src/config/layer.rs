//! What one place says, checked and laid over what the places before it said.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::RangeInclusive;

use super::check::{
    Checked, each, filled, glob, in_both_orders, name, ports, seconds, variable_name, within,
};
use super::keys::{self, RepoAccess};
use super::origin::SettingOrigin;
use super::settings::{LARGEST_SEED, Sandbox, Settings, cores};
use crate::limits::UNPRICED_TOKENS;
use crate::problem::{Problem, Result};

const BUDGET: RangeInclusive<f64> = 0.0..=100_000.0;
const ROUNDS: RangeInclusive<u32> = 0..=1000;
const TRIAL_JOBS: RangeInclusive<usize> = 1..=256;
const TRIAL_MEMORY_MIB: RangeInclusive<u64> = 16..=16 * 1024 * 1024;

/// The fields of [`Settings`], unchecked; `None` says nothing. Times are in seconds.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsLayer {
    pub test: Option<String>,
    pub failing: Option<Vec<String>>,
    pub setup: Option<String>,
    pub test_timeout: Option<f64>,
    pub repeat_time: Option<f64>,
    pub allow_edit: Option<Vec<String>>,
    pub sandbox: Option<Sandbox>,
    pub services: Option<Vec<u16>>,
    pub trial_jobs: Option<usize>,
    pub wrapper: Option<String>,
    pub pass_env: Option<Vec<String>>,
    pub trial_memory: Option<u64>,
    pub seats: Option<Vec<String>>,
    pub judge: Option<String>,
    pub judges: Option<Vec<String>>,
    pub judge_votes: Option<u32>,
    pub ratings: Option<bool>,
    pub notes: Option<bool>,
    pub discover: Option<bool>,
    pub local_only: Option<bool>,
    pub seat_timeout: Option<f64>,
    pub protocol: Option<String>,
    pub rounds: Option<u32>,
    pub step: Option<bool>,
    pub seed: Option<u64>,
    pub budget: Option<f64>,
    pub max_tokens: Option<u64>,
    pub time_limit: Option<f64>,
    pub search_time: Option<f64>,
    pub theme: Option<String>,
}

/// For each key, a notice that the repo's value for it is not in force.
type IgnoredLimits = BTreeMap<&'static str, String>;

impl SettingsLayer {
    pub(super) fn apply(
        self,
        origin: &SettingOrigin,
        to: &mut Settings,
        ignored: &mut IgnoredLimits,
    ) -> Result<()> {
        if origin.is_repo() && self.sandbox.is_some_and(|level| level > to.sandbox) {
            return Err(Problem::new(format!("{} cannot be weakened by a repo", origin.name("sandbox")))
                .hint("remove that line, and pass --sandbox yourself if you trust the repo's tests"));
        }
        if origin.is_repo() && self.local_only == Some(false) && to.local_only {
            return Err(Problem::new(format!(
                "{} cannot be turned off by a repo",
                origin.name("local_only")
            ))
            .hint("remove that line"));
        }
        let mut writer = LayerWriter { origin, origins: &mut to.origins, given: &mut to.given, ignored };
        writer.set("test", self.test.map(filled), &mut to.test)?;
        writer.set("failing", self.failing.map(each(filled)), &mut to.failing)?;
        writer.set("setup", self.setup.map(filled), &mut to.setup)?;
        writer.limit("test_timeout", self.test_timeout.map(seconds), &mut to.test_timeout)?;
        writer.set("repeat_time", self.repeat_time.map(seconds), &mut to.repeat_time)?;
        writer.set("allow_edit", self.allow_edit.map(each(glob)), &mut to.allow_edit)?;
        writer.set("sandbox", self.sandbox.map(Ok), &mut to.sandbox)?;
        writer.set("services", self.services.map(ports), &mut to.services)?;
        // A repo may say that its tests can share a database, but not take more of the machine than its cores.
        let mut jobs = to.trial_jobs.unwrap_or_else(cores);
        writer.limit("trial_jobs", self.trial_jobs.map(within(TRIAL_JOBS, "")), &mut jobs)?;
        if self.trial_jobs.is_some() {
            to.trial_jobs = Some(jobs);
        }
        writer.set("wrapper", self.wrapper.map(filled), &mut to.wrapper)?;
        writer.set("pass_env", self.pass_env.map(each(variable_name)), &mut to.pass_env)?;
        let memory = self.trial_memory.map(within(TRIAL_MEMORY_MIB, " MiB"));
        writer.limit("trial_memory", memory, &mut to.trial_memory)?;
        writer.set("seats", self.seats.map(each(filled)), &mut to.seats)?;
        writer.set("judge", self.judge.map(filled), &mut to.judge)?;
        writer.set("judges", self.judges.map(each(filled)), &mut to.judges)?;
        writer.limit("judge_votes", self.judge_votes.map(in_both_orders), &mut to.judge_votes)?;
        writer.set("ratings", self.ratings.map(Ok), &mut to.ratings)?;
        writer.set("notes", self.notes.map(Ok), &mut to.notes)?;
        writer.set("discover", self.discover.map(Ok), &mut to.discover)?;
        writer.set("local_only", self.local_only.map(Ok), &mut to.local_only)?;
        writer.set("seat_timeout", self.seat_timeout.map(seconds), &mut to.seat_timeout)?;
        writer.set("protocol", self.protocol.map(name), &mut to.protocol)?;
        writer.limit("rounds", self.rounds.map(within(ROUNDS, "")), &mut to.rounds)?;
        writer.set("step", self.step.map(Ok), &mut to.step)?;
        writer.set("seed", self.seed.map(within(0..=LARGEST_SEED, "")), &mut to.seed)?;
        writer.limit("budget", self.budget.map(within(BUDGET, " dollars")), &mut to.budget)?;
        // Unset, it still holds the seats with no known price, and a repo must not lift that limit.
        let mut tokens = to.max_tokens.unwrap_or(UNPRICED_TOKENS);
        writer.limit("max_tokens", self.max_tokens.map(within(1..=LARGEST_SEED, "")), &mut tokens)?;
        if self.max_tokens.is_some() && writer.origins.contains_key("max_tokens") {
            to.is_only_repos_token_limit = origin.is_repo() && to.max_tokens.is_none();
            to.max_tokens = Some(tokens);
        }
        writer.limit("time_limit", self.time_limit.map(seconds), &mut to.time_limit)?;
        writer.limit("search_time", self.search_time.map(seconds), &mut to.search_time)?;
        writer.set("theme", self.theme.map(filled), &mut to.theme)
    }
}

/// Writes the values of one layer into the settings, and notes where each came from.
struct LayerWriter<'a> {
    origin: &'a SettingOrigin,
    origins: &'a mut BTreeMap<&'static str, SettingOrigin>,
    given: &'a mut BTreeMap<&'static str, String>,
    ignored: &'a mut IgnoredLimits,
}

impl LayerWriter<'_> {
    fn set<T, Slot>(&mut self, key: &'static str, value: Option<Checked<T>>, slot: &mut Slot) -> Result<()>
    where
        T: Debug,
        Slot: From<T>,
    {
        let Some(value) = value else { return Ok(()) };
        let value = value.map_err(|wrong| self.origin.mistake(key, &wrong))?;
        self.given.insert(key, format!("{value:?}"));
        *slot = value.into();
        self.origins.insert(key, self.origin.clone());
        self.ignored.remove(key);
        Ok(())
    }

    /// A repo's higher limit is no mistake, since it cannot know each user's own: the lower one holds.
    fn limit<T, Slot>(&mut self, key: &'static str, value: Option<Checked<T>>, slot: &mut Slot) -> Result<()>
    where
        T: Copy + Debug + PartialOrd,
        Slot: Copy + From<T> + Into<Option<T>>,
    {
        let lowers_only =
            self.origin.is_repo() && keys::find(key).is_some_and(|key| key.repo != RepoAccess::Sets);
        let raises = matches!((&value, (*slot).into()), (Some(Ok(new)), Some(old)) if *new > old);
        if !(lowers_only && raises) {
            return self.set(key, value, slot);
        }
        let place = self.origin.name(key);
        let variable = SettingOrigin::Variable.name(key);
        let notice =
            format!("{place} is not used, since a repo may only lower a limit. To raise it, set {variable}.");
        self.ignored.insert(key, notice);
        Ok(())
    }
}
