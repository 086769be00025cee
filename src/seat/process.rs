//! Runs a seat's program for one request, and leaves no process of it behind.

use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{AccessFlags, Pid, access};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdout, Command};
use tokio::time::timeout;

use super::Fault;
use super::address::without_credentials;
use crate::problem::{Attempt, Problem};
use crate::text::plain;

const SILENCE: Duration = Duration::from_secs(30 * 60);
const WHOLE_REPLY: Duration = Duration::from_secs(2 * 60 * 60);
/// How long to read on after the program has ended, while something that it started holds its pipes.
const DRAIN_TIME: Duration = Duration::from_secs(1);
const STDERR_TAIL_BYTES: usize = 2048;

pub struct Process {
    /// In backticks.
    pub name: String,
    silence: Duration,
}

pub struct Exit {
    pub status: ExitStatus,
    /// The end of standard error, safe to show.
    pub said: String,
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
        hear: impl FnMut(&str) -> Result<(), Fault>,
    ) -> Result<Exit, Fault> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().cannot(|| format!("start {}", self.name)).map_err(|problem| {
            Fault::lasting(problem.hint("check that it runs in your shell; a script needs a #! line"))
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
                tokio::time::sleep(WHOLE_REPLY).await;
            };
            let (closed, on_close) = tokio::sync::oneshot::channel();
            let reply = async { self.read(stdout, hear).await.map(|()| _ = closed.send(())) };
            let read = async { tokio::try_join!(reply, read_tail(stderr, &mut tail)).map(drop) };
            let wait = async {
                child.wait().await.cannot(|| format!("wait for {}", self.name)).map_err(Fault::passing)
            };
            let lingers = async {
                on_close.await.ok()?;
                tokio::time::sleep(self.silence + DRAIN_TIME).await;
                Some(self.stalled(self.silence))
            };
            tokio::select! {
                status = supervise(read, wait) => status?,
                () = feed => return Err(self.stalled(WHOLE_REPLY)),
                Some(fault) = lingers => return Err(fault),
            }
        };
        if tail.len() == STDERR_TAIL_BYTES {
            // What the cut left of a key would not be known for one.
            let first_word = tail.iter().take_while(|byte| !b" \t\n\"".contains(byte)).count();
            tail.drain(..first_word);
        }
        Ok(Exit { status, said: without_credentials(plain(&String::from_utf8_lossy(&tail)).trim()) })
    }

    async fn read(
        &self,
        mut stdout: ChildStdout,
        mut hear: impl FnMut(&str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        let mut bytes = vec![0; 64 * 1024];
        loop {
            let count = timeout(self.silence, stdout.read(&mut bytes))
                .await
                .map_err(|_| self.stalled(self.silence))?;
            let count = count.cannot(|| "read the reply").map_err(Fault::passing)?;
            // Room for a replacement character for every byte, with those left over from the last read.
            let mut text = String::with_capacity(3 * (count + 4));
            let _ = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
            hear(&text)?;
            if count == 0 {
                return Ok(());
            }
        }
    }

    fn stalled(&self, time: Duration) -> Fault {
        let cause = format!("{} stalled, and was given up on after {} s", self.name, time.as_secs_f64());
        Fault::passing(
            Problem::new(cause)
                .hint("check that it is not waiting for a login or a key, or raise `seat_timeout`"),
        )
    }
}

pub fn is_runnable(path: &Path) -> bool {
    path.is_file() && access(path, AccessFlags::X_OK).is_ok()
}

/// Waits for both the output and the exit, but not for long on output once the program is gone.
async fn supervise(
    read: impl Future<Output = Result<(), Fault>>,
    wait: impl Future<Output = Result<ExitStatus, Fault>>,
) -> Result<ExitStatus, Fault> {
    tokio::pin!(read, wait);
    tokio::select! {
        read = &mut read => {
            read?;
            wait.await
        }
        status = &mut wait => timeout(DRAIN_TIME, read).await.unwrap_or(Ok(())).and(status),
    }
}

async fn read_tail(mut stderr: ChildStderr, tail: &mut Vec<u8>) -> Result<(), Fault> {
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
