//! Each mistake names its cause and the next step, and leaves the user's files as they were.

use test_support::run::Run;
use test_support::world::{World, binary, edit};

use crate::pages::{self, CODE, COMMAND, debate};
use crate::wording::assert_wording;

/// What the run said, after checking that it left nothing in the repo.
#[track_caller]
fn refusal(world: &World, run: &Run) -> String {
    assert_eq!(world.git(&["status", "--porcelain", "--ignored"]), "");
    run.said()
}

#[test]
fn not_a_git_repo() {
    let world = pages::world();
    let run = world.command(binary()).arg("run").current_dir(&world.home).output().unwrap().into();
    assert_wording!(refusal(&world, &run), @"
    Error: [world]/home is not in a git repo
    Hint: start rdebate inside your project (`git init` makes it a repo), or try `rdebate demo`
    [exit status 2]
    ");
}

#[test]
fn no_test_command_to_be_found() {
    let world = World::new(&[("pages.sh", CODE)]);
    let run = world.rdebate(&["run"]);
    assert_wording!(refusal(&world, &run), @r#"
    Error: no test command found in [world]/repo
    Hint: pass the one that you use, as in --test "make check"
    [exit status 2]
    "#);
}

#[test]
fn a_test_command_that_cannot_start() {
    let world = pages::world();
    let run = world.rdebate(&["run", "--test", "no-such-runner --all"]);
    assert_wording!(refusal(&world, &run), @"
    Error: the test command `no-such-runner --all` cannot start:
    Hint: check that it runs in your shell, from this folder, or give another with --test
    [exit status 2]
    ");
}

#[test]
fn an_unknown_seat() {
    let world = pages::world();
    let run = debate(&world, &["olama:small"], &[]);
    assert_wording!(refusal(&world, &run), @"
    Error: --seat: unknown seat `olama`
    Hint: did you mean `ollama:MODEL`? (a seat is PROVIDER:MODEL[@URL], agent:NAME, acp:COMMAND, cli:NAME, cmd:COMMAND, fusion:MODELS, search, solver, human or a [seat.NAME] of your configuration, and the providers are anthropic, openai, openai-responses, gemini, deepseek, mistral, xai, openrouter, groq, azure, openai-compatible, ollama, llama.cpp, vllm, lmstudio)
    [exit status 2]
    ");
}

#[test]
fn a_server_that_is_down() {
    let world = pages::world();
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let run = debate(&world, &[&format!("ollama:small@http://{address}")], &[]);
    run.ends("stopped");
    assert_wording!(refusal(&world, &run), @"
    stopped: No patch was proposed.
      Why: cannot reach ollama at http://127.0.0.1:[port]: [os error]
      Hint: start it with `ollama serve`, or give its address: ollama:MODEL@URL
    [exit status 4]
    ");
}

#[test]
fn a_reply_that_is_nonsense() {
    let world = pages::world();
    let nonsense = "\u{1b}]0;title\u{7}``` {{{ <<<<<<< SEARCH \0 ☃";
    let run = debate(&world, &[&world.seat("one", &[("proposer", nonsense), ("skeptic", nonsense)])], &[]);
    run.ends("unfixed");
    assert_wording!(refusal(&world, &run), @"
    unfixed: No patch was proposed.
      Why: A's replies could not be used. The last was refused with: It holds no edit. Give the changed code in a fenced block or as SEARCH/REPLACE.
      Hint: try again, or seat a stronger model with --seat
    [exit status 1]
    ");
    assert!(!run.stderr.contains('\u{1b}'));
}

#[test]
fn a_comment_in_the_place_of_an_untested_function_is_sent_back() {
    let world = pages::world();
    let untested = "\nheader() {\n    echo \"$1\"\n}\n";
    world.write("pages.sh", CODE.to_owned() + untested);
    let lazy = edit("pages.sh", untested, "\n# (...no changes below here)\n") + &pages::patch(pages::RIGHT);
    let seat = world.seat("one", &[("proposer", &lazy), ("proposer", &pages::patch(pages::RIGHT))]);
    let result = debate(&world, &[&seat], &["--protocol", "solo"]).ends("fixed");
    assert!(!result["patch"].as_str().unwrap().contains("header"), "{result:#}");
    assert!(world.prompts("one", "proposer")[1].contains("put no comment in their place"));
}

#[test]
fn a_program_may_answer_in_a_models_own_markup() {
    let world = pages::world();
    let draft = edit("pages.sh", "footer() {\n", "discarded=1\nfooter() {\n");
    let hunk = format!("@@ pages() {{\n-    echo $(({}))\n+    echo $(({}))\n", pages::BUGGY, pages::RIGHT);
    let reply = format!(
        "<|channel|>analysis<|message|>{draft}<|end|><|start|>assistant<|channel|>final<|message|>\
         *** Begin Patch\n*** Update File: pages.sh\n{hunk}*** End Patch<|return|>"
    );
    let result =
        debate(&world, &[&world.seat("one", &[("proposer", &reply)])], &["--protocol", "solo"]).ends("fixed");
    assert!(!result["patch"].as_str().unwrap().contains("discarded"), "{result:#}");
}

#[test]
fn under_solo_a_call_outside_any_function_may_be_the_fix() {
    let units = "UNITS = {}\n\ndef register(name, size):\n    UNITS[name] = size\n";
    let world = World::new(&[
        ("units.py", units),
        ("test_units.py", "import units\nassert units.UNITS['km'] == 1000\n"),
    ]);
    let seat = world.seat(
        "one",
        &[("proposer", &format!("units.py\n```python\n{units}\nregister(\"km\", 1000)\n```\n"))],
    );
    let args = ["run", "--json", "--test", "python3 test_units.py", "--seat", &seat, "--protocol", "solo"];
    world.rdebate(&args).ends("fixed");
}

#[test]
fn a_complaint_of_one_word_starts_nothing() {
    let world = pages::world();
    let run = world.rdebate(&["udno"]);
    assert_wording!(refusal(&world, &run), @"
    Error: `udno` is not a command
    Hint: did you mean `rdebate undo`?
    [exit status 2]
    ");
}

#[test]
fn mistaken_options() {
    let world = pages::world();
    std::fs::write(
        world.dir.join("stale.patch"),
        "--- a/pages.sh\n+++ b/pages.sh\n@@ -1 +1 @@\n-gone\n+new\n",
    )
    .unwrap();
    let mut said = Vec::new();
    for arguments in [
        &["--protocol", "dual"][..],
        &["--patch", "missing.patch"],
        &["--patch", "../stale.patch"],
        &["--failing", "nope"],
        &["--allow-edit", "[tests"],
        &["--step"],
    ] {
        let run = world.rdebate(&[&["run", "--test", COMMAND], arguments].concat());
        said.push(refusal(&world, &run));
    }
    assert_wording!(said.join("\n\n"), @"
    Error: there is no protocol `dual`
    Hint: did you mean `duel`?
    [exit status 2]

    Error: cannot read missing.patch: [os error]
    Hint: --patch takes the path of a diff file
    [exit status 2]

    Error: ../stale.patch cannot be used: The text to replace, which starts `gone`, is not in pages.sh. Copy it exactly from the file. The closest lines are:
    Hint: give a diff against the files as they are now, with paths from the repo's root
    [exit status 2]

    Error: --failing: no test is called `nope`
    Hint: these fail: leftovers
    [exit status 2]

    Error: --allow-edit holds a bad pattern: error parsing glob '[tests': unclosed character class; missing ']'
    Hint: for example, --allow-edit 'tests/snapshots/**'
    [exit status 2]

    Error: --step needs the screen
    Hint: use `rdebate --step` in a terminal
    [exit status 2]
    ");
}

#[test]
fn nothing_to_apply_or_undo() {
    let world = pages::world();
    let run = world.rdebate(&["apply", "last"]);
    assert_wording!(refusal(&world, &run), @"
    Error: this repo has no debate `last`
    Hint: no debate has been held in this repo; start one with `rdebate`
    [exit status 2]
    ");
    assert_wording!(world.rdebate(&["undo"]).said(), @"
    Error: there is no accept to undo in this repo
    Hint: undo takes back only what rdebate wrote
    [exit status 1]
    ");
}

#[test]
fn a_complaint_on_standard_input_reaches_the_seats_as_data() {
    let world = pages::world();
    let seat = world.seat("one", &[("proposer", &pages::patch(pages::RIGHT))]);
    std::fs::write(world.dir.join("complaint"), "\u{feff}the last page\r\n```\r\nis lost\r\n").unwrap();
    let mut command = world.command(binary());
    command.args(["run", "-", "--json", "--test", COMMAND, "--seat", &seat]);
    Run::from(command.stdin(std::fs::File::open(world.dir.join("complaint")).unwrap()).output().unwrap())
        .ends("fixed");
    assert!(world.prompts("one", "proposer")[0].contains("````\nthe last page\n```\nis lost\n````"));
}
