//! What a user gets who names no seat.

use serde_json::{Value, json};
use test_support::mock::{Mock, Reply};
use test_support::run::lines_with;
use test_support::wire::Wire;

use super::machine::{KEY, Machine, holds};
use crate::wording::assert_wording;

fn tags(models: &[(&str, &str)]) -> Value {
    let model = |(name, size): &(&str, &str)| json!({ "name": name, "details": { "parameter_size": size } });
    json!({ "models": Value::from_iter(models.iter().map(model)) })
}

#[test]
fn one_key_is_enough_and_the_user_is_told_first_who_gets_the_code() {
    let mut machine = Machine::new();
    let anthropic = machine.vendor("ANTHROPIC", Wire::Anthropic);
    let run = machine.debate(&[], &[]);
    run.ends("fixed");
    let (before, _) = run.stderr.split_once("A proposes").unwrap();
    holds(before, &[&format!("goes to {}", anthropic.url)]);
    assert_wording!(lines_with(before, &["anthropic:", "family"]), @"
    seat A    anthropic:claude-sonnet-5-5 (proposer)
    seat B    anthropic:claude-sonnet-5-5 (skeptic)
    seat J    anthropic:claude-haiku-5-5 (judge)
    anthropic:claude-sonnet-5-5: your code goes to http://127.0.0.1:[port], billed to ANTHROPIC_API_KEY ($2 in and $10 out per million tokens, as of [date]).
    anthropic:claude-haiku-5-5: your code goes to http://127.0.0.1:[port], billed to ANTHROPIC_API_KEY ($[amount] in and $[amount] out per million tokens, as of [date]).
    Both sides are of one model family (claude), and may miss the same things. Another --seat would help.
    ");
    assert!(!(run.stderr + &run.stdout).contains(KEY));
}

#[test]
fn different_vendors_come_first_and_a_third_gets_no_code() {
    let mut machine = Machine::new();
    let (openai, deepseek) = (machine.vendor("OPENAI", Wire::Chat), machine.vendor("DEEPSEEK", Wire::Chat));
    let anthropic = machine.vendor("ANTHROPIC", Wire::Anthropic);
    let run = machine.debate(&[], &[]);
    run.ends("fixed");
    assert!(!anthropic.chats().is_empty() && !openai.chats().is_empty() && deepseek.requests().is_empty());
    assert!(!run.stderr.contains("model family"));
}

#[test]
fn a_login_counts_as_a_vendor_and_one_family_is_seated_once() {
    let mut machine = Machine::new();
    machine.install("claude", "exit 0");
    let alone = ["A proposer cli:claude", "B skeptic cli:claude", "J judge cli:claude:haiku"];
    assert_eq!(machine.lineup(&[]), alone);

    machine.install("codex", "exit 0");
    let _anthropic = machine.vendor("ANTHROPIC", Wire::Anthropic);
    let both = ["A proposer, skeptic anthropic:claude-sonnet-5-5", "B proposer, skeptic cli:codex"];
    assert_eq!(machine.lineup(&["--judge", "search"]), [both[0], both[1], "J judge search"]);
}

#[test]
fn the_fittest_model_of_a_local_server_is_picked() {
    let mut machine = Machine::new();
    let models = [
        ("nomic-embed-text:latest", "137M"),
        ("big-coder:480b-cloud", "30B"),
        ("llama3.3:70b", "70.6B"),
        ("gemma3:12b", "12.2B"),
        ("qwen2.5-coder:1.5b", "1.5B"),
        ("qwen2.5-coder:7b", "7.6B"),
        ("z-coder@http://127.0.0.1:1", "30B"),
    ];
    let _ollama = machine.server("OLLAMA_HOST", Wire::Ollama, tags(&models));
    assert_eq!(
        machine.lineup(&[]),
        ["A proposer, judge ollama:qwen2.5-coder:7b", "B skeptic ollama:qwen2.5-coder:7b"]
    );

    let mut said = Vec::new();
    for (variable, entry) in [
        ("LMSTUDIO_BASE_URL", json!({ "id": "phi", "state": "loaded" })),
        ("VLLM_BASE_URL", json!({ "id": "phi", "max_model_len": 16_384 })),
        ("LLAMA_CPP_BASE_URL", json!({ "id": "phi", "owned_by": "llamacpp" })),
    ] {
        let server = machine.server(variable, Wire::Chat, json!({ "data": [entry] }));
        let run = machine.debate(&[], &[]);
        run.ends("fixed");
        said.push(run.lines_with(&["your code"]));
        assert!(!server.chats().is_empty());
    }
    assert_wording!(said.join("\n"), @"
    ollama:qwen2.5-coder:7b: your code goes to this machine (free).
    lmstudio:phi: your code goes to this machine (free).
    ollama:qwen2.5-coder:7b: your code goes to this machine (free).
    vllm:phi: your code goes to this machine (free).
    ollama:qwen2.5-coder:7b: your code goes to this machine (free).
    llama.cpp:phi: your code goes to this machine (free).
    ");
}

#[test]
fn an_ollama_with_no_suitable_model_is_told_one_to_pull() {
    let mut machine = Machine::new();
    let _empty = machine.server("OLLAMA_HOST", Wire::Ollama, tags(&[("nomic-embed-text", "137M")]));
    assert_wording!(lines_with(&machine.doctor(&[]).0, &["ollama pull", "built-in"]), @"
    note No model was found. Reviews need none, but the built-in search mends only small slips. For a model, set a vendor's API key, start Ollama or pass --seat.
    note Ollama is running, but has no model fit for a debate. To fetch one: ollama pull qwen3:8b
    ");

    let _tiny = machine.server("OLLAMA_HOST", Wire::Ollama, tags(&[("tiny:1b", "1.2B")]));
    assert_wording!(lines_with(&machine.doctor(&[]).0, &["ollama pull"]), @"note Ollama is running, but has no model fit for a debate. To fetch one: ollama pull qwen3:8b");
    assert_eq!(
        machine.lineup(&[]),
        ["A proposer, skeptic, judge ollama:tiny:1b", "B proposer, skeptic search"]
    );
}

#[test]
fn what_only_looks_like_a_model_gets_no_code() {
    let mut machine = Machine::new();
    let site = Mock::serve(None, |_| Reply::ok(json!({ "data": [{ "id": "product-1" }] })));
    for variable in ["OLLAMA_HOST", "LLAMA_CPP_BASE_URL", "VLLM_BASE_URL", "LMSTUDIO_BASE_URL"] {
        machine.set(variable, &site.url);
    }
    // A key for maps, and a program that the repo supplies.
    machine.set("GOOGLE_API_KEY", KEY);
    machine.install("claude", "exit 0");
    std::fs::rename(machine.world.dir.join("bin/claude"), machine.world.repo.join("claude")).unwrap();
    let path = format!(".:{}", machine.world.dir.join("bin").display());
    machine.set("PATH", &path);
    assert_eq!(machine.lineup(&[]), ["A proposer, judge search", "B skeptic search"]);
    assert!(site.requests().len() == 4 && site.chats().is_empty());
}

#[test]
fn nothing_is_looked_for_when_that_is_off_or_seats_are_named() {
    let mut machine = Machine::new();
    let ollama = machine.server("OLLAMA_HOST", Wire::Ollama, tags(&[("qwen3:8b", "8B")]));
    let _anthropic = machine.vendor("ANTHROPIC", Wire::Anthropic);
    let search = ["A proposer, judge search", "B skeptic search"];
    assert_eq!(machine.lineup(&["--seat", "search"]), search);
    assert_eq!(machine.set("RDEBATE_DISCOVER", "OFF").lineup(&[]), search);
    assert!(ollama.requests().is_empty());
}

#[test]
fn local_only_leaves_out_a_login_and_a_repo_may_ask_for_it() {
    let mut machine = Machine::new();
    machine.install("claude", "exit 0");
    let _ollama = machine.server("OLLAMA_HOST", Wire::Ollama, tags(&[("qwen3:8b", "8B")]));
    machine.world.write(".rdebate.toml", "local_only = true");
    assert_eq!(machine.lineup(&[]), ["A proposer, judge ollama:qwen3:8b", "B skeptic ollama:qwen3:8b"]);
    assert_wording!(machine.debate(&["cli:claude"], &[]).said(), @"
    Error: --seat: cli:claude would send your code off this machine, and `local_only` is set
    Hint: use a server on loopback, as in ollama:MODEL
    [exit status 2]
    ");
}

#[test]
fn a_debate_that_was_local_only_stays_so_when_it_is_resumed() {
    let mut machine = Machine::new();
    machine.install("claude", "exit 0");
    let _ollama = machine.server("OLLAMA_HOST", Wire::Ollama, tags(&[("qwen3:8b", "8B")]));
    machine.debate(&[], &["--local-only", "--max-tokens", "1"]).ends("stopped");
    let resumed = machine.world.rdebate(&["resume", "--json", "--max-tokens", "1000000"]).ends("fixed");
    assert!(!resumed["seats"].to_string().contains("claude"));
}

#[test]
fn a_seat_that_was_found_sits_out_once_it_is_outclassed() {
    let mut machine = Machine::new();
    let (_anthropic, openai) =
        (machine.vendor("ANTHROPIC", Wire::Anthropic), machine.vendor("OPENAI", Wire::Chat));
    let first = machine.debate(&[], &[]).ends("fixed");
    let [strong, weak] = [0, 1].map(|seat| first["seats"][seat]["name"].as_str().unwrap());
    for role in ["proposer", "skeptic"] {
        crate::protocols::memory::rate(&machine.world, role, strong, &[weak; 3]);
    }
    let asked = openai.chats().len();
    assert_eq!(machine.debate(&[], &[]).ends("fixed")["dropped"], json!([weak]));
    assert_eq!(openai.chats().len(), asked);
}
