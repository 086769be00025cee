//! What the user has allowed for one repo. It is kept outside the repo, whose own files can open no port.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::config::{SettingOrigin, Settings};
use crate::problem::{Remedy, Result};

const FORMAT: u32 = 1;

pub struct Allowances(PathBuf);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Allowed {
    services: BTreeSet<u16>,
    setup: Option<String>,
}

impl Allowances {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self(folder.join("allowed.json"))
    }

    /// Remembers the ports of `--service`, and gives `settings` all that is remembered.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        if settings.origins.get("services") == Some(&SettingOrigin::Flag) {
            self.update(|allowed| {
                // Only `--service none` gives an empty list.
                allowed.services.retain(|_| !settings.services.is_empty());
                allowed.services.extend(&settings.services);
            })?;
        }
        let allowed: Allowed = stored::read(&self.0, FORMAT)?;
        let ports: BTreeSet<_> = settings.services.iter().copied().chain(allowed.services).collect();
        settings.services = ports.into_iter().collect();
        settings.setup = settings.setup.take().or(allowed.setup);
        Ok(())
    }

    /// Remembers `remedy`, and gives it to `settings`.
    pub fn allow(&self, remedy: &Remedy, settings: &mut Settings) -> Result<()> {
        match remedy {
            Remedy::Service(port) => {
                settings.services.push(*port);
                self.update(|allowed| _ = allowed.services.insert(*port))
            }
            Remedy::Setup(command) => {
                settings.setup = Some(command.clone());
                self.update(|allowed| allowed.setup = Some(command.clone()))
            }
        }
    }

    fn update(&self, change: impl FnOnce(&mut Allowed)) -> Result<()> {
        stored::update(&self.0, FORMAT, |allowed| {
            change(allowed);
            Ok(())
        })
    }
}

#[test]
fn a_file_of_format_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("allowed.json"), include_str!("../../tests/samples/allowed-1.json"))
        .unwrap();
    let mut settings = Settings::for_tests();
    Allowances::in_folder(folder.path()).apply(&mut settings).unwrap();
    assert_eq!((settings.services, settings.setup), (vec![5432, 6379], Some("npm run build".into())));
}
