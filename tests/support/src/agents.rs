//! The real coding agents, with scripted replies in place of their models.
//!
//! They run in network, mount and PID namespaces of their own, with the world's home and fake keys. All that they
//! can reach is `vendors.py` on loopback, and whatever they leave running ends with the command.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::run::Run;
use crate::world::{PATH, World, binary, write};

/// Nothing else listens in a new network namespace.
const PORT: u16 = 8400;

const ADAPTERS: [&str; 2] = ["claude-agent-acp", "codex-acp"];

/// The first process of the namespaces. It hides the settings that this machine's administrator gives to agents.
const INIT: &str = r#"set -e
ip link set lo up
for folder in /etc/claude-code /etc/codex /etc/gemini-cli; do
    [ ! -d $folder ] || mount -t tmpfs none $folder
done
"$@" || exit $?
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// The model says this, which ends its turn.
    pub fn says(self, text: &str) -> Reply {
        Reply(json!({"agent": self.name(), "after": [], "text": text}))
    }

    /// The model calls one of the agent's tools. Codex has only `exec`, whose input is a string of JavaScript.
    pub fn calls(self, tool: &str, input: Value) -> Reply {
        Reply(json!({"agent": self.name(), "after": [], "tool": tool, "input": input}))
    }

    /// The model runs a shell command.
    pub fn runs(self, command: &str) -> Reply {
        match self {
            Self::Claude => self.calls("Bash", json!({"command": command})),
            Self::Codex => self.calls_in_javascript("exec_command", json!({"cmd": command})),
            Self::Gemini => self.calls("run_shell_command", json!({"command": command})),
        }
    }

    /// The model calls a tool of an MCP server.
    pub fn calls_mcp(self, server: &str, tool: &str, input: Value) -> Reply {
        match self {
            Self::Claude => self.calls(&format!("mcp__{server}__{tool}"), input),
            Self::Codex => self.calls_in_javascript(&format!("mcp__{server}__{tool}"), input),
            Self::Gemini => self.calls(&format!("mcp_{server}_{tool}"), input),
        }
    }

    fn calls_in_javascript(self, tool: &str, input: Value) -> Reply {
        // By default Codex goes back to the model after a few seconds, with the call still running.
        let code = format!("// @exec: {{\"yield_time_ms\": 120000}}\ntext(await tools.{tool}({input}))");
        self.calls("exec", code.into())
    }
}

/// One scripted reply. A request gets its agent's first unused reply that is due, or else "Done.". Requests beside
/// the main conversation, such as for a title, use none up.
#[derive(Clone)]
pub struct Reply(Value);

impl Reply {
    /// It is due only once the conversation holds these words, as JSON spells them.
    pub fn after(mut self, words: &str) -> Self {
        self.0["after"].as_array_mut().unwrap().push(words.into());
        self
    }

    pub fn delayed(mut self, seconds: f64) -> Self {
        self.0["seconds"] = seconds.into();
        self
    }
}

pub struct RealAgents<'a> {
    world: &'a World,
    folder: PathBuf,
}

impl<'a> RealAgents<'a> {
    /// Logs each agent in to the mock, through files in the world's home.
    pub fn new(world: &'a World) -> Self {
        let installed = std::env::var("RDEBATE_AGENTS").expect("first run: eval \"$(.ci/install-agents)\"");
        let folder = world.dir.join("real-agents");
        fs::create_dir_all(folder.join("bin")).unwrap();
        fs::create_dir_all(folder.join("tmp")).unwrap();
        for program in ["node", "claude", "codex", "gemini"].into_iter().chain(ADAPTERS) {
            let path = fs::canonicalize(format!("{installed}/node_modules/.bin/{program}")).expect(program);
            symlink(path, folder.join("bin").join(program)).unwrap();
        }
        symlink(binary(), folder.join("bin/rdebate")).unwrap();
        write(&folder.join("vendors.py"), include_str!("vendors.py"));

        let url = format!("http://127.0.0.1:{PORT}");
        let claude = json!({"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "fake"}});
        let gemini = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}});
        let logins = [
            (".claude/settings.json", format!("{claude:#}\n")),
            (".codex/config.toml", format!("openai_base_url = \"{url}/v1\"\n")),
            (".codex/auth.json", json!({"auth_mode": "apikey", "OPENAI_API_KEY": "fake"}).to_string()),
            (".gemini/settings.json", format!("{gemini:#}\n")),
            (".gemini/.env", format!("GEMINI_API_KEY=fake\nGOOGLE_GEMINI_BASE_URL={url}\n")),
        ];
        for (path, content) in logins {
            write(&world.home.join(path), content);
        }
        Self { world, folder }
    }

    /// Takes the ACP adapters off the `PATH`.
    pub fn without_adapters(self) -> Self {
        for adapter in ADAPTERS {
            fs::remove_file(self.folder.join("bin").join(adapter)).unwrap();
        }
        self
    }

    /// Runs a shell script in the repo. The agents and `rdebate` are on its `PATH`.
    pub fn sh(&self, replies: &[Reply], script: &str) -> Run {
        self.command(replies).args(["sh", "-c", script]).output().unwrap().into()
    }

    pub fn rdebate(&self, replies: &[Reply], args: &[&str]) -> Run {
        self.command(replies).arg(binary()).args(args).output().unwrap().into()
    }

    /// The bodies of the requests in this agent's main conversations, in order, over all runs.
    pub fn requests(&self, agent: Agent) -> Vec<String> {
        let log = fs::read_to_string(self.folder.join("requests.jsonl")).unwrap_or_default();
        let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let own = entries.filter(|entry| entry["agent"] == agent.name());
        own.map(|entry| entry["body"].as_str().unwrap().to_owned()).collect()
    }

    /// Takes a program and its arguments, to be run inside the namespaces.
    fn command(&self, replies: &[Reply]) -> Command {
        let script: Value = replies.iter().map(|reply| reply.0.clone()).collect();
        write(&self.folder.join("replies.json"), script.to_string());
        let python = PATH.split(':').next().unwrap();
        let path = format!("{}/bin:{python}:/usr/bin:/bin:/usr/sbin:/sbin", self.folder.display());

        let mut command = self.world.command("unshare");
        command.env("PATH", path).env("LANG", "C.UTF-8").stdin(Stdio::null());
        command.env("TMPDIR", self.folder.join("tmp")).env("CLAUDE_CODE_TMPDIR", self.folder.join("tmp"));
        // SAFETY: The call has no arguments, and cannot fail.
        if unsafe { libc::geteuid() } != 0 {
            command.arg("--map-root-user");
        }
        command.args(["--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", INIT, "init", "python3"]);
        command.arg(self.folder.join("vendors.py")).arg(PORT.to_string());
        command.args(["replies.json", "requests.jsonl"].map(|name| self.folder.join(name)));
        command
    }
}
