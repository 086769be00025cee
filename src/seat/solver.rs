//! A skeptic for Python that needs no model: CrossHair finds inputs, and each becomes a test.

use std::sync::LazyLock;

use async_trait::async_trait;
use bstr::ByteSlice;
use futures_util::future::try_join_all;
use regex::Regex;

use super::abilities::Abilities;
use super::built_in::{self, Reasons};
use super::error::SeatError;
use super::play::{Play, Played, Seat, TurnContext};
use super::search::{changed, python_test, quoted, relative};
use crate::patch::patched;
use crate::problem::{Problem, Result};
use crate::prompt::{Case, Task, Turn, is_in_code};
use crate::record::{BuiltIn, Change, File, Files, Mode, Patch};
use crate::runner::Exit;
use crate::syntax::outline::DefinitionKind;
use crate::syntax::{Language, has_errors};
use crate::text;
use crate::trial::Trials;

/// How many of the changed functions are examined.
const FUNCTIONS: usize = 3;
/// CrossHair's clock counts the processor's time, and an iteration is uninteresting if it reaches no new code.
const CROSSHAIR_LIMITS: [&str; 3] =
    ["--per_condition_timeout=5", "--per_path_timeout=1", "--max_uninteresting_iterations=30"];
const NEARBY: &str = include_str!("../../assets/runners/rdebate_nearby.py");
const SIGNS_OF_CONTRACTS: [&str; 6] = ["post:", "post[", "pre:", "assert", "icontract", "deal"];
const NOT_FOUND: Exit = Exit::Code(127);
const GAVE_UP: Exit = Exit::Code(2);
/// Other exceptions may be meant, or come from an argument of a type that no caller passes.
const CRASHES: &str =
    "IndexError KeyError ZeroDivisionError UnboundLocalError NameError RecursionError OverflowError";

static DIFFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"(?m)^Given: (\(.*\)),\n +\S+ : (returns|raises) (.*)\n +\S+ : (returns|raises) (.*)$")
});
static BREACH: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r"(?m)^.*?:(\d+): error: (false|\w+:).*? when calling \w+(\(.*?\))(?: \(which returns .*\))?$",
    )
});

struct ChangedFunction {
    path: String,
    name: String,
}

#[derive(Debug, PartialEq)]
struct Counterexample {
    claim: String,
    basis: &'static str,
    /// The Python statements that make up the body of the test.
    check: String,
}

pub struct Solver;

#[async_trait(?Send)]
impl Seat for Solver {
    fn abilities(&self) -> Abilities {
        Abilities {
            reads_prompts: false,
            only_attacks: true,
            judges_any_work: false,
            needs_two_patches: true,
            ..Abilities::MODEL
        }
    }

    async fn play(&self, turn: &Turn, context: &TurnContext<'_>) -> Played {
        Played::free(attack(turn, context).await)
    }

    async fn check(&self) -> Result<String> {
        Ok("CrossHair is looked for when it is first asked".into())
    }

    fn built_in(&self) -> Option<BuiltIn> {
        Some(BuiltIn::Solver)
    }
}

async fn attack(turn: &Turn, context: &TurnContext<'_>) -> Result<Play, SeatError> {
    let trials = context.trials;
    let Task::Attack { target: Some(target), rival, .. } = &turn.task else {
        return Ok(built_in::no_objection("The solver waits for a patch.", None));
    };
    let case = &*turn.case;
    let unpatched = Patch::default();
    let other = rival.as_ref().map_or(&unpatched, |rival| &rival.patch);
    let functions = differing(&*case.files, &target.patch, other);
    if functions.is_empty() {
        let problem = Problem::new("the solver reads only top-level Python functions, and none is changed");
        return Err(SeatError::passing(problem.hint("add another --seat as skeptic")));
    }
    let search = |function| examine(case, trials, function, [&target.patch, other], rival.is_some());
    let found = try_join_all(functions.iter().map(search)).await?;
    let found =
        functions.iter().zip(&found).flat_map(|(function, all)| all.iter().map(move |each| (function, each)));

    let mut tests = Patch::default();
    let mut claims = Vec::new();
    let mut bases = Vec::new();
    for (path, (function, finding)) in turn.test_paths.iter().zip(found) {
        let method = format!(
            "\n    def test_{}(self):\n        {}\n",
            function.name,
            finding.check.replace('\n', "\n        ")
        );
        let source = python_test(case, path, &function.path, "FoundBySolver", &method);
        // The test quotes values that the code returned, and is stored exactly. Only the user's own literals may stay.
        let source =
            context.secrets.restore(&context.secrets.mask(&source), |value| is_in_code(&*case.files, value));
        tests.files.insert(
            path.clone(),
            Change { before: None, after: Some(File::new(source.as_bytes(), Mode::Regular)) },
        );
        claims.push(&*finding.claim);
        if !bases.contains(&finding.basis) {
            bases.push(finding.basis);
        }
    }
    Ok(if tests.is_empty() {
        let names: Vec<_> = functions.iter().map(|function| &*function.name).collect();
        let claim = format!("CrossHair found nothing in {}.", names.join(", "));
        built_in::no_objection(&claim, Some(&claim))
    } else {
        let reasons = Reasons { claim: claims.join("; "), basis: bases.join("; ") };
        built_in::attacks("The solver found these inputs.", &tests, Some(target.id), reasons, trials.guard())
    })
}

/// The top-level functions that the two patches leave different.
fn differing(files: &dyn Files, one: &Patch, other: &Patch) -> Vec<ChangedFunction> {
    let paths: std::collections::BTreeSet<_> = one.files.keys().chain(other.files.keys()).collect();
    let in_file = |path: &String| {
        let [one, other] = [one, other].map(|patch| patched(files, patch).read(path));
        let found =
            changed(Language::of(path).filter(|it| *it == Language::Python)?, &one?.bytes, &other?.bytes);
        let found =
            found.into_iter().filter(|each| each.kind == DefinitionKind::Function && each.owner.is_none());
        Some(found.map(|each| ChangedFunction { path: path.clone(), name: each.name }).collect::<Vec<_>>())
    };
    paths.into_iter().filter_map(in_file).flatten().take(FUNCTIONS).collect()
}

/// Looks for inputs that break `function` under the patch `own`. `other` is a rival's patch, or else empty.
async fn examine(
    case: &Case,
    trials: &dyn Trials,
    function: &ChangedFunction,
    [own, other]: [&Patch; 2],
    is_rival: bool,
) -> Result<Vec<Counterexample>, SeatError> {
    // The other version lies beside the first, where its relative imports work too.
    let twin = format!("{}_rdebate_other.py", function.path.trim_end_matches(".py"));
    let mut both = own.clone();
    both.files.insert(
        twin.clone(),
        Change { before: None, after: patched(&*case.files, other).read(&function.path) },
    );
    let [module, twin_module] = [&function.path, &twin].map(|path| case.python_module(path).1);
    if is_rival {
        // CrossHair finds little without type annotations, and its inputs are odder than the tests' own.
        let files = case.suspects.tests.iter().map(|test| &test.path).chain([&function.path]);
        let files: Vec<_> = files.map(|path| from_test_dir(case, path)).collect();
        let command = ["python3", "-c", NEARBY, &function.name, &module, &twin_module];
        let command = [&command[..], &files.iter().map(String::as_str).collect::<Vec<_>>()].concat();
        let output =
            trials.experiment(&both, &script(case, function, &command)).await.map_err(SeatError::passing)?;
        let findings = differences(&text::plain(&output.output), &function.name, true);
        if !findings.is_empty() {
            return Ok(findings);
        }
    }
    let [name, twin_name] = [module, twin_module].map(|module| format!("{module}.{}", function.name));
    let run = async |arguments: &[&str]| {
        let command = [&["crosshair"], arguments, &CROSSHAIR_LIMITS].concat();
        let output =
            trials.experiment(&both, &script(case, function, &command)).await.map_err(SeatError::passing)?;
        if output.exit == NOT_FOUND {
            let problem = Problem::new("the solver needs CrossHair, which was not found");
            return Err(SeatError::lasting(
                problem.hint("pip install crosshair-tool, in the environment of your tests"),
            ));
        }
        Ok((text::plain(&output.output), output.exit))
    };
    let (compared, exit) = run(&["diffbehavior", &name, &twin_name]).await?;
    let mut findings = differences(&compared, &function.name, is_rival);
    let source = patched(&*case.files, own).read(&function.path).map(|file| file.bytes).unwrap_or_default();
    if !is_rival && SIGNS_OF_CONTRACTS.iter().any(|sign| source.contains_str(sign)) {
        let (checked, _) = run(&["check", &name, "--analysis_kind", "PEP316,asserts,icontract,deal"]).await?;
        findings.extend(breaches(&checked, &function.name, &source));
    }
    // It also ends so for a function that is new, which then has only its contract to go by.
    if exit == GAVE_UP && findings.is_empty() {
        return Err(SeatError::passing(Problem::new(format!(
            "CrossHair failed: {}",
            text::head_and_tail(compared.trim(), 400)
        ))));
    }
    Ok(findings)
}

fn from_test_dir(case: &Case, path: &str) -> String {
    relative(format!("{}/", case.test_dir).trim_start_matches('/'), path)
}

/// The program is looked for beside that of the test command, then in a virtual environment, then on PATH.
fn script(case: &Case, function: &ChangedFunction, command: &[&str]) -> String {
    let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let from_here = |path: &str| quote(&from_test_dir(case, path));
    let program =
        shlex::split(&case.test_command).unwrap_or_default().into_iter().find(|word| word.contains("/bin/"));
    let beside =
        program.as_deref().and_then(|program| program.rsplit_once('/')).map(|(folder, _)| quote(folder));
    let folders: Vec<_> = beside.into_iter().chain([".venv/bin".into(), from_here(".venv/bin")]).collect();
    format!(
        "PATH={}:\"$PATH\" PYTHONPATH={} {}",
        folders.join(":"),
        from_here(case.python_module(&function.path).0),
        command.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
    )
}

fn call(name: &str, arguments: &str) -> String {
    format!("eval({}, vars(module))", quoted(&format!("{name}{arguments}")))
}

/// Some values print as `<Colour.RED: 1>`, which no test can repeat.
fn is_python(expression: &str) -> bool {
    !has_errors(Language::Python, expression.as_bytes())
}

/// Beside a rival every difference counts; beside the old code, only a new crash.
fn differences(output: &str, name: &str, is_rival: bool) -> Vec<Counterexample> {
    let finding = |found: regex::Captures| {
        let (_, [arguments, does, what, other_does, other_what]) = found.extract();
        if !is_python(&format!("{name}{arguments}")) {
            return None;
        }
        let claim = format!("{name}{arguments} {does} {what}");
        if !is_rival {
            let is_crash = does == "raises" && CRASHES.split(' ').any(|crash| what.starts_with(crash));
            let basis = "the old code did not crash there";
            return (is_crash && other_does == "returns").then(|| Counterexample {
                claim,
                basis,
                check: call(name, arguments),
            });
        }
        let expected = [(does, what), (other_does, other_what)]
            .into_iter()
            .find(|(does, what)| *does == "returns" && is_python(what))?
            .1;
        Some(Counterexample {
            claim: format!("{claim} with one patch, and {other_does} {other_what} with the other"),
            basis: "the two patches differ there",
            check: format!(
                "self.assertEqual({}, eval({}, vars(module)))",
                call(name, arguments),
                quoted(expected)
            ),
        })
    };
    DIFFERENCE.captures_iter(output).filter_map(finding).collect()
}

/// The inputs on which CrossHair's `output` says that the function breaks its contract.
fn breaches(output: &str, name: &str, source: &[u8]) -> Vec<Counterexample> {
    let finding = |found: regex::Captures| {
        let (_, [line, kind, arguments]) = found.extract();
        let basis = "the contract of the function";
        if kind != "false" {
            let claim = format!("{name}{arguments} raises {}", kind.trim_end_matches(':'));
            return Some(Counterexample { claim, basis, check: call(name, arguments) });
        }
        let line = text::decode(source.lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?)?);
        // Contracts that are decorators check themselves when the function is called.
        let Some((_, condition)) = line.split_once(':').filter(|(label, _)| label.trim().starts_with("post"))
        else {
            return Some(Counterexample {
                claim: format!("{name}{arguments} breaks its contract"),
                basis,
                check: call(name, arguments),
            });
        };
        let check = format!(
            "import inspect\nbind = inspect.signature(module.{name}).bind\n\
             given = eval({}, vars(module), {{\"bind\": bind}})\ngiven.apply_defaults()\n\
             result = module.{name}(*given.args, **given.kwargs)\n\
             names = {{**vars(module), **given.arguments, \"_\": result, \"__return__\": result}}\n\
             self.assertTrue(eval({}, names), result)",
            quoted(&format!("bind{arguments}")),
            quoted(condition.trim())
        );
        (!condition.contains("__old__")).then(|| Counterexample {
            claim: format!("{name}{arguments} breaks `{}`", condition.trim()),
            basis,
            check,
        })
    };
    BREACH.captures_iter(output).filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const COMPARED: &str = "Given: (xs=[1, 2]),\n  m.mean : returns 2\n  o.mean : returns 1\n\
        Given: (xs=[]),\n  m.mean : raises ZeroDivisionError()\n  o.mean : returns 0\n\
        Given: (xs=<Colour.RED: 1>),\n  m.mean : raises KeyError()\n  o.mean : returns 0\n\
        Given: (xs=[-1]),\n  m.mean : raises ValueError('negative')\n  o.mean : returns -1\n";

    #[test]
    fn beside_the_old_code_only_a_new_crash_is_a_finding() {
        let claims: Vec<_> =
            differences(COMPARED, "mean", false).into_iter().map(|each| each.claim).collect();
        assert_eq!(claims, ["mean(xs=[]) raises ZeroDivisionError()"]);
    }

    #[test]
    fn beside_a_rival_the_side_that_returns_is_expected() {
        let checks: Vec<_> = differences(COMPARED, "mean", true).into_iter().map(|each| each.check).collect();
        assert_eq!(checks.len(), 3);
        assert_eq!(
            checks[1],
            r#"self.assertEqual(eval("mean(xs=[])", vars(module)), eval("0", vars(module)))"#
        );
    }

    #[test]
    fn a_breach_names_its_input_and_its_condition() {
        let output = "/r/m.py:1: error: '(' was never closed (<string>, line 1)\n\
            /r/m.py:9: error: AssertionError:  when calling h(1, ')')\n\
            /r/m.py:2: error: false when calling h(0, (1, 2)) (which returns (2,))\n";
        let claims: Vec<_> =
            breaches(output, "h", b"\r\n    post: _ != a\r\n").into_iter().map(|each| each.claim).collect();
        assert_eq!(claims, ["h(1, ')') raises AssertionError", "h(0, (1, 2)) breaks `_ != a`"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn whatever_is_printed_stays_inside_a_string(arguments in "[^\r\n]{0,30}", line in "[0-9]{1,25}") {
            let output = format!("m.py:{line}: error: KeyError: 1 when calling f({arguments})\n");
            let [finding] = &breaches(&output, "f", b"")[..] else { panic!("{output}") };
            let literal = finding.check.strip_prefix("eval(").unwrap().strip_suffix(", vars(module))").unwrap();
            prop_assert_eq!(serde_json::from_str::<String>(literal).unwrap(), format!("f({arguments})"));
        }
    }
}
