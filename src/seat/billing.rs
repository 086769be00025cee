//! Who pays for a seat, and what one request comes to.

use std::fmt::{self, Display};

use crate::config::{Price, Settings};
use crate::context::Prompt;
use crate::record::Usage;

const MILLION: f64 = 1e6;
/// What a chat template may put around each message.
const TOKENS_PER_MESSAGE: usize = 32;
/// So many requests of the longest kind fit in a limit, so that the opening's turns can run together.
const REQUESTS_PER_LIMIT: f64 = 6.0;
/// A lower limit on a reply would pay for reasoning and get no answer.
const SHORTEST_PAID_REPLY: usize = 4096;
const SHORTEST_REPLY: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Billing {
    Free,
    Priced(Price),
    /// By whatever plan the user's login has.
    Login,
    Unknown,
}

/// What a server reported of one request. `input` includes the cache, and `output` the reasoning.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: Option<u64>,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: Option<u64>,
    /// The server's own word on the cost.
    pub dollars: Option<f64>,
}

/// The most that one request can read and write.
#[derive(Clone, Copy)]
pub struct Bound {
    pub input: u64,
    pub output: u64,
}

impl Bound {
    /// No tokenizer makes more than one token of a byte.
    pub fn of(prompt: &Prompt, reply_tokens: usize) -> Self {
        let parts = prompt.messages.iter().chain([&prompt.system]);
        let input: usize = parts.map(|text| text.len() + TOKENS_PER_MESSAGE).sum();
        Self { input: input as u64, output: reply_tokens as u64 }
    }
}

impl Billing {
    pub fn worst_case(&self, bound: Bound) -> Usage {
        self.usage(Tokens::default(), false, bound)
    }

    /// Unless the counts are final, the server may have gone on to the end of `bound`.
    pub fn usage(&self, tokens: Tokens, is_final: bool, bound: Bound) -> Usage {
        // No true count is near this, and sums of these cannot overflow.
        let [input, output] =
            [tokens.input, tokens.output].map(|count| count.unwrap_or(0).min(u32::MAX.into()));
        let is_whole = is_final && tokens.output.is_some();
        let unreported = Bound {
            input: if tokens.input.is_some() { 0 } else { bound.input },
            output: if is_whole { 0 } else { bound.output.saturating_sub(output) },
        };
        let mut usage = Usage {
            requests: 1,
            unmetered_requests: u64::from(!is_whole || tokens.input.is_none()),
            input_tokens: input,
            cached_input_tokens: tokens.cache_read,
            output_tokens: output,
            unreported_tokens: unreported.input + unreported.output,
            ..Usage::default()
        };
        let told = tokens.dollars.filter(|dollars| is_whole && (0.0..MILLION).contains(dollars));
        match self {
            Self::Free => {}
            Self::Priced(price) => {
                let is_long =
                    price.long_above.is_some_and(|above| input.max(unreported.input) > above as u64);
                let (dearer_in, dearer_out) =
                    if is_long { (price.long_input, price.long_output) } else { (1.0, 1.0) };
                let read = |count: u64, rate: f64| count as f64 * rate * dearer_in / MILLION;
                let written = |count: u64| count as f64 * price.output * dearer_out / MILLION;
                let cached = tokens.cache_read.min(input);
                let stored = tokens.cache_written.min(input - cached);
                let reading = read(input - cached - stored, price.input)
                    + read(cached, price.cached)
                    + read(stored, price.cache_write);
                usage.cost = told.unwrap_or(reading + written(output));
                usage.cache_saving =
                    if cached + stored > 0 { read(input, price.input) - reading } else { 0.0 };
                let dearest = price.input.max(price.cache_write).max(price.cached);
                usage.unreported_cost = read(unreported.input, dearest) + written(unreported.output);
            }
            Self::Unknown if told.is_some() => usage.cost = told.unwrap_or_default(),
            Self::Unknown => usage.unpriced_requests = 1,
            Self::Login => usage.login_requests = 1,
        }
        if matches!(self, Self::Unknown | Self::Login) {
            usage.unpriced_tokens = usage.most_tokens();
        }
        usage
    }

    /// `usual`, or less where a few replies that long would not fit the user's limits.
    pub fn affordable_reply(&self, usual: usize, settings: &Settings) -> usize {
        let by_money = match self {
            Self::Priced(price) if price.output > 0.0 => {
                (settings.budget / REQUESTS_PER_LIMIT / price.output * MILLION) as usize
            }
            _ => usual,
        };
        let by_tokens = settings.max_tokens.map_or(usual, |all| (all as f64 / REQUESTS_PER_LIMIT) as usize);
        usual.min(by_money.max(SHORTEST_PAID_REPLY)).min(by_tokens.max(SHORTEST_REPLY))
    }
}

impl Display for Billing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Free => f.write_str("free"),
            Self::Priced(Price { input, output, source, .. }) => {
                write!(f, "${input} in and ${output} out per million tokens, {source}")
            }
            Self::Login => f.write_str("billed to your login"),
            Self::Unknown => f.write_str("price unknown, so only the limit on tokens holds it"),
        }
    }
}
