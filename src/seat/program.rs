//! The `cmd:` seat: the user's own program, which reads the prompt and prints the reply.

use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{AccessFlags, Pid, access};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdout, Command};

use super::address::without_credentials;
use super::billing::{Billing, Bound};
use super::draft::Draft;
use super::{Fault, Response, Stream};
use crate::config::Environment;
use crate::context::Prompt;
use crate::limits::REPLY_TOKENS;
use crate::problem::{Attempt, Problem, Result};
use crate::record::{Answer, Usage};
use crate::text::plain;

const TURN_TIME: Duration = Duration::from_secs(30 * 60);
/// How long to read on after the program has ended, while something that it started holds its pipes.
const DRAIN_TIME: Duration = Duration::from_secs(1);
const STDERR_TAIL_BYTES: usize = 2048;

const NO_SHELL: &str = "for pipes, ~ or variables, write cmd:sh -c '…'";

pub struct Program {
    program: String,
    arguments: Vec<String>,
    time_limit: Duration,
}

impl Program {
    pub fn new(command: &str, env: Environment) -> Result<Self> {
        let words = shlex::split(command).ok_or_else(|| {
            Problem::new("the command after `cmd:` has an open quote").hint("close the quote")
        })?;
        let Some((program, arguments)) = words.split_first() else {
            return Err(
                Problem::new("`cmd:` names no command").hint("write it after the colon: cmd:./ask.sh")
            );
        };
        check_runnable(program, env)?;
        Ok(Self { program: program.clone(), arguments: arguments.into(), time_limit: TURN_TIME })
    }

    pub async fn answer(&self, prompt: &Prompt, stream: Stream<'_>) -> Response {
        let answer = tokio::time::timeout(self.time_limit, self.run(prompt, stream)).await;
        let answer = answer.unwrap_or_else(|_| {
            let cause = format!("{} did not finish in {} s", self.name(), self.time_limit.as_secs());
            Err(Fault::passing(Problem::new(cause).hint("check that it is not waiting for a login or a key")))
        });
        let written = answer.as_ref().map_or(0, |answer| answer.text.len() + answer.reasoning.len());
        Response { usage: Billing::Unknown.worst_case(Bound::of(prompt, written.min(REPLY_TOKENS))), answer }
    }

    /// All that can be known of a program is what goes in and what comes out.
    pub fn worst_case(&self, prompt: &Prompt) -> Usage {
        Billing::Unknown.worst_case(Bound::of(prompt, REPLY_TOKENS))
    }

    async fn run(&self, prompt: &Prompt, stream: Stream<'_>) -> Result<Answer, Fault> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env("RDEBATE_ROLE", prompt.role.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().cannot(|| format!("start {}", self.name())).map_err(|problem| {
            Fault::lasting(problem.hint("check that it runs in your shell; a script needs a #! line"))
        })?;
        let _group = Group(child.id());
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };

        let (mut draft, mut tail) = (Draft::new(stream), Vec::new());
        let status = {
            let feed = async move {
                // A program that does not read its prompt closes the pipe, which is its own business.
                let _ = stdin.write_all(format!("{prompt}\n").as_bytes()).await;
                drop(stdin);
                std::future::pending::<Result<ExitStatus>>().await
            };
            let read = async {
                tokio::try_join!(read_reply(stdout, &mut draft), read_tail(stderr, &mut tail)).map(drop)
            };
            let wait = async { child.wait().await.cannot(|| format!("wait for {}", self.name())) };
            tokio::select! {
                status = supervise(read, wait) => status,
                never = feed => never,
            }
        };
        let status = status.map_err(Fault::passing)?;
        if !status.success() {
            let tail = without_credentials(&plain(&String::from_utf8_lossy(&tail)));
            let cause = format!("{} failed ({status})\n{}", self.name(), tail.trim());
            let hint = "run it in your shell with a prompt on its standard input";
            return Err(Fault::passing(Problem::new(cause.trim_end()).hint(hint)));
        }
        draft.finish().map_err(Fault::passing)
    }

    fn name(&self) -> String {
        format!("`{}`", plain(&self.program))
    }
}

/// Waits for both the output and the exit, but not for long on output once the program is gone.
async fn supervise(
    read: impl Future<Output = Result<()>>,
    wait: impl Future<Output = Result<ExitStatus>>,
) -> Result<ExitStatus> {
    tokio::pin!(read, wait);
    tokio::select! {
        read = &mut read => {
            read?;
            wait.await
        }
        status = &mut wait => tokio::time::timeout(DRAIN_TIME, read).await.unwrap_or(Ok(())).and(status),
    }
}

async fn read_reply(mut stdout: ChildStdout, draft: &mut Draft<'_>) -> Result<()> {
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut bytes = vec![0; 64 * 1024];
    loop {
        let count = stdout.read(&mut bytes).await.cannot(|| "read the reply")?;
        // Room for a replacement character for every byte, with those left over from the last read.
        let mut text = String::with_capacity(3 * (count + 4));
        let _ = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
        draft.text(&text)?;
        if count == 0 {
            return Ok(());
        }
    }
}

async fn read_tail(mut stderr: ChildStderr, tail: &mut Vec<u8>) -> Result<()> {
    tail.reserve(8 * STDERR_TAIL_BYTES);
    while stderr.read_buf(tail).await.is_ok_and(|count| count > 0) {
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    Ok(())
}

fn check_runnable(program: &str, env: Environment) -> Result<()> {
    let runnable = |path: &Path| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
    let here = Path::new(program);
    let found = if program.contains('/') {
        runnable(here)
    } else {
        let path = env("PATH").unwrap_or("/usr/bin:/bin".into());
        std::env::split_paths(&path).any(|folder| runnable(&folder.join(program)))
    };
    if found {
        return Ok(());
    }
    let shown = without_credentials(&plain(program));
    Err(match (here.is_file(), program.contains('/')) {
        (true, true) => Problem::new(format!("`{shown}` is not executable"))
            .hint("chmod +x it, or put its interpreter before it"),
        (true, false) => {
            Problem::new(format!("`{shown}` is not on PATH")).hint(format!("did you mean cmd:./{shown}?"))
        }
        (false, _) => Problem::new(format!("there is no program `{shown}`"))
            .hint(format!("install it or give its path; {NO_SHELL}")),
    })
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use tokio::sync::Notify;

    use super::*;
    use crate::config::variable;
    use crate::record::{Piece, Role};

    fn shell(script: &str) -> Program {
        Program::new(&shlex::try_join(["sh", "-c", script]).unwrap(), &variable).unwrap()
    }

    fn prompt(message: &str) -> Prompt {
        Prompt { role: Role::Skeptic, system: "Rules.".into(), messages: vec![message.into()] }
    }

    async fn ask(program: &Program, message: &str) -> Result<Answer, Fault> {
        program.answer(&prompt(message), &|_| {}).await.answer
    }

    async fn failure(program: &Program) -> String {
        let fault = ask(program, "").await.unwrap_err();
        assert!(!fault.lasting);
        fault.problem.cause
    }

    #[tokio::test]
    async fn it_gets_the_prompt_and_the_role_and_its_reasoning_is_kept_apart() {
        let program = shell(r#"printf '<think>%s</think>\377' "$RDEBATE_ROLE"; cat; echo noise >&2"#);
        let (message, streamed) = ("é✓".repeat(50_000), Mutex::new(String::new()));
        let stream = |piece| {
            if let Piece::Answer(text) = piece {
                streamed.lock().unwrap().push_str(&text);
            }
        };
        let response = program.answer(&prompt(&message), &stream).await;
        let text = format!("\u{fffd}Rules.\n\n{message}\n");
        assert!(*streamed.lock().unwrap() == text);
        assert!(response.answer.unwrap() == Answer { text, reasoning: "skeptic".into() });
        assert_eq!((response.usage.unmetered_requests, response.usage.bill().as_str()), (1, "unknown"));
    }

    #[tokio::test]
    async fn it_need_not_read_the_prompt() {
        assert_eq!(ask(&shell("echo ok"), &"x".repeat(1 << 20)).await.unwrap().text, "ok\n");
    }

    #[tokio::test]
    async fn a_failure_is_no_reply() {
        let noisy = r"echo half; yes | head -c 300000 >&2; printf '\033[31mno login' >&2; exit 3";
        let cause = failure(&shell(noisy)).await;
        assert!(cause.contains("exit status: 3") && cause.ends_with("y\nno login") && cause.len() < 3000);
        assert!(failure(&shell("echo half; kill -9 $$")).await.contains("SIGKILL"));
        assert!(failure(&shell("true")).await.contains("empty"));
        assert!(failure(&shell("yes $(printf %01000d 0)")).await.contains("longer than"));
        let slow = Program { time_limit: Duration::from_millis(10), ..shell("echo half; sleep 600") };
        assert!(failure(&slow).await.contains("did not finish"));
    }

    #[tokio::test]
    async fn a_child_that_holds_the_pipes_does_not_hold_the_turn() {
        assert_eq!(ask(&shell("sleep 600 & echo ok"), "").await.unwrap().text, "ok\n");
    }

    #[tokio::test]
    async fn dropping_the_future_ends_the_whole_group() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        nix::unistd::mkfifo(&path, nix::sys::stat::Mode::S_IRWXU).unwrap();
        let mut pipe = tokio::net::unix::pipe::OpenOptions::new().open_receiver(&path).unwrap();
        let program = shell(&format!("exec 3>'{}'; sleep 600 & echo began; wait", path.display()));
        let (began, prompt) = (Notify::new(), prompt(""));
        let stream = |_| began.notify_one();
        tokio::select! {
            _ = program.answer(&prompt, &stream) => panic!("it should still be running"),
            () = began.notified() => {}
        }
        // The pipe ends only when the shell and its child are both gone.
        let end = tokio::time::timeout(Duration::from_secs(60), pipe.read(&mut [0])).await;
        assert_eq!(end.unwrap().unwrap(), 0);
    }
}
