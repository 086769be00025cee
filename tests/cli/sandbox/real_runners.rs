//! Suites that need a real PostgreSQL or Redis, each started here on a free port of loopback.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};
use tempfile::TempDir;
use test_support::world::{World, wait_until};

use super::Machine;
use crate::patches::{diff, project};

struct Server {
    process: Child,
    port: u16,
    _data: TempDir,
}

impl Server {
    fn postgres() -> Self {
        let versions = std::fs::read_dir("/usr/lib/postgresql").expect("PostgreSQL is not installed");
        let programs: PathBuf = versions.flatten().map(|version| version.path().join("bin")).max().unwrap();
        let data = tempfile::tempdir().unwrap();
        // PostgreSQL refuses to run as root.
        let owner = geteuid().is_root().then(|| User::from_name("nobody").unwrap().unwrap());
        let command = |name: &str| {
            let mut command = Command::new(programs.join(name));
            command.env_clear().env("PGDATA", data.path()).current_dir("/").stdout(Stdio::null());
            if let Some(owner) = &owner {
                chown(data.path(), Some(owner.uid.as_raw()), None).unwrap();
                command.uid(owner.uid.as_raw()).gid(owner.gid.as_raw());
            }
            command
        };
        assert!(command("initdb").args(["--no-sync", "-Atrust", "-Ushop"]).status().unwrap().success());
        let port = free_port();
        let mut server = command("postgres");
        let process =
            server.args(["-F", "-k/tmp", &format!("-p{port}")]).stderr(Stdio::null()).spawn().unwrap();
        let is_ready = || {
            command("pg_isready")
                .args(["-h127.0.0.1", "-Ushop", &format!("-p{port}")])
                .status()
                .unwrap()
                .success()
        };
        wait_until("PostgreSQL answers", is_ready);
        Self { process, port, _data: data }
    }

    fn redis() -> Self {
        let (data, port) = (tempfile::tempdir().unwrap(), free_port());
        let mut server = Command::new("redis-server");
        server.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
        let process = server.current_dir(data.path()).stdout(Stdio::null()).spawn().unwrap();
        wait_until("Redis answers", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { process, port, _data: data }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = kill(Pid::from_raw(self.process.id().cast_signed()), Signal::SIGINT);
        _ = self.process.wait();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// With no `--test`, the debate first stops at the port, and once that is open all of the `right` edits of shop.py pass.
fn check(machine: Machine, world: &World, server: &Server, wrong: &str, right: [&str; 3]) {
    let files = [0, 1, 2].map(|index| diff(world, &index.to_string(), &[("shop.py", wrong, right[index])]));
    let args: Vec<_> = files.iter().flat_map(|file| ["--patch", file]).chain(["--rounds", "0"]).collect();
    let port = server.port.to_string();
    let stopped = machine.run(world, &args);
    stopped.mentions(&format!("pass --service {port} ")).ends("stopped");
    let result = machine.run(world, &[&args[..], &["--service", &port]].concat()).ends("fixed");
    assert_eq!([0, 1, 2].map(|index| &result["candidates"][index]["tests"]["status"]), ["passed"; 3]);
}

#[test]
#[ignore = "needs PostgreSQL, pytest and psycopg"]
fn three_right_patches_pass_against_one_postgresql() {
    let server = Server::postgres();
    let code = "def total(db):\n    return db.execute('select max(price) from items').fetchone()[0]\n";
    let right = ["sum(price)", "coalesce(sum(price), 0)", "sum(price)::int"];
    // A socket file is the other way to the same port.
    for (machine, host) in
        [(Machine::Whole, "localhost"), (Machine::NoNamespaces, "localhost"), (Machine::Whole, "/tmp")]
    {
        let Some(machine) = machine.or_skip() else { continue };
        let tests = format!(
            "import time, psycopg, shop\n\n\
             def test_total():\n    \
                 db = psycopg.connect('host={host} port={} user=shop dbname=postgres', autocommit=True)\n    \
                 db.execute('drop table if exists items; create table items (price int)')\n    \
                 db.execute('insert into items values (2), (3)')\n    \
                 time.sleep(0.1)\n    \
                 assert shop.total(db) == 5\n",
            server.port
        );
        let world = project(&[("shop.py", code), ("test_shop.py", &tests), ("pytest.ini", "")]);
        check(machine, &world, &server, "max(price)", right);
    }
}

#[test]
#[ignore = "needs Redis, pytest and its client"]
fn three_right_patches_pass_against_one_redis() {
    let server = Server::redis();
    let tests = format!(
        "import redis, shop\n\n\
         def test_visit():\n    \
             store = redis.Redis(port={})\n    \
             store.flushall()\n    \
             assert [shop.visit(store), shop.visit(store)] == [1, 2]\n",
        server.port
    );
    let code = "def visit(store):\n    return store.decr('visits')\n";
    for machine in [Machine::Whole, Machine::NoNamespaces].into_iter().filter_map(Machine::or_skip) {
        let world = project(&[("shop.py", code), ("test_shop.py", &tests), ("pytest.ini", "")]);
        check(
            machine,
            &world,
            &server,
            "decr('visits')",
            ["incr('visits')", "incrby('visits', 1)", "decr('visits', -1)"],
        );
    }
}
