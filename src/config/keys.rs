//! The names of the settings, what they hold, and who may set them.

pub struct Key {
    pub name: &'static str,
    pub kind: Kind,
    pub example: &'static str,
    pub repo: Repo,
    /// Whether `RDEBATE_` and the name in capitals sets it.
    pub in_environment: bool,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    List,
    Seconds,
    Dollars,
    Count,
    Switch,
    Level,
}

/// What a repo's own file may do with a key. Cloning a repo is not trusting it.
#[derive(Clone, Copy, PartialEq)]
pub enum Repo {
    Sets,
    Lowers,
    Never,
}

pub const KEYS: &[Key] = {
    use Kind::*;
    use Repo::*;
    const fn key(name: &'static str, kind: Kind, example: &'static str, repo: Repo, env: bool) -> Key {
        Key { name, kind, example, repo, in_environment: env }
    }
    &[
        key("test", Text, r#""make check""#, Sets, true),
        key("failing", List, r#"["test_empty_input"]"#, Sets, false),
        key("test_timeout", Seconds, "120", Lowers, true),
        key("allow_edit", List, r#"["tests/snapshots/**"]"#, Never, false),
        key("sandbox", Level, r#""on""#, Lowers, true),
        key("wrapper", Text, r#""./in-container""#, Never, false),
        key("pass_env", List, r#"["TEST_DB_PASSWORD"]"#, Never, false),
        key("trial_memory", Count, "4096", Lowers, true),
        key("seats", List, r#"["ollama:qwen3:8b", "search"]"#, Never, true),
        key("judge", Text, r#""ollama:qwen3:8b""#, Never, true),
        key("protocol", Text, r#""duel""#, Sets, true),
        key("rounds", Count, "3", Lowers, true),
        key("step", Switch, "true", Never, false),
        key("seed", Count, "7", Never, true),
        key("budget", Dollars, "2.5", Lowers, true),
        key("max_tokens", Count, "200000", Lowers, true),
        key("time_limit", Seconds, "600", Lowers, true),
        key("search_time", Seconds, "20", Lowers, true),
        key("theme", Text, r#""light""#, Never, true),
    ]
};

/// The keys that start tables, which only the user's own file may hold.
pub const HEADINGS: &[&str] = &["price"];

pub fn find(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.name == name)
}

impl Kind {
    /// Completes "must be …".
    pub fn described(self) -> &'static str {
        match self {
            Self::Text => "text in quotes",
            Self::List => "a list of strings",
            Self::Seconds => "a number of seconds",
            Self::Dollars => "a number of dollars, with no $",
            Self::Count => "a whole number that is not negative or huge",
            Self::Switch => "true or false",
            Self::Level => r#""on", "net" or "off""#,
        }
    }
}
