//! What a seat is shown: the case, its suspects, look-ups and prompts.

mod facts;
mod look;
mod missing;
mod prompt;
mod suspects;
mod trim;
mod turn;

pub use look::{is_in_code, look_up};
pub use missing::Missing;
pub use prompt::{Templates, inline, quote};
pub use suspects::{Excerpt, Leads, Signs};
pub use turn::*;
