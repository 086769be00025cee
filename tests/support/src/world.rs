//! A throwaway home and repo, and scripted seats.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::run::Run;

/// The path of the rdebate under test.
pub fn binary() -> &'static str {
    static BINARY: LazyLock<String> = LazyLock::new(|| {
        std::env::var("CARGO_BIN_EXE_rdebate").unwrap_or_else(|_| {
            // Started without cargo, as in a debugger, a test finds the program above its own `deps` folder.
            let this_test = std::env::current_exe().unwrap();
            this_test.parent().unwrap().with_file_name("rdebate").display().to_string()
        })
    });
    &BINARY
}

pub struct World {
    pub dir: PathBuf,
    pub home: PathBuf,
    pub repo: PathBuf,
    /// The whole environment of everything that a test starts.
    pub env: Vec<(String, String)>,
    _keep: TempDir,
}

/// Starts with a virtual environment, the active one or else a bare one, and with this build's toolchain. A version
/// manager's stand-in, and the start-up hooks of a machine's own packages, can take ten times as long as a trial.
pub static PATH: LazyLock<String> = LazyLock::new(|| {
    let script = "import sys, venv\n\
                  if sys.prefix == sys.base_prefix: venv.create(sys.argv[1], symlinks=True); print(sys.argv[1])\n\
                  else: print(sys.prefix)";
    let bare = Path::new(binary()).with_file_name("test-python");
    let run = Run::from(Command::new("python3").args(["-c", script]).arg(bare).output().expect("no python3"));
    assert_eq!(run.code, 0, "{}", run.stderr);
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    format!("{}/bin:{toolchain}:{}", run.stdout.trim(), std::env::var("PATH").unwrap())
});

/// These keep tests short: the least number of repeats, and lighter builds of small crates.
/// tests/cli/verdicts/flaky.rs tests the further repeats.
const SAVINGS: [(&str, &str); 3] =
    [("RDEBATE_REPEAT_TIME", "0.001"), ("CARGO_PROFILE_DEV_DEBUG", "0"), ("CARGO_INCREMENTAL", "0")];

impl World {
    /// A repo with `files` in one commit.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with_init(&[], files)
    }

    /// The same, with `flags` for `git init`.
    pub fn with_init(flags: &[&str], files: &[(&str, &str)]) -> Self {
        let keep = tempfile::Builder::new().prefix("rdebate-test-").tempdir().unwrap();
        let dir = keep.path().canonicalize().unwrap();
        let (home, repo) = (dir.join("home"), dir.join("repo"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&repo).unwrap();
        let real_home = std::env::var("HOME").unwrap_or_default();
        let inherited =
            |name: &str, default: &str| std::env::var(name).unwrap_or(format!("{real_home}/{default}"));
        let env = [
            ("PATH", PATH.clone()),
            ("HOME", home.display().to_string()),
            ("RUSTUP_HOME", inherited("RUSTUP_HOME", ".rustup")),
            ("RDEBATE_DISCOVER", "off".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value)).into();
        let mut world = Self { dir, home, repo, env, _keep: keep };
        for (name, value) in SAVINGS {
            world.set_env(name, value);
        }
        let settings = "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n";
        write(&world.home.join(".gitconfig"), settings);
        world.git(&[&["init", "-q", "-b", "main"], flags].concat());
        for (path, content) in files {
            world.write(path, content);
        }
        world.commit();
        world
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    /// Takes the tests' savings away again, since a benchmark must measure what a user gets.
    pub fn with_default_settings(mut self) -> Self {
        self.env.retain(|(name, _)| SAVINGS.iter().all(|(saving, _)| saving != name));
        self
    }

    /// A winner's mutants take up to eight trials, within a share of the search's time.
    pub fn without_mutants(mut self) -> Self {
        self.set_env("RDEBATE_SEARCH_TIME", "0.001");
        self
    }

    /// For the many debates whose subject is the order of turns or the figures. Their trials start sooner.
    pub fn unconfined(mut self) -> Self {
        self.set_env("RDEBATE_SANDBOX", "off");
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        write(&self.repo.join(path), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.repo.join(path)).unwrap()
    }

    /// Writes the user's configuration file.
    pub fn configure(&self, toml: &str) {
        let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        write(&self.home.join(folder).join("rdebate/config.toml"), toml);
    }

    /// Where rdebate keeps what it stores.
    pub fn data(&self) -> PathBuf {
        let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
        self.home.join(folder).join("rdebate")
    }

    pub fn cache(&self) -> PathBuf {
        self.home.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }).join("rdebate")
    }

    /// Puts a shell script on the world's PATH.
    pub fn install(&mut self, name: &str, script: &str) {
        let folder = self.dir.join("bin");
        write(&folder.join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(folder.join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        self.set_env("PATH", &format!("{}:{}", folder.display(), *PATH));
    }

    /// Leaves only the world's own programs, Python and a few tools on the PATH, and so none of this machine's agents.
    pub fn with_bare_path(mut self) -> Self {
        let python = PATH.split(':').next().unwrap();
        let tools = self.dir.join("tools");
        fs::create_dir_all(&tools).unwrap();
        for name in "sh git cat dirname sed env sleep ls mkdir mv grep tr".split(' ') {
            let found =
                PATH.split(':').map(|folder| Path::new(folder).join(name)).find(|path| path.is_file());
            std::os::unix::fs::symlink(found.unwrap(), tools.join(name)).unwrap();
        }
        self.set_env("PATH", &format!("{}/bin:{python}:{}", self.dir.display(), tools.display()));
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.repo);
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let run = Run::from(self.command("git").args(args).output().unwrap());
        assert_eq!(run.code, 0, "git {args:?}: {}", run.stderr);
        run.stdout
    }

    pub fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Work"]);
    }

    pub fn rdebate(&self, args: &[&str]) -> Run {
        self.command(binary()).args(args).output().unwrap().into()
    }

    /// A `cmd:` seat that gives these replies in order for each role, and repeats a role's last one.
    /// With none for a role it has no objection.
    pub fn seat(&self, name: &str, replies: &[(&str, &str)]) -> String {
        let folder = self.dir.join(name);
        write(&folder.join("seat.sh"), SCRIPTED_SEAT);
        for (index, (role, reply)) in replies.iter().enumerate() {
            let number = replies[..=index].iter().filter(|(other, _)| other == role).count();
            write(&folder.join(format!("{role}.{number}.reply")), reply);
        }
        format!("cmd:sh {}", folder.join("seat.sh").display())
    }

    fn journals(&self) -> impl Iterator<Item = PathBuf> {
        let all = walkdir::WalkDir::new(&self.home).into_iter().flatten().map(walkdir::DirEntry::into_path);
        all.filter(|path| path.ends_with("journal.jsonl"))
    }

    /// The journal of the debate with this `id`.
    pub fn journal(&self, id: &Value) -> PathBuf {
        self.journals().find(|path| path.parent().unwrap().ends_with(id.as_str().unwrap())).unwrap()
    }

    /// The text of every journal, and of the trace beside it.
    pub fn stored(&self) -> String {
        let files = self.journals().flat_map(|journal| [journal.with_file_name("trace.log"), journal]);
        files.flat_map(fs::read_to_string).collect()
    }

    /// The prompts that a scripted seat has had in a role, in order.
    pub fn prompts(&self, name: &str, role: &str) -> Vec<String> {
        let read = |n| fs::read_to_string(self.dir.join(name).join(format!("{role}.{n}.prompt"))).ok();
        (1..).map_while(read).collect()
    }
}

const SCRIPTED_SEAT: &str = r#"cd "$(dirname "$0")"
n=1
until mkdir "$RDEBATE_ROLE.$n.taken" 2>/dev/null; do n=$((n + 1)); done
cat >"$RDEBATE_ROLE.$n.prompt"
while [ $n -gt 0 ] && [ ! -f "$RDEBATE_ROLE.$n.reply" ]; do n=$((n - 1)); done
cat "$RDEBATE_ROLE.$n.reply" 2>/dev/null || printf '```json\n{"move": "no_objection"}\n```\n'
"#;

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// One edit of a reply.
pub fn edit(path: &str, search: &str, replace: &str) -> String {
    format!("{path}\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n")
}

/// The block that closes a reply.
pub fn closing(json: Value) -> String {
    format!("```json\n{json}\n```\n")
}
