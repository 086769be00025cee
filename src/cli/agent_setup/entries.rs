//! Where each agent keeps its MCP servers and its hooks, and what rdebate puts there.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::config::variable;
use crate::problem::{Attempt, Problem, Result};
use crate::seat;

const NAME: &str = "rdebate";
const HOOK_SECONDS: u64 = 600;
/// Codex gives a server only the variables that are named. These say where the user's settings and tools are.
const FOR_CODEX_SERVERS: [&str; 6] = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    seat::ROLE_VARIABLE,
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum CallingAgent {
    Claude,
    Codex,
    Gemini,
}

pub struct SettingsEntry {
    pub file: PathBuf,
    pub keys: [&'static str; 2],
    pub kind: EntryKind,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub enum EntryKind {
    /// The value of the keys, in JSON.
    Server,
    /// The same, in TOML.
    TomlServer,
    /// One item of the list that the keys lead to.
    Hook,
}

impl CallingAgent {
    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    pub fn next_step(self) -> &'static str {
        match self {
            Self::Codex => "Start Codex again, and trust the hook there with /hooks, or it is skipped.",
            Self::Claude | Self::Gemini => "It holds from the agent's next start.",
        }
    }

    /// The entries for the repo at `root`, or with none for the user's own settings.
    pub fn entries(self, root: Option<&Path>) -> Result<[SettingsEntry; 2]> {
        let home = || {
            let problem = Problem::new("cannot find your home folder").hint("set HOME");
            root.map(PathBuf::from).or_else(std::env::home_dir).ok_or(problem)
        };
        let moved = |name| variable(name).filter(|_| root.is_none()).map(PathBuf::from);
        let program = own_program(root.is_some())?;
        let server = json!({ "command": program, "args": ["mcp"] });
        let command = shlex::try_join([&*program, "hook"]).cannot(|| "quote rdebate's path")?;
        let hook = |file, event, timeout: u64| SettingsEntry {
            file,
            keys: ["hooks", event],
            kind: EntryKind::Hook,
            value: json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
        };
        let json_server = |file| SettingsEntry {
            file,
            keys: ["mcpServers", NAME],
            kind: EntryKind::Server,
            value: server.clone(),
        };
        Ok(match self {
            Self::Claude => {
                let moved = moved("CLAUDE_CONFIG_DIR");
                let servers = if root.is_some() { ".mcp.json" } else { ".claude.json" };
                let servers = moved.clone().unwrap_or(home()?).join(servers);
                let settings = moved.unwrap_or(home()?.join(".claude")).join("settings.json");
                [json_server(servers), hook(settings, "Stop", HOOK_SECONDS)]
            }
            Self::Codex => {
                let folder = moved("CODEX_HOME").unwrap_or(home()?.join(".codex"));
                let mut value = server.clone();
                value["env_vars"] = json!(FOR_CODEX_SERVERS);
                let file = folder.join("config.toml");
                let server =
                    SettingsEntry { file, keys: ["mcp_servers", NAME], kind: EntryKind::TomlServer, value };
                [server, hook(folder.join("hooks.json"), "Stop", HOOK_SECONDS)]
            }
            Self::Gemini => {
                let settings = moved("GEMINI_CLI_HOME").unwrap_or(home()?).join(".gemini/settings.json");
                [json_server(settings.clone()), hook(settings, "AfterAgent", HOOK_SECONDS * 1000)]
            }
        })
    }
}

/// The bare name outlasts an update, and is the only one that can be shared with others.
fn own_program(is_shared: bool) -> Result<String> {
    if is_shared || seat::installed(NAME, &variable).is_some() {
        return Ok(NAME.into());
    }
    Ok(std::env::current_exe().cannot(|| "find rdebate's own path")?.display().to_string())
}

/// Whether `hook`, an item of a group's `hooks`, runs rdebate's, from wherever that is installed.
pub fn is_own_hook(hook: &Value) -> bool {
    let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
    matches!(&words[..], [program, command] if Path::new(program).ends_with(NAME) && command == "hook")
}

impl Display for CallingAgent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        })
    }
}
