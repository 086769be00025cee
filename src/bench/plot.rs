//! Right fixes against cost, as SVG.

use super::figures::Arm;
use super::report::BenchReport;

const LEFT: f64 = 64.0;
const WIDTH: f64 = 460.0;
const TOP: f64 = 24.0;
const HEIGHT: f64 = 300.0;

type Cost = fn(&Arm) -> f64;

impl BenchReport {
    /// The cost is in dollars where each arm has some, else in tokens, else in time.
    pub(super) fn plot(&self) -> String {
        let costs: [(&str, Cost); 3] = [
            ("US dollars", |arm| arm.per_task.dollars.unwrap_or(0.0)),
            ("tokens", |arm| arm.per_task.tokens),
            ("seconds", |arm| arm.per_task.seconds),
        ];
        let arms: Vec<_> = self.arms.iter().filter(|arm| arm.right.of > 0).collect();
        let (unit, cost) =
            costs.into_iter().find(|(_, cost)| arms.iter().all(|arm| cost(arm) > 0.0)).unwrap_or(costs[2]);
        let step = round_step(arms.iter().map(|arm| cost(arm)).fold(1e-4, f64::max) / 5.0);
        let x = |cost: f64| LEFT + WIDTH * cost / (5.0 * step);
        let y = |share: f64| TOP + HEIGHT * (1.0 - share);
        let mut parts = Vec::new();
        for tick in (0..=5).map(f64::from) {
            let across = x(tick * step);
            let up = y(tick / 5.0);
            let digits = (-step.log10().floor()).max(0.0) as usize;
            parts.push(format!(
                r##"<path d="M{LEFT} {up:.1}h{WIDTH}M{across:.1} {TOP}v{HEIGHT}" stroke="#ddd"/>"##
            ));
            parts.push(label(LEFT - 8.0, up + 4.0, "end", &format!("{}%", tick * 20.0)));
            parts.push(label(across, y(0.0) + 18.0, "middle", &format!("{:.digits$}", tick * step)));
        }
        parts.push(label(LEFT + WIDTH / 2.0, y(0.0) + 40.0, "middle", &format!("{unit} a task")));
        let is_of_reviews = self.arms.iter().any(|arm| arm.reviews.is_some());
        let measure = if is_of_reviews { "Faults caught" } else { "Right on hidden tests" };
        parts.push(label(LEFT, TOP - 10.0, "start", &format!("{measure}, with 95% intervals")));
        for arm in arms {
            let across = x(cost(arm));
            let up = y(arm.right.value());
            let low = y(arm.right.low);
            let high = y(arm.right.high);
            parts.push(format!(
                r##"<path d="M{across:.1} {low:.1}V{high:.1}m-4 0h8M{across:.1} {low:.1}m-4 0h8" stroke="#1f5fa8" stroke-width="1.5"/><circle cx="{across:.1}" cy="{up:.1}" r="4.5" fill="#1f5fa8"/>"##
            ));
            parts.push(label(across + 8.0, up + 4.0, "start", &arm.name));
        }
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 640 380\" width=\"640\" height=\"380\" \
             font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"640\" height=\"380\" fill=\"#fff\"/>\n{}\n</svg>\n",
            parts.join("\n")
        )
    }
}

/// The least of 1, 2, 5, 10, 20, … and their tenths that is not below `least`.
fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power)
}

fn label(x: f64, y: f64, anchor: &str, words: &str) -> String {
    let words = crate::text::plain(words).replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
}
