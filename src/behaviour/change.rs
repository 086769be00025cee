//! Finds the code that differs between two versions, and puts probes into both that tell when it runs.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag};
use tree_sitter::Tree;

use super::edits::writing;
use super::hints::{Closeness, InputHints};
use super::language::ScriptLanguage;
use super::statements::{NameBinding, ProbeSite, is_bare_string, name_bindings, probe_sites, with_probes};
use crate::record::{DifferencePlace, Files, Patch};
use crate::syntax::nodes::walk;
use crate::syntax::{FunctionSpan, Language, functions, normalise, parse, without_prose};
use crate::text::{decode, decode_fragment, mentions, module_name};

/// How many unchanged files are searched for the uses of a changed constant.
const FILES_OF_USERS: usize = 20;
const DIFF_TIME: Duration = Duration::from_secs(1);

pub struct ChangeProbe {
    pub closeness: Closeness,
    pub is_new: bool,
    /// Whether its statement throws.
    pub throws: bool,
    /// For a probe of the old version, the nearest place in the new one.
    pub place: DifferencePlace,
}

#[derive(Default)]
pub struct ProbedChange {
    /// A probe's number is its index.
    pub probes: Vec<ChangeProbe>,
    /// What puts the probes into the old version, and into the new.
    pub patches: [Patch; 2],
    pub hints: InputHints,
}

impl ProbedChange {
    /// `paths` are the sources that may differ, and `others` the rest of the project's sources.
    pub fn find(
        versions: [&dyn Files; 2],
        paths: &[&str],
        others: &[&str],
        language: ScriptLanguage,
    ) -> Self {
        let mut change = Self::default();
        let mut constants = Vec::new();
        for path in paths.iter().filter(|path| differs(versions, path)) {
            let names = change.add_file(versions, path, BTreeSet::new(), language);
            constants.extend(names.into_iter().map(|name| (module_name(path), name)));
        }
        if constants.is_empty() {
            return change;
        }
        let users = others.iter().filter_map(|path| {
            let source = versions[1].bytes(path)?;
            let text = decode(&source);
            let used =
                constants.iter().filter(|(module, name)| mentions(&text, name) && mentions(&text, module));
            let names: BTreeSet<_> = used.map(|(_, name)| name.clone()).collect();
            (!names.is_empty()).then_some((path, names))
        });
        for (path, names) in users.take(FILES_OF_USERS) {
            change.add_file(versions, path, names, language);
        }
        change
    }

    /// The changed functions of the new version.
    pub fn functions(&self) -> BTreeSet<&str> {
        let changed =
            self.probes.iter().filter(|probe| probe.is_new && probe.closeness > Closeness::SameFile);
        changed.map(|probe| &*probe.place.function).collect()
    }

    pub fn closeness(&self, hits: &[usize]) -> Option<Closeness> {
        hits.iter().filter_map(|hit| Some(self.probes.get(*hit)?.closeness)).max()
    }

    /// Returns the changed `constants`, with those that this file changes or builds from them.
    fn add_file(
        &mut self,
        versions: [&dyn Files; 2],
        path: &str,
        mut constants: BTreeSet<String>,
        language: ScriptLanguage,
    ) -> BTreeSet<String> {
        let mut sides = versions.map(|files| ParsedVersion::read(files, path));
        let new_rows = mark_changed_rows(&mut sides);
        for side in sides.iter_mut().flatten() {
            side.follow_constants(&mut constants);
        }
        let changed_sites =
            sides.each_ref().map(|side| side.as_ref().map(|side| side.changed_sites(&constants)));
        let mut changed_functions = BTreeSet::new();
        for (side, sites) in sides.iter().flatten().zip(changed_sites.iter().flatten()) {
            changed_functions.extend(sites.iter().map(|at| side.function_at(side.sites[*at].bytes.start)));
        }
        for (index, (side, changed_sites)) in sides.iter().zip(changed_sites).enumerate() {
            let (Some(side), Some(changed_sites)) = (side, changed_sites) else { continue };
            let is_new = index == 1;
            let mut numbered = Vec::new();
            for (at, site) in side.sites.iter().enumerate() {
                let function = side.function_at(site.bytes.start);
                let closeness = match () {
                    () if changed_sites.contains(&at) => Closeness::Changed,
                    () if changed_functions.contains(&function) => Closeness::SameFunction,
                    () if site.is_first => Closeness::SameFile,
                    () => continue,
                };
                let row = *site.rows.start();
                let line = 1 + if is_new { row } else { new_rows.get(row).copied().unwrap_or(0) };
                let place = DifferencePlace { path: path.into(), line, function };
                numbered.push((site, self.probes.len()));
                self.probes.push(ChangeProbe { closeness, is_new, throws: site.throws, place });
            }
            let probed = with_probes(side.tree.root_node(), &side.source, language, &numbered);
            self.patches[index].files.extend(writing(versions[index], path, probed).files);
            side.gather_hints(&changed_functions, &mut self.hints);
        }
        constants
    }
}

/// Whether more than comments, docstrings and layout has changed.
fn differs(versions: [&dyn Files; 2], path: &str) -> bool {
    let Some(language) = Language::of(path) else { return false };
    let code = |files: &dyn Files| Some(normalise(language, &without_prose(language, &files.bytes(path)?)));
    code(versions[0]) != code(versions[1])
}

/// Also returns, for each row of the old version, the nearest row of the new.
fn mark_changed_rows(sides: &mut [Option<ParsedVersion>; 2]) -> Vec<usize> {
    let code =
        sides.each_ref().map(|side| side.as_ref().map(|side| without_prose(side.language, &side.source)));
    let lines = code.each_ref().map(|code| -> Vec<&[u8]> {
        code.iter().flat_map(|code| code.lines()).map(<[u8]>::trim_ascii_end).collect()
    });
    let deadline = Some(Instant::now() + DIFF_TIME);
    let mut new_rows = Vec::new();
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &lines[0], &lines[1], deadline) {
        let (tag, old, new) = step.as_tag_tuple();
        new_rows.extend((0..old.len()).map(|offset| new.start + offset.min(new.len().saturating_sub(1))));
        for ((side, rows), lines) in sides.iter_mut().zip([old, new]).zip(&lines) {
            if let Some(side) = side.as_mut().filter(|_| tag != DiffTag::Equal) {
                side.changed_rows.extend(rows.filter(|row| !lines[*row].is_empty()));
            }
        }
    }
    new_rows
}

/// One version of one file.
struct ParsedVersion {
    language: Language,
    /// What stands for a function that has no name.
    module: String,
    source: Arc<[u8]>,
    line_starts: Vec<usize>,
    tree: Tree,
    functions: Vec<FunctionSpan>,
    sites: Vec<ProbeSite>,
    changed_rows: BTreeSet<usize>,
}

impl ParsedVersion {
    fn read(files: &dyn Files, path: &str) -> Option<Self> {
        let language = Language::of(path)?;
        let source = files.bytes(path)?;
        let tree = parse(language, &source)?;
        Some(Self {
            language,
            module: module_name(path).into(),
            line_starts: [0].into_iter().chain(source.find_iter("\n").map(|at| at + 1)).collect(),
            functions: functions(language, &source),
            sites: probe_sites(tree.root_node(), &source),
            changed_rows: BTreeSet::new(),
            source,
            tree,
        })
    }

    fn text(&self, bytes: Range<usize>) -> String {
        decode_fragment(&self.source[bytes]).into_owned()
    }

    /// The innermost named function.
    fn span_at(&self, at: usize) -> Option<&FunctionSpan> {
        self.functions.iter().rfind(|function| function.bytes.contains(&at))
    }

    fn function_at(&self, at: usize) -> String {
        match self.span_at(at) {
            Some(FunctionSpan { name, owner: Some(owner), .. }) => format!("{owner}.{name}"),
            Some(function) => function.name.clone(),
            None => self.module.clone(),
        }
    }

    /// The offset of a row's first character that is not a space.
    fn start_of(&self, row: usize) -> usize {
        let start = self.line_starts[row];
        self.source.len() - self.source[start..].trim_ascii_start().len()
    }

    /// A constant has changed if its own lines have, or if it is built from one that has.
    fn follow_constants(&mut self, constants: &mut BTreeSet<String>) {
        let mut pending = name_bindings(self.tree.root_node(), &self.source);
        pending.retain(|binding| {
            !self
                .functions
                .iter()
                .any(|it| it.bytes.start < binding.bytes.end && binding.bytes.start < it.bytes.end)
        });
        loop {
            let has_changed = |binding: &mut NameBinding| {
                let text = self.text(binding.bytes.clone());
                self.changed_rows.range(binding.rows.clone()).next().is_some()
                    || constants.iter().any(|name| mentions(&text, name))
            };
            let changed: Vec<_> = pending.extract_if(.., has_changed).collect();
            if changed.is_empty() {
                return;
            }
            constants.extend(changed.into_iter().map(|binding| binding.name));
        }
    }

    /// The indexes of the sites that are on changed lines, or that use a changed constant.
    fn changed_sites(&self, constants: &BTreeSet<String>) -> BTreeSet<usize> {
        let mut changed = BTreeSet::new();
        for (index, site) in self.sites.iter().enumerate() {
            let end =
                self.sites.get(index + 1).map_or(site.bytes.end, |next| next.bytes.start.min(site.bytes.end));
            let own_text = self.text(site.bytes.start..end);
            if self.changed_rows.contains(site.rows.start())
                || constants.iter().any(|it| mentions(&own_text, it))
            {
                changed.insert(index);
            }
        }
        for row in &self.changed_rows {
            let at = self.start_of(*row);
            let function = self.span_at(at).map(|function| &function.bytes);
            let is_inside = |site: &ProbeSite| function.is_none_or(|it| it.contains(&site.bytes.start));
            let around = self.sites.iter().rposition(|site| site.bytes.contains(&at) && is_inside(site));
            // A changed signature or decorator counts for the function's first statement.
            changed.extend(around.or_else(|| function.and(self.sites.iter().position(is_inside))));
        }
        changed
    }

    fn gather_hints(&self, changed_functions: &BTreeSet<String>, hints: &mut InputHints) {
        walk(self.tree.root_node(), |node, _| {
            if !node.is_named() || is_bare_string(node) {
                return false;
            }
            let rows = node.start_position().row..=node.end_position().row;
            let closeness = if self.changed_rows.range(rows).next().is_some() {
                Closeness::Changed
            } else if changed_functions.contains(&self.function_at(node.start_byte())) {
                Closeness::SameFunction
            } else {
                Closeness::SameFile
            };
            hints.note(node, &self.source, closeness);
            true
        });
    }
}
