//! Isolated trees: the snapshot with a patch on it, and the repo's ignored folders as they are.

mod caches;
mod capture;
mod changes;
mod copy;
mod open;
mod overlay;
mod place;
mod pool;
mod remap;
mod reports;
pub mod sandbox;
#[cfg(test)]
mod tests;
mod tree;

pub use capture::{Live, LiveNews, Timeout};
pub use pool::TreePool;
pub use tree::Tree;
