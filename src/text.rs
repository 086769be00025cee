//! Small helpers for text, and above all keeping other people's from acting on a terminal.
//!
//! No escape sequence reaches past the end of its line, so one left open cannot hide the rest of the text,
//! and text that arrives in pieces can be filtered a line at a time.

use std::borrow::Cow;

use regex::Regex;

const ESCAPE: char = '\x1b';

/// Bytes as text. A byte order mark chooses the encoding and is dropped, and what is not valid becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// As [`decode`], for a line, a path or another part of a longer text, whose first bytes are no byte order mark.
pub fn decode_fragment(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// Decodes UTF-8 that arrives in pieces, which may be cut in the middle of a character.
pub struct Decoder(encoding_rs::Decoder);

impl Default for Decoder {
    fn default() -> Self {
        Self(encoding_rs::UTF_8.new_decoder_without_bom_handling())
    }
}

impl Decoder {
    /// The text that `bytes` complete. No bytes end the stream, as they do for a read, and a character that is
    /// still unfinished then becomes U+FFFD.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        // There is room for a replacement character for every byte, with those left over from the last piece.
        let mut text = String::with_capacity(3 * (bytes.len() + 4));
        let is_last = bytes.is_empty();
        _ = self.0.decode_to_string(bytes, &mut text, is_last);
        if is_last {
            *self = Self::default();
        }
        text
    }
}

/// `text` without escape sequences, bidirectional controls, or control characters other than newline and tab.
/// What is printed after a carriage return replaces its line.
pub fn plain(text: &str) -> String {
    filter(text, false)
}

/// As [`plain`], but with the sequences that set colours.
pub fn coloured(text: &str) -> String {
    filter(text, true)
}

/// One line with a visible stand-in for each character that would act on a terminal or hide in it.
pub fn visible(line: &str) -> Cow<'_, str> {
    let hides = |c| acts(c) || matches!(c, '\n' | '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}');
    if !line.contains(hides) {
        return line.into();
    }
    let mut shown = String::with_capacity(line.len());
    for c in line.chars() {
        match c {
            _ if !hides(c) => shown.push(c),
            ..' ' => shown.extend(char::from_u32(u32::from('␀') + u32::from(c))),
            _ => shown += &format!("<U+{:04X}>", u32::from(c)),
        }
    }
    shown.into()
}

/// Whether a terminal would obey `c`, or reorder text for it, and not print it.
fn acts(c: char) -> bool {
    let reorders =
        matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

fn filter(text: &str, keep_colours: bool) -> String {
    let kept = String::with_capacity(text.len());
    let mut printer = Printer { kept, line_start: 0, returned: false, colours: String::new(), keep_colours };
    for line in text.split_inclusive('\n') {
        if line.contains(acts) {
            printer.line(line);
        } else {
            printer.kept += line;
        }
    }
    printer.kept
}

struct Printer {
    kept: String,
    line_start: usize,
    /// Whether the next character replaces the line.
    returned: bool,
    /// Colour sequences that wait for a character to colour.
    colours: String,
    keep_colours: bool,
}

impl Printer {
    fn line(&mut self, line: &str) {
        self.line_start = self.kept.len();
        self.returned = false;
        let mut parser = vte::Parser::new();
        for (index, piece) in line.trim_end_matches('\n').split(ESCAPE).enumerate() {
            // The parser would drop the text after a stray escape, up to the next ASCII letter.
            if index > 0 && piece.starts_with(|c: char| c.is_ascii_graphic()) {
                parser.advance(self, b"\x1b");
            }
            parser.advance(self, piece.as_bytes());
        }
        self.kept.extend(self.colours.drain(..));
        if line.ends_with('\n') {
            self.kept.push('\n');
        }
    }

    fn overwrite(&mut self) {
        if std::mem::take(&mut self.returned) {
            self.kept.truncate(self.line_start);
        }
    }
}

impl vte::Perform for Printer {
    fn print(&mut self, c: char) {
        if !acts(c) {
            self.overwrite();
            self.kept.extend(self.colours.drain(..));
            self.kept.push(c);
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => self.print('\t'),
            b'\r' => self.returned = true,
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &vte::Params, intermediates: &[u8], overlong: bool, action: char) {
        match action {
            'K' => self.overwrite(),
            'm' if self.keep_colours && intermediates.is_empty() && !overlong => {
                let numbers: Vec<_> = params.iter().map(|param| param[0].to_string()).collect();
                self.colours += &format!("{ESCAPE}[{}m", numbers.join(";"));
            }
            _ => {}
        }
    }
}

/// At most about `limit` bytes of `text`: its head, its longer tail, and a line that says what is left out.
pub fn head_and_tail(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 4);
    let tail = text.ceil_char_boundary(text.len() - (limit - limit / 4));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}

/// Two values, each cut to the `most` characters in which they first differ.
pub fn around_the_difference(before: &str, after: &str, most: usize) -> [String; 2] {
    let shared = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
    let longest = before.chars().count().max(after.chars().count());
    let lead_in = most / 4;
    let start = if longest <= most || shared + lead_in < most { 0 } else { shared - lead_in };
    [before, after].map(|value| {
        let mut rest = value.chars().skip(start);
        let kept: String = rest.by_ref().take(most).collect();
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{kept}{}", ellipsis(start > 0), ellipsis(rest.next().is_some()))
    })
}

/// "1 test", "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first four of `names`, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    match names.split_at_checked(4) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

/// Whether `text` has `name` as a whole word.
pub fn mentions(text: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + name.len()..].starts_with(is_word))
}

/// The name by which other code knows a file: `lru` for `cache/lru.py` and for `lru/__init__.py`.
pub fn module_name(path: &str) -> &str {
    let mut parts = path.rsplit('/');
    let name = parts.next().and_then(|name| name.split('.').next()).unwrap_or(path);
    if matches!(name, "__init__" | "mod" | "index") { parts.next().unwrap_or(name) } else { name }
}

/// Compiles a pattern that is written in the source, and so cannot be invalid.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn byte_pattern(source: &str) -> regex::bytes::Regex {
    regex::bytes::Regex::new(source).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn plain_keeps_only_what_a_reader_would_see() {
        for (text, expected) in [
            ("a\tb\r\nc\r\r\n", "a\tb\nc\n"),
            ("kept\n 10%\r 50%\r100%\n", "kept\n100%\n"),
            ("building\r\x1b[K\ndone", "\ndone"),
            ("\x1b[1;31mred\x1b[0m \x1b[2J\x1b[Hhome", "red home"),
            ("\x1b]52;c;aGk=\x07a\x1b]0;title\x1b\\b\x1bPq\x1b\\c", "abc"),
            ("\x1b]0;never closed\nnext line", "\nnext line"),
            ("\x1b✓ 漢字 ok", "✓ 漢字 ok"),
            ("a\u{202e}b\u{2066}c\u{9b}d\0e\x7f", "abcde"),
        ] {
            assert_eq!(plain(text), expected, "{text:?}");
        }
    }

    #[test]
    fn a_decoder_joins_a_character_that_was_cut() {
        let mut decoder = Decoder::default();
        let pieces: [&[u8]; 5] = [b"a\xE6", b"\xBC\xA2\xFF", b"\xE6", b"", b"b"];
        assert_eq!(pieces.map(|piece| decoder.push(piece)), ["a", "漢\u{fffd}", "", "\u{fffd}", "b"]);
    }

    #[test]
    fn coloured_keeps_colours_and_nothing_else() {
        assert_eq!(coloured("old\r\x1b[32mok\x1b[m\x1b[2J\x1b[>4m"), "\x1b[32mok\x1b[0m");
    }

    #[test]
    fn visible_shows_what_plain_would_drop() {
        assert_eq!(visible("a\x1b[0m\u{202e}\tb\r"), "a␛[0m<U+202E>\tb␍");
    }

    #[test]
    fn fuzz_the_sanitiser() {
        let sample = "a\r\x1b[K\x1b[1;38;5;9mb\x1b]8;;x\x07\u{202e}漢\x1bPq\x1b\\\n\u{9b}2J\t";
        crate::fuzz::fuzz(&[sample.as_bytes()], |bytes| {
            let text = String::from_utf8_lossy(bytes);
            let shown = plain(&text);
            assert!(!shown.contains(acts) && !visible(&text).contains(acts));
            assert!(!coloured(&text).contains(|c| acts(c) && c != ESCAPE));
            assert_eq!(shown.matches('\n').count(), text.matches('\n').count());
        });
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn nothing_that_acts_gets_through(text in "[\x1b\\[\\]0-9;mKP\\\\\r\n\t\x07\u{9b}\u{202e}a漢]{0,60}") {
            let shown = plain(&text);
            prop_assert!(!shown.contains(acts) && !visible(&text).contains(acts));
            prop_assert_eq!(shown.matches('\n').count(), text.matches('\n').count());
            prop_assert_eq!(plain(&coloured(&text)), shown);
        }
    }
}
