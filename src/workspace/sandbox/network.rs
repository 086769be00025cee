//! What a trial may reach, beside its own servers.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// PostgreSQL's clients use a socket file in one of these folders, named for the port, unless they are given a host.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
const CONNECT_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Network {
    /// Whether the trial has all of the machine's network.
    pub is_open: bool,
    /// The ports on the machine's loopback that the user has opened.
    pub services: Vec<u16>,
}

impl Network {
    /// The socket files that are other ways to those services, with every link resolved.
    pub fn socket_files(&self) -> Vec<PathBuf> {
        self.services.iter().flat_map(|port| socket_files_of(*port)).collect()
    }
}

fn socket_files_of(port: u16) -> impl Iterator<Item = PathBuf> {
    let folders = SOCKET_FOLDERS.iter().filter_map(|folder| Path::new(folder).canonicalize().ok());
    // Anyone can put a link in /tmp.
    folders
        .map(move |folder| folder.join(format!(".s.PGSQL.{port}")))
        .filter(|file| file.exists() && !file.is_symlink())
}

pub(super) fn connect_to_service(port: u16) -> io::Result<TcpStream> {
    let [first, second] =
        LOOPBACK.map(|ip| move || TcpStream::connect_timeout(&SocketAddr::new(ip, port), CONNECT_TIME));
    first().or_else(|_| second())
}

/// Whether a server on this machine takes connections at `port`.
pub fn is_served(port: u16) -> bool {
    connect_to_service(port).is_ok() || socket_files_of(port).next().is_some()
}
