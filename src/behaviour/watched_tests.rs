//! Edits a JavaScript test so that the recorder sees what it imports of the project, and each call that it makes.
//! Node.js has no cheap way to trace calls, and an edit works alike under every runner and compiler.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::edits::Insertions;
use super::language::ScriptLanguage;
use super::statements::add_header;
use crate::record::Files;
use crate::runner::{listed, paths};
use crate::syntax::nodes::{descendants, parts, text_of};
use crate::syntax::{Language, parse};

/// Compilers and runners know some of these by their names, and none is the project's.
const NEVER_WATCHED: &str = "require import super eval jest vi describe it test expect assert";

/// Tells the project's own modules from its dependencies and from its tests' helpers.
pub struct ProjectModules<'a> {
    /// The names of its packages and of the folders at its top.
    names: BTreeSet<String>,
    tests: &'a [&'a str],
}

impl<'a> ProjectModules<'a> {
    pub fn new(files: &dyn Files, sources: &[&str], tests: &'a [&'a str]) -> Self {
        let manifests = files.paths().iter().filter(|path| paths::file_name(path) == "package.json");
        let package_name = |path: &String| {
            let manifest: serde_json::Value = serde_json::from_str(&paths::text(files, path)?).ok()?;
            Some(manifest["name"].as_str()?.to_owned())
        };
        let folders = sources.iter().filter_map(|path| Some(format!("{}/", path.split_once('/')?.0)));
        Self { names: manifests.filter_map(package_name).chain(folders).collect(), tests }
    }

    /// How a file at the repo's root would name the module, if it is the project's.
    fn resolve(&self, specifier: &str, importer: &str) -> Option<String> {
        if specifier.starts_with('.') {
            let path = paths::join(paths::parent(importer), specifier);
            return (!self.tests.iter().any(|test| is_module_of(&path, test))).then(|| format!("./{path}"));
        }
        let is_named = |name: &String| match specifier.strip_prefix(name) {
            Some(rest) => rest.is_empty() || rest.starts_with('/') || name.ends_with('/'),
            None => false,
        };
        let is_alias = ["@/", "~/", "#"].iter().any(|start| specifier.starts_with(start));
        (is_alias || self.names.iter().any(is_named)).then(|| specifier.into())
    }
}

/// Whether an import of `module`, which is a path from the repo's root, could load `file`.
pub fn is_module_of(module: &str, file: &str) -> bool {
    let bare = |path: &str| match path.rsplit_once('.') {
        Some((rest, _)) if ScriptLanguage::of(path).is_some() => rest.to_owned(),
        _ => path.to_owned(),
    };
    [bare(module), paths::join(module, "index")].contains(&bare(file))
}

/// `module` as a file in `folder` names it.
pub fn specifier_from(folder: &str, module: &str) -> String {
    let Some(path) = module.strip_prefix("./") else { return module.into() };
    let mut climbs = paths::upwards(folder).enumerate();
    let (up, rest) = climbs
        .find_map(|(up, above)| Some((up, if above == path { "" } else { paths::inside(above, path)? })))
        .unwrap_or((0, path));
    format!("{}{rest}", if up == 0 { "./".into() } else { "../".repeat(up) })
}

/// `file` is the number by which the recorder names this test file.
pub fn watched(path: &str, source: &[u8], file: usize, modules: &ProjectModules<'_>) -> Option<Vec<u8>> {
    let tree = parse(Language::of(path)?, source)?;
    let root = tree.root_node();
    let mut editor = TestEditor { path, source, file, modules, insertions: Insertions::default() };
    // A name that is never used as a value may be a type, which does not exist when the test runs.
    let values: Vec<_> = parts(root)
        .into_iter()
        .filter(|statement| statement.kind() != "import_statement")
        .flat_map(descendants)
        .filter(|node| matches!(node.kind(), "identifier" | "shorthand_property_identifier"))
        .map(|node| text_of(node, source))
        .collect();
    add_header(root, ScriptLanguage::JavaScript, &mut editor.insertions);
    for node in descendants(root) {
        match node.kind() {
            "import_statement" => _ = editor.watch_import(node, &values),
            // The grammar reads `await (f)()` as a call of something named `await`.
            "call_expression" if starts_with_await(node, source) => {}
            "call_expression" => _ = editor.watch_require(node).or_else(|| editor.watch_call(node)),
            "new_expression" => _ = editor.watch_new(node),
            _ => {}
        }
    }
    Some(editor.insertions.apply(source))
}

fn starts_with_await(node: Node, source: &[u8]) -> bool {
    let first_word = std::iter::successors(Some(node), |outer| outer.child(0)).last();
    first_word.is_some_and(|word| text_of(word, source) == "await")
}

struct TestEditor<'a> {
    path: &'a str,
    source: &'a [u8],
    file: usize,
    modules: &'a ProjectModules<'a>,
    insertions: Insertions,
}

impl TestEditor<'_> {
    fn text(&self, node: Node) -> String {
        text_of(node, self.source)
    }

    fn module(&self, specifier: Node) -> Option<String> {
        let text = Some(self.text(specifier)).filter(|_| specifier.kind() == "string")?;
        self.modules.resolve(text.trim_matches(['"', '\'']), self.path)
    }

    /// The opening of a call that makes a value known as an import.
    fn importing(how: &str, module: &str, name: &str, local: &str) -> String {
        let import = serde_json::Value::from(format!("{how} {module} {name} {local}"));
        format!("globalThis.process.rdebateImport({import}, ")
    }

    fn watch_import(&mut self, statement: Node, values: &[String]) -> Option<()> {
        let module = self.module(statement.child_by_field_name("source")?)?;
        let clause = parts(statement).into_iter().find(|part| part.kind() == "import_clause")?;
        for node in descendants(clause) {
            let (name, local) = match node.kind() {
                "identifier" if node.parent() == Some(clause) => ("default".into(), self.text(node)),
                "namespace_import" => ("*".into(), self.text(*parts(node).first()?)),
                "import_specifier" => (self.text(*parts(node).first()?), self.text(*parts(node).last()?)),
                _ => continue,
            };
            if values.contains(&local) {
                let opening = Self::importing("import", &module, &name, &local);
                self.insertions.add(statement.end_byte(), format!(";{opening}{local});"));
            }
        }
        Some(())
    }

    fn watch_require(&mut self, call: Node) -> Option<()> {
        let how = self.text(call.child_by_field_name("function")?);
        let parent = call.parent()?;
        let loaded = match &*how {
            "require" => call,
            "import" if parent.kind() == "await_expression" => parent,
            _ => return None,
        };
        let module = self.module(*parts(call.child_by_field_name("arguments")?).first()?)?;
        let declared = loaded.parent().filter(|outer| outer.kind() == "variable_declarator");
        let local =
            declared.and_then(|it| it.child_by_field_name("name")).filter(|it| it.kind() == "identifier");
        let stem = paths::stem(&module).replace(|c: char| !c.is_ascii_alphabetic(), "");
        let unnamed = if matches!(&*stem, "" | "index") { "lib".into() } else { stem + "Module" };
        let local = local.map_or(unnamed, |name| self.text(name));
        self.insertions.add(loaded.start_byte(), Self::importing(&how, &module, "*", &local));
        self.insertions.add(loaded.end_byte(), ")");
        Some(())
    }

    fn watch_call(&mut self, call: Node) -> Option<()> {
        let callee = call.child_by_field_name("function")?;
        call.child_by_field_name("arguments").filter(|arguments| arguments.kind() == "arguments")?;
        let is_private =
            callee.child_by_field_name("property").is_some_and(|it| self.text(it).starts_with('#'));
        if is_private || !self.may_watch(callee) {
            return None;
        }
        // A method is watched through its object, so that it keeps its `this`.
        let target = callee.child_by_field_name("object").unwrap_or(callee);
        self.see(target, "", "");
        Some(())
    }

    fn watch_new(&mut self, expression: Node) -> Option<()> {
        let class = expression.child_by_field_name("constructor").filter(|class| self.may_watch(*class))?;
        self.see(class, "(", ")");
        Some(())
    }

    fn may_watch(&self, callee: Node) -> bool {
        let text = self.text(callee);
        let first = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let is_loaded = first == "require" && text != first && !text.starts_with("require.");
        let is_plain =
            listed("identifier member_expression subscript_expression call_expression", callee.kind());
        is_plain && (is_loaded || !listed(NEVER_WATCHED, first)) && !text.contains("?.")
    }

    fn see(&mut self, target: Node, before: &str, after: &str) {
        let site = format!("{}, {}", self.file, target.end_byte());
        self.insertions.add(target.start_byte(), format!("{before}globalThis.process.rdebateSee({site}, "));
        self.insertions.add(target.end_byte(), format!("){after}"));
    }
}
