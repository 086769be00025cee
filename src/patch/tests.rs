//! Replies and diffs, from text to bytes.
