//! What tree-sitter can tell about source code.
//!
//! All that is known of one language is its entry in `languages`, and the other files here ask that entry.
//! Only the built-in search and the engine's mutants need `edits` and `examples`, to which a language need not add.

mod calls;
mod checks;
pub mod edits;
mod entry;
pub mod examples;
mod functions;
mod inline_tests;
mod item;
mod items;
mod languages;
mod narrowed;
pub mod nodes;
mod normalise;
pub mod outline;
mod parse;
mod tags;
mod test_signs;
#[cfg(test)]
mod tests;

pub use calls::signature_from_call;
pub use checks::checks;
pub use functions::{FunctionSpan, functions};
pub use inline_tests::MixedSource;
pub use item::{Heading, Item, ItemKind};
pub use items::{items, strings};
pub use languages::{Language, docstring};
pub use narrowed::Narrowed;
pub use normalise::{normalise, without_comments, without_prose};
pub use parse::{has_errors, parse};
