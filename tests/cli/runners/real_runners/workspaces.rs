//! TypeScript workspaces, in which the failing test is in one package and the fault in another.

use test_support::world::World;

use super::{Case, prepare, project};

const PATCHES: [&str; 3] = ["floor(n / 10) + 1", "floor(n / 10) + Number(n > 0)", "ceil(n / 10)"];
const CODE: &str = "export const rows = (n: number): number => Math.floor(n / 10);\n";

fn tests(imports: &str, tests: &[(&str, u32, u32)]) -> String {
    let test = |(title, n, want): &(&str, u32, u32)| {
        format!("test('{title}', () => assert.equal(rows({n}), {want}));\n")
    };
    format!("import assert from 'node:assert';\n{imports}\n{}", tests.iter().map(test).collect::<String>())
}

/// `version` is how the package `app` asks for its neighbour.
fn workspace(version: &str, settings: &[(&str, &str)]) -> World {
    let package = |name: &str, more: &str| {
        format!(r#"{{"name": "{name}", "version": "1.0.0", "type": "module", {more}}}"#)
    };
    let core =
        package("core", r#""exports": "./src/index.ts", "scripts": {"test": "tsx --test test/*.test.ts"}"#);
    let app = package(
        "app",
        &format!(r#""dependencies": {{"core": "{version}"}}, "scripts": {{"test": "vitest --globals"}}"#),
    );
    let own =
        tests("import test from 'node:test';\nimport { rows } from '../src/index.ts';", &[("none", 0, 0)]);
    let files = [
        ("package.json", r#"{"private": true, "workspaces": ["packages/*"]}"#),
        ("packages/core/package.json", &core),
        ("packages/core/src/index.ts", CODE),
        ("packages/core/test/rows.test.ts", &own),
        ("packages/app/package.json", &app),
        ("packages/app/test/page.test.ts", &tests("import { rows } from 'core';", &[("rest", 25, 3)])),
        (".git/info/exclude", ".yarn\n"),
    ];
    project(&[&files, settings].concat())
}

fn check(world: &World, command: &str) {
    Case {
        files: &[],
        command,
        names: ["packages/app/test/page.test.ts::rest", "packages/core/test/rows.test.ts::none"],
        fault: ("packages/core/src/index.ts", "floor(n / 10)"),
        patches: PATCHES,
        attack: (
            "packages/app/test/full.test.ts",
            &tests("import { rows } from 'core';", &[("full", 20, 2)]),
        ),
    }
    .check_at_each_level(world);
    let prompts = world.prompts("one", "skeptic").concat();
    assert!(prompts.contains("Math.floor") && !prompts.contains("lockfile"), "{prompts}");
}

#[test]
#[ignore = "needs pnpm, tsx and vitest"]
fn pnpm() {
    let world = workspace("workspace:*", &[("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n")]);
    prepare(&world, "pnpm install --offline");
    check(&world, "pnpm -r test");
}

#[test]
#[ignore = "needs Yarn, tsx and vitest"]
fn yarn() {
    let world = workspace("1.0.0", &[]);
    prepare(&world, "yarn install --offline");
    check(&world, "yarn workspaces run test");
}

#[test]
#[ignore = "needs Yarn 4, tsx and vitest"]
fn yarn_4() {
    let mut world =
        workspace("workspace:*", &[(".yarnrc.yml", "nodeLinker: node-modules\nenableTelemetry: false\n")]);
    super::put_first_on_path(&mut world, "yarn-4/node_modules/.bin");
    prepare(&world, "yarn install");
    check(&world, "yarn workspaces foreach -A run test");
}

#[test]
#[ignore = "needs tsx and vitest"]
fn npm() {
    let world = workspace("1.0.0", &[]);
    prepare(&world, "npm install --offline --no-audit");
    check(&world, "npm test --workspaces --if-present");
}

#[test]
#[ignore = "needs Bun"]
fn bun() {
    let imports = "import { test } from 'bun:test';\nimport { rows } from './grid';";
    Case {
        files: &[
            ("package.json", "{}"),
            ("bunfig.toml", ""),
            ("grid.ts", CODE),
            ("grid.test.ts", &tests(imports, &[("rest", 25, 3), ("none", 0, 0)])),
        ],
        command: "bun test",
        names: ["grid.test.ts::rest", "grid.test.ts::none"],
        fault: ("grid.ts", "floor(n / 10)"),
        patches: PATCHES,
        attack: ("full.test.ts", &tests(imports, &[("full", 20, 2)])),
    }
    .check();
}
