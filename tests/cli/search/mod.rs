//! Whole debates held by the built-in search alone.

mod real_runners;

use serde_json::Value;
use test_support::world::World;

use crate::wording::assert_wording;

const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"my-lib\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
const IGNORED: (&str, &str) = (".gitignore", "/target\nCargo.lock\n/out\n__pycache__\n");

fn debate(files: &[(&str, &str)], test: &str, outcome: &str) -> Value {
    searched(files, &["run", "--seat", "search", "--json", "--test", test], outcome)
}

fn searched(files: &[(&str, &str)], args: &[&str], outcome: &str) -> Value {
    let mut world = World::new(&[files, &[IGNORED]].concat());
    // A busy machine must not decide the outcome.
    world.set_env("RDEBATE_SEARCH_TIME", "300");
    let result = world.rdebate(args).ends(outcome);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    result
}

/// The first patch falls to an example from a doc comment, and the one that adds `right` wins.
#[track_caller]
fn assert_revised(result: &Value, right: &str) {
    assert_ne!(result["candidates"][0]["felled_by"], serde_json::json!([]), "{result:#}");
    let patch = result["patch"].as_str().unwrap();
    assert!(patch.lines().any(|line| line.starts_with('+') && line.contains(right)), "{patch}");
    for attack in result["attacks"].as_array().unwrap() {
        assert_eq!(attack["results"][result["leader"].as_str().unwrap()], "passed", "{attack:#}");
        assert!(attack["basis"].as_str().unwrap().contains("doc comment"));
    }
}

#[test]
fn the_demos_obvious_patch_falls_and_the_right_one_follows() {
    let result = searched(&[], &["demo", "--json"], "fixed");
    assert_eq!(result["candidates"][0]["tests"]["status"], "passed");
    assert_eq!(result["candidates"][0]["survives"], false);
    assert!(result["candidates"][0]["patch"].as_str().unwrap().contains("items // per_page + 1"));
    assert_revised(&result, "per_page");
    assert_eq!(result["candidates"][1]["survives"], true);
}

#[test]
fn a_private_rust_function_is_attacked_from_inside_its_file() {
    let code = "/// fits(9) == false\nfn fits(n: u8) -> bool {\n    n >= 4\n}\n\n\
                #[cfg(test)]\nmod tests {\n    #[test]\n    fn three_fits() {\n        assert!(super::fits(3));\n    }\n}\n";
    let result = debate(&[MANIFEST, ("src/lib.rs", code)], "cargo test --lib", "fixed");
    assert!(result["attacks"][0]["patch"].as_str().unwrap().contains("+++ b/src/lib.rs"));
    assert!(result["patch"].as_str().unwrap().contains("+    n <= 4"), "{result:#}");
}

#[test]
fn c_is_searched_and_attacked_with_only_an_exit_status() {
    let files = [
        ("rows.c", "// rows(20, 10) == 2\nint rows(int n, int width) {\n    return n / width;\n}\n"),
        ("test_rows.c", "int rows(int, int);\nint main(void) { return rows(25, 10) != 3; }\n"),
    ];
    let result = debate(&files, "cc -o out rows.c test_rows.c && ./out", "fixed");
    assert_revised(&result, "(n + width - 1) / width");
}

#[test]
fn a_language_that_it_cannot_read_ends_unfixed_with_the_way_forward() {
    let world = World::new(&[
        ("greet.sh", "greet() { echo hi; }\n"),
        ("test.sh", ". ./greet.sh\n[ $(greet) = hello ]\n"),
    ]);
    let run = world.rdebate(&["run", "--seat", "search", "--json", "--test", "sh test.sh"]);
    assert_wording!(run.said(), @"
    unfixed: No patch was proposed.
      Why: the search found no code to edit: it reads Python, Rust, JavaScript, TypeScript, Go, Java, C and C++
      Hint: add a model with --seat, as in --seat ollama:qwen3:8b
    [exit status 1]
    ");
    run.ends("unfixed");
}

#[test]
fn a_review_is_faulty_for_an_example_that_the_change_broke_or_wrote_and_not_for_a_stale_one() {
    let code = |example: &str, body: &str| {
        format!(
            "def double(n):\n    \"\"\"\n    >>> double(3)\n    {example}\n    \"\"\"\n    return {body}\n"
        )
    };
    let test = ("test_twice.py", "from twice import double\n\nassert double(2) == 4\n");
    let cases = [
        (code("7", "2 * n"), code("7", "n + n"), 0),
        (code("6", "2 * n"), code("7", "n + n"), 1),
        (code("6", "2 * n"), code("6", "n * n"), 1),
    ];
    for (old, new, status) in cases {
        let mut world = World::new(&[("twice.py", &old), test, IGNORED]);
        world.set_env("RDEBATE_SEARCH_TIME", "2");
        world.write("twice.py", &new);
        let run = world.rdebate(&["review", "--seat", "search", "--test", "python3 test_twice.py"]);
        assert_eq!(run.code, status, "{old}{new}{}{}", run.stdout, run.stderr);
    }
}
