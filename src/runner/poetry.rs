//! The environment that Poetry keeps for a project, outside it and under a digest of the project's path.

use std::env;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use sha2::{Digest, Sha256};

use super::project_folder::entries;

const CACHE_IN_HOME: &str = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };

/// The environment of the project around `folder`. Of several, it is the one that was installed into last.
pub fn poetry_environment(folder: &Path) -> Option<PathBuf> {
    let project = folder.ancestors().find(|above| above.join("pyproject.toml").is_file())?;
    let digest = URL_SAFE.encode(Sha256::digest(project.canonicalize().ok()?.as_os_str().as_encoded_bytes()));
    let infix = format!("-{}-py", &digest[..8]);
    let is_own =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains(&infix));
    let made = |path: &PathBuf| path.join("bin").metadata().and_then(|bin| bin.modified()).ok();
    entries(&environments_folder()?).filter(is_own).max_by_key(made)
}

fn environments_folder() -> Option<PathBuf> {
    let variable = |name: &str| env::var_os(name).map(PathBuf::from);
    let all_caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(CACHE_IN_HOME)));
    let cache = variable("POETRY_CACHE_DIR").or_else(|| Some(all_caches?.join("pypoetry")));
    variable("POETRY_VIRTUALENVS_PATH").or_else(|| Some(cache?.join("virtualenvs")))
}
