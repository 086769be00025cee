//! Gathers the seats of a debate, named, routed or discovered, and says what the user should know of them.

use std::collections::HashSet;

use bstr::ByteSlice;
use futures_util::future::join_all;

use super::cast::{self, Cast, Casting};
use super::discovery::discover;
use super::participant::Participant;
use super::{agent, spec};
use crate::config::{self, Environment, Settings};
use crate::problem::Result;
use crate::prompt::Case;
use crate::record::Role;
use crate::syntax::Language;

const ONLY_SEARCH: &str = "No model was found. Reviews need none, but the built-in search mends only small slips. \
    For a model, set a vendor's API key, start Ollama or pass --seat.";

/// The seats of one debate.
#[derive(Default)]
pub struct Panel {
    pub seats: Vec<Participant>,
    /// What the user should know about them before the first request.
    pub notices: Vec<String>,
    /// Every spec that the user could choose from, seated or not.
    pub offers: Vec<String>,
    /// The names of the seats that the ratings leave out.
    pub dropped: Vec<String>,
    /// The settings that name these seats, including any that discovery found.
    chosen: Option<Settings>,
    /// The notices that are kept when the seats are cast again.
    background: Vec<String>,
}

impl Panel {
    /// Where there are routes, these seats only stand in until [`Self::route`] has seen the case.
    pub async fn assemble(settings: &Settings) -> Result<Self> {
        let env: Environment = &config::variable;
        if !settings.seats.is_empty() || !settings.discover {
            return Self::within(settings, env)?.check_budget(settings).await;
        }
        let found = discover(settings, env).await;
        let judge = settings.judge.clone().or(found.judge);
        let mut panel = Self::within(
            &Settings { seats: found.seats, are_seats_discovered: true, judge, ..settings.clone() },
            env,
        )?;
        panel.offers = distinct(found.offers.into_iter().chain(panel.offers));
        panel.with_background(found.notices).check_budget(settings).await
    }

    /// Refuses a seat that could spend money which neither the budget nor a limit of the user's own holds.
    async fn check_budget(self, settings: &Settings) -> Result<Self> {
        if settings.has_own_token_limit() {
            return Ok(self);
        }
        let problems = join_all(self.seats.iter().map(Participant::beyond_budget)).await;
        problems.into_iter().flatten().next().map_or(Ok(self), Err)
    }

    /// Casts the same seats again, in a protocol's parts and by their ratings.
    pub fn recast(self, casting: &Casting) -> Result<Self> {
        let Some(chosen) = self.chosen.as_ref().filter(|_| !casting.is_plain()) else { return Ok(self) };
        let panel = Self::cast(chosen, &config::variable, casting)?;
        Ok(Self { offers: self.offers, ..panel }.with_background(self.background))
    }

    /// The settings that name these seats, whether or not they were discovered.
    pub fn chosen(&self) -> Option<&Settings> {
        self.chosen.as_ref()
    }

    fn with_background(mut self, background: Vec<String>) -> Self {
        self.notices.extend(background.iter().cloned());
        Self { background, ..self }
    }

    /// The seats for this case, and the settings that name them.
    pub async fn route(settings: &Settings, case: &Case) -> Result<(Settings, Self)> {
        let path = case.suspects.ranked.first().or(case.suspects.tests.first()).map(|excerpt| &*excerpt.path);
        let language = path.and_then(Language::of).map(Language::name);
        let lines = path.and_then(|path| case.files.read(path)).map_or(0, |file| file.bytes.lines().count());
        let Some(route) = settings.routes.iter().find(|route| route.takes(language.as_deref(), lines)) else {
            return Ok((settings.clone(), Self::assemble(settings).await?));
        };
        let routed = settings.with_route(route);
        let notice = format!("This case takes the route `{}`.", route.name);
        let panel = Self::within(&routed, &config::variable)?.with_background(vec![notice]);
        Ok((routed, panel.check_budget(settings).await?))
    }

    /// The seats that `settings` names, with no discovery, parts or ratings.
    pub(super) fn within(settings: &Settings, env: Environment) -> Result<Self> {
        Self::cast(settings, env, &Casting { parts: &|_| Vec::new(), ratings: &[] })
    }

    fn cast(settings: &Settings, env: Environment, casting: &Casting) -> Result<Self> {
        let Cast { seats, dropped, notices: left_out } = cast::cast(settings, env, casting)?;
        let known = settings.seats.iter().chain(settings.named_seats.keys()).cloned();
        let offers = distinct(
            known.chain(agent::offers(settings, env)).chain([spec::SEARCH, spec::HUMAN].map(Into::into)),
        );
        let notices = [notices(&seats, settings), left_out].concat();
        Ok(Self { notices, seats, offers, dropped, chosen: Some(settings.clone()), background: Vec::new() })
    }
}

fn distinct(all: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    all.into_iter().filter(|each| seen.insert(each.clone())).collect()
}

fn notices(seats: &[Participant], settings: &Settings) -> Vec<String> {
    let mut notices = Vec::from_iter(settings.seats.is_empty().then(|| ONLY_SEARCH.to_owned()));
    notices.extend(seats.iter().filter_map(Participant::notice));
    let has = |role| seats.iter().any(|seat| seat.info.roles.contains(&role));
    for role in [Role::Proposer, Role::Skeptic] {
        if !has(role) && seats.iter().all(|seat| seat.info.part.is_none()) {
            notices.push(format!("No seat has the role of {role}."));
        }
    }
    let debaters = seats.iter().filter(|seat| seat.info.roles != [Role::Judge]);
    let families: Vec<_> = debaters.map(Participant::model_family).collect();
    if let [Some(family), others @ ..] = &families[..]
        && !others.is_empty()
        && has(Role::Skeptic)
        && others.iter().all(|other| other.as_ref() == Some(family))
    {
        notices.push(format!(
            "Both sides are of one model family ({family}), and may miss the same things. Another --seat would help."
        ));
    }
    distinct(notices)
}
