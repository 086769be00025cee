//! The tables about seats: `[seat.NAME]`, `[role.ROLE]` and `[route.NAME]`.

use std::collections::BTreeMap;

use super::check::Checked;
use super::table::Table;
use super::{SettingOrigin, closest};
use crate::problem::Result;

const ROLES: &[&str] = &["proposer", "skeptic", "judge"];
/// The efforts are in order from the least to the most.
pub const EFFORTS: &[&str] = &["none", "minimal", "low", "medium", "high", "xhigh", "max"];
const LANGUAGES: &[&str] =
    &["python", "rust", "javascript", "typescript", "go", "java", "c", "cpp", "csharp", "ruby", "php"];
const PERSONA_BYTES: usize = 2000;
/// The temperatures for work that should be careful, and for work that should vary.
const COOL: f64 = 0.2;
pub const WARM: f64 = 0.7;

/// How a model is asked to answer.
#[derive(Clone, Debug, Default)]
pub struct Sampling {
    pub persona: Option<String>,
    pub temperature: Option<f64>,
    pub effort: Option<String>,
}

/// A `[seat.NAME]` table.
#[derive(Clone, Debug, Default)]
pub struct NamedSeat {
    pub spec: String,
    pub sampling: Sampling,
    /// The roles that it may take. With none, it takes whatever the panel needs.
    pub roles: Vec<String>,
    pub reply_tokens: Option<usize>,
    pub window: Option<usize>,
    pub key_variable: Option<String>,
    /// Its heading, with the file and line.
    pub place: String,
}

/// A `[route.NAME]` table, which gives some cases to other seats.
#[derive(Clone, Debug)]
pub struct Route {
    pub name: String,
    /// With no languages, the route takes a case in any.
    languages: Vec<String>,
    min_lines: Option<usize>,
    max_lines: Option<usize>,
    pub seats: Vec<String>,
    pub judge: Option<String>,
    pub origin: SettingOrigin,
}

impl Route {
    pub fn takes(&self, language: Option<&str>, lines: usize) -> bool {
        let speaks = self.languages.is_empty() || self.languages.iter().any(|each| Some(&**each) == language);
        speaks && (self.min_lines.unwrap_or(0)..=self.max_lines.unwrap_or(usize::MAX)).contains(&lines)
    }
}

pub fn built_in_roles() -> BTreeMap<String, Sampling> {
    let temperature = |role| Some(if role == "skeptic" { WARM } else { COOL });
    ROLES
        .iter()
        .map(|&role| (role.into(), Sampling { temperature: temperature(role), ..Sampling::default() }))
        .collect()
}

pub fn read_roles(file: &Table, roles: &mut BTreeMap<String, Sampling>) -> Result<()> {
    for (name, mut table) in file.named("role", "skeptic")? {
        let Some(role) = roles.get_mut(&name) else {
            let hint = match closest(&name, ROLES.iter().copied()) {
                Some(meant) => format!("did you mean [role.{meant}]?"),
                None => format!("the roles are {}", ROLES.join(", ")),
            };
            return Err(table.mistake("is not a role", hint));
        };
        let given = sampling(&mut table)?;
        table.no_others()?;
        *role = Sampling { temperature: given.temperature.or(role.temperature), ..given };
    }
    Ok(())
}

pub fn read_seats(file: &Table) -> Result<BTreeMap<String, NamedSeat>> {
    let mut seats = BTreeMap::new();
    for (name, mut table) in file.named("seat", "careful")? {
        let seat = NamedSeat {
            spec: table.text("spec", "ollama:qwen3:8b", Ok)?.unwrap_or_default(),
            sampling: sampling(&mut table)?,
            roles: table.list("roles", "skeptic", one_of(ROLES))?,
            reply_tokens: table.count("reply_tokens", 16, 16_000)?,
            window: table.count("window", 1024, 32_768)?,
            key_variable: table.text("key_variable", "WORK_API_KEY", key_variable)?,
            place: table.place_of_heading(),
        };
        table.no_others()?;
        let is_word = name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        if !is_word || ["", "search", "human"].contains(&name.as_str()) || seats.contains_key(&name) {
            let hint = "use letters, digits, - and _, and no name that another seat has";
            return Err(table.mistake("is not a name that a seat can have", hint));
        }
        if seat.spec.is_empty() {
            return Err(
                table.mistake("does not say who answers", r#"add a line such as spec = "ollama:qwen3:8b""#)
            );
        }
        seats.insert(name, seat);
    }
    Ok(seats)
}

pub fn read_routes(file: &Table) -> Result<Vec<Route>> {
    let route = |(name, mut table): (String, Table)| {
        let route = Route {
            name,
            languages: table.list("languages", "rust", one_of(LANGUAGES))?,
            min_lines: table.count("min_lines", 0, 1000)?,
            max_lines: table.count("max_lines", 0, 300)?,
            seats: table.list("seats", "ollama:qwen3:8b", Ok)?,
            judge: table.text("judge", "ollama:qwen3:8b", Ok)?,
            origin: table.origin.clone(),
        };
        table.no_others()?;
        if route.seats.is_empty() {
            return Err(table.mistake("names no seats", r#"add a line such as seats = ["ollama:qwen3:8b"]"#));
        }
        if route.max_lines.is_some() && route.min_lines > route.max_lines {
            return Err(table.mistake("can take no case", "make `min_lines` less than `max_lines`"));
        }
        Ok(route)
    };
    file.named("route", "small")?.into_iter().map(route).collect()
}

fn sampling(table: &mut Table) -> Result<Sampling> {
    let short = |text: String| match text.len() {
        ..=PERSONA_BYTES => Ok(text.replace("\r\n", "\n")),
        _ => Err(format!("must be at most {PERSONA_BYTES} bytes long")),
    };
    Ok(Sampling {
        persona: table.text("persona", "You look for off-by-one errors first.", short)?,
        temperature: table.number("temperature", 0.0..=2.0, WARM)?,
        effort: table.text("effort", "high", one_of(EFFORTS))?,
    })
}

fn one_of(words: &'static [&str]) -> impl Fn(String) -> Checked<String> {
    |text| {
        let word = text.to_lowercase();
        if words.contains(&word.as_str()) {
            Ok(word)
        } else {
            Err(format!("takes only {}", words.join(", ")))
        }
    }
}

/// A key that is pasted here fails this, and so is never repeated. The ending is what keeps it from trials.
fn key_variable(text: String) -> Checked<String> {
    let is_name = text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    if is_name && (text.ends_with("_KEY") || text.ends_with("_TOKEN")) {
        Ok(text)
    } else {
        Err("takes the name of a variable that ends in _KEY or _TOKEN, and not the key".into())
    }
}
