//! Work over many debates: benchmarks and training data.

pub mod bench;
mod grader;
mod rows;
mod scratch;
pub mod tasks;
pub mod training;

pub use grader::Grader;
