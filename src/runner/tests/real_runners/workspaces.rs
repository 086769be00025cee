use super::super::Ending::*;
use super::super::Project;

fn test(title: &str, holds: bool) -> String {
    format!("require('node:test')('{title}', () => require('assert').ok({holds}));\n")
}

#[test]
#[ignore = "needs Node.js"]
fn each_package_is_read_through_its_own_runner() {
    let package =
        |name: &str, script: &str| format!(r#"{{"name": "{name}", "scripts": {{"test": "{script}"}}}}"#);
    let mut project = Project::new(&[
        (
            "package.json",
            r#"{"workspaces": ["packages/*"], "scripts": {"test": "npm test -ws --if-present"}}"#,
        ),
        ("packages/a/package.json", &package("@x/a", "node --test")),
        ("packages/a/a.test.js", &test("one", false)),
        ("packages/b/package.json", &package("b", "node --test")),
        ("packages/b/a.test.js", &test("one", true)),
        ("packages/c/package.json", &package("c", "test -f package.json")),
        ("packages/d/package.json", "{}"),
    ]);
    let all = ["-packages/a/a.test.js::one", "+packages/b/a.test.js::one", "+packages/c"];
    for command in
        ["npm test", "pnpm -r test", "yarn workspaces run test", "yarn workspaces foreach -At run test"]
    {
        project.all(command).is(Failed, &all);
    }
    project.only("npm test", &[&all[1][1..]]).is(Succeeded, &all[1..2]);
    for command in ["npm test -w packages/a", "pnpm --filter @x/a test", "yarn workspace @x/a test"] {
        project.all(command).is(Failed, &all[..1]);
    }
    let attack = project.attack("npm test", "packages/b/new.test.js", &test("new", false));
    attack.is(Failed, &["-packages/b/new.test.js::new"]);
}
