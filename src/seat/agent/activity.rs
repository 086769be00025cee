//! What an agent says, does and spends in one turn: passed on as it comes, kept and capped.

use crate::limits::{AGENT_TOOL_CALLS, REPLY_BYTES};
use crate::problem::Problem;
use crate::record::{Answer, Piece};
use crate::seat::backend::ReplyStream;
use crate::seat::billing::TokenCounts;
use crate::seat::draft::too_long;
use crate::seat::error::SeatError;
use crate::seat::server::excerpt;

use super::link::LinkFault;

pub struct Activity<'a> {
    stream: ReplyStream<'a>,
    /// Its words, with a line for each tool call among them.
    pub answer: Answer,
    /// What it has said since its last tool call.
    pub last_words: String,
    pub tool_calls: usize,
    /// The dollars are those of the whole conversation.
    pub spent: TokenCounts,
    /// Whether the tokens are those of the whole conversation too.
    pub are_tokens_totals: bool,
}

/// Why a turn has not come to its own end.
pub enum Halt {
    Link(LinkFault),
    /// The agent has reported an error in these words.
    Said(String),
    LoggedOut,
    /// rdebate has ended it, while the agent was still at work.
    CutOff(Problem),
    Other(SeatError),
}

impl From<LinkFault> for Halt {
    fn from(fault: LinkFault) -> Self {
        Self::Link(fault)
    }
}

impl From<Problem> for Halt {
    fn from(problem: Problem) -> Self {
        Self::Other(SeatError::passing(problem))
    }
}

impl<'a> Activity<'a> {
    pub fn new(stream: ReplyStream<'a>) -> Self {
        let (answer, spent) = Default::default();
        Self { stream, answer, last_words: String::new(), tool_calls: 0, spent, are_tokens_totals: false }
    }

    pub fn has_begun(&self) -> bool {
        self.answer != Answer::default()
    }

    /// `new` is the input without what was read from a cache or written to one.
    pub fn note_tokens(&mut self, new: Option<u64>, cached: [Option<u64>; 2], output: Option<u64>) {
        let [read, written] = cached.map(Option::unwrap_or_default);
        let input = new.map(|new| new.saturating_add(read).saturating_add(written));
        self.spent = TokenCounts { input, cache_read: read, output, ..self.spent };
    }

    pub fn say(&mut self, words: &str) -> Result<(), Halt> {
        self.last_words.push_str(words);
        self.write(words)
    }

    pub fn think(&mut self, words: &str) -> Result<(), Halt> {
        self.answer.reasoning.push_str(words);
        (self.stream)(Piece::Reasoning(words.into()));
        self.check_length()
    }

    pub fn use_tool(&mut self, title: &str) -> Result<(), Halt> {
        self.tool_calls += 1;
        if self.tool_calls > AGENT_TOOL_CALLS {
            return Err(Halt::CutOff(at_a_limit(format!(
                "it met the limit of {AGENT_TOOL_CALLS} tool calls in a turn"
            ))));
        }
        let gap = if std::mem::take(&mut self.last_words).is_empty() { "" } else { "\n\n" };
        self.write(&format!("{gap}> {}\n\n", crate::prompt::inline(&excerpt(title))))
    }

    fn write(&mut self, text: &str) -> Result<(), Halt> {
        self.answer.text.push_str(text);
        (self.stream)(Piece::Answer(text.into()));
        self.check_length()
    }

    fn check_length(&self) -> Result<(), Halt> {
        if self.answer.text.len() + self.answer.reasoning.len() > REPLY_BYTES {
            Err(too_long().into())
        } else {
            Ok(())
        }
    }
}

pub fn at_a_limit(cause: String) -> Problem {
    Problem::new(cause).hint("tell it where to look, with a steer or in the complaint")
}

pub fn out_of_money() -> Halt {
    Problem::new("it met its limit on money, which is half of the budget").hint("raise --budget").into()
}
