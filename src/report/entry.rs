//! One debate in `rdebate log`.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::progress::one_line;
use crate::problem::Result;
use crate::record::Record;

const SUBJECT_CHARS: usize = 60;

pub struct LogEntry {
    pub id: String,
    /// When the debate began, in milliseconds since 1970.
    pub began: i64,
    pub is_running: bool,
    pub record: Result<Record>,
}

impl LogEntry {
    pub fn line(&self) -> String {
        let began = self.time().to_zoned_datetime(TimeZone::system()).strftime("%b %d %H:%M");
        let about = match &self.record {
            Ok(record) => {
                let subject = record.subject();
                let cut = if subject.chars().count() > SUBJECT_CHARS { "…" } else { "" };
                let accepted =
                    record.accepted.iter().map(|accepted| format!("  [accepted {}]", accepted.subject()));
                let branch = record.parent.iter().map(|parent| format!("  [branch of {parent}]"));
                format!("{subject:.SUBJECT_CHARS$}{cut}{}", accepted.chain(branch).collect::<String>())
            }
            Err(problem) => problem.cause.clone(),
        };
        one_line(&format!("{}  {began}  {:14}  {about}", self.id, self.state()))
    }

    pub fn json(&self) -> Value {
        let record = self.record.as_ref().ok();
        let verdict = record.and_then(|record| record.verdict.as_ref());
        json!({
            "id": self.id,
            "began": self.time().to_string(),
            "state": self.state(),
            "subject": record.map(Record::subject),
            "summary": verdict.map(|verdict| &verdict.summary),
            "accepted": record.and_then(|record| record.accepted.as_ref()?.candidate),
            "parent": record.map(|record| &record.parent),
            "usage": record.map(|record| record.usage),
        })
    }

    fn time(&self) -> Timestamp {
        Timestamp::from_millisecond(self.began).unwrap_or_default()
    }

    fn state(&self) -> String {
        match &self.record {
            Ok(Record { verdict: Some(verdict), .. }) => verdict.outcome.to_string(),
            Ok(_) if self.is_running => "running".into(),
            Ok(_) => "interrupted".into(),
            Err(_) => "unreadable".into(),
        }
    }
}
