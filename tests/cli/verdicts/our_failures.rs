//! A test that fails because of the sandbox, a time-out or a stale build is named as that, and no seat is paid.

use test_support::world::{World, write};

use crate::pages::{self, COMMAND, TESTS};
use crate::patches::{project, try_patch};
use crate::wording::assert_wording;

/// What the debate said, after checking that it stopped and asked no seat.
#[track_caller]
fn stops_unpaid(world: &World, command: &str) -> String {
    let seat = world.seat("one", &[]);
    let run = world.rdebate(&["run", "--json", "--test", command, "--seat", &seat]);
    run.ends("stopped");
    assert!(world.prompts("one", "proposer").is_empty() && world.prompts("one", "skeptic").is_empty());
    run.said()
}

#[test]
fn a_test_can_commit_though_the_user_signs_commits() {
    let world = pages::world();
    let commit = "d=$(mktemp -d) && git -C $d init -q && git -C $d commit -q --allow-empty -m x || exit\n";
    world.write("tests/run.sh", format!("{commit}{TESTS}"));
    world.commit();
    // Like gpg, this signer needs a key that the sandbox hides.
    write(&world.home.join(".gnupg/key"), "made up");
    let signer = world.dir.join("signer");
    write(&signer, "#!/bin/sh\ncat ~/.gnupg/key && printf '\\n[GNUPG:] SIG_CREATED ' >&2\n");
    assert!(world.command("chmod").arg("+x").arg(&signer).status().unwrap().success());
    world.git(&["config", "--global", "gpg.program", signer.to_str().unwrap()]);
    world.git(&["config", "--global", "commit.gpgsign", "true"]);
    try_patch(&world, &[super::FIX], &["--test", COMMAND]).ends("fixed");
}

#[test]
fn a_test_that_lacks_what_the_sandbox_withholds_is_no_test_to_fix() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let connect = format!("socket.create_connection(('127.0.0.1', {port}))");
    let mut said = Vec::new();
    for need in [&*connect, "os.environ['SHOP_TOKEN']", "open(os.path.expanduser('~/.aws/config'))"] {
        let tests = format!(
            "import os, socket, unittest, lib\nclass T(unittest.TestCase):\n    def test_a(self): assert lib.size() == 2, 'size'\n    \
             def test_b(self): {need}\n"
        );
        let mut world = project(&[("lib.py", "def size(): return 1\n"), ("test_lib.py", &tests)]);
        world.set_env("SHOP_TOKEN", "made-up-for-this-test");
        write(&world.home.join(".aws/config"), "");
        said.push(stops_unpaid(&world, "python3 -m unittest").replace(&port, "PORT"));
        try_patch(&world, &[("lib.py", "1", "2")], &["--test", "python3 -m unittest", "--failing", "test_a"])
            .ends("fixed");
    }
    assert_wording!(said.join("\n\n"), @"
    stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
      Why: the tests need the server on port PORT of this machine, which the sandbox shuts off
      Hint: pass --service PORT to open that port alone for this repo; model-written tests will then reach that database too; or, to debate only the other failures, name them: --failing test_lib.T.test_a
    [exit status 4]

    stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
      Why: test_lib.T.test_b seems to need SHOP_TOKEN, which trials do not get, as it looks like a secret
      Hint: name it in the `pass_env` setting; or, to debate only the other failures, name them: --failing test_lib.T.test_a
    [exit status 4]

    stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
      Why: test_lib.T.test_b seems to need [world]/home/.aws, which the sandbox hides
      Hint: pass --sandbox off; or, to debate only the other failures, name them: --failing test_lib.T.test_a
    [exit status 4]
    ");
}

#[test]
fn an_old_build_is_found_before_any_seat_is_asked() {
    let files = [
        (
            "rows.c",
            "#include <stdio.h>\nint rows(void) { return 25 / 10; }\nint main(void) { printf(\"%d\\n\", rows()); }\n",
        ),
        ("test.sh", "echo \"rows gave $(./out)\"; [ $(./out) = 3 ]\n"),
    ];
    let world = project(&files);
    assert!(world.command("cc").args(["-o", "out", "rows.c"]).status().unwrap().success());
    let seat = world.seat("one", &[]);
    let run =
        world.rdebate(&["run", "--json", "--test", "sh test.sh", "--protocol", "solo", "--seat", &seat]);
    assert_wording!(run.said(), @"
    stopped: No patch was proposed.
      Why: the tests do not run the repo's code: they give the same results with rows.c and the repo's other sources broken on purpose
      Hint: they probably use an installed copy or an old build; install the project as editable (`pip install -e .`), or give its build command as the `setup` setting
    [exit status 4]
    ");
    run.ends("stopped");
    assert!(world.prompts("one", "proposer").is_empty());
}

#[test]
#[ignore = "waits for minutes"]
fn a_long_silence_is_not_taken_for_a_hang() {
    let world = pages::world();
    world.write("tests/run.sh", format!("sleep 100\n{TESTS}"));
    world.commit();
    let result = try_patch(&world, &[super::FIX], &["--test", COMMAND]).ends("fixed");
    assert_eq!(result["failing"], serde_json::json!(["leftovers"]));
    assert_eq!(
        result["caveats"][0],
        "One run takes over 30 s, so luck was checked by 2 runs with it and without it, not 4."
    );
}

#[test]
#[ignore = "waits for minutes"]
fn a_long_silence_that_never_ends_is_named_as_our_time_out() {
    let world = pages::world();
    world.write("tests/run.sh", "sleep 3000\n");
    let said = stops_unpaid(&world, COMMAND);
    assert!(said.contains("give --test-timeout SECONDS"), "{said}");
}
