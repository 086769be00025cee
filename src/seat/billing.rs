//! Who pays for a seat, and what one request comes to.

use std::fmt::{self, Display};

use crate::config::Price;
use crate::limits::UNPRICED_TOKENS;
use crate::prompt::Prompt;
use crate::record::Usage;

const MILLION: f64 = 1e6;
/// What a chat template may put around each message.
const TOKENS_PER_MESSAGE: usize = 32;
/// An estimate takes a request to be of this size, reasoning included.
const USUAL_REQUEST: Bound = Bound { input: 8000, output: 2000 };

#[derive(Clone, Debug, PartialEq)]
pub enum Billing {
    Free,
    Priced(Price),
    /// The model's own price is not known, and this is its vendor's dearest.
    AtMost(Price),
    /// The requests are billed by whatever plan the user's login has.
    Login,
    /// The seat is told to spend at most so many dollars on a request.
    Capped(f64),
    Unknown,
}

/// What a server reported of one request. `input` includes the cache, and `output` the reasoning.
#[derive(Clone, Copy, Default)]
pub struct TokenCounts {
    pub input: Option<u64>,
    pub cache_read: u64,
    pub cache_written: u64,
    pub output: Option<u64>,
    /// The cost, where the server itself reports one.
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

/// A prompt, and the tokens that a vendor found in it.
pub struct Counted {
    text: String,
    tokens: u64,
}

impl Counted {
    pub fn new(prompt: &Prompt, tokens: u64) -> Self {
        Self { text: prompt.to_string(), tokens }
    }

    /// Lowers a `bound` of one token a byte, since the start that `prompt` shares has at most the counted tokens.
    pub fn tighten(&self, bound: u64, prompt: &Prompt) -> u64 {
        let shared = self.text.bytes().zip(prompt.to_string().bytes()).take_while(|(a, b)| a == b).count();
        bound.saturating_sub((shared as u64).saturating_sub(self.tokens))
    }
}

/// The most that a request can use, as that depends on its output limit.
#[derive(Default)]
pub struct Quote {
    /// There is one part for each model that works on the request.
    pub parts: Vec<(Billing, Bound)>,
    pub cap: Cap,
}

/// How far a seat's output limit may be lowered to fit the debate's limits.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cap {
    /// The user has chosen the limit, or the seat cannot be told one.
    #[default]
    Fixed,
    /// The limit must leave room for an answer.
    ForAnswer,
    /// The limit must leave room for reasoning as well.
    ForReasoningAndAnswer,
}

impl Quote {
    pub fn new(billing: &Billing, bound: Bound, cap: Cap) -> Self {
        Self { parts: vec![(billing.clone(), bound)], cap }
    }

    /// The output limit that the seat has when nothing lowers it.
    pub fn usual_limit(&self) -> u64 {
        self.parts.iter().map(|(_, bound)| bound.output).max().unwrap_or(0)
    }

    pub fn worst_case(&self, output_limit: u64) -> Usage {
        self.total(|billing, bound| {
            billing.worst_case(Bound { output: bound.output.min(output_limit), ..bound })
        })
    }

    /// What a request of the usual size comes to.
    pub fn usual_case(&self) -> Usage {
        let Bound { input, output } = USUAL_REQUEST;
        let tokens = TokenCounts { input: Some(input), output: Some(output), ..TokenCounts::default() };
        self.total(|billing, _| billing.usage(tokens, true, USUAL_REQUEST))
    }

    fn total(&self, of_part: impl Fn(&Billing, Bound) -> Usage) -> Usage {
        let mut usage = Usage::default();
        for (billing, bound) in &self.parts {
            usage += of_part(billing, *bound);
        }
        let requests = usage.requests.min(1);
        Usage { requests, unmetered_requests: requests, ..usage }
    }
}

impl Billing {
    pub fn worst_case(&self, bound: Bound) -> Usage {
        self.usage(TokenCounts::default(), false, bound)
    }

    /// Unless the counts are final, the server may have gone on to the end of `bound`.
    pub fn usage(&self, tokens: TokenCounts, is_final: bool, bound: Bound) -> Usage {
        // No true count is near this, and sums of these cannot overflow.
        let input = tokens.input.unwrap_or(0).min(u32::MAX.into());
        let output = tokens.output.unwrap_or(0).min(u32::MAX.into());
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
            Self::Priced(price) | Self::AtMost(price) => {
                let is_long =
                    price.long_above.is_some_and(|above| input.max(unreported.input) > above as u64);
                let dearer_in = if is_long { price.long_input } else { 1.0 };
                let dearer_out = if is_long { price.long_output } else { 1.0 };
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
            Self::Capped(most) => match told {
                Some(dollars) => usage.cost = dollars,
                None => usage.unreported_cost = *most,
            },
            Self::Unknown if told.is_some() => usage.cost = told.unwrap_or_default(),
            Self::Unknown => usage.unpriced_requests = 1,
            Self::Login => usage.login_requests = 1,
        }
        if matches!(self, Self::AtMost(_)) {
            usage.cache_saving = 0.0;
            if told.is_none() {
                usage.unpriced_requests = 1;
                usage.unreported_cost += std::mem::take(&mut usage.cost);
            }
        }
        if matches!(self, Self::Unknown | Self::Login) {
            usage.unpriced_tokens = usage.most_tokens();
        }
        usage
    }

    pub fn price(&self) -> Option<&Price> {
        match self {
            Self::Priced(price) | Self::AtMost(price) => Some(price),
            _ => None,
        }
    }
}

impl Display for Billing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Free => f.write_str("free"),
            Self::Priced(Price { input, output, source, .. }) => {
                write!(f, "${input} in and ${output} out per million tokens, {source}")
            }
            Self::AtMost(Price { input, output, source, .. }) => write!(
                f,
                "price unknown, so counted at ${input} in and ${output} out per million tokens, {source}; \
                 a [price] table in your configuration replaces that"
            ),
            Self::Login => f.write_str("billed to your login"),
            Self::Capped(most) => write!(f, "at most ${most} a request"),
            Self::Unknown => f.write_str("price unknown, so only the limit on tokens holds it"),
        }
    }
}

/// The way to use a seat whose cost the budget cannot hold. It ends a hint.
pub fn set_a_token_limit() -> String {
    format!("set a limit on tokens, as in --max-tokens {UNPRICED_TOKENS}")
}
