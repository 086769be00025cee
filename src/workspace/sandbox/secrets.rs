//! What a trial does not get to see.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use nix::unistd::{User, geteuid};

use crate::runner::listed;
use crate::secrets::is_secret_variable;

/// A variable with one of these among the words of its name may lead to a secret, and is withheld too.
const WITHHELD_WORDS: &str = "COOKIE ASKPASS ANTHROPIC OPENAI GEMINI CLAUDE CLAUDECODE CODEX DBUS";

/// These would point git in the tests at the user's own repo. Git sets them for hooks.
const REPO_VARIABLES: &str = "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX";

/// Shell start-up files are here because that is where people export their keys.
const IN_HOME: &str = ".ssh .gnupg .aws .azure .kube .docker .oci .netrc .pgpass .my.cnf .git-credentials .npmrc \
    .pypirc .env .vault-token .password-store .terraform.d .pki .mozilla .claude .claude.json .codex .gemini .ollama \
    .copilot .config/opencode .local/share/opencode \
    .cargo/credentials .cargo/credentials.toml .gem/credentials .cache/huggingface/token .local/share/keyrings \
    .config/anthropic .config/gcloud .config/gh .config/git/credentials .config/github-copilot .config/op \
    .config/io.datasette.llm .config/rclone .config/google-chrome .config/chromium .config/fish .local/share/fish \
    .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .python_history \
    Library/Keychains Library/Cookies";

const IN_SYSTEM: &str =
    "/etc/shadow /etc/gshadow /etc/ssh /etc/ssl/private /run/secrets /run/credentials /run/user";

/// The user's environment, less what looks like a secret and is not named in `passed`.
/// The variables that a trial gets, and the names of those that are withheld.
pub fn environment(passed: &[String]) -> (Vec<(OsString, OsString)>, Vec<String>) {
    let is_withheld = |name: &str| {
        let is_secret = is_secret_variable(name)
            || name.to_uppercase().split('_').any(|word| listed(WITHHELD_WORDS, word));
        (is_secret || listed(REPO_VARIABLES, name)) && !passed.iter().any(|each| each == name)
    };
    let (withheld, kept): (Vec<_>, _) =
        std::env::vars_os().partition(|(name, _)| is_withheld(&name.to_string_lossy()));
    (kept, withheld.into_iter().filter_map(|(name, _)| name.into_string().ok()).collect())
}

/// The secret paths that exist, and `own`, each with its links resolved.
pub fn hidden_paths(own: &[&Path]) -> Vec<PathBuf> {
    let account = User::from_uid(geteuid()).ok().flatten().map(|user| user.dir);
    let homes = std::env::home_dir().into_iter().chain(account);
    let in_homes = homes.flat_map(|home| IN_HOME.split_whitespace().map(move |name| home.join(name)));
    let all = in_homes.chain(IN_SYSTEM.split(' ').map(PathBuf::from)).chain(own.iter().map(PathBuf::from));
    let mut paths: Vec<_> = all.filter_map(|path| path.canonicalize().ok()).collect();
    paths.retain(|path| path.is_dir() || path.is_file());
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
