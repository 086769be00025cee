//! Work over many debates: benchmarks and training data.

pub mod bench;
mod helper;
mod rows;
mod scratch;
pub mod tasks;
pub mod training;

pub use helper::Helper;
