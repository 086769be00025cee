//! Runs a seat's snippet on two versions.

use std::time::Duration;

use futures_util::future::try_join;

use super::edits::writing;
use super::language::ScriptLanguage;
use super::test_file::{TestStyle, has_import};
use crate::patch::patched;
use crate::problem::Result;
use crate::record::{Files, Patch};
use crate::runner::{Selection, paths, script_style};
use crate::syntax::Language;
use crate::text::pattern;
use crate::trial::{CommandOutput, HelpedRun, Trials};

const SNIPPET_TIME: Duration = Duration::from_secs(60);
/// These have runners show what a passing test prints.
const UNCAPTURED: [(&str, &str); 2] = [("PYTEST_ADDOPTS", "-s -q"), ("RUST_TEST_NOCAPTURE", "1")];

/// What `code` prints on the old version, and on the new. `language` is the name on its fence.
///
/// It runs as an attack does, so that it finds the project as the tests find it. In Python and JavaScript it is
/// a script, in any other language a test, and with no language a shell script.
pub async fn run_on_both(
    trials: &dyn Trials,
    files: &dyn Files,
    old: &Patch,
    new: &Patch,
    language: &str,
    code: &str,
) -> Result<[CommandOutput; 2]> {
    let Some(language) = Language::named(language) else {
        return Ok(try_join(trials.experiment(old, code), trials.experiment(new, code)).await?.into());
    };
    let is_alike =
        |path: &&String| Language::of(path).is_some_and(|other| other.family() == language.family());
    let beside = old.files.keys().chain(new.files.keys()).chain(files.paths()).find(is_alike);
    let mut path = trials.attack_path("snippet", beside.map(String::as_str));
    if !is_alike(&&path) {
        path = paths::join(paths::parent(&path), &format!("test_snippet.{}", language.entry().extensions[0]));
    }
    let (path, code) = match ScriptLanguage::of(&path) {
        Some(ScriptLanguage::JavaScript) => as_javascript_test(path, code, trials.suite().runner),
        _ => (path, format!("{code}\n")),
    };
    let run = async |version: &Patch| -> Result<CommandOutput> {
        let snippet = writing(&*patched(files, version), &path, code.clone());
        let run = HelpedRun {
            selection: Selection::Attack(&snippet),
            limit: SNIPPET_TIME,
            prepare: &|invocation, _, _| {
                invocation.env.extend(UNCAPTURED.map(|(name, it)| (name.into(), it.into())))
            },
            report_ending: ".outcomes",
        };
        Ok(trials.lease(&version.then(&snippet)).await?.run_helped(run).await?.printed)
    };
    Ok(try_join(run(old), run(new)).await?.into())
}

/// In the snippet, `./` is the repo's root.
fn as_javascript_test(path: String, code: &str, runner: Option<&'static str>) -> (String, String) {
    let style = TestStyle::new(ScriptLanguage::JavaScript, runner, &path, code);
    let import = pattern(r#"(\b(?:from|import|require)\s*\(?\s*)["'](\./[^"']*)["']"#);
    let code = import
        .replace_all(code, |found: &regex::Captures| format!("{}{}", &found[1], style.specifier(&found[2])));
    let script = script_style(runner);
    let is_loaded_by_node = !script.declares_tests || script.imports_name_extensions;
    match path.rsplit_once('.') {
        Some((stem, "js" | "cjs" | "mjs")) if is_loaded_by_node => {
            (format!("{stem}.{}", if has_import(&code) { "mjs" } else { "cjs" }), format!("{code}\n"))
        }
        _ => {
            let test = style.file("snippet", Vec::new(), "", "");
            (path, format!("{}{code}\n{test}", if style.is_typed { "// @ts-nocheck\n" } else { "" }))
        }
    }
}
