//! What a dialect has to say about a request and about the events of its reply.

use serde_json::{Map, Value, json};

use super::frames::Framing;
use crate::context::Prompt;
use crate::problem::Result;
pub use crate::seat::billing::Tokens;
use crate::seat::draft::Draft;

const REFUSAL_BYTES: usize = 4096;

pub trait Codec: Sync {
    fn framing(&self) -> Framing;

    /// The event that closes a reply, where that is not JSON.
    fn last_event(&self) -> Option<&'static str> {
        None
    }

    fn body(&self, request: &Request) -> Value;

    /// Any field may be absent, and unknown ones are normal. Errors never get here.
    fn read(&self, event: &Value, reading: &mut Reading) -> Result<()>;

    fn tokens(&self, usage: &Value) -> Tokens;

    /// Whether having read so few tokens shows that the server dropped part of the prompt.
    fn cut_the_prompt(&self, _request: &Request, _read: u64) -> bool {
        false
    }
}

pub struct Request<'a> {
    pub model: &'a str,
    pub prompt: &'a Prompt,
    pub seed: u32,
    pub window: Option<usize>,
    pub reply_tokens: usize,
    /// Its name in Chat Completions.
    pub limit_field: &'a str,
}

impl Request<'_> {
    pub fn conversation(&self) -> impl Iterator<Item = Value> {
        let roles = ["user", "assistant"].into_iter().cycle();
        roles.zip(&self.prompt.messages).map(|(role, content)| json!({ "role": role, "content": content }))
    }

    pub fn system_and_conversation(&self) -> Value {
        let system = json!({ "role": "system", "content": self.prompt.system });
        (!self.prompt.system.is_empty()).then_some(system).into_iter().chain(self.conversation()).collect()
    }
}

pub enum Ending {
    Finished,
    OutputLimit,
    Refusal,
    /// The server gave up, for this reason.
    Other(String),
}

/// All that is known of a reply so far.
pub struct Reading<'a> {
    pub draft: Draft<'a>,
    /// The server's own counts.
    pub usage: Value,
    pub ending: Option<Ending>,
    pub refusal: String,
    /// Whether the last event has come.
    pub closed: bool,
}

impl<'a> Reading<'a> {
    pub fn new(draft: Draft<'a>) -> Self {
        Self { draft, usage: Map::new().into(), ending: None, refusal: String::new(), closed: false }
    }

    /// Counts are running totals, so a later one replaces an earlier.
    pub fn count(&mut self, usage: &Value, fields: &[&str]) {
        for &field in fields.iter().filter(|&&field| !usage[field].is_null()) {
            self.usage[field] = usage[field].clone();
        }
    }

    /// A refusal stays one, however the reply then ends.
    pub fn end(&mut self, ending: Ending) {
        if !matches!(self.ending, Some(Ending::Refusal)) {
            self.ending = Some(ending);
        }
    }

    pub fn refuse(&mut self, words: &str) {
        self.end(Ending::Refusal);
        if self.refusal.len() < REFUSAL_BYTES {
            self.refusal.push_str(words);
        }
    }

    pub fn close(&mut self) {
        self.ending.get_or_insert(Ending::Finished);
        self.closed = true;
    }
}

/// Nothing, unless it is a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}
