//! A real pseudo-terminal, and an emulator that shows what a program has drawn on it.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

pub use crate::svg::Background;
use crate::svg::{Film, svg};
use crate::world::write;

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(180);
const FRAME_BEGINS: &str = "\x1b[?2026h";
const FRAME_ENDS: &str = "\x1b[?2026l";

pub const ENTER: &str = "\r";
pub const ESC: &str = "\x1b";
pub const TAB: &str = "\t";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";

pub struct Pty {
    background: Background,
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Arc<Mutex<Box<dyn Write + Send>>>,
    shared: Arc<(Mutex<Seen>, Condvar)>,
}

pub struct Seen {
    parser: vt100::Parser,
    /// Every byte that the program has written.
    pub bytes: Vec<u8>,
    pub frames: usize,
    /// When the latest bytes came.
    pub at: Instant,
    is_mid_frame: bool,
    has_ended: bool,
}

impl Seen {
    pub fn screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    pub fn text(&self) -> String {
        let rows = self.screen().rows(0, self.screen().size().1.get());
        rows.map(|row| format!("{}\n", row.trim_end())).collect()
    }

    /// Returns what a terminal would answer.
    fn take_in(&mut self, bytes: &[u8], background: Background) -> String {
        self.at = Instant::now();
        self.parser.process(bytes);
        let old = self.bytes.len();
        self.bytes.extend(bytes);
        // A sequence may have begun in the bytes before these.
        let new = |sequence: &str| &self.bytes[old.saturating_sub(sequence.len() - 1)..];
        self.frames += new(FRAME_ENDS).find_iter(FRAME_ENDS).count();
        let [begins, ends] = [FRAME_BEGINS, FRAME_ENDS].map(|sequence| new(sequence).rfind(sequence));
        self.is_mid_frame = if begins == ends { self.is_mid_frame } else { begins > ends };
        let [black, white] = ["0000/0000/0000", "ffff/ffff/ffff"];
        let (text, fill) = if background == Background::Dark { (white, black) } else { (black, white) };
        let answers = [
            ("\x1b]10;?", format!("\x1b]10;rgb:{text}\x1b\\")),
            ("\x1b]11;?", format!("\x1b]11;rgb:{fill}\x1b\\")),
            ("\x1b[c", "\x1b[?62c".into()),
        ];
        answers
            .into_iter()
            .filter(|(query, _)| new(query).contains_str(query))
            .map(|(_, answer)| answer)
            .collect()
    }
}

fn nonzero(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

impl Pty {
    /// The program gets only the variables that `command` names. `size` is columns and rows.
    pub fn start(command: &Command, (cols, rows): (u16, u16), background: Background) -> Self {
        let pair =
            portable_pty::native_pty_system().openpty(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        builder.env("COLORTERM", "truecolor");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
        command.get_current_dir().into_iter().for_each(|dir| builder.cwd(dir));

        let parser = vt100::Parser::new(nonzero(rows), nonzero(cols), 0);
        let seen = Seen {
            parser,
            bytes: Vec::new(),
            frames: 0,
            at: Instant::now(),
            is_mid_frame: false,
            has_ended: false,
        };
        let shared = Arc::new((Mutex::new(seen), Condvar::new()));
        let keys = Arc::new(Mutex::new(pair.master.take_writer().unwrap()));
        let (mut output, readers, answers) =
            (pair.master.try_clone_reader().unwrap(), shared.clone(), keys.clone());
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                let Ok(mut seen) = readers.0.lock() else { return };
                let answer = seen.take_in(&buffer[..count], background);
                drop(seen);
                readers.1.notify_all();
                if !answer.is_empty() {
                    _ = answers.lock().unwrap().write_all(answer.as_bytes());
                }
            }
            readers.0.lock().into_iter().for_each(|mut seen| seen.has_ended = true);
            readers.1.notify_all();
        });
        Self {
            background,
            child: pair.slave.spawn_command(builder).unwrap(),
            master: pair.master,
            keys,
            shared,
        }
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.shared.0.lock().unwrap()
    }

    pub fn text(&self) -> String {
        self.until("a whole frame", |_| true).text()
    }

    /// Looks only at whole frames.
    #[track_caller]
    pub fn until(&self, what: &str, holds: impl Fn(&Seen) -> bool) -> MutexGuard<'_, Seen> {
        let is_met = |seen: &Seen| !seen.is_mid_frame && holds(seen);
        let waited =
            self.shared.1.wait_timeout_while(self.seen(), TIMEOUT, |seen| !seen.has_ended && !is_met(seen));
        let (seen, _) = waited.unwrap();
        assert!(is_met(&seen), "waited in vain for {what} on:\n{}", seen.text());
        seen
    }

    #[track_caller]
    pub fn sees(&self, text: &str) -> &Self {
        drop(self.until(&format!("{text:?}"), |seen| seen.text().contains(text)));
        self
    }

    #[track_caller]
    pub fn loses(&self, text: &str) -> &Self {
        drop(self.until(&format!("the end of {text:?}"), |seen| !seen.text().contains(text)));
        self
    }

    pub fn send(&self, bytes: &str) -> &Self {
        self.keys.lock().unwrap().write_all(bytes.as_bytes()).unwrap();
        self
    }

    /// Waiting for each key's effect keeps two keys from arriving together, which would make them a paste.
    #[track_caller]
    pub fn press(&self, key: &str, then_sees: &str) -> &Self {
        assert!(!self.text().contains(then_sees), "{then_sees:?} is there before the key:\n{}", self.text());
        self.send(key).sees(then_sees)
    }

    #[track_caller]
    pub fn paste(&self, text: &str) -> &Self {
        self.press(&format!("\x1b[200~{text}\x1b[201~"), text.rsplit(['\r', '\n']).next().unwrap().trim())
    }

    /// The column and row at which `text` first is, counted from 0.
    #[track_caller]
    pub fn find(&self, text: &str) -> (u16, u16) {
        let screen = self.sees(text).text();
        let found =
            |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count() as u16, row as u16));
        screen.lines().enumerate().find_map(found).unwrap()
    }

    #[track_caller]
    pub fn click(&self, text: &str) -> &Self {
        let (column, row) = self.find(text);
        self.send(&format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", column + 1, row + 1))
    }

    /// Returns once the program has drawn again.
    pub fn resize(&self, cols: u16, rows: u16) -> &Self {
        let mut seen = self.until("a whole frame", |_| true);
        seen.parser.set_size(nonzero(rows), nonzero(cols));
        let frames = seen.frames;
        self.master.resize(PtySize { rows, cols, ..PtySize::default() }).unwrap();
        drop(seen);
        drop(self.until("a frame", |seen| seen.frames > frames));
        self
    }

    /// Returns when nothing has been drawn for `quiet`.
    pub fn rest(&self, quiet: Duration) -> &Self {
        let began = Instant::now();
        while self.seen().at.max(began).elapsed() < quiet && began.elapsed() < TIMEOUT {
            std::thread::sleep(quiet / 4);
        }
        self
    }

    /// With `SCREEN_PICTURES=FOLDER`, saves the screen there as `NAME.svg`.
    pub fn picture(&self, name: &str) -> &Self {
        if let Some(folder) = std::env::var_os("SCREEN_PICTURES") {
            // Highlighting comes a little after the text.
            let picture = svg(self.rest(Duration::from_secs(2)).seen().screen(), self.background);
            write(&Path::new(&folder).join(format!("{name}.svg")), picture);
        }
        self
    }

    /// Waits for `last_text`. With `SCREEN_PICTURES=FOLDER`, saves all until then as the moving picture `NAME.svg`.
    #[track_caller]
    pub fn film(&self, name: &str, last_text: &str) -> &Self {
        if let Some(folder) = std::env::var_os("SCREEN_PICTURES") {
            let (mut film, began) = (Film::default(), Instant::now());
            while began.elapsed() < TIMEOUT {
                let seen = self.until("a whole frame", |_| true);
                film.add(seen.screen(), self.background, began.elapsed());
                if seen.text().contains(last_text) {
                    break;
                }
                drop(seen);
                std::thread::sleep(Duration::from_millis(250));
            }
            write(
                &Path::new(&folder).join(format!("{name}.svg")),
                film.svg(self.seen().screen(), self.background),
            );
        }
        self.sees(last_text)
    }

    pub fn id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn signal(&self, signal: nix::sys::signal::Signal) {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(self.id() as i32), signal).unwrap();
    }

    pub fn is_raw(&self) -> bool {
        self.master.get_termios().unwrap().local_flags.bits() & libc::ICANON == 0
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> u32 {
        drop(self.until("the program to end", |seen| seen.has_ended));
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}
