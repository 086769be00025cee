//! Checks on the value of one setting.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::time::Duration;

/// A time may be from a millisecond to thirty days.
const SECONDS: RangeInclusive<f64> = 0.001..=2_592_000.0;

/// A value, or words that complete "KEY …" and say what is wrong with it.
pub type Checked<T> = Result<T, String>;

pub fn filled(text: String) -> Checked<String> {
    match text.trim() {
        "" => Err("must not be empty".into()),
        text if text.contains('\0') => Err("must not hold a NUL character".into()),
        text => Ok(text.into()),
    }
}

pub fn name(text: String) -> Checked<String> {
    filled(text.to_lowercase())
}

/// Half of the votes are cast in each order, so their number is even.
pub fn in_both_orders(votes: u32) -> Checked<u32> {
    if matches!(votes, 2 | 4 | 6 | 8 | 10) { Ok(votes) } else { Err("must be 2, 4, 6, 8 or 10".into()) }
}

pub fn glob(text: String) -> Checked<String> {
    let text = filled(text)?;
    globset::Glob::new(&text).map_err(|error| format!("holds a bad pattern: {error}"))?;
    Ok(text)
}

pub fn variable_name(text: String) -> Checked<String> {
    if text.contains('=') {
        Err("takes the names of variables, not their values".into())
    } else {
        filled(text)
    }
}

/// Makes a check of a list out of the check of one item.
pub fn each(check: fn(String) -> Checked<String>) -> impl Fn(Vec<String>) -> Checked<Vec<String>> {
    move |list| list.into_iter().map(check).collect()
}

pub fn within<T: PartialOrd + Display>(range: RangeInclusive<T>, unit: &str) -> impl Fn(T) -> Checked<T> {
    move |value| {
        let wrong = || format!("must be from {} to {}{unit}", range.start(), range.end());
        if range.contains(&value) { Ok(value) } else { Err(wrong()) }
    }
}

pub fn ports(ports: Vec<u16>) -> Checked<Vec<u16>> {
    if ports.contains(&0) { Err("takes ports from 1 to 65535".into()) } else { Ok(ports) }
}

pub fn seconds(value: f64) -> Checked<Duration> {
    within(SECONDS, " seconds")(value).map(Duration::from_secs_f64)
}
