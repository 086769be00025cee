//! The `agent:` and `acp:` seats: a coding agent with its tools, in a private copy and inside the sandbox.

mod acp;
mod activity;
mod conversation;
mod headless;
mod home;
mod launch;
mod link;
mod moves;
mod player;
mod recipe;
mod scratch;

pub use launch::names;
pub use player::{ANY, Agent, KNOWN, is_agent, offers};
