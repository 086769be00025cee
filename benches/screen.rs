//! How quickly the screen answers, measured from outside through a pseudo-terminal. Linux only.
//!
//! `cargo bench --bench screen`, with `starts` or `keys` after it for one half. The seats are this program,
//! printing filler at a set rate.

use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use test_support::fake_agent::FakeAgent;
use test_support::pty::{Background, Pty};
use test_support::world::{World, binary, closing, write};

const SIZE: (u16, u16) = (200, 50);
const STARTS: usize = 30;
const KEYS: usize = 400;
const TOKEN_BYTES: usize = 4;
const TOKEN_GAP: Duration = Duration::from_millis(2);
const TESTS: (&str, &str) = ("tests/run.sh", "echo 1..1; echo not ok 1 - bug; exit 1\n");

fn main() {
    let has = |word: &str| std::env::args().any(|argument| argument == word);
    if has("seat") {
        return speak();
    }
    if has("--bench") && !has("keys") {
        println!("first frame, {STARTS} starts      median       most     memory");
        first_output();
        [10, 50_000].into_iter().for_each(first_frame);
    }
    if has("--bench") && !has("starts") {
        println!("key to frame, {KEYS} keys      median        p99     memory   CPU a frame");
        echo();
        [100_000, 1_000_000].into_iter().for_each(under_load);
        idle();
    }
}

/// 500 tokens a second of Markdown and code, until it is ended.
fn speak() {
    if std::env::var("RDEBATE_ROLE").is_ok_and(|role| role != "proposer") {
        return print!("{}", closing(serde_json::json!({ "move": "no_objection" })));
    }
    let (mut out, mut due) = (std::io::stdout(), Instant::now());
    for n in 0.. {
        let text = format!(
            "Step {n}: the **guard** in `parse` misses input that is only spaces, so the header row is lost.\n\n\
             - read the caller\n- try an empty line\n\n\
             ```python\ndef parse_{n}(text):\n    if not text.strip():  # blank\n        return [{n}, \"row\"]\n```\n\n"
        );
        for token in text.as_bytes().chunks(TOKEN_BYTES) {
            due += TOKEN_GAP;
            sleep(due.saturating_duration_since(Instant::now()));
            if out.write_all(token).and_then(|()| out.flush()).is_err() {
                return;
            }
        }
    }
}

fn report(name: &str, mut times: Vec<Duration>, rest: &str) {
    times.sort();
    let millis = |index: usize| times[index].as_secs_f64() * 1000.0;
    let (median, high) = (millis(times.len() / 2), millis((times.len() * 99).div_ceil(100) - 1));
    println!("  {name:24} {median:6.1} ms  {high:6.1} ms  {rest}");
}

/// The peak so far, in MB.
fn memory(pty: &Pty) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", pty.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

fn thread_time(task: &std::path::Path) -> Duration {
    let stat = std::fs::read_to_string(task.join("schedstat")).unwrap_or_default();
    Duration::from_nanos(stat.split(' ').next().and_then(|nanos| nanos.parse().ok()).unwrap_or(0))
}

/// The floor under any first frame: a process that prints one word.
fn first_output() {
    let world = World::new(&[TESTS]).with_default_settings();
    let start = |_| {
        let began = Instant::now();
        let pty = Pty::start(world.command("echo").arg("word"), SIZE, Background::Dark);
        pty.until("a word", |seen| !seen.bytes.is_empty()).at - began
    };
    report("baseline: echo", (0..STARTS).map(start).collect(), "");
}

fn first_frame(files: usize) {
    let world = World::new(&[TESTS]).with_default_settings();
    (0..files).for_each(|n| world.write(&format!("src/{}/{n}.py", n / 100), format!("value = {n}\n")));
    world.commit();
    let mut peak = 0.0_f64;
    let start = |_| {
        let began = Instant::now();
        let mut pty =
            Pty::start(world.command(binary()).args(["--test", "sh tests/run.sh"]), SIZE, Background::Dark);
        let time = pty.until("a frame", |seen| seen.frames > 0).at - began;
        peak = peak.max(memory(&pty));
        pty.sees("A new debate").send("\x03");
        pty.exit_status();
        time
    };
    let times = (0..STARTS).map(start).collect();
    report(&format!("{files} files"), times, &format!("{peak:6.1} MB"));
}

/// The floor under any key: a program that sends it straight back.
fn echo() {
    let world = World::new(&[TESTS]).with_default_settings();
    let pty = Pty::start(
        world.command("sh").args(["-c", "stty raw -echo; echo ready; exec cat"]),
        SIZE,
        Background::Dark,
    );
    pty.sees("ready");
    let key = |_| {
        sleep(Duration::from_millis(5));
        let (before, sent) = (pty.seen().bytes.len(), Instant::now());
        pty.send("x").until("the echo", |seen| seen.bytes.len() > before).at - sent
    };
    report("baseline: cat", (0..KEYS).map(key).collect(), "");
}

/// Each key opens or closes the help over four streaming seats, an agent that edits its copy, and a trial that prints `lines` in 20 s.
fn under_load(lines: usize) {
    let mut world = World::new(&[TESTS, ("code.sh", "")]).with_default_settings();
    let attack = format!(
        "for _ in $(seq 200); do seq -f 'test case %g ... ok' {}; sleep 0.1; done; echo all printed; sleep 600",
        lines / 200
    );
    write(&world.dir.join("attack"), attack);
    world.set_env("EDITOR", &format!("cp {}", world.dir.join("attack").display()));
    let seat = format!("cmd:{} seat", std::env::current_exe().unwrap().display());
    let mut command = world.command(binary());
    let commands = ["date >>code.sh; sleep 0.4"; 99];
    let agent = FakeAgent::default().step("proposer", "", &commands, "").seat(&world, "agent");
    command.args(["--test", "sh tests/run.sh", "--test-timeout", "600"]).args(["--seat", &seat].repeat(4));
    command.args(["--seat", &agent]);
    let mut pty = Pty::start(&command, SIZE, Background::Dark);
    pty.sees("# blank").sees("is editing its copy").press("w", "test case");

    let screen_thread = std::path::PathBuf::from(format!("/proc/{0}/task/{0}", pty.id()));
    let (frames, time) = (pty.seen().frames, thread_time(&screen_thread));
    let key = |index: usize| {
        sleep(Duration::from_millis(fastrand::u64(20..50)));
        let sent = Instant::now();
        pty.send("?")
            .until("the help", |seen| seen.text().contains("esc close") == index.is_multiple_of(2))
            .at
            - sent
    };
    let times = (0..KEYS).map(key).collect();
    let each = (thread_time(&screen_thread) - time) / (pty.seen().frames - frames) as u32;
    pty.sees("all printed");
    report(
        &format!("{lines} lines"),
        times,
        &format!("{:6.1} MB  {:6.2} ms", memory(&pty), each.as_secs_f64() * 1000.0),
    );
    pty.press("q", "Quit?").send("y");
    pty.exit_status();
}

fn idle() {
    let world = World::new(&[TESTS]).with_default_settings();
    let mut pty = Pty::start(
        world.command(binary()).args(["--test", "sh tests/run.sh", "--rounds", "0"]),
        SIZE,
        Background::Dark,
    );
    pty.sees("UNFIXED").rest(Duration::from_secs(1));
    let threads: Vec<_> = std::fs::read_dir(format!("/proc/{}/task", pty.id())).unwrap().flatten().collect();
    let times = || threads.iter().map(|task| thread_time(&task.path())).collect::<Vec<_>>();
    let before = times();
    sleep(Duration::from_secs(5));
    let used: Duration =
        times().into_iter().zip(before).map(|(after, before)| after.saturating_sub(before)).sum();
    println!("\nidle for 5 s: {:.2} ms of CPU in all threads", used.as_secs_f64() * 1000.0);
    pty.send("q");
    pty.exit_status();
}
