//! A record as text, JSON, Markdown or SARIF.

mod agent;
mod entry;
mod findings;
mod json;
mod lists;
mod markdown;
mod progress;
mod sarif;
mod sections;
mod summary;
#[cfg(test)]
mod tests;

pub use agent::{FailingTest, failing_tests, for_agent};
pub use entry::LogEntry;
pub use findings::{differences, raised};
pub use json::{json, json_of_failure};
pub use lists::lists;
pub use markdown::markdown;
pub use progress::progress;
pub use sarif::sarif;
pub use sections::{extent, place, ruling};
pub use summary::{acceptance, summary, table, text};
