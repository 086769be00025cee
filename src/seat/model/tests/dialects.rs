//! What is particular to one provider.

use serde_json::{Value, json};

use super::mock::{End, Mock, Reply, closed_port};
use super::wire::{KEY, wire};
use super::{LASTING, PASSING, ask, ask_with, model, prompt};
use crate::config::Settings;
use crate::record::{Answer, Role, Usage};
use crate::seat::address::Address;
use crate::seat::{Occupant, Panel, Seat};

fn without_messages(mut body: Value) -> Value {
    body.as_object_mut().unwrap().remove("messages");
    body
}

#[tokio::test]
async fn each_vendor_gets_only_the_fields_that_it_takes() {
    let usage = json!({ "include_usage": true });
    let cases = [
        (
            "openai",
            json!({ "model": "m:1b", "stream": true, "max_completion_tokens": 32000, "store": false, "stream_options": usage }),
        ),
        (
            "openai-compatible",
            json!({ "model": "m:1b", "stream": true, "max_tokens": 32000, "stream_options": usage }),
        ),
        (
            "llama.cpp",
            json!({ "model": "m:1b", "stream": true, "max_tokens": 2048, "stream_options": usage }),
        ),
        ("anthropic", json!({ "model": "m:1b", "stream": true, "max_tokens": 32000, "system": "Be brief." })),
    ];
    for (name, expected) in cases {
        let (mock, model) = wire(name).serving(&[Reply::ok(wire(name).whole("ok"))]).await;
        ask(&model).await;
        let request = mock.chats().remove(0);
        assert_eq!(without_messages(request.body), expected);
        if name == "anthropic" {
            assert_eq!(request.headers["x-api-key"], KEY);
            assert_eq!(request.headers["anthropic-version"], "2026-10-21");
        } else {
            assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
        }
    }
}

#[tokio::test]
async fn a_vendors_key_does_not_go_to_another_server() {
    let (_port, gateway) = closed_port();
    let env = [
        ("OPENAI_API_KEY", KEY),
        ("OPENAI_BASE_URL", &gateway),
        ("ANTHROPIC_API_KEY", KEY),
        ("ANTHROPIC_AUTH_TOKEN", KEY),
    ];
    for wire in super::wire::every_wire() {
        let mock = Mock::start(&[Reply::status(401, "")]).await;
        let heard = ask(&model(&format!("{}:m@{}", wire.0.name, mock.url), &env)).await;
        heard.fails(LASTING, if wire.0.vendor { "is not sent to an address after @" } else { "denied" });
        assert!(!format!("{:?}", mock.requests()).contains(KEY));
    }
}

#[tokio::test]
async fn chat_takes_the_shapes_of_compatible_servers() {
    let chat = wire("openai-compatible");
    let delta = |delta| chat.event(json!({ "choices": [{ "delta": delta }] }));
    let usage = json!({
        "prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 17,
        "prompt_tokens_details": { "cached_tokens": 4 },
    });
    let stream = ": PROCESSING\n\n".to_owned()
        + &delta(json!({ "reasoning": "a", "reasoning_content": "a" }))
        + &delta(json!({ "reasoning": "b" }))
        + &delta(json!({ "content": [{ "thinking": [{ "text": "c" }] }, { "type": "text", "text": "o" }] }))
        + "data:{\"choices\":\ndata: [{\"delta\": {\"content\": \"k\"}}], \"error\": null}\n\n"
        + &chat.event(json!({ "choices": [{ "finish_reason": "stop" }], "usage": usage }));
    let message = json!({ "content": "ok", "reasoning": "abc" });
    let unstreamed = json!({ "choices": [{ "message": message, "finish_reason": "stop" }], "usage": usage });
    for reply in
        [Reply::ok(&stream), Reply::ok(&stream).ending(End::Dropped), Reply::ok(format!("{unstreamed:#}"))]
    {
        let heard = ask(&chat.serving(&[reply]).await.1).await;
        assert_eq!(heard.answer.unwrap(), Answer { text: "ok".into(), reasoning: "abc".into() });
        let Usage { input_tokens, cached_input_tokens, output_tokens, .. } = heard.usage;
        assert_eq!((input_tokens, cached_input_tokens, output_tokens), (10, 4, 7));
    }
}

#[tokio::test]
async fn refusals_and_other_endings_are_named() {
    let (chat, anthropic) = (wire("openai"), wire("anthropic"));
    let choice =
        |choice| chat.text("half") + &chat.event(json!({ "choices": [choice] })) + "data: [DONE]\n\n";
    let refusal = chat.event(json!({ "choices": [{ "delta": { "refusal": "I cannot." } }] }));
    let stop = json!({ "stop_reason": "refusal", "stop_details": { "category": "cyber" } });
    let cases = [
        (chat, refusal + &chat.end(false, None), "refused to answer: I cannot."),
        (chat, choice(json!({ "finish_reason": "content_filter" })), "refused to answer\n"),
        (chat, choice(json!({ "finish_reason": "error" })), "ended with `error`"),
        (chat, chat.event(json!({ "error": { "code": 400, "message": "no" } })), "turned the request down"),
        (anthropic, anthropic.event(json!({ "type": "message_delta", "delta": stop })), "answer: cyber"),
        (anthropic, anthropic.text("half") + "data: [DONE]\n\n", "cut off"),
    ];
    for (wire, stream, words) in cases {
        ask(&wire.serving(&[Reply::ok(stream)]).await.1).await.fails(PASSING, words);
    }
}

#[tokio::test]
async fn anthropics_counts_include_the_cache_and_are_summed_over_tries() {
    let wire = wire("anthropic");
    let usage = json!({
        "input_tokens": 5, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 1,
    });
    let half =
        wire.event(json!({ "type": "message_start", "message": { "usage": usage } })) + &wire.text("ok");
    let so_far = |tokens: u64| {
        wire.event(
            json!({ "type": "message_delta", "usage": { "input_tokens": null, "output_tokens": tokens } }),
        )
    };
    let whole = half.clone() + &so_far(4) + &so_far(9) + &wire.end(false, None);
    let heard = ask(&wire.serving(&[Reply::ok(half), Reply::ok(whole)]).await.1).await;
    assert_eq!((heard.counts(), heard.usage.cached_input_tokens), ([2, 1, 650, 9], 600));
}

#[tokio::test]
async fn ollama_gets_one_window_and_a_temperature_and_seed_for_each_turn() {
    let (mock, model) = wire("ollama").serving(&[Reply::ok(wire("ollama").whole("ok"))]).await;
    assert_eq!(model.prompt_room().await, Some(6144));
    for (role, text) in [(Role::Proposer, "a"), (Role::Judge, "a"), (Role::Skeptic, "b")] {
        ask_with(&model, &prompt(role, &[text])).await;
    }
    let chats = mock.chats();
    assert_eq!(mock.requests().len() - chats.len(), 1);
    let options = |name| Vec::from_iter(chats.iter().map(|chat| chat.body["options"][name].clone()));
    assert_eq!(options("num_ctx"), [8192; 3]);
    assert_eq!(options("num_predict"), [2048; 3]);
    assert_eq!(options("temperature"), [0.2, 0.2, 0.7]);
    let seeds = options("seed");
    assert!(seeds[0] == seeds[1] && seeds[1] != seeds[2], "{seeds:?}");
    assert!(chats[0].body["truncate"] == false && chats[0].body["shift"] == false);
}

#[tokio::test]
async fn the_room_for_a_prompt_follows_what_the_server_says() {
    let info = json!({ "general.architecture": "qwen3", "qwen3.context_length": 262_144 });
    let props = |tokens: i64| Reply::ok(json!({ "default_generation_settings": { "n_ctx": tokens } }));
    let cases = [
        ("ollama", Reply::ok(json!({ "model_info": info })), Some(12_288)),
        ("ollama", Reply::ok(json!({ "model_info": info, "capabilities": ["thinking"] })), Some(16_384)),
        (
            "ollama",
            Reply::ok(json!({ "model_info": info, "parameters": "top_k 1\nnum_ctx  4000" })),
            Some(3000),
        ),
        ("ollama", Reply::status(404, ""), Some(6144)),
        ("llama.cpp", props(4096), Some(3072)),
        ("llama.cpp", props(0), None),
        ("llama.cpp", props(-1), None),
        ("llama.cpp", Reply::ok("nonsense"), None),
        ("openai", props(4096), None),
    ];
    for (name, window, room) in cases {
        let mock = Mock::with_window(window, &[]).await;
        assert_eq!(wire(name).model_at(&mock.url).prompt_room().await, room);
    }
}

#[tokio::test]
async fn ollama_is_caught_cutting_a_prompt_in_silence() {
    let wire = wire("ollama");
    let long = prompt(Role::Proposer, &[&"total = add(left, right)\n".repeat(800)]);
    for (read, cut) in [(2050, true), (8192, true), (6000, false), (12, false)] {
        let (_, model) =
            wire.serving(&[Reply::ok(wire.text("ok") + &wire.end(false, Some((read, 1))))]).await;
        let heard = ask_with(&model, &long).await;
        if cut {
            heard.fails(PASSING, &format!("read only {read} tokens"));
        } else {
            assert_eq!(heard.text(), "ok");
        }
    }
}

#[tokio::test]
async fn a_second_address_is_used_only_if_the_right_server_is_there() {
    let (wire, (_port, closed)) = (wire("llama.cpp"), closed_port());
    let llama = Mock::start(&[Reply::ok(wire.whole("ok"))]).await;
    let stranger = Mock::with_window(Reply::status(404, ""), &[Reply::ok(wire.whole("ok"))]).await;
    let falling_back_on = |second: &str| {
        let mut model = wire.model_at(&closed);
        model.server.addresses.push(Address::parse(second).unwrap());
        model
    };
    assert_eq!(ask(&falling_back_on(&llama.url)).await.text(), "ok");
    ask(&falling_back_on(&stranger.url)).await.fails(LASTING, "llama-server");
    assert!(stranger.chats().is_empty());
}

#[test]
fn two_seats_of_one_model_sample_differently() {
    let settings = Settings { seats: vec!["ollama:m".into()], ..Settings::for_tests() };
    let seed = |seat: &Seat| match &seat.occupant {
        Occupant::Model(model) => model.seed_for(&prompt(Role::Proposer, &["Fix it."])),
        _ => panic!("not a model"),
    };
    let seats = Panel::within(&settings, &|_| None).unwrap().seats;
    assert_ne!(seed(&seats[0]), seed(&seats[1]));
}
