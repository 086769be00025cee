//! The `cmd:` seat: the user's own program, which reads the prompt and prints the reply.

use std::future::ready;
use std::path::Path;

use futures_util::future::BoxFuture;
use tokio::process::Command;

use super::address::without_credentials;
use super::backend::{Backend, Query, ReplyStream, Response};
use super::billing::{Billing, Bound, Cap, Quote};
use super::draft::ReplyDraft;
use super::error::SeatError;
use super::process::{Process, is_runnable};
use crate::config::{Environment, Settings};
use crate::limits::REPLY_TOKENS;
use crate::problem::{Problem, Result};
use crate::prompt::Prompt;
use crate::record::Answer;
use crate::text::plain;

const NO_SHELL: &str = "for pipes, ~ or variables, write cmd:sh -c '…'";
/// A program takes no output limit, so a reply counts as at most this share of the limit on tokens.
const REPLIES_PER_LIMIT: u64 = 6;
const SHORTEST_REPLY_TOKENS: usize = 256;

pub struct UserProgram {
    program: String,
    arguments: Vec<String>,
    process: Process,
    /// The most tokens that a reply counts as.
    reply_tokens: usize,
    local_only: bool,
}

impl UserProgram {
    pub fn new(command: &str, settings: &Settings, env: Environment) -> Result<Self> {
        let words = shlex::split(command).ok_or_else(|| {
            Problem::new("the command after `cmd:` has an open quote").hint("close the quote")
        })?;
        let Some((program, arguments)) = words.split_first() else {
            return Err(
                Problem::new("`cmd:` names no command").hint("write it after the colon: cmd:./ask.sh")
            );
        };
        check_runnable(program, env)?;
        Ok(Self {
            program: program.clone(),
            arguments: arguments.into(),
            process: Process::new(program, settings.seat_timeout),
            reply_tokens: settings.max_tokens.map_or(REPLY_TOKENS, |limit| {
                ((limit / REPLIES_PER_LIMIT) as usize).clamp(SHORTEST_REPLY_TOKENS, REPLY_TOKENS)
            }),
            local_only: settings.local_only,
        })
    }

    async fn answer(&self, prompt: &Prompt, stream: ReplyStream<'_>) -> Response {
        let answer = self.run(prompt, stream).await;
        let written = answer.as_ref().map_or(0, |answer| answer.text.len() + answer.reasoning.len());
        Response {
            usage: Billing::Unknown.worst_case(Bound::of(prompt, written.min(self.reply_tokens))),
            answer,
        }
    }

    async fn run(&self, prompt: &Prompt, stream: ReplyStream<'_>) -> Result<Answer, SeatError> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env(super::process::ROLE_VARIABLE, prompt.role.to_string());
        let mut draft = ReplyDraft::new(stream);
        let hear = |text: &str| draft.text(text).map_err(SeatError::passing);
        let exit = self.process.run(command, &format!("{prompt}\n"), hear).await?;
        if !exit.status.success() {
            let cause = format!("{} failed ({})\n{}", self.process.name, exit.status, exit.stderr);
            let hint = "run it in your shell with a prompt on its standard input";
            return Err(SeatError::passing(Problem::new(cause.trim_end()).hint(hint)));
        }
        draft.finish().map_err(SeatError::passing)
    }
}

impl Backend for UserProgram {
    fn reply<'a>(&'a self, query: Query<'a>) -> BoxFuture<'a, Response> {
        Box::pin(self.answer(query.prompt, query.stream))
    }

    fn recipient(&self) -> String {
        "your own program".into()
    }

    fn notice(&self) -> Option<String> {
        self.local_only
            .then(|| format!("your code goes to {}, which `local_only` cannot check.", self.recipient()))
    }

    /// All that can be known of a program is what goes in and what comes out.
    fn quote<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Quote> {
        Box::pin(ready(Quote::new(&Billing::Unknown, Bound::of(prompt, self.reply_tokens), Cap::Fixed)))
    }

    fn check(&self) -> BoxFuture<'_, Result<String>> {
        Box::pin(ready(Ok("the program exists; it was not run".into())))
    }
}

fn check_runnable(program: &str, env: Environment) -> Result<()> {
    let here = Path::new(program);
    let found = if program.contains('/') {
        is_runnable(here)
    } else {
        let path = env("PATH").unwrap_or("/usr/bin:/bin".into());
        std::env::split_paths(&path).any(|folder| is_runnable(&folder.join(program)))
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::time::Duration;

    use tokio::io::AsyncReadExt;
    use tokio::sync::Notify;

    use super::*;
    use crate::config::variable;
    use crate::record::{Piece, Role};

    fn shell(script: &str) -> UserProgram {
        UserProgram::new(&shlex::try_join(["sh", "-c", script]).unwrap(), &Settings::for_tests(), &variable)
            .unwrap()
    }

    fn prompt(message: &str) -> Prompt {
        Prompt {
            role: Role::Skeptic,
            system: "Rules.".into(),
            messages: vec![message.into()],
            shared: 0,
            draw: 0,
            wants_variety: false,
        }
    }

    async fn ask(program: &UserProgram, message: &str) -> Result<Answer, SeatError> {
        program.answer(&prompt(message), &|_| {}).await.answer
    }

    async fn failure(program: &UserProgram) -> String {
        let error = ask(program, "").await.unwrap_err();
        assert!(!error.lasting);
        error.problem.cause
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
        let cause = failure(&shell("printf 'https://me:secret%02035d@host down' 0 >&2; exit 3")).await;
        assert!(cause.ends_with("\ndown"), "{cause}");
        assert!(failure(&shell("echo half; kill -9 $$")).await.contains("SIGKILL"));
        assert!(failure(&shell("true")).await.contains("empty"));
        assert!(failure(&shell("yes $(printf %01000d 0)")).await.contains("longer than"));
        for script in ["echo half; sleep 600", "exec >&-; sleep 600"] {
            let process = Process::new("sh", Some(Duration::from_millis(10)));
            assert!(failure(&UserProgram { process, ..shell(script) }).await.contains("stalled"));
        }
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
