//! The forms of a result.

mod journals;
mod reviews;
