//! Scores a review by running its tests on the mended release.

use super::results::{ResultRow, ReviewScore};
use crate::engine::{self, DebateSpec};
use crate::problem::Result;
use crate::record::{Record, Row, Status};
use crate::report;

/// `mended` is the spec of a review of the mended release. A control has none.
pub(super) async fn score(record: &Record, mended: Option<&DebateSpec>, row: ResultRow) -> Result<ResultRow> {
    let raised = report::raised(record);
    let mut score = ReviewScore {
        is_control: mended.is_none(),
        findings: record.merged_findings().len() + usize::from(!record.nothing_fails()),
        differences: raised.len() - record.findings().len(),
        first_catch: None,
    };
    let Some(mended) = mended else { return Ok(ResultRow { review: Some(score), ..row }) };
    let mut row = row;
    for (place, attack) in (1..).zip(raised) {
        let passes = engine::rerun(mended, attack).await?.status == Status::Passed;
        row.fix_passes.insert(attack.id, passes);
        row.attacks += 1;
        row.attacks_passed_by_fix += usize::from(passes);
        if passes && record.status(Row::BeforeChange, attack.id) == Some(Status::Passed) {
            score.first_catch.get_or_insert(place);
        }
    }
    Ok(ResultRow { is_right: Some(score.first_catch.is_some()), review: Some(score), ..row })
}
