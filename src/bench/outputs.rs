//! The files that a run leaves beside its rows.

use std::path::Path;

use serde_json::{Value, json};

use super::report::BenchReport;
use crate::problem::{Attempt, Result};
use crate::repo::write_whole;

const COLUMNS: [&str; 22] = [
    "task",
    "number",
    "arm",
    "variant",
    "outcome",
    "is_right",
    "replies",
    "refused_replies",
    "lost_turns",
    "made_up",
    "attacks",
    "attacks_passed_by_fix",
    "rounds",
    "tokens",
    "seconds",
    "dollars",
    "debate",
    "skipped",
    "is_control",
    "findings",
    "differences",
    "first_catch",
];

impl BenchReport {
    pub fn json(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    pub fn save(&self, out: &Path, with_predictions: bool) -> Result<()> {
        let mut files = vec![
            ("report.json".to_owned(), self.json().into_bytes()),
            ("tasks.csv".into(), self.csv().cannot(|| "write the CSV")?),
            ("plot.svg".into(), self.plot().into_bytes()),
        ];
        for arm in self.arms.iter().filter(|_| with_predictions) {
            let model = format!("rdebate {} ({})", arm.protocol, arm.seats.join(", "));
            let line = |row: &super::ResultRow| {
                let patch = row.patch.as_deref().unwrap_or_default();
                format!(
                    "{}\n",
                    json!({ "instance_id": row.task, "model_name_or_path": model, "model_patch": patch })
                )
            };
            let name =
                format!("predictions.{}.jsonl", arm.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
            files.push((name, arm.rows.iter().map(line).collect::<String>().into_bytes()));
        }
        for (name, bytes) in files {
            let path = out.join(name);
            write_whole(&path, &bytes).cannot(|| format!("write {}", path.display()))?;
        }
        Ok(())
    }

    fn csv(&self) -> std::io::Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(COLUMNS)?;
        for row in self.rows.iter().map(|row| json!(row)) {
            writer.write_record(COLUMNS.map(
                |column| match row.get(column).unwrap_or(&row["review"][column]) {
                    Value::Null => String::new(),
                    // A spreadsheet would take it for a formula.
                    Value::String(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => {
                        format!("'{text}")
                    }
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                },
            ))?;
        }
        writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
