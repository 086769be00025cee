//! An emulated screen as a picture, still or moving.

use std::time::Duration;

use vt100::{Cell, Color, Screen};

#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    Dark,
    Light,
}

const WIDTH: f32 = 8.4;
const HEIGHT: f32 = 18.0;
const MARGIN: f32 = 10.0;
const ANSI: [&str; 8] =
    ["#484f58", "#e5534b", "#46a758", "#c69026", "#539bf5", "#b083f0", "#39a5af", "#909dab"];

#[derive(PartialEq)]
struct Look {
    ink: String,
    paper: String,
    attributes: String,
}

/// How long a film rests on its last frame.
const REST: Duration = Duration::from_secs(6);

/// A screen over time. A row is drawn once for as long as it stays the same.
#[derive(Default)]
pub struct Film {
    /// For each row, what it has shown and since when.
    rows: Vec<Vec<(Duration, String)>>,
    length: Duration,
}

impl Film {
    pub fn add(&mut self, screen: &Screen, background: Background, at: Duration) {
        self.rows.resize(screen.size().0.get().into(), Vec::new());
        for (row, shown) in self.rows.iter_mut().enumerate() {
            let drawing = draw_row(screen, row as u16, background);
            if shown.last().is_none_or(|(_, last)| *last != drawing) {
                shown.push((at, drawing));
            }
        }
        self.length = at + REST;
    }

    /// A viewer that cannot animate shows the last frame.
    pub fn svg(&self, screen: &Screen, background: Background) -> String {
        let seconds = self.length.as_secs_f32();
        let mut body = String::new();
        for shown in &self.rows {
            for (index, (since, drawing)) in shown.iter().enumerate() {
                let until = shown.get(index + 1).map(|(next, _)| next.as_secs_f32() / seconds);
                let (at_rest, from) =
                    (if until.is_some() { "none" } else { "inline" }, since.as_secs_f32() / seconds);
                body += &format!(
                    "<g display=\"{at_rest}\"><animate attributeName=\"display\" values=\"none;inline;{at_rest}\" \
                     keyTimes=\"0;{from:.3};{:.3}\" dur=\"{seconds:.1}s\" repeatCount=\"indefinite\"/>{drawing}</g>\n",
                    until.unwrap_or(1.0)
                );
            }
        }
        document(screen, background, &body)
    }
}

pub fn svg(screen: &Screen, background: Background) -> String {
    let rows = (0..screen.size().0.get()).map(|row| draw_row(screen, row, background) + "\n");
    document(screen, background, &rows.collect::<String>())
}

fn ink_and_paper(background: Background) -> (&'static str, &'static str) {
    if background == Background::Dark { ("#e6edf3", "#0d1117") } else { ("#1f2328", "#ffffff") }
}

fn document(screen: &Screen, background: Background, body: &str) -> String {
    let (_, paper) = ink_and_paper(background);
    let width = f32::from(screen.size().1.get()) * WIDTH + 2.0 * MARGIN;
    let height = f32::from(screen.size().0.get()) * HEIGHT + 2.0 * MARGIN;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width:.0} {height}\" font-size=\"14\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{paper}\"/>\n{body}</svg>\n"
    )
}

fn draw_row(screen: &Screen, row: u16, background: Background) -> String {
    let (ink, paper) = ink_and_paper(background);
    let columns = screen.size().1.get();
    let (mut fills, mut marks) = (String::new(), String::new());
    let cell = |column| screen.cell(row, column).map(|cell| (column, cell, look(cell, ink, paper)));
    let cells: Vec<_> = (0..columns).filter_map(cell).collect();
    let (left, y) = (|column: u16| MARGIN + f32::from(column) * WIDTH, MARGIN + f32::from(row) * HEIGHT);
    for run in cells.chunk_by(|a, b| a.2 == b.2) {
        let look = &run[0].2;
        if look.paper != paper {
            let (x, width) = (left(run[0].0), run.len() as f32 * WIDTH);
            fills += &format!(
                r#"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{HEIGHT}" fill="{}"/>"#,
                look.paper
            );
        }
        let stroke = |(column, cell, _): &(u16, &Cell, Look)| {
            Some(format!(
                "M{:.1} {}{}",
                left(*column) + WIDTH / 2.0,
                y + HEIGHT / 2.0,
                line(cell.contents())?
            ))
        };
        let dashes = run.chunk_by(|a, b| a.1.contents() == "─" && b.1.contents() == "─");
        let joined = |dashes: &[_]| Some(stroke(&dashes[0])? + &"h8.4".repeat(dashes.len() - 1));
        let lines: String = dashes.filter_map(joined).collect();
        if !lines.is_empty() {
            marks += &format!(r#"<path d="{lines}" fill="none" stroke="{}"{}/>"#, look.ink, look.attributes);
        }
        // Each word is placed by itself, as some viewers heed only the first place of a text.
        let is_gap =
            |each: &(u16, &Cell, Look)| each.1.contents().trim().is_empty() || stroke(each).is_some();
        for word in run.split(is_gap).filter(|word| !word.is_empty()) {
            let text: String = word.iter().map(|(_, cell, _)| cell.contents()).collect();
            let (x, y, text) = (left(word[0].0), y + 13.5, text.replace('&', "&amp;").replace('<', "&lt;"));
            marks +=
                &format!(r#"<text x="{x:.1}" y="{y}" fill="{}"{}>{text}</text>"#, look.ink, look.attributes);
        }
    }
    if fills.is_empty() { marks } else { format!(r#"<g shape-rendering="crispEdges">{fills}</g>{marks}"#) }
}

/// From the middle of the cell. Drawn, since the lines of a viewer's font may not meet.
fn line(glyph: &str) -> Option<&'static str> {
    Some(match glyph {
        "─" => "m-4.2 0h8.4",
        "│" => "m0 -9v18",
        "┃" => "m-1 -9v18m1 0v-18m1 0v18",
        "╭" => "m0 9v-5q0 -4 4.2 -4",
        "╮" => "m0 9v-5q0 -4 -4.2 -4",
        "╰" => "m0 -9v5q0 4 4.2 4",
        "╯" => "m0 -9v5q0 4 -4.2 4",
        _ => return None,
    })
}

fn look(cell: &Cell, ink: &str, paper: &str) -> Look {
    let (ink, paper) = (colour(cell.fgcolor(), ink), colour(cell.bgcolor(), paper));
    let (ink, paper) = if cell.inverse() { (paper, ink) } else { (ink, paper) };
    let attributes = [
        (cell.bold(), r#" font-weight="bold""#),
        (cell.italic(), r#" font-style="italic""#),
        (cell.underline(), r#" text-decoration="underline""#),
        (cell.dim(), r#" opacity=".6""#),
    ];
    Look { ink, paper, attributes: attributes.iter().filter(|each| each.0).map(|each| each.1).collect() }
}

fn colour(colour: Color, default: &str) -> String {
    let [red, green, blue] = match colour {
        Color::Default => return default.into(),
        Color::Idx(index @ ..16) => return ANSI[usize::from(index % 8)].into(),
        Color::Idx(index @ 232..) => [8 + 10 * (index - 232); 3],
        Color::Idx(index) => {
            [36, 6, 1].map(|place| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)])
        }
        Color::Rgb(red, green, blue) => [red, green, blue],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
