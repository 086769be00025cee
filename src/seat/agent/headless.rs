//! Claude Code and Codex without an adapter: one run for each prompt, which prints an event a line.

use std::time::Duration;

use serde_json::Value;

use super::activity::{Activity, Halt, out_of_money};
use super::link::AgentLink;
use super::recipe::Headless;

const CLAUDE: &str = "-p --output-format stream-json --verbose --include-partial-messages --permission-mode \
    acceptEdits --permission-prompts none --allowedTools Bash --setting-sources user --strict-mcp-config";
/// Its own sandbox cannot be set up inside rdebate's.
const CODEX: &str = "exec --json --sandbox danger-full-access --skip-git-repo-check";

impl Headless {
    /// `cap` is in dollars.
    pub fn arguments(self, session: Option<&str>, cap: Option<f64>) -> Vec<String> {
        let (usual, resume, last) = match self {
            Self::Claude => (CLAUDE, "--resume", cap.map(|dollars| format!("--max-budget-usd={dollars}"))),
            Self::Codex => (CODEX, "resume", Some("-".into())),
        };
        let resumed = session.into_iter().flat_map(|id| [resume, id]);
        usual.split_whitespace().chain(resumed).map(String::from).chain(last).collect()
    }

    /// Follows a run to the end of its turn, and sets `session` as soon as the run names it.
    pub async fn follow(
        self,
        link: &mut AgentLink,
        patience: Duration,
        session: &mut Option<String>,
        activity: &mut Activity<'_>,
    ) -> Result<(), Halt> {
        loop {
            let event = link.receive(patience).await?;
            let named = event["session_id"].as_str().or(event["thread_id"].as_str());
            // It becomes an argument of the next run.
            if let Some(id) = named.filter(|id| id.starts_with(char::is_alphanumeric)) {
                *session = Some(id.into());
            }
            let has_ended = match self {
                Self::Claude => claude(&event, activity)?,
                Self::Codex => codex(&event, activity)?,
            };
            if has_ended {
                return Ok(());
            }
        }
    }
}

fn claude(event: &Value, activity: &mut Activity) -> Result<bool, Halt> {
    let delta = &event["event"]["delta"];
    match text(&event["type"]) {
        "stream_event" if delta["type"] == "text_delta" => activity.say(text(&delta["text"]))?,
        "stream_event" if delta["type"] == "thinking_delta" => activity.think(text(&delta["thinking"]))?,
        "assistant" => {
            let blocks = event["message"]["content"].as_array().into_iter().flatten();
            for call in blocks.filter(|block| block["type"] == "tool_use") {
                let subject =
                    ["command", "file_path", "pattern"].iter().find_map(|name| call["input"][name].as_str());
                activity.use_tool(&format!("{} {}", text(&call["name"]), subject.unwrap_or_default()))?;
            }
        }
        "result" => {
            let count = |name: &str| event["usage"][name].as_u64();
            let cached = ["cache_read_input_tokens", "cache_creation_input_tokens"].map(count);
            activity.note_tokens(count("input_tokens"), cached, count("output_tokens"));
            activity.spent.dollars = event["total_cost_usd"].as_f64();
            if event["subtype"] == "error_max_budget_usd" {
                return Err(out_of_money());
            } else if event["is_error"] == true || text(&event["subtype"]).starts_with("error") {
                return Err(Halt::Said([&event["result"], &event["errors"][0]].map(text).join(" ")));
            } else if activity.last_words.is_empty() {
                activity.say(text(&event["result"]))?;
            }
            return Ok(true);
        }
        _ => {}
    }
    Ok(false)
}

fn codex(event: &Value, activity: &mut Activity) -> Result<bool, Halt> {
    let item = &event["item"];
    match (text(&event["type"]), text(&item["type"])) {
        ("item.completed", "agent_message") => activity.say(&format!("{}\n", text(&item["text"])))?,
        ("item.completed", "reasoning") => activity.think(&format!("{}\n", text(&item["text"])))?,
        ("item.started", "command_execution") => activity.use_tool(text(&item["command"]))?,
        ("item.started", kind @ ("mcp_tool_call" | "web_search")) => activity.use_tool(kind)?,
        ("item.completed", "file_change") => {
            activity.use_tool(&format!("Edit {}", text(&item["changes"][0]["path"])))?
        }
        ("turn.failed", _) => return Err(Halt::Said(text(&event["error"]["message"]).into())),
        ("turn.completed", _) => {
            let count = |name: &str| event["usage"][name].as_u64();
            activity.spent.input = count("input_tokens");
            activity.spent.cache_read = count("cached_input_tokens").unwrap_or(0);
            activity.spent.output = count("output_tokens");
            activity.are_tokens_totals = true;
            return Ok(true);
        }
        _ => {}
    }
    Ok(false)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
