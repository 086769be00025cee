//! Runs a seat's program for one request, and leaves no process of it behind.

use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{AccessFlags, Pid, access};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdout, Command};
use tokio::time::timeout;

use super::address::without_credentials;
use super::error::SeatError;
use crate::config::{self, Environment};
use crate::problem::{Attempt, Problem};
use crate::text::{Decoder, decode, plain};

/// Tells a seat's program its role.
pub const ROLE_VARIABLE: &str = "RDEBATE_ROLE";

const SILENCE: Duration = Duration::from_secs(30 * 60);
const WHOLE_REPLY: Duration = Duration::from_secs(2 * 60 * 60);
/// How long to read on after the program has ended, while something that it started holds its pipes.
const DRAIN_TIME: Duration = Duration::from_secs(1);
const STDERR_TAIL_BYTES: usize = 2048;

pub struct Process {
    /// The program's name in backticks, as error messages show it.
    pub name: String,
    /// How long the program may print nothing before it is given up on.
    silence: Duration,
}

pub struct ProcessExit {
    pub status: ExitStatus,
    /// The end of standard error, safe to show.
    pub stderr: String,
}

impl Process {
    pub fn new(program: &str, silence: Option<Duration>) -> Self {
        Self { name: format!("`{}`", plain(program)), silence: silence.unwrap_or(SILENCE) }
    }

    /// `hear` gets standard output as it comes.
    pub async fn run(
        &self,
        mut command: Command,
        input: &str,
        hear: impl FnMut(&str) -> Result<(), SeatError>,
    ) -> Result<ProcessExit, SeatError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().cannot(|| format!("start {}", self.name)).map_err(|problem| {
            SeatError::lasting(problem.hint("check that it runs in your shell; a script needs a #! line"))
        })?;
        let _group = Group(child.id());
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };

        let mut tail = Vec::new();
        let status = {
            let feed = async move {
                // A program that does not read its prompt closes the pipe, which is its own business.
                let _ = stdin.write_all(input.as_bytes()).await;
                drop(stdin);
                // From here on, this future only measures the time that the whole reply may take.
                tokio::time::sleep(WHOLE_REPLY).await;
            };
            // A program that closes its output and runs on is as silent as one that prints nothing.
            let (closed, on_close) = tokio::sync::oneshot::channel();
            let reply = async {
                self.read(stdout, hear).await?;
                let _ = closed.send(());
                Ok(())
            };
            let read = async { tokio::try_join!(reply, read_tail(stderr, &mut tail)).map(drop) };
            let wait = async {
                child.wait().await.cannot(|| format!("wait for {}", self.name)).map_err(SeatError::passing)
            };
            let lingers = async {
                on_close.await.ok()?;
                tokio::time::sleep(self.silence + DRAIN_TIME).await;
                Some(self.stalled(self.silence))
            };
            tokio::select! {
                status = supervise(read, wait) => status?,
                () = feed => return Err(self.stalled(WHOLE_REPLY)),
                Some(error) = lingers => return Err(error),
            }
        };
        if tail.len() == STDERR_TAIL_BYTES {
            // The cut may have split a key, whose remainder would not be masked.
            let first_word = tail.iter().take_while(|byte| !b" \t\n\"".contains(byte)).count();
            tail.drain(..first_word);
        }
        Ok(ProcessExit { status, stderr: without_credentials(plain(&decode(&tail)).trim()) })
    }

    async fn read(
        &self,
        mut stdout: ChildStdout,
        mut hear: impl FnMut(&str) -> Result<(), SeatError>,
    ) -> Result<(), SeatError> {
        let mut decoder = Decoder::default();
        let mut bytes = vec![0; 64 * 1024];
        loop {
            let count = timeout(self.silence, stdout.read(&mut bytes))
                .await
                .map_err(|_| self.stalled(self.silence))?;
            let count = count.cannot(|| "read the reply").map_err(SeatError::passing)?;
            hear(&decoder.push(&bytes[..count]))?;
            if count == 0 {
                return Ok(());
            }
        }
    }

    fn stalled(&self, time: Duration) -> SeatError {
        let cause = format!("{} stalled, and was given up on after {} s", self.name, time.as_secs_f64());
        SeatError::passing(
            Problem::new(cause)
                .hint("check that it is not waiting for a login or a key, or raise `seat_timeout`"),
        )
    }
}

/// A relative folder on PATH would let the repo supply the program.
pub fn installed(name: &str, env: Environment) -> Option<PathBuf> {
    let path = env("PATH")?;
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(name)).find(|program| is_runnable(program))
}

/// Whether this rdebate was started by a program that has a seat in another.
pub fn is_inside_a_seat() -> bool {
    config::variable(ROLE_VARIABLE).is_some()
}

pub fn is_runnable(path: &Path) -> bool {
    path.is_file() && access(path, AccessFlags::X_OK).is_ok()
}

/// Waits for both the output and the exit, but not for long on output once the program is gone.
async fn supervise(
    read: impl Future<Output = Result<(), SeatError>>,
    wait: impl Future<Output = Result<ExitStatus, SeatError>>,
) -> Result<ExitStatus, SeatError> {
    tokio::pin!(read, wait);
    tokio::select! {
        read = &mut read => {
            read?;
            wait.await
        }
        status = &mut wait => timeout(DRAIN_TIME, read).await.unwrap_or(Ok(())).and(status),
    }
}

async fn read_tail(mut stderr: ChildStderr, tail: &mut Vec<u8>) -> Result<(), SeatError> {
    tail.reserve(8 * STDERR_TAIL_BYTES);
    while stderr.read_buf(tail).await.is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    Ok(())
}

/// Ends a program and all that it started, however its turn ends.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0.and_then(|id| i32::try_from(id).ok()) {
            let _ = killpg(Pid::from_raw(leader), Signal::SIGKILL);
        }
    }
}
