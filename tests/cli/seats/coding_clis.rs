//! `cli:` seats, against fake programs that print what the real ones do.

use serde_json::{Value, json};
use test_support::run::lines_with;
use test_support::world::{closing, write};

use super::machine::{KEY, Machine, holds};
use crate::pages::{self, RIGHT};
use crate::wording::assert_wording;

const NAMES: [&str; 4] = ["claude", "codex", "gemini", "llm"];
/// `llm` is billed to a key, and so needs one.
const TOKEN_LIMIT: &[&str] = &["--max-tokens", "1000000"];

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

/// What `name` prints of a reply, and then of its end.
fn printed(name: &str, text: &str) -> (String, String) {
    let (head, tail) = text.split_at(10);
    let delta = |text| json!({ "type": "stream_event", "event": { "type": "content_block_delta", "delta": { "type": "text_delta", "text": text } } });
    let message = |role, text| json!({ "type": "message", "role": role, "content": text, "delta": true });
    let item = |kind, text| json!({ "type": "item.completed", "item": { "type": kind, "text": text } });
    let (reply, end) = match name {
        "claude" => (
            vec![
                json!({ "type": "system", "subtype": "init", "tools": [] }),
                delta("a try that it gave up"),
                delta(head),
                delta(tail),
            ],
            json!({
                "type": "result", "subtype": "success", "is_error": false, "result": text, "total_cost_usd": 0.5,
                "usage": { "input_tokens": 200, "cache_read_input_tokens": 1000, "output_tokens": 7 },
            }),
        ),
        "codex" => (
            vec![item("reasoning", "hmm"), item("agent_message", "Let me see."), item("agent_message", text)],
            json!({ "type": "turn.completed", "usage": { "input_tokens": 1200, "cached_input_tokens": 1000, "output_tokens": 7 } }),
        ),
        "gemini" => (
            vec![
                json!({ "type": "init" }),
                message("user", "the prompt"),
                message("assistant", head),
                message("assistant", tail),
            ],
            json!({ "type": "result", "status": "success", "stats": { "input_tokens": 1200, "output_tokens": 7, "cached": 0 } }),
        ),
        _ => {
            let response = json!({ "response": text, "input_tokens": 1200, "output_tokens": 7 });
            return (format!("{:#}\n", json!([response])), String::new());
        }
    };
    (format!("An update is available.\n{}", lines(&reply)), lines(&[end]))
}

/// A fake that notes how it was started, prints one of two outputs, and then runs `last`.
fn install(machine: &Machine, name: &str, [proposal, other]: [String; 2], last: &str) {
    let notes = machine.world.dir.join(name);
    write(&notes.join("proposal"), proposal);
    write(&notes.join("other"), other);
    let script = format!(
        r#"notes='{}'
[ "$2" = status ] && exit 0
prompt=$(cat)
case $prompt in *"<<<<<<< SEARCH"*) kind=proposal ;; *) kind=other ;; esac
{{ printf '[%s]' "$@"; echo; echo "files: $(ls -A)."; env; }} >"$notes/$kind.seen"
{{ printf '%s\n' "$@" "$prompt"; cat "${{GEMINI_SYSTEM_MD:-/dev/null}}"; }} >"$notes/$kind.told"
for word; do case $word in *.toml) cat "$word" >>"$notes/$kind.seen" ;; esac; done
cat "$notes/$kind"
{last}"#,
        notes.display()
    );
    machine.install(name, &script);
}

fn whole(name: &str, text: &str) -> String {
    let (reply, end) = printed(name, text);
    reply + &end
}

#[test]
fn each_debates_on_its_login_with_no_tools_no_key_and_no_sight_of_the_repo() {
    let switches: [&[&str]; 4] = [
        &[
            "[--tools][]",
            "[--safe-mode]",
            "[--model][m-1]",
            "[--effort][high]",
            "CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
        ],
        &[
            "[--sandbox][read-only]",
            "[--disable][shell_tool]",
            "[--disable][unbounded_connection_retries]",
            "[-m][m-1][-c][model_reasoning_effort=\"high\"][-]\n",
        ],
        &["[--approval-mode][default]", "[-m][m-1]", "toolName = \"*\"\ndecision = \"deny\""],
        &["[--no-log]", "/logs.db]", "[-m][m-1]"],
    ];
    let mut said = Vec::new();
    for (name, switches) in NAMES.into_iter().zip(switches) {
        let mut machine = Machine::new();
        for variable in [
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "OPENAI_API_KEY",
            "GEMINI_API_KEY",
            "GOOGLE_API_KEY",
        ] {
            machine.set(variable, KEY);
        }
        let repo = machine.world.repo.display().to_string();
        machine.set("PWD", &repo).set("OLDPWD", &repo).set("CLAUDE_CODE_OAUTH_TOKEN", "made-up-login");
        machine.set(if name == "codex" { "CODEX_API_KEY" } else { "XAI_API_KEY" }, KEY);
        machine.world.configure("[role.proposer]\neffort = 'high'");
        let replies = [pages::patch(RIGHT), closing(json!({ "move": "no_objection" }))];
        install(&machine, name, replies.map(|reply| whole(name, &reply)), "");

        let run = machine.debate(&[&format!("cli:{name}:m-1")], TOKEN_LIMIT);
        said.push(run.lines_with(&["your code"]));
        let usage = &run.ends("fixed")["usage"];
        let requests = usage["requests"].as_u64().unwrap();
        assert_eq!(
            (&usage["input_tokens"], &usage["output_tokens"]),
            (&json!(1200 * requests), &json!(7 * requests))
        );

        let seen = std::fs::read_to_string(machine.world.dir.join(name).join("proposal.seen")).unwrap();
        holds(&seen, switches);
        holds(&seen, &["files: .", "CLAUDE_CODE_OAUTH_TOKEN=made-up-login"]);
        assert!(![KEY, &repo, "_BASE_URL"].iter().any(|withheld| seen.contains(withheld)), "{seen}");

        let told = std::fs::read_to_string(machine.world.dir.join(name).join("proposal.told")).unwrap();
        let system = include_str!("../../../prompts/system.md").lines().next().unwrap();
        assert_eq!(told.matches(system).count(), 1, "{told}");
    }
    assert_wording!(said.join("\n"), @"
    cli:claude:m-1: your code goes to Anthropic, billed to your `claude` login (held by the limit on tokens, not by the budget).
    cli:codex:m-1: your code goes to OpenAI, billed to your `codex` login (held by the limit on tokens, not by the budget).
    cli:gemini:m-1: your code goes to Google, billed to your `gemini` login (held by the limit on tokens, not by the budget).
    cli:llm:m-1: your code goes to wherever `llm` sends it, billed to the key that it has stored (held by the limit on tokens, not by the budget).
    ");
}

#[test]
fn a_failure_is_named_and_its_patch_is_not_taken() {
    let patch = pages::patch(RIGHT);
    let ending = |name: &str, event: Value| printed(name, &patch).0 + &lines(&[event]);
    let result = |words| json!({ "type": "result", "subtype": "success", "is_error": true, "result": words });
    let stop = |reason| json!({ "type": "stream_event", "event": { "type": "message_delta", "delta": { "stop_reason": reason } } });
    let tool = json!({ "type": "item.started", "item": { "type": "command_execution", "command": "ls" } });
    let cases = [
        ("claude", ending("claude", result("Not logged in · Please run /login")), ""),
        ("claude", ending("claude", result("You've hit your limit")), "exit 1"),
        ("claude", ending("claude", stop("max_tokens")) + &whole("claude", &patch), ""),
        (
            "gemini",
            whole("gemini", &patch),
            r#"echo '{"attributes": {"event.name": "gemini_cli.api_response", "role": "main",
                "finish_reasons": ["stop", "length"]}}' >"$GEMINI_TELEMETRY_OUTFILE""#,
        ),
        (
            "llm",
            lines(&[
                json!([{ "response": patch, "response_json": { "choices": [{ "finish_reason": "length" }] } }]),
            ]),
            "",
        ),
        ("claude", ending("claude", stop("refusal")), ""),
        ("claude", String::new(), "echo \"error: unknown option '--safe-mode'\" >&2; exit 1"),
        ("claude", printed("claude", &patch).0, ""),
        (
            "codex",
            ending("codex", json!({ "type": "turn.failed", "error": { "message": "401 Unauthorized" } })),
            "",
        ),
        ("codex", ending("codex", tool), "sleep 600"),
        (
            "gemini",
            ending("gemini", json!({ "type": "result", "status": "error", "error": { "message": "boom" } })),
            "",
        ),
        ("llm", patch.clone(), "echo 'Error: No key found' >&2; exit 1"),
    ];
    let mut said = Vec::new();
    for (name, output, last) in cases {
        let machine = Machine::new();
        install(&machine, name, [output.clone(), output], last);
        let run = machine.debate(&[&format!("cli:{name}")], TOKEN_LIMIT);
        assert!(run.ends("stopped")["patch"].is_null());
        said.push(run.said());
    }
    assert_wording!(said.join("\n\n"), @"
    stopped: No patch was proposed.
      Why: `claude` failed (exit status: 0): Not logged in · Please run /login
      Hint: log in with `claude auth login`
    [exit status 4]

    stopped: No patch was proposed.
      Why: `claude` failed (exit status: 1): You've hit your limit
      Hint: wait until your plan's limit resets, or use another seat
    [exit status 4]

    stopped: No patch was proposed.
      Why: the reply of `claude` was cut at its output limit of 32000 tokens
      Hint: give the seat more `reply_tokens` or less `effort` in your configuration
    [exit status 4]

    stopped: No patch was proposed.
      Why: the reply of `gemini` was cut at its output limit
      Hint: raise that in the settings of `gemini`, or use another seat
    [exit status 4]

    stopped: No patch was proposed.
      Why: the reply of `llm` was cut at its output limit
      Hint: raise that in the settings of `llm`, or use another seat
    [exit status 4]

    stopped: No patch was proposed.
      Why: the model refused to answer
      Hint: reword the complaint, or use another seat
    [exit status 4]

    stopped: No patch was proposed.
      Why: `claude` failed (exit status: 1): error: unknown option '--safe-mode'
      Hint: update it: this version lacks a switch that keeps it away from your files
    [exit status 4]

    stopped: No patch was proposed.
      Why: the reply of `claude` was cut off
      Hint: try again, or update it
    [exit status 4]

    stopped: No patch was proposed.
      Why: `codex` failed (exit status: 0): 401 Unauthorized
      Hint: log in with `codex login`
    [exit status 4]

    stopped: No patch was proposed.
      Why: the program used a tool although its tools are switched off, and was ended
      Hint: update it, or use the vendor's API
    [exit status 4]

    stopped: No patch was proposed.
      Why: `gemini` failed (exit status: 0): boom
      Hint: check that `gemini` answers in your shell
    [exit status 4]

    stopped: No patch was proposed.
      Why: `llm` failed (exit status: 1): Error: No key found
      Hint: store a key with `llm keys set`
    [exit status 4]
    ");
}

#[test]
fn one_that_goes_silent_is_ended() {
    let mut machine = Machine::new();
    machine.install("codex", "sleep 600");
    let run = machine.set("RDEBATE_SEAT_TIMEOUT", "0.2").debate(&["cli:codex"], &[]);
    assert_wording!(run.said(), @"
    stopped: No patch was proposed.
      Why: `codex` stalled, and was given up on after 0.2 s
      Hint: check that it is not waiting for a login or a key, or raise `seat_timeout`
    [exit status 4]
    ");
    run.ends("stopped");
}

fn right_replies(name: &str) -> [String; 2] {
    [pages::patch(RIGHT), closing(json!({ "move": "no_objection" }))].map(|reply| whole(name, &reply))
}

#[test]
fn a_programs_own_retries_are_shown_and_codex_keeps_the_users_model() {
    let machine = Machine::new();
    let claudes = json!({
        "type": "system", "subtype": "api_retry", "retry_delay_ms": 600, "error_status": 529, "error": "overloaded",
    });
    let codexs = json!({ "type": "error", "message": "Reconnecting... 1/5" });
    for (name, retry) in [("claude", claudes), ("codex", codexs)] {
        install(&machine, name, right_replies(name).map(|reply| format!("{retry}\n{reply}")), "");
    }
    let own =
        "\u{feff}model = 'my-model'\r\nmodel_reasoning_effort = 'high'\r\n[mcp_servers.x]\r\ncommand = 'x'";
    write(&machine.world.home.join(".codex/config.toml"), own);
    let run = machine.debate(&["cli:claude", "cli:codex"], &[]);
    assert_wording!(run.lines_with(&["A: `"]), @"A: `claude` failed: HTTP 529, overloaded; trying again in 0.6 s");
    run.mentions("B: `codex`: Reconnecting... 1/5; trying again in 0.0 s");
    run.ends("fixed");
    let seen = std::fs::read_to_string(machine.world.dir.join("codex/proposal.seen")).unwrap();
    holds(&seen, &["[--ignore-user-config]", "[-m][my-model][-c][model_reasoning_effort=\"high\"]"]);
}

#[test]
fn gemini_needs_a_login_that_works_and_gets_a_home_with_nothing_else() {
    let mut machine = Machine::new();
    let (own, seen) = (machine.world.home.join(".gemini"), machine.world.dir.join("home.seen"));
    let settings = r#"// Mine.
        { "security": { "auth": { "selectedType": "oauth-personal" } }, "mcpServers": { "mine": {} } }"#;
    write(&own.join("settings.json"), settings);
    write(&own.join("oauth_creds.json"), "made-up-login");
    let look = format!(
        r#"cd "$GEMINI_CLI_HOME/.gemini"; mkdir tmp; cat settings.json oauth_creds.json >'{}'"#,
        seen.display()
    );
    install(&machine, "gemini", right_replies("gemini"), &look);
    assert_wording!(lines_with(&machine.doctor(&[]).0, &["gemini", "built-in"]), @"
    note No model was found. Reviews need none, but the built-in search mends only small slips. For a model, set a vendor's API key, start Ollama or pass --seat.
    note cli:gemini is left out: `gemini` has no login but a personal one at most, and Google refuses those.
    to choose from agent:gemini, search, human
    ");
    let (report, _) = machine.doctor(&["--seat", "cli:gemini"]);
    assert_wording!(lines_with(&report, &["WRONG", "Fix:"]), @"
    WRONG A proposer, judge cli:gemini: `gemini` has no login but a personal one at most, and Google refuses those
    Fix: use the seat gemini:MODEL with an API key; with a company licence, set GOOGLE_CLOUD_PROJECT and log in by starting `gemini`
    WRONG B skeptic cli:gemini: `gemini` has no login but a personal one at most, and Google refuses those
    Fix: use the seat gemini:MODEL with an API key; with a company licence, set GOOGLE_CLOUD_PROJECT and log in by starting `gemini`
    ");

    let run = machine.set("GOOGLE_CLOUD_PROJECT", "work").debate(&[], &[]);
    assert_wording!(run.lines_with(&["your code"]), @"cli:gemini: your code goes to Google, billed to your `gemini` login (held by the limit on tokens, not by the budget).");
    run.ends("fixed");
    let seen = std::fs::read_to_string(seen).unwrap();
    holds(&seen, &["oauth-personal", "made-up-login"]);
    assert!(!seen.contains("mcpServers") && !own.join("tmp").exists());
}

#[test]
fn one_that_is_billed_to_a_key_needs_a_limit_on_tokens() {
    let machine = Machine::new();
    let asked = machine.world.dir.join("asked");
    let otherwise = format!("|| mkdir '{}'", asked.display());
    machine.install(
        "claude",
        &format!(r#"[ "$2" = status ] && echo '{{"authMethod": "api_key"}}' {otherwise}"#),
    );
    machine.install("codex", &format!(r#"[ "$2" = status ] && echo 'API key configured' >&2 {otherwise}"#));
    machine.install("llm", &format!("false {otherwise}"));
    assert_eq!(machine.lineup(&[]), ["A proposer, judge search", "B skeptic search"]);
    let mut said = Vec::new();
    for seat in ["cli:claude", "cli:codex", "cli:llm"] {
        said.push(machine.debate(&[seat], &[]).said());
    }
    assert_wording!(said.join("\n\n"), @"
    Error: cli:claude is billed to an API key of its own, which the budget cannot hold
    Hint: name the model as PROVIDER:MODEL, or set a limit on tokens, as in --max-tokens 1000000
    [exit status 2]

    Error: cli:codex is billed to an API key of its own, which the budget cannot hold
    Hint: name the model as PROVIDER:MODEL, or set a limit on tokens, as in --max-tokens 1000000
    [exit status 2]

    Error: cli:llm is billed to an API key of its own, which the budget cannot hold
    Hint: name the model as PROVIDER:MODEL, or set a limit on tokens, as in --max-tokens 1000000
    [exit status 2]
    ");
    assert!(!asked.exists());
    assert_eq!(
        machine.lineup(TOKEN_LIMIT)[..2],
        ["A proposer, skeptic cli:claude", "B proposer, skeptic cli:codex"]
    );
}
