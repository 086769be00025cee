//! Notices a dependency that would have to be fetched.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::runner::paths::file_name;
use crate::text::{self, pattern};

/// What says which package a dependency is, as opposed to how it is built.
const SOURCE_KEYS: [&str; 8] = ["version", "git", "rev", "branch", "tag", "package", "registry", "url"];

/// Whether `new` asks for a package, or a version of one, that `old` does not.
pub fn are_added(path: &str, old: &[u8], new: &[u8]) -> bool {
    let [old, new] = [old, new].map(|content| listed(path, content));
    !new.is_subset(&old)
}

fn listed(path: &str, content: &[u8]) -> BTreeSet<String> {
    let text = || text::decode(content);
    let matches = |source: &str, text: &str| -> Vec<String> {
        pattern(source).find_iter(text).map(|it| it.as_str().to_owned()).collect()
    };
    let mut found = Vec::new();
    match file_name(path) {
        "Cargo.toml" | "pyproject.toml" | "Pipfile" => {
            collect(&toml::from_str(&text()).unwrap_or_default(), &mut found)
        }
        "composer.json" => {
            let manifest: Value = serde_json::from_str(&text()).unwrap_or_default();
            ["require", "require-dev"].iter().for_each(|key| entries(&manifest[key], &mut found));
        }
        name if name.ends_with(".gemspec") => found = matches(r"(?m)\.add_\w*dependency\b.*", &text()),
        name if name.ends_with(".csproj") => found = matches(r"<PackageReference\b[^>]*", &text()),
        "package.json" => collect(&serde_json::from_str(&text()).unwrap_or_default(), &mut found),
        "go.mod" => found = matches(r"[\w.-]+\.\w+/\S+ v\S+", &text()),
        "pom.xml" => found = matches(r"(?s)<dependency>.*?</dependency>|<[\w.-]+\.version>[^<]*", &text()),
        "build.gradle" | "build.gradle.kts" => found = matches(r"[\w.-]+:[\w.-]+:[\w.${}+-]+", &text()),
        "CMakeLists.txt" => found = matches(r"(?i)(?:find_package|FetchContent_Declare)\s*\([^)]*", &text()),
        "Gemfile" => found = matches(r"(?m)^\s*gem .*", &text()),
        "setup.py" => {
            let lists = matches(r#"_requires?\s*=\s*[\[{](?:"[^"]*"|'[^']*'|[^\]"'])*"#, &text()).concat();
            found = matches(r#""[^"]*"|'[^']*'"#, &lists);
        }
        "setup.cfg" => {
            let lists = matches(r"(?m)_requires?\s*=.*(?:\n[ \t].*)*", &text()).join("\n");
            found = matches(r"(?m)(?:=|^)[ \t]+\w.*", &lists);
        }
        name if name.ends_with(".txt")
            && (path.contains("requirements") || name.starts_with("constraints")) =>
        {
            found = matches(r"(?m)^[^#\s][^#\n]*", &text());
        }
        _ => {}
    }
    found.iter().map(|entry| entry.trim_start_matches('=').split_whitespace().collect()).collect()
}

/// Finds the tables of dependencies. Both parsers bound the depth.
fn collect(value: &Value, found: &mut Vec<String>) {
    for (key, value) in value.as_object().into_iter().flatten() {
        let key = key.to_ascii_lowercase();
        if key.ends_with("dependencies")
            || ["dependency-groups", "requires", "crates-io", "dev-packages"].contains(&&*key)
        {
            entries(value, found);
        } else {
            collect(value, found);
        }
    }
}

fn entries(list: &Value, found: &mut Vec<String>) {
    found.extend(list.as_array().into_iter().flatten().map(Value::to_string));
    for (name, entry) in list.as_object().into_iter().flatten() {
        match entry {
            Value::Array(_) => entries(entry, found),
            Value::Object(keys) if keys.contains_key("path") => {}
            Value::Object(keys) => {
                let source: String =
                    SOURCE_KEYS.iter().filter_map(|key| keys.get(*key)).map(Value::to_string).collect();
                found.push(format!("{name}{source}"));
            }
            _ => found.push(format!("{name}{entry}")),
        }
    }
}
