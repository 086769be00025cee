//! A small coding agent whose commands and words are scripted.

use serde_json::{Value, json};

use crate::world::{World, write};

#[derive(Default)]
pub struct FakeAgent {
    steps: Vec<Value>,
    /// Whether a later run can go on with a session.
    pub loads: bool,
    pub is_logged_out: bool,
}

impl FakeAgent {
    /// In `role`, and for a prompt that holds `when`, it runs `commands` and then says its words. In those,
    /// `{printed}` is what the commands printed, and `{prompts}` counts the prompts of the session.
    pub fn step(mut self, role: &str, when: &str, commands: &[&str], says: &str) -> Self {
        self.steps.push(json!({ "role": role, "when": when, "commands": commands, "says": says }));
        self
    }

    pub fn followed_by(mut self, other: Self) -> Self {
        self.steps.extend(other.steps);
        self
    }

    /// The command that starts it.
    pub fn command(&self, world: &World, name: &str) -> String {
        let [program, script] = ["py", "json"].map(|ending| world.dir.join(format!("{name}.{ending}")));
        write(&program, include_str!("fake_agent.py"));
        let terms = json!({ "steps": self.steps, "loads": self.loads, "is_logged_out": self.is_logged_out });
        write(&script, terms.to_string());
        format!("python3 {} {}", program.display(), script.display())
    }

    pub fn seat(&self, world: &World, name: &str) -> String {
        format!("acp:{}", self.command(world, name))
    }
}
