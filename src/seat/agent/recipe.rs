//! The coding agents that are known, and how each is run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// assets/agents.toml explains each field.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentRecipe {
    pub name: String,
    pub acp: Vec<String>,
    pub points_at: Option<String>,
    pub headless: Option<Headless>,
    pub modes: Vec<String>,
    pub has_cap: bool,
    pub passed: Vec<String>,
    pub set: BTreeMap<String, String>,
    pub vendor: Option<String>,
    pub family: Option<String>,
    pub install: String,
    pub log_in: String,
    #[serde(rename = "file")]
    pub files: Vec<AgentFile>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Headless {
    Claude,
    Codex,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentFile {
    pub variable: String,
    pub path: String,
    pub usual: String,
    pub keep: Vec<String>,
    pub model: Option<String>,
    pub is_login: bool,
}

pub static RECIPES: LazyLock<Vec<AgentRecipe>> = LazyLock::new(|| {
    let table = toml::from_str::<BTreeMap<String, _>>(include_str!("../../../assets/agents.toml"));
    table.ok().and_then(|mut table| table.remove("agent")).expect("the embedded table is tested")
});
