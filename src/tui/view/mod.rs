//! Lays the screen out and draws it.

pub mod bars;
mod canvas;
pub mod diff_pane;
mod differences;
pub mod headline;
mod layout;
pub mod matrix;
pub mod output;
pub mod pane;
mod seats;
mod state;
mod tree;

pub use canvas::{Canvas, take_bottom, take_top};
pub use layout::draw;
pub use state::{ClickTarget, Pane, ViewState};
