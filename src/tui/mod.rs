//! The screen.

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::config::Settings;
use crate::problem::Result;
use crate::record::{Command, Event, Record};

/// Shows a debate until the user quits or the events end, and returns its record. To quit, it sends `Cancel`,
/// drops `commands` and folds the remaining events.
pub async fn show(
    _settings: &Settings,
    _events: UnboundedReceiver<Event>,
    _commands: UnboundedSender<Command>,
) -> Result<Record> {
    todo!()
}
