//! Whole debates through each dialect, and what the configuration makes of the seats.

use test_support::mock::{Mock, Reply};
use test_support::wire::Wire;
use test_support::world::World;

use super::machine::{KEY, Machine, is_proposal, scripted};
use crate::pages::{self, CODE};
use crate::wording::assert_wording;

#[test]
fn a_debate_runs_through_every_dialect() {
    for (wire, provider) in Wire::ALL {
        let mock = Mock::answering(move |request| Reply::ok(wire.whole(&scripted(request))).in_chunks_of(5));
        let usage =
            &Machine::new().debate(&[&format!("{provider}:m@{}", mock.url)], &[]).ends("fixed")["usage"];
        assert_eq!(usage["input_tokens"], 100 * mock.chats().len(), "{provider}");
    }
}

#[test]
fn a_bad_key_stops_one_seat_at_once_and_the_others_go_on() {
    let mut machine = Machine::new();
    let _openai = machine.vendor("OPENAI", Wire::Chat);
    let error = Wire::Anthropic.error("authentication_error", &format!("invalid key {KEY}"));
    let anthropic = Mock::start(&[Reply::status(401, error)]);
    machine.set("ANTHROPIC_API_KEY", KEY).set("ANTHROPIC_BASE_URL", &anthropic.url);
    let run = machine.debate(&["anthropic:claude-haiku-5-5", "openai:gpt-6-luna", "openai:gpt-6-luna"], &[]);
    assert_wording!(run.lines_with(&["A failed: "]), @"A failed: anthropic at http://127.0.0.1:[port] denied access: HTTP 401, invalid key … Hint: set ANTHROPIC_API_KEY to a key that can use this model");
    run.ends("fixed");
    // Its two turns of the opening began together.
    assert!(anthropic.chats().len() <= 2 && !(run.stderr + &run.stdout).contains(KEY));
}

#[test]
fn every_turn_of_a_debate_marks_the_same_case_for_the_cache() {
    let notes = "    # A note that makes the case long enough to cache.\n".repeat(40);
    let secret = format!("    token={KEY}\n");
    let code = CODE.replace("pages() {\n", &format!("pages() {{\n{secret}{notes}"));
    let mut machine = Machine::around(World::new(&[("pages.sh", &code), pages::FILES[1]]));
    let anthropic = machine.vendor("ANTHROPIC", Wire::Anthropic);
    machine.debate(&["anthropic:claude-haiku-5-5"], &[]).ends("fixed");
    let chats = anthropic.chats();
    let prefix =
        |index: usize| (&chats[index].body["system"], &chats[index].body["messages"][0]["content"][0]);
    assert!(chats.len() >= 2 && (1..chats.len()).all(|index| prefix(index) == prefix(0)));
    assert!(
        prefix(0).1["cache_control"].is_object() && prefix(0).1["text"].as_str().unwrap().contains("pages()")
    );
}

#[test]
fn named_seats_keep_to_their_roles_and_personas() {
    let machine = Machine::new();
    let mock = Mock::answering(|request| Reply::ok(Wire::Ollama.whole(&scripted(request))));
    machine.world.configure(&format!(
        "seats = ['Picky', 'writer']
        [seat.writer]\nspec = 'ollama:w@{0}'\nroles = ['proposer']
        [seat.picky]\nspec = 'ollama:p@{0}'\nroles = ['skeptic']\npersona = 'You distrust rounding.'\ntemperature = 1.1
        [role.proposer]\npersona = 'You write small patches.'",
        mock.url
    ));
    let run = machine.debate(&[], &[]);
    assert_wording!(run.lines_with(&["seat A  ", "seat B  "]), @"
    seat A    picky (skeptic)
    seat B    writer (proposer)
    ");
    run.ends("fixed");
    for chat in mock.chats() {
        let expected = match is_proposal(&chat) {
            true => ("w", 0.2, "You write small patches."),
            false => ("p", 1.1, "You distrust rounding."),
        };
        assert!(chat.body["model"] == expected.0 && chat.body["options"]["temperature"] == expected.1);
        assert!(chat.body["messages"][0]["content"].as_str().unwrap().ends_with(expected.2));
    }
}

#[test]
fn a_case_takes_the_first_route_that_fits_unless_seats_are_passed() {
    let test = "from sums import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n";
    let code = "def total(numbers):\n    return sum(numbers) + 1\n";
    let fails = "grep -q total sums.py && echo 'sums.py:2: in total: AssertionError'; exit 1";
    let machine =
        Machine::around(World::new(&[("sums.py", code), ("test_sums.py", test), ("tests/run.sh", fails)]));
    let mock = Mock::start(&[Reply::status(404, "")]);
    let seats = |model: &str| format!("seats = ['ollama:{model}@{}']", mock.url);
    let asked = |routes: &str, flags: &[&str]| {
        machine.world.configure(&format!("{}\n{routes}", seats("usual")));
        let (before, run) = (mock.chats().len(), machine.debate(flags, &[]));
        let model = mock.chats()[before].body["model"].as_str().unwrap().to_owned();
        assert_eq!(run.stderr.matches("your code goes to").count(), 1, "{}", run.stderr);
        run.mentions(&format!("ollama:{model}@{}: your code goes to", mock.url));
        model
    };
    let misfits = format!(
        "[route.z]\nlanguages = ['rust']\n{}\n[route.y]\nmin_lines = 3\n{}\n",
        seats("rusty"),
        seats("large")
    );
    let fits = format!(
        "{misfits}[route.x]\nlanguages = ['Python']\nmax_lines = 2\n{}\n[route.a]\n{}",
        seats("small"),
        seats("any")
    );
    assert_eq!(asked(&misfits, &[]), "usual");
    assert_eq!(asked(&fits, &[&format!("ollama:passed@{}", mock.url)]), "passed");
    assert_eq!(asked(&fits, &[]), "small");
    let before = mock.chats().len();
    machine.world.rdebate(&["resume", "--json"]);
    assert_eq!(mock.chats()[before].body["model"], "small");
}
