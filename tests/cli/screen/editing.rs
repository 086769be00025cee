//! The user's own patches, attacks, notes and turns.

use test_support::pty::{DOWN, ENTER, ESC, TAB};
use test_support::world::World;

use super::{ROOMY, debate, fixed, seat};
use crate::pages::{self, CODE, patch};

fn with_editor(script: &str) -> World {
    let mut world = pages::world();
    world.install("editor", &format!("[ \"$1\" = --wait ] || exit 9\nfile=$2\n{script}"));
    world.set_env("VISUAL", "editor --wait");
    world.set_env("EDITOR", "false");
    world
}

/// Puts a typed formula in the place of the one in `pages`.
const FORMULA_EDITOR: &str = r#"printf 'formula? '; read -r formula
sed "3s|(.*|(($formula))|" "$file" >"$file.new" && mv "$file.new" "$file""#;

#[test]
fn the_editor_gets_the_keys_and_its_patch_is_tried() {
    let mut world = with_editor(FORMULA_EDITOR);
    let pty = fixed(&mut world, ROOMY);
    pty.press("e", "formula?").press(&format!("{}\r", pages::ALSO_RIGHT), "▸U1").sees("U1 × your tests  ✓");
    drop(pty.until("U1 to meet T1", |seen| {
        seen.text().lines().any(|row| row.contains("▸U1") && row.contains("✓ 2    ✓"))
    }));
    assert_eq!(world.read("pages.sh"), CODE);
    pty.press("a", "Accept U1").press(ENTER, "Wrote U1");
    assert_eq!(world.read("pages.sh"), pages::code(pages::ALSO_RIGHT));
}

#[test]
fn an_attack_written_in_the_editor_is_tried() {
    let mut world = with_editor(r#"echo '. ./pages.sh; [ "$(pages 0 10)" = 0 ]' >"$file""#);
    fixed(&mut world, ROOMY).press("w", "survived 2 attacks");
}

#[test]
fn an_editor_that_fails_or_changes_nothing_sends_nothing() {
    for (script, words) in
        [("echo x >\"$file\"; exit 3", "nothing was taken from it"), ("true", "You changed nothing")]
    {
        let mut world = with_editor(script);
        let pty = fixed(&mut world, ROOMY);
        assert!(!pty.press("e", words).press("?", "The matrix").press(ESC, "q quit").text().contains("U1"));
    }
}

#[test]
fn a_note_is_pinned_to_a_line_and_told_to_the_seats() {
    let mut world = pages::world();
    let seat = seat(&mut world, "scripted", &[("proposer", &patch(pages::RIGHT))]);
    let pty = debate(&world, ROOMY, &[&seat], &["--step"]);
    pty.sees("Next: A proposes").press("n", "Next: B attacks A1");
    pty.press(TAB, "▸3 -")
        .press(DOWN, "▸3 +")
        .press("o", "Note on A1, pages.sh:3")
        .paste("what if $2 is zero?");
    pty.press(ENTER, "✎ U: what if $2 is zero?").picture("pinned");
    assert_eq!(pty.find("✎").1, pty.find("▸3 +").1 + 1);
    pty.press(" ", "FIXED");
    assert!(world.prompts("scripted", "skeptic").last().unwrap().contains("what if $2 is zero?"));
}

#[test]
fn a_person_takes_both_roles_by_pasting_and_passing() {
    let world = pages::world();
    let pty = debate(&world, ROOMY, &["human"], &[]);
    pty.sees("Your turn: A proposes a patch.")
        .picture("your_turn")
        .press("t", "leave it empty to pass")
        .picture("reply");
    pty.press("\x19", "Sent the prompt");
    drop(pty.until("the copy", |seen| seen.bytes.windows(7).any(|bytes| bytes == b"\x1b]52;c;")));
    pty.paste(&format!("{}That is all.", patch(pages::RIGHT)))
        .press(ESC, "q quit")
        .press("t", "That is all.")
        .press(ENTER, "Your turn: B attacks A1.");
    pty.press("t", "leave it empty").press(ENTER, "FIXED");
}

#[test]
fn a_human_proposer_edits_a_copy_of_a_file() {
    let mut world = with_editor(FORMULA_EDITOR);
    let skeptic = seat(&mut world, "scripted", &[("proposer", &patch("0"))]);
    let pty = debate(&world, ROOMY, &["human", &skeptic], &[]);
    pty.sees("Your turn: A proposes")
        .press("e", "which file?")
        .paste("nowhere.sh")
        .press(ENTER, "cannot open nowhere.sh");
    pty.send("\x15")
        .loses("nowhere")
        .press("\x1b[200~pages.sh\x1b[201~", "File  pages.sh")
        .press(ENTER, "formula?");
    pty.press(&format!("{}\r", pages::RIGHT), "→ patch").sees(pages::RIGHT);
    assert_eq!(world.read("pages.sh"), CODE);
}
