//! What to do about the failure of a vendor's own program. These say what is wrong only in words, so those are searched.

use super::error::SeatError;
use super::server::excerpt;
use crate::problem::Problem;

/// `program` has failed as `cause` says, with the words `said`. `log_in` is its way to log in.
pub fn explain(cause: &str, said: &str, program: &str, log_in: &str) -> SeatError {
    let signs = [
        (
            "unknown option, unknown argument, unexpected argument, no such option, unknown feature",
            "update it: this version lacks a switch that keeps it away from your files",
        ),
        ("connection failed", "check your network and HTTPS_PROXY"),
        (
            "usage limit, hit your, limit reached, quota, credit balance",
            "wait until your plan's limit resets, or use another seat",
        ),
        (
            "login, log in, logged in, unauthorized, authenticat, auth method, no key found, ineligible",
            log_in,
        ),
        (
            "unknown model, model_not_found, selected model, model is not supported",
            "name another model after the second colon",
        ),
    ];
    let said = excerpt(said);
    let problem = Problem::new(format!("{cause}: {said}").trim_end_matches([':', ' ']));
    let lower = said.to_lowercase();
    match signs.iter().find(|(signs, _)| signs.split(", ").any(|sign| lower.contains(sign))) {
        Some((_, hint)) => SeatError::lasting(problem.hint(*hint)),
        None => SeatError::passing(problem.hint(format!("check that {program} answers in your shell"))),
    }
}
