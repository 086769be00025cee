//! What a project builds before its tests can run its sources, and the project's own command for that.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use super::words::{listed, quote};
use super::{node, paths};
use crate::record::Files;

const USUAL_OUTPUTS: [&str; 4] = ["dist", "build", "lib", "out"];
const OUTPUTS_PER_PACKAGE: usize = 2000;

/// A package with a build script, and the ignored programs that the script seems to have written.
pub struct BuiltPackage {
    pub folder: String,
    pub outputs: Vec<String>,
}

/// `root` is the repo's folder on disk.
pub fn built_packages(root: &Path, files: &dyn Files) -> Vec<BuiltPackage> {
    let package = |folder: &str| {
        let manifest = node::package_json(files, folder).filter(has_build_script)?;
        let mut tops = BTreeSet::from(USUAL_OUTPUTS.map(String::from));
        for key in ["main", "module", "exports", "bin"] {
            top_names(&manifest[key], &mut tops);
        }
        let tops = tops.iter().filter(|top| *top != "node_modules");
        let entries =
            tops.flat_map(|top| WalkDir::new(root.join(folder).join(top)).follow_root_links(false)).flatten();
        let output = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(root).ok()?.to_str()?;
            let is_program = entry.file_type().is_file() && listed("js cjs mjs", paths::extension(path));
            (is_program && !paths::exists(files, path)).then(|| path.to_owned())
        };
        let outputs: Vec<_> = entries.filter_map(output).take(OUTPUTS_PER_PACKAGE).collect();
        (!outputs.is_empty()).then(|| BuiltPackage { folder: folder.into(), outputs })
    };
    let manifests = files.paths().iter().filter(|path| paths::file_name(path) == "package.json");
    manifests.filter_map(|manifest| package(paths::parent(manifest))).collect()
}

fn has_build_script(manifest: &Value) -> bool {
    manifest["scripts"]["build"].is_string()
}

/// Adds the first part of each path in an entry of a manifest.
fn top_names(entry: &Value, names: &mut BTreeSet<String>) {
    match entry {
        Value::String(path) => names
            .extend(paths::join("", path).split('/').next().filter(|top| !top.is_empty()).map(Into::into)),
        Value::Object(entries) => entries.values().for_each(|entry| top_names(entry, names)),
        _ => {}
    }
}

/// The project's own command that builds what is in `folder`, to be run from the repo's root.
pub fn build_command(root: &Path, files: &dyn Files, folder: &str) -> Option<String> {
    let has = |folder: &str, name: &str| paths::exists(files, &paths::join(folder, name));
    let in_folder = |folder: &str, command: String| match folder {
        "" => command,
        _ => format!("cd {} && {command}", quote(folder)),
    };
    let manifest = |folder: &str| node::package_json(files, folder).unwrap_or_default();
    let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
    let manager = locks.iter().find(|(lock, _)| paths::nearest(files, folder, lock).is_some());
    let manager = manager.map_or("npm", |(_, manager)| manager);
    // The script at a workspace's top knows the order in which its packages are built.
    let is_workspace = |top: &&str| has(top, "pnpm-workspace.yaml") || !manifest(top)["workspaces"].is_null();
    if let Some(top) = paths::upwards(folder).find(is_workspace) {
        let command = match manager {
            _ if has_build_script(&manifest(top)) => format!("{manager} run build"),
            "pnpm" => "pnpm -r run build".into(),
            "bun" => "bun run --filter '*' build".into(),
            "yarn" if has(top, ".yarnrc.yml") => "yarn workspaces foreach -At run build".into(),
            _ => "npm run build --workspaces --if-present".into(),
        };
        return Some(in_folder(top, command));
    }
    paths::upwards(folder).find_map(|folder| {
        let command = if has_build_script(&manifest(folder)) {
            format!("{manager} run build")
        } else if has(folder, "CMakeLists.txt") && root.join(folder).join("build/CMakeCache.txt").is_file() {
            "cmake --build build".into()
        } else if ["GNUmakefile", "Makefile", "makefile"].iter().any(|name| has(folder, name)) {
            "make".into()
        } else {
            return None;
        };
        Some(in_folder(folder, command))
    })
}
