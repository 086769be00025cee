//! Runs tests on a candidate in an isolated tree, and says what they came to.

pub mod guard;
mod lab;
pub mod runner;

pub use lab::Lab;
