//! The screen, as a user drives it through a pseudo-terminal.
//!
//! With `SCREEN_PICTURES=FOLDER` the tests also save what they look at as pictures, and with `SCREEN_LIGHT=1`
//! their terminal has a light background.

mod agents;
mod deciding;
mod differences;
mod editing;
mod looking;
mod reviewing;
mod starting;
mod steering;
mod terminal;

use regex::{Captures, Regex};
use test_support::pty::{Background, Pty};
use test_support::world::{World, binary};

use crate::pages::{self, attack, patch, ruling};

const SMALL: (u16, u16) = (80, 24);
const ROOMY: (u16, u16) = (120, 36);
const LARGE: (u16, u16) = (200, 50);

fn launch(world: &World, size: (u16, u16), args: &[&str]) -> Pty {
    let background =
        if std::env::var_os("SCREEN_LIGHT").is_some() { Background::Light } else { Background::Dark };
    Pty::start(world.command(binary()).args(args), size, background)
}

/// With the test command and the seats given, it begins at once.
fn debate(world: &World, size: (u16, u16), seats: &[&str], more: &[&str]) -> Pty {
    let seats: Vec<_> = seats.iter().flat_map(|seat| ["--seat", seat]).collect();
    launch(world, size, &[&["--test", pages::COMMAND], &seats[..], more].concat())
}

/// A scripted seat whose spec is the same in every world.
fn seat(world: &mut World, name: &str, replies: &[(&str, &str)]) -> String {
    let spec = world.seat(name, replies);
    world.install(name, spec.strip_prefix("cmd:").unwrap());
    format!("cmd:{name}")
}

/// A1 passes the user's tests and falls to T1; A2 survives.
fn felled_then_fixed(world: &mut World) -> String {
    let hasty =
        format!("The division drops **leftover** items, so `pages` is one short.\n\n{}", patch(pages::HASTY));
    let right = format!(
        "T1 is right:\n- 20 items fill two pages\n- rounding up covers both\n\n{}",
        patch(pages::RIGHT)
    );
    let replies = [
        ("proposer", &*hasty),
        ("proposer", &right),
        ("skeptic", &attack(20, 2)),
        ("judge", &ruling("stands")),
    ];
    seat(world, "scripted", &replies)
}

/// A debate that has ended in `fixed`, with A2 selected.
fn fixed(world: &mut World, size: (u16, u16)) -> Pty {
    let seat = felled_then_fixed(world);
    let pty = debate(world, size, &[&seat], &[]);
    pty.sees("FIXED");
    pty
}

/// The screen's text, with its clock and the trials' times made the same in every run.
fn steady_text(pty: &Pty) -> String {
    let clock = Regex::new(r"(?m)\d:\d\d$").unwrap();
    let trial_time = Regex::new(r" \d+\.\d s ╯").unwrap();
    let plain_border = |found: &Captures| "─".repeat(found[0].chars().count() - 1) + "╯";
    trial_time.replace_all(&clock.replace_all(&pty.text(), "0:00"), plain_border).into_owned()
}
