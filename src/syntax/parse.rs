//! Parses a source, within limits on its size and on the time taken.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::Language;
use crate::limits::PARSED_FILE_BYTES;

/// Recovery from syntax errors can take far longer than the size of a file suggests.
pub const PARSE_TIME: Duration = Duration::from_secs(5);

/// From this size on, a source takes long enough to parse that it pays to avoid it.
pub const LARGE_BYTES: usize = 256 * 1024;
/// A tree takes about fifty times the memory of its source.
const KEPT_BYTES: usize = 2 * PARSED_FILE_BYTES;

struct Parsed {
    language: Language,
    source: Vec<u8>,
    tree: Tree,
}

/// The large sources that were parsed last, since every patch to one is compared with it.
static KEPT: Mutex<VecDeque<Parsed>> = Mutex::new(VecDeque::new());

/// Whether `source` has a syntax error. A source that is too large to parse is taken to have none.
pub fn has_errors(language: Language, source: &[u8]) -> bool {
    parse(language, source).is_some_and(|tree| tree.root_node().has_error())
}

/// Gives `None` for a template, and for a source that is too large or too slow to parse.
pub fn parse(language: Language, source: &[u8]) -> Option<Tree> {
    if source.len() > PARSED_FILE_BYTES || (language.entry().is_template)(source) {
        return None;
    } else if source.len() < LARGE_BYTES {
        return run_parser(language, source);
    }
    let mut kept = KEPT.lock().ok()?;
    if let Some(known) = kept.iter().find(|known| known.language == language && known.source == source) {
        return Some(known.tree.clone());
    }
    let tree = run_parser(language, source)?;
    kept.push_front(Parsed { language, source: source.to_vec(), tree: tree.clone() });
    while kept.iter().map(|known| known.source.len()).sum::<usize>() > KEPT_BYTES {
        kept.pop_back();
    }
    Some(tree)
}

fn run_parser(language: Language, source: &[u8]) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(language.entry().grammar)()).ok()?;
    let started = Instant::now();
    let mut in_time = |_: &ParseState| {
        if started.elapsed() < PARSE_TIME { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    parser.parse_with_options(&mut |at, _| source.get(at..).unwrap_or_default(), None, Some(options))
}
