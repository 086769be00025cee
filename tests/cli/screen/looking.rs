//! What is on the screen, and moving about in it.

use nix::sys::signal::Signal;
use test_support::pty::{DOWN, ENTER, ESC, Pty, RIGHT, TAB, UP};
use test_support::world::{World, edit};

use super::{LARGE, ROOMY, SMALL, debate, felled_then_fixed, fixed, launch, seat, steady_text};
use crate::pages::{self, patch};
use crate::wording::assert_wording;

#[track_caller]
fn snapshot(pty: &Pty, name: &str) {
    let (rows, columns) = pty.seen().screen().size();
    let name = format!("{name}_{columns}x{rows}");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(&*name, steady_text(pty.picture(&name)));
    });
}

fn snapshots(size: (u16, u16)) {
    let mut world = pages::world();
    let pty = fixed(&mut world, size);
    snapshot(&pty, "fixed");
    snapshot(pty.press(UP, "▸A1").press(RIGHT, "A1 × T1"), "attack");
    snapshot(pty.press("r", "Is T1 right?"), "ruling");
    snapshot(pty.press(ESC, "q quit").press(DOWN, "▸A2").press("a", "Accept A2"), "accept");
    snapshot(pty.press(ESC, "q quit").press("v", "cannot come back"), "veto");
    snapshot(pty.press(ESC, "q quit").press("?", "The matrix"), "help");
}

#[test]
fn snapshots_at_80_by_24() {
    snapshots(SMALL);
}

#[test]
fn snapshots_at_200_by_50() {
    snapshots(LARGE);
}

#[test]
fn a_diff_is_split_and_compared_with_another_candidate() {
    let mut world = pages::world();
    let pty = fixed(&mut world, LARGE);
    let side_by_side = |old: &str| {
        let old = format!("-     echo $(({old}))");
        drop(pty.until("both sides on a row", |seen| {
            seen.text().lines().any(|row| row.contains(&old) && row.contains("3 +"))
        }));
    };
    pty.send("d");
    side_by_side(pages::BUGGY);
    pty.press("=", "A2 against A1").picture("compared");
    side_by_side(pages::HASTY);
}

#[test]
fn a_patch_grows_as_it_streams_with_its_reasoning_folded() {
    let mut world = pages::world();
    let reply = "<think>first count the leftovers</think>Round **up**.\npages.sh\n<<<<<<< SEARCH\n    echo $(($1 / $2))\n=======\n    echo $((half written";
    world.install("slow", &format!("[ $RDEBATE_ROLE = proposer ] && printf '%s' '{reply}'; exec sleep 600"));
    let mut pty = debate(&world, ROOMY, &["cmd:slow"], &[]);
    pty.sees("A is writing a patch")
        .sees("+     echo $((half written")
        .sees("Round up.")
        .sees("4 words of reasoning");
    pty.press("f", "first count the leftovers");
    pty.press("x", "End the debate now?").press("y", "STOPPED").picture("stopped").send("q");
    assert_eq!(pty.exit_status(), 4);
}

#[test]
fn a_failed_run_opens_at_its_failure() {
    let tests = pages::TESTS
        .replace("echo 1..2\n", "echo 1..2\nseq 1000 2000\n")
        .replace("exit", "seq 3000 4000\nexit");
    let world = World::new(&[("pages.sh", pages::CODE), ("tests/run.sh", &tests)]);
    let pty = debate(&world, SMALL, &[], &["--rounds", "0"]);
    pty.sees("UNFIXED").sees("not ok 1 - leftovers").picture("unfixed");
    pty.click("not ok 1").press("G", "4000").press("g", "1..2");
}

#[test]
fn seats_that_do_not_fit_become_tabs() {
    let mut world = pages::world();
    let reply = |name: &str| format!("{name} speaks\n\n{}", patch(pages::RIGHT));
    let seats = ["one", "two", "three", "four", "five"]
        .map(|name| seat(&mut world, name, &[("proposer", &reply(name))]));
    let pty = debate(&world, LARGE, &seats.each_ref().map(String::as_str), &[]);
    pty.sees("FIXED").sees("×5").sees("cmd:one").sees("cmd:five").picture("five_seats");
    pty.resize(80, 36).sees(" A  B  C  D  E ").click("C  D  E").sees("cmd:three");
    pty.press(RIGHT, "cmd:four").picture("tabs").press("p", "Prompt ").sees(": D ");
}

#[test]
fn the_timeline_goes_back_and_a_branch_goes_on_from_there() {
    let mut world = pages::world();
    let other = seat(&mut world, "other", &[("proposer", &patch(pages::ALSO_RIGHT))]);
    let pty = fixed(&mut world, ROOMY);
    pty.press(",", "This is the past.").press("a", "to come back, or b");
    while pty.text().contains("A2") {
        let frames = pty.seen().frames;
        drop(pty.send(",").until("a frame", |seen| seen.frames > frames));
    }
    pty.sees("A1 passes your 2 tests but fails T1").picture("past");
    pty.press("b", "Branch from here").paste("use no division").picture("branch");
    pty.press(TAB, "▸ Seats").paste(&other).press(ENTER, "FIXED").sees("branch ").sees(pages::ALSO_RIGHT);
    let prompts = world.prompts("other", "proposer");
    assert!(prompts[0].contains("use no division") && prompts[0].contains(pages::HASTY), "{prompts:?}");
    assert_eq!(world.rdebate(&["log"]).stdout.lines().count(), 2);
    // The branch is still on the screen, and needs nothing of its parent.
    assert_wording!(world.rdebate(&["prune", "--older-than", "0"]).said(), @"
    Removed 1 debate and freed [size].
    Kept 1 debate that another rdebate has open.
    ");
    assert_wording!(world.rdebate(&["apply", "last"]).said(), @"Wrote A2 to pages.sh. `rdebate undo` takes it back.");
}

#[test]
fn a_second_terminal_watches_and_can_change_nothing() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let host = debate(&world, SMALL, &[&seat], &["--step"]);
    host.sees("Next: A proposes");
    let mut guest = launch(&world, SMALL, &["watch", "last"]);
    guest.sees("watching").sees("Next: A proposes").press(" ", "read-only");
    host.send(" ");
    guest.sees("FIXED").send(TAB).loses("read-only").press("a", "read-only").send("q");
    assert_eq!(guest.exit_status(), 0);
    assert_eq!(world.read("pages.sh"), pages::CODE);
}

#[test]
fn a_replay_steps_and_plays_from_the_first_moment() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    pages::debate(&world, &[&seat], &[]).ends("fixed");
    let pty = launch(&world, ROOMY, &["replay", "last"]);
    pty.sees("the debate opens").press("n", " 2/").press(" ", "FAULT FOUND").sees("FIXED").picture("replay");
    pty.press(",", "LEADING");
}

#[test]
fn a_killed_debate_resumes_without_asking_again() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let mut killed = debate(&world, SMALL, &[&seat], &["--step"]);
    killed.sees("Next: A proposes").press("n", "Next: B attacks").press("n", "Next: A revises or defends A1");
    let watcher = launch(&world, SMALL, &["watch", "last"]);
    watcher.sees("A1 passes");
    killed.signal(Signal::SIGKILL);
    killed.exit_status();
    watcher.sees("no longer running");

    let mut pty = launch(&world, SMALL, &["resume", "last"]);
    pty.sees("FIXED").press("a", "Accept A2").press(ENTER, "ACCEPTED").send("q");
    assert_eq!(pty.exit_status(), 0);
    assert_eq!(world.read("pages.sh"), pages::code(pages::RIGHT));
    assert_eq!(world.prompts("scripted", "proposer").len(), 2);
}

/// `SCREEN_PICTURES=assets cargo test --test cli the_recorded_demo` makes the README's picture.
#[test]
fn the_recorded_demo_says_that_it_is_recorded() {
    let world = pages::world().with_default_settings();
    let pty = launch(&world, (110, 32), &["demo", "--recorded"]);
    pty.sees("The replies are recorded").film("demo", "FIXED").sees("recorded replies");
}

#[test]
fn a_long_diff_is_moved_through_by_hunk_and_by_file() {
    let numbers: String = (100..200).map(|n| format!("n{n}=0\n")).collect();
    let mut world = World::new(&[&pages::FILES[..], &[("a.sh", &numbers), ("b.sh", &numbers)]].concat());
    let set = |path, n| edit(path, &format!("n{n}=0\n"), &format!("n{n}=1\n"));
    let edits = [set("a.sh", 110), set("a.sh", 150), set("a.sh", 190), set("b.sh", 130), patch(pages::RIGHT)];
    let replies = [("proposer", "```look\nread a.sh 1-2\n```"), ("proposer", &edits.concat())];
    let seat = seat(&mut world, "scripted", &replies);
    let pty = debate(&world, ROOMY, &[&seat], &[]);
    pty.sees("FIXED").sees("A1  3 files").click("11 + n110=1").sees("▸ 11 +");
    pty.press("]", "53   n152=0")
        .loses("11 + n110=1")
        .press("}", "31 + n130=1")
        .picture("files")
        .press("{", "11 + n110=1");
    pty.click("A  cmd:").press("g", "↳ read a.sh 1-2");
}

#[test]
fn a_review_shows_the_change_and_what_its_finding_did_before_it() {
    let mut world = World::new(&[("pages.sh", &pages::code(pages::RIGHT)), ("tests/run.sh", pages::TESTS)]);
    world.write("pages.sh", pages::code(pages::HASTY));
    let replies = [("skeptic", &*pages::attack(20, 2)), ("judge", &pages::ruling("stands"))];
    let seat = seat(&mut world, "scripted", &replies);
    let pty = launch(&world, LARGE, &["review", "--test", pages::COMMAND, "--seat", &seat]);
    pty.sees("FAULTY")
        .sees("Under review")
        .sees("base × T1  ✗")
        .picture("review")
        .press(UP, "before × T1  ✓");
}

#[test]
fn a_fusion_seats_pane_shows_its_dissent() {
    use crate::protocols::fusion::{member, spec};
    let (world, members) = (pages::world(), [0.98, 0.98, 0.005].map(|hasty| member(hasty, 7)));
    let pty = debate(&world, LARGE, &[&spec(&members, "")], &["--protocol", "greedy"]);
    pty.sees("FIXED").sees("m3 gives").sees("the line is decoded again").picture("dissent");
}

#[test]
fn a_watcher_sees_test_output_and_a_reply_as_they_come_and_nothing_of_that_stays() {
    let mut world = pages::world();
    let go = world.dir.join("go");
    let waits = format!("echo '# half way'; until [ -e {} ]; do sleep 0.1; done\n", go.display());
    world.write("tests/run.sh", waits + pages::TESTS);
    world.install("slow", "printf 'my first words are '; exec sleep 600");
    let mut host = debate(&world, ROOMY, &["cmd:slow"], &["--sandbox", "off"]);
    host.sees("half way");
    let guest = launch(&world, ROOMY, &["watch"]);
    guest.sees("half way").sees("running");
    test_support::world::write(&go, "");
    guest.sees("my first words");
    host.press("q", "Quit?").send("y");
    host.exit_status();
    let id = &world.rdebate(&["show", "--json"]).ends("stopped")["id"];
    assert!(!world.journal(id).with_file_name("live").exists());
}
