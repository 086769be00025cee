//! Lets a trial that shares the machine's network reach its own servers and the user's services, and nothing else.
//!
//! Its internet sockets are made here and tied to loopback, so that the kernel keeps them on this machine whatever the
//! trial does. Each address is then checked for whose it is.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use libc::{c_int, c_long};
use nix::errno::Errno;
use nix::sys::socket::{setsockopt, sockopt};

use super::Network;
use super::held_call::{CallAnswer, HeldCall, place_of};

pub const CALLS: [c_long; 6] = [
    libc::SYS_socket,
    libc::SYS_bind,
    libc::SYS_connect,
    libc::SYS_sendto,
    libc::SYS_sendmsg,
    libc::SYS_sendmmsg,
];
/// The kernel sends no more in one call.
const MESSAGES_AT_ONCE: u64 = 1024;
/// The state of a listening socket in the kernel's tables.
const LISTENING: &str = "0A";

#[derive(Debug, PartialEq)]
enum SocketTarget {
    Internet(SocketAddr),
    File(PathBuf),
    /// A Unix socket whose name is in no folder.
    Abstract(Vec<u8>),
    /// The kernel itself, or nothing.
    Nowhere,
}

pub struct SocketRules {
    network: Network,
    /// The trial's own folders, and the socket files of services.
    places: Vec<PathBuf>,
    /// The inodes of the sockets that the trial has made or bound.
    own: HashSet<u64>,
    /// Those of them that carry datagrams.
    datagrams: HashSet<u64>,
}

impl SocketRules {
    pub fn new(network: &Network, writable: &[PathBuf]) -> Self {
        Self {
            network: network.clone(),
            places: [writable, &network.socket_files()].concat(),
            own: HashSet::new(),
            datagrams: HashSet::new(),
        }
    }

    /// An error is what the call is to fail with.
    pub fn judge(&mut self, call: &HeldCall) -> Result<CallAnswer, Errno> {
        if call.number == libc::SYS_socket {
            return self.make_socket(call);
        } else if call.number == libc::SYS_bind {
            self.own.extend(socket_of(call));
            return Ok(CallAnswer::GoOn);
        }
        for destination in destinations(call)? {
            match self.check(call, destination) {
                // No one hears that a datagram has found no server.
                Err(Errno::ECONNREFUSED)
                    if call.number == libc::SYS_sendto
                        && socket_of(call).is_some_and(|socket| self.datagrams.contains(&socket)) =>
                {
                    return Ok(CallAnswer::Number(call.arguments[2].cast_signed()));
                }
                checked => checked?,
            }
        }
        Ok(CallAnswer::GoOn)
    }

    fn make_socket(&mut self, call: &HeldCall) -> Result<CallAnswer, Errno> {
        let [family, kind, protocol, ..] = call.arguments.map(|argument| argument as c_int);
        if self.network.is_open || !matches!(family, libc::AF_INET | libc::AF_INET6) {
            return Ok(CallAnswer::GoOn);
        }
        let bare_kind = kind & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK);
        let is_plain = matches!(bare_kind, libc::SOCK_STREAM | libc::SOCK_DGRAM)
            && matches!(protocol, 0 | libc::IPPROTO_TCP | libc::IPPROTO_UDP);
        if !is_plain {
            return Err(Errno::EPROTONOSUPPORT);
        }
        // SAFETY: the call takes only numbers, and its descriptor is checked before it is owned.
        let socket = unsafe { OwnedFd::from_raw_fd(Errno::result(libc::socket(family, kind, protocol))?) };
        setsockopt(&socket, sockopt::BindToDevice, &"lo".into())?;
        let inode = nix::sys::stat::fstat(&socket)?.st_ino;
        self.own.insert(inode);
        self.datagrams.extend((bare_kind == libc::SOCK_DGRAM).then_some(inode));
        Ok(CallAnswer::Descriptor { descriptor: socket, closes_on_exec: kind & libc::SOCK_CLOEXEC != 0 })
    }

    /// The errors are those that a network of the trial's own would give.
    fn check(&self, call: &HeldCall, destination: SocketTarget) -> Result<(), Errno> {
        let is_allowed = match destination {
            SocketTarget::Nowhere => true,
            SocketTarget::Internet(_) if self.network.is_open => true,
            SocketTarget::Internet(address) if !is_local(address.ip()) => return Err(Errno::ENETUNREACH),
            SocketTarget::Internet(address) => {
                self.network.services.contains(&address.port()) || self.are_own(&holders_of(address))
            }
            SocketTarget::Abstract(name) => self.are_own(&holders_of_name(&name)),
            SocketTarget::File(path) => place_of(&call.find_file(libc::AT_FDCWD, &path, true)?)
                .is_some_and(|place| self.places.iter().any(|allowed| place.starts_with(allowed))),
        };
        if is_allowed { Ok(()) } else { Err(Errno::ECONNREFUSED) }
    }

    /// A port that no socket holds may still be forwarded, as a container engine's are.
    fn are_own(&self, holders: &[u64]) -> bool {
        !holders.is_empty() && holders.iter().all(|inode| self.own.contains(inode))
    }
}

/// The inode of the socket that a call is made on.
fn socket_of(call: &HeldCall) -> Option<u64> {
    Some(fs::metadata(call.process.join(format!("fd/{}", call.arguments[0] as c_int))).ok()?.ino())
}

fn is_local(address: IpAddr) -> bool {
    address.is_loopback() || address.is_unspecified()
}

/// Where a call that connects or sends is to go.
fn destinations(call: &HeldCall) -> Result<Vec<SocketTarget>, Errno> {
    let memory = call.memory().ok_or(Errno::EACCES)?;
    let read = |address: u64, length: usize| {
        let mut bytes = vec![0; length];
        memory.read_exact_at(&mut bytes, address).map(|()| bytes).map_err(|_| Errno::EFAULT)
    };
    // A message's header starts with the place of its address, and that address's length.
    let of_message = |header: u64| -> Result<(u64, u64), Errno> {
        let bytes = read(header, 12)?;
        let (place, length) = bytes.first_chunk().zip(bytes.last_chunk()).ok_or(Errno::EFAULT)?;
        Ok((u64::from_ne_bytes(*place), u32::from_ne_bytes(*length).into()))
    };
    let [_, second, third, _, fifth, sixth] = call.arguments;
    let addresses = match call.number {
        libc::SYS_connect => vec![(second, third)],
        libc::SYS_sendto => vec![(fifth, sixth)],
        libc::SYS_sendmsg => vec![of_message(second)?],
        _ => (0..u64::from(third as u32).min(MESSAGES_AT_ONCE))
            .map(|index| of_message(second.wrapping_add(index * size_of::<libc::mmsghdr>() as u64)))
            .collect::<Result<_, _>>()?,
    };
    let given = addresses.into_iter().filter(|(place, _)| *place != 0);
    let longest = size_of::<libc::sockaddr_storage>();
    given
        .map(|(place, length)| {
            parse(&read(place, (length as u32 as usize).min(longest))?, call.number == libc::SYS_connect)
        })
        .collect()
}

fn parse(address: &[u8], is_connecting: bool) -> Result<SocketTarget, Errno> {
    let Some((family, rest)) = address.split_first_chunk() else { return Ok(SocketTarget::Nowhere) };
    let internet = |ip: Option<IpAddr>| {
        let (ip, port) = ip.zip(rest.first_chunk()).ok_or(Errno::EINVAL)?;
        Ok(SocketTarget::Internet(SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(*port))))
    };
    match (c_int::from(u16::from_ne_bytes(*family)), rest) {
        // With no family, a connection is undone, but a datagram is sent as to an IPv4 address.
        (libc::AF_UNSPEC, _) if is_connecting => Ok(SocketTarget::Nowhere),
        (libc::AF_INET | libc::AF_UNSPEC, _) => {
            internet(rest.get(2..).and_then(<[u8]>::first_chunk::<4>).map(|ip| (*ip).into()))
        }
        (libc::AF_INET6, _) => {
            internet(rest.get(6..).and_then(<[u8]>::first_chunk::<16>).map(|ip| (*ip).into()))
        }
        (libc::AF_UNIX, [0, name @ ..]) => Ok(SocketTarget::Abstract(name.into())),
        (libc::AF_UNIX, path) => {
            let path = path.split(|byte| *byte == 0).next().unwrap_or_default();
            Ok(SocketTarget::File(OsStr::from_bytes(path).into()))
        }
        (libc::AF_NETLINK, _) => Ok(SocketTarget::Nowhere),
        _ => Err(Errno::EAFNOSUPPORT),
    }
}

/// The inodes of the sockets that could take what is sent to `address`.
fn holders_of(address: SocketAddr) -> Vec<u64> {
    // A port at another address of loopback may be forwarded past a socket that listens at all of them.
    let is_usual = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].contains(&address.ip());
    let takes = |bound: SocketAddr| {
        bound.port() == address.port()
            && (bound.ip() == address.ip()
                || address.ip().is_unspecified()
                || (is_usual && bound.ip().is_unspecified()))
    };
    let mut holders = Vec::new();
    for table in ["tcp", "tcp6", "udp", "udp6"] {
        let Ok(file) = fs::File::open(format!("/proc/net/{table}")) else { continue };
        for line in BufReader::new(file).lines().map_while(Result::ok).skip(1) {
            let fields: Vec<_> = line.split_whitespace().collect();
            let [_, local, _, state, _, _, _, _, _, inode, ..] = fields[..] else { continue };
            // The listening sockets come first, and a busy machine has thousands of others.
            if table.starts_with("tcp") && state != LISTENING {
                break;
            }
            holders.extend(inode.parse::<u64>().ok().filter(|_| table_address(local).is_some_and(takes)));
        }
    }
    holders
}

/// The kernel prints an address as 32-bit words in the machine's own order.
fn table_address(text: &str) -> Option<SocketAddr> {
    let (ip, port) = text.split_once(':')?;
    let word = |start: usize| Some(u32::from_str_radix(ip.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..ip.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(bytes) => IpAddr::from(bytes),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    Some(SocketAddr::new(ip.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}

/// The inodes of the sockets that are bound to an abstract name, less the connections that they have accepted.
fn holders_of_name(name: &[u8]) -> Vec<u64> {
    const UNCONNECTED: &str = "01";
    let shown = format!("@{}", crate::text::decode(name).replace('\0', "@"));
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let holder = |line: &str| {
        let mut fields = line.strip_suffix(&shown)?.split_whitespace();
        let (state, inode) = (fields.nth(5)?, fields.next()?);
        inode.parse().ok().filter(|_| state == UNCONNECTED && fields.next().is_none())
    };
    crate::text::decode(&table).lines().filter_map(holder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(family: c_int, rest: &[u8]) -> Vec<u8> {
        [&(family as u16).to_ne_bytes(), rest].concat()
    }

    #[test]
    fn an_address_is_read_as_the_kernel_reads_it() {
        let local = SocketTarget::Internet("127.0.0.1:5432".parse().unwrap());
        let plain = [0x15, 0x38, 127, 0, 0, 1];
        let mapped = [&[0x15, 0x38, 0, 0, 0, 0][..], &Ipv4Addr::LOCALHOST.to_ipv6_mapped().octets()].concat();
        assert_eq!(parse(&address(libc::AF_INET6, &mapped), true).as_ref(), Ok(&local));
        assert_eq!(parse(&address(libc::AF_UNSPEC, &plain), false).as_ref(), Ok(&local));
        assert_eq!(parse(&address(libc::AF_UNSPEC, &plain), true), Ok(SocketTarget::Nowhere));
        assert_eq!(parse(&address(libc::AF_UNIX, b"a/b\0junk"), true), Ok(SocketTarget::File("a/b".into())));
        assert_eq!(
            parse(&address(libc::AF_UNIX, b"\0name"), true),
            Ok(SocketTarget::Abstract(b"name".into()))
        );
        for length in 0..mapped.len() {
            assert_eq!(parse(&address(libc::AF_INET6, &mapped[..length]), true), Err(Errno::EINVAL));
        }
    }
}
