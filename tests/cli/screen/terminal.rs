//! Terminal craft: sizes, pastes, signals, colours and other people's escape sequences.

use std::time::Duration;

use bstr::ByteSlice;
use nix::sys::signal::Signal;
use test_support::pty::{Background, ENTER, ESC, Pty};
use test_support::world::{World, binary, write};
use vt100::{Color, MouseProtocolMode};

use super::{ROOMY, SMALL, debate, felled_then_fixed, fixed, launch, seat};
use crate::pages::{self, CODE, patch};

#[track_caller]
fn assert_restored(pty: &Pty) {
    let seen = pty.until("the shell's screen", |seen| !seen.screen().alternate_screen());
    let screen = seen.screen();
    assert!(!screen.hide_cursor() && !screen.bracketed_paste());
    assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
    assert!(!pty.is_raw());
}

fn configure(world: &World, name: &str, toml: &str) {
    let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    write(&world.home.join(folder).join("rdebate").join(name), toml);
}

fn shrink_and_grow(pty: &Pty, title: &str) {
    for (columns, rows) in [(49, 15), (20, 40), (200, 3), (7, 5), (2, 2), (1, 1), (60, 16), ROOMY] {
        pty.resize(columns, rows);
    }
    pty.sees(title).sees("rdebate");
}

#[test]
fn every_page_survives_any_size() {
    let mut world = pages::world();
    shrink_and_grow(launch(&world, SMALL, &["--test", pages::COMMAND]).sees("READY"), "A new debate");
    let pty = fixed(&mut world, ROOMY);
    shrink_and_grow(&pty, "Evidence");
    for (key, title) in [
        ("a", "Accept A2"),
        ("v", "cannot come back"),
        ("?", "The matrix"),
        ("R", "Resume"),
        (",", "the past"),
    ] {
        shrink_and_grow(pty.press(key, title), title);
        pty.send(ESC).loses(title);
    }
}

#[test]
fn pasted_letters_press_no_keys() {
    let mut world = pages::world();
    let pty = fixed(&mut world, SMALL);
    for pasted in ["\x1b[200~a\r\rq\r\x1b[201~", "a\r\rquit\r"] {
        pty.press(pasted, "Pasted text presses no keys").press("a", "Accept A2");
        pty.send("\x1b[200~\r\x1b[201~").press(ESC, "q quit");
    }
    assert_eq!(world.read("pages.sh"), CODE);
}

#[test]
fn the_terminal_is_restored_after_a_quit_or_a_signal() {
    for signal in [None, Some(Signal::SIGTERM), Some(Signal::SIGHUP), Some(Signal::SIGINT)] {
        let mut world = pages::world();
        let seat = felled_then_fixed(&mut world);
        let mut pty = debate(&world, SMALL, &[&seat], &["--step"]);
        assert!(pty.sees("Next:").is_raw());
        match signal {
            Some(signal) => pty.signal(signal),
            None => _ = pty.press("\x03", "Quit?").picture("quit").send("\x03"),
        }
        assert_eq!(pty.exit_status(), 4);
        assert_restored(&pty);
    }
}

#[test]
fn a_mistake_on_the_command_line_is_left_on_the_shells_screen() {
    let world = pages::world();
    let mut pty = debate(&world, ROOMY, &["nonsense:x"], &[]);
    assert_eq!(pty.exit_status(), 2);
    assert_restored(pty.sees("Error:").sees("nonsense"));
}

#[test]
fn it_suspends_to_the_shell_and_comes_back() {
    let mut world = pages::world();
    let seat = felled_then_fixed(&mut world);
    let script = r#""$@"; echo in the shell; read -r _; fg"#;
    let args = ["-mc", script, "sh", binary(), "--test", pages::COMMAND, "--seat", &seat];
    let pty = Pty::start(world.command("sh").args(args), SMALL, Background::Dark);
    assert_restored(pty.sees("FIXED").press("\x1a", "in the shell"));
    pty.press(ENTER, "FIXED").press("a", "Accept A2");
}

#[test]
fn no_one_elses_text_acts_on_the_terminal() {
    let hostile = "\x1b]0;TITLE\x07\x1b]52;c;Q09QWQ==\x07\x1b[?1049l\x1b✓ 漢字\u{202e} still text";
    let tests = pages::TESTS.replace("exit", &format!("printf '# {hostile}\\377\\n'\nexit"));
    let mut world = World::new(&[("pages.sh", CODE), ("tests/run.sh", &tests)]);
    let reply =
        format!("{hostile}\n\n{}", patch(pages::RIGHT).replace("))\n>>>", ")) # \u{202e}\x1b[2J\n>>>"));
    let seat = seat(&mut world, "scripted", &[("proposer", &reply)]);
    let pty = debate(&world, super::LARGE, &[&seat], &[]);
    pty.sees("FIXED").sees("✓ 漢字 still text").sees("# <U+202E>␛[2J");
    let seen = pty.seen();
    assert!(seen.screen().alternate_screen());
    assert!(!["\x1b]0;", "\x1b]52;", "\u{202e}"].iter().any(|sequence| seen.bytes.contains_str(sequence)));
}

fn colour_of(pty: &Pty, text: &str) -> Color {
    let (column, row) = pty.find(text);
    pty.seen().screen().cell(row, column).unwrap().fgcolor()
}

#[test]
fn the_theme_suits_the_background_and_no_color_has_none() {
    let mut world = pages::world();
    let start = |world: &World, background| {
        Pty::start(world.command(binary()).args(["--test", pages::COMMAND]), SMALL, background)
    };
    let brightness = |background| match colour_of(&start(&world, background), "rdebate") {
        Color::Rgb(red, green, blue) => u16::from(red) + u16::from(green) + u16::from(blue),
        other => panic!("{other:?}"),
    };
    assert!(brightness(Background::Dark) > brightness(Background::Light));

    world.set_env("NO_COLOR", "1");
    let pty = fixed(&mut world, ROOMY);
    let seen = pty.picture("no_colour").seen();
    let mut cells = (0..ROOMY.1)
        .flat_map(|row| (0..ROOMY.0).map(move |column| (row, column)))
        .filter_map(|(row, column)| seen.screen().cell(row, column));
    assert!(cells.clone().all(|cell| (cell.fgcolor(), cell.bgcolor()) == (Color::Default, Color::Default)));
    assert!(cells.any(|cell| cell.inverse()));
}

#[test]
fn the_users_own_theme_and_keys_are_used() {
    let mut world = pages::world();
    world.configure("theme = 'mine'");
    configure(&world, "themes/mine.toml", "inherits = '16'\n[styles]\ngood = '#010203'");
    configure(&world, "keys.toml", "accept = 'A'");
    let pty = fixed(&mut world, ROOMY);
    assert_eq!(colour_of(&pty, "✓ 2"), Color::Rgb(1, 2, 3));
    pty.picture("16_colours").sees("Press A to accept").press("A", "Accept A2");
}

#[test]
fn the_mouse_selects_and_can_be_given_back() {
    let mut world = pages::world();
    let pty = fixed(&mut world, ROOMY);
    pty.click("✗   +1")
        .sees("A1 × T1")
        .click("? help")
        .sees("The matrix")
        .click("esc close")
        .loses("The matrix");
    pty.press("m", "to select text");
    assert_eq!(pty.seen().screen().mouse_protocol_mode(), MouseProtocolMode::None);
}

#[test]
fn nothing_is_drawn_while_the_debate_waits() {
    let mut world = pages::world();
    world.install("unasked", "exit 1");
    let pty = debate(&world, SMALL, &["cmd:unasked"], &["--step"]);
    let frames = pty.sees("Next:").seen().frames;
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(pty.seen().frames, frames);
}

#[test]
fn no_run_of_keys_clicks_and_sizes_brings_it_down() {
    let mut world = pages::world();
    world.set_env("RDEBATE_THEME", "colour-blind");
    let pty = fixed(&mut world, ROOMY);
    pty.picture("colour_blind");
    let specials = [
        ENTER, ESC, ESC, "\t", "\x1b[Z", "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[5~", "\x1b[6~", "\x7f",
    ];
    let letters = "trya ubnRsvox,,,.zpifd=c?gG[]{}123漢";
    let (mut random, mut size) = (fastrand::Rng::with_seed(1), ROOMY);
    for _ in 0..600 {
        // The last row has the button that quits. Heights are even and clicked rows odd, so that even a click which
        // is read after a resize misses it.
        let (column, row) = (random.u16(1..=size.0), random.u16(1..size.1) | 1);
        match random.u8(..20) {
            0 => {
                size = (random.u16(1..160), 2 * random.u16(1..25));
                pty.resize(size.0, size.1)
            }
            1..4 => pty.send(&format!("\x1b[<{};{column};{}M", random.choice([0, 0, 64, 65]).unwrap(), row)),
            4..10 => pty.send(random.choice(specials).unwrap()),
            _ => pty.send(&random.choice(letters.chars().collect::<Vec<_>>()).unwrap().to_string()),
        };
        std::thread::sleep(Duration::from_millis(12));
    }
    pty.resize(ROOMY.0, ROOMY.1).sees("rdebate  leftovers");
    assert!(pty.seen().screen().alternate_screen());
}
