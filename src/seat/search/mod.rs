//! The built-in seat, which needs no model.

use std::time::Duration;

use super::Stream;
use crate::context::Turn;
use crate::problem::Result;
use crate::trial::Lab;

pub struct Search {}

impl Search {
    pub fn new(_time_limit: Duration) -> Self {
        todo!()
    }

    /// A reply in the common grammar; an error where it has nothing to say, such as a ranking.
    pub async fn answer(&self, _turn: &Turn, _lab: &Lab, _stream: Stream<'_>) -> Result<String> {
        todo!()
    }
}
