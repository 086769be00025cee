//! `rdebate init --agent`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use test_support::world::{World, write};

const SETTINGS: &str = r#"{
    // Mine.
    "env": { "API_KEY": "a-key-of-mine" },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say done" }] }
        ]
    }
}
"#;
const CODEX: &str = "# Mine.\nmodel = 'a-key-of-mine'\n\n[mcp_servers.other]\ncommand = 'other'\n";

fn init(world: &World, args: &[&str]) -> String {
    let run = world.rdebate(&[&["init", "--agent"], args].concat());
    assert_eq!(run.code, 0, "{}", run.stderr);
    run.stderr
}

#[test]
fn it_shows_what_it_adds_keeps_the_rest_and_is_undone_to_the_byte() {
    let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let cases = [
        ("claude", ".claude/settings.json", SETTINGS),
        ("Gemini", ".gemini/settings.json", SETTINGS),
        ("codex", ".codex/config.toml", CODEX),
    ];
    for (agent, path, clean) in cases {
        for text in [clean.to_owned(), saved_on_windows(clean)] {
            let world = World::new(&[]);
            let (file, real) = (world.home.join(path), world.dir.join("dotfiles"));
            write(&real, &text);
            fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
            fs::create_dir(file.parent().unwrap()).unwrap();
            symlink(&real, &file).unwrap();

            let shown = init(&world, &[agent]);
            assert!(
                shown.contains(path) && shown.contains("rdebate hook") && !shown.contains("a-key-of-mine"),
                "{shown}"
            );
            let written = fs::read_to_string(&real).unwrap();
            assert!(
                written.contains("rdebate") && written.contains("Mine.") && written.contains("a-key-of-mine")
            );
            assert_eq!(written.contains("\r\n"), text.contains('\r'));
            assert!(init(&world, &[agent]).contains("is set up already"));

            init(&world, &[agent, "--undo"]);
            assert_eq!(fs::read_to_string(&real).unwrap(), text);
            assert!(file.is_symlink() && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
            assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
            assert!(!world.home.join(".claude.json").exists());
        }
    }
}

#[test]
fn a_repo_is_set_up_by_the_bare_name_and_left_clean_by_undo() {
    let world = World::new(&[]);
    init(&world, &["claude", "--repo"]);
    let servers: Value = serde_json::from_str(&world.read(".mcp.json")).unwrap();
    assert_eq!(servers, json!({ "mcpServers": { "rdebate": { "command": "rdebate", "args": ["mcp"] } } }));
    init(&world, &["claude", "--repo", "--undo"]);
    assert_eq!(fs::read_dir(&world.repo).unwrap().count(), 1);
}

#[test]
fn settings_that_cannot_be_read_are_named_and_nothing_is_written() {
    for text in ["{ \"hooks\": ", "[]", "{ \"hooks\": [] }"] {
        let world = World::new(&[]);
        write(&world.home.join(".claude/settings.json"), text);
        assert_eq!(
            world
                .rdebate(&["init", "--agent", "claude"])
                .mentions("settings.json")
                .mentions("nothing was written")
                .code,
            2
        );
        assert!(!world.home.join(".claude.json").exists());
    }
}

#[test]
fn the_plugin_has_this_version() {
    for manifest in [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json"] {
        let path = format!("{}/assets/plugin/{manifest}", env!("CARGO_MANIFEST_DIR"));
        let manifest: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}
