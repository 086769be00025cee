//! How a debate is shown: on the screen, or as lines of progress and then a result.

use std::io::{self, IsTerminal};

use clap::Args;

use crate::record::{AcceptAs, Record};
use crate::report;

pub enum OutputMode {
    Screen,
    Lines { format: ResultFormat, apply: Option<AcceptAs> },
}

#[derive(Clone, Copy, PartialEq)]
pub enum ResultFormat {
    Text,
    Json,
    Markdown,
    Sarif,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct FormatFlags {
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Print the result as Markdown, for a pull request
    #[arg(long)]
    markdown: bool,
    /// Print a review's findings and differences as SARIF, for code scanning
    #[arg(long)]
    sarif: bool,
}

impl FormatFlags {
    pub fn format(&self) -> ResultFormat {
        match self {
            Self { json: true, .. } => ResultFormat::Json,
            Self { markdown: true, .. } => ResultFormat::Markdown,
            Self { sarif: true, .. } => ResultFormat::Sarif,
            _ => ResultFormat::Text,
        }
    }
}

impl ResultFormat {
    /// The whole of a debate.
    pub fn render(self, record: &Record) -> String {
        match self {
            Self::Text => report::text(record),
            Self::Json => format!("{:#}\n", report::json(record)),
            Self::Markdown => report::markdown(record),
            Self::Sarif => format!("{:#}\n", report::sarif(record)),
        }
    }
}

impl OutputMode {
    pub fn lines(format: ResultFormat) -> Self {
        Self::Lines { format, apply: None }
    }
}

pub fn screen_if_possible() -> OutputMode {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    if io::stdout().is_terminal() && !is_dumb {
        OutputMode::Screen
    } else {
        OutputMode::lines(ResultFormat::Text)
    }
}
