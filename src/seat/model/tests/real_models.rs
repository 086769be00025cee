//! The clients against real servers, each with a small model that has a window of 8,192 tokens.
//!
//! `RDEBATE_TEST_OLLAMA` and `RDEBATE_TEST_LLAMA_CPP` each hold `MODEL@URL`. `RDEBATE_TEST_FUSION` holds the URLs of
//! SmolLM2 135M and 1.7B under llama.cpp, with a comma between them.

use std::sync::Mutex;

use super::{LASTING, Model, PASSING, ask_with, model, prompt};
use crate::config::{Settings, variable};
use crate::prompt::Prompt;
use crate::record::{Piece, Role};
use crate::seat::Participant;
use crate::seat::backend::Backend;

fn served(provider: &str, by: &str) -> Model {
    let place = variable(by).unwrap_or_else(|| panic!("set {by} to MODEL@URL"));
    model(&format!("{provider}:{place}"), &[])
}

async fn converses(model: &Model) {
    let turns = ["What is 1 + 1? Give only the number.", "2", "What is 2 + 2? Give only the number."];
    let heard = ask_with(model, &prompt(Role::Proposer, &turns)).await;
    println!("{:?} {:?}", heard.answer, heard.usage);
    assert_eq!(heard.shown().text, heard.text());
    assert_eq!((heard.usage.requests, heard.usage.unmetered_requests), (1, 0));
    assert!((30..200).contains(&heard.usage.input_tokens) && heard.usage.output_tokens > 0);

    let case = format!("Notes:\n{}", "A spreadsheet holds numbers.\n".repeat(60));
    let marked = Prompt {
        shared: case.len(),
        ..prompt(Role::Proposer, &[&(case.clone() + turns[0]), turns[1], turns[2]])
    };
    let heard = ask_with(model, &marked).await;
    assert!(heard.usage.input_tokens > 300, "{:?} {:?}", heard.answer, heard.usage);

    let heard = ask_with(model, &prompt(Role::Proposer, &[&"one two three ".repeat(4000)])).await;
    println!("{}", heard.fails(PASSING, "prompt too long"));
}

async fn is_listed(model: &Model) {
    let served = model.served_at(&model.server.addresses[0]).await.unwrap();
    assert!(served.iter().any(|served| served.name == model.name && served.billions.is_some()));
    assert_eq!(model.check().await.unwrap(), "the server has the model, with a window of 8192 tokens");
}

async fn stops_at_the_output_limit(mut model: Model) {
    model.reply_tokens = 3;
    let heard = ask_with(&model, &prompt(Role::Proposer, &["Tell a long story."])).await;
    heard.fails(PASSING, "output limit");
    assert_eq!(heard.usage.output_tokens, 3);
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn ollama() {
    let model = served("ollama", "RDEBATE_TEST_OLLAMA");
    assert_eq!(model.prompt_room().await, Some(6144));
    is_listed(&model).await;
    converses(&model).await;
    stops_at_the_output_limit(model).await;

    let mut absent = served("ollama", "RDEBATE_TEST_OLLAMA");
    absent.name = "absent:1b".into();
    ask_with(&absent, &prompt(Role::Judge, &["Hi."])).await.fails(LASTING, "ollama pull absent:1b");
}

#[tokio::test]
#[ignore = "needs llama.cpp's server"]
async fn llama_cpp() {
    let model = served("llama.cpp", "RDEBATE_TEST_LLAMA_CPP");
    assert_eq!(model.prompt_room().await, Some(6144));
    is_listed(&model).await;
    converses(&model).await;
    stops_at_the_output_limit(model).await;
}

#[tokio::test]
#[ignore = "needs llama.cpp's server"]
async fn the_vendors_dialects_as_llama_cpp_speaks_them() {
    for provider in ["openai", "openai-responses", "openai-compatible", "anthropic"] {
        let model = served(provider, "RDEBATE_TEST_LLAMA_CPP");
        converses(&model).await;
        stops_at_the_output_limit(model).await;
    }
}

#[tokio::test]
#[ignore = "needs two of llama.cpp's servers"]
async fn a_small_member_of_fusion_dissents_and_its_line_is_decoded_again() {
    let servers = variable("RDEBATE_TEST_FUSION").expect("set RDEBATE_TEST_FUSION to URL,URL");
    let (small, large) = servers.split_once(',').unwrap();
    let spec = format!("fusion:llama.cpp:small@{small},llama.cpp:large@{large}*3");
    let fusion = Participant::named(&spec, &Settings::for_tests()).unwrap();
    let pieces = Mutex::new(Vec::new());
    let stream = |piece| pieces.lock().unwrap().push(piece);
    let response = fusion.reply_to(&prompt(Role::Proposer, &["Spell stressed backwards."]), &stream).await;

    let (mut shown, mut dissents) = (String::new(), Vec::new());
    for piece in pieces.into_inner().unwrap() {
        match piece {
            Piece::Answer(text) => shown += &text,
            Piece::Dissent(text) => dissents.push(text),
            _ => {}
        }
    }
    println!("{dissents:#?}\n{shown}");
    assert!(dissents[0].starts_with("small gives") && dissents[0].ends_with("the line is decoded again"));
    assert_eq!(shown, response.answer.unwrap().text, "what was rolled back is never shown");
}
