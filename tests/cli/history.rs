//! `log`, `show`, `replay` and `prune`, and the journals and files that they find.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};
use test_support::run::Run;
use test_support::world::{World, binary, closing, edit, wait_until, write};

use crate::disk::{Contents, copies};
use crate::pages::{self, BUGGY, CODE, COMMAND, RIGHT, TESTS, attack, debate, patch};
use crate::wording::assert_wording;

#[test]
fn log_lists_debates_newest_first_and_show_repeats_the_result() {
    let world = pages::world();
    assert_wording!(world.rdebate(&["log"]).said(), @"No debate has been held in this repo. Start one with `rdebate`.");
    assert_wording!(world.rdebate(&["show"]).said(), @"
    Error: this repo has no debate `last`
    Hint: no debate has been held in this repo; start one with `rdebate`
    [exit status 2]
    ");
    let first = debate(&world, &[&world.seat("one", &[("proposer", &patch("0"))])], &["--rounds", "1"])
        .ends("unfixed");
    let seat = world.seat("two", &[("proposer", &patch(RIGHT)), ("skeptic", &attack(20, 2))]);
    let second = debate(&world, &[&seat], &["--apply", "pages are lost"]).ends("fixed");

    let log: Value = serde_json::from_str(&world.rdebate(&["log", "--json"]).stdout).unwrap();
    let brief = |entry: &Value| json!([entry["id"], entry["state"], entry["subject"], entry["accepted"]]);
    assert_eq!(brief(&log[0]), json!([second["id"], "fixed", "pages are lost", "A1"]));
    assert_eq!(brief(&log[1]), json!([first["id"], "unfixed", "leftovers", null]));
    let run = world.rdebate(&["log", "-n", "1"]);
    assert_wording!(run.said(), @"and 1 older; to see them: rdebate log -n 2");
    assert_eq!(run.stdout.lines().count(), 1);

    assert_eq!(world.rdebate(&["show", "--json"]).ends("fixed"), second);
    assert_eq!(world.rdebate(&["show", first["id"].as_str().unwrap(), "--json"]).ends("unfixed"), first);
    let shown = world.rdebate(&["show"]).stdout;
    assert!(
        shown.contains("survived 1 attack") && shown.contains(RIGHT) && shown.contains("T1    20 items"),
        "{shown}"
    );
    assert!(world.rdebate(&["replay"]).stdout.contains("patch A1 (1 file, +1 -1)"));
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
    write(&path, journal.replacen(r#""format":3"#, r#""format":99"#, 1));
    assert_wording!(world.rdebate(&["show"]).said(), @"
    Error: [world]/home/[folder]/rdebate/repos/repo-[hash]/debates/[id]/journal.jsonl is from a newer rdebate
    Hint: update rdebate
    [exit status 2]
    ");
    write(&path, journal.replacen(r#""event":"opened""#, "oops", 1));
    assert_wording!(world.rdebate(&["resume"]).said(), @"
    Error: line 3 of [world]/home/[folder]/rdebate/repos/repo-[hash]/debates/[id]/journal.jsonl is damaged: key must be a string at line 1 column [n]
    Hint: restore the file from a backup, or hold the debate again
    [exit status 2]
    ");
    assert!(world.rdebate(&["log"]).stdout.contains("unreadable"));
}

/// Holds a debate that a patch file wins, and returns its id.
fn quick_debate(world: &World) -> Value {
    let patch = pages::patch_file(world, RIGHT);
    let run = world.rdebate(&["run", "--json", "--rounds", "0", "--test", COMMAND, "--patch", &patch]);
    run.ends("fixed")["id"].clone()
}

fn make_old(world: &World, id: &Value) {
    let long_ago = SystemTime::now() - Duration::from_hours(31 * 24);
    fs::File::open(world.journal(id)).unwrap().set_modified(long_ago).unwrap();
}

#[test]
fn equal_files_are_stored_once_and_go_with_the_last_debate_that_needs_them() {
    let world = pages::world().unconfined();
    let (data, only_at_first) = (vec![7; 1 << 20], b"only at first");
    world.write("data", &data);
    world.write("same data", &data);
    world.write("notes", only_at_first);
    let first = quick_debate(&world);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to pages.sh. `rdebate undo` takes it back.");
    world.write("pages.sh", CODE);
    fs::remove_file(world.repo.join("notes")).unwrap();
    quick_debate(&world);
    assert_eq!([copies(&world.data(), &data), copies(&world.data(), pages::code(RIGHT).as_bytes())], [1, 1]);
    let doctor = || world.rdebate(&["doctor", "--test", COMMAND]).stdout;
    assert!(doctor().contains(" 1.0") && doctor().contains("MiB for 2 debates"), "{}", doctor());

    assert_wording!(world.rdebate(&["prune"]).said(), @"
    There is nothing to remove.
    Kept 2 debates used in the last 30 days. --older-than DAYS sets another age.
    ");
    make_old(&world, &first);
    assert!(doctor().contains("`rdebate prune` removes 1 not used for 30 days"), "{}", doctor());
    let stored = Contents::of(&world.data());
    let planned = world.rdebate(&["prune", "--dry-run"]);
    assert_wording!(planned.said(), @"
    Would remove 1 debate and free [size].
    Kept 1 debate used in the last 30 days. --older-than DAYS sets another age.
    ");
    assert!(planned.stdout.starts_with(first.as_str().unwrap()));
    stored.are_unchanged();
    let pruned = world.rdebate(&["prune"]);
    assert_eq!(pruned.stdout, planned.stdout);
    assert_eq!(pruned.stderr, planned.stderr.replace("Would remove", "Removed").replace("free", "freed"));
    assert_eq!([copies(&world.data(), &data), copies(&world.data(), only_at_first)], [1, 0]);

    // The kept debate needs its copy now, and the pruned one's accept can still be undone.
    fs::remove_file(world.repo.join("data")).unwrap();
    world.rdebate(&["resume", "--json"]).ends("fixed");
    let pruned = world.rdebate(&["prune", "--older-than", "0"]);
    assert_wording!(pruned.mentions(" 1.0").said(), @"Removed 1 debate and freed [size].");
    assert_eq!(copies(&world.data(), &data), 0);
    assert_wording!(world.rdebate(&["log"]).said(), @"No debate has been held in this repo. Start one with `rdebate`.");
    world.write("pages.sh", pages::code(RIGHT));
    assert_wording!(world.rdebate(&["undo"]).said(), @"Took back P1 of debate [id]: pages.sh");
    assert_eq!(world.read("pages.sh"), CODE);
    assert_wording!(world.rdebate(&["prune"]).said(), @"Removed no debate, and freed [size] of spare files.");
    assert_eq!(copies(&world.data(), CODE.as_bytes()), 0);
}

#[test]
fn damage_to_a_stored_file_does_not_spread_to_later_debates() {
    let world = pages::world().unconfined();
    let blobs = world.journal(&quick_debate(&world)).with_file_name("blobs");
    fs::read_dir(blobs).unwrap().for_each(|blob| fs::write(blob.unwrap().path(), "damaged").unwrap());
    quick_debate(&world);
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote P1 to pages.sh. `rdebate undo` takes it back.");
    assert_eq!(world.read("pages.sh"), pages::code(RIGHT));
}

#[test]
fn prune_leaves_a_debate_alone_while_it_is_held_or_applied() {
    let world = pages::world().unconfined();
    let (hold, reached) = (world.dir.join("hold"), world.dir.join("reached"));
    let wait = format!(": >{}; while [ -e {} ]; do sleep 0.01; done", reached.display(), hold.display());
    world.write("tests/run.sh", format!("{wait}\n{TESTS}"));
    let prune_during = |args: &[&str]| {
        write(&hold, "");
        _ = fs::remove_file(&reached);
        let mut command = world.command(binary());
        let child = command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("a trial runs", || reached.exists());
        let pruned = world.rdebate(&["prune", "--older-than", "0"]);
        fs::remove_file(&hold).unwrap();
        assert_wording!(pruned.said(), @"
        There is nothing to remove.
        Kept 1 debate that another rdebate has open.
        ");
        Run::from(child.wait_with_output().unwrap())
    };
    let patch = pages::patch_file(&world, RIGHT);
    prune_during(&["run", "--json", "--rounds", "0", "--test", COMMAND, "--patch", &patch]).ends("fixed");
    world.write("pages.sh", format!("{CODE}# mine\n"));
    assert_wording!(prune_during(&["apply", "last"]).said(), @"
    Your files have changed since the snapshot. Testing P1 again with them.
    Wrote P1 to pages.sh, merged with your edits and tested again. `rdebate undo` takes it back.
    ");
}

#[test]
fn the_debates_of_a_repo_that_is_gone_are_pruned_only_when_asked() {
    let mut world = pages::world().unconfined();
    let id = quick_debate(&world);
    make_old(&world, &id);
    let journal = world.journal(&id);
    fs::rename(&world.repo, world.dir.join("moved")).unwrap();
    world.repo = world.dir.join("moved");
    assert_wording!(world.rdebate(&["prune"]).said(), @"There is nothing to remove.");
    let doctor = world.rdebate(&["doctor", "--test", COMMAND]).stdout;
    assert!(doctor.contains("for 1 debate; `rdebate prune --all-repos` removes 1"), "{doctor}");

    world.repo = world.home.clone();
    assert_wording!(world.rdebate(&["prune"]).said(), @"
    Error: [world]/home is not in a git repo
    Hint: run it inside a repo, or add --all-repos
    [exit status 2]
    ");
    assert_wording!(world.rdebate(&["prune", "--older-than", "a week"]).said(), @"
    error: invalid value 'a week' for '--older-than <DAYS>': give a whole number of days, such as 7

    For more information, try '--help'.
    [exit status 2]
    ");
    assert_wording!(world.rdebate(&["prune", "--all-repos", "--older-than", "4000000000"]).said(), @"
    There is nothing to remove.
    Kept 1 debate used in the last 4000000000 days. --older-than DAYS sets another age.
    ");
    assert!(journal.exists());
    assert_wording!(world.rdebate(&["prune", "--all-repos"]).said(), @"Removed 1 debate and freed [size].");
    assert!(!journal.exists());
}
