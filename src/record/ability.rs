//! How good a model is in one role and language, as Glicko estimates it from pairwise results.

use serde::{Deserialize, Serialize};
use skillratings::Outcomes;
use skillratings::glicko::{GlickoConfig, GlickoRating, decay_deviation, expected_score, glicko};

/// What a result adds to the deviation first, since models and bugs change.
const DRIFT: GlickoConfig = GlickoConfig { c: 10.0 };
/// What sitting a debate out adds, so that a dropped seat gets another chance.
const RUST: GlickoConfig = GlickoConfig { c: 40.0 };
const OUTCLASSING_DEVIATIONS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ability {
    /// 400 more is ten times the odds of winning.
    pub rating: f64,
    pub deviation: f64,
}

impl Default for Ability {
    fn default() -> Self {
        GlickoRating::new().into()
    }
}

impl From<GlickoRating> for Ability {
    fn from(GlickoRating { rating, deviation }: GlickoRating) -> Self {
        Self { rating, deviation }
    }
}

impl Ability {
    /// The opponent in a result that has no other seat in it.
    pub const THE_BUG: Self = Self { rating: 1500.0, deviation: 100.0 };

    fn glicko(self) -> GlickoRating {
        GlickoRating { rating: self.rating, deviation: self.deviation }
    }

    /// Both, once `self` has beaten `other` or drawn with it.
    pub fn after_beating(self, other: Self, is_draw: bool) -> (Self, Self) {
        let outcome = if is_draw { Outcomes::DRAW } else { Outcomes::WIN };
        let (own, other) = glicko(&self.glicko(), &other.glicko(), &outcome, &DRIFT);
        (own.into(), other.into())
    }

    pub fn after_sitting_out(self) -> Self {
        decay_deviation(&self.glicko(), &RUST).into()
    }

    fn chance_against(self, other: Self) -> f64 {
        expected_score(&self.glicko(), &other.glicko()).0
    }

    /// What its vote counts for, between 0 and 2; 1 with no results.
    pub fn weight(self) -> f64 {
        2.0 * self.chance_against(Self::default())
    }

    pub fn outclasses(self, other: Self) -> bool {
        self.rating - other.rating > OUTCLASSING_DEVIATIONS * self.deviation.hypot(other.deviation)
    }
}

/// One of those that could be given a part.
#[derive(Clone, Copy)]
pub struct Contender<'a> {
    pub ability: Ability,
    /// Equal for those that are likely to miss the same things.
    pub family: &'a str,
}

impl Contender<'_> {
    /// Higher for one that is good, or may turn out to be.
    pub fn promise(&self) -> f64 {
        self.ability.rating + self.ability.deviation
    }

    /// Higher for another family, and then for a more even match.
    pub fn fit_against(&self, other: &Self) -> f64 {
        let unevenness = (self.ability.chance_against(other.ability) - 0.5).abs();
        f64::from(self.family != other.family) - unevenness
    }
}

/// The first of those with the highest score.
pub fn best_by<T>(all: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f64) -> Option<T> {
    all.into_iter().min_by(|a, b| score(b).total_cmp(&score(a)))
}
