//! Gives the seats their letters and roles, and says what the user should know of them.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::discovery::discover;
use super::{Occupant, Seat, spec};
use crate::config::{self, Environment, Settings};
use crate::context::Case;
use crate::problem::{Problem, Result};
use crate::record::{Role, SeatId};
use crate::syntax::Language;

const DEBATERS: [SeatId; 5] = ['A', 'B', 'C', 'D', 'E'];
const JUDGE: SeatId = 'J';

const ONLY_SEARCH: &str = "No model is named or found, so the built-in search takes the seats. \
    It tries small edits and makes attacks from examples in doc comments, but cannot write new code. \
    To add a model, set a vendor's API key, start Ollama, or pass --seat PROVIDER:MODEL.";

/// The seats of one debate.
#[derive(Default)]
pub struct Panel {
    /// One model alone takes two: `A` proposes and `B` is the skeptic. With more, each has both roles unless it
    /// names its own. At most one has the judge's role: `J` with `--judge`, else the fittest of the others.
    pub seats: Vec<Seat>,
    /// What the user should know about them before the first request.
    pub notices: Vec<String>,
    /// Every spec that the user could choose from, seated or not.
    pub offers: Vec<String>,
}

impl Panel {
    /// Where there are routes, these seats only stand in until [`Self::route`] has seen the case.
    pub async fn assemble(settings: &Settings) -> Result<Self> {
        let panel = Self::gather(settings, &config::variable).await?;
        Ok(if settings.routes.is_empty() { panel } else { Self { notices: Vec::new(), ..panel } })
    }

    /// The seats for this case, and the settings that name them.
    pub async fn route(settings: &Settings, case: &Case) -> Result<(Settings, Self)> {
        let path = case.leads.suspects.first().or(case.leads.tests.first()).map(|excerpt| &*excerpt.path);
        let language = path.and_then(Language::of).map(language_name);
        let lines = path.and_then(|path| case.files.read(path)).map_or(0, |file| file.bytes.lines().count());
        let Some(route) = settings.routes.iter().find(|route| route.takes(language.as_deref(), lines)) else {
            return Ok((settings.clone(), Self::gather(settings, &config::variable).await?));
        };
        let routed = settings.along(route);
        let mut panel = Self::within(&routed, &config::variable)?;
        panel.notices.insert(0, format!("This case takes the route `{}`.", route.name));
        Ok((routed, panel))
    }

    pub async fn gather(settings: &Settings, env: Environment<'_>) -> Result<Self> {
        if !settings.seats.is_empty() || !settings.discover {
            return Self::within(settings, env);
        }
        let found = discover(settings, env).await;
        let judge = settings.judge.clone().or(found.judge);
        let mut panel = Self::within(&Settings { seats: found.seats, judge, ..settings.clone() }, env)?;
        panel.notices.extend(found.notices);
        panel.offers = distinct(found.offers.into_iter().chain(panel.offers));
        Ok(panel)
    }

    pub(super) fn within(settings: &Settings, env: Environment) -> Result<Self> {
        let placed = |key: &str, problem: Problem| match settings.origin(key) {
            Some(origin) => Problem { cause: format!("{origin}: {}", problem.cause), ..problem },
            None => problem,
        };
        let take = |key: &str, spec: &str, id| {
            spec::parse(spec, id, settings, env).map_err(|problem| placed(key, problem))
        };

        let search = [spec::SEARCH.to_owned()];
        let specs = if settings.seats.is_empty() { &search[..] } else { &settings.seats };
        if specs.len() > DEBATERS.len() {
            let cause = format!("{} seats are named, and a debate holds {}", specs.len(), DEBATERS.len());
            return Err(placed("seats", Problem::new(cause).hint("leave some out, or make one the --judge")));
        }
        let mut seats = Vec::new();
        for (spec, id) in specs.iter().zip(DEBATERS) {
            let mut seat = take("seats", spec, id)?;
            seat.info.roles =
                [Role::Proposer, Role::Skeptic].into_iter().filter(|&role| seat.can_be(role)).collect();
            seats.push(seat);
        }
        let debaters: Vec<_> = (0..seats.len())
            .filter(|&index| !seats[index].info.roles.is_empty() && !seats[index].is_solver())
            .collect();
        if let [alone] = debaters[..]
            && seats[alone].info.roles.len() == 2
            && let Some(&id) = DEBATERS.get(seats.len())
        {
            let mut twin = take("seats", &specs[alone], id)?;
            twin.info.roles = seats[alone].info.roles.split_off(1);
            seats.push(twin);
        }

        if let Some(judge) = &settings.judge {
            seats.push(take("judge", judge, JUDGE)?);
        }
        let unfitness = |seat: &&mut Seat| {
            (seat.info.id != JUDGE, !seat.tuning.names(Role::Judge), seat.is_search(), seat.info.is_human())
        };
        let able = seats.iter_mut().filter(|seat| seat.info.id == JUDGE || seat.can_be(Role::Judge));
        able.min_by_key(unfitness).into_iter().for_each(|judge| judge.info.roles.push(Role::Judge));
        seats.retain(|seat| !seat.info.roles.is_empty());
        let known = settings.seats.iter().chain(settings.named_seats.keys()).cloned();
        let offers = distinct(known.chain([spec::SEARCH, spec::HUMAN].map(Into::into)));
        Ok(Self { notices: notices(&seats, settings), seats, offers })
    }
}

fn distinct(all: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    all.into_iter().filter(|each| seen.insert(each.clone())).collect()
}

fn notices(seats: &[Seat], settings: &Settings) -> Vec<String> {
    let mut notices = Vec::from_iter(settings.seats.is_empty().then(|| ONLY_SEARCH.to_owned()));
    for Seat { info, occupant, .. } in seats {
        let goes = format!("{}: your code goes to {}", info.name, info.recipient);
        notices.extend(match occupant {
            Occupant::Model(model) => Some(format!("{goes} ({}).", model.price())),
            Occupant::CodingCli(_) => {
                Some(format!("{goes} (held by the limit on tokens, not by the budget)."))
            }
            Occupant::Program(_) if settings.local_only => {
                Some(format!("{goes}, which `local_only` cannot check."))
            }
            _ => None,
        });
    }
    for role in [Role::Proposer, Role::Skeptic] {
        if !seats.iter().any(|seat| seat.info.roles.contains(&role)) {
            notices.push(format!("No seat has the role of {role}."));
        }
    }
    let debaters = seats.iter().filter(|seat| seat.info.roles != [Role::Judge]);
    let families: Vec<_> = debaters.map(family).collect();
    if let [Some(family), others @ ..] = &families[..]
        && !others.is_empty()
        && others.iter().all(|other| other.as_ref() == Some(family))
    {
        notices.push(format!(
            "Both sides are of one model family ({family}), and may miss the same things. Another --seat would help."
        ));
    }
    distinct(notices)
}

fn family(seat: &Seat) -> Option<String> {
    match &seat.occupant {
        Occupant::Model(model) => Some(spec::family(&model.name)).filter(|family| !family.is_empty()),
        Occupant::CodingCli(cli) => cli.family(),
        _ => None,
    }
}

/// As a route spells it.
fn language_name(language: Language) -> String {
    format!("{:?}", if language == Language::Tsx { Language::TypeScript } else { language }).to_lowercase()
}
