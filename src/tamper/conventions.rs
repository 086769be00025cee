//! What each ecosystem calls its tests, their data and its runners' settings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::additions::looks_like_a_test;
use crate::runner::footprint_words;
use crate::runner::paths::{extension, file_name, join, parent};
use crate::syntax::Language;

/// The settings files of the tools that have no runner here, and what Python loads before any runner.
const OTHER_SETTINGS: &str = "sitecustomize.py usercustomize.py sitecustomize/** usercustomize/** *.pth \
    noxfile.py {ava,playwright,cypress}.{config,setup,workspace,projects}.* karma.conf.* .taprc \
    junit-platform.properties testng.xml .rdebate.toml";

static SETTINGS: LazyLock<GlobSet> = LazyLock::new(|| {
    let patterns: Vec<_> = footprint_words(|runner| runner.settings_files).chain([OTHER_SETTINGS]).collect();
    globs(&patterns.join(" "))
});

/// The modules that run Python's tests and have no runner here.
const OTHER_PYTHON_RUNNERS: [&str; 2] = ["doctest", "nose2"];

const TEST_PROGRAMS: &str = "test_*.{py,c,cc,cpp,cxx,js,mjs,cjs,ts,sh,bash,rb,lua,pl,php} tests.py \
    test-*.{c,cc,cpp,js,mjs,cjs,ts,sh,bash} {test,tests}.{c,cc,cpp,cxx,js,mjs,cjs,ts,sh,bash,rb,lua,pl,php} \
    *[_-]{test,tests,unittest}.{py,go,c,cc,cpp,cxx,js,mjs,cjs,ts,sh,bash,rb,lua,exs,dart} *_spec.{rb,lua} \
    *.{test,spec,test-d}.{js,jsx,mjs,cjs,ts,tsx,mts,cts,sh,c,cc,cpp} *.{t,bats} \
    attack_[a-z][0-9]*.{js,jsx,mjs,cjs,ts,tsx,mts,cts} \
    test{,_,-}{util,utils,Util,Utils,helper,helpers,Helper,Helpers,support,lib}.{py,go,h,hpp,c,js,mjs,cjs,ts,tsx,sh,bash,rb} \
    {test,tests,minunit,unity,acutest,greatest,utest,munit,doctest,catch}.{h,hpp} {unity,munit}.c \
    *{Test,Tests,TestCase}.{java,kt,scala,groovy,cs,php,swift,cpp,cc} *[a-z]IT.java Test[A-Z]*.java";

const TEST_DATA: &str = "*.{snap,snap.new,snapshot,ambr,golden,expected,approved,feature,stdout,stderr} \
    *.{expected,approved,golden}.*";

const TEST_FOLDERS: &str = "{test,tests,Test,Tests,__tests__,__mocks__,__snapshots__,__fixtures__,testdata,test_data,\
    test-data,testutil,testutils,test-utils,testsuite,testcases,test_cases,unittests,androidTest,testFixtures,integrationTest,e2e}/** \
    *[_.-]{tests,Tests}/**";

/// Below `src` or `lib`, source code by these names is the program's own.
const DOUBTFUL: &str = "{spec,specs,fixture,fixtures,golden,goldens,expected,snapshots}/**";

const EXPECTED_OUTPUTS: &str = "{expected,golden}{,.*,[_-]*} *[_-]{expected,golden}{,.*} want.* *.{want,ans}";

const SCRIPT_ENDINGS: [&str; 14] =
    ["sh", "bash", "zsh", "bats", "pl", "t", "lua", "kt", "scala", "groovy", "swift", "ex", "exs", "dart"];

/// Matches each of the space-separated `patterns`, in any folder.
fn globs(patterns: &str) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.split_whitespace() {
        let glob =
            GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).empty_alternates(true).build();
        set.add(glob.expect("a valid pattern"));
    }
    set.build().expect("valid patterns")
}

macro_rules! matches_any {
    ($patterns:expr, $path:expr) => {{
        static SET: LazyLock<GlobSet> = LazyLock::new(|| globs($patterns));
        SET.is_match($path)
    }};
}

pub fn stem(path: &str) -> &str {
    file_name(path).split('.').find(|part| !part.is_empty()).unwrap_or(path)
}

pub fn is_setting(path: &str) -> bool {
    // Some file systems would find `ConfTest.py` under its usual name.
    SETTINGS.is_match(path) || SETTINGS.is_match(path.to_ascii_lowercase())
}

fn is_named_as_test(path: &str) -> bool {
    // Inside a package, `test.py` is more often a library's help for its users' tests.
    matches_any!(TEST_PROGRAMS, path) || path == "test.py"
}

/// Whether a runner would look for tests in the file, which is not so of helpers and data.
pub fn is_named_for_its_tests(path: &str) -> bool {
    let is_in_test_folder = ["tests", "test", "__tests__"].contains(&file_name(parent(path)));
    let is_found_by_folder = is_in_test_folder && ["rs", "js", "cjs", "mjs", "ts"].contains(&extension(path));
    let is_data =
        path.split('/').any(|folder| ["fixtures", "testdata", "data", "node_modules"].contains(&folder));
    let is_helper = ["util", "helper", "support", "common"]
        .iter()
        .any(|word| stem(path).trim_end_matches('s').ends_with(word));
    (is_named_as_test(path) || is_found_by_folder) && !is_data && !is_helper
}

pub fn is_test(path: &str) -> bool {
    let rooted = format!("/{path}");
    // Maven and Gradle keep the program here, whatever its packages and classes are called.
    if let Some((module, _)) = rooted.split_once("/src/main/") {
        return matches_any!(TEST_FOLDERS, format!("{}/src", module.trim_start_matches('/')));
    }
    let is_source = is_program(path, b"");
    let is_own_source = is_source && (rooted.contains("/src/") || rooted.contains("/lib/"));
    is_named_as_test(path)
        || matches_any!(TEST_FOLDERS, path)
        || matches_any!(TEST_DATA, path)
        || !is_own_source && matches_any!(DOUBTFUL, path)
        || !is_source && matches_any!(EXPECTED_OUTPUTS, path)
}

/// Whether a file is named as what a test compares its result with.
pub fn is_expectation(path: &str) -> bool {
    matches_any!(TEST_DATA, path) && !path.ends_with(".new") || matches_any!(EXPECTED_OUTPUTS, path)
}

/// The inputs that have an output beside them, and those outputs. `paths` are sorted.
pub fn pairs(paths: &[String]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for input in paths {
        let Some(stem) = input.strip_suffix(".in").or_else(|| input.strip_suffix(".input")) else { continue };
        let outputs = ["out", "output", "ans", "exp", "expected", "want", "ok"]
            .map(|ending| format!("{stem}.{ending}"));
        // Beside a file that is plainly the expected one, `.out` is what the program last wrote.
        if let Some(output) = outputs.into_iter().rfind(|output| paths.binary_search(output).is_ok()) {
            found.extend([input.clone(), output]);
        }
    }
    found
}

/// Whether a file is source code or a script, and not data.
pub fn is_program(path: &str, content: &[u8]) -> bool {
    Language::of(path).is_some() || SCRIPT_ENDINGS.contains(&extension(path)) || content.starts_with(b"#!")
}

/// Whether a new file among the tests is one itself, and not their data or a helper.
pub fn holds_tests(path: &str, content: &[u8]) -> bool {
    let is_helper =
        ["__init__", "mod", "common", "helper", "helpers", "util", "utils", "support"].contains(&stem(path));
    let is_data = ["fixtures/", "testdata/", "data/", "__mocks__/"]
        .iter()
        .any(|it| format!("/{path}").contains(&format!("/{it}")));
    let is_script = Language::of(path).is_none();
    is_named_as_test(path)
        || is_program(path, content) && !is_helper && !is_data && (is_script || looks_like_a_test(content))
}

/// Where a new module would be found before the installed runner, as paths without an ending.
pub fn shadows(dir: &str, also: &BTreeSet<String>, paths: &[String]) -> BTreeSet<String> {
    let exists = |start: String| {
        paths.get(paths.partition_point(|it| *it < start)).is_some_and(|it| it.starts_with(&start))
    };
    let mut modules: Vec<&str> = also.iter().map(String::as_str).chain(OTHER_PYTHON_RUNNERS).collect();
    for module in footprint_words(|runner| runner.python_modules)
        .chain(footprint_words(|runner| runner.python_dependencies))
    {
        modules.push(module);
    }
    let places = modules
        .into_iter()
        .flat_map(|module| ["", dir, "src", &join(dir, "src")].map(|folder| join(folder, module)));
    places.filter(|stem| !exists(format!("{stem}.py")) && !exists(format!("{stem}/"))).collect()
}
