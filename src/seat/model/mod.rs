//! A model behind a server. One request loop serves every dialect; a [`Codec`] holds only what differs.

mod anthropic;
mod chat;
mod client;
mod codec;
mod failure;
mod frames;
mod ollama;
mod retry;
#[cfg(test)]
mod tests;
mod window;

use codec::{Codec, Ending, Reading, Request};
use failure::Failure;
use frames::{Frame, Frames};
use retry::{Patience, Retries, USAGE_TIME};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use window::Window;

use super::address::Address;
use super::billing::{Billing, Bound};
use super::draft::Draft;
use super::provider::Dialect;
use super::server::Server;
use super::{Fault, Response, Stream};
use crate::config::Settings;
use crate::context::Prompt;
use crate::limits::REPLY_TOKENS;
use crate::problem::Result;
use crate::record::{Answer, Piece, SeatId, Usage};

pub struct Model {
    pub server: Server,
    pub billing: Billing,
    reply_tokens: usize,
    name: String,
    seed: u64,
    client: reqwest::Client,
    patience: Patience,
    contact: OnceCell<Contact>,
}

/// What is learnt from a server once, before the first request.
struct Contact {
    address: Address,
    window: Option<Window>,
}

impl Model {
    pub fn new(server: Server, name: &str, seat: SeatId, settings: &Settings) -> Result<Self> {
        let billing = server.billing(name, settings);
        Ok(Self {
            client: client::build(&server)?,
            patience: Patience::with(&server),
            reply_tokens: billing.affordable_reply(REPLY_TOKENS, settings),
            seed: settings.seed.wrapping_add(u64::from(seat) << 53),
            name: name.into(),
            contact: OnceCell::new(),
            billing,
            server,
        })
    }

    pub async fn prompt_room(&self) -> Option<usize> {
        self.contact().await.ok()?.window.map(Window::prompt_room)
    }

    pub async fn worst_case(&self, prompt: &Prompt) -> Usage {
        let window = self.contact().await.ok().and_then(|contact| contact.window);
        self.billing.worst_case(self.bound(prompt, window))
    }

    fn bound(&self, prompt: &Prompt, window: Option<Window>) -> Bound {
        let reply_tokens = window.map_or(usize::MAX, |window| window.reply_tokens).min(self.reply_tokens);
        let bound = Bound::of(prompt, reply_tokens);
        Bound { input: window.map_or(u64::MAX, |window| window.tokens as u64).min(bound.input), ..bound }
    }

    /// Asks again only while the server has turned every request away, so at most one is billed.
    pub async fn answer(&self, prompt: &Prompt, stream: Stream<'_>) -> Response {
        let mut usage = Usage::default();
        let mut retries = Retries::default();
        loop {
            let mut used = Usage { requests: 1, ..Usage::default() };
            let answer = self.attempt(prompt, stream, &mut used).await;
            let may_be_billed = used != Usage { requests: 1, ..Usage::default() };
            usage += used;
            let failure = match answer {
                Ok(answer) => return Response { usage, answer: Ok(answer) },
                Err(failure) => failure,
            };
            let fault = self.explain(&failure);
            let retry_after = retries.wait_after(&failure);
            let Some(wait) = retry_after.filter(|_| !may_be_billed) else {
                return Response { usage, answer: Err(Fault { retry_after, ..fault }) };
            };
            stream(Piece::Retry { reason: fault.problem.cause, wait_ms: wait.as_millis() as u64 });
            tokio::time::sleep(wait.mul_f64(self.patience.pace)).await;
        }
    }

    fn codec(&self) -> &'static dyn Codec {
        match self.server.provider.dialect {
            Dialect::Chat => &chat::Chat,
            Dialect::Anthropic => &anthropic::Anthropic,
            Dialect::Ollama => &ollama::Ollama,
        }
    }

    async fn attempt(
        &self,
        prompt: &Prompt,
        stream: Stream<'_>,
        usage: &mut Usage,
    ) -> Result<Answer, Failure> {
        let Contact { address, window } = self.contact().await?;
        let provider = self.server.provider;
        let bound = self.bound(prompt, *window);
        let request = Request {
            model: &self.name,
            prompt,
            seed: self.seed_for(prompt),
            window: window.map(|window| window.tokens),
            reply_tokens: bound.output as usize,
            limit_field: provider.limit_field.as_deref().unwrap_or("max_tokens"),
        };
        let mut body = self.codec().body(&request);
        provider.body.iter().for_each(|(field, value)| body[field] = value.clone());

        let mut reading = Reading::new(Draft::new(stream));
        let exchange = async {
            let sending = self.client.post(address.join(&provider.route)).json(&body);
            let response = client::send(sending, self.patience.silence).await?;
            self.read(response, &mut reading).await
        };
        let read = tokio::time::timeout(self.patience.whole_reply, exchange).await;
        let read = read.unwrap_or(Err(Failure::Stalled(self.patience.whole_reply)));

        let tokens = self.codec().tokens(&reading.usage);
        if !matches!(read, Err(Failure::Unreachable { .. } | Failure::Rejected(_))) {
            *usage = self.billing.usage(tokens, read.is_ok() && reading.ending.is_some(), bound);
        }
        read?;
        if let Some(read) = tokens.input.filter(|&read| self.codec().cut_the_prompt(&request, read)) {
            return Err(Failure::PromptCut { read });
        }
        match reading.ending {
            Some(Ending::Finished) => reading.draft.finish().map_err(Failure::Unusable),
            Some(Ending::OutputLimit) => Err(Failure::OutputLimit),
            Some(Ending::Refusal) => Err(Failure::Refusal(reading.refusal)),
            Some(Ending::Other(reason)) => Err(Failure::Broken(format!("it ended with `{reason}`"))),
            None => Err(Failure::Broken("the connection closed before its end".into())),
        }
    }

    async fn read(&self, mut response: reqwest::Response, reading: &mut Reading<'_>) -> Result<(), Failure> {
        let codec = self.codec();
        let mut frames = Frames::new(codec.framing());
        let mut heard = false;
        loop {
            // Once the reply is whole, only its usage can be lost.
            let silence = if reading.ending.is_some() { USAGE_TIME } else { self.patience.silence };
            let chunk = match client::chunk(&mut response, silence).await {
                Err(_) if reading.ending.is_some() => return Ok(()),
                chunk => chunk?,
            };
            let batch = match &chunk {
                Some(bytes) => frames.push(bytes.as_ref()).map_err(Failure::Unusable)?,
                None => frames.finish(),
            };
            for frame in batch {
                let (Frame::Event(text) | Frame::Stray(text)) = &frame;
                let foreign = !heard && matches!(frame, Frame::Stray(_));
                match serde_json::from_str::<Value>(text) {
                    Ok(event) if failure::is_error(&event) => return Err(Failure::after_success(&event)),
                    Ok(event) => codec.read(&event, reading).map_err(Failure::Unusable)?,
                    Err(_) if Some(text.as_str()) == codec.last_event() => reading.close(),
                    Err(_) if reading.ending.is_some() => return Ok(()),
                    Err(_) if foreign => {}
                    Err(_) => return Err(Failure::Broken("part of it is not JSON".into())),
                }
                if reading.closed {
                    return Ok(());
                }
                if foreign && reading.ending.is_none() {
                    return Err(Failure::Foreign(text.clone()));
                }
                heard = true;
            }
            if chunk.is_none() {
                return Ok(());
            }
        }
    }

    /// The same for the same debate, seat and prompt, so that a run can be repeated and a second try can differ.
    fn seed_for(&self, prompt: &Prompt) -> u32 {
        let digest = Sha256::digest(format!("{}\n{prompt}", self.seed));
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]) >> 1
    }
}
