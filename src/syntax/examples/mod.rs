//! Examples found in source code.
