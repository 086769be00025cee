//! Carries connections from a trial's own network to the ports that the user has opened on the machine's.
//!
//! A socket stays in the network in which it was made. So the supervisor listens inside, and hands those sockets to
//! a process that stayed outside.

use std::io::{self, IoSlice, IoSliceMut};
use std::net::{IpAddr, Shutdown, TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::thread;

use nix::sys::signal::Signal;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use nix::unistd::{ForkResult, fork};

use super::network::{LOOPBACK, connect_to_service};

pub struct Relay(UnixStream);

impl Relay {
    /// This has to be called before the supervisor leaves the machine's network, and before it starts a thread.
    pub fn start() -> io::Result<Self> {
        let (inside, outside) = UnixStream::pair()?;
        // SAFETY: the supervisor has started no thread yet.
        if let ForkResult::Parent { .. } = unsafe { fork() }? {
            return Ok(Self(inside));
        }
        drop(inside);
        _ = nix::sys::prctl::set_pdeathsig(Signal::SIGKILL);
        while let Some(listener) = receive(&outside) {
            thread::spawn(move || {
                listener
                    .incoming()
                    .flatten()
                    .for_each(|client| _ = thread::Builder::new().spawn(move || carry(&client)))
            });
        }
        std::process::exit(0)
    }

    /// Listens on the loopback of the present network. The relay ends when this process does.
    pub fn open(self, ports: &[u16]) -> io::Result<()> {
        for &port in ports {
            for ip in LOOPBACK {
                let listener = match TcpListener::bind((ip, port)) {
                    Err(_) if matches!(ip, IpAddr::V6(_)) => continue,
                    listener => listener?,
                };
                let descriptors = [listener.as_raw_fd()];
                let rights = [ControlMessage::ScmRights(&descriptors)];
                sendmsg::<()>(self.0.as_raw_fd(), &[IoSlice::new(&[0])], &rights, MsgFlags::empty(), None)?;
            }
        }
        std::mem::forget(self);
        Ok(())
    }
}

fn receive(channel: &UnixStream) -> Option<TcpListener> {
    let mut byte = [0];
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let mut room = nix::cmsg_space!(RawFd);
    let message =
        recvmsg::<()>(channel.as_raw_fd(), &mut buffers, Some(&mut room), MsgFlags::empty()).ok()?;
    let ControlMessageOwned::ScmRights(descriptors) = message.cmsgs().ok()?.next()? else { return None };
    // SAFETY: the kernel has just given this process the descriptor, so nothing else owns it.
    Some(unsafe { TcpListener::from_raw_fd(*descriptors.first()?) })
}

fn carry(client: &TcpStream) -> io::Result<()> {
    let server = connect_to_service(client.local_addr()?.port())?;
    let copy = |mut from: &TcpStream, mut to: &TcpStream| {
        // A database's short messages would otherwise each wait for the one before.
        _ = to.set_nodelay(true);
        _ = io::copy(&mut from, &mut to);
        _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || copy(client, &server))?;
        copy(&server, client);
        Ok(())
    })
}
