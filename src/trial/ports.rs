//! Finds the server on this machine that a failure says the tests could not reach.

use std::sync::LazyLock;

use regex::Regex;

use crate::text;

static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        "(?i)ECONNREFUSED|connection ?refused|connection to \\S+ refused|can(not|'t) connect|could not connect|\
         failed to connect|connect.*(operation not permitted|EPERM)|\\.s\\.PGSQL\\.",
    )
});
static PORT: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"(?i)(?:(?:localhost|127\.0\.0\.1|::1)\W{1,6}(?:port\W{1,3})?|\.s\.PGSQL\.)(\d{2,5})\b")
});
/// Some clients name their server, and leave out the port where it is the usual one.
const USUAL_PORTS: [(&str, u16); 6] = [
    ("postgres", 5432),
    ("mysql", 3306),
    ("mariadb", 3306),
    ("redis", 6379),
    ("mongo", 27017),
    ("memcache", 11211),
];
/// A failure can quote any number of addresses, and each is tried.
const MOST_PORTS: usize = 8;

/// Whether the lines of an error say that a connection was turned away.
pub fn is_refusal(errors: &str) -> bool {
    REFUSAL.is_match(errors)
}

/// The ports on loopback that `text` gives by number.
pub fn named(text: &str) -> Vec<u16> {
    let mut ports = Vec::new();
    for port in PORT.captures_iter(text).filter_map(|found| found[1].parse().ok()) {
        if !ports.contains(&port) && ports.len() < MOST_PORTS {
            ports.push(port);
        }
    }
    ports
}

/// The ports that a refused connection may have been for, the likeliest first. `errors` are lines of `failure`.
pub fn suspected(errors: &str, failure: &str) -> Vec<u16> {
    let ports = named(errors);
    if !ports.is_empty() {
        return ports;
    }
    let words = errors.to_lowercase();
    let usual = USUAL_PORTS.iter().filter(|(server, _)| words.contains(server)).map(|(_, port)| *port);
    named(failure).into_iter().chain(usual).collect()
}

#[test]
fn each_clients_way_to_name_a_port_is_read() {
    for (error, port) in [
        (r#"connection to server at "localhost" (::1), port 5433 failed: Connection refused"#, 5433),
        (r#"connection to server on socket "/tmp/.s.PGSQL.5434" failed: No such file or directory"#, 5434),
        ("Error 111 connecting to localhost:6380. Connection refused.", 6380),
        ("Error: connect ECONNREFUSED 127.0.0.1:3000", 3000),
        (r#"Connection refused - connect(2) for "127.0.0.1" port 9200"#, 9200),
        ("Connection to localhost:5435 refused.", 5435),
        ("dial tcp [::1]:8500: connect: connection refused", 8500),
        ("HTTPConnectionPool(host='localhost', port=8000): [Errno 111] Connection refused", 8000),
        ("Can't connect to MySQL server on 'localhost' ([Errno 111] Connection refused)", 3306),
    ] {
        assert!(is_refusal(error), "{error}");
        assert_eq!(suspected(error, error), [port], "{error}");
    }
    assert_eq!(suspected("ConnectionRefusedError", "address = ('127.0.0.1', 7000)"), [7000]);
    assert!(named("localhost:99999 db.example:5432").is_empty());
}
