//! The table of providers. assets/providers.toml explains each field.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub name: String,
    pub dialect: Dialect,
    pub route: String,
    #[serde(default)]
    pub addresses: Vec<String>,
    pub address_variable: Option<String>,
    pub bare_port: Option<u16>,
    #[serde(default)]
    pub vendor: bool,
    #[serde(default)]
    pub keys: Vec<KeySource>,
    #[serde(default)]
    pub headers: HashMap<String, String>,
    #[serde(default)]
    pub body: Map<String, Value>,
    pub window: Option<WindowQuery>,
    pub limit_field: Option<String>,
    pub example: String,
    pub when_down: String,
    pub when_missing: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Chat,
    Anthropic,
    Ollama,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeySource {
    pub variable: String,
    pub header: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
pub enum WindowQuery {
    #[serde(rename = "ollama")]
    Ollama,
    #[serde(rename = "llama.cpp")]
    LlamaCpp,
}

pub fn all() -> &'static [Provider] {
    #[derive(Deserialize)]
    struct Table {
        provider: Vec<Provider>,
    }
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        toml::from_str(include_str!("../../assets/providers.toml")).expect("the embedded table is tested")
    });
    &TABLE.provider
}
