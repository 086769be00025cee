//! A module imports only from those below it, and some crates have one home.

use std::path::Path;

use regex::Regex;

/// Top first, as in docs/architecture.md.
const LAYERS: &str = "cli tui study report protocol floor seat context history trial repo patch syntax record config secrets text problem limits fuzz";
const HOMES: [(&str, &str); 4] =
    [("ratatui", "tui"), ("crossterm", "tui"), ("reqwest", "seat"), ("git2", "repo")];

/// Each source file below main.rs: its module, its path and its text.
fn sources() -> Vec<(String, String, String)> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&top).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let read = |path: std::path::PathBuf| {
        let inside = path.strip_prefix(&top).unwrap().display().to_string();
        let module = inside.split(['/', '.']).next().unwrap().to_owned();
        (module, inside, std::fs::read_to_string(&path).unwrap())
    };
    let is_source = |path: &std::path::PathBuf| path.extension().is_some_and(|ending| ending == "rs");
    files.filter(is_source).map(read).filter(|(module, ..)| module != "main").collect()
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let depth = |module: &str| LAYERS.split(' ').position(|layer| layer == module);
    let import = Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap();
    let mut seen = 0;
    for (module, path, text) in sources() {
        let own = depth(&module).unwrap_or_else(|| panic!("{module} has no place among the layers"));
        for found in import.captures_iter(&text) {
            for name in found[1].split(|c: char| !c.is_alphanumeric() && c != '_') {
                assert!(depth(name).is_none_or(|other| other >= own), "{path} imports {name}");
                seen += usize::from(depth(name).is_some());
            }
        }
    }
    assert!(seen > 100, "the pattern no longer finds the imports");
}

#[test]
fn the_terminal_http_and_git_each_have_one_home() {
    for (module, path, text) in sources() {
        for (name, home) in HOMES {
            assert!(module == home || !text.contains(&format!("{name}::")), "{path} uses {name}");
        }
    }
}
