//! Follows a running command: its output in bounded memory, and its clock.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use tokio::io::AsyncReadExt;
use tokio::time::{Instant, MissedTickBehavior};

use super::remap::Remap;
use crate::limits::{KEPT_OUTPUT_BYTES, LONGEST_COMMAND, LONGEST_SILENCE, OUTPUT_BYTES, OUTPUT_LINE_BYTES};
use crate::problem::{Problem, Result};
use crate::record::Progress;
use crate::runner::{Exit, Listener};
use crate::text;
use crate::workspace::sandbox::{Running, SupervisorReport};

/// A listener for output as it comes. Of a flood, it hears only the end of what each moment brings.
pub type Live = Option<Arc<dyn Fn(LiveNews) + Send + Sync>>;

pub enum LiveNews {
    Printed(String),
    Progressed(Progress),
}

const MOMENT: Duration = Duration::from_millis(40);
const LIVE_BYTES: usize = 16 * 1024;

/// When tests are taken to hang. A build is not counted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timeout {
    For(Duration),
    /// Tests whose usual time is not known may go on for `total` as long as they print.
    UntilSilent {
        silence: Duration,
        total: Duration,
    },
}

impl Timeout {
    pub const LONGEST: Self = Self::UntilSilent { silence: LONGEST_SILENCE, total: LONGEST_COMMAND };
}

pub struct Captured {
    pub exit: Exit,
    pub output: String,
    pub test_time: Duration,
}

pub async fn follow(
    mut running: Running,
    timeout: Timeout,
    listener: &mut dyn Listener,
    remap: &Remap,
    live: &Live,
) -> Result<Captured> {
    let started = Instant::now();
    let mut built = started;
    let mut heard = started;
    let mut kept = Kept::default();
    let mut lines = Lines::default();
    let mut told = 0;
    let mut quiet_moments = 0;
    let mut chunk = vec![0; 64 * 1024];
    let mut moments = tokio::time::interval(MOMENT);
    moments.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut tell = |kept: &Kept, is_last: bool| {
        let Some(live) = live else { return };
        let news = kept.last(usize::try_from(kept.total - told).unwrap_or(LIVE_BYTES).min(LIVE_BYTES));
        // A character that the chunk has cut waits for its other bytes.
        let cut =
            if is_last { 0 } else { news.utf8_chunks().last().map_or(0, |piece| piece.invalid().len()) };
        told = kept.total - cut as u64;
        if news.len() > cut {
            live(LiveNews::Printed(text::decode(&remap.outward(&news[..news.len() - cut])).into_owned()));
        }
    };
    let stopped = loop {
        let was_building = listener.building();
        tokio::select! {
            biased;
            _ = moments.tick() => {
                tell(&kept, false);
                // With no PID namespace, a stray process could hold the pipe open for ever. Moments are
                // counted, not timed: on a busy machine the last output may still be unread after any time.
                quiet_moments += u32::from(running.has_ended());
                if quiet_moments > 10 {
                    break None;
                }
            }
            count = running.output.read(&mut chunk) => match count {
                Ok(count @ 1..) => {
                    heard = Instant::now();
                    quiet_moments = 0;
                    kept.push(&chunk[..count]);
                    lines.push(&chunk[..count], remap, listener);
                }
                _ => break None,
            },
        }
        if was_building {
            built = Instant::now();
        }
        let late = match timeout {
            Timeout::For(limit) if built.elapsed() > limit => Some(format!("took more than {:.1?}", limit)),
            Timeout::For(limit) if limit > LONGEST_COMMAND && !was_building => None,
            Timeout::UntilSilent { silence, .. } if heard.max(built).elapsed() > silence => {
                Some(format!("printed nothing for {silence:.1?}"))
            }
            Timeout::UntilSilent { total, .. } if built.elapsed() > total => {
                Some(format!("took more than {total:.1?}"))
            }
            _ => (started.elapsed() > LONGEST_COMMAND).then(|| format!("took more than {LONGEST_COMMAND:?}")),
        };
        if let Some(late) = late {
            break Some((Exit::TimedOut, late + " (see --test-timeout)"));
        } else if kept.total > OUTPUT_BYTES {
            break Some((Exit::OverLimit, format!("printed more than {} GiB", OUTPUT_BYTES >> 30)));
        }
    };
    let test_time = built.elapsed();
    let (exit, reason) = match (stopped, running.finish()) {
        (Some((exit, reason)), _) => (exit, Some(reason)),
        (None, Some(SupervisorReport::Ended(exit))) => (exit, None),
        (None, Some(SupervisorReport::OverLimit(reason))) => (Exit::OverLimit, Some(reason)),
        (None, Some(SupervisorReport::CannotConfine(reason))) => return Err(Problem::new(reason)),
        (None, None) => (Exit::Signal(libc::SIGKILL), Some("were killed from outside".into())),
    };
    lines.finish(remap, listener);
    if let Some(reason) = reason {
        kept.push(format!("\nrdebate ended this run: the tests {reason}\n").as_bytes());
    }
    tell(&kept, true);
    Ok(Captured { exit, output: text::decode(&remap.outward(&kept.whole())).into_owned(), test_time })
}

/// The head and the tail of the output.
#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    /// The tail is up to twice as long as needed, so that trimming it is rare.
    tail: Vec<u8>,
    total: u64,
}

impl Kept {
    const HEAD: usize = KEPT_OUTPUT_BYTES / 4;
    const TAIL: usize = KEPT_OUTPUT_BYTES - Self::HEAD;

    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        self.head.extend(&bytes[..bytes.len().min(Self::HEAD - self.head.len())]);
        self.tail.extend(bytes);
        if self.tail.len() > 2 * Self::TAIL {
            self.tail.drain(..self.tail.len() - Self::TAIL);
        }
    }

    fn last(&self, count: usize) -> &[u8] {
        &self.tail[self.tail.len().saturating_sub(count)..]
    }

    fn whole(&self) -> Vec<u8> {
        let after_head = self.total - self.head.len() as u64;
        let tail = self.last(after_head.min(Self::TAIL as u64) as usize);
        let gap = match after_head - tail.len() as u64 {
            0 => String::new(),
            left_out => format!("\n[… {left_out} bytes left out …]\n"),
        };
        [&self.head, gap.as_bytes(), tail].concat()
    }
}

/// The line that is not yet whole.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn push(&mut self, bytes: &[u8], remap: &Remap, listener: &mut dyn Listener) {
        for piece in bytes.lines_with_terminator() {
            self.0.extend(&piece[..piece.len().min(OUTPUT_LINE_BYTES - self.0.len())]);
            if piece.ends_with(b"\n") {
                self.finish(remap, listener);
            }
        }
    }

    fn finish(&mut self, remap: &Remap, listener: &mut dyn Listener) {
        if let Some(line) = self.0.lines().next() {
            listener.line(&text::plain(&text::decode(&remap.outward(line))));
        }
        self.0.clear();
    }
}
