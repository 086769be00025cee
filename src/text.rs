//! Keeps other people's text from acting on a terminal.

/// `text` without escape sequences or control characters other than newline and tab.
pub fn plain(text: &str) -> String {
    struct Printable(String);
    impl vte::Perform for Printable {
        fn print(&mut self, c: char) {
            if !c.is_control() {
                self.0.push(c);
            }
        }
        fn execute(&mut self, byte: u8) {
            if matches!(byte, b'\n' | b'\t') {
                self.0.push(byte.into());
            }
        }
    }
    let mut printable = Printable(String::with_capacity(text.len()));
    vte::Parser::new().advance(&mut printable, text.as_bytes());
    printable.0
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

/// "1 test", "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
