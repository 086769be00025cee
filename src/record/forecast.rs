//! What the start page is told, so that the user knows what they are about to begin.

use serde::{Deserialize, Serialize};

use super::ids::SeatId;
use super::usage::Usage;

/// What one turn of a seat is likely to take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnForecast {
    pub seat: SeatId,
    pub usage: Usage,
    pub seconds: f64,
}

/// Uncommitted or unpushed work, which can be reviewed since no test fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReviewOffer {
    /// The title that its review would have.
    pub title: String,
    pub files: usize,
}
