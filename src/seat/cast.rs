//! Gives the named seats their letters, roles and parts.

use super::participant::Participant;
use super::spec;
use crate::config::{Environment, Settings, WARM};
use crate::limits::NAMED_SEATS;
use crate::problem::{Problem, Result};
use crate::record::{Contender, Part, Rating, Role, SeatId, best_by};

/// A protocol's parts may need more letters than there are seats named.
const DEBATERS: [SeatId; 9] = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H', 'I'];
const JUDGES: [SeatId; 3] = ['J', 'K', 'L'];
const SIDES: [Role; 2] = [Role::Proposer, Role::Skeptic];
/// This outweighs any difference in rating, so that parts are spread evenly first.
const COST_OF_A_PART: f64 = 1e6;

pub struct Casting<'a> {
    /// Gives the protocol's parts for a number of debaters.
    /// With no parts, each seat takes both sides, and one model alone takes two seats.
    pub parts: &'a dyn Fn(usize) -> Vec<Part>,
    pub ratings: &'a [Rating],
}

impl Casting<'_> {
    /// Whether it casts every seat as it is named.
    pub(super) fn is_plain(&self) -> bool {
        self.ratings.is_empty() && (self.parts)(1).is_empty()
    }
}

pub struct Cast {
    pub seats: Vec<Participant>,
    /// The names of the seats that the ratings leave out.
    pub dropped: Vec<String>,
    /// Why some seats have no place.
    pub notices: Vec<String>,
}

/// A seat as the user named it.
struct Entrant<'a> {
    spec: &'a str,
    seat: Participant,
    family: String,
}

/// A place in the debate, before anyone sits in it.
struct Position<'a> {
    spec: &'a str,
    roles: Vec<Role>,
    part: Option<Part>,
}

pub fn cast(settings: &Settings, env: Environment, casting: &Casting) -> Result<Cast> {
    // An error says where the setting `key` that names the seat was given.
    let take = |key, spec: &str, id, settings: &Settings| {
        spec::parse(spec, id, settings, env).map_err(|problem| at_setting(settings, key, problem))
    };
    let search = [spec::SEARCH.to_owned()];
    let specs = if settings.seats.is_empty() { &search[..] } else { &settings.seats };
    let first_judge = settings.judge.iter().map(|spec| ("judge", spec));
    let judges: Vec<_> = first_judge.chain(settings.judges.iter().map(|spec| ("judges", spec))).collect();
    if specs.len() > NAMED_SEATS {
        let cause = format!("{} seats are named, and a debate holds {NAMED_SEATS}", specs.len());
        let problem = Problem::new(cause).hint("leave some out, or make one the --judge");
        return Err(at_setting(settings, "seats", problem));
    }
    if judges.len() > JUDGES.len() {
        let cause = format!("{} judges are named, and a debate holds {}", judges.len(), JUDGES.len());
        return Err(Problem::new(cause).hint("leave some out"));
    }
    let mut named = Vec::new();
    for spec in specs {
        let seat = take("seats", spec, DEBATERS[0], settings)?;
        named.push(Entrant { spec, family: seat.family(), seat });
    }
    let ratings = if settings.are_seats_discovered { casting.ratings } else { &[] };
    let (dropped, mut notices) = drop_outclassed(&mut named, ratings);
    let parts = (casting.parts)(named.iter().filter(|each| each.is_debater()).count());
    let positions =
        if parts.is_empty() { as_named(&named) } else { in_parts(&named, &parts, casting.ratings)? };
    let has_no_position = |each: &&Entrant| positions.iter().all(|position| position.spec != each.spec);
    let idle = named.iter().filter(has_no_position).map(|each| &each.seat.info.name);
    notices.extend(idle.map(|name| format!("{name} has no part in this protocol.")));

    // Independent patches are of little use unless they differ.
    let mut warm = settings.clone();
    let proposer = warm.roles.entry(Role::Proposer.to_string()).or_default();
    proposer.temperature = Some(proposer.temperature.unwrap_or(WARM).max(WARM));
    let mut seats: Vec<Participant> = Vec::new();
    for (Position { spec, roles, part }, id) in positions.into_iter().zip(DEBATERS) {
        let mut seat = take("seats", spec, id, if part == Some(Part::Voter) { &warm } else { settings })?;
        seat.info.roles = roles;
        seat.info.part = part;
        if parts.is_empty() && seats.iter().any(|earlier| earlier.abilities().can_be_own_rival) {
            seat.player.become_rival();
        }
        seats.push(seat);
    }
    for ((key, spec), id) in judges.into_iter().zip(JUDGES) {
        seats.push(take(key, spec, id, settings)?);
    }
    appoint_judges(&mut seats);
    seats.retain(|seat| !seat.info.roles.is_empty());
    Ok(Cast { seats, dropped, notices })
}

fn at_setting(settings: &Settings, key: &str, problem: Problem) -> Problem {
    match settings.origin(key) {
        Some(origin) => Problem { cause: format!("{origin}: {}", problem.cause), ..problem },
        None => problem,
    }
}

impl Entrant<'_> {
    fn sides(&self) -> Vec<Role> {
        SIDES.into_iter().filter(|&role| self.seat.can_be(role)).collect()
    }

    fn is_debater(&self) -> bool {
        !self.sides().is_empty() && !self.seat.abilities().only_attacks
    }

    fn contender(&self, ratings: &[Rating], role: Role) -> Contender<'_> {
        Contender { ability: Rating::find(ratings, &self.seat.info.name, role), family: &self.family }
    }

    /// Whether it can do all that `other` can, far better on one side and not far worse on the other.
    fn outclasses(&self, other: &Self, ratings: &[Rating]) -> bool {
        let beats = |one: &Self, another: &Self| {
            let ability = |seat: &Self, role| seat.contender(ratings, role).ability;
            other.sides().into_iter().any(|role| ability(one, role).outclasses(ability(another, role)))
        };
        let covers = |role| self.seat.can_be(role) || !other.seat.can_be(role);
        SIDES.into_iter().chain([Role::Judge]).all(covers) && beats(self, other) && !beats(other, self)
    }
}

/// The first rated debater that another outclasses, by its index, and that other.
fn find_outclassed<'a>(named: &'a [Entrant<'a>], ratings: &[Rating]) -> Option<(usize, &'a Entrant<'a>)> {
    let is_rated = |each: &Entrant| each.is_debater() && !each.seat.abilities().needs_user;
    for (index, weak) in named.iter().enumerate().filter(|(_, each)| is_rated(each)) {
        if let Some(strong) = named.iter().find(|strong| is_rated(strong) && strong.outclasses(weak, ratings))
        {
            return Some((index, strong));
        }
    }
    None
}

/// Removes the seats that are rated far below another. Returns their names, and a notice for each.
fn drop_outclassed(named: &mut Vec<Entrant>, ratings: &[Rating]) -> (Vec<String>, Vec<String>) {
    let mut names = Vec::new();
    let mut notices = Vec::new();
    while let Some((index, strong)) = find_outclassed(named, ratings) {
        let weak = named[index].seat.info.name.clone();
        let strong = &strong.seat.info.name;
        notices.push(format!(
            "{weak} sits this one out: {strong} is rated more than two deviations above it. \
             Name it with --seat to have it all the same."
        ));
        names.push(weak);
        named.remove(index);
    }
    (names, notices)
}

/// Each seat takes the sides that it can. A debater that is alone takes two seats, one for each side.
fn as_named<'a>(named: &[Entrant<'a>]) -> Vec<Position<'a>> {
    let mut positions: Vec<_> =
        named.iter().map(|each| Position { spec: each.spec, roles: each.sides(), part: None }).collect();
    let debaters: Vec<_> = (0..named.len()).filter(|index| named[*index].is_debater()).collect();
    if let [alone] = debaters[..]
        && positions[alone].roles.len() == SIDES.len()
    {
        let needs_rival = named[alone].seat.abilities().can_be_own_rival
            && named.iter().any(|each| each.seat.abilities().needs_two_patches);
        let attacks = positions[alone].roles.split_off(1);
        let roles = if needs_rival { SIDES.into() } else { attacks };
        positions.push(Position { spec: named[alone].spec, roles, part: None });
    }
    positions
}

/// Each part goes to a seat that has had fewest: an opponent's to the one that best suits the first, and any
/// other to the most promising.
fn in_parts<'a>(named: &[Entrant<'a>], parts: &[Part], ratings: &[Rating]) -> Result<Vec<Position<'a>>> {
    let mut chosen: Vec<usize> = Vec::new();
    for part in parts {
        let role = part.roles()[0];
        let is_able = |index: &usize| part.roles().iter().all(|role| named[*index].seat.can_be(*role));
        let first = chosen.first().map(|first| named[*first].contender(ratings, Role::Proposer));
        let merit = |index: &usize| {
            let own = named[*index].contender(ratings, role);
            let opposes = first.filter(|_| matches!(part, Part::Critic | Part::Debater));
            let mut burden = chosen.iter().filter(|other| *other == index).count();
            if named[*index].seat.abilities().only_attacks {
                // It gets a part only if no other seat can take it.
                burden += DEBATERS.len();
            }
            opposes.map_or(own.promise(), |first| own.fit_against(&first)) - COST_OF_A_PART * burden as f64
        };
        let best = best_by((0..named.len()).filter(is_able), merit).ok_or_else(|| {
            Problem::new(format!("no seat can be this protocol's {part}"))
                .hint("add a --seat that can take that role, or choose another --protocol")
        })?;
        chosen.push(best);
    }
    let cast = chosen.iter().zip(parts);
    let mut positions: Vec<_> = cast
        .map(|(index, part)| Position {
            spec: named[*index].spec,
            roles: part.roles().into(),
            part: Some(part.clone()),
        })
        .collect();
    // A seat that can only attack helps wherever there are attacks, and one that can only judge does that.
    let has_attacks = positions.iter().any(|position| position.roles.contains(&Role::Skeptic));
    for (_, each) in named.iter().enumerate().filter(|(index, _)| !chosen.contains(index)) {
        let roles = each.sides();
        if roles.is_empty() || has_attacks && roles == [Role::Skeptic] {
            positions.push(Position { spec: each.spec, roles, part: None });
        }
    }
    Ok(positions)
}

/// The judges are the seats that are named as such, or else the fittest debater.
/// A whole panel votes, and single replies get no judge.
fn appoint_judges(seats: &mut [Participant]) {
    let is_named = |seat: &Participant| JUDGES.contains(&seat.info.id);
    let votes = |seat: &Participant| {
        seat.info.part.as_ref().is_some_and(Part::is_panelist) && seat.can_be(Role::Judge)
    };
    let mut judges: Vec<_> =
        seats.iter().filter(|seat| is_named(seat) || votes(seat)).map(|seat| seat.info.id).collect();
    if judges.is_empty() {
        let is_able = |seat: &&Participant| {
            seat.can_be(Role::Judge) && !matches!(seat.info.part, Some(Part::Author | Part::Voter))
        };
        let unfitness = |seat: &&Participant| {
            let abilities = seat.abilities();
            (!seat.tuning.names(Role::Judge), !abilities.judges_any_work, abilities.needs_user)
        };
        judges.extend(seats.iter().filter(is_able).min_by_key(unfitness).map(|seat| seat.info.id));
    }
    for seat in seats.iter_mut().filter(|seat| judges.contains(&seat.info.id)) {
        seat.info.roles.push(Role::Judge);
    }
}
