//! The outline of a source file.
