//! Lets trials take their turns at the cores and at the user's services, and numbers those that run.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::config::{Folders, Settings};
use crate::problem::{Attempt, Result};

const LOCK_INTERVAL: Duration = Duration::from_millis(50);

/// How much of the machine a run has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CoreShare {
    OneCore,
    Alone,
}

pub(super) struct TrialQueue {
    pub width: usize,
    cores: Semaphore,
    /// Numbers and services are taken by locking files here, so that they hold between debates too.
    locks: PathBuf,
    /// The ports that only one trial at a time may have.
    exclusive_services: Vec<u16>,
    is_one_at_a_time: AtomicBool,
}

/// A trial's place among those that run, until this is dropped.
pub(super) struct Ticket<'a> {
    /// No other running trial has this number. The first is 1.
    pub number: usize,
    /// Whether other trials of this debate can run beside it.
    pub has_company: bool,
    locks: Vec<File>,
    _cores: SemaphorePermit<'a>,
}

impl TrialQueue {
    pub fn new(settings: &Settings, folders: &Folders) -> Self {
        let width = settings.trials_at_once();
        let mut exclusive_services = if width == 1 { settings.services.clone() } else { Vec::new() };
        // Locks that are always taken in one order cannot wait for each other.
        exclusive_services.sort_unstable();
        exclusive_services.dedup();
        Self {
            width,
            cores: Semaphore::new(width),
            locks: folders.cache.join("locks"),
            exclusive_services,
            is_one_at_a_time: AtomicBool::new(false),
        }
    }

    /// From now on, each trial runs alone.
    pub fn go_one_at_a_time(&self) {
        self.is_one_at_a_time.store(true, Relaxed);
    }

    pub async fn wait(&self, share: CoreShare) -> Result<Ticket<'_>> {
        let is_alone = share == CoreShare::Alone || self.is_one_at_a_time.load(Relaxed);
        let count = if is_alone { self.width } else { 1 };
        let cores =
            self.cores.acquire_many(u32::try_from(count).unwrap_or(1)).await.cannot(|| "start a trial")?;
        let (number, locks) =
            self.take_locks().await.cannot(|| format!("lock a file in {}", self.locks.display()))?;
        Ok(Ticket { number, has_company: count < self.width, locks, _cores: cores })
    }

    async fn take_locks(&self) -> io::Result<(usize, Vec<File>)> {
        fs::create_dir_all(&self.locks)?;
        let mut locks = Vec::new();
        for port in &self.exclusive_services {
            let file = File::create(self.locks.join(format!("port-{port}")))?;
            while !try_lock(&file)? {
                tokio::time::sleep(LOCK_INTERVAL).await;
            }
            locks.push(file);
        }
        let mut number = 1;
        loop {
            let file = File::create(self.locks.join(format!("trial-{number}")))?;
            if try_lock(&file)? {
                locks.push(file);
                return Ok((number, locks));
            }
            number += 1;
        }
    }
}

impl Drop for Ticket<'_> {
    /// A process that is just being started has copies of these files, so closing them would not be enough.
    fn drop(&mut self) {
        self.locks.iter().for_each(|file| _ = file.unlock());
    }
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
