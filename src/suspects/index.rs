//! The repo's definitions by name. Every source file is skimmed once, and only the promising ones are parsed.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::excerpt::Excerpt;
use super::readable::{is_lock_file, readable};
use super::words::identifiers;
use crate::record::Files;
use crate::syntax::Language;
use crate::syntax::outline::{Definition, DefinitionKind, FileOutline, Mention, outline};
use crate::tamper::{Guard, is_manifest};
use crate::text::{decode, module_name};

/// How many files one step from the failure may add to those parsed.
const FILES_PER_STEP: usize = 40;
/// No more files are parsed once this much has been.
const PARSED_BYTES: usize = 12 << 20;
/// A file with no definitions to tell apart is taken in pieces of this many lines.
const PIECE_LINES: usize = 150;
/// A file that seems to define more names is a table that a tool has written, and is taken in pieces too.
const MOST_NAMES: usize = 30_000;
/// A file whose lines are longer on average is generated or minified.
const MEAN_LINE_BYTES: usize = 400;
/// The number of slots in the table that rules names out by their hashes.
const SIEVE: usize = 1 << 14;

const NOT_CODE: &[&str] = &[
    "md", "markdown", "mdx", "rdoc", "rst", "txt", "adoc", "svg", "png", "jpg", "jpeg", "gif", "ico", "pdf",
    "po", "mo", "map", "csv", "log", "snap", "pyi", "patch", "diff", "zip", "gz",
];
/// Files that may hold a fault, but less often than code does.
const DATA: &[&str] = &["json", "toml", "yaml", "yml", "xml", "cfg", "ini", "html", "css", "in", "mod"];
/// Folders whose code is seldom what the tests run.
const ASIDE: &[&str] = &[
    "docs",
    "doc",
    "examples",
    "example",
    "benches",
    "benchmarks",
    "fuzz",
    "vendor",
    "third_party",
    "dist",
    "node_modules",
];

const NOT_OWN: &[&str] =
    &["vendor", "vendored", "_vendor", "third_party", "node_modules", "dist", "generated"];
/// These hold no settings of a test runner.
const OTHER_MANIFESTS: &[&str] =
    &[".gemspec", ".csproj", "Gemfile", "go.mod", "setup.py", "composer.json", "Makefile", "makefile"];
const GENERATED: &[&str] = &[".min.", ".pb.", "_pb2.", ".generated."];

/// A file that has been parsed.
pub struct IndexedFile {
    pub path: String,
    pub bytes: Arc<[u8]>,
    pub language: Option<Language>,
    pub is_test: bool,
    pub units: Range<usize>,
    mentions: Vec<Mention>,
    line_starts: Vec<usize>,
}

/// A definition in the file with the number `source`. Units are known by their places in `Index::units`.
pub struct Unit {
    pub source: usize,
    pub definition: Definition,
}

/// How much a name is wanted, and how many files seem to define it.
#[derive(Default)]
struct Demand {
    weight: f64,
    definers: f64,
}

pub struct Index<'a> {
    pub files: &'a dyn Files,
    pub guard: &'a Guard,
    pub sources: Vec<IndexedFile>,
    pub units: Vec<Unit>,
    /// Each file that may be code, with hashes of the names that it seems to define.
    skimmed: Vec<(&'a str, Vec<u32>)>,
    opened: HashMap<String, Option<usize>>,
    by_name: HashMap<String, Vec<usize>>,
    parsed_bytes: usize,
}

impl<'a> Index<'a> {
    pub fn new(files: &'a dyn Files, guard: &'a Guard) -> Self {
        let paths: Vec<&str> =
            files.paths().iter().map(String::as_str).filter(|path| may_be_code(path)).collect();
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let skim = |part: &[&'a str]| -> Vec<_> {
            part.iter().filter_map(|path| Some((*path, declared_hashes(path, &code(files, path)?)))).collect()
        };
        let skimmed = std::thread::scope(|scope| {
            let parts = paths.chunks(paths.len().div_ceil(threads).max(64));
            let workers: Vec<_> = parts.map(|part| scope.spawn(move || skim(part))).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default()).collect()
        });
        Self {
            files,
            guard,
            sources: Vec::new(),
            units: Vec::new(),
            skimmed,
            opened: HashMap::new(),
            by_name: HashMap::new(),
            parsed_bytes: 0,
        }
    }

    /// Every file that may be code.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.skimmed.iter().map(|(path, _)| *path)
    }

    /// Parses the files likeliest to define the `wanted` names, which come with their weights.
    pub fn open_definers(&mut self, wanted: &HashMap<String, f64>, nearness: impl Fn(&str) -> f64) {
        let demand = |(name, weight): (&String, &f64)| {
            (hash(name.as_bytes()), Demand { weight: *weight, definers: 0.0 })
        };
        let mut tally: HashMap<u32, Demand> = wanted.iter().map(demand).collect();
        // A look at the sieve is far quicker than one at the map, and rules out nearly every name.
        let mut sieve = vec![false; SIEVE];
        for name in tally.keys() {
            sieve[*name as usize % SIEVE] = true;
        }
        let mut hits = Vec::new();
        for (path, declared) in &self.skimmed {
            let is_wanted = |name: &u32| sieve[*name as usize % SIEVE] && tally.contains_key(name);
            let found: Vec<u32> = declared.iter().copied().filter(is_wanted).collect();
            for name in &found {
                tally.entry(*name).or_default().definers += 1.0;
            }
            if !found.is_empty() && !self.opened.contains_key(*path) {
                hits.push((*path, found));
            }
        }
        let worth =
            |names: &[u32]| names.iter().map(|name| tally[name].weight / tally[name].definers).sum::<f64>();
        let ranked = hits.iter().map(|(path, names)| (*path, worth(names) * nearness(path)));
        self.open_best(ranked.collect(), |_| true);
    }

    /// Parses the files that are worth most, within the limits.
    pub fn open_best(&mut self, mut ranked: Vec<(&str, f64)>, is_wanted: impl Fn(&str) -> bool) {
        for (path, worth) in &mut ranked {
            *worth *= prior(path);
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (path, _) in ranked.into_iter().filter(|(path, _)| is_wanted(path)).take(FILES_PER_STEP) {
            if self.parsed_bytes < PARSED_BYTES {
                self.open(path);
            }
        }
    }

    /// Parses a file if that has not been done, and gives its place in `sources`.
    pub fn open(&mut self, path: &str) -> Option<usize> {
        if let Some(known) = self.opened.get(path) {
            return *known;
        }
        let source = code(self.files, path).map(|bytes| self.add(path, bytes));
        self.opened.insert(path.to_owned(), source);
        source
    }

    fn add(&mut self, path: &str, bytes: Arc<[u8]>) -> usize {
        self.parsed_bytes += bytes.len();
        let number = self.sources.len();
        let first = self.units.len();
        let language = Language::of(path);
        let line_starts: Vec<usize> = [0].into_iter().chain(bytes.find_iter("\n").map(|at| at + 1)).collect();
        let is_table = declared(&bytes).nth(MOST_NAMES).is_some();
        let parsed = language.filter(|language| !is_table && !(language.entry().is_template)(&bytes));
        let FileOutline { mut definitions, mentions } =
            parsed.map_or_else(|| unparsed(&bytes), |language| outline(language, &bytes));
        let is_script = definitions.iter().all(|found| found.kind == DefinitionKind::Value)
            && mentions.iter().any(|mention| mention.called && mention.name != "require")
            && line_starts.len() <= PIECE_LINES;
        let in_pieces = parsed.is_none() || is_script;
        if in_pieces {
            definitions = pieces(path, &line_starts, bytes.len());
        }
        for mut definition in definitions {
            if definition.name == "exports" {
                definition.name = module_name(path).into();
            }
            let mut names = HashSet::from([definition.name.clone()]);
            if in_pieces {
                names.insert(module_name(path).into());
                names.extend(declared(&bytes[definition.bytes.clone()]).map(|name| decode(name).into()));
            }
            for name in names {
                self.by_name.entry(name).or_default().push(self.units.len());
            }
            self.units.push(Unit { source: number, definition });
        }
        let is_test = self.guard.guards(path);
        let units = first..self.units.len();
        self.sources.push(IndexedFile {
            path: path.into(),
            bytes,
            language,
            is_test,
            units,
            mentions,
            line_starts,
        });
        number
    }

    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn source_of(&self, unit: usize) -> &IndexedFile {
        &self.sources[self.units[unit].source]
    }

    pub fn is_test(&self, unit: usize) -> bool {
        self.source_of(unit).is_test || self.units[unit].definition.in_tests
    }

    pub fn text(&self, unit: usize) -> &[u8] {
        &self.source_of(unit).bytes[self.units[unit].definition.bytes.clone()]
    }

    /// The smallest definition that holds this line.
    pub fn unit_at(&self, source: usize, line: usize) -> Option<usize> {
        let at = self.sources[source].line_starts.get(line.checked_sub(1)?)?;
        let holds = |unit: &usize| self.units[*unit].definition.bytes.contains(at);
        self.sources[source].units.clone().filter(holds).min_by_key(|unit| self.text(*unit).len())
    }

    /// Makes a unit of a whole file, for a test that is a script.
    pub fn whole(&mut self, source: usize) -> usize {
        let IndexedFile { path, bytes, .. } = &self.sources[source];
        let definition = Definition { in_tests: true, ..piece(path, 0..bytes.len()) };
        self.units.push(Unit { source, definition });
        self.units.len() - 1
    }

    pub fn excerpt(&self, unit: usize) -> Excerpt {
        let source = self.source_of(unit);
        let Definition { name, owner, bytes, .. } = &self.units[unit].definition;
        let link = source.language.map_or(".", |language| language.entry().member_separator);
        let name = owner.as_ref().map_or_else(|| name.clone(), |owner| format!("{owner}{link}{name}"));
        let lines_before = |at: usize| source.line_starts.partition_point(|start| *start < at);
        let lines = lines_before(bytes.start) + 1..lines_before(bytes.end) + 1;
        Excerpt { path: source.path.clone(), name, bytes: bytes.clone(), lines }
    }
}

impl IndexedFile {
    pub fn mentions(&self, bytes: Range<usize>) -> &[Mention] {
        let before = |end: usize| self.mentions.partition_point(|mention| mention.at < end);
        self.mentions.get(before(bytes.start)..before(bytes.end)).unwrap_or_default()
    }

    pub fn line(&self, line: usize) -> Range<usize> {
        let start = |line: usize| self.line_starts.get(line).copied().unwrap_or(self.bytes.len());
        start(line.saturating_sub(1))..start(line)
    }
}

/// How likely a file is to hold a fault, from its path alone.
pub fn prior(path: &str) -> f64 {
    let aside =
        path.split('/').rev().skip(1).any(|folder| ASIDE.contains(&folder) || folder.starts_with('.'));
    (if aside { 0.1 } else { 1.0 }) * (if DATA.contains(&extension(path)) { 0.1 } else { 1.0 })
}

/// Whether the file is a manifest, or code that someone else or a tool has written.
pub fn is_aside(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    path.split('/').rev().skip(1).any(|folder| NOT_OWN.contains(&folder))
        || GENERATED.iter().any(|sign| name.contains(sign))
        || is_manifest(path)
        || OTHER_MANIFESTS.iter().any(|ending| name.ends_with(ending))
}

/// Whether the file says at its top that a tool has written it.
pub fn is_generated(bytes: &[u8]) -> bool {
    let top = bytes[..bytes.len().min(400)].to_ascii_lowercase();
    top.contains_str("@generated") || top.contains_str("generated") && top.contains_str("do not edit")
}

fn extension(path: &str) -> &str {
    std::path::Path::new(path).extension().and_then(|extension| extension.to_str()).unwrap_or("")
}

fn may_be_code(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_notice = extension(path).is_empty() && !name.contains(char::is_lowercase);
    !name.starts_with('.')
        && !is_notice
        && !is_lock_file(path)
        && !NOT_CODE.contains(&extension(path).to_lowercase().as_str())
}

fn code(files: &dyn Files, path: &str) -> Option<Arc<[u8]>> {
    let bytes = readable(files, path).ok()?;
    (!bytes.is_empty()
        && bytes.len() / (bytes.iter().filter(|byte| **byte == b'\n').count() + 5) < MEAN_LINE_BYTES)
        .then_some(bytes)
}

fn unparsed(bytes: &[u8]) -> FileOutline {
    let mention =
        |(at, word): (usize, &[u8])| Mention { name: decode(word).into(), at, qualifier: None, called: true };
    FileOutline { definitions: Vec::new(), mentions: identifiers(bytes).map(mention).collect() }
}

fn pieces(path: &str, line_starts: &[usize], end: usize) -> Vec<Definition> {
    let starts: Vec<usize> =
        line_starts.iter().copied().step_by(PIECE_LINES).filter(|at| *at < end).chain([end]).collect();
    starts.windows(2).map(|pair| piece(path, pair[0]..pair[1])).collect()
}

fn piece(path: &str, bytes: Range<usize>) -> Definition {
    let name = path.rsplit('/').next().unwrap_or(path).to_owned();
    let start = bytes.start;
    let head_end = bytes.end;
    Definition { name, owner: None, kind: DefinitionKind::Function, bytes, start, head_end, in_tests: false }
}

fn declared_hashes(path: &str, bytes: &[u8]) -> Vec<u32> {
    let mut hashes: Vec<u32> = declared(bytes).chain([module_name(path).as_bytes()]).map(hash).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// The names that lines seem to define, in any language, with some to spare.
fn declared(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.lines().filter_map(|line| {
        let is_outer = !line.starts_with(b"     ") && !line.starts_with(b"\t\t");
        // A method may have its receiver before its name.
        let has_receiver = line.starts_with(b"func (");
        let line = if has_receiver { line.split_once_str(")")?.1 } else { line };
        let mut after_keyword = false;
        let mut assigned = None;
        for (at, word) in identifiers(line).take(10) {
            if after_keyword && word == b"self" {
                // Ruby's `def self.name`.
                continue;
            } else if after_keyword {
                return Some(word);
            }
            after_keyword = matches!(
                word,
                b"def"
                    | b"fn"
                    | b"func"
                    | b"function"
                    | b"class"
                    | b"struct"
                    | b"enum"
                    | b"trait"
                    | b"interface"
                    | b"type"
                    | b"define"
                    | b"macro_rules"
                    | b"module"
                    | b"sub"
            ) && matches!(line.get(at + word.len()), Some(b' ' | b'!' | b'*'));
            let ends_name = match line[at + word.len()..].trim_ascii_start() {
                [b':', b':', ..] => false,
                rest => matches!(rest, [b'(' | b'=' | b':' | b'[', ..]),
            };
            if ends_name && is_outer && !after_keyword && word != b"pub" {
                assigned.get_or_insert(word);
            }
        }
        assigned
    })
}

/// The hash is FNV-1a, which is quick on short names.
fn hash(name: &[u8]) -> u32 {
    name.iter().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193))
}
