//! Tampering, and honest patches that look like it.
