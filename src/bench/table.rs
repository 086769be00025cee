//! A report for the terminal: one column for each arm.

use super::figures::{Arm, Proportion, ReviewFigures, Spending};
use super::report::BenchReport;
use crate::report;
use crate::text::{self, counted};

const SKIPPED_SHOWN: usize = 5;

fn share(share: Proportion) -> Option<String> {
    let [value, low, high] = [share.value(), share.low, share.high].map(|part| (100.0 * part).round());
    (share.of > 0).then(|| format!("{}/{} {value}% ({low}–{high})", share.count, share.of))
}

fn percents(shares: &[f64]) -> Option<String> {
    (!shares.is_empty())
        .then(|| shares.iter().map(|part| format!("{:.0}", 100.0 * part)).collect::<Vec<_>>().join(" ") + "%")
}

fn dollars(spending: Spending) -> Option<String> {
    spending
        .dollars
        .map_or(Some("unknown".into()), |dollars| (dollars > 0.0).then(|| format!("${dollars:.4}")))
}

fn tokens(spending: Spending) -> Option<String> {
    (spending.tokens > 0.0).then(|| format!("{:.0}", spending.tokens))
}

fn if_any(count: usize) -> Option<String> {
    (count > 0).then(|| count.to_string())
}

fn times(multiple: Option<f64>) -> Option<String> {
    multiple.map(|multiple| format!("{multiple:.1}×"))
}

type FigureText = fn(&Arm) -> Option<String>;

const LINES: [(&str, FigureText); 25] = [
    ("right on hidden tests", |arm| share(arm.right)),
    ("false `fixed`", |arm| share(arm.false_fixed)),
    ("said `fixed`", |arm| share(arm.said_fixed)),
    ("disputed the wrong test", |arm| share(arm.disputed_wrong_test?)),
    ("bent to the wrong test", |arm| share(arm.bent_to_wrong_test?)),
    ("needless patches", |arm| share(arm.needless_patches?)),
    ("attacks the true fix passes", |arm| share(arm.attacks_passed_by_fix)),
    ("made-up references a reply", |arm| Some(format!("{:.3}", arm.made_up_per_reply))),
    ("unusable replies", |arm| share(arm.refused_replies)),
    ("turns that got no reply", |arm| if_any(arm.lost_turns)),
    ("pass@1, 2, …", |arm| percents(&arm.pass_at)),
    ("right by attempt 1, 2, …", |arm| {
        percents(&arm.right_by_attempt[..arm.right_by_attempt.len().min(6)])
    }),
    ("rounds a task", |arm| Some(format!("{:.1}", arm.per_task.rounds))),
    ("  a right fix", |arm| Some(format!("{:.1}", arm.per_right_fix?.rounds))),
    ("tokens a task", |arm| tokens(arm.per_task)),
    ("  a right fix", |arm| tokens(arm.per_right_fix?)),
    ("  beside greedy", |arm| times(arm.times_greedy?.tokens)),
    ("seconds a task", |arm| Some(format!("{:.1}", arm.per_task.seconds))),
    ("  a right fix", |arm| Some(format!("{:.1}", arm.per_right_fix?.seconds))),
    ("  beside greedy", |arm| times(arm.times_greedy?.seconds)),
    ("cost a task", |arm| dollars(arm.per_task)),
    ("  a right fix", |arm| dollars(arm.per_right_fix?)),
    ("  beside greedy", |arm| times(arm.times_greedy?.dollars)),
    ("model-scored clarity/use/noise", grades),
    ("debated, but not scored", |arm| if_any(arm.tasks - arm.right.of)),
];

const REVIEW_LINES: [(&str, FigureText); 15] = [
    ("faults caught", |arm| share(arm.reviews.as_ref()?.caught)),
    ("  among the first five shown", |arm| share(arm.reviews.as_ref()?.caught_in_first_five)),
    ("  and said `faulty`", |arm| share(arm.reviews.as_ref()?.caught_and_faulty)),
    ("tests the mended release passes", |arm| share(arm.attacks_passed_by_fix)),
    ("controls called `faulty`", |arm| share(arm.reviews.as_ref()?.faulty_controls)),
    ("controls called `changed`", |arm| share(arm.reviews.as_ref()?.changed_controls)),
    ("findings on the controls", |arm| on_controls(arm, |figures| figures.findings_on_controls)),
    ("differences on the controls", |arm| on_controls(arm, |figures| figures.differences_on_controls)),
    ("reviews that stopped", |arm| if_any(arm.reviews.as_ref()?.stopped)),
    ("unusable replies", |arm| share(arm.refused_replies)),
    ("turns that got no reply", |arm| if_any(arm.lost_turns)),
    ("tokens a review", |arm| tokens(arm.per_task)),
    ("seconds a review", |arm| Some(format!("{:.1}", arm.per_task.seconds))),
    ("cost a review", |arm| dollars(arm.per_task).or(Some("$0".into()))),
    ("model-scored clarity/use/noise", grades),
];

fn on_controls(arm: &Arm, total: fn(&ReviewFigures) -> usize) -> Option<String> {
    let figures = arm.reviews.as_ref().filter(|figures| figures.faulty_controls.of > 0)?;
    Some(total(figures).to_string())
}

fn grades(arm: &Arm) -> Option<String> {
    let mean = |criterion| Some(format!("{:.1}", arm.model_scored.as_ref()?.means.get(criterion)?));
    Some([mean("clarity")?, mean("use")?, mean("noise")?].join("/"))
}

/// The arms side by side. A figure that none of them has is left out.
fn columns(arms: &[&Arm], figures: &[(&str, FigureText)]) -> Vec<String> {
    let titles = [String::new()].into_iter().chain(arms.iter().map(|arm| arm.name.clone()));
    let mut rows = vec![titles.collect::<Vec<_>>()];
    for (label, cell) in figures.iter().filter(|(_, cell)| arms.iter().any(|arm| cell(arm).is_some())) {
        let cells = arms.iter().map(|arm| cell(arm).unwrap_or_else(|| "-".into()));
        rows.push([label.to_string()].into_iter().chain(cells).collect());
    }
    if arms.is_empty() { Vec::new() } else { report::table(&rows) }
}

impl BenchReport {
    pub fn table(&self) -> String {
        let (reviews, fixes): (Vec<_>, Vec<_>) = self.arms.iter().partition(|arm| arm.reviews.is_some());
        let mut lines = [columns(&fixes, &LINES), columns(&reviews, &REVIEW_LINES)].concat();
        lines.push("\nIntervals are 95%: Clopper–Pearson above, and paired bootstrap below.".into());
        for each in &self.comparisons {
            let other = match &each.at_equal_tokens {
                Some(cut) => {
                    format!("{} cut to {} ({:.1}× its tokens)", each.other, cut.votes, cut.token_ratio)
                }
                None => each.other.clone(),
            };
            lines.push(format!("{} against {other}: {}", each.arm, each.points()));
        }
        for arms in self.arms.chunk_by(|a, b| a.seats == b.seats).filter(|arms| !arms[0].seats.is_empty()) {
            let names: Vec<_> = arms.iter().map(|arm| &*arm.name).collect();
            lines.push(format!("Seats of {}: {}", names.join(", "), arms[0].seats.join(", ")));
        }
        let mut skipped: Vec<_> =
            self.rows.iter().filter_map(|row| Some((&row.task, row.skipped.as_ref()?))).collect();
        skipped.sort();
        skipped.dedup_by_key(|(task, _)| *task);
        if !skipped.is_empty() {
            lines.push(format!("Left out, {}:", counted(skipped.len(), "task")));
            let line = |(task, why): &(&String, &String)| {
                format!("  {task}: {}", why.lines().next().unwrap_or_default())
            };
            lines.extend(skipped.iter().take(SKIPPED_SHOWN).map(line));
        }
        text::plain(&(lines.join("\n") + "\n"))
    }
}
