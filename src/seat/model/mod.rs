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
use super::draft::Draft;
use super::provider::Dialect;
use super::server::Server;
use super::{Fault, Response, Stream};
use crate::context::Prompt;
use crate::problem::Result;
use crate::record::{Answer, Piece, Usage};

pub struct Model {
    server: Server,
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
    pub fn new(server: Server, name: &str, seed: u64) -> Result<Self> {
        let client = client::build(&server)?;
        let patience = Patience::with(&server);
        Ok(Self { server, name: name.into(), seed, client, patience, contact: OnceCell::new() })
    }

    pub async fn prompt_room(&self) -> Option<usize> {
        self.contact().await.ok()?.window.map(Window::prompt_room)
    }

    pub async fn answer(&self, prompt: &Prompt, stream: Stream<'_>) -> Response {
        let mut usage = Usage::default();
        let mut retries = Retries::default();
        loop {
            usage.requests += 1;
            let failure = match self.attempt(prompt, stream, &mut usage).await {
                Ok(answer) => return Response { usage, answer: Ok(answer) },
                Err(failure) => failure,
            };
            let Fault { problem, lasting } = self.explain(&failure);
            let Some(wait) = retries.wait_after(&failure) else {
                return Response { usage, answer: Err(Fault { problem, lasting }) };
            };
            stream(Piece::Retry { reason: problem.cause, wait_ms: wait.as_millis() as u64 });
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
        let request = Request {
            model: &self.name,
            prompt,
            seed: self.seed_for(prompt),
            window: window.map(|window| window.tokens),
            reply_tokens: window.map(|window| window.reply_tokens).or(provider.reply_tokens),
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
        let turned_away = matches!(read, Err(Failure::Unreachable { .. } | Failure::Rejected(_)));
        let metered = read.is_ok() && tokens.input.is_some() && tokens.output.is_some();
        *usage += Usage {
            requests: 0,
            unmetered_requests: u64::from(!turned_away && !metered),
            input_tokens: tokens.input.unwrap_or(0),
            cached_input_tokens: tokens.cached,
            output_tokens: tokens.output.unwrap_or(0),
        };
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
