//! Small changes to source code.
