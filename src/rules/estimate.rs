//! What a debate should cost and take, if its first patch holds or its review finds little.

use crate::record::{Record, Role, TurnForecast, Usage};

/// After the baseline, the suite runs for a patch, for its attacks and mutants, and as the user typed it.
const SUITE_RUNS: f64 = 3.0;
/// The short runs beside those: repeats, mutants and the comparison of two versions.
const CHECK_SECONDS: f64 = 10.0;
const COMPARISON_SECONDS: f64 = 20.0;

#[derive(Clone, Copy)]
pub enum Undertaking {
    Fix,
    /// A test has to be written for the complaint first.
    ReproduceAndFix,
    Review,
}

#[derive(Debug, Default, PartialEq)]
pub struct Estimate {
    pub usage: Usage,
    pub seconds: f64,
}

/// This is `None` until the baseline and the forecast are known.
pub fn of(record: &Record, undertaking: Undertaking) -> Option<Estimate> {
    let suite = record.baseline_trial().filter(|_| !record.forecast.is_empty())?.millis as f64 / 1000.0;
    let in_role = |role: Role| -> Vec<&TurnForecast> {
        let has_role =
            |turn: &&TurnForecast| record.seat(turn.seat).is_some_and(|it| it.roles.contains(&role));
        record.forecast.iter().filter(has_role).collect()
    };
    let first = |role| in_role(role).into_iter().take(1).collect::<Vec<_>>();
    let attacks = if record.needs_skeptic() { in_role(Role::Skeptic) } else { Vec::new() };
    let (waves, checks) = match undertaking {
        Undertaking::Fix => (vec![in_role(Role::Proposer), attacks], CHECK_SECONDS),
        Undertaking::ReproduceAndFix => {
            (vec![first(Role::Skeptic), first(Role::Judge), in_role(Role::Proposer), attacks], CHECK_SECONDS)
        }
        Undertaking::Review => {
            let mut waves = vec![in_role(Role::Skeptic), first(Role::Judge)];
            // The built-in seats have little to add to the comparison.
            waves.iter_mut().for_each(|wave| wave.retain(|turn| !record.is_built_in(turn.seat)));
            (waves, COMPARISON_SECONDS)
        }
    };
    let mut estimate = Estimate { seconds: suite * SUITE_RUNS + checks, ..Estimate::default() };
    // The turns of one wave are held at the same time.
    for wave in waves {
        estimate.seconds += wave.iter().map(|turn| turn.seconds).fold(0.0, f64::max);
        wave.iter().for_each(|turn| estimate.usage += turn.usage);
    }
    Some(estimate)
}
