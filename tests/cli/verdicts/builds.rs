//! Tests that run a build, and the `setup` command that makes it in each tree.

use test_support::world::World;

use crate::patches::{Edit, assert_statuses, project, try_patch};
use crate::wording::assert_wording;

const ROUND_UP: Edit = ("rows.c", "25 / 10", "(25 + 9) / 10");

/// A project whose test runs a program that was built before.
pub fn built_once() -> World {
    let world = project(&[
        ("rows.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 25 / 10); }\n"),
        ("test.sh", "echo \"got $(./out)\"; [ $(./out) = 3 ]\n"),
        ("Makefile", "out: rows.c\n\tcc -o out rows.c\n"),
    ]);
    assert!(world.command("cc").args(["-o", "out", "rows.c"]).status().unwrap().success());
    world
}

#[test]
fn an_old_build_is_named_with_the_projects_own_way_to_build() {
    assert_wording!(try_patch(&built_once(), &[ROUND_UP], &[]).said(), @r#"
    stopped: No candidate passes your tests (1 tried).
      Why: the tests do not run the candidate's code: they give the same results with rows.c and the repo's other sources broken on purpose
      Hint: to build in each trial, add to .rdebate.toml: setup = "make"
    [exit status 4]
    "#);
}

#[test]
fn setup_runs_in_each_tree_and_never_in_the_repo() {
    let world = built_once();
    world.write(".rdebate.toml", "setup = 'cc -o out rows.c'\n");
    world.commit();
    let before = std::fs::read(world.repo.join("out")).unwrap();
    let rows: &[(&str, &str, &[Edit])] = &[
        ("right", "passed", &[ROUND_UP]),
        ("wrong", "failed", &[("rows.c", "25 / 10", "4")]),
        ("broken", "build_error", &[("rows.c", "25 / 10", "25 /")]),
    ];
    assert_statuses(&world, &[], rows);
    assert_wording!(try_patch(&world, &[ROUND_UP], &[]).lines_with(&["ran after"]), @"Note: Your tests ran after `cc -o out rows.c`, so run that once you have the patch.");
    assert!(std::fs::read(world.repo.join("out")).unwrap() == before);

    world.write(".rdebate.toml", "setup = 'no-such-builder'\n");
    world.commit();
    assert_wording!(try_patch(&world, &[ROUND_UP], &[]).said(), @"
    Error: the test command `sh test.sh`, after the setup `no-such-builder`, cannot start:
    Hint: check that it runs in your shell, from this folder, or give another with --test
    [exit status 2]
    ");
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_in_a_workspace_meet_a_packages_old_build() {
    let code = "exports.pages = (items) => Math.floor(items / 10);\n";
    let test = "const { pages } = require('core');\n\
                require('node:test')('leftovers', () => require('node:assert').equal(pages(25), 3));\n";
    let world = World::new(&[
        ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}"#),
        (
            "packages/core/package.json",
            r#"{"name": "core", "main": "dist/index.js", "scripts": {"build": "cp src/index.js dist"}}"#,
        ),
        ("packages/core/src/index.js", code),
        ("packages/app/package.json", r#"{"name": "app"}"#),
        ("packages/app/pages.test.js", test),
        (".gitignore", "dist\nnode_modules\n"),
    ]);
    world.write("packages/core/dist/index.js", code);
    world.write("node_modules/.keep", "");
    std::os::unix::fs::symlink("../packages/core", world.repo.join("node_modules/core")).unwrap();
    let debate =
        || try_patch(&world, &[("packages/core/src/index.js", "floor", "ceil")], &["--test", "npm test"]);
    let setting = "setup = \"npm run build --workspaces --if-present\"";
    debate().mentions("the old build in packages/core/dist/").mentions(setting).ends("stopped");
    world.write(".rdebate.toml", setting);
    world.commit();
    debate().ends("fixed");
}
