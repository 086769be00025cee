//! A record as text or JSON.

mod json;
mod progress;
mod summary;

pub use json::json;
pub use progress::progress;
pub use summary::{acceptance, summary};
