//! Reads a model's text: its reasoning, prose, edits, look-ups and closing block, and the move that they make.
//! docs/replies.md is the grammar.

mod apply;
mod block;
mod closing;
mod code;
mod edit;
mod elision;
mod envelope;
mod examples;
mod function;
mod interpret;
mod label;
mod look;
mod merge;
mod nesting;
mod omissions;
mod parse;
mod plan;
mod reasoning;
mod repair;
mod rulings;
mod snippet;
mod stand_in;
mod test_imports;
#[cfg(test)]
mod tests;
mod tool_call;

pub use function::with_functions;
pub use interpret::{Intent, Reading, interpret};
pub use look::parse as parse_look;
pub use nesting::ends_in_code;
pub use parse::Reply;
pub use reasoning::ReplyParts;
