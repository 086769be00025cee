//! Who answers a turn: a model, a coding agent or client, a program, a person, or the built-in search or solver.
//!
//! `spec` reads the text that names a seat, and is the only file that knows the kinds apart. Every other file asks
//! a [`Participant`] for its [`Abilities`]. A new kind implements [`Seat`] in a file of its own, or only
//! [`backend::Backend`] if it answers a prompt with text, and gets a word in `spec`.

mod abilities;
mod address;
mod agent;
mod backend;
mod billing;
mod built_in;
mod cast;
mod catalog;
mod client_failure;
mod coding_cli;
mod discovery;
mod draft;
mod error;
mod family;
mod human;
mod model;
mod offer;
mod panel;
mod participant;
mod play;
mod process;
mod program;
mod provider;
mod recorded;
mod search;
mod server;
mod solver;
mod spec;
#[cfg(test)]
mod tests;
mod text_seat;
mod think;
mod tuning;

pub use abilities::Abilities;
pub use address::without_credentials;
pub use agent::is_agent;
pub use backend::{ReplyStream, Response, THIS_MACHINE};
#[cfg(test)]
pub use billing::{Billing, Bound};
pub use billing::{Cap, Quote};
pub use cast::Casting;
pub use error::SeatError;
pub use panel::Panel;
pub use participant::{Participant, secrets};
pub use play::{Play, Played, Seat, TurnContext};
pub use process::{ROLE_VARIABLE, installed, is_inside_a_seat};
