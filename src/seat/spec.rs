//! Reads the text that names a seat. No other file knows the kinds of seat apart.

use std::sync::LazyLock;

use regex::Regex;

use super::address::{Address, without_credentials};
use super::agent::{self, Agent};
use super::backend::{Backend, THIS_MACHINE};
use super::coding_cli::{self, CodingCli};
use super::family::family_of;
use super::human::Human;
use super::model::{Fusion, Model};
use super::participant::Participant;
use super::play::Seat;
use super::program::UserProgram;
use super::provider::{self, Provider};
use super::recorded::Recorded;
use super::search::Search;
use super::server::Server;
use super::solver::Solver;
use super::text_seat::TextSeat;
use super::tuning::Tuning;
use crate::config::{self, Environment, Settings, closest};
use crate::problem::{Problem, Result};
use crate::record::{SeatId, SeatInfo};
use crate::text::{pattern, plain};

pub const SEARCH: &str = "search";
pub const HUMAN: &str = "human";
const SOLVER: &str = "solver";
const CODING_CLI: &str = "cli";
const PROGRAM: &str = "cmd";
const FUSION: &str = "fusion";
const RECORDED: &str = "recorded";

/// What a spec names. A model keeps its own type, since fusion is made of models.
enum Specified {
    Model(Box<Model>),
    Other(Box<dyn Seat>),
}

/// All that reading a spec depends on.
struct SpecReader<'a> {
    id: SeatId,
    settings: &'a Settings,
    env: Environment<'a>,
}

impl Participant {
    /// One seat by itself, with no role.
    pub fn named(spec: &str, settings: &Settings) -> Result<Self> {
        parse(spec, 'A', settings, &config::variable)
    }
}

/// The seat that `spec` names, as yet with no role. Its name is safe to show and to store.
pub fn parse(spec: &str, id: SeatId, settings: &Settings, env: Environment) -> Result<Participant> {
    let (name, specified, tuning) = SpecReader { id, settings, env }.read(spec)?;
    let player = match specified {
        Specified::Model(model) => TextSeat::boxed(*model),
        Specified::Other(player) => player,
    };
    let recipient = player.backend().map_or(THIS_MACHINE.into(), Backend::recipient);
    let info = SeatInfo { id, name, roles: Vec::new(), recipient, part: None, built_in: player.built_in() };
    Ok(Participant { info, tuning, player })
}

#[cfg(test)]
pub fn parse_model(spec: &str, settings: &Settings, env: Environment) -> Result<Model> {
    SpecReader { id: 'A', settings, env }.fusion_member(spec).map(|(_, model)| model)
}

impl SpecReader<'_> {
    /// `spec` may also be the name of a `[seat.NAME]` table. The seat's name is returned first.
    fn read(&self, spec: &str) -> Result<(String, Specified, Tuning)> {
        let table_name = spec.trim().to_lowercase();
        let table = self.settings.named_seats.get(&table_name);
        let tuning = Tuning::new(table, self.settings);
        let Some(table) = table else {
            let (name, specified) = self.by_kind(spec, &tuning)?;
            return Ok((name, specified, tuning));
        };
        let (name, specified) = self
            .by_kind(&table.spec, &tuning)
            .map_err(|problem| Problem { cause: format!("{}: {}", table.place, problem.cause), ..problem })?;
        // The record knows a person by the name `human`, so a table cannot rename that seat.
        let is_human = matches!(&specified, Specified::Other(player) if player.abilities().needs_user);
        Ok((if is_human { name } else { table_name }, specified, tuning))
    }

    /// Reads `KIND` or `KIND:REST`.
    fn by_kind(&self, spec: &str, tuning: &Tuning) -> Result<(String, Specified)> {
        let (kind, rest) = spec.split_once(':').unwrap_or((spec, ""));
        let kind = kind.trim().to_lowercase();
        let rest = rest.trim();
        if let Some(provider) = provider::named(&kind) {
            let (name, model) = self.model(provider, rest, tuning)?;
            return Ok((name, Specified::Model(Box::new(model))));
        }
        let mut keys_taken = Vec::new();
        let (name, player): (String, Box<dyn Seat>) = match kind.as_str() {
            SEARCH | HUMAN | SOLVER if !rest.is_empty() => {
                let problem = Problem::new(format!("`{kind}` takes nothing after it"));
                return Err(problem.hint(format!("write just {kind}")));
            }
            SEARCH => (SEARCH.into(), Box::new(Search::new(self.settings.search_time))),
            HUMAN => (HUMAN.into(), Box::new(Human)),
            SOLVER => (SOLVER.into(), Box::new(Solver)),
            RECORDED => (format!("{kind}:{rest}"), TextSeat::boxed(Recorded::named(rest)?)),
            CODING_CLI => {
                let cli = CodingCli::new(rest, tuning.clone(), self.settings, self.env)?;
                keys_taken = cli.model_keys_taken();
                (cli.name(), TextSeat::boxed(cli))
            }
            agent::KNOWN => {
                let agent = Agent::known(rest, self.settings, self.env)?;
                (agent.name.clone(), Box::new(agent))
            }
            agent::ANY => {
                let key_variable = tuning.seat.key_variable.as_deref();
                let agent = Agent::of_command(rest, key_variable, self.settings, self.env)?;
                keys_taken.push("key_variable");
                (agent.name.clone(), Box::new(agent))
            }
            FUSION => {
                let fusion = Fusion::new(rest, |member| self.fusion_member(member))?;
                (format!("{kind}:{}", fusion.name), TextSeat::boxed(fusion))
            }
            PROGRAM => {
                let program = UserProgram::new(rest, self.settings, self.env)?;
                let command = without_credentials(&plain(rest)).replace(['\n', '\t'], " ");
                (format!("{kind}:{command}"), TextSeat::boxed(program))
            }
            _ => return Err(unknown(&kind, self.settings)),
        };
        if let Some(key) = tuning.model_keys_set().find(|key| !keys_taken.contains(key)) {
            return Err(Problem::new(format!("{name} takes no `{key}`")).hint("remove that line"));
        }
        Ok((name, Specified::Other(player)))
    }

    /// Reads `MODEL` or `MODEL@URL`.
    fn model(&self, provider: &'static Provider, text: &str, tuning: &Tuning) -> Result<(String, Model)> {
        let (model, address) = model_and_address(provider, text)?;
        let name = match &address {
            Some(address) => format!("{}:{model}@{address}", provider.name),
            None => format!("{}:{model}", provider.name),
        };
        let server = Server::locate(provider, address, tuning.seat.key_variable.as_deref(), self.env)?;
        Ok((name, Model::new(server, model, self.id, tuning.clone(), self.settings)?))
    }

    fn fusion_member(&self, spec: &str) -> Result<(String, Model)> {
        // A fusion is refused before it is read, since a table that names itself would be read for ever.
        let table = self.settings.named_seats.get(&spec.to_lowercase());
        let resolved = table.map_or(spec, |table| &table.spec);
        if resolved.trim().to_lowercase().starts_with(FUSION) {
            return Err(Fusion::not_a_member(FUSION));
        }
        match self.read(spec)? {
            (name, Specified::Model(model), _) => Ok((name, *model)),
            (name, Specified::Other(_), _) => Err(Fusion::not_a_member(&name)),
        }
    }
}

/// A model's name may hold `:` and `@`, so the address starts at the first `@` with a scheme after it.
fn model_and_address<'a>(provider: &Provider, text: &'a str) -> Result<(&'a str, Option<Address>)> {
    static SCHEME: LazyLock<Regex> = LazyLock::new(|| pattern(r"@\w+://"));
    let name = &provider.name;
    let bad_address = |why: &str| {
        Problem::new(format!("the address of the {name} seat is not usable: {why}"))
            .hint(format!("write {name}:MODEL@http://HOST:PORT"))
    };
    let (model, address) = match SCHEME.find(text) {
        Some(at) => (text[..at.start()].trim(), Some(&text[at.start() + 1..])),
        None if text.contains("://") => return Err(bad_address("MODEL@ does not come before it")),
        None if text.contains('@') => return Err(bad_address("it does not start with http:// or https://")),
        None => (text, None),
    };
    if model.is_empty() || model.contains("://") || model.contains(char::is_control) {
        return Err(Problem::new(format!("the {name} seat names no model"))
            .hint(format!("put it after a colon, as in {name}:{}", provider.example())));
    }
    Ok((model, address.map(Address::parse).transpose().map_err(|why| bad_address(&why))?))
}

/// The error for a kind of seat that does not exist, with a guess at what was meant.
fn unknown(kind: &str, settings: &Settings) -> Problem {
    let providers: Vec<&str> = provider::all().iter().map(|provider| provider.name.as_str()).collect();
    // What follows an `@` may be an address with a password.
    let kind: String = plain(kind).chars().take_while(|&c| c != '@').take(60).collect();
    let forms = format!(
        "a seat is PROVIDER:MODEL[@URL], agent:NAME, acp:COMMAND, cli:NAME, cmd:COMMAND, fusion:MODELS, search, solver, \
         human or a [seat.NAME] of your configuration, and the providers are {}",
        providers.join(", ")
    );
    let by_example =
        || provider::all().iter().find(|provider| family_of(provider.example()) == family_of(&kind));
    let words = settings.named_seats.keys().map(String::as_str).chain([SEARCH, SOLVER, HUMAN]);
    let kinds = [PROGRAM, CODING_CLI, FUSION, agent::KNOWN];
    let meant = closest(&kind, providers.iter().copied().chain(words).chain(kinds));
    let hint = match meant.or_else(|| by_example().map(|provider| provider.name.as_str())) {
        _ if agent::names().any(|name| name == kind) => format!("did you mean `{}:{kind}`?", agent::KNOWN),
        _ if coding_cli::names().any(|name| name == kind) => format!("did you mean `cli:{kind}`?"),
        Some(PROGRAM) => format!("did you mean `{PROGRAM}:COMMAND`?"),
        Some(FUSION) => format!("did you mean `{FUSION}:MODELS`?"),
        Some(kind @ (CODING_CLI | agent::KNOWN)) => format!("did you mean `{kind}:NAME`?"),
        Some(provider) if providers.contains(&provider) => {
            format!("did you mean `{provider}:MODEL`? ({forms})")
        }
        Some(word) => format!("did you mean `{word}`?"),
        None => forms,
    };
    Problem::new(format!("unknown seat `{kind}`")).hint(hint)
}
