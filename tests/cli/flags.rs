//! What rdebate notices of a patch by itself: flags, mutants and needless lines.

use serde_json::{Value, json};
use test_support::world::{World, closing, edit};

use crate::pages::{self, RIGHT, debate, patch, ruling};
use crate::patches::project;

fn flags(result: &Value) -> Vec<String> {
    let line = |flag: &Value| ["subject", "kind", "text"].map(|key| flag[key].as_str().unwrap()).join(" ");
    result["flags"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_patch_for_the_tests_own_values_is_flagged_to_all_and_loses_a_tie() {
    let hard_coded =
        edit("pages.sh", "pages() {\n", "pages() {\n    if [ $1 = 25 ]; then echo 3; return; fi\n");
    let text = "answers 3 for 25 at pages.sh:3, and both are a test's own values";
    let world = pages::world();
    let hasty = world.seat("hasty", &[("proposer", &hard_coded), ("judge", &ruling("tie"))]);
    let right = world.seat("right", &[("proposer", &patch(RIGHT))]);
    let result = debate(&world, &[&hasty, &right], &[]).ends("fixed");
    assert_eq!(flags(&result), [format!("A1 special_case {text}")]);
    assert_eq!((&result["leader"], &result["seats"][0]["flags"]), (&json!("B1"), &json!(1)));
    assert!(world.prompts("right", "skeptic")[0].contains(text));
    assert!(
        world.prompts("hasty", "judge").iter().all(|prompt| prompt.contains(text) && !prompt.contains("A1"))
    );

    let alone = debate(&world, &[&hasty], &[]).ends("needs_approval");
    assert_eq!(alone["caveats"], json!([format!("It {text}.")]));
}

#[test]
fn what_a_seat_made_up_goes_back_to_it_and_to_the_judge() {
    let world = pages::world();
    let invented = edit("pages.sh", "    echo $(($1 / $2))\n", "    ceil_div $1 $2\n") + "All tests pass.\n";
    let attack = edit("tests/test_a.sh", "", ". ./pages.sh\n[ $(pages 20 10) = 3 ]\n")
        + &closing(json!({ "basis": "docs/paging.md says so" }));
    let replies = [
        ("proposer", &*invented),
        ("proposer", &patch(RIGHT)),
        ("skeptic", &attack),
        ("judge", &ruling("struck")),
    ];
    let result = debate(&world, &[&world.seat("one", &replies)], &[]).ends("fixed");
    let mut found = flags(&result);
    found.sort();
    let expected = [
        "A1 contradicted was said to pass the tests, and does not: 1 test still failing",
        "A1 made_up uses `ceil_div`, which does not exist there",
        "T1 made_up cites docs/paging.md, which is not in the repo",
    ];
    assert_eq!(found, expected);
    assert!(world.prompts("one", "proposer")[1].contains("It uses `ceil_div`"));
    assert!(world.prompts("one", "judge")[0].contains("It cites docs/paging.md"));
}

const C_CODE: &str = "int limit = 5;\n\nint half(int n) { int old; return n/2; }\n\nint rows(int n) {\n    return n / 10;\n}\n";

fn c_debate(world: &mut World, reply: &str) -> Value {
    // A busy machine must not decide how many mutants are tried.
    world.set_env("RDEBATE_SEARCH_TIME", "1200");
    let seat = world.seat("one", &[("proposer", reply)]);
    let command = "cc -Wall -o out rows.c test_rows.c && ./out";
    world.rdebate(&["run", "--json", "--seat", &seat, "--test", command]).ends("fixed")
}

fn c_world() -> World {
    project(&[
        ("rows.c", C_CODE),
        ("test_rows.c", "int rows(int);\nint main(void) { return rows(25) != 3; }\n"),
    ])
}

#[test]
fn mutants_show_thin_evidence_and_lines_that_no_test_needs() {
    let mut world = c_world();
    let reply = format!(
        "rows.c\n```c\n{}```\n",
        C_CODE.replace("= 5", "= 6").replace("n/2", "n / 2").replace("n / 10", "(n + 9) / 10")
    );
    let result = c_debate(&mut world, &reply);
    assert!(
        !result["patch"].as_str().unwrap().contains("n / 2"),
        "a line that only moves white space is dropped"
    );
    let mutants = &result["candidates"][0]["mutants"];
    let unnoticed = mutants["unnoticed"].as_array().unwrap();
    assert_eq!((&mutants["tried"], &unnoticed[0]), (&json!(8), &json!("leave out its change at rows.c:1")));
    assert!(
        unnoticed.len() < 8 && !unnoticed.contains(&json!("leave out its change at rows.c:6")),
        "{mutants}"
    );
    assert!(
        world.prompts("one", "skeptic")[0]
            .contains("No test notices if you leave out its change at rows.c:1.")
    );
    assert!(result["caveats"].to_string().contains("of 8 such changes"), "{result:#}");
}

#[test]
fn a_compilers_new_warning_is_flagged_and_an_old_one_is_not() {
    let reply = edit("rows.c", "    return n / 10;\n", "    int spare;\n    return (n + 9) / 10;\n");
    let found = flags(&c_debate(&mut c_world(), &reply));
    assert!(
        matches!(&found[..], [only] if only.starts_with("A1 analyser brings a new warning: rows.c: unused variable") && only.contains("spare")),
        "{found:?}"
    );
}

mod real_runners {
    use super::*;

    /// `files` end with the code, whose `old` lines become `new`.
    #[track_caller]
    fn assert_warns(files: &[(&str, &str)], test: &str, (old, new): (&str, &str), warning: &str) {
        let mut world = project(files);
        world.set_env("RDEBATE_SEARCH_TIME", "0.1");
        let seat = world.seat("one", &[("proposer", &edit(files[files.len() - 1].0, old, new))]);
        let found = flags(&world.rdebate(&["run", "--json", "--seat", &seat, "--test", test]).ends("fixed"));
        assert!(matches!(&found[..], [only] if only.contains(warning)), "{found:?}");
    }

    #[test]
    #[ignore = "needs ruff"]
    fn ruff() {
        let settings = ("pyproject.toml", "[tool.ruff.lint]\nselect = ['F']\n");
        let files = [
            settings,
            ("test_grid.py", "import grid\nassert grid.N == 3\n"),
            ("grid.py", "import os\nN = 2\n"),
        ];
        assert_warns(
            &files,
            "python3 test_grid.py",
            ("N = 2\n", "import sys\nN = 3\n"),
            "`sys` imported but unused",
        );
    }

    #[test]
    #[ignore = "needs tsc"]
    fn tsc() {
        let files = [
            ("tsconfig.json", "{}\n"),
            ("test.sh", "grep -q 3 grid.ts\n"),
            ("grid.ts", "const old: string = 1;\nconst n: number = 2;\n"),
        ];
        assert_warns(
            &files,
            "sh test.sh",
            ("const n: number = 2;\n", "const n: number = '3';\n"),
            "'string' is not assignable to type 'number'",
        );
    }

    #[test]
    #[ignore = "needs go"]
    fn go_vet() {
        let test = "package grid\n\nimport \"testing\"\n\nfunc TestN(t *testing.T) {\n\tif N() != 3 {\n\t\tt.Fail()\n\t}\n}\n";
        let files = [
            ("go.mod", "module grid\n\ngo 1.18\n"),
            ("grid_test.go", test),
            ("grid.go", "package grid\n\nfunc N() int {\n\treturn 2\n}\n"),
        ];
        assert_warns(
            &files,
            "go test ./...",
            ("\treturn 2\n", "\treturn 3\n\treturn 2\n"),
            "unreachable code",
        );
    }
}
