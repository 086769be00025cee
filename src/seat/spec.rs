//! Reads the text that names a seat.

use std::sync::LazyLock;

use regex::Regex;

use super::address::{Address, without_credentials};
use super::provider::{self, Provider};
use super::server::Server;
use super::{Model, Occupant, Program, Search};
use crate::config::{Environment, Settings, closest};
use crate::problem::{Problem, Result};
use crate::record::SeatId;
use crate::text::plain;

pub const SEARCH: &str = "search";
const HUMAN: &str = "human";
const PROGRAM: &str = "cmd";

/// Who takes the seat, with a name that is safe to show and to store.
pub fn parse(spec: &str, id: SeatId, settings: &Settings, env: Environment) -> Result<(String, Occupant)> {
    let (kind, rest) = spec.split_once(':').unwrap_or((spec, ""));
    let (kind, rest) = (kind.trim().to_lowercase(), rest.trim());
    if let Some(provider) = provider::all().iter().find(|provider| provider.name == kind) {
        let (model, address) = model_and_address(provider, rest)?;
        let at = address.as_ref().map(|address| format!("@{address}")).unwrap_or_default();
        let server = Server::locate(provider, address, env)?;
        let model_seat = Model::new(server, model, id, settings)?;
        return Ok((format!("{kind}:{model}{at}"), Occupant::Model(Box::new(model_seat))));
    }
    match kind.as_str() {
        SEARCH if rest.is_empty() => Ok((kind, Occupant::Search(Search::new(settings.search_time)))),
        HUMAN if rest.is_empty() => Ok((kind, Occupant::Human)),
        "recorded" => Ok((format!("{kind}:{rest}"), Occupant::Recorded(super::Recorded::named(rest)?))),
        SEARCH | HUMAN => {
            Err(Problem::new(format!("`{kind}` takes nothing after it")).hint(format!("write just {kind}")))
        }
        PROGRAM => {
            let program = Program::new(rest, env)?;
            let command = without_credentials(&plain(rest)).replace(['\n', '\t'], " ");
            Ok((format!("{kind}:{command}"), Occupant::Program(program)))
        }
        _ => Err(unknown(&kind)),
    }
}

/// A model's name may hold `:` and `@`, so the address starts at the first `@` with a scheme after it.
fn model_and_address<'a>(provider: &Provider, text: &'a str) -> Result<(&'a str, Option<Address>)> {
    static SCHEME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"@\w+://").expect("a valid pattern"));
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
            .hint(format!("put it after a colon, as in {name}:{}", provider.example)));
    }
    Ok((model, address.map(Address::parse).transpose().map_err(|why| bad_address(&why))?))
}

fn unknown(kind: &str) -> Problem {
    let providers: Vec<&str> = provider::all().iter().map(|provider| provider.name.as_str()).collect();
    // What follows an `@` may be an address with a password.
    let kind: String = plain(kind).chars().take_while(|&c| c != '@').take(60).collect();
    let forms = format!(
        "a seat is PROVIDER:MODEL[@URL], search, human or cmd:COMMAND, and the providers are {}",
        providers.join(", ")
    );
    let by_example = || provider::all().iter().find(|provider| family(&provider.example) == family(&kind));
    let meant = closest(&kind, providers.iter().copied().chain([SEARCH, HUMAN, PROGRAM]));
    let hint = match meant.or_else(|| by_example().map(|provider| provider.name.as_str())) {
        Some(word @ (SEARCH | HUMAN)) => format!("did you mean `{word}`?"),
        Some(PROGRAM) => format!("did you mean `{PROGRAM}:COMMAND`?"),
        Some(provider) => format!("did you mean `{provider}:MODEL`? ({forms})"),
        None => forms,
    };
    Problem::new(format!("unknown seat `{kind}`")).hint(hint)
}

/// "gpt" of "gpt-6.2-sol".
fn family(model: &str) -> &str {
    model.split(|c: char| !c.is_alphabetic()).next().unwrap_or(model)
}
