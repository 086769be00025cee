//! The names of the settings, what they hold, and who may set them.

pub struct Key {
    pub name: &'static str,
    pub kind: ValueKind,
    pub example: &'static str,
    pub repo: RepoAccess,
    /// Whether `RDEBATE_` and the name in capitals sets it.
    pub in_environment: bool,
    pub meaning: &'static str,
    pub default: &'static str,
}

#[derive(Clone, Copy)]
pub enum ValueKind {
    Text,
    List,
    Ports,
    Seconds,
    Dollars,
    Count,
    Switch,
    Level,
}

/// What a repo's own file may do with a key. Cloning a repo is not trusting it.
#[derive(Clone, Copy, PartialEq)]
pub enum RepoAccess {
    Sets,
    Lowers,
    Never,
}

pub const KEYS: &[Key] = {
    use RepoAccess::*;
    use ValueKind::*;
    const fn key(
        name: &'static str,
        kind: ValueKind,
        example: &'static str,
        repo: RepoAccess,
        env: bool,
    ) -> Key {
        Key { name, kind, example, repo, in_environment: env, meaning: "", default: "" }
    }
    &[
        key("test", Text, r#""make check""#, Sets, true).says("The test command", "detected"),
        key("failing", List, r#"["test_empty_input"]"#, Sets, false)
            .says("The tests that must come to pass, a list", "all that fail"),
        key("setup", Text, r#""npm run build""#, Sets, true)
            .says("A command that runs in each tree before its tests, from the repo's root", "none"),
        key("test_timeout", Seconds, "120", Lowers, true).says("Seconds for one trial", "from the baseline"),
        key("repeat_time", Seconds, "5", Never, true)
            .says("Seconds for more repeats of a test, to rule out chance", "1"),
        key("allow_edit", List, r#"["tests/snapshots/**"]"#, Never, false)
            .says("Globs of tests and runner settings that a patch may edit", "none"),
        key("sandbox", Level, r#""on""#, Lowers, true)
            .says(r#""on", "net" (confined, with the network) or "off""#, r#""on""#),
        key("services", Ports, "[5432]", Never, true)
            .says("Ports on this machine's loopback that trials may reach, a list", "none"),
        key("trial_jobs", Count, "4", Lowers, true)
            .says("How many trials run at once", "one for each core; 1 if they can reach your servers"),
        key("wrapper", Text, r#""./in-container""#, Never, false)
            .says("Your container command, which replaces the sandbox", "none"),
        key("pass_env", List, r#"["TEST_DB_PASSWORD"]"#, Never, false)
            .says("Variables that trials get although their names look like secrets", "none"),
        key("trial_memory", Count, "4096", Lowers, true).says("MiB for one trial, at least 16", "8192"),
        key("seats", List, r#"["ollama:qwen3:8b", "search"]"#, Never, true)
            .says("Up to five seats, a list", "discovered"),
        key("judge", Text, r#""ollama:qwen3:8b""#, Never, true)
            .says("A seat that only judges", "one of seats"),
        key("judges", List, r#"["ollama:gemma3:12b"]"#, Never, true)
            .says("Up to two more seats that only judge, a list", "none"),
        key("judge_votes", Count, "4", Lowers, true)
            .says("How often each judge compares two patches, half in each order: 2, 4, 6, 8 or 10", "2"),
        key("ratings", Switch, "false", Never, true)
            .says("Whether results are rated, and ratings choose and weigh the seats", "true"),
        key("notes", Switch, "false", Never, true)
            .says("Whether your rulings and accepted fixes are noted, and told to seats", "true"),
        key("discover", Switch, "false", Never, true)
            .says("Whether to look for models when no seat is named", "true"),
        key("local_only", Switch, "true", Lowers, true)
            .says("Whether to refuse every server but loopback", "false"),
        key("seat_timeout", Seconds, "120", Never, true)
            .says("Seconds that a seat may stay silent", "600 for a vendor's API, else 1800"),
        key("protocol", Text, r#""duel""#, Sets, true).says("The order of turns", r#""duel""#),
        key("rounds", Count, "3", Lowers, true)
            .says("The most rounds, from 0 to 1000", "3; 4 for turns and 5 for solo"),
        key("step", Switch, "true", Never, false).says("Whether the screen waits before each turn", "false"),
        key("seed", Count, "7", Never, true).says("A whole number below 2^53", "random"),
        key("budget", Dollars, "2.5", Lowers, true).says("US dollars for the whole debate", "1"),
        key("max_tokens", Count, "200000", Lowers, true)
            .says("Tokens for the whole debate, in and out", "a million, for plans and programs"),
        key("time_limit", Seconds, "600", Lowers, true).says("Seconds for the whole debate", "none"),
        key("search_time", Seconds, "20", Lowers, true).says("Seconds for one turn of search", "20"),
        key("theme", Text, r#""light""#, Never, true).says("The screen's theme", "built in"),
    ]
};

/// The keys that start tables, which only the user's own file may hold.
pub const HEADINGS: &[&str] = &["seat", "role", "route", "price"];

pub fn find(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.name == name)
}

impl Key {
    const fn says(self, meaning: &'static str, default: &'static str) -> Self {
        Self { meaning, default, ..self }
    }
}

impl ValueKind {
    /// Completes "must be …".
    pub fn described(self) -> &'static str {
        match self {
            Self::Text => "text in quotes",
            Self::List => "a list of strings",
            Self::Ports => "a list of port numbers",
            Self::Seconds => "a number of seconds",
            Self::Dollars => "a number of dollars, with no $",
            Self::Count => "a whole number that is not negative or huge",
            Self::Switch => "true or false",
            Self::Level => r#""on", "net" or "off""#,
        }
    }
}
