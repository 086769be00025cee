//! Keeps keys and passwords out of all that is sent or stored.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use regex::{Captures, Regex};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::text::pattern;

const FILE_NAMES: &str = ".envrc .netrc .npmrc .pypirc .pgpass .git-credentials credentials credentials.json";
const FILE_STARTS: &str = ".env. .env- id_rsa id_dsa id_ecdsa id_ed25519";
const FILE_ENDS: &str = ".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore";
const NAME_WORDS: &str = "KEY KEYS APIKEY TOKEN TOKENS SECRET SECRETS PASSWORD PASSWD PASSPHRASE PAT AUTH \
    CREDENTIAL CREDENTIALS";

/// Masking anything shorter, or a plain word below the second length, would garble code.
pub const SHORTEST: usize = 8;
const SHORTEST_WORD: usize = 14;

/// The first group is a URL's password, and the second the inside of a private key.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = r"(?x)
        ://[A-Za-z0-9._%+-]*:([A-Za-z0-9._%+~!*=-]+)@
        | -----BEGIN\ [A-Z\ ]*PRIVATE\ KEY[A-Z\ ]*-----((?:[^-]|-[^-])*)
        | (?-u:\b)(?:
            (?:sk-|sk_live_|rk_live_|gsk_|xai-|glpat-|github_pat_|xox[abprs]-|pypi-AgE)[A-Za-z0-9_-]{20,}
            | (?:gh[pousr]_|hf_|npm_)[A-Za-z0-9]{30,}
            | AIza[A-Za-z0-9_-]{35}
            | (?:AKIA|ASIA)[A-Z0-9]{16}
            | eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}
        )";
    pattern(shapes)
});
static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9+/=]{20,}"));
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern("MASKED_[0-9a-f]{10}"));

/// Whether a file's name says that it holds keys or passwords. No seat is shown such a file.
pub fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    FILE_NAMES.split(' ').any(|whole| name == whole)
        || FILE_STARTS.split(' ').any(|start| name.starts_with(start))
        || FILE_ENDS.split(' ').any(|end| name.ends_with(end))
}

pub fn is_secret_variable(name: &str) -> bool {
    let upper = name.to_uppercase();
    let is_secret = upper.split('_').any(|word| NAME_WORDS.split_whitespace().any(|secret| secret == word))
        || ["PASSWORD", "_PASS", "TOKEN", "SECRET"].iter().any(|ending| upper.ends_with(ending));
    // Git's numbered settings, whose names say KEY, work only as a whole.
    is_secret && !name.starts_with("GIT_CONFIG_KEY_")
}

/// Whether text has been masked, and so is not as the user gave it.
pub fn is_masked(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

fn is_maskable(value: &str) -> bool {
    let is_word = value.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '_' | '-'));
    value.len() >= if is_word { SHORTEST_WORD } else { SHORTEST } && !is_masked(value)
}

/// A value always gets the same placeholder under the same salt, so a reply can be mapped back after a resume.
pub struct Secrets {
    salt: Vec<u8>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// Longest first, as one may hold another.
    values: Vec<String>,
    by_placeholder: HashMap<String, String>,
}

impl Secrets {
    pub fn new(salt: Vec<u8>) -> Self {
        Self { salt, known: Mutex::default() }
    }

    pub fn of_environment(salt: Vec<u8>) -> Self {
        let secrets = Self::new(salt);
        for (name, value) in std::env::vars_os() {
            secrets.learn_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    pub fn learn(&self, value: &str) {
        self.placeholder(value);
        let values = &mut self.known().values;
        values.push(value.to_owned());
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    }

    pub fn learn_variable(&self, name: &str, value: &str) {
        let value = value.trim();
        // A variable such as SSH_AUTH_SOCK only says where a secret is.
        let is_path = value.starts_with('/') && std::path::Path::new(value).exists();
        if is_secret_variable(name) && is_maskable(value) && !is_path {
            self.learn(value);
        }
    }

    /// In a .env file, a long random-looking value is a secret whatever its name.
    pub fn learn_env_file(&self, text: &str) {
        for (name, rest) in text.lines().filter_map(|line| line.split_once('=')) {
            let rest = rest.trim();
            let value = match rest.chars().next() {
                Some(quote @ ('"' | '\'')) => rest[1..].split(quote).next(),
                _ => rest.split_whitespace().next(),
            };
            let value = value.unwrap_or_default();
            let is_random = value.len() >= 16
                && value.contains(|c: char| c.is_ascii_digit())
                && !value.contains([' ', '/', '.', ':']);
            if is_random {
                self.learn(value);
            } else {
                self.learn_variable(name.split_whitespace().last().unwrap_or_default(), value);
            }
        }
    }

    pub fn mask(&self, text: &str) -> String {
        let present: Vec<_> =
            self.known().values.iter().filter(|value| text.contains(*value)).cloned().collect();
        let text = present
            .iter()
            .fold(Cow::from(text), |text, value| text.replace(value, &self.placeholder(value)).into());
        let mask_shape = |found: &Captures| match (&found[0], found.get(1), found.get(2)) {
            (url, Some(password), _) if is_maskable(password.as_str()) => {
                let user = &url[..url.len() - password.len() - 1];
                format!("{user}{}@", self.placeholder(password.as_str()))
            }
            (key, _, Some(_)) => {
                KEY_LINE.replace_all(key, |line: &Captures| self.placeholder(&line[0])).into()
            }
            // Names such as `sk-estimator-doc-link-label` have a key's shape, but not its digits or capitals.
            (key, None, _) if key.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()) => {
                self.placeholder(key)
            }
            (harmless, ..) => harmless.into(),
        };
        SHAPES.replace_all(&text, mask_shape).into()
    }

    /// `data` with every string in it masked.
    pub fn mask_all<T: Serialize + DeserializeOwned>(&self, data: T) -> T {
        let Ok(mut value) = serde_json::to_value(&data) else { return data };
        if self.mask_value(&mut value) { serde_json::from_value(value).unwrap_or(data) } else { data }
    }

    /// Puts back the values that `may_return` allows.
    pub fn restore(&self, text: &str, may_return: impl Fn(&str) -> bool) -> String {
        let mut decided = HashMap::new();
        let restore = |found: &Captures| {
            let decide = || {
                let value = self.known().by_placeholder.get(&found[0]).cloned();
                value.filter(|value| may_return(value)).unwrap_or_else(|| found[0].into())
            };
            decided.entry(found[0].to_owned()).or_insert_with(decide).clone()
        };
        PLACEHOLDER.replace_all(text, restore).into()
    }

    /// Returns whether anything changed.
    fn mask_value(&self, value: &mut Value) -> bool {
        let any = |changed, each: &mut Value| self.mask_value(each) | changed;
        match value {
            Value::String(text) => {
                let masked = self.mask(text);
                std::mem::replace(text, masked) != *text
            }
            Value::Array(items) => items.iter_mut().fold(false, any),
            Value::Object(fields) => fields.values_mut().fold(false, any),
            _ => false,
        }
    }

    fn placeholder(&self, value: &str) -> String {
        let hash = Sha256::new().chain_update(&self.salt).chain_update(value).finalize();
        let placeholder =
            hash[..5].iter().fold(String::from("MASKED_"), |text, byte| format!("{text}{byte:02x}"));
        self.known().by_placeholder.insert(placeholder.clone(), value.into());
        placeholder
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn secrets() -> Secrets {
        Secrets::new(b"salt".into())
    }

    #[test]
    fn keys_of_well_known_shapes_are_masked_and_come_back() {
        let tail = "aB3".repeat(12);
        let starts = ["sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "AIza", "xoxb-", "hf_", "gsk_"];
        let mut texts: Vec<_> = starts.iter().map(|start| format!("key = \"{start}{tail}\"")).collect();
        texts.push(format!("postgres://app:{tail}@db/main"));
        texts.push(format!("-----BEGIN RSA PRIVATE {}-----\r\n{tail}\r\n{tail}==\r\n-----END", "KEY"));
        for text in texts {
            let secrets = secrets();
            let masked = secrets.mask(&text);
            assert!(!masked.contains("aB3aB3"), "{masked}");
            assert_eq!(secrets.mask(&masked), masked);
            assert_eq!(secrets.restore(&masked, |_| true), text);
            assert_eq!(secrets.restore(&masked, |_| false), masked);
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let secrets = secrets();
        secrets.learn_env_file(
            "DB_PASSWORD=postgres\nAPP_ENV=development\nTOKEN_TTL=3600\nHOST=db-1.example.invalid",
        );
        let code = "sk-estimator-doc-link-label task-0123456789abcdefghijklm http://user:password@host postgres \
            development 3600 db-1.example.invalid";
        assert_eq!(secrets.mask(code), code);
    }

    #[test]
    fn env_files_are_read_as_people_write_them() {
        let secrets = secrets();
        secrets.learn_env_file("export db_password = \"two Words#1\" # mine\r\n\r\nA_KEY=hunter2hunter2 # old\nX='0a1b2c3d4e5f6a7b8c'");
        let masked = secrets.mask("two Words#1, hunter2hunter2, 0a1b2c3d4e5f6a7b8c");
        assert_eq!(PLACEHOLDER.replace_all(&masked, "*"), "*, *, *");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 128, ..Default::default() })]

        #[test]
        fn a_known_value_never_shows_and_always_comes_back(before in ".{0,30}", value in "[G-Z][ -~]{9,30}", after in ".{0,30}") {
            let secrets = secrets();
            secrets.learn_env_file(&format!("{before}={after}"));
            secrets.learn(&value);
            let text = format!("{before}{value}{after}");
            let masked = secrets.mask(&text);
            prop_assert!(!masked.contains(&value));
            prop_assert_eq!(secrets.restore(&masked, |_| true), text);
        }
    }
}
