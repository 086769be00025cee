//! A running agent, inside the sandbox, as a stream of JSON messages in each direction.

use std::ffi::OsString;
use std::fs;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use nix::sys::stat::Mode;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::time::{Instant, sleep_until, timeout};

use crate::limits::AGENT_MESSAGE_BYTES;
use crate::problem::{Attempt, Problem, Result};
use crate::seat::error::SeatError;
use crate::text;
use crate::trial::AgentCopy;
use crate::workspace::sandbox::{Running, SupervisorReport};

const INPUT: &str = "input";
const ERRORS: &str = "errors";
const ERRORS_TAIL_BYTES: i64 = 2048;
/// Programs print notices of updates and the like among their messages, but not this many in a row.
const STRAY_LINES: usize = 200;
/// How long an agent has to store its conversation and leave, at the end of its turn and when it is cut off.
const LEAVING_TIME: Duration = Duration::from_secs(5);
const HURRIED_TIME: Duration = Duration::from_millis(400);

/// Dropping it ends every process that the agent has started.
pub struct AgentLink {
    running: Running,
    /// This is `None` once it is closed, or if the agent's input is a file.
    input: Option<pipe::Sender>,
    unsent: Vec<u8>,
    unread: Vec<u8>,
    /// No line ends in this many bytes at the start of `unread`.
    searched: usize,
    requests: u64,
    stray_lines: usize,
    last_stray_line: String,
}

pub enum LinkFault {
    /// The agent has ended.
    Closed,
    Silent(Duration),
    Nonsense(String),
}

impl AgentLink {
    /// With `whole_input`, the agent reads that and nothing more.
    pub fn start(
        copy: &mut AgentCopy,
        program: &Path,
        arguments: &[String],
        variables: &[(OsString, OsString)],
        whole_input: Option<&str>,
    ) -> Result<Self> {
        let (input_path, errors_path) = (copy.clear_in_scratch(INPUT)?, copy.clear_in_scratch(ERRORS)?);
        let input = match whole_input {
            Some(text) => fs::write(&input_path, text).map(|()| None),
            // The supervisor's own input is its lifeline, so the agent's is a named pipe.
            None => named_pipe(&input_path).map(Some),
        };
        let input = input.cannot(|| format!("make {}", input_path.display()))?;
        let quoted = |words: Vec<&str>| shlex::try_join(words).cannot(|| "quote the agent's command");
        let [program, input_path, errors_path] =
            [program, &input_path, &errors_path].map(Path::to_string_lossy);
        let command = quoted([&*program].into_iter().chain(arguments.iter().map(String::as_str)).collect())?;
        let script =
            format!("exec {command} <{} 2>{}", quoted(vec![&input_path])?, quoted(vec![&errors_path])?);
        Ok(Self {
            running: copy.start(&script, variables)?,
            input,
            unsent: Vec::new(),
            unread: Vec::new(),
            searched: 0,
            requests: 0,
            stray_lines: 0,
            last_stray_line: String::new(),
        })
    }

    /// The id of the latest request.
    pub fn last_id(&self) -> u64 {
        self.requests
    }

    pub fn next_id(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }

    /// The message goes out while [`Self::receive`] waits, so an agent that reads nothing holds nothing up.
    pub fn send(&mut self, message: &Value) {
        self.unsent.extend(format!("{message}\n").bytes());
    }

    /// The next JSON object that the agent prints within `patience`.
    pub async fn receive(&mut self, patience: Duration) -> Result<Value, LinkFault> {
        let deadline = Instant::now() + patience;
        loop {
            while let Some(line) = self.take_line()? {
                match serde_json::from_str(&line) {
                    Ok(message @ Value::Object(_)) => {
                        (self.stray_lines, self.last_stray_line) = Default::default();
                        return Ok(message);
                    }
                    _ if line.trim().is_empty() => {}
                    _ if self.stray_lines == STRAY_LINES => return Err(LinkFault::Nonsense(line)),
                    _ => (self.stray_lines, self.last_stray_line) = (self.stray_lines + 1, line),
                }
            }
            let Self { running, input, unsent, unread, .. } = self;
            let write = async { input.as_mut().filter(|_| !unsent.is_empty())?.write(unsent).await.ok() };
            unread.reserve(64 << 10);
            tokio::select! {
                Some(count) = write => drop(self.unsent.drain(..count)),
                count = running.output.read_buf(unread) => match count {
                    Ok(1..) => {}
                    _ if self.unread.is_empty() => return Err(LinkFault::Closed),
                    _ => self.unread.push(b'\n'),
                },
                () = sleep_until(deadline) => return Err(match self.stray_lines {
                    0 => LinkFault::Silent(patience),
                    _ => LinkFault::Nonsense(self.last_stray_line.clone()),
                }),
            }
        }
    }

    fn take_line(&mut self) -> Result<Option<String>, LinkFault> {
        let Some(end) = self.unread[self.searched..].iter().position(|byte| *byte == b'\n') else {
            self.searched = self.unread.len();
            let too_long =
                || LinkFault::Nonsense(format!("a line of over {} MiB", AGENT_MESSAGE_BYTES >> 20));
            return if self.searched > AGENT_MESSAGE_BYTES { Err(too_long()) } else { Ok(None) };
        };
        let line: Vec<_> = self.unread.drain(..=std::mem::take(&mut self.searched) + end).collect();
        Ok(Some(text::decode(&line).into_owned()))
    }

    /// Closes the agent's input, and gives it time to leave by itself.
    pub async fn let_leave(&mut self) {
        self.close_input();
        _ = timeout(LEAVING_TIME, tokio::io::copy(&mut self.running.output, &mut tokio::io::sink())).await;
    }

    /// Ends the agent, and returns its last words.
    pub fn end(mut self, copy: &AgentCopy) -> String {
        self.close_input();
        let deadline = Instant::now() + HURRIED_TIME;
        while !self.running.has_ended() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        match self.running.finish() {
            Some(SupervisorReport::OverLimit(what)) => format!("its processes {what}"),
            Some(SupervisorReport::CannotConfine(why)) => why,
            _ => format!("{} {}", errors_tail(copy).unwrap_or_default(), self.last_stray_line),
        }
    }

    fn close_input(&mut self) {
        if let Some(input) = self.input.take() {
            _ = nix::unistd::write(&input, &self.unsent);
        }
    }
}

impl LinkFault {
    /// This is `None` where the agent's last words have to say what is wrong.
    pub fn explained(&self, name: &str) -> Option<SeatError> {
        Some(match self {
            Self::Closed => return None,
            Self::Silent(time) => SeatError::passing(
                Problem::new(format!("`{name}` was silent for {} s", time.as_secs_f64()))
                    .hint("check that it is not waiting for a login, or raise `seat_timeout`"),
            ),
            Self::Nonsense(line) => SeatError::lasting(
                Problem::new(format!(
                    "`{name}` prints what is no message: {}",
                    crate::seat::server::excerpt(line)
                ))
                .hint("update it, and check that the command speaks the Agent Client Protocol"),
            ),
        })
    }
}

/// It is opened for reading too, as it has no other reader yet.
fn named_pipe(path: &Path) -> std::io::Result<pipe::Sender> {
    nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
    pipe::Sender::from_file(
        fs::File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)?,
    )
}

fn errors_tail(copy: &AgentCopy) -> Option<String> {
    let mut file = fs::File::open(copy.file_in_scratch(ERRORS)?).ok()?;
    let is_cut = file.seek(SeekFrom::End(-ERRORS_TAIL_BYTES)).is_ok();
    let mut tail = Vec::new();
    file.read_to_end(&mut tail).ok()?;
    let tail = text::decode(&tail);
    // The cut may have split a key, whose remainder would not be masked.
    Some(if is_cut { tail.split_once(char::is_whitespace)?.1.into() } else { tail.into() })
}
