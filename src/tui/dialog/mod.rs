//! Whatever lies over the panes: a text to read, a form below it, and what is done when the form is sent.

mod form;
mod form_view;
mod hunks;
mod keys;
mod overlay;
mod pages;
mod questions;
mod start;
mod start_view;
mod state;
mod suspects;

pub use overlay::draw;
pub use state::Dialog;
