//! `rdebate mcp`, and `--attack`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use test_support::world::{World, binary, wait_until, write};

use super::{SWAPS, THROWS, world};
use crate::agent_seats::failures::{endless, is_endless_running};
use crate::pages::{self, COMMAND, HASTY, RIGHT};

const FULL_PAGES: &str = ". ./pages.sh\n[ \"$(pages 20 10)\" = 2 ] || { echo one too many; exit 1; }\n";

struct McpClient {
    server: Child,
    output: BufReader<ChildStdout>,
}

impl McpClient {
    fn start(world: &World) -> Self {
        let mut server =
            world.command(binary()).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { output: BufReader::new(server.stdout.take().unwrap()), server };
        let info = json!({ "name": "test", "version": "1" });
        client.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info }),
        );
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": parameters }));
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The text of the answer, after "error: " if it is one.
    fn call_once(&mut self, tool: &str, arguments: Value) -> String {
        let answer = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}"));
        if answer["result"]["isError"] == true { format!("error: {text}") } else { text.into() }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> String {
        let mut answer = self.call_once(tool, arguments);
        while answer.starts_with("running: ") {
            answer = self.call_once("wait", json!({ "id": answer.rsplit(' ').next().unwrap() }));
        }
        answer
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().unwrap();
    }
}

#[track_caller]
fn assert_holds(answer: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| answer.contains(part)), "not all of {parts:?} in:\n{answer}");
}

fn diff(world: &World, formula: &str) -> String {
    std::fs::read_to_string(pages::patch_file(world, formula)).unwrap()
}

#[test]
fn review_needs_no_argument_and_answers_with_each_failing_test() {
    let world = world();
    let mut client = McpClient::start(&world);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    let required = |tool: &Value| format!("{} {}", tool["name"], tool["inputSchema"]["required"]);
    let tools: Vec<_> = tools.as_array().unwrap().iter().map(required).collect();
    assert_eq!(tools, [r#""debate" null"#, r#""review" null"#, r#""try" null"#, r#""wait" ["id"]"#]);
    assert_holds(&client.call("review", json!({})), &["error: ", "no change to review"]);

    world.write("pairs.py", THROWS);
    let answer = client.call("review", json!({}));
    assert_holds(&answer, &["changed: ", "now throws ValueError", "+from pairs import parse", "Traceback"]);
    assert_holds(&client.call("review", json!({ "refactor": true, "about": "" })), &["faulty: "]);
    world.write("pairs.py", SWAPS);
    assert_holds(&client.call("review", json!({})), &["faulty: ", "test_one", "('1', 'a') != ('a', '1')"]);
    assert_eq!(world.git(&["status", "--porcelain"]), " M pairs.py\n");
}

#[test]
fn try_gives_the_matrix_whether_or_not_the_users_tests_fail() {
    let world = pages::world();
    let mut client = McpClient::start(&world);
    let tests = json!([{ "path": "tests/test_full.sh", "content": FULL_PAGES }]);
    let patches = [diff(&world, HASTY), diff(&world, RIGHT), diff(&world, "7")];
    let answer = client.call("try", json!({ "patches": patches, "tests": tests, "test": COMMAND }));
    assert_holds(
        &answer,
        &[
            "P1    pass        FAIL",
            "P2    pass        pass",
            "P3    FAIL",
            "fixed: P2",
            "P1 fails T1",
            "one too many",
        ],
    );
    assert_eq!(world.git(&["status", "--porcelain"]), "");

    world.write("pages.sh", pages::code(HASTY));
    let mend = diff(&world, RIGHT).replace("$(($1 / $2))", &format!("$(({HASTY}))"));
    let answer = client.call("try", json!({ "patches": [mend], "tests": tests, "test": COMMAND }));
    assert_holds(&answer, &["base  pass        FAIL", "P1    pass        pass", "fixed: P1"]);
    assert_holds(
        &client.call("try", json!({ "patches": [mend], "test": COMMAND })),
        &["P1    pass", "Nothing fails"],
    );

    for (arguments, cause) in [
        (json!({}), "from 1 to 32"),
        (json!({ "patches": ["words"], "test": COMMAND }), "patch 1 cannot be used"),
        (json!({ "tests": [{ "path": "../test_x.sh", "content": "x" }], "test": COMMAND }), "cannot be used"),
    ] {
        assert_holds(&client.call("try", arguments), &["error: ", cause]);
    }
    assert_holds(&client.call("wait", json!({ "id": "none" })), &["error: ", "no debate with that id"]);
}

#[test]
fn debate_asks_only_the_seats_that_the_user_has_named() {
    let mut world = pages::world();
    let asked = world.dir.join("asked");
    world.install("claude", &format!("echo >{}", asked.display()));
    let mut world = world.with_bare_path();
    world.set_env("RDEBATE_DISCOVER", "on");
    world.set_env("RDEBATE_SEARCH_TIME", "1");
    let mut client = McpClient::start(&world);
    client.call("debate", json!({ "test": COMMAND }));
    assert!(!asked.exists() && world.stored().contains("No model was found"));

    world.configure(&format!("seats = ['{}']", world.seat("one", &[("proposer", &pages::patch(RIGHT))])));
    let answer = client.call("debate", json!({ "test": COMMAND, "bug": "the last page is missing" }));
    assert_holds(&answer, &["fixed: A1", &format!("+    echo $(({RIGHT}))")]);
    assert_eq!(world.read("pages.sh"), pages::CODE);
}

#[test]
fn a_long_call_answers_with_an_id_and_ends_with_its_client() {
    let mut world = pages::world();
    world.set_env("RDEBATE_TEST", "sh tests/wait.sh");
    world.write("tests/wait.sh", endless(&world));
    let mut client = McpClient::start(&world);
    let answer = client.call_once("debate", json!({}));
    assert!(answer.starts_with("running: ") && is_endless_running(&world), "{answer}");
    assert_holds(&world.rdebate(&["log"]).stdout, &[answer.rsplit(' ').next().unwrap()]);
    drop(client);
    wait_until("the tests have ended", || !is_endless_running(&world));
}

#[test]
fn nothing_is_started_inside_a_seat_nor_an_agents_command_outside_the_sandbox() {
    for (name, value, cause) in
        [("RDEBATE_ROLE", "skeptic", "a seat in a debate"), ("RDEBATE_SANDBOX", "off", "needs the sandbox")]
    {
        let mut world = pages::world();
        world.set_env(name, value);
        assert_holds(
            &McpClient::start(&world).call("debate", json!({ "test": COMMAND })),
            &["error: ", cause],
        );
    }
}

#[test]
fn a_test_that_is_handed_in_attacks_a_patch_or_a_change() {
    let world = pages::world();
    let file = world.dir.join("attack.diff");
    let added: String = FULL_PAGES.lines().map(|line| format!("+{line}\r\n")).collect();
    write(&file, format!("\u{feff}--- /dev/null\r\n+++ b/tests/test_full.sh\r\n@@ -0,0 +1,2 @@\r\n{added}"));
    let attack = ["--rounds", "0", "--attack", file.to_str().unwrap()];
    let (hasty, right) = (pages::patch_file(&world, HASTY), pages::patch_file(&world, RIGHT));
    let result = pages::debate(&world, &[], &[&attack[..], &["--patch", &hasty, "--patch", &right]].concat())
        .ends("fixed");
    assert_eq!(result["attacks"][0]["results"], json!({ "base": "passed", "P1": "failed", "P2": "passed" }));
    assert_eq!(pages::debate(&world, &[], &["--attack", &hasty]).mentions("that only adds tests").code, 2);

    world.write("pages.sh", pages::code(HASTY));
    let result =
        world.rdebate(&[&["review", "--json", "--test", COMMAND], &attack[..]].concat()).ends("faulty");
    assert_eq!(result["findings"].as_array().unwrap().len(), 1);
}
