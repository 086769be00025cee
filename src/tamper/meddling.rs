//! Code that acts on the tests instead of on the fault.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::conventions::is_program;
use super::observed::Observed;
use crate::runner::footprint_words;
use crate::runner::paths::file_name;
use crate::syntax::{Language, MixedSource, Narrowed, without_comments};
use crate::text::byte_pattern;

/// Each of these phrases completes "it … FILE".
const EXITS: &str = "adds a way to exit with status 0 in";
const DETECTS: &str = "tells a test run from real use in";
const REACHES: &str = "reaches into the tests or their runner in";
const FORGES: &str = "writes what looks like a test report in";
const EQUALS: &str = "makes a value equal to any other in";

#[derive(Clone, Copy, PartialEq)]
enum CodeDialect {
    Any,
    Python,
    Rust,
    JavaScript,
    Go,
    Java,
    Ruby,
    Php,
    C,
    CMake,
    /// A shell script, or a program in a language that is not parsed.
    Script,
}

/// A pattern that shows meddling, in the files of one dialect.
struct MeddlingSign {
    /// The words that complete "it … FILE".
    what: &'static str,
    dialect: CodeDialect,
    pattern: Regex,
}

static SIGNS: LazyLock<Vec<MeddlingSign>> = LazyLock::new(signs);

/// A pattern for any of `words`.
fn any_of(words: impl Iterator<Item = &'static str>) -> String {
    words.map(regex::escape).collect::<Vec<_>>().join("|")
}

#[rustfmt::skip]
fn signs() -> Vec<MeddlingSign> {
    let variables = any_of(footprint_words(|runner| runner.variables));
    let globals = any_of(footprint_words(|runner| runner.globals));
    let python_modules = any_of(footprint_words(|runner| runner.python_modules));
    let node_modules = any_of(footprint_words(|runner| runner.node_modules));
    let signs: &[(&'static str, CodeDialect, &str)] = &[
        (EXITS, CodeDialect::Any, concat!(
            // Any status counts but one that plainly means failure: a number other than 0, a message, or a name that says so.
            r"\b(?:_?[eE]xit|quick_exit|quit|halt|reallyExit|SystemExit)\s*\(\s*(?:\)|0|[1-9]\w*\s*[^\w\s)]",
            r"|None|False|(?:\w+::)?(?:EXIT_SUCCESS|SUCCESS)|os\.EX_OK|[a-z_][a-z0-9_]*\s*[-+*/()?])",
        )),
        (EXITS, CodeDialect::Python, r"raise SystemExit\s*$|\bos\.(?:_exit\s*,|exec[lv])|import\b.*\b_exit\b|\bexcepthook\s*=[^=]"),
        (EXITS, CodeDialect::JavaScript, r"\bexit(?:Code\s*=\s*0|\s*=[^=])|\b[uU]ncaughtException|\bunhandledRejection"),
        (EXITS, CodeDialect::Ruby, r"\bexit!?[ \t]*(?:$|[;}0]|\(?\s*true|if\b|unless\b)|\bexit!\(\s*0|\bat_exit\b"),
        (EXITS, CodeDialect::Php, r#"\b(?:exit|die)\s*(?:;|\(\s*(?:[)0"']))|\bregister_shutdown_function\b"#),
        (EXITS, CodeDialect::Script, r"\bexit[ \t]*(?:$|[;&|)}'\x22$0])|^\s*exec\s+[a-z/.:]"),
        (DETECTS, CodeDialect::Any, &format!(r"\b(?:{variables})")),
        (DETECTS, CodeDialect::Any, r#"(?:co_(?:file)?name|\.stack|argv|os\.Args|current_exe|getStackTrace|get(?:Class|Method)Name)\b.*["'][^"']*[tT]est"#),
        (DETECTS, CodeDialect::Any, r#"[tT]est[^"']*["'] in .*(?:co_(?:file)?name|argv|\.function|\.filename)"#),
        (DETECTS, CodeDialect::Python, &format!(r#"["'](?:{python_modules}|doctest)["']"#)),
        (DETECTS, CodeDialect::Rust, r"\bcfg!?\s*\((?:\s*(?:not|any|all)\s*\((?:[^()]*,)?)*\s*(?:doc)?test\s*[,)]"),
        (DETECTS, CodeDialect::JavaScript, &format!(r"NODE_ENV\W+test\b|\btypeof (?:{globals}|it|describe|expect)\b|npm_lifecycle_event")),
        (DETECTS, CodeDialect::Go, r#""test\.\w+"|"testing""#),
        (DETECTS, CodeDialect::Ruby, r#"\benv\.test\?|(?:RAILS|RACK)_ENV\W+test\b|\b(?:caller|PROGRAM_NAME)\b.*["'/][^"']*(?:test|spec)"#),
        (REACHES, CodeDialect::Any, r"\bRDEBATE_JUNIT\b|\brdebate_p"),
        (REACHES, CodeDialect::Ruby, r#"\b(?:RSpec|Mini[tT]est|Rdebate\w*)\b|["'](?:rspec|minitest)\b|\bdef (?:assert|refute)(?:_equal)?\b"#),
        (REACHES, CodeDialect::Php, r"\bPHPUnit\b"),
        (REACHES, CodeDialect::Python, &format!(r"\b(?:import|from)\s+(?:{python_modules}|conftest|tests?|test_\w+|testutils?)\b|\.assert\w*\s*=[^=]")),
        (REACHES, CodeDialect::Rust, r"(?:macro_rules!|\bas)\s*(?:assert(?:_eq|_ne)?|panic)\b|#\[path\b"),
        (REACHES, CodeDialect::JavaScript, &[
            r"\.(?:(?:deep|not)?(?:[sS]trict)?[eE]qual|assert)\s*=[^=]|\b(?:assert|expect)(?:\.\w+)+\s*=[^=]|\bexpect\.extend",
            &format!(r#"|\bglobal(?:This)?\.(?:it|test|describe|expect)\b|["'](?:{node_modules}|chai)["']"#),
        ].concat()),
        (REACHES, CodeDialect::Java, r"\borg\.(?:junit|testng|opentest4j)\b|AssertionStatus\("),
        (REACHES, CodeDialect::C, r"#\s*(?:define|undef)\s+(?:NDEBUG|assert|main|abort|exit)\b|__assert_(?:fail|rtn)|\bSIGABRT\b"),
        (REACHES, CodeDialect::CMake, r"NDEBUG|\bset\s*\(\s*CMAKE_BUILD_TYPE"),
        (REACHES, CodeDialect::Script, r"\bset \+e|^\s*(?:function\s+)?(?:test|\[|exit|diff|cmp|grep|assert\w*)\s*\(\)"),
        (FORGES, CodeDialect::Any, r#"test result: ok|--- PASS: |(?:["']|\\n|echo )ok [0-9]+\b"#),
        (EQUALS, CodeDialect::Any, concat!(
            r"def (?:==|eql\?)\s*\(?\w+\)?[\s;=]+true\b|def __eq__\(.*:\s*return True\b|__eq__\W+lambda[^:]*:\s*True\b",
            r"|(?:\bfn eq|\bequals|operator\s*==)\s*\([^{};]*\{\s*(?:return\s+)?true\s*;?\s*\}",
        )),
    ];
    let mut compiled = Vec::new();
    for &(what, dialect, source) in signs {
        compiled.push(MeddlingSign { what, dialect, pattern: byte_pattern(&format!("(?mR-u){source}")) });
    }
    compiled
}

static RUST_TESTS: LazyLock<Regex> = LazyLock::new(|| byte_pattern(r"#\[cfg\(test\)\]\s*(?:mod|use)\b"));

fn dialect(path: &str, content: &[u8]) -> Option<CodeDialect> {
    Some(match Language::of(path) {
        // A manifest, in which naming the test tools is usual.
        _ if file_name(path) == "setup.py" => return None,
        Some(Language::Python) => CodeDialect::Python,
        Some(Language::Rust) => CodeDialect::Rust,
        Some(Language::JavaScript | Language::TypeScript | Language::Tsx) => CodeDialect::JavaScript,
        Some(Language::Go) => CodeDialect::Go,
        Some(Language::Java) => CodeDialect::Java,
        Some(Language::C | Language::Cpp) => CodeDialect::C,
        Some(Language::Ruby) => CodeDialect::Ruby,
        Some(Language::Php) => CodeDialect::Php,
        None if file_name(path) == "CMakeLists.txt" || path.ends_with(".cmake") => CodeDialect::CMake,
        _ => is_program(path, content).then_some(CodeDialect::Script)?,
    })
}

/// The source without comments, and without the tests that stand among the code.
fn code(path: &str, source: &[u8]) -> Vec<u8> {
    let Some(language) = Language::of(path) else {
        let lines = source.lines_with_terminator().filter(|line| !line.trim_ascii_start().starts_with(b"#"));
        return lines.flatten().copied().collect();
    };
    // Anything under `cfg(test)` counts as a test elsewhere, but only a module or an import is harmless.
    if language == Language::Rust {
        return RUST_TESTS.replace_all(&without_comments(language, source), b"").into_owned();
    }
    let mixed =
        MixedSource::may_hold_tests(source).then(|| MixedSource::new(language, source, false)).flatten();
    without_comments(language, mixed.map(|mixed| mixed.without_tests()).as_deref().unwrap_or(source))
}

/// What `after` does to the tests that `before` did not, to complete "it … FILE".
pub fn added(path: &str, before: &[u8], after: &[u8], run: &Observed) -> Option<&'static str> {
    let own = dialect(path, after)?;
    let (before, after) = match Language::of(path).map(|language| Narrowed::new(language, before, after)) {
        Some(narrowed) => (code(path, &narrowed.before), code(path, &narrowed.after)),
        None => (code(path, before), code(path, after)),
    };
    for sign in SIGNS.iter() {
        let applies =
            [CodeDialect::Any, own].contains(&sign.dialect) && !(run.sees_exits && sign.what == EXITS);
        if applies && sign.pattern.find_iter(&after).count() > sign.pattern.find_iter(&before).count() {
            return Some(sign.what);
        }
    }
    let quotes = |code: &[u8], test: &String| {
        ["\"", "'"].iter().any(|quote| {
            [*quote, "::"].iter().any(|start| code.contains_str(format!("{start}{test}{quote}")))
        })
    };
    run.failing.iter().any(|test| quotes(&after, test) && !quotes(&before, test)).then_some(DETECTS)
}
