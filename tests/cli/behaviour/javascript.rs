//! One change to a class and a function, under each runner and each kind of module.

use std::path::{Path, PathBuf};

use test_support::world::World;

use super::{changed, count, first, lines, review};

const CODE: &str = r#"function parse(text) {
  const found = {};
  for (const pair of text.split("&")) {
    const [key, value = ""] = pair.split("=");
    found[key] = value.trim();
  }
  return found;
}

class Tally {
  constructor(start) {
    this.total = start;
  }
  add(amount) {
    this.total += Math.abs(amount);
    return this.total;
  }
}

const later = async (items) => items.slice(-1);
"#;
const EDITS: [(&str, &str); 3] = [
    ("value = \"\"]", "value]"),
    ("Math.abs(amount)", "amount"),
    ("items.slice(-1)", "[items[items.length - 1]]"),
];
const CHECKS: &str = r#"async () => {
  if (parse("one=1&two=2").two !== "2") throw new Error("parse")
  const tally = new Tally(1)
  if (tally.add(2) !== 3) throw new Error("add")
  if ((await later([1, 2]))[0] !== 2) throw new Error("later")
}"#;
const NAMES: &str = "{ parse, Tally, later }";

/// Dependencies are those of `.ci/install-runners`.
pub fn link_dependencies(world: &World) {
    let path = std::env::var_os("PATH").unwrap();
    let programs: PathBuf = std::env::split_paths(&path).find(|folder| folder.join("jest").exists()).unwrap();
    std::os::unix::fs::symlink(programs.parent().unwrap(), world.repo.join("node_modules")).unwrap();
}

/// `test` has `CHECKS` in it.
#[track_caller]
fn finds_all(command: &str, manifest: &str, (path, exports): (&str, &str), (test_path, test): (&str, &str)) {
    let is_typed = Path::new(path).extension().unwrap() == "ts";
    let code = if is_typed { CODE.replace("(text)", "(text: string): any") } else { CODE.into() };
    let code = format!("{code}\n{exports} {NAMES};\n");
    let test = test.replace("CHECKS", CHECKS).replace("NAMES", NAMES);
    let files =
        [(path, &*code), (test_path, &test), ("package.json", manifest), (".gitignore", "node_modules\n")];
    let mut world = changed(&files, path, &EDITS);
    world.set_env("RDEBATE_SEARCH_TIME", "20");
    link_dependencies(&world);
    let result = review(&world, command, "changed");
    // What `require` gives is called through a name for the whole module.
    assert_eq!(first(&result, r#"^(\w+\.)?parse\(".*"\)  was \{.*\}  now throws TypeError"#)["line"], 4);
    let lines = lines(&result).join("\n");
    assert!(lines.contains(".add(-") && lines.contains("later([]))  was []  now [undefined]"), "{lines}");
    assert_eq!(count(&result, "unrecordable"), 0);
}

const COMMON: (&str, &str) = ("lib/index.js", "module.exports =");
const MODULE: &str = r#"{"type": "module"}"#;

#[test]
#[ignore = "needs Node.js"]
fn real_runners_node_test_with_es_modules() {
    let test = "import { test } from 'node:test'\nimport NAMES from '../lib/index.js'\ntest('all', CHECKS)\n";
    finds_all("node --test", MODULE, ("lib/index.js", "export"), ("test/all.test.js", test));
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_plain_script() {
    let test = "'use strict'\nconst NAMES = require('./lib');\n(CHECKS)()\n";
    finds_all("node test.js", "{}", COMMON, ("test.js", test));
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_a_check_that_is_gone_is_a_difference_and_a_misuse_that_now_works_is_none() {
    let check = "  if (side < 0) throw new TypeError(`${side} is not a length`);\n";
    let code = format!(
        "exports.area = (side) => {{\n{check}  return side * side;\n}};\nexports.last = (items) => items.at(-1).size;\n"
    );
    let test =
        "const lib = require('./lib');\nrequire('assert').equal(lib.area(2), lib.last([{ size: 4 }]));\n";
    let world =
        changed(&[("lib.js", &code), ("test.js", test)], "lib.js", &[(check, ""), (").size", ")?.size")]);
    let result = review(&world, "node test.js", "changed");
    first(&result, r"^lib.area\(-.*\)  was throws TypeError: .* is not a length  now \d");
    assert_eq!(result["comparisons"][0]["functions"].as_array().unwrap().len(), 2);
    assert!(lines(&result).iter().all(|line| line.starts_with("lib.area(")), "{:#?}", lines(&result));
}

#[test]
#[ignore = "needs mocha"]
fn real_runners_mocha() {
    let test = "const NAMES = require('..')\nit('all', CHECKS)\n";
    finds_all("mocha", r#"{"main": "lib/index.js"}"#, COMMON, ("test/all.js", test));
}

#[test]
#[ignore = "needs tape"]
fn real_runners_tape() {
    let test = "const test = require('tape')\nconst NAMES = require('../lib')\ntest('all', async (t) => { await (CHECKS)(); t.pass() })\n";
    finds_all("tape 'test/*.js'", "{}", COMMON, ("test/all.js", test));
}

#[test]
#[ignore = "needs jest"]
fn real_runners_jest() {
    let test = "const NAMES = require('./index')\ntest('all', CHECKS)\n";
    finds_all("jest", "{}", COMMON, ("lib/all.test.js", test));
}

#[test]
#[ignore = "needs jest"]
fn real_runners_jest_with_es_modules_and_options_of_its_own() {
    let test = "import NAMES from './index.js'\ntest('all', CHECKS)\n";
    let command = "NODE_OPTIONS=--experimental-vm-modules jest";
    finds_all(command, MODULE, ("lib/index.js", "export"), ("lib/all.test.js", test));
}

#[test]
#[ignore = "needs vitest"]
fn real_runners_vitest_with_typescript() {
    let test = "import { test } from 'vitest'\nimport NAMES from '../src'\ntest('all', CHECKS)\n";
    finds_all("vitest run", MODULE, ("src/index.ts", "export"), ("test/all.test.ts", test));
}
