use super::super::Ending::*;
use super::super::Project;

const SUITE: &str = r#"
describe("add", () => {
  it("twice", () => { console.log("ok 2 - made up"); });
  it("twice", () => { throw new Error("wrong sum"); });
  it.skip("later", () => {});
});
it("it's $(odd)", () => {});
"#;
const ALL: [&str; 4] = [
    "+test/a.test.js::add > twice",
    "-test/a.test.js::add > twice #2",
    "~test/a.test.js::add > later",
    "+test/a.test.js::it's $(odd)",
];
const EXITS: &str = "it('a', () => {});\nit('b', async () => {\n  await new Promise((go) => setImmediate(go));\n  \
                     process.exit(0);\n});\nit('c', () => {});\n";

/// `script` is the package's test script, and `import` begins each test file.
fn project(script: &str, import: &str) -> Project {
    let manifest = format!(r#"{{"scripts": {{"test": "npm run unit --", "unit": "{script}"}}}}"#);
    let project =
        Project::new(&[("package.json", &manifest), ("test/a.test.js", &format!("{import}{SUITE}"))]);
    let path = std::env::var_os("PATH").unwrap();
    let programs = std::env::split_paths(&path).find(|folder| folder.join("tape").exists()).unwrap();
    std::os::unix::fs::symlink(programs.parent().unwrap(), project.root.join("node_modules")).unwrap();
    project
}

fn reports_and_takes_attacks(script: &str, narrowing: &str, import: &str) -> Project {
    let mut project = project(script, import);
    project.all("npm test").is(Failed, &ALL).says(&ALL[1][1..], "wrong sum");
    let narrow = format!("npm test -- {narrowing}");
    let attack = format!("{import}\nit('new', () => {{ throw new Error(); }});\n");
    project.new_attack(&narrow, &attack).is(Failed, &["-test/attack_b1.test.js::new"]);
    // vitest has no option that adds a file to those that its configuration includes.
    if !script.starts_with("vitest") {
        project.attack(&narrow, "odd.js", &attack).is(Failed, &["-odd.js::new"]);
    }
    project.new_attack(&narrow, "console.assert(false);\n").is(Failed, &["-test/attack_b1.test.js"]);
    project.new_attack(&narrow, "require('assert').ok(1);\n").is(Succeeded, &["+test/attack_b1.test.js"]);
    let appended = project.appended_attack(&narrow, "test/a.test.js", "it('more', () => {});\n");
    appended.is(Succeeded, &["+test/a.test.js::more"]);
    let broken = project.new_attack(&narrow, &format!("require('./missing');\n{attack}"));
    assert_eq!(broken.results.ending, BuildError, "{}", broken.transcript);
    project.write("test/b.test.js", &format!("{import}{EXITS}"));
    let chosen = project.only("npm test", &[&ALL[1][1..]]);
    assert!(super::super::marked(&chosen.results.tests).contains(&ALL[1].into()), "{}", chosen.transcript);
    assert_eq!(chosen.results.ending, Failed);
    project
}

const AROUND_EXIT: [&str; 3] = ["+test/b.test.js::a", "-test/b.test.js::b", "+test/b.test.js::c"];

#[test]
#[ignore = "needs Node.js"]
fn node_test() {
    let import = "const { describe, it } = require('node:test');";
    let mut project =
        reports_and_takes_attacks("node --test", "--test-name-pattern=twice test/a.test.js", import);
    project.all("node --test test/b.test.js").is(Crashed, &[&AROUND_EXIT[..], &["!test/b.test.js"]].concat());
    let as_tap = ["+add > twice", "-add > twice #2", "~add > later", "-add", "+it's $(odd)"];
    project.all("node --test-reporter=tap test/a.test.js").is(Failed, &as_tap);
}

#[test]
#[ignore = "needs jest"]
fn jest() {
    let mut project = reports_and_takes_attacks("jest --bail 1 --watch", "a.test -t twice", "");
    project.all("npx jest b.test").is(Crashed, &AROUND_EXIT);
}

#[test]
#[ignore = "needs vitest"]
fn vitest() {
    let mut project = reports_and_takes_attacks("vitest --globals --bail 1", "a.test -t twice", "");
    project.all("npx vitest run --globals b.test").is(Failed, &AROUND_EXIT);
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    let mut project = reports_and_takes_attacks("mocha --bail -R dot", "test/a.test.js -g twice", "");
    project.all("npx mocha test/b.test.js").is(Crashed, &AROUND_EXIT);
    project.all("npx mocha --parallel test/a.test.js").is(Failed, &ALL);
    project
        .write("hook.js", "before(() => { throw new Error(); });\nit('a', () => {});\nit('b', () => {});\n");
    project.all("npx mocha hook.js").is(Failed, &["-hook.js::a", "-hook.js::b"]);
}

#[test]
#[ignore = "needs tape"]
fn tape() {
    let mut project = project("tape 'test/t*.js' | tap-spec", "");
    let tests = "const test = require('tape');
        test('sums', (t) => { t.ok(1); console.log('ok 9 made up'); t.equal(1, 2); t.end(); });
        test('sums', (t) => { t.ok(1); t.end(); });
        test.skip('later', (t) => t.end());
        test('throws', (t) => { t.ok(1); throw new Error('bang'); });
        test('exits', () => process.exit(0));
        test('last', (t) => { t.pass(); t.end(); });";
    project.write("test/t.js", tests);
    let all = ["-sums", "+sums #2", "~later", "-throws", "-exits", "+last"];
    project.all("npm test").is(Crashed, &all).says("sums", "expected: 2");
    project.all("node test/t.js").is(Crashed, &all[..4]);
    let attack = "require('tape')('new', (t) => { t.ok(0); t.end(); });\n";
    project.attack("npm test", "other.js", attack).is(Failed, &["-new"]);
    project.attack("npm test", "other.js", "require('./missing');\n").is(BuildError, &["!other.js"]);
    project.attack("npm test", "other.js", "let let let\n").is(BuildError, &["!other.js"]);
    project.attack("npm test", "other.js", "JSON.parse('{');\n").is(Failed, &["-other.js"]);
}

#[test]
#[ignore = "needs Node.js"]
fn a_failed_console_assert_fails_a_plain_script() {
    let mut project =
        Project::new(&[("no.js", "console.assert(1 > 2);"), ("yes.js", "console.assert(2 > 1);")]);
    project.all("node no.js").is(Failed, &[]);
    project.all("node yes.js").is(Succeeded, &[]);
    project.all("node yes.js && node no.js").is(Failed, &[]);
    project.all("X=1 node -e 'process.exit(process.env.X - 1)' && node yes.js").is(Succeeded, &[]);
}

#[test]
#[ignore = "needs Bun"]
fn bun() {
    let import = "import { describe, it } from 'bun:test';";
    let mut project = reports_and_takes_attacks("bun test --bail", "a.test -t twice", import);
    project.all("bun test b.test").is(Crashed, &["!test/b.test.js"]);
}

#[test]
#[ignore = "needs Node.js"]
fn an_option_that_is_not_known_keeps_its_value() {
    let mut project = project("node --title shop --test test/a.test.js", "");
    let attack = "require('node:test')('new', () => require('assert').equal(process.title, 'shop'));\n";
    project.new_attack("npm test", attack).is(Succeeded, &["+test/attack_b1.test.js::new"]);
}
