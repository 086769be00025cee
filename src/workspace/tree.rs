//! One private tree, in which commands run one after another.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use futures_util::future::BoxFuture;

use super::capture::{self, Live, Timeout};
use super::copy::Slot;
use super::pool::TreePool;
use super::remap::Remap;
use super::sandbox::{Access, Isolation, Network, Running, SandboxPlan};
use super::{overlay, place, reports};
use crate::problem::{Attempt, Result};
use crate::record::{Level, Patch};
use crate::repo::UserEdits;
use crate::runner::{Finished, Invocation, Listener, Shell};

/// The scratch folder of a wrapper's tree, which is all that its container sees.
pub(super) const INNER_SCRATCH: &str = ".rdebate-scratch";
const SCRATCH: &str = "scratch";

pub struct Tree {
    pub(super) pool: Arc<TreePool>,
    /// Holds this tree's layers, scratch folder and temporary files.
    pub(super) folder: PathBuf,
    /// The copy of the repo, or `None` for an overlay.
    pub(super) slot: Option<Slot>,
    remap: Remap,
    /// The scratch folder as commands name it, before `remap`.
    scratch: PathBuf,
    runs: usize,
    pub network: Network,
    /// The value of `RDEBATE_TRIAL`.
    pub number: usize,
    /// What commands cannot read.
    pub hidden: Vec<PathBuf>,
    pub timeout: Timeout,
    pub live: Live,
    /// The output of the commands so far, since it was last taken.
    pub output: String,
    /// How long the last command took once it had finished building.
    pub test_time: Duration,
}

impl Tree {
    /// The disk as it is, with `user_edits` undone and `patch` applied. A copy can take a while.
    pub fn create(pool: &Arc<TreePool>, user_edits: &UserEdits, patch: &Patch) -> Result<Self> {
        let tree = Self::new(pool.clone(), pool.new_folder(), pool.take_slot()?);
        tree.lay(user_edits, patch).map(|()| tree)
    }

    /// The same, but never an overlay, through which the user's later edits would show.
    pub fn create_copy(pool: &Arc<TreePool>, user_edits: &UserEdits, patch: &Patch) -> Result<Self> {
        let tree = Self::new(pool.clone(), pool.new_folder(), Some(pool.take_copy()?));
        tree.lay(user_edits, patch).map(|()| tree)
    }

    pub fn lay(&self, user_edits: &UserEdits, patch: &Patch) -> Result<()> {
        let written = self.written();
        let placer = place::Placer::new(&written, &self.pool.snapshot.root, self.slot.is_none());
        placer.lay(user_edits, patch).cannot(|| format!("make a tree in {}", self.pool.folder.display()))
    }

    /// Where commands find the repo's root.
    pub fn seen_root(&self) -> &Path {
        self.slot.as_ref().map_or(&self.pool.snapshot.root, |slot| &slot.seen_at)
    }

    /// Makes room for a new file in the scratch folder, and returns its path. No command's link is followed.
    pub fn clear_in_scratch(&self, name: &str) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.folder)?;
        place::Placer::new(&self.folder, &self.folder, false).clear(&Path::new(SCRATCH).join(name))
    }

    /// Starts a command that its caller follows. It finds the scratch folder as it is, and also gets `variables`,
    /// which unlike those of the invocation are on no command line.
    pub fn start(&mut self, invocation: &Invocation, variables: &[(OsString, OsString)]) -> Result<Running> {
        let temporary = self.pool.temporary_of(&self.folder);
        fs::create_dir_all(&temporary).cannot(|| format!("make {}", temporary.display()))?;
        let plan = self.plan(invocation, &self.scratch_from_outside())?;
        let own =
            self.pool.environment.iter().map(|(name, value)| (name.clone(), self.remap.inward_os(value)));
        let environment: Vec<_> = own.chain(variables.iter().cloned()).collect();
        Running::start(&plan, &environment).cannot(|| "start the tests")
    }

    pub(super) fn new(pool: Arc<TreePool>, folder: PathBuf, slot: Option<Slot>) -> Self {
        let root = &pool.snapshot.root;
        let seen = slot.as_ref().map_or(root, |slot| &slot.seen_at);
        Self {
            remap: Remap::new(root, seen),
            scratch: if pool.level == Level::Wrapper {
                root.join(INNER_SCRATCH)
            } else {
                folder.join(SCRATCH)
            },
            runs: 0,
            network: pool.network.clone(),
            number: 0,
            hidden: pool.hidden.clone(),
            timeout: Timeout::LONGEST,
            live: None,
            output: String::new(),
            test_time: Duration::ZERO,
            folder,
            slot,
            pool,
        }
    }

    /// Where the tree's own files are, from outside. An overlay has only those that were written.
    pub fn written(&self) -> PathBuf {
        self.slot.as_ref().map_or_else(|| overlay::upper(&self.folder, 0), |slot| slot.root.clone())
    }

    /// Gives the reports that the running command has written so far, whenever it is called.
    pub fn reports_so_far(&self) -> impl Fn() -> Vec<(String, Vec<u8>)> + use<> {
        let scratch = self.scratch_from_outside();
        move || reports::collect(&Invocation::default(), &scratch, &scratch, &scratch, SystemTime::UNIX_EPOCH)
    }

    fn scratch_from_outside(&self) -> PathBuf {
        match self.pool.level {
            Level::Wrapper => self.written().join(INNER_SCRATCH),
            _ => self.scratch.clone(),
        }
    }

    /// Lets later overlays start from what compilers have built in this tree, so that a cold build is paid once.
    pub fn keep_warm(&self) {
        if self.slot.is_none() {
            self.pool.overlays.keep_warm(&self.folder, &self.pool.snapshot);
        }
    }

    async fn execute(&mut self, invocation: &Invocation, listener: &mut dyn Listener) -> Result<Finished> {
        let scratch = self.scratch_from_outside();
        place::remove(&scratch);
        let prepared =
            fs::create_dir_all(&self.folder).and_then(|()| fs::create_dir(&scratch)).and_then(|()| {
                let write = |(name, content): &(String, String)| {
                    fs::write(scratch.join(name), self.remap.inward_text(content))
                };
                invocation.files.iter().try_for_each(write)?;
                fs::metadata(&scratch)?.modified()
            });
        let began = prepared.cannot(|| format!("prepare {}", scratch.display()))?;
        let running = self.start(invocation, &[])?;
        let captured = capture::follow(running, self.timeout, listener, &self.remap, &self.live).await?;
        self.output += &captured.output;
        self.test_time = captured.test_time;
        let reports = reports::collect(invocation, &scratch, &self.scratch, &self.written(), began);
        let reports =
            reports.into_iter().map(|(path, bytes)| (path, self.remap.outward(&bytes).into_owned()));
        Ok(Finished { exit: captured.exit, reports: reports.collect() })
    }

    fn plan(&mut self, invocation: &Invocation, scratch: &Path) -> Result<SandboxPlan> {
        let pool = &self.pool;
        let temporary = pool.temporary_of(&self.folder);
        let mut variables = vec![("RDEBATE_TRIAL".into(), self.number.to_string())];
        if matches!(pool.level, Level::Landlock | Level::Seatbelt) {
            variables.push(("TMPDIR".into(), temporary.to_string_lossy().into_owned()));
        }
        variables.extend(invocation.env.clone());
        if let Some(slot) = self.slot.as_ref().filter(|_| !pool.has_mounts && pool.level != Level::Wrapper) {
            variables.splice(0..0, slot.variables(&self.folder, pool.level != Level::Off));
        }
        let quoted =
            |text: &str| shlex::try_quote(text).map(String::from).cannot(|| "quote the test command");
        let mut script = format!("cd ./{} || exit 127\n", quoted(&pool.test_dir)?);
        for (name, value) in &variables {
            script += &format!("export {name}={}\n", quoted(value)?);
        }
        let script = self.remap.inward_text(&(script + &invocation.script));

        self.runs += 1;
        let mounts =
            || pool.overlays.mounts(&self.folder, self.runs, self.slot.as_ref().map(|slot| &*slot.root));
        let access = || {
            let writable = self
                .slot
                .iter()
                .flat_map(|slot| [&slot.root, &slot.caches])
                .chain([&self.folder, &temporary])
                .cloned();
            Access {
                writable: writable.collect(),
                hidden: self.hidden.clone(),
                network: self.network.clone(),
            }
        };
        let isolation = match pool.level {
            Level::Namespaces => {
                let mounts =
                    [mounts()?, overlay::hiding(&self.hidden, scratch)].into_iter().flatten().collect();
                Isolation::Namespaces { mounts, network: self.network.clone() }
            }
            Level::Landlock => Isolation::Landlock(access()),
            Level::Seatbelt => Isolation::Seatbelt(access()),
            Level::Wrapper => Isolation::Wrapper,
            Level::Off if pool.has_mounts => Isolation::Mounts(mounts()?),
            Level::Off => Isolation::None,
        };
        let dir = if pool.has_mounts { pool.snapshot.root.clone() } else { self.written() };
        let fill = |word: &String| {
            word.replace("{tree}", &dir.to_string_lossy())
                .replace("{repo}", &pool.snapshot.root.to_string_lossy())
        };
        let words = pool.wrapper.iter().map(fill).chain(["sh".into(), "-c".into(), script]).collect();
        Ok(SandboxPlan { words, dir, memory_mib: pool.memory_mib, isolation })
    }
}

impl Shell for Tree {
    fn root(&self) -> &Path {
        &self.pool.snapshot.root
    }

    fn scratch(&self) -> &Path {
        &self.scratch
    }

    fn offline(&self) -> bool {
        !self.network.is_open
    }

    fn run<'a>(
        &'a mut self,
        invocation: &'a Invocation,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Finished>> {
        Box::pin(self.execute(invocation, listener))
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.pool.recycle(std::mem::take(&mut self.folder), self.slot.take());
    }
}
