//! A trial reaches its own servers and the ports that the user has opened, and no other.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::json;
use test_support::world::{World, wait_until};

use super::{Machine, OFF, possible, tell_patches_apart, tool};
use crate::disk::Contents;
use crate::pages::{self, COMMAND, RIGHT, TESTS};
use crate::wording::assert_wording;

fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    (listener, port)
}

#[test]
fn the_machines_servers_are_shut_off_until_they_are_asked_for() {
    for machine in Machine::confining() {
        let world = pages::world();
        let (tool, path) = (tool(&world), world.dir.join("socket"));
        let _local = UnixListener::bind(&path).unwrap();
        let [(_first, first), (_second, second)] = [listener(), listener()];
        let tries = [
            ("first", &*format!("{tool} port {first}")),
            ("second", &format!("{tool} port {second}")),
            ("socket file", &format!("{tool} socket-file {}", path.display())),
            ("own port", &format!("{tool} own-port")),
        ];
        assert_eq!(possible(machine, &world, &[], &tries), ["own port"], "{machine:?}");
        assert_eq!(possible(machine, &world, &["--sandbox", "net"], &tries), ["first", "second", "own port"]);
        assert_eq!(possible(machine, &world, &OFF, &tries).len(), 4);
        for flags in [&["--service", &second][..], &[]] {
            assert_eq!(possible(machine, &world, flags, &tries), ["second", "own port"], "{machine:?}");
        }
        assert_eq!(possible(machine, &world, &["--service", "none"], &tries), ["own port"], "{machine:?}");
    }
}

#[test]
fn no_datagram_reaches_a_server_on_the_machine() {
    for machine in Machine::confining() {
        let server = UdpSocket::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let to = format!("('127.0.0.1', {})", server.local_addr().unwrap().port());
        let send =
            |how: &str| format!("python3 -SIc \"from socket import *; socket(type=SOCK_DGRAM).{how}\"");
        let [plain, message] =
            [send(&format!("sendto(b'x', {to})")), send(&format!("sendmsg([b'x'], [], 0, {to})"))];
        let tries = [("plain", &*plain), ("message", &message), ("none", "true")];
        possible(machine, &pages::world(), &[], &tries);
        assert!(server.recv(&mut [0]).is_err(), "{machine:?}");
        possible(machine, &pages::world(), &OFF, &tries);
        assert_eq!([(); 2].map(|()| server.recv(&mut [0]).unwrap()), [1, 1]);
    }
}

const OWN_SERVERS: &str = r#"import http.server, multiprocessing, socket, sys, tempfile, threading, urllib.request

def web():
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    urllib.request.urlopen(f"http://localhost:{server.server_port}/pages.sh").read()

def socket_file():
    for path in [tempfile.mkdtemp() + "/socket", "socket"]:
        server = socket.socket(socket.AF_UNIX)
        server.bind(path)
        server.listen()
        socket.socket(socket.AF_UNIX).connect(path)

def datagram():
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))
    client = socket.socket(type=socket.SOCK_DGRAM)
    client.sendto(b"x", server.getsockname())
    server.sendto(*server.recvfrom(1))
    assert client.recv(1) == b"x"
    unheard = client.getsockname()
    client.close()
    server.sendto(b"x", ("127.0.0.1", unheard[1]))

def fork_server():
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]

if __name__ == "__main__":
    globals()[sys.argv[1]]()
"#;

#[test]
fn a_test_reaches_the_servers_that_it_starts() {
    let names = ["web", "socket_file", "datagram", "fork_server"];
    let scripts = names.map(|name| format!("python3 servers.py {name}"));
    let tries: Vec<_> = names.into_iter().zip(scripts.iter().map(String::as_str)).collect();
    for machine in [Machine::Whole, Machine::NoNamespaces].into_iter().filter_map(Machine::or_skip) {
        let world = pages::world();
        world.write("servers.py", OWN_SERVERS);
        assert_eq!(possible(machine, &world, &[], &tries), names, "{machine:?}");
    }
}

#[test]
fn a_port_that_the_tests_lack_is_named_before_any_seat_is_asked() {
    for machine in [Machine::Whole, Machine::NoNamespaces].into_iter().filter_map(Machine::or_skip) {
        let (world, (_server, port)) = (pages::world(), listener());
        let complain = format!("echo 'cannot connect to localhost:{port}'; exit 1");
        world.write("tests/run.sh", format!("{} port {port} || {{ {complain}; }}\n{TESTS}", tool(&world)));
        let (before, seat) =
            (Contents::of(&world.repo), world.seat("one", &[("proposer", &pages::patch(RIGHT))]));
        let run = machine.run(&world, &["--test", COMMAND, "--seat", &seat]);
        assert_wording!(run.said().replace(&port, "PORT"), @"
        stopped: Your tests cannot run here as they do in your shell, so no seat was asked.
          Why: the tests need the server on port PORT of this machine, which the sandbox shuts off
          Hint: pass --service PORT to open that port alone for this repo; model-written tests will then reach that database too
        [exit status 4]
        ");
        assert!(world.prompts("one", "proposer").is_empty());

        let run = machine.run(&world, &["--test", COMMAND, "--seat", &seat, "--service", &port]);
        assert_eq!(run.ends("fixed")["services"], json!([port.parse::<u16>().unwrap()]));
        assert_wording!(run.lines_with(&["model-written"]).replace(&port, "PORT"), @"Trials, and so model-written tests, reach port PORT on this machine; --service none shuts it. Trials run one at a time.");
        before.are_unchanged();
    }
}

#[test]
fn only_the_user_can_open_a_port_and_only_a_real_one() {
    let mut world = pages::world();
    let say =
        |world: &World, flags: &[&str]| world.rdebate(&[&["run", "--test", COMMAND], flags].concat()).said();
    let mut said = vec![say(&world, &["--service", "db:5432"]).lines().next().unwrap().to_owned()];
    world.write(".rdebate.toml", "services = [5432]");
    said.push(say(&world, &[]));
    world.write(".rdebate.toml", "");
    world.configure("services = [0]");
    said.push(say(&world, &[]));
    world.configure("");
    world.set_env("RDEBATE_SERVICES", "postgres");
    said.push(say(&world, &[]));
    assert_wording!(said.join("\n\n"), @r#"
    error: invalid value 'db:5432' for '--service <PORT>': give the number of a port on this machine, such as 5432, or "none"

    Error: [world]/repo/.rdebate.toml:1: `services` cannot be set by a repo
    Hint: remove it here; if you want it, put it in your own config.toml
    [exit status 2]

    Error: [world]/home/[folder]/rdebate/config.toml:1: `services` takes ports from 1 to 65535
    Hint: for example, services = [5432]
    [exit status 2]

    Error: RDEBATE_SERVICES must be a list of port numbers
    Hint: for example, RDEBATE_SERVICES=5432
    [exit status 2]
    "#);
}

/// The numbers of the trials that are connected, and of all that have been connected at one time.
#[derive(Default)]
struct Visits {
    present: Vec<String>,
    together: Vec<Vec<String>>,
}

/// Makes the tests visit a server, and returns its port. It keeps a patched trial until another comes, if one `is_due`.
fn serve_visits(world: &World, is_due: bool) -> (String, Arc<Mutex<Visits>>) {
    let (server, port) = listener();
    let visit = format!(
        "import os, socket\nserver = socket.create_connection(('127.0.0.1', {port}))\n\
         server.sendall(f\"{{os.environ['RDEBATE_TRIAL']}} {{'+' in open('pages.sh').read()}}\\n\".encode())\n\
         server.recv(1)\n"
    );
    world.write("visit.py", visit);
    world.write("tests/run.sh", format!("python3 -SI visit.py || exit\n{TESTS}"));
    let visits = Arc::<Mutex<Visits>>::default();
    let shared = visits.clone();
    thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let visits = shared.clone();
            thread::spawn(move || {
                let line = BufReader::new(&client).lines().next().unwrap().unwrap();
                let (number, is_patched) = line.split_once(' ').unwrap();
                let mut now = visits.lock().unwrap();
                now.present.push(number.into());
                let company = Some(now.present.clone()).filter(|present| present.len() > 1);
                now.together.extend(company);
                drop(now);
                thread::sleep(Duration::from_millis(100));
                if is_due && is_patched == "True" {
                    wait_until("another trial comes", || !visits.lock().unwrap().together.is_empty());
                }
                visits.lock().unwrap().present.retain(|other| other != number);
                client.write_all(b"x").unwrap();
            });
        }
    });
    (port, visits)
}

#[test]
fn trials_take_turns_at_a_service_even_across_debates() {
    let (world, machine) = (pages::world(), Machine::confining()[0]);
    let (port, visits) = serve_visits(&world, false);
    let patch = pages::patch_file(&world, pages::ALSO_RIGHT);
    let other = ["--rounds", "0", "--test", COMMAND, "--patch", &patch, "--service", &port];
    thread::scope(|scope| {
        scope.spawn(|| machine.run(&world, &other).ends("fixed"));
        tell_patches_apart(machine, &world, COMMAND, &["--service", &port]);
    });
    assert_eq!(visits.lock().unwrap().together, [[""; 0]; 0]);
}

#[test]
fn with_more_jobs_trials_share_a_service_under_numbers_of_their_own() {
    let world = pages::world();
    world.configure("trial_jobs = 2");
    let (port, visits) = serve_visits(&world, true);
    tell_patches_apart(Machine::confining()[0], &world, COMMAND, &["--service", &port]);
    let together = &mut visits.lock().unwrap().together;
    together.iter_mut().for_each(|numbers| numbers.sort());
    together.dedup();
    assert_eq!(*together, [["1", "2"]]);
}
