//! Naming seats, and the panel that they make.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::address::Address;
use super::billing::Billing;
use super::server::Server;
use super::{Panel, catalog, provider};
use crate::config::{Prices, Settings};
use crate::problem::Result;

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn environment(pairs: &[(&str, &str)]) -> impl Fn(&str) -> Option<String> + Sync {
    |name| pairs.iter().find(|(set, _)| *set == name).map(|(_, value)| (*value).to_owned())
}

pub fn configured(text: &str) -> Settings {
    Settings::from_text(text).unwrap()
}

/// Assembling sends no request.
fn panel(seats: &[&str], judge: Option<&str>, env: &[(&str, &str)]) -> Result<Panel> {
    let seats = seats.iter().map(|&seat| seat.into()).collect();
    let settings = Settings { seats, judge: judge.map(Into::into), ..Settings::for_tests() };
    Panel::within(&settings, &environment(env))
}

fn lineup(seats: &[&str], judge: Option<&str>) -> Vec<String> {
    let seats = panel(seats, judge, &[]).unwrap().seats;
    seats.iter().map(|seat| format!("{} {} {:?}", seat.info.id, seat.info.name, seat.info.roles)).collect()
}

fn mistake(spec: &str, env: &[(&str, &str)]) -> String {
    let problem = panel(&[spec], None, env).err().unwrap_or_else(|| panic!("{spec} was taken"));
    assert!(problem.hint.is_some(), "{problem}");
    problem.to_string()
}

#[test]
fn one_seat_takes_both_sides_and_several_each_have_both_roles() {
    assert_eq!(lineup(&["cmd:sh"], None), ["A cmd:sh [Proposer, Judge]", "B cmd:sh [Skeptic]"]);
    assert_eq!(
        lineup(&["cmd:sh"], Some("ollama:qwen3:8b")),
        ["A cmd:sh [Proposer]", "B cmd:sh [Skeptic]", "J ollama:qwen3:8b [Judge]"]
    );
    assert_eq!(
        lineup(&["Search", "cmd:sh"], None),
        ["A search [Proposer, Skeptic]", "B cmd:sh [Proposer, Skeptic, Judge]"]
    );
    assert_eq!(lineup(&["cmd:sh"; 5], None)[4], "E cmd:sh [Proposer, Skeptic]");
    assert!(panel(&["cmd:sh"; 6], None, &[]).err().unwrap().cause.contains("holds 5"));
}

#[test]
fn named_seats_take_only_their_own_roles() {
    let tables = "[seat.p]\nspec = 'cmd:sh'\nroles = ['proposer']\n[seat.s]\nspec = 'cmd:sh'\nroles = ['skeptic']\n\
                  [seat.j]\nspec = 'cmd:sh'\nroles = ['judge']\n[seat.me]\nspec = 'human'";
    let seated = |seats: &str| {
        let panel = Panel::within(&configured(&format!("seats = {seats}\n{tables}")), &|_| None).unwrap();
        let seats = panel.seats.iter().map(|seat| format!("{} {:?}", seat.info.name, seat.info.roles));
        Vec::from_iter(seats.chain(panel.notices)).join("; ")
    };
    assert_eq!(seated("['s', 'p']"), "s [Skeptic]; p [Proposer]");
    assert_eq!(seated("['cmd:sh', 'j']"), "cmd:sh [Proposer]; j [Judge]; cmd:sh [Skeptic]");
    assert_eq!(seated("['p', 'me']"), "p [Proposer]; human [Proposer, Skeptic, Judge]");
    assert_eq!(seated("['p']"), "p [Proposer]; No seat has the role of skeptic.");
}

#[test]
fn a_setting_that_a_seat_cannot_take_is_an_error_at_its_table() {
    for (lines, words) in [
        ("spec = 'anthropic:m@http://localhost:1'\ntemperature = 1", "anthropic takes no temperature"),
        ("spec = 'cmd:sh'\neffort = 'low'", "cmd:sh takes no `effort`"),
        ("spec = 'vllm:m'\nkey_variable = 'UNSET_KEY'", "set UNSET_KEY"),
        ("spec = 'olama:m'", "did you mean `ollama:MODEL`?"),
    ] {
        let settings = configured(&format!("seats = ['a']\n[seat.a]\n{lines}"));
        let message = Panel::within(&settings, &|_| None).err().unwrap().to_string();
        assert!(message.contains("config.toml:2: `seat.a`: ") && message.contains(words), "{message}");
    }
}

#[test]
fn a_bad_judge_is_an_error_at_the_key_that_names_it() {
    let settings = configured("judge = 'search'\njudges = ['zzz']");
    let cause = Panel::within(&settings, &|_| None).err().unwrap().cause;
    assert!(cause.contains("config.toml:2: `judges`: unknown seat"), "{cause}");
}

#[test]
fn local_only_takes_nothing_but_loopback() {
    for (spec, is_local) in [
        ("ollama:m", true),
        ("vllm:m@http://[::1]:1", true),
        ("openai:m@http://localhost:1", true),
        ("openai:m", false),
        ("ollama:m@http://models.invalid", false),
        ("ollama:m@http://127.0.0.1.invalid", false),
        ("ollama:big:120b-cloud", false),
        ("cli:llm", false),
    ] {
        let settings = configured(&format!("local_only = true\njudge = '{spec}'"));
        let refusal = Panel::within(&settings, &environment(&[("OPENAI_API_KEY", "k")])).err();
        assert_eq!(
            refusal.map(|problem| problem.cause.contains("`local_only`")),
            (!is_local).then_some(true),
            "{spec}"
        );
    }
}

#[test]
fn every_model_that_discovery_picks_has_a_price() {
    for provider in provider::all() {
        for model in provider.debater.iter().chain(&provider.judge) {
            assert!(catalog::price(provider, model, &Prices::new()).is_some(), "{model}");
        }
    }
}

#[test]
fn a_hosted_model_has_its_own_price_or_else_its_vendors_dearest() {
    let settings = configured("[price.'openai:mine']\ninput = 1\noutput = 3");
    let billing = |name: &str, model: &str| {
        let key = &provider::named(name).unwrap().keys[0].variable;
        let address =
            provider::named(name).unwrap().addresses.first().map_or("https://models.invalid", String::as_str);
        server(name, Some(address), &[(key, "made-up")]).billing(model, &settings)
    };
    for (name, model, same_as) in [
        ("anthropic", "claude-sonnet-5-5-20261001", ("anthropic", "claude-sonnet-5-5")),
        ("openai", "GPT-6.2-sol-2026-11-02", ("openai", "gpt-6.2-sol")),
        ("openai-responses", "mine-2026-01-01", ("openai", "mine")),
        ("gemini", "models/gemini-4-hydrogen", ("gemini", "gemini-4-hydrogen")),
        ("openrouter", "Anthropic/claude-opus-5.5", ("anthropic", "claude-opus-5-5")),
    ] {
        assert!(matches!(billing(name, model), Billing::Priced(_)), "{model}");
        assert_eq!(billing(name, model), billing(same_as.0, same_as.1));
    }
    for provider in provider::all().iter().filter(|provider| provider.vendor && provider.name != "openrouter")
    {
        let dearest = catalog::dearest(provider, "unheard-of").unwrap();
        let mut usual =
            provider.debater.iter().filter_map(|model| catalog::price(provider, model, &Prices::new()));
        assert!(usual.all(|usual| usual.output <= dearest.output) && dearest.output > 0.0);
    }
    assert!(matches!(billing("openai", "gpt-6.2-sol-pro"), Billing::AtMost(_)));
    assert_eq!(billing("openrouter", "anthropic/next"), billing("anthropic", "next"));
    assert_eq!(billing("openrouter", "deepseek/deepseek-flash"), Billing::Unknown);
    assert_eq!(billing("openai-compatible", "gpt-6.2-sol"), Billing::Unknown);
}

#[test]
fn keys_and_apis_are_chosen_as_the_vendors_own_clients_choose_them() {
    let both = [("GEMINI_API_KEY", "one"), ("GOOGLE_API_KEY", "other")];
    assert_eq!(server("gemini", None, &both).headers["x-goog-api-key"], "other");
    assert_eq!(server("ollama", None, &[("OLLAMA_API_KEY", "k")]).headers["authorization"], "Bearer k");
    assert!(server("ollama", Some("https://ollama.com"), &[]).relays("big:120b"));

    let key = ("OPENAI_API_KEY", "k");
    assert_eq!(server("openai", None, &[key]).provider.route, "responses");
    assert_eq!(
        server("openai", None, &[key, ("OPENAI_BASE_URL", "http://localhost:1")]).provider.route,
        "chat/completions"
    );
}

#[test]
fn with_no_seat_named_the_search_steps_in_and_says_so() {
    assert_eq!(lineup(&[], None), ["A search [Proposer, Judge]", "B search [Skeptic]"]);
    assert!(panel(&[], None, &[]).unwrap().notices[0].contains("--seat"));
    assert!(panel(&["search"], None, &[]).unwrap().notices.is_empty());
}

#[test]
fn names_hold_no_credentials() {
    for (spec, name) in [
        ("OLLAMA: Qwen3:8b", "ollama:Qwen3:8b"),
        ("ollama:m@http://me:p%40ss@localhost:1/x/?key=k#f", "ollama:m@http://localhost:1/x"),
        (
            "openai-compatible:@cf/a/b@http://me:p@ss@[::1]:1/v1",
            "openai-compatible:@cf/a/b@http://[::1]:1/v1",
        ),
        ("cmd:sh x 'http://me:p@ss@localhost/a?key=k' \u{1b}[2Jy", "cmd:sh x 'http://localhost/a' y"),
    ] {
        assert_eq!(panel(&[spec], None, &[]).unwrap().seats[0].info.name, name);
    }
}

#[test]
fn a_bad_seat_is_told_the_next_step() {
    for (spec, words) in [
        ("olama:qwen3", "did you mean `ollama:MODEL`?"),
        ("llamacpp:m", "did you mean `llama.cpp:MODEL`?"),
        ("claude-opus-5-5", "did you mean `anthropic:MODEL`?"),
        ("serach", "did you mean `search`?"),
        ("zzz", "the providers are anthropic, openai, "),
        ("ollama", "as in ollama:qwen3:8b"),
        ("openai:gpt", "set OPENAI_API_KEY"),
        ("anthropic:claude@https://api.anthropic.com/v1", "set ANTHROPIC_API_KEY"),
        ("openai-compatible:m", "needs an address"),
        ("ollama:m@localhost:1", "does not start with http://"),
        ("ollama:m@ftp://me:hunter2@localhost", "does not start with http://"),
        ("ollama:m@http://me:hunter2@localhost:99999", "invalid port"),
        ("ollama:m@http://me:1/hunter2@localhost", "percent-encoded"),
        ("ollama:http://me:hunter2@localhost", "MODEL@ does not come before it"),
        ("http://me:hunter2@localhost", "unknown seat `http`"),
        ("claude", "did you mean `agent:claude`?"),
        ("cli:cloude", "did you mean `cli:claude`?"),
        ("cli:codex", "`codex` is not on PATH"),
        ("cli:claude:--dangerous", "not the name of a model"),
        ("azure:mine", "set AZURE_OPENAI_ENDPOINT"),
        ("cmd:", "names no command"),
        ("cmd:sh 'x", "open quote"),
        ("cmd:no-such-program x", "there is no program `no-such-program`"),
        ("cmd:./Cargo.toml", "not executable"),
        ("cmd:Cargo.toml", "did you mean cmd:./Cargo.toml?"),
    ] {
        let message = mistake(spec, &[]);
        assert!(message.contains(words) && !message.contains("hunter2"), "{spec}: {message}");
    }
    let message = mistake("openai:gpt", &[("OPENAI_API_KEY", "sk-a\r\nx: hunter2")]);
    assert!(message.contains("OPENAI_API_KEY holds") && !message.contains("hunter2"), "{message}");
    assert!(mistake("openai:gpt", &[("OPENAI_BASE_URL", "nowhere")]).contains("OPENAI_BASE_URL is not"));
}

fn server(name: &str, named: Option<&str>, env: &[(&str, &str)]) -> Server {
    let provider = provider::named(name).unwrap();
    Server::locate(provider, named.map(|text| Address::parse(text).unwrap()), None, &environment(env))
        .unwrap()
}

#[test]
fn a_vendors_key_is_for_its_own_address_and_the_one_in_its_variable() {
    let env = [("OPENAI_API_KEY", "sk-1"), ("OPENAI_BASE_URL", "http://localhost:1/v1")];
    for (named, keyed) in [
        (None, true),
        (Some("https://API.openai.com:443/v1"), true),
        (Some("http://localhost:1/other"), true),
        (Some("http://localhost:2/v1"), false),
        (Some("http://api.openai.com/v1"), false),
        (Some("https://api.openai.com.example.invalid/v1"), false),
        (Some("https://api.openai.com@example.invalid/v1"), false),
    ] {
        assert_eq!(server("openai", named, &env).headers.contains_key("authorization"), keyed, "{named:?}");
    }
    assert_eq!(
        server("anthropic", None, &[("ANTHROPIC_AUTH_TOKEN", "t")]).headers["authorization"],
        "Bearer t"
    );
}

#[test]
fn any_part_of_the_route_may_be_in_the_address() {
    for (name, given, full) in [
        ("anthropic", "/gate/v1/", "/gate/v1/messages"),
        ("anthropic", "/apiv1", "/apiv1/v1/messages"),
        ("llama.cpp", "", "/v1/chat/completions"),
        ("llama.cpp", "/v1", "/v1/chat/completions"),
        ("openai-compatible", "/v1/chat/completions", "/v1/chat/completions"),
        ("groq", "/openai/v1", "/openai/v1/chat/completions"),
        ("openrouter", "/api/v1/", "/api/v1/chat/completions"),
        ("azure", "/openai/v1/", "/openai/v1/chat/completions"),
        ("gemini", "/v1", "/v1beta/models/MODEL:streamGenerateContent"),
        ("ollama", "/v1", "/api/chat"),
        ("ollama", "/api/", "/api/chat"),
    ] {
        let server = server(name, Some(&format!("http://localhost:1{given}")), &[]);
        assert_eq!(server.addresses[0].join(&server.provider.route).path(), full);
    }
}

#[test]
fn ollama_host_is_read_as_ollama_reads_it() {
    for (host, address) in [
        ("localhost", "http://localhost:11434"),
        ("localhost:1/a", "http://localhost:1/a"),
        (":1", "http://127.0.0.1:1"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:1", "http://[::1]:1"),
        ("http://localhost", "http://localhost"),
    ] {
        let found = server("ollama", None, &[("OLLAMA_HOST", host)]).addresses.remove(0);
        assert!(found.to_string() == address && found.is_loopback(), "{host}: {found}");
    }
}

#[test]
fn every_provider_is_usable_and_in_the_manual() {
    for provider in provider::all() {
        assert!(provider.addresses.iter().all(|address| Address::parse(address).is_ok()));
        assert!(include_str!("../../docs/seats.md").contains(&format!("| `{}` |", provider.name)));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_spec_panics_or_shows_its_password(
        head in r"(ollama:|cmd:sh |x:|)\PC{0,3}@?",
        tail in r"(localhost|\[::1\]|)[:/?#@é1]{0,4}",
    ) {
        let told = match panel(&[&format!("{head}http://me:hunter2@{tail}")], None, &[]) {
            Ok(panel) => panel.seats[0].info.name.clone(),
            Err(problem) => problem.to_string(),
        };
        prop_assert!(!told.contains("hunter2"), "{told}");
    }
}
