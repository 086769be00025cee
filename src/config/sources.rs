//! Reads files and the environment into one layer per key, each with its place for error messages.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use toml::{Spanned, Table, Value};

use super::keys::{self, HEADINGS, KEYS, Key, RepoAccess, ValueKind};
use super::table::{self, SettingsFile};
use super::{Environment, SettingOrigin, Settings, SettingsLayer, closest, prices, seats};
use crate::limits::CONFIG_BYTES;
use crate::problem::{Attempt, Problem, Result};
use crate::text::plain;

/// A file that is not there says nothing. Its tables go straight to `settings`, since no other place has any.
pub fn file(
    path: &Path,
    in_repo: bool,
    settings: &mut Settings,
) -> Result<Vec<(SettingsLayer, SettingOrigin)>> {
    let Some(text) = read(path)? else { return Ok(Vec::new()) };
    let source = SettingsFile { path, text: &text, in_repo };
    let not_toml = |span: Option<Range<usize>>, message: &str| {
        Problem::new(format!("{}: {}", source.at(span.map_or(0, |span| span.start)).place(), plain(message)))
            .hint(r#"the file is TOML, with each setting once and text in quotes, as in test = "make check""#)
    };
    let entries: BTreeMap<Spanned<String>, Value> =
        toml::from_str(&text).map_err(|error| not_toml(error.span(), error.message()))?;
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|(name, _)| name.span().start);
    let mut layers = Vec::new();
    for (name, value) in entries {
        let origin = source.at(name.span().start);
        let name = name.get_ref().as_str();
        let key = keys::find(name);
        let holds_tables = value.is_table() || value.get(0).is_some_and(Value::is_table);
        let is_heading = HEADINGS.contains(&name) && holds_tables;
        if key.is_none() && !is_heading {
            return Err(unknown(name, &value, &origin));
        }
        if in_repo && key.is_none_or(|key| key.repo == RepoAccess::Never) {
            return Err(Problem::new(format!("{} cannot be set by a repo", origin.name(name)))
                .hint("remove it here; if you want it, put it in your own config.toml"));
        }
        if name == "seats" && value.is_table() {
            return Err(Problem::new(format!("{} is a list, not a table", origin.name(name)))
                .hint("did you mean [seat.NAME]?"));
        }
        if let Some(key) = key {
            layers.push(layer(key, value, origin)?);
        }
    }
    let document =
        toml_edit::Document::parse(&text).map_err(|error| not_toml(error.span(), error.message()))?;
    let top = table::Table::top(source, document.as_table());
    settings.prices.extend(prices::read(&top)?);
    settings.named_seats.extend(seats::read_seats(&top)?);
    settings.routes.extend(seats::read_routes(&top)?);
    seats::read_roles(&top, &mut settings.roles)?;
    Ok(layers)
}

fn read(path: &Path) -> Result<Option<String>> {
    let action = || format!("read {}", path.display());
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.cannot(action)?,
    };
    if !metadata.is_file() || metadata.len() > CONFIG_BYTES {
        return Err(Problem::new(format!("cannot {}: it is not a plain file of at most 1 MiB", action()))
            .hint("move it away, or replace it with a file of settings"));
    }
    let text = fs::read_to_string(path).cannot(action);
    text.map(Some).map_err(|problem| problem.hint("make it readable, and save it as UTF-8"))
}

fn unknown(name: &str, value: &Value, origin: &SettingOrigin) -> Problem {
    let allowed =
        || KEYS.iter().filter(|key| !origin.is_repo() || key.repo != RepoAccess::Never).map(|key| key.name);
    let lower = name.to_lowercase();
    let hint = if ["key", "url", "host"].iter().any(|word| lower.ends_with(word)) {
        "keys come from the environment, and an address goes in the seat: PROVIDER:MODEL@URL".into()
    } else if value.is_table() {
        match closest(name, HEADINGS.iter().copied()) {
            Some(meant) => format!("did you mean [{meant}.NAME]?"),
            None => "settings go at the top of the file, under no [heading]".into(),
        }
    } else if let Some(meant) = closest(name, KEYS.iter().map(|key| key.name)) {
        format!("did you mean `{meant}`?")
    } else {
        format!("this file may set {}", Vec::from_iter(allowed()).join(", "))
    };
    let shown: String = name.chars().take(80).collect();
    Problem::new(format!("{} is not a setting", origin.name(&shown))).hint(hint)
}

pub fn variables(env: Environment) -> Result<Vec<(SettingsLayer, SettingOrigin)>> {
    let layers = KEYS.iter().filter(|key| key.in_environment).filter_map(|key| {
        let text = env(&SettingOrigin::Variable.name(key.name))?;
        let value = match key.kind {
            ValueKind::List => shlex::split(&text).map(Value::from),
            ValueKind::Ports => {
                let ports = text.split([' ', ',']).filter(|port| !port.is_empty());
                ports.map(|port| port.parse::<i64>().ok()).collect::<Option<Vec<_>>>().map(Value::from)
            }
            ValueKind::Seconds | ValueKind::Dollars => text.parse().ok().map(Value::Float),
            ValueKind::Count => text.parse().ok().map(Value::Integer),
            ValueKind::Switch => match text.to_lowercase().as_str() {
                "true" | "on" | "yes" | "1" => Some(true.into()),
                "false" | "off" | "no" | "0" => Some(false.into()),
                _ => None,
            },
            ValueKind::Text | ValueKind::Level => None,
        };
        Some(layer(key, value.unwrap_or(Value::String(text)), SettingOrigin::Variable))
    });
    layers.collect()
}

fn layer(key: &Key, value: Value, origin: SettingOrigin) -> Result<(SettingsLayer, SettingOrigin)> {
    let value = match (key.kind, value) {
        (ValueKind::Level, Value::String(level)) => Value::String(level.to_lowercase()),
        (_, value) => value,
    };
    match Table::from_iter([(key.name.to_owned(), value)]).try_into() {
        Ok(layer) => Ok((layer, origin)),
        Err(_) => Err(origin.mistake(key.name, &format!("must be {}", key.kind.described()))),
    }
}
