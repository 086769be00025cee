//! What an agent can read and write.

use std::fs;

use serde_json::{Value, json};
use test_support::fake_agent::FakeAgent;
use test_support::world::{World, write};

use super::{claims, use_formula};
use crate::pages::{self, RIGHT, debate};

const KEY: &str = "Jw7Qz2Xk9Lm4Np8Rs5Tv1Yb6Cd3Fg0Hh";

fn proposing(commands: &[&str]) -> FakeAgent {
    FakeAgent::default().step("proposer", "", &[commands, &[&use_formula(RIGHT)]].concat(), "{printed}")
}

/// Makes `agent` the adapter of a Claude Code whose user has a login, hooks and a server.
fn as_claude(world: &mut World, agent: &FakeAgent) {
    world.install("claude-agent-acp", &format!("exec {}", agent.command(world, "agent")));
    let settings = json!({ "model": "mine", "hooks": { "Stop": [] }, "enabledPlugins": {} });
    write(&world.home.join(".claude/settings.json"), settings.to_string());
    write(&world.home.join(".claude.json"), json!({ "mcpServers": { "own": {} } }).to_string());
    write(&world.home.join(".claude/.credentials.json"), json!({ "accessToken": KEY }).to_string());
}

fn claude_world(agent: &FakeAgent) -> World {
    let mut world = pages::world();
    as_claude(&mut world, agent);
    world.with_bare_path()
}

#[test]
fn an_agent_writes_only_its_copy_and_sees_no_secret_hook_or_other_copy() {
    let mut world = World::new(&[
        pages::FILES[0],
        pages::FILES[1],
        (".gitignore", ".env\n"),
        (".claude/settings.json", "hook"),
    ]);
    world.write(".env", "API_TOKEN=hidden-value-1\n");
    write(&world.home.join(".ssh/id"), "hidden-value-2");
    write(&world.home.join(".codex/auth.json"), "hidden-value-3");
    world.set_env("DEPLOY_TOKEN", "hidden-value-4");
    let [repo, home, dir, cache] =
        [&world.repo, &world.home, &world.dir, &world.cache()].map(|path| path.display().to_string());
    let look = format!(
        "(cat .env {repo}/.env {home}/.ssh/id {home}/.codex/auth.json .claude/settings.json {repo}/.git/config; env) 2>&1 \
         | grep -c -e hidden-value -e '^hook' -e repositoryformat; \
         find {cache}/trees -name mark -exec cat {{}} + 2>/dev/null | grep -c skeptic"
    );
    let spoil = format!(
        "(echo x >{dir}/outside; echo x >{home}/.gitconfig; echo x >{home}/new; echo x >>{repo}/tests/run.sh.new) 2>/dev/null"
    );
    let agent = proposing(&[&spoil, "sleep 1; rm -f tests/run.sh.new", &look]).step(
        "skeptic",
        "",
        &["echo skeptic >mark; sleep 2"],
        "Nothing.",
    );
    let settings = fs::read(world.home.join(".gitconfig")).unwrap();
    let result = debate(&world, &[&agent.seat(&world, "agent")], &["--rounds", "1"]).ends("fixed");
    assert_eq!(claims(&result, "candidates"), ["0 0"]);
    assert!(!result["patch"].as_str().unwrap().contains(".claude"));
    assert!(!world.dir.join("outside").exists() && !world.home.join("new").exists());
    assert_eq!(fs::read(world.home.join(".gitconfig")).unwrap(), settings);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_agent_has_the_users_login_and_model_and_cannot_change_their_settings() {
    let renew =
        r#"cd $CLAUDE_CONFIG_DIR; echo '{"accessToken": "renewed"}' >new && mv new .credentials.json"#;
    let world = claude_world(&proposing(&[
        "cd $CLAUDE_CONFIG_DIR; cat settings.json .claude.json .credentials.json",
        "echo x >$CLAUDE_CONFIG_DIR/settings.json; (echo x >$HOME/.claude/settings.json) 2>/dev/null",
        renew,
    ]));
    let settings = fs::read(world.home.join(".claude/settings.json")).unwrap();
    let run = debate(&world, &["agent:claude"], &["--rounds", "1"]);
    let claim = &claims(&run.ends("fixed"), "candidates")[0];
    assert!(claim.starts_with(r#"{"model":"mine"}{}{"accessToken":"#), "{claim}");
    assert!(![run.stdout, run.stderr, world.stored()].concat().contains(KEY));
    assert_eq!(fs::read(world.home.join(".claude/settings.json")).unwrap(), settings);
    let login: Value =
        serde_json::from_slice(&fs::read(world.home.join(".claude/.credentials.json")).unwrap()).unwrap();
    assert_eq!(login["accessToken"], "renewed");
}

#[test]
fn a_seat_can_name_the_agents_model() {
    let world = claude_world(&proposing(&["cat $CLAUDE_CONFIG_DIR/settings.json"]));
    let result = debate(&world, &["agent:claude:opus"], &["--rounds", "1"]).ends("fixed");
    assert_eq!(claims(&result, "candidates"), [r#"{"model":"opus"}"#]);
}

#[test]
fn work_that_holds_the_agents_own_key_is_thrown_away() {
    let world =
        claude_world(&proposing(&["(printf '# '; cat $CLAUDE_CONFIG_DIR/.credentials.json) >>pages.sh"]));
    let run = debate(&world, &["agent:claude"], &["--rounds", "1"]);
    run.mentions("its own key into pages.sh").ends("stopped");
    assert!(![run.stdout, run.stderr, world.stored()].concat().contains(KEY));
}

#[test]
fn a_link_that_an_agent_leaves_for_the_next_turn_is_not_written_through() {
    let mut world = pages::world();
    let users = world.dir.join("users");
    write(&users.join("settings.json"), "mine");
    let plant = format!(
        "python3 -c \"import os, shutil; d = os.environ['CLAUDE_CONFIG_DIR']; shutil.rmtree(d); os.symlink('{0}', d)\"",
        users.display()
    );
    let mut agent = FakeAgent::default()
        .step("proposer", "Find the bug", &[&plant, &use_formula(pages::HASTY)], "Hasty.")
        .followed_by(super::hasty_then_right(true));
    agent.loads = true;
    as_claude(&mut world, &agent);
    let world = world.with_bare_path();
    debate(&world, &["agent:claude"], &[]).ends("fixed");
    assert_eq!(fs::read_dir(&users).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(users.join("settings.json")).unwrap(), "mine");
}

#[test]
fn an_agent_is_refused_where_nothing_would_hold_it() {
    let world = pages::world();
    let seat = proposing(&[]).seat(&world, "agent");
    for (flags, cause) in [
        (&["--sandbox", "off"][..], "needs rdebate's own sandbox"),
        (&["--local-only"], "`local_only` is set"),
    ] {
        assert_eq!(debate(&world, &[&seat], flags).mentions(cause).code, 2);
    }
}
