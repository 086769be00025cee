//! Writes a request: the dialect gives its shape, and the provider's table the place of each setting.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Model;
use super::codec::Request;
use super::window::Window;
use crate::config::WARM;
use crate::context::Prompt;
use crate::record::sha256;
use crate::seat::billing::Billing;

impl Model {
    pub(super) fn request<'a>(&'a self, prompt: &'a Prompt, window: Option<Window>) -> Request<'a> {
        let provider = self.server.provider;
        let pays_to_cache =
            matches!(&self.billing, Billing::Priced(price) if price.cache_write > price.input);
        let cache_mark =
            provider.cache_mark.as_ref().filter(|_| pays_to_cache || !provider.marks_when_priced);
        Request { model: &self.name, prompt, window, cache_mark }
    }

    pub(super) fn body(&self, request: &Request) -> Value {
        let (provider, prompt) = (self.server.provider, request.prompt);
        let mut body = self.codec().body(request);
        provider.body.iter().for_each(|(field, value)| body[field] = value.clone());

        let least = if prompt.is_second_try { WARM } else { 0.0 };
        let of_role = self.tuning.temperature(prompt.role).filter(|_| !provider.no_role_temperature);
        let temperature = self.tuning.seat.manner.temperature.or(of_role.map(|usual| usual.max(least)));
        let effort = self.tuning.effort(prompt.role).and_then(|effort| self.codec().effort(effort, request));
        let fields = &provider.fields;
        let settings = [
            (Some(&fields.limit), Some(self.reply_tokens(request.window).into())),
            (fields.temperature.as_ref(), temperature.map(Value::from)),
            (fields.effort.as_ref(), effort),
            (fields.seed.as_ref(), Some(self.seed_for(prompt).into())),
            (fields.cache_key.as_ref(), cache_key(prompt).map(Value::from)),
        ];
        for (path, value) in settings.into_iter().filter_map(|(path, value)| path.zip(value)) {
            *path.split('.').fold(&mut body, |place, field| &mut place[field]) = value;
        }
        body
    }

    /// The same for the same debate, seat and prompt, so that a run can be repeated and a second try can differ.
    pub(super) fn seed_for(&self, prompt: &Prompt) -> u32 {
        let digest = Sha256::digest(format!("{}\n{prompt}", self.seed.wrapping_add(prompt.draw)));
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]) >> 1
    }
}

/// Sends the turns of one case to the same cache.
fn cache_key(prompt: &Prompt) -> Option<String> {
    let shared =
        prompt.messages.first()?.as_bytes().get(..prompt.shared).filter(|shared| !shared.is_empty())?;
    Some(sha256(shared).chars().take(32).collect())
}
