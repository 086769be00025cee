//! What a seat is shown: the case, its suspects, look-ups and prompts.

mod look;
mod suspects;
mod turn;

pub use look::{is_secret, look_up};
pub use suspects::{Excerpt, Leads};
pub use turn::*;
