//! Writes a request: the dialect gives its shape, and the provider's table the place of each setting.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Model;
use super::codec::ModelRequest;
use super::optional::Optional;
use super::window::Window;
use crate::config::WARM;
use crate::prompt::Prompt;
use crate::record::sha256;
use crate::seat::catalog;

impl Model {
    pub(super) fn request<'a>(&'a self, prompt: &'a Prompt, window: Option<Window>) -> ModelRequest<'a> {
        let provider = self.server.provider;
        let pays_to_cache = self.billing.price().is_some_and(|price| price.cache_write > price.input);
        let cache_mark = provider.cache_mark.as_ref().filter(|mark| {
            (pays_to_cache || !provider.marks_when_priced) && !mark.keys().any(|name| self.refused.has(name))
        });
        ModelRequest { model: &self.name, prompt, window, cache_mark }
    }

    /// Returns the body, and the parts of it that the request can do without.
    pub(super) fn body(&self, request: &ModelRequest, limit: u64) -> (Value, Vec<Optional>) {
        let provider = self.server.provider;
        let mut body = self.codec().body(request);
        let mut optional = Vec::new();
        for (path, value) in self.settings(request).into_iter().filter(|(path, _)| !self.refused.has(path)) {
            set(&mut body, path, value.clone());
            optional.push(Optional { path, value, is_output_limit: false });
        }
        if request.cache_mark.is_some() {
            let marks = provider.cache_mark.iter().flatten();
            optional.extend(marks.map(|(path, _)| Optional {
                path,
                value: Value::Null,
                is_output_limit: false,
            }));
        }

        let names = std::iter::once(&provider.fields.limit).chain(&provider.fields.other_limit);
        let mut names = names.filter(|path| !self.refused.has(path));
        if let Some(path) = names.next() {
            set(&mut body, path, limit.into());
            // The budget rests on the limit, so a reply that costs money is never asked for without one.
            let costs_money = self.billing.price().is_some_and(|price| price.output > 0.0);
            if names.next().is_some() || !(costs_money || provider.vendor) {
                optional.push(Optional { path, value: limit.into(), is_output_limit: true });
            }
        }
        (body, optional)
    }

    fn settings(&self, request: &ModelRequest) -> Vec<(&'static str, Value)> {
        let provider = self.server.provider;
        let prompt = request.prompt;
        let least = if prompt.wants_variety { WARM } else { 0.0 };
        let of_role = self.tuning.temperature(prompt.role).filter(|_| !provider.no_role_temperature);
        let temperature = self.tuning.seat.sampling.temperature.or(of_role.map(|usual| usual.max(least)));
        let wanted = self.tuning.effort(prompt.role);
        let effort = if provider.vendor { catalog::effort(self.listed, wanted) } else { wanted };
        let fields = &provider.fields;
        let chosen = [
            (&fields.temperature, temperature.map(Value::from)),
            (&fields.effort, effort.and_then(|effort| self.codec().effort(effort, request))),
            (&fields.seed, Some(self.seed_for(prompt).into())),
            (&fields.cache_key, cache_key(prompt).map(Value::from)),
        ];
        let chosen = chosen.into_iter().filter_map(|(path, value)| path.as_deref().zip(value));
        let constant =
            provider.body.iter().chain(provider.show_reasoning.iter().filter(|_| self.may_think()));
        constant.map(|(path, value)| (path.as_str(), value.clone())).chain(chosen).collect()
    }

    /// It depends only on the debate, the seat and the prompt, so a run can be repeated and a second try can differ.
    fn seed_for(&self, prompt: &Prompt) -> u32 {
        let digest = Sha256::digest(format!("{}\n{prompt}", self.seed.wrapping_add(prompt.draw)));
        u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]]) >> 1
    }
}

/// Puts `value` at `path`, in which dots nest.
fn set(body: &mut Value, path: &str, value: Value) {
    *path.split('.').fold(body, |place, field| &mut place[field]) = value;
}

/// Sends the turns of one case to the same cache.
fn cache_key(prompt: &Prompt) -> Option<String> {
    let shared =
        prompt.messages.first()?.as_bytes().get(..prompt.shared).filter(|shared| !shared.is_empty())?;
    Some(sha256(shared).chars().take(32).collect())
}
