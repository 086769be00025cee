//! The shape of the source: imports go one way, a type's name is its own, and some things have one home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Top first, as in docs/architecture.md.
const LAYERS: &str = "cli tui mcp training bench tasks report protocol engine rules seat reply prompt suspects behaviour \
    store trial tamper workspace runner repo patch syntax record config secrets logging text problem limits fuzz";

/// Words that only one module or file may use.
const HOMES: [(&str, &str); 8] = [
    ("ratatui::", "tui"),
    ("crossterm::", "tui"),
    ("reqwest::", "seat"),
    ("git2::", "repo"),
    ("from_utf8_lossy", "text"),
    ("to_str_lossy", "text"),
    ("encoding_rs::", "text"),
    ("tree_sitter_", "syntax"),
];

/// The rules are pure.
const NOT_IN_RULES: [&str; 5] = ["tokio", "async ", "std::fs", "std::process", "std::env"];

struct Source {
    /// As in `seat::model::chat`.
    module: String,
    /// Without the tests at its end.
    text: String,
}

impl Source {
    fn layer(&self) -> &str {
        self.module.split("::").next().unwrap()
    }

    /// The whole paths that it names through `crate`, `super` or `self`, or through a module that it declares.
    /// A `pub use` only passes a name on, so it is given apart.
    fn paths(&self, passed_on: bool) -> Vec<String> {
        let statement = Regex::new(r"(?m)^\s*(pub(?:\(\w+\))? )?use ([^;]+);").unwrap();
        let mut paths = Vec::new();
        for found in statement.captures_iter(&self.text).filter(|found| found.get(1).is_some() == passed_on) {
            expand("", &found[2].split_whitespace().collect::<Vec<_>>().join(" "), &mut paths);
        }
        if !passed_on {
            let code = statement.replace_all(&self.text, "");
            let code: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            let inline = Regex::new(r"(?:^|[^\w:.])((?:\w+::)+\w+)").unwrap();
            paths.extend(inline.captures_iter(&code.join("\n")).map(|found| found[1].to_owned()));
        }
        paths.iter().filter_map(|path| self.absolute(path)).collect()
    }

    fn absolute(&self, path: &str) -> Option<String> {
        let (first, _) = path.split_once("::")?;
        let is_own = self.text.contains(&format!("mod {first};"));
        let mut steps: Vec<_> = self.module.split("::").collect();
        for step in path.split("::") {
            match step {
                _ if !is_own && !["crate", "super", "self"].contains(&first) => return None,
                "crate" => steps.clear(),
                "super" => _ = steps.pop(),
                "self" => {}
                name => steps.push(name),
            }
        }
        Some(steps.join("::"))
    }
}

/// Spells out `a::{b, c::{d, e as f}}`.
fn expand(prefix: &str, tree: &str, paths: &mut Vec<String>) {
    let Some((head, rest)) = tree.split_once('{') else {
        paths.extend(tree.split_whitespace().next().map(|name| format!("{prefix}{name}")));
        return;
    };
    let mut depth = 0;
    let items = rest.trim_end().strip_suffix('}').unwrap_or(rest).split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    items.for_each(|item| expand(&format!("{prefix}{}", head.trim()), item, paths));
}

/// Every file of the library but its root and its tests.
fn sources() -> Vec<Source> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let tests = Regex::new(r"(?m)^#\[(cfg\(test\)\]\nmod \w+ \{|test\])").unwrap();
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&top).into_iter().flatten() {
        let path = entry.path().strip_prefix(&top).unwrap().to_str().unwrap();
        let Some(module) = path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")) else { continue };
        if !["lib", "main"].contains(&module) && module.split('/').all(|name| name != "tests") {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            let text = tests.split(&text).next().unwrap().to_owned();
            sources.push(Source { module: module.replace('/', "::"), text });
        }
    }
    assert!(sources.len() > 100, "the sources were not found");
    sources
}

/// The file that defines what `path` names, through any `pub use`.
fn home<'a>(path: &str, sources: &'a [Source]) -> Option<&'a Source> {
    let holds = |source: &&Source| format!("{path}::").starts_with(&format!("{}::", source.module));
    let nearest = sources.iter().filter(holds).max_by_key(|source| source.module.len())?;
    let Some(name) = path[nearest.module.len()..].split("::").nth(1) else { return Some(nearest) };
    let definition =
        Regex::new(&format!(r"(struct|enum|trait|type|fn|const|static) {}\b", regex::escape(name)));
    let defines = |source: &&Source| definition.as_ref().unwrap().is_match(&source.text);
    let passed_on = nearest.paths(true).into_iter().find_map(|other| match other.rsplit_once("::")? {
        (module, "*") => home(module, sources).filter(defines),
        (_, last) if last == name => home(&other, sources),
        _ => None,
    });
    passed_on.or(Some(nearest))
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let depth = |module: &str| LAYERS.split_whitespace().position(|layer| layer == module);
    let mut seen = 0;
    for source in sources() {
        let own = depth(source.layer()).unwrap_or_else(|| panic!("{} has no layer", source.module));
        for path in [source.paths(false), source.paths(true)].concat() {
            let other = depth(path.split("::").next().unwrap());
            assert!(other.is_none_or(|other| other >= own), "{} imports {path}", source.module);
            seen += usize::from(other.is_some_and(|other| other > own));
        }
    }
    assert!(seen > 500, "the pattern no longer finds the imports");
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let mut imports = BTreeMap::<&str, BTreeSet<&str>>::new();
    for source in &sources {
        let own: BTreeSet<_> =
            source.paths(false).into_iter().filter(|path| path.starts_with(source.layer())).collect();
        let homes = own.iter().filter_map(|path| home(path, &sources)).map(|home| &*home.module);
        imports.insert(&source.module, homes.filter(|home| *home != source.module).collect());
    }
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 200, "the imports were not found");
    // A file that imports nothing, or that nothing imports, is in no circle. What remains in the end is in one.
    loop {
        let before = imports.clone();
        imports.retain(|file, own| !own.is_empty() && before.values().any(|others| others.contains(file)));
        imports.values_mut().for_each(|own| own.retain(|other| before.contains_key(other)));
        if imports == before {
            break;
        }
    }
    let lines: Vec<_> = imports.iter().map(|(file, own)| format!("{file} imports {own:?}")).collect();
    assert!(lines.is_empty(), "\n{}", lines.join("\n"));
}

#[test]
fn no_two_types_share_a_name() {
    let definition =
        Regex::new(r"(?m)^(?:\s*(?:pub\S* )?(?:struct|enum|trait)|(?:pub\S* )?type) (\w+)").unwrap();
    let mut homes = BTreeMap::<String, Vec<String>>::new();
    for source in sources() {
        for found in definition.captures_iter(&source.text) {
            homes.entry(found[1].into()).or_default().push(source.module.clone());
        }
    }
    let shared = homes.iter().filter(|(_, modules)| modules.len() > 1);
    let lines: Vec<_> = shared.map(|(name, modules)| format!("{name}: {}", modules.join(" "))).collect();
    assert!(homes.len() > 100 && lines.is_empty(), "\n{}", lines.join("\n"));
}

#[test]
fn the_terminal_http_git_and_decoding_each_have_one_home() {
    let mut strays = Vec::new();
    for source in sources() {
        let misplaced =
            HOMES.iter().filter(|(word, home)| source.layer() != *home && source.text.contains(word));
        strays.extend(misplaced.map(|(word, _)| format!("{} uses {word}", source.module)));
    }
    assert!(strays.is_empty(), "\n{}", strays.join("\n"));
}

#[test]
fn the_rules_do_no_input_or_output() {
    let rules: Vec<_> = sources().into_iter().filter(|source| source.layer() == "rules").collect();
    assert!(!rules.is_empty());
    for source in rules {
        for word in NOT_IN_RULES {
            assert!(!source.text.contains(word), "{} uses {word}", source.module);
        }
    }
}
