//! Seats, discovery and set-up, against scripted servers and programs that the tests start.

mod coding_clis;
mod discovery;
mod machine;
pub mod mock;
mod network;
mod servers;
mod setup;
pub mod wire;
