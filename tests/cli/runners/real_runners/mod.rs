//! The runners that `.ci/install-runners` installs.

mod python_projects;
mod ruby_and_php;
mod workspaces;

use test_support::run::Run;
use test_support::world::{PATH, World, edit};

use super::{Case, RUST, SHELL, SHELL_CODE};
use crate::patches::project;

/// Runs what a developer has run in a project before, and commits the result.
#[track_caller]
fn prepare(world: &World, script: &str) {
    let run = Run::from(world.command("sh").args(["-c", script]).output().unwrap());
    assert_eq!(run.code, 0, "{}\n{}", run.stdout, run.stderr);
    world.commit();
}

/// `folder` is from that of the installed runners, and holds a second version of a tool.
fn put_first_on_path(world: &mut World, folder: &str) {
    let installed = PATH.split(':').find_map(|entry| entry.strip_suffix("js/node_modules/.bin")).unwrap();
    world.set_env("PATH", &format!("{installed}{folder}:{}", *PATH));
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest() {
    Case { command: "--test cargo nextest run", names: ["grid::grid rest", "grid none"], ..RUST }.check();
}

const PYTHON_CODE: (&str, &str) = ("grid.py", "def rows(n):\n    return n // 10\n");
const PYTEST: Case = Case {
    files: &[
        PYTHON_CODE,
        ("pytest.ini", "[pytest]\naddopts = -x\n"),
        (
            "tests/test_grid.py",
            "from grid import rows\ndef test_rest():\n    assert rows(25) == 3\ndef test_none():\n    assert rows(0) == 0\n",
        ),
    ],
    command: "python3 -m pytest",
    names: ["tests/test_grid.py::test_rest", "tests/test_grid.py::test_none"],
    fault: ("grid.py", "n // 10"),
    patches: ["n // 10 + 1", "n // 10 + (n > 0)", "(n + 9) // 10"],
    attack: ("tests/test_full.py", "from grid import rows\ndef test_full():\n    assert rows(20) == 2\n"),
};

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    PYTEST.check();
}

#[test]
#[ignore = "needs pytest and xdist"]
fn pytest_on_several_processes() {
    Case { command: "--test python3 -m pytest -n 2", ..PYTEST }.check();
}

#[test]
#[ignore = "needs pytest and make"]
fn pytest_behind_make() {
    let files = [PYTEST.files, &[("Makefile", "test:\n\tpython3 -m pytest -q\n")]].concat();
    Case {
        files: &files,
        command: "--test make test",
        names: ["tests.test_grid#test_rest", "tests.test_grid#test_none"],
        ..PYTEST
    }
    .check();
}

#[test]
#[ignore = "needs python3"]
fn unittest() {
    let test = "import unittest\nfrom grid import rows\nclass Rows(unittest.TestCase):\n    def test_rest(self):\n        \
                self.assertEqual(rows(25), 3)\n    def test_none(self):\n        self.assertEqual(rows(0), 0)\n";
    let world = project(&[PYTHON_CODE, ("test_grid.py", test), (".git/info/exclude", ".venv\n")]);
    assert!(
        world.command("python3").args(["-m", "venv", "--without-pip", ".venv"]).status().unwrap().success()
    );
    let names = ["test_grid.Rows.test_rest", "test_grid.Rows.test_none"];
    Case {
        command: ".venv/bin/python -m unittest",
        names,
        attack: ("test_full.py", PYTEST.attack.1),
        ..PYTEST
    }
    .check_in(&world);
}

#[test]
#[ignore = "needs pytest"]
fn a_python_attack_that_forgot_an_import_is_broken_unless_it_is_of_the_function_under_test() {
    let case = |body| {
        format!(
            "import unittest\nclass Rows(unittest.TestCase):\n    def test_it(self):\n        assert {body}\n"
        )
    };
    let attacks = [("rows(20) == math.ceil(2)", "broken"), ("rows(20) == 2", "standing")];
    for (command, (attack, state)) in ["python3 -m unittest", "python3 -m pytest"]
        .into_iter()
        .flat_map(|command| attacks.map(|attack| (command, attack)))
    {
        let world = project(&[
            PYTHON_CODE,
            ("test_grid.py", &format!("import grid\n{}", case("grid.rows(25) == 3"))),
        ]);
        let fix = edit("grid.py", "    return n // 10\n", "    return (n + 9) // 10\n");
        let seat =
            world.seat("one", &[("proposer", &fix), ("skeptic", &edit("test_full.py", "", &case(attack)))]);
        let outcome = if state == "broken" { "stopped" } else { "fixed" };
        let result = world.rdebate(&["run", "--json", "--test", command, "--seat", &seat]).ends(outcome);
        assert_eq!(result["attacks"][0]["state"], state, "{command}: {attack}");
    }
}

/// `head` brings in `test`, and `check` is how it compares.
fn javascript(script: &str, head: &str, check: &str, file: &str) {
    let head = format!("{head}\nconst {{ rows }} = require('../grid');\n");
    let test = |title, n, want| {
        format!("test('{title}', {});\n", check.replace("ARGS", &format!("rows({n}), {want}")))
    };
    let mut world = project(&[
        ("package.json", &format!("{{ \"scripts\": {{ \"test\": \"{script}\" }} }}\n")),
        ("grid.js", "exports.rows = (n) => Math.floor(n / 10);\n"),
        ("test/grid.test.js", &[head.clone(), test("rest", 25, 3), test("none", 0, 0)].concat()),
    ]);
    let path = std::env::var("PATH").unwrap();
    let modules = path.split(':').find_map(|folder| folder.strip_suffix("/.bin")).unwrap_or_default();
    world.set_env("NODE_PATH", modules);
    let case = Case {
        files: &[],
        command: "npm test",
        names: [&format!("{file}rest"), &format!("{file}none")],
        fault: ("grid.js", "floor(n / 10)"),
        patches: ["floor(n / 10) + 1", "floor(n / 10) + (n > 0)", "ceil(n / 10)"],
        attack: ("test/full.test.js", &(head + &test("full", 20, 2))),
    };
    case.check_in(&world);
}

const ASSERTS: &str = "() => require('assert').equal(ARGS)";
const IN_FILE: &str = "test/grid.test.js::";

#[test]
#[ignore = "needs node"]
fn node_test() {
    javascript("node --test", "const test = require('node:test');", ASSERTS, IN_FILE);
}

#[test]
#[ignore = "needs jest"]
fn jest() {
    javascript("jest --bail", "", ASSERTS, IN_FILE);
}

#[test]
#[ignore = "needs vitest"]
fn vitest() {
    javascript("vitest --globals", "", ASSERTS, IN_FILE);
}

#[test]
#[ignore = "needs mocha"]
fn mocha() {
    javascript("mocha --bail", "const test = it;", ASSERTS, IN_FILE);
}

#[test]
#[ignore = "needs tape"]
fn tape() {
    javascript("tape 'test/*.js'", "const test = require('tape');", "(t) => { t.equal(ARGS); t.end(); }", "");
}

const C_LIKE: [&str; 3] = ["n / 10 + 1", "n / 10 + (n > 0 ? 1 : 0)", "(n + 9) / 10"];

#[test]
#[ignore = "needs go"]
fn go() {
    let head = "package grid\n\nimport \"testing\"\n";
    let test = |name, n, want| {
        format!("\nfunc Test{name}(t *testing.T) {{\n\tif Rows({n}) != {want} {{\n\t\tt.Fail()\n\t}}\n}}\n")
    };
    let case = Case {
        files: &[
            ("go.mod", "module grid\n\ngo 1.18\n"),
            ("grid.go", "package grid\n\nfunc Rows(n int) int {\n\treturn n / 10\n}\n"),
            ("grid_test.go", &[head.into(), test("Rest", 25, 3), test("None", 0, 0)].concat()),
        ],
        command: "go test ./...",
        names: ["grid::TestRest", "grid::TestNone"],
        fault: ("grid.go", "n / 10"),
        patches: ["n/10 + 1", "n / 8", "(n + 9) / 10"],
        attack: ("full_test.go", &(head.to_owned() + &test("Full", 40, 4))),
    };
    case.check();
}

#[test]
#[ignore = "needs cmake"]
fn ctest() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(grid C)\nenable_testing()\nforeach(name rest none)\n\
                 add_executable(${name} rows.c test_${name}.c)\nadd_test(NAME ${name} COMMAND ${name})\nendforeach()\n";
    let test = |n, want| format!("int rows(int);\nint main(void) {{ return rows({n}) != {want}; }}\n");
    let case = Case {
        files: &[
            ("CMakeLists.txt", lists),
            ("rows.c", "int rows(int n) {\n    return n / 10;\n}\n"),
            ("test_rest.c", &test(25, 3)),
            ("test_none.c", &test(0, 0)),
        ],
        command: "cmake -S . -B build && cmake --build build && ctest --test-dir build",
        names: ["rest", "none"],
        fault: ("rows.c", "n / 10"),
        patches: C_LIKE,
        attack: ("test_full.c", &test(20, 2)),
    };
    case.check();
}

/// `test` is the annotation, and `asserts` the class that has `assertEquals`.
fn java(world: &mut World, command: &str, [test, asserts]: [&str; 2]) {
    let test = |name, n, want| {
        format!("    @{test} public void {name}() {{ {asserts}.assertEquals({want}, Grid.rows({n})); }}\n")
    };
    let class = |name, body| format!("package p;\npublic class {name} {{\n{body}}}\n");
    let code = class("Grid", "    static int rows(int n) { return n / 10; }\n".into());
    let tests = class("GridTest", test("rest", 25, 3) + &test("none", 0, 0));
    let case = Case {
        files: &[("src/main/java/p/Grid.java", &code), ("src/test/java/p/GridTest.java", &tests)],
        command,
        names: ["p.GridTest#rest", "p.GridTest#none"],
        fault: ("src/main/java/p/Grid.java", "n / 10"),
        patches: C_LIKE,
        attack: ("src/test/java/p/FullTest.java", &class("FullTest", test("full", 20, 2))),
    };
    case.files.iter().for_each(|(path, text)| world.write(path, text));
    world.commit();
    // Java does not take its home from HOME.
    world.set_env("GRADLE_USER_HOME", &world.home.join(".gradle").display().to_string());
    case.check_in(world);
}

const JUNIT_4: [&str; 2] = ["org.junit.Test", "org.junit.Assert"];
const JUNIT_5: [&str; 2] = ["org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions"];

fn maven_project([group, artifact, version]: [&str; 3]) -> World {
    let plugin = |name: &str| {
        let folder = format!("/usr/share/maven-repo/org/apache/maven/plugins/maven-{name}-plugin");
        let version = std::fs::read_dir(folder).unwrap().next().unwrap().unwrap().file_name();
        format!(
            "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{}</version></plugin>",
            version.display()
        )
    };
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>p</groupId><artifactId>p</artifactId><version>1</version>\
         <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>\
         </properties><dependencies><dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>\
         <version>{version}</version></dependency></dependencies><build><plugins>{}</plugins></build></project>",
        ["resources", "compiler", "surefire"].map(plugin).concat()
    );
    project(&[("pom.xml", &pom), (".mvn/maven.config", "-Dmaven.repo.local=/usr/share/maven-repo\n")])
}

#[test]
#[ignore = "needs Maven with Debian's plugins"]
fn maven() {
    java(&mut maven_project(["junit", "junit", "4.x"]), "mvn test", JUNIT_4);
}

#[test]
#[ignore = "needs Maven with Debian's plugins, and JUnit 5"]
fn junit_5_under_maven() {
    java(&mut maven_project(["org.junit.jupiter", "junit-jupiter-engine", "debian"]), "mvn test", JUNIT_5);
}

#[test]
#[ignore = "needs Gradle and JUnit 4"]
fn gradle() {
    let build = "apply plugin: 'java'\ndependencies.add('testImplementation', files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar'))\n";
    java(&mut project(&[("build.gradle", build)]), "gradle test", JUNIT_4);
}

#[test]
#[ignore = "needs bats"]
fn bats() {
    let test =
        |name, n, want| format!("@test '{name}' {{\n    . ./rows.sh\n    [ $(rows {n}) = {want} ]\n}}\n");
    let files = [SHELL_CODE, ("test/grid.bats", &(test("rest", 25, 3) + &test("none", 0, 0)))];
    Case { files: &files, command: "bats test", attack: ("test/full.bats", &test("full", 20, 2)), ..SHELL }
        .check();
}
