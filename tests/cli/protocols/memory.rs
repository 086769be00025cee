//! Ratings and notes.

use std::io::Write;

use serde_json::{Value, json};
use test_support::world::World;

use super::{asked, each, wrong};
use crate::pages::{self, RIGHT, debate, patch};
use crate::wording::assert_wording;

/// Stores twenty wins of `winner` over each of `losers`.
pub fn rate(world: &World, role: &str, winner: &str, losers: &[&str]) {
    let player = |name: &str| json!({ "name": name, "role": role });
    let game = |loser: &&str| json!({ "winner": player(winner), "loser": player(loser), "is_draw": false });
    let games: Value = losers.iter().cycle().take(20 * losers.len()).map(game).collect();
    let debate = format!("{winner} {losers:?}");
    let line = json!({ "format": 1, "debate": debate, "language": "other", "games": games, "dropped": [] });
    std::fs::create_dir_all(world.data()).unwrap();
    let file = std::fs::File::options().append(true).create(true).open(world.data().join("ratings.jsonl"));
    writeln!(file.unwrap(), "{line}").unwrap();
}

fn listed(world: &World, what: &str) -> Value {
    json!({ "all": serde_json::from_str::<Value>(&world.rdebate(&[what, "--json"]).stdout).unwrap() })
}

#[test]
fn a_seat_that_keeps_losing_is_rated_lower_and_still_plays_if_it_is_named() {
    let mut world = pages::world().unconfined();
    assert_wording!(world.rdebate(&["ratings"]).said(), @"No seat is rated yet. Ratings come from the trials of your debates, and your accepts and vetoes.");
    let weak = world.seat("weak", &[("proposer", &wrong(0))]);
    let strong = world.seat("strong", &[("proposer", &patch(RIGHT))]);
    let dropped = |world: &World| debate(world, &[&weak, &strong], &[]).ends("fixed")["dropped"].clone();
    assert_eq!(dropped(&world), json!([]));
    assert_eq!(each(&listed(&world, "ratings"), "all", "name"), json!([strong, weak]));
    rate(&world, "proposer", &strong, &[&weak]);
    rate(&world, "skeptic", &strong, &[&weak]);
    assert_eq!(dropped(&world), json!([]));
    assert_eq!(world.prompts("weak", "proposer").len(), 2);
    assert!(world.rdebate(&["ratings"]).stdout.contains("proposer"));

    let before = (asked(&world, "weak"), listed(&world, "ratings"));
    world.set_env("RDEBATE_RATINGS", "off");
    assert_eq!(dropped(&world), json!([]));
    assert_ne!(asked(&world, "weak"), before.0);
    assert_eq!(listed(&world, "ratings"), before.1);
}

#[test]
fn an_accept_counts_for_its_author_until_it_is_undone() {
    let world = pages::world().unconfined();
    debate(&world, &[&world.seat("one", &[("proposer", &patch(RIGHT))])], &[]).ends("fixed");
    let rating = || listed(&world, "ratings")["all"][0]["rating"].as_f64().unwrap();
    let before = rating();
    world.rdebate(&["apply", "last"]);
    assert!(rating() > before);
    world.rdebate(&["undo"]);
    assert_eq!((rating(), listed(&world, "notes")), (before, json!({ "all": [] })));
}

#[test]
fn an_accepted_fix_is_noted_once_told_to_later_seats_and_can_be_deleted() {
    let world = pages::world().unconfined();
    let seat = world.seat("one", &[("proposer", &patch(RIGHT))]);
    let fix = || {
        world.write("pages.sh", pages::CODE);
        debate(&world, &[&seat], &["--apply"]).ends("fixed");
        world.prompts("one", "proposer").last().unwrap().contains("The user accepted a fix to pages.sh")
    };
    assert_eq!([fix(), fix()], [false, true]);
    let ids = each(&listed(&world, "notes"), "all", "id");
    assert_eq!(ids.as_array().unwrap().len(), 1);
    assert_wording!(world.rdebate(&["notes", "--delete", "nothing"]).said(), @"
    Error: there is no note `nothing`
    Hint: `rdebate notes` lists them
    [exit status 2]
    ");
    assert_wording!(world.rdebate(&["notes", "--delete", ids[0].as_str().unwrap()]).said(), @"Deleted 1 note.");
    assert!(!fix());
}

#[test]
fn ratings_from_a_later_release_are_left_alone_and_stop_no_debate() {
    let world = pages::world().unconfined();
    let path = world.data().join("ratings.jsonl");
    test_support::world::write(&path, "{\"format\": 99}\n");
    assert_wording!(world.rdebate(&["ratings"]).said(), @"
    Error: line 1 of [world]/home/[folder]/rdebate/ratings.jsonl is from a newer rdebate
    Hint: update rdebate
    [exit status 2]
    ");
    debate(&world, &[&world.seat("one", &[("proposer", &patch(RIGHT))])], &[]).ends("fixed");
    assert!(std::fs::read_to_string(path).unwrap().starts_with("{\"format\": 99}\n"));
}
