//! Writes the same things in each provider's dialect.

use std::sync::Arc;

use serde_json::{Value, json};

use super::mock::{Mock, Reply};
use super::{Model, model};
use crate::seat::provider::{self, Dialect, Provider};

pub const KEY: &str = "sk-test-0123456789";

#[derive(Clone, Copy)]
pub struct Wire(pub &'static Provider);

pub fn every_wire() -> impl Iterator<Item = Wire> {
    provider::all().iter().map(Wire).inspect(|wire| println!("provider: {}", wire.0.name))
}

pub fn wire(name: &str) -> Wire {
    Wire(provider::all().iter().find(|provider| provider.name == name).unwrap())
}

impl Wire {
    pub async fn serving(self, replies: &[Reply]) -> (Arc<Mock>, Model) {
        let mock = Mock::start(replies).await;
        let model = self.model_at(&mock.url);
        (mock, model)
    }

    /// With a key, where the provider takes one.
    pub fn model_at(self, url: &str) -> Model {
        let key = self.0.keys.first().map(|key| (key.variable.as_str(), KEY));
        let moved = self.0.address_variable.as_deref().map(|variable| (variable, url));
        model(&format!("{}:m:1b@{url}", self.0.name), &Vec::from_iter(key.into_iter().chain(moved)))
    }

    pub fn event(self, event: Value) -> String {
        match self.0.dialect {
            Dialect::Chat => format!("data: {event}\n\n"),
            Dialect::Anthropic => format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()),
            Dialect::Ollama => format!("{event}\n"),
        }
    }

    pub fn text(self, text: &str) -> String {
        self.event(match self.0.dialect {
            Dialect::Chat => json!({ "choices": [{ "delta": { "content": text }, "finish_reason": null }] }),
            Dialect::Anthropic => {
                json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": text } })
            }
            Dialect::Ollama => json!({ "message": { "content": text }, "done": false }),
        })
    }

    pub fn thought(self, text: &str) -> String {
        self.event(match self.0.dialect {
            Dialect::Chat => json!({ "choices": [{ "delta": { "content": null, "reasoning_content": text } }] }),
            Dialect::Anthropic => {
                json!({ "type": "content_block_delta", "delta": { "type": "thinking_delta", "thinking": text } })
            }
            Dialect::Ollama => json!({ "message": { "content": "", "thinking": text }, "done": false }),
        })
    }

    /// The end of a reply, with its input and output tokens if they are reported.
    pub fn end(self, at_limit: bool, tokens: Option<(u64, u64)>) -> String {
        let (input, output) = tokens.unzip();
        let reason = if at_limit { "length" } else { "stop" };
        match self.0.dialect {
            Dialect::Chat => {
                let usage = json!({ "prompt_tokens": input, "completion_tokens": output });
                self.event(json!({ "choices": [{ "delta": {}, "finish_reason": reason }], "usage": null }))
                    + &self.event(json!({ "choices": [], "usage": usage }))
                    + "data: [DONE]\n\n"
            }
            Dialect::Anthropic => {
                let delta = json!({ "stop_reason": if at_limit { "max_tokens" } else { "end_turn" } });
                let usage = json!({ "input_tokens": input, "output_tokens": output });
                self.event(json!({ "type": "message_delta", "delta": delta, "usage": usage }))
                    + &self.event(json!({ "type": "message_stop" }))
            }
            Dialect::Ollama => self.event(
                json!({ "done": true, "done_reason": reason, "prompt_eval_count": input, "eval_count": output }),
            ),
        }
    }

    /// A whole stream, which reports 100 tokens in and 7 out.
    pub fn whole(self, text: &str) -> String {
        self.text(text) + &self.end(false, Some((100, 7)))
    }

    pub fn error(self, kind: &str, message: &str) -> Value {
        match self.0.dialect {
            Dialect::Chat => json!({ "error": { "type": kind, "message": message, "code": null } }),
            Dialect::Anthropic => json!({ "type": "error", "error": { "type": kind, "message": message } }),
            Dialect::Ollama => json!({ "error": format!("{kind}: {message}") }),
        }
    }
}
