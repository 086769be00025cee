//! Gives the named seats their letters, roles and parts.

use super::{Occupant, Seat, spec};
use crate::config::{Environment, Settings, WARM};
use crate::limits::NAMED_SEATS;
use crate::problem::{Problem, Result};
use crate::record::{Contender, Part, Rating, Role, SeatId, best_by};

/// A protocol's parts may need more letters than there are seats named.
const DEBATERS: [SeatId; 9] = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H', 'I'];
const JUDGES: [SeatId; 3] = ['J', 'K', 'L'];
const SIDES: [Role; 2] = [Role::Proposer, Role::Skeptic];

pub struct Casting<'a> {
    /// From the number of debaters. With none, each seat takes both sides, and one model alone takes two seats.
    pub parts: &'a dyn Fn(usize) -> Vec<Part>,
    pub ratings: &'a [Rating],
}

impl Casting<'_> {
    pub(super) fn is_plain(&self) -> bool {
        self.ratings.is_empty() && (self.parts)(1).is_empty()
    }
}

pub struct Cast {
    pub seats: Vec<Seat>,
    pub dropped: Vec<String>,
    /// Why some seats have no place.
    pub notices: Vec<String>,
}

/// A seat as the user named it.
struct Named<'a> {
    spec: &'a str,
    seat: Seat,
    kin: String,
}

/// A place in the debate, before anyone sits in it.
struct Place<'a> {
    spec: &'a str,
    roles: Vec<Role>,
    part: Option<Part>,
}

pub fn cast(settings: &Settings, env: Environment, casting: &Casting) -> Result<Cast> {
    let placed = |key: &str, problem: Problem| match settings.origin(key) {
        Some(origin) => Problem { cause: format!("{origin}: {}", problem.cause), ..problem },
        None => problem,
    };
    let take = |key, spec: &str, id, settings: &Settings| {
        spec::parse(spec, id, settings, env).map_err(|it| placed(key, it))
    };
    let search = [spec::SEARCH.to_owned()];
    let specs = if settings.seats.is_empty() { &search[..] } else { &settings.seats };
    let first_judge = settings.judge.iter().map(|spec| ("judge", spec));
    let judges: Vec<_> = first_judge.chain(settings.judges.iter().map(|spec| ("judges", spec))).collect();
    if specs.len() > NAMED_SEATS {
        let cause = format!("{} seats are named, and a debate holds {NAMED_SEATS}", specs.len());
        return Err(placed("seats", Problem::new(cause).hint("leave some out, or make one the --judge")));
    } else if judges.len() > JUDGES.len() {
        let cause = format!("{} judges are named, and a debate holds {}", judges.len(), JUDGES.len());
        return Err(Problem::new(cause).hint("leave some out"));
    }
    let mut named = Vec::new();
    for spec in specs {
        let seat = take("seats", spec, DEBATERS[0], settings)?;
        named.push(Named { spec, kin: seat.kin(), seat });
    }
    let (dropped, mut notices) = drop_outclassed(&mut named, casting.ratings);
    let parts = (casting.parts)(named.iter().filter(|each| each.is_debater()).count());
    let places = if parts.is_empty() { as_named(&named) } else { in_parts(&named, &parts, casting.ratings)? };
    let has_no_place = |each: &&Named| places.iter().all(|place| place.spec != each.spec);
    let idle = named.iter().filter(has_no_place).map(|each| &each.seat.info.name);
    notices.extend(idle.map(|name| format!("{name} has no part in this protocol.")));

    // Independent patches are of little use unless they differ.
    let mut warm = settings.clone();
    let proposer = warm.roles.entry(Role::Proposer.to_string()).or_default();
    proposer.temperature = Some(proposer.temperature.unwrap_or(WARM).max(WARM));
    let mut seats = Vec::new();
    for (Place { spec, roles, part }, id) in places.into_iter().zip(DEBATERS) {
        let mut seat = take("seats", spec, id, if part == Some(Part::Voter) { &warm } else { settings })?;
        (seat.info.roles, seat.info.part) = (roles, part);
        if let Occupant::Search(search) = &mut seat.occupant {
            search.is_rival = parts.is_empty() && seats.iter().any(Seat::is_search);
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

impl Named<'_> {
    fn sides(&self) -> Vec<Role> {
        SIDES.into_iter().filter(|&role| self.seat.can_be(role)).collect()
    }

    fn is_debater(&self) -> bool {
        !self.sides().is_empty() && !self.seat.is_solver()
    }

    fn contender(&self, ratings: &[Rating], role: Role) -> Contender<'_> {
        Contender { ability: Rating::find(ratings, &self.seat.info.name, role), family: &self.kin }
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

/// Returns their names, and a notice for each.
fn drop_outclassed(named: &mut Vec<Named>, ratings: &[Rating]) -> (Vec<String>, Vec<String>) {
    let (mut names, mut notices) = (Vec::new(), Vec::new());
    loop {
        let rated =
            || named.iter().enumerate().filter(|(_, each)| each.is_debater() && !each.seat.info.is_human());
        let better = |weak: &Named| rated().find(|(_, strong)| strong.outclasses(weak, ratings));
        let Some((index, strong)) = rated().find_map(|(index, weak)| Some((index, better(weak)?.1))) else {
            return (names, notices);
        };
        let (weak, strong) = (named[index].seat.info.name.clone(), &strong.seat.info.name);
        notices.push(format!(
            "{weak} sits this one out: {strong} is rated more than two deviations above it. \
             RDEBATE_RATINGS=off seats it all the same."
        ));
        names.push(weak);
        named.remove(index);
    }
}

fn as_named<'a>(named: &[Named<'a>]) -> Vec<Place<'a>> {
    let mut places: Vec<_> =
        named.iter().map(|each| Place { spec: each.spec, roles: each.sides(), part: None }).collect();
    if let [alone] = (0..named.len()).filter(|index| named[*index].is_debater()).collect::<Vec<_>>()[..]
        && places[alone].roles.len() == SIDES.len()
    {
        // The solver needs two patches to tell apart.
        let needs_rival = named[alone].seat.is_search() && named.iter().any(|each| each.seat.is_solver());
        let attacks = places[alone].roles.split_off(1);
        let roles = if needs_rival { SIDES.into() } else { attacks };
        places.push(Place { spec: named[alone].spec, roles, part: None });
    }
    places
}

/// Each part goes to a seat that has had fewest: an opponent's to the one that best suits the first, and any
/// other to the most promising.
fn in_parts<'a>(named: &[Named<'a>], parts: &[Part], ratings: &[Rating]) -> Result<Vec<Place<'a>>> {
    let mut chosen: Vec<usize> = Vec::new();
    for part in parts {
        let role = part.roles()[0];
        let is_able = |index: &usize| part.roles().iter().all(|role| named[*index].seat.can_be(*role));
        let first = chosen.first().map(|first| named[*first].contender(ratings, Role::Proposer));
        let merit = |index: &usize| {
            let own = named[*index].contender(ratings, role);
            let opposes = first.filter(|_| matches!(part, Part::Critic | Part::Debater));
            let burden = chosen.iter().filter(|other| *other == index).count()
                + 9 * usize::from(named[*index].seat.is_solver());
            opposes.map_or(own.promise(), |first| own.fit_against(&first)) - 1e6 * burden as f64
        };
        let best = best_by((0..named.len()).filter(is_able), merit).ok_or_else(|| {
            Problem::new(format!("no seat can be this protocol's {part}"))
                .hint("add a --seat that can take that role, or choose another --protocol")
        })?;
        chosen.push(best);
    }
    let cast = chosen.iter().zip(parts);
    let mut places: Vec<_> = cast
        .map(|(index, part)| Place {
            spec: named[*index].spec,
            roles: part.roles().into(),
            part: Some(part.clone()),
        })
        .collect();
    // A seat that can only attack helps wherever there are attacks, and one that can only judge does that.
    let has_attacks = places.iter().any(|place| place.roles.contains(&Role::Skeptic));
    for (_, each) in named.iter().enumerate().filter(|(index, _)| !chosen.contains(index)) {
        let roles = each.sides();
        if roles.is_empty() || has_attacks && roles == [Role::Skeptic] {
            places.push(Place { spec: each.spec, roles, part: None });
        }
    }
    Ok(places)
}

/// Those that are named for it, or else the fittest debater. A whole panel votes, and single replies get no judge.
fn appoint_judges(seats: &mut [Seat]) {
    let is_named = |seat: &Seat| JUDGES.contains(&seat.info.id);
    let votes =
        |seat: &Seat| seat.info.part.as_ref().is_some_and(Part::is_panelist) && seat.can_be(Role::Judge);
    let mut judges: Vec<_> =
        seats.iter().filter(|seat| is_named(seat) || votes(seat)).map(|seat| seat.info.id).collect();
    if judges.is_empty() {
        let is_able = |seat: &&Seat| {
            seat.can_be(Role::Judge) && !matches!(seat.info.part, Some(Part::Author | Part::Voter))
        };
        let unfitness =
            |seat: &&Seat| (!seat.tuning.names(Role::Judge), seat.is_search(), seat.info.is_human());
        judges.extend(seats.iter().filter(is_able).min_by_key(unfitness).map(|seat| seat.info.id));
    }
    seats
        .iter_mut()
        .filter(|seat| judges.contains(&seat.info.id))
        .for_each(|seat| seat.info.roles.push(Role::Judge));
}
