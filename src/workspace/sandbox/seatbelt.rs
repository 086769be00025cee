//! The isolation on macOS: a profile for the system's `sandbox-exec`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use super::Access;
use crate::text;

/// Later rules win. Through `kern.procargs` a trial could read the keys in another process's environment.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork file-read* sysctl-read user-preference-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))
(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
"#;
/// What runtimes ask as they start: the user's name, the temporary folder, and the processor's make and load.
const RUNTIMES: &str = r#"(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.PowerManagement.control"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
"#;
const LOOPBACK: &str = r#"(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;
const NETWORK: &str = r#"(allow system-socket)
(allow network* (local ip) (remote ip))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SecurityServer")
  (global-name "com.apple.ocspd") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// The words to put before the command.
pub fn prefix(access: &Access) -> Vec<String> {
    let listing =
        Command::new("/usr/sbin/netstat").arg("-an").output().ok().filter(|ran| ran.status.success());
    words(access, listing.map(|ran| ports_in_use(&text::decode(&ran.stdout))))
}

/// A profile cannot tell whose a port is. So loopback is open but for the `taken` ports, and shut if those are unknown.
fn words(access: &Access, taken: Option<BTreeSet<u16>>) -> Vec<String> {
    let mut profile = [BASE, RUNTIMES].concat();
    let mut words = vec!["/usr/bin/sandbox-exec".to_owned()];
    // Paths go in as parameters, so that none is read as a rule. Rules see a path with its links resolved.
    let mut below = |path: &Path| {
        let name = format!("P{}", words.len());
        words.push(format!("-D{name}={}", path.canonicalize().as_deref().unwrap_or(path).display()));
        format!("(subpath (param \"{name}\"))")
    };
    for path in &access.hidden {
        _ = writeln!(profile, "(deny file-read-data {})", below(path));
    }
    for path in &access.writable {
        let place = below(path);
        _ = writeln!(profile, "(allow file-read-data file-write* {place})");
        _ = writeln!(profile, "(allow network-bind network-inbound (local unix-socket {place}))");
        _ = writeln!(profile, "(allow network-outbound (remote unix-socket {place}))");
    }
    for path in access.network.socket_files() {
        _ = writeln!(profile, "(allow network-outbound (remote unix-socket {}))", below(&path));
    }
    if access.network.is_open {
        profile += NETWORK;
    } else if let Some(taken) = taken {
        profile += LOOPBACK;
        for port in taken {
            _ = writeln!(profile, "(deny network-outbound (remote ip \"localhost:{port}\"))");
        }
    }
    for port in &access.network.services {
        _ = writeln!(profile, "(allow network-outbound (remote ip \"localhost:{port}\"))");
    }
    words.extend(["-p".into(), profile, "--".into()]);
    words
}

/// The ports on which some program listens, from the output of `netstat -an`.
fn ports_in_use(listing: &str) -> BTreeSet<u16> {
    let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [protocol, _, _, local, "*.*", ..] if protocol.starts_with("tcp") || protocol.starts_with("udp") => {
            local.rsplit('.').next()?.parse().ok()
        }
        _ => None,
    };
    listing.lines().filter_map(port).collect()
}

#[test]
fn of_the_ports_in_use_only_a_service_is_open() {
    let listing = "Proto Recv-Q Send-Q  Local Address   Foreign Address  (state)\n\
                   tcp4       0      0  127.0.0.1.5432  *.*              LISTEN\n\
                   tcp6       0      0  ::1.6379        *.*              LISTEN\n\
                   tcp4       0      0  127.0.0.1.50123 127.0.0.1.5432   ESTABLISHED\n\
                   udp4       0      0  *.*             *.*\n";
    let network = super::Network { is_open: false, services: vec![6379] };
    let access = Access { writable: Vec::new(), hidden: Vec::new(), network };
    let rules = |taken| -> Vec<String> {
        words(&access, taken)
            .concat()
            .lines()
            .filter(|rule| rule.contains("remote ip"))
            .map(Into::into)
            .collect()
    };
    let rule = |verb: &str, port: &str| format!("({verb} network-outbound (remote ip \"localhost:{port}\"))");
    assert_eq!(
        rules(Some(ports_in_use(listing))),
        [rule("allow", "*"), rule("deny", "5432"), rule("deny", "6379"), rule("allow", "6379")]
    );
    assert_eq!(rules(None), [rule("allow", "6379")]);
}
