//! The machine's processes, as Linux and macOS list them.

pub use system::{all, own_memory};

pub struct ProcessEntry {
    pub pid: i32,
    pub parent: i32,
    pub session: i32,
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;

    use bstr::ByteSlice;
    use nix::unistd::{SysconfVar, sysconf};

    use super::ProcessEntry;

    pub fn all() -> Vec<ProcessEntry> {
        let entry = |folder: fs::DirEntry| {
            let pid = folder.file_name().to_str()?.parse().ok()?;
            let stat = fs::read(folder.path().join("stat")).ok()?;
            // The process chooses its own name, which comes first, in brackets.
            let (_, rest) = stat.rsplit_once_str(")")?;
            let number = |index: usize| rest.fields().nth(index)?.to_str().ok()?.parse().ok();
            Some(ProcessEntry { pid, parent: number(1)?, session: number(3)? })
        };
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(entry).collect()
    }

    /// The bytes that a process has in memory and shares with no other.
    pub fn own_memory(pid: i32) -> Option<u64> {
        let statm = fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
        let mut fields = statm.split(' ').skip(1).map(|field| field.parse::<u64>().ok());
        let resident = fields.next()??;
        let shared = fields.next()??;
        Some(resident.checked_sub(shared)? * sysconf(SysconfVar::PAGE_SIZE).ok()??.cast_unsigned())
    }
}

#[cfg(target_os = "macos")]
mod system {
    use libc::c_int;
    use nix::unistd::{Pid, getsid};

    use super::ProcessEntry;

    /// macOS counts process ids no higher.
    const MOST_PROCESSES: usize = 100_000;

    /// A process that has ended is left out, even if no one has waited for it yet.
    pub fn all() -> Vec<ProcessEntry> {
        let mut pids: Vec<c_int> = vec![0; MOST_PROCESSES];
        // SAFETY: the buffer has the size that is given, in bytes. The result is a count of ids.
        let count =
            unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as c_int) };
        pids.truncate(usize::try_from(count).unwrap_or(0));
        pids.into_iter().filter(|pid| *pid > 0).filter_map(entry).collect()
    }

    fn entry(pid: c_int) -> Option<ProcessEntry> {
        // SAFETY: the structure holds only numbers.
        let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
        let size = size_of_val(&info) as c_int;
        // SAFETY: this kind of request writes one `proc_bsdinfo`, and returns its size.
        let written =
            unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size) };
        let session = getsid(Some(Pid::from_raw(pid))).ok()?.as_raw();
        let is_alive = written == size && info.pbi_status != libc::SZOMB;
        is_alive.then_some(ProcessEntry { pid, parent: info.pbi_ppid.cast_signed(), session })
    }

    /// The bytes of memory that the system charges to a process.
    pub fn own_memory(pid: i32) -> Option<u64> {
        // SAFETY: the structure holds only numbers.
        let mut usage: libc::rusage_info_v0 = unsafe { std::mem::zeroed() };
        // SAFETY: this version of the request writes one `rusage_info_v0`.
        let status = unsafe { libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V0, (&raw mut usage).cast()) };
        (status == 0).then_some(usage.ri_phys_footprint)
    }
}
