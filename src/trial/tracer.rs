//! Has a run of the tests note the functions that it calls, by what each runtime offers with nothing installed.

use std::collections::BTreeSet;
use std::path::Path;

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::{Finished, Invocation, Listener, Shell, paths};
use crate::text;
use crate::workspace::Tree;

/// A path from the repo's root, and a line of the function.
pub type Functions = BTreeSet<(String, usize)>;

const GO_PROFILE: &str = "calls.cover";

#[derive(Clone, Copy)]
pub enum Tracer {
    Python,
    Node,
    Go,
}

impl Tracer {
    /// The tracer for tests in files with this ending.
    pub fn of(extension: &str) -> Option<Self> {
        match extension {
            "py" => Some(Self::Python),
            "js" => Some(Self::Node),
            "go" => Some(Self::Go),
            _ => None,
        }
    }

    fn add_to(self, invocation: &mut Invocation, root: &Path, scratch: &Path) {
        let paths = [("RDEBATE_CALLS_ROOT", root), ("RDEBATE_CALLS_HOOK", scratch)];
        invocation.env.extend(paths.map(|(name, path)| (name.into(), path.display().to_string())));
        let export = match self {
            Self::Python => {
                let hook = include_str!("../../assets/runners/rdebate_calls.py");
                invocation.files.push(("sitecustomize.py".into(), hook.into()));
                "PYTHONPATH=\"$RDEBATE_CALLS_HOOK${PYTHONPATH:+:$PYTHONPATH}\"".into()
            }
            Self::Node => "NODE_V8_COVERAGE=\"$RDEBATE_CALLS_HOOK\"".into(),
            Self::Go => {
                format!("GOFLAGS=\"$GOFLAGS -coverpkg=./... -coverprofile=$RDEBATE_CALLS_HOOK/{GO_PROFILE}\"")
            }
        };
        invocation.script.insert_str(0, &format!("export {export}\n"));
    }

    fn read(self, name: &str, report: &str, root: &Path, files: &dyn Files) -> Vec<(String, usize)> {
        match self {
            Self::Python if name.ends_with(".calls") => {
                let function = |line: &str| {
                    line.split_once(' ').and_then(|(line, path)| Some((path.into(), line.parse().ok()?)))
                };
                report.lines().filter_map(function).collect()
            }
            Self::Node if paths::file_name(name).starts_with("coverage-") => {
                let coverage: Value = serde_json::from_str(report).unwrap_or_default();
                let scripts = coverage["result"].as_array().into_iter().flatten();
                scripts.filter_map(|script| called_in_script(script, root, files)).flatten().collect()
            }
            Self::Go if name.ends_with(GO_PROFILE) => {
                report.lines().filter_map(|line| run_block(line, files)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// V8 counts in UTF-16 units. A script that a runner has compiled or wrapped has other offsets, and is passed over.
fn called_in_script(script: &Value, root: &Path, files: &dyn Files) -> Option<Vec<(String, usize)>> {
    let url = percent_encoding::percent_decode_str(script["url"].as_str()?).decode_utf8().ok()?;
    let path = Path::new(url.trim_start_matches("file://")).strip_prefix(root).ok()?.to_str()?;
    let source: Vec<_> = paths::text(files, path)?.encode_utf16().collect();
    let (whole, functions) = script["functions"].as_array()?.split_first()?;
    if whole["ranges"][0]["endOffset"] != source.len() {
        return None;
    }
    let line = |function: &Value| {
        let range = Some(&function["ranges"][0]).filter(|range| range["count"] != 0)?;
        let before = source.get(..usize::try_from(range["startOffset"].as_u64()?).ok()?)?;
        Some((path.into(), 1 + before.iter().filter(|unit| **unit == u16::from(b'\n')).count()))
    };
    Some(functions.iter().filter_map(line).collect())
}

/// Reads a line such as `example.com/m/pkg/a.go:12.3,14.5 2 1`, which ends in how often the block has run.
fn run_block(line: &str, files: &dyn Files) -> Option<(String, usize)> {
    let (name, block) = line.rsplit_once(':').filter(|(_, block)| !block.ends_with(" 0"))?;
    let mut endings = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
    Some((endings.find(|path| paths::exists(files, path))?.into(), block.split('.').next()?.parse().ok()?))
}

pub struct TracedTree<'a> {
    pub tree: &'a mut Tree,
    pub tracer: Tracer,
    pub files: &'a dyn Files,
    pub called: Functions,
}

impl Shell for TracedTree<'_> {
    fn root(&self) -> &Path {
        self.tree.root()
    }

    fn scratch(&self) -> &Path {
        self.tree.scratch()
    }

    fn offline(&self) -> bool {
        self.tree.offline()
    }

    fn run<'a>(
        &'a mut self,
        invocation: &'a Invocation,
        listener: &'a mut dyn Listener,
    ) -> BoxFuture<'a, Result<Finished>> {
        Box::pin(async move {
            let mut invocation = invocation.clone();
            self.tracer.add_to(&mut invocation, self.root(), self.scratch());
            let finished = self.tree.run(&invocation, listener).await?;
            for (name, report) in &finished.reports {
                self.called.extend(self.tracer.read(
                    name,
                    &text::decode(report),
                    self.tree.root(),
                    self.files,
                ));
            }
            Ok(finished)
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::record::TestFiles;

    #[test]
    fn coverage_names_the_lines_of_what_has_run() {
        let script = "// 😀\nfunction a() {}\nfunction b() {}\n";
        let files = TestFiles::new(&[("lib/a b.js", script), ("pkg/a.go", "")]);
        let function = |start: usize, end: usize, count| json!({ "ranges": [{ "startOffset": start, "endOffset": end, "count": count }] });
        let read = |length| {
            let functions = [function(0, length, 1), function(6, 21, 0), function(22, 37, 3)];
            let report =
                json!({ "result": [{ "url": "file:///repo/lib/a%20b.js", "functions": functions }] });
            Tracer::Node.read("/s/coverage-1.json", &report.to_string(), Path::new("/repo"), &files)
        };
        assert_eq!((read(38), read(99)), (vec![("lib/a b.js".into(), 3)], vec![]));

        let profile = "mode: set\nexample.com/m/pkg/a.go:3.9,5.2 1 1\nexample.com/m/pkg/a.go:7.9,9.2 1 0\n";
        assert_eq!(
            Tracer::Go.read("/s/calls.cover", profile, Path::new("/repo"), &files),
            [("pkg/a.go".into(), 3)]
        );
    }
}
