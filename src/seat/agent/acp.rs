//! The client's side of the Agent Client Protocol, version 1. Whatever it does not know, it ignores.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::activity::{Activity, Halt, at_a_limit, out_of_money};
use super::link::AgentLink;
use super::recipe::AgentRecipe;
use crate::problem::Problem;

const VERSION: u64 = 1;
const METHOD_NOT_FOUND: i64 = -32601;
const AUTHENTICATION_REQUIRED: i64 = -32000;
/// No answer before the first prompt needs a model.
const OPENING_TIME: Duration = Duration::from_secs(90);
const CANCELLING_TIME: Duration = Duration::from_millis(1500);

pub struct AcpClient<'a> {
    pub link: &'a mut AgentLink,
    pub patience: Duration,
}

pub struct AcpSession {
    pub id: String,
    /// Whether it has the earlier turns of the conversation.
    pub is_continued: bool,
    /// Whether a later run of the agent can go on with it.
    pub outlives_agent: bool,
}

impl AcpClient<'_> {
    /// Goes on with the session `earlier` if the agent can. `cap` is in dollars.
    pub async fn open(
        &mut self,
        recipe: &AgentRecipe,
        folder: &Path,
        earlier: Option<&str>,
        cap: Option<f64>,
    ) -> Result<AcpSession, Halt> {
        let client = json!({ "name": "rdebate", "version": env!("CARGO_PKG_VERSION") });
        let greeting = json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client });
        let agent = self.call("initialize", greeting, None).await?;
        let outlives_agent = agent["agentCapabilities"]["loadSession"] == true;

        let mut terms = json!({ "cwd": folder.to_string_lossy(), "mcpServers": [] });
        if let Some(dollars) = cap {
            terms["_meta"]["claudeCode"]["options"] =
                json!({ "settingSources": ["user"], "maxBudgetUsd": dollars });
        }
        let mut loaded = None;
        if let Some(id) = earlier.filter(|_| outlives_agent) {
            let mut terms = terms.clone();
            terms["sessionId"] = id.into();
            match self.call("session/load", terms, None).await {
                Ok(state) => loaded = Some((id.to_owned(), state)),
                // Each prompt can stand by itself.
                Err(Halt::Said(_)) => {}
                Err(halt) => return Err(halt),
            }
        }
        let is_continued = loaded.is_some();
        let (id, state) = match loaded {
            Some(loaded) => loaded,
            None => {
                let state = self.call("session/new", terms, None).await?;
                let id = state["sessionId"]
                    .as_str()
                    .ok_or_else(|| Halt::Said("it gave its session no id".into()))?;
                (id.to_owned(), state)
            }
        };
        let offered = state["modes"]["availableModes"].as_array().cloned().unwrap_or_default();
        if let Some(mode) = recipe.modes.iter().find(|mode| offered.iter().any(|each| each["id"] == **mode)) {
            self.call("session/set_mode", json!({ "sessionId": id, "modeId": mode }), None).await?;
        }
        Ok(AcpSession { id, is_continued, outlives_agent })
    }

    pub async fn prompt(
        &mut self,
        session: &str,
        text: &str,
        activity: &mut Activity<'_>,
    ) -> Result<(), Halt> {
        let prompt = json!({ "sessionId": session, "prompt": [{ "type": "text", "text": text }] });
        let end = match self.call("session/prompt", prompt, Some(activity)).await {
            Err(Halt::Said(words)) if words.to_lowercase().contains("budget") => return Err(out_of_money()),
            end => end?,
        };
        note_tokens(&end, activity);
        match end["stopReason"].as_str() {
            Some("end_turn") => Ok(()),
            Some("max_tokens" | "max_turn_requests") => {
                Err(at_a_limit("it met a limit of its own".into()).into())
            }
            Some("refusal") => Err(Problem::new("the model refused to answer")
                .hint("reword the complaint, or use another seat")
                .into()),
            other => Err(Halt::Said(format!("its turn ended as `{}`", other.unwrap_or_default()))),
        }
    }

    /// Cancels the prompt that is under way, and waits a moment to hear what it has cost.
    pub async fn wind_down(&mut self, session: &str, activity: &mut Activity<'_>) {
        cancel(self.link, session);
        let hear = async {
            while let Ok(message) = self.link.receive(CANCELLING_TIME).await {
                note_cost(&message["params"]["update"], activity);
                if message["method"].is_null() && message["id"] == self.link.last_id() {
                    return note_tokens(&message["result"], activity);
                }
            }
        };
        _ = tokio::time::timeout(CANCELLING_TIME, hear).await;
    }

    /// Without `activity`, updates are passed over: those of a session that is being loaded repeat its past.
    async fn call(
        &mut self,
        method: &str,
        parameters: Value,
        mut activity: Option<&mut Activity<'_>>,
    ) -> Result<Value, Halt> {
        let id = self.link.next_id();
        self.link.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters }));
        let patience = if activity.is_some() { self.patience } else { self.patience.min(OPENING_TIME) };
        let mut tools = ToolTitles::default();
        loop {
            let mut message = self.link.receive(patience).await?;
            match (message["method"].as_str(), message.get("id"), &mut activity) {
                (Some(asked), Some(its_id), _) => self.link.send(&answer(asked, its_id, &message["params"])),
                (Some("session/update"), None, Some(activity)) => {
                    tools.follow(&message["params"]["update"], activity)?
                }
                (None, Some(answered), _) if *answered == id => {
                    let error = &message["error"];
                    return match error["code"].as_i64() {
                        _ if error.is_null() => Ok(message["result"].take()),
                        Some(AUTHENTICATION_REQUIRED) => Err(Halt::LoggedOut),
                        _ => Err(Halt::Said(error_words(error))),
                    };
                }
                _ => {}
            }
        }
    }
}

pub fn cancel(link: &mut AgentLink, session: &str) {
    link.send(&json!({ "jsonrpc": "2.0", "method": "session/cancel", "params": { "sessionId": session } }));
}

fn note_tokens(end: &Value, activity: &mut Activity) {
    let count = |name: &str| end["usage"][name].as_u64();
    activity.note_tokens(
        count("inputTokens"),
        [count("cachedReadTokens"), count("cachedWriteTokens")],
        count("outputTokens"),
    );
}

fn note_cost(update: &Value, activity: &mut Activity) {
    if update["sessionUpdate"] == "usage_update" && update["cost"]["currency"] == "USD" {
        activity.spent.dollars = update["cost"]["amount"].as_f64();
    }
}

/// The sandbox holds the agent, so all that it asks leave for is allowed. An allowance for good might be stored.
fn answer(method: &str, id: &Value, parameters: &Value) -> Value {
    if method != "session/request_permission" {
        let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
        return json!({ "jsonrpc": "2.0", "id": id, "error": error });
    }
    let mut options = parameters["options"].as_array().into_iter().flatten();
    let outcome = match options.find(|option| option["kind"] == "allow_once") {
        Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
        None => json!({ "outcome": "cancelled" }),
    };
    json!({ "jsonrpc": "2.0", "id": id, "result": { "outcome": outcome } })
}

fn error_words(error: &Value) -> String {
    let details = Some(&error["data"]).filter(|data| !data.is_null()).map(Value::to_string);
    format!("{} {}", error["message"].as_str().unwrap_or_default(), details.unwrap_or_default())
}

/// A call that is announced before its input is known has only a general title, so it is shown once it has more.
#[derive(Default)]
struct ToolTitles {
    /// The calls that are not shown yet, by their ids.
    waiting: HashMap<String, String>,
}

impl ToolTitles {
    fn follow(&mut self, update: &Value, activity: &mut Activity) -> Result<(), Halt> {
        note_cost(update, activity);
        let words = update["content"]["text"].as_str().unwrap_or_default();
        let id = update["toolCallId"].to_string();
        let title = update["title"].as_str();
        let lacks_input = update["rawInput"].as_object().is_some_and(serde_json::Map::is_empty);
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => activity.say(words),
            "agent_thought_chunk" => activity.think(words),
            "tool_call" if lacks_input && update["status"] == "pending" => {
                self.waiting.insert(id, title.unwrap_or_default().into());
                Ok(())
            }
            "tool_call" => activity.use_tool(title.unwrap_or("a tool")),
            "tool_call_update" if !lacks_input && let Some(first) = self.waiting.remove(&id) => {
                activity.use_tool(title.unwrap_or(&first))
            }
            _ => Ok(()),
        }
    }
}
