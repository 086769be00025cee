//! `log`, `show` and `replay`, and the journals that they read.

use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::pages::{self, BUGGY, RIGHT, attack, debate, patch};
use crate::world::{closing, edit, write};

#[test]
fn log_lists_debates_newest_first_and_show_repeats_the_result() {
    let world = pages::world();
    world.rdebate(&["log"]).says("No debate");
    assert_eq!(world.rdebate(&["show"]).says("no debate has been held").code, 2);
    let first = debate(&world, &[&world.seat("one", &[("proposer", &patch("0"))])], &["--rounds", "1"])
        .ends("unfixed");
    let seat = world.seat("two", &[("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 2))]);
    let second = debate(&world, &[&seat], &["--apply", "pages are lost"]).ends("fixed");

    let log: Value = serde_json::from_str(&world.rdebate(&["log", "--json"]).stdout).unwrap();
    let brief = |entry: &Value| json!([entry["id"], entry["state"], entry["subject"], entry["accepted"]]);
    assert_eq!(brief(&log[0]), json!([second["id"], "fixed", "pages are lost", "A1"]));
    assert_eq!(brief(&log[1]), json!([first["id"], "unfixed", "leftovers", null]));
    assert_eq!(world.rdebate(&["log", "-n", "1"]).says("1 older").stdout.lines().count(), 1);

    assert_eq!(world.rdebate(&["show", "--json"]).ends("fixed"), second);
    assert_eq!(world.rdebate(&["show", first["id"].as_str().unwrap(), "--json"]).ends("unfixed"), first);
    let shown = world.rdebate(&["show"]).stdout;
    assert!(
        shown.contains("survived 1 attack") && shown.contains(RIGHT) && shown.contains("T1    20 items"),
        "{shown}"
    );
    assert!(world.rdebate(&["replay"]).stdout.contains("candidate A1 (1 file, +1 -1)"));
}

#[test]
fn a_models_words_stay_text_in_markdown() {
    let world = pages::world();
    let words = "@EVIL `` ![EVIL](http://EVIL.invalid) </details> <b>EVIL</b>\n\n# EVIL | \u{1b}[31m`";
    let fix = edit(
        "pages.sh",
        &format!("    echo $(({BUGGY}))\n"),
        &format!("    echo $(({RIGHT})) # ``` <b>EVIL</b>\n"),
    );
    let test = edit("tests/test_x.sh", "", ": <<'END'\n```\n# EVIL\nEND\n");
    let closing = closing(json!({ "claim": words, "basis": words }));
    let seat = world.seat("one", &[("proposer", &(fix + &closing)), ("skeptic", &(test + &closing))]);
    debate(&world, &[&seat], &[words]).ends("fixed");

    let markdown = world.rdebate(&["show", "--markdown"]).stdout;
    let (mut is_in_block, mut quoted) = (false, 0);
    for event in Parser::new_ext(&markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(_) => is_in_block = false,
            Event::Code(text) => quoted += usize::from(text.contains("EVIL")),
            Event::Text(text) if is_in_block => quoted += usize::from(text.contains("EVIL")),
            other => assert!(!format!("{other:?}").contains("EVIL"), "{other:?} in:\n{markdown}"),
        }
    }
    assert!(quoted >= 6 && !markdown.contains('\u{1b}'), "{markdown}");
    assert!(markdown.contains("| A1 | pass | pass | +1 -1 |"), "{markdown}");
}

#[test]
fn a_damaged_or_newer_journal_is_named_and_hides_no_other() {
    let world = pages::world();
    let result = debate(&world, &[&world.seat("one", &[("proposer", &patch(RIGHT))])], &[]).ends("fixed");
    let path = world.journal(&result["id"]);
    let journal = fs::read_to_string(&path).unwrap();

    write(&path, journal.replace('\n', "\r\n\r\n"));
    assert_eq!(world.rdebate(&["show", "--json"]).ends("fixed"), result);
    write(&path, journal.replacen(r#""format":2"#, r#""format":99"#, 1));
    assert_eq!(world.rdebate(&["show"]).says("newer rdebate").code, 2);
    write(&path, journal.replacen(r#""event":"opened""#, "oops", 1));
    assert_eq!(world.rdebate(&["resume"]).says("line 3 of").code, 2);
    assert!(world.rdebate(&["log"]).stdout.contains("unreadable"));
}
