//! Asks a local server how many tokens its model can hold.

use serde_json::{Value, json};

use super::codec::text;
use super::failure::{Failure, Trouble};
use super::{Contact, Model, client};
use crate::seat::address::Address;
use crate::seat::provider::WindowQuery;

/// Ollama sets memory aside for the whole window, so a model's full 128k and more would not fit most machines.
const OLLAMA_TOKENS: usize = 16 * 1024;
const OLLAMA_THINKER_TOKENS: usize = 32 * 1024;
/// For a server that does not say.
const OLLAMA_UNKNOWN_TOKENS: usize = 8 * 1024;
const LONGEST_REPLY_TOKENS: usize = 32 * 1024;

#[derive(Clone, Copy)]
pub struct Window {
    pub tokens: usize,
    pub reply_tokens: usize,
}

impl Window {
    fn of(tokens: usize, thinks: bool) -> Self {
        Self { tokens, reply_tokens: (tokens / if thinks { 2 } else { 4 }).min(LONGEST_REPLY_TOKENS) }
    }

    pub fn prompt_room(self) -> usize {
        self.tokens - self.reply_tokens
    }
}

impl Model {
    /// A failure is not remembered, so the next request asks again.
    pub(super) async fn contact(&self) -> Result<&Contact, Failure> {
        let find = async {
            let (first, others) = (&self.server.addresses[0], &self.server.addresses[1..]);
            let found = self.window_at(first).await;
            if matches!(found, Err(Failure::Unreachable { .. })) {
                for other in others {
                    // Only a server that knows the question is sent any code.
                    if let Ok(window @ Some(_)) = self.window_at(other).await {
                        return Ok(Contact { address: other.clone(), window });
                    }
                }
            }
            Ok(Contact { address: first.clone(), window: found? })
        };
        self.contact.get_or_try_init(|| find).await
    }

    async fn window_at(&self, address: &Address) -> Result<Option<Window>, Failure> {
        let Some(query) = self.server.provider.window else { return Ok(None) };
        let request = match query {
            WindowQuery::Ollama => {
                self.client.post(address.join("api/show")).json(&json!({ "model": self.name }))
            }
            WindowQuery::LlamaCpp => self.client.get(address.join("props")),
        };
        let facts = match client::json(request).await {
            // A gateway may pass on nothing but the chat route. If that fails too, its error says more.
            Err(Failure::Rejected(rejection)) if rejection.trouble != Trouble::Passing => Value::Null,
            facts => facts?,
        };
        Ok(match query {
            WindowQuery::Ollama => Some(of_ollama(&facts)),
            WindowQuery::LlamaCpp => {
                let thinks = text(&facts["chat_template"]).contains("<think>");
                size(facts["default_generation_settings"]["n_ctx"].as_u64())
                    .map(|all| Window::of(all, thinks))
            }
        })
    }
}

/// It depends on the model alone, because Ollama loads a model again whenever the size changes.
fn of_ollama(facts: &Value) -> Window {
    let thinks = facts["capabilities"].as_array().is_some_and(|all| all.contains(&"thinking".into()));
    let info = &facts["model_info"];
    let trained = size(info[format!("{}.context_length", text(&info["general.architecture"]))].as_u64());
    let chosen = text(&facts["parameters"]).lines().find_map(|line| line.strip_prefix("num_ctx"));
    let chosen = size(chosen.and_then(|number| number.trim().parse().ok()));
    let usual = if thinks { OLLAMA_THINKER_TOKENS } else { OLLAMA_TOKENS };
    let tokens = trained.map(|trained| trained.min(chosen.unwrap_or(usual))).or(chosen);
    Window::of(tokens.unwrap_or(OLLAMA_UNKNOWN_TOKENS), thinks)
}

fn size(tokens: Option<u64>) -> Option<usize> {
    Some(u32::try_from(tokens?).ok()? as usize).filter(|&tokens| tokens >= 4)
}
