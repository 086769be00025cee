//! The private folder that an agent has in the place of its own: the user's login and choice of model, and none of
//! their hooks, servers, plugins or earlier conversations.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::launch::Launch;
use super::recipe::AgentFile;
use crate::limits::CONFIG_BYTES;
use crate::problem::{Attempt, Result};
use crate::repo::write_whole;
use crate::secrets::{SHORTEST, holds_secret};
use crate::text;
use crate::trial::AgentCopy;

const HOME: &str = "home";

/// What one run of an agent was given.
pub struct AgentHome {
    pub variables: Vec<(OsString, OsString)>,
    logins: Vec<SharedLogin>,
}

struct SharedLogin {
    /// Its name in the scratch folder.
    name: String,
    original: PathBuf,
    content: Vec<u8>,
}

impl AgentHome {
    /// Writes each file anew, whatever an earlier run has made of it.
    pub fn prepare(launch: &Launch, copy: &mut AgentCopy) -> Result<Self> {
        let home = copy.scratch().join(HOME);
        let fill = |value: &String| value.replace("{home}", &home.to_string_lossy());
        let mut variables = launch.variables.clone();
        variables.extend(launch.recipe.set.iter().map(|(name, value)| (name.into(), fill(value).into())));
        let mut logins = Vec::new();
        for (file, original) in &launch.files {
            let folder = file.variable.to_lowercase();
            variables.push((file.variable.clone().into(), home.join(&folder).into()));
            copy.hide(original);
            let name = format!("{HOME}/{folder}/{}", file.path);
            let private = copy.clear_in_scratch(&name)?;
            let Some(content) = content_for(file, original, launch.model.as_deref()) else { continue };
            // Two runs that share the file see each other's renewals, where they would both use up one token.
            let is_linked =
                file.is_login && original.canonicalize().and_then(|it| fs::hard_link(it, &private)).is_ok();
            if !is_linked {
                fs::write(&private, &content).cannot(|| format!("write {}", private.display()))?;
            }
            logins.extend(file.is_login.then(|| SharedLogin { name, original: original.clone(), content }));
        }
        Ok(Self { variables, logins })
    }

    /// Gives the user a login that the agent has renewed in a new file, as their own token may now be void.
    pub fn hand_back(&self, copy: &AgentCopy) {
        for SharedLogin { name, original, content } in &self.logins {
            let file = copy.file_in_scratch(name).filter(|file| is_small(file));
            let Some(renewed) = file.and_then(|file| fs::read(file).ok()) else { continue };
            let is_login = serde_json::from_slice::<Value>(&renewed).is_ok_and(|login| {
                let fields = parse(content, "");
                let mut names = fields.as_object().into_iter().flat_map(|fields| fields.keys());
                login.is_object() && names.all(|name| login.get(name).is_some())
            });
            if is_login && renewed != *content && fs::read(original).is_ok_and(|now| now == *content) {
                _ = original.canonicalize().and_then(|real| write_whole(&real, &renewed));
            }
        }
    }
}

/// The keys and tokens that the agent is given, and could so repeat.
pub fn login_secrets(launch: &Launch) -> Vec<String> {
    let mut named: Vec<(String, String)> = Vec::new();
    for (name, value) in &launch.variables {
        named.push((name.to_string_lossy().into(), value.to_string_lossy().into()));
    }
    for (file, original) in &launch.files {
        let content = content_for(file, original, None).unwrap_or_default();
        gather_texts("", &parse(&content, &file.path), file.is_login, &mut named);
        for (name, value) in text::decode(&content).lines().filter_map(|line| line.split_once('=')) {
            named.push((name.trim().into(), value.trim().trim_matches(['"', '\'']).into()));
        }
    }
    named.retain(|(name, value)| value.len() >= SHORTEST && holds_secret(name, value));
    named.into_iter().map(|(_, value)| value).collect()
}

fn gather_texts(name: &str, value: &Value, is_login: bool, found: &mut Vec<(String, String)>) {
    /// In a login, a word this long is a token under whatever name.
    const TOKEN_BYTES: usize = 32;
    match value {
        Value::String(text) if is_login && text.len() >= TOKEN_BYTES && !text.contains([' ', ':']) => {
            found.push(("token".into(), text.clone()));
        }
        Value::String(text) => found.push((name.into(), text.clone())),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| gather_texts(name, value, is_login, found))
        }
        _ => {}
    }
}

fn is_small(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.len() <= CONFIG_BYTES)
}

fn content_for(file: &AgentFile, original: &Path, model: Option<&str>) -> Option<Vec<u8>> {
    let content = original.is_file().then(|| fs::read(original).ok()).flatten();
    if file.keep.is_empty() {
        return content;
    }
    let own = parse(&content.unwrap_or_default(), &file.path);
    let found = |key: &String| {
        Some((key.clone(), key.split('.').try_fold(&own, |value, name| value.get(name))?.clone()))
    };
    let mut kept = json!({});
    for (key, value) in
        file.keep.iter().filter_map(found).chain(file.model.clone().zip(model.map(Value::from)))
    {
        *key.split('.').fold(&mut kept, |holder, name| &mut holder[name]) = value;
    }
    Some(if file.path.ends_with(".toml") { toml::to_string(&kept).ok()? } else { kept.to_string() }.into())
}

/// A file that is missing or broken says nothing, as the agent could not read it either.
fn parse(content: &[u8], path: &str) -> Value {
    let text = text::decode(content);
    if path.ends_with(".toml") {
        return toml::from_str(&text).unwrap_or_default();
    }
    json5::from_str(&text).unwrap_or_default()
}
