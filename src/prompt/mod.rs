//! What a seat is shown: the case, prompts, the results of look-ups, and why a reply was refused.

mod change;
mod explain;
mod look;
mod look_up;
mod map;
mod templates;
#[cfg(test)]
mod tests;
mod trim;
mod turn;
mod vars;

pub use change::ChangeText;
pub use look::Look;
pub use look_up::{is_in_code, look_up};
pub use templates::{Templates, inline, quote, share_bytes};
pub use turn::*;
