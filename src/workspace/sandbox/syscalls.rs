//! Closes the doors that neither namespaces nor Landlock cover.

use std::collections::BTreeMap;
use std::io;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// The sockets that the command may open. A connected pair is always allowed.
#[derive(Clone, Copy, PartialEq)]
pub enum Sockets {
    /// A vsock reaches the host of a virtual machine from any network namespace.
    AllButVsock,
    InternetAndUnix,
    Internet,
    None,
}

pub fn filter(sockets: Sockets) -> io::Result<BpfProgram> {
    let compiled = (|| {
        let family = |compared, family: libc::c_int| {
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, compared, family.cast_unsigned().into())
        };
        let refused_sockets = match sockets {
            Sockets::AllButVsock => vec![SeccompRule::new(vec![family(SeccompCmpOp::Eq, libc::AF_VSOCK)?])?],
            Sockets::Internet | Sockets::InternetAndUnix => {
                let unix = (sockets == Sockets::InternetAndUnix).then_some(libc::AF_UNIX);
                let allowed = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK].into_iter().chain(unix);
                let none_of_those = allowed.map(|each| family(SeccompCmpOp::Ne, each));
                vec![SeccompRule::new(none_of_those.collect::<Result<_, _>>()?)?]
            }
            Sockets::None => Vec::new(),
        };
        // The kernel's keyrings hold credentials.
        let mut always = vec![libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];
        if sockets != Sockets::AllButVsock {
            // A ring can open sockets, and without namespaces root would keep its power over the machine.
            always.extend([
                libc::SYS_io_uring_setup,
                libc::SYS_reboot,
                libc::SYS_init_module,
                libc::SYS_finit_module,
            ]);
        }
        let mut refused: BTreeMap<_, _> = always.into_iter().map(|call| (call, Vec::new())).collect();
        refused.insert(libc::SYS_socket, refused_sockets);
        let denied = SeccompAction::Errno(libc::EACCES.cast_unsigned());
        SeccompFilter::new(refused, SeccompAction::Allow, denied, std::env::consts::ARCH.try_into()?)?
            .try_into()
    })();
    compiled.map_err(cannot_compile)
}

/// A filter that hands `calls` to a listener.
pub fn notifying_filter(calls: impl Iterator<Item = libc::c_long>) -> io::Result<BpfProgram> {
    // seccompiler lacks that action, so another is compiled and then exchanged.
    const STAND_IN: SeccompAction = SeccompAction::Trace(0);
    let mut rules: BTreeMap<_, _> = calls.map(|call| (call, Vec::new())).collect();
    // With no address this is a plain `send`, of which a test makes very many.
    if let Some(cases) = rules.get_mut(&libc::SYS_sendto) {
        let has_address = SeccompCondition::new(4, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0);
        cases.push(has_address.and_then(|it| SeccompRule::new(vec![it])).map_err(cannot_compile)?);
    }
    let processor = std::env::consts::ARCH.try_into().map_err(cannot_compile)?;
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, STAND_IN, processor);
    let mut program = filter.and_then(BpfProgram::try_from).map_err(cannot_compile)?;
    for instruction in program.iter_mut().filter(|instruction| instruction.k == u32::from(STAND_IN)) {
        instruction.k = libc::SECCOMP_RET_USER_NOTIF;
    }
    Ok(program)
}

fn cannot_compile(error: seccompiler::BackendError) -> io::Error {
    io::Error::other(format!("cannot filter system calls: {error}"))
}

/// The filter also keeps the command from gaining privileges through `sudo` and its like.
pub fn apply(filter: &BpfProgram) -> io::Result<()> {
    seccompiler::apply_filter(filter)
        .map_err(|error| io::Error::other(format!("cannot filter system calls: {error}")))
}
