//! PHPUnit, read from its JUnit report. Its TeamCity log names the test that ended the process.

use std::collections::BTreeSet;
use std::path::PathBuf;

use futures_util::future::BoxFuture;
use roxmltree::Node;

use crate::problem::Result;
use crate::record::Files;
use crate::runner::addition::Addition;
use crate::runner::canary::Canary;
use crate::runner::command_line::CommandLine;
use crate::runner::interface::{Footprint, ManifestKeys, Runner};
use crate::runner::job::{RESTARTS, Ran, TestJob, TestTarget, Unread};
use crate::runner::project_folder::ProjectFolder;
use crate::runner::results::{Ending, Exit, TestState};
use crate::runner::tally::{NEVER_ENDED, ReportState, Tally};
use crate::runner::words::quote;
use crate::runner::{junit, paths};
use crate::text::{self, pattern};

const SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];
/// The ending of a copy of the settings, which has to be beside them.
const COPY: &str = ".rdebate";
const SETTINGS_OPTIONS: [&str; 2] = ["-c", "--configuration"];
const SWITCHES: &str = "-v --verbose --debug --colors --testdox --teamcity --stderr --process-isolation \
    --strict-coverage --strict-global-state --disallow-test-output --enforce-time-limit --globals-backup \
    --dont-report-useless-tests --do-not-cache-result --cache-result --coverage-text --fail-on-warning \
    --fail-on-risky --fail-on-skipped --fail-on-incomplete --fail-on-deprecation --fail-on-notice --reverse-list \
    --random-order --reverse-order --display-warnings --display-deprecations --display-notices --display-errors \
    --display-skipped --display-incomplete --display-all-issues";
const FILTERS: [&str; 6] =
    ["--filter", "--group", "--exclude-group", "--exclude-filter", "--covers", "--uses"];
/// The errors by which PHPUnit 9 reports a risky test, which passes all the same.
const RISKS: [&str; 5] = [
    "RiskyTestError",
    "OutputError",
    "UnintentionallyCoveredCodeError",
    "CoveredCodeNotExecutedException",
    "MissingCoversAnnotationException",
];

pub struct Phpunit;

impl Runner for Phpunit {
    fn name(&self) -> Option<&'static str> {
        Some("PHPUnit")
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["php"]
    }

    fn starts(&self) -> &'static [&'static str] {
        &["phpunit", "phpunit.phar", "simple-phpunit"]
    }

    fn detect(&self, project: &ProjectFolder<'_>) -> Option<String> {
        let is_pest = project.has("vendor/bin/pest");
        (SETTINGS.iter().any(|name| project.has(name)))
            .then(|| if is_pest { "vendor/bin/pest".into() } else { program(project) })
    }

    fn detect_loose_tests(&self, project: &ProjectFolder<'_>) -> Option<String> {
        Some(format!("{} {}", program(project), project.folder_holding("Test.php")?))
    }

    fn stand_in(&self, files: &dyn Files, folder: &str) -> Option<&'static str> {
        let has_settings = SETTINGS.iter().any(|name| paths::exists(files, &paths::join(folder, name)));
        has_settings.then_some("\"$(ls vendor/bin/phpunit 2>/dev/null || echo phpunit)\"")
    }

    fn run<'a>(
        &self,
        job: &'a mut TestJob<'_>,
        command: CommandLine,
        target: TestTarget<'a>,
    ) -> BoxFuture<'a, Result<Ran>> {
        Box::pin(run(job, command, target))
    }

    fn sees_exits(&self) -> bool {
        true
    }

    fn filter_options(&self) -> &'static [&'static str] {
        &FILTERS
    }

    fn canary(&self, canary: &Canary<'_>) -> Option<String> {
        let (class, status) = (paths::stem(canary.path), canary.status());
        Some(match canary.has_runner {
            true => format!(
                "<?php\nclass {class} extends \\PHPUnit\\Framework\\TestCase {{\n    \
                 public function testCanary(): void {{ $this->assertSame(0, {status}); }}\n}}\n"
            ),
            false => format!("<?php\nexit({status});\n"),
        })
    }

    fn attack_files<'a>(&self, tests: &'a [Addition], _all: &'a [Addition]) -> Option<&'a [Addition]> {
        tests.iter().any(|file| test_class(file).is_some()).then_some(tests)
    }

    fn keys_in(&self, manifest: &str) -> Option<ManifestKeys> {
        (manifest == "composer.json").then_some(ManifestKeys::PackageJson("autoload-dev"))
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            settings_files: "phpunit.xml phpunit.xml.dist phpunit.dist.xml",
            programs: "phpunit",
            variables: "PHPUNIT_COMPOSER_INSTALL __PHPUNIT_PHAR__",
            hooks: r"\bfunction\x20(?:setUp|tearDown)",
            ..Footprint::default()
        }
    }
}

fn program(project: &ProjectFolder<'_>) -> String {
    project.above("vendor/bin/phpunit").unwrap_or("phpunit".into())
}

/// The name of the class that holds a file's tests.
fn test_class(file: &Addition) -> Option<String> {
    let class = pattern(r"(?m)^(?:<\?php)?\s*(?:final\s+)?class\s+(\w+)\s+extends\s+[\w\\]*Test\w*");
    Some(class.captures_iter(&file.text).last()?[1].to_owned())
}

/// No option takes back a `stopOnFailure` in the settings, so a copy without it is used.
async fn run(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    let names = match command.values(&SETTINGS_OPTIONS).pop() {
        Some(name) => vec![name],
        None if command.has(&["--no-configuration"]) => return run_to_end(job, command, target).await,
        None => SETTINGS.map(String::from).into(),
    };
    let folder = PathBuf::from(job.in_tree(&command.folder));
    let in_tree = |name: &str| quote(&folder.join(name).to_string_lossy());
    let paths: Vec<_> = names.iter().map(|name| in_tree(name)).collect();
    let copy_name = format!("{}{COPY}", names[0]);
    let copy = in_tree(&copy_name);
    let write_copy = format!(
        r#"for file in {}; do [ -f "$file" ] && break; done
           grep -qs 'stopOn[A-Za-z]*=.true' "$file" && sed -E 's/(stopOn[A-Za-z]*=.)true/\1false/g' "$file" >{copy}"#,
        paths.join(" ")
    );
    if job.run(write_copy, &mut Unread).await?.exit != Exit::Code(0) {
        return run_to_end(job, command, target).await;
    }
    command.take(&SETTINGS_OPTIONS);
    command.add_first(["-c", &copy_name]);
    let ran = run_to_end(job, command, target).await?;
    job.run(format!("rm {copy}"), &mut Unread).await?;
    Ok(ran)
}

async fn run_to_end(job: &mut TestJob<'_>, mut command: CommandLine, target: TestTarget<'_>) -> Result<Ran> {
    command.args.retain(|arg| !arg.text.starts_with("--stop-on-"));
    command.take(&["--log-junit", "--log-teamcity"]);
    command.remove(&["--cache-result"]).add_first([
        "--do-not-cache-result",
        "--log-junit",
        &job.in_scratch("phpunit.xml"),
        "--log-teamcity",
        &job.in_scratch("phpunit.log"),
    ]);
    let files = match target {
        TestTarget::All => return run_past_crashes(job, command, BTreeSet::new(), &[]).await,
        TestTarget::Tests(names) => {
            command.take(&["--filter"]);
            return run_past_crashes(job, command, names.iter().map(|name| filter_for(name)).collect(), &[])
                .await;
        }
        TestTarget::Attack(files) => files,
    };
    command.take(&FILTERS);
    command.take(&["--testsuite", "--exclude-testsuite"]);
    command.take_operands(SWITCHES);
    let mut all: Option<Ran> = None;
    // Before version 10, a command takes only one path.
    for (file, class) in files.iter().filter_map(|file| Some((file, test_class(file)?))) {
        let (path, stem) = (job.in_tree(&file.path), paths::stem(&file.path));
        let mut methods = BTreeSet::new();
        if !file.is_new {
            let added = file.functions(&pattern(r"\bfunction (\w+)\("));
            methods.extend(added.iter().map(|method| format!(r".*::{method}\b")));
        } else if class != stem {
            // PHPUnit finds a class by the name of its file.
            let renamed = pattern(&format!(r"\b{class}\b")).replace_all(&file.text, regex::NoExpand(stem));
            let source = job.provide("attack.php", &renamed);
            job.run(format!("cat {} >{}", quote(&source), quote(&path)), &mut Unread).await?;
        }
        let mut command = command.clone();
        command.add([path]);
        let ran = run_past_crashes(job, command, methods, files).await?;
        match &mut all {
            Some(all) => all.absorb(ran),
            None => all = Some(ran),
        }
    }
    Ok(all.unwrap_or_else(Ran::nothing))
}

/// A pattern for `--filter` that picks a test, with all its data sets, or a whole class.
fn filter_for(name: &str) -> String {
    let words = |text: &str| text.split(' ').next().unwrap_or_default().replace(['\\', '/'], ".");
    match name.split_once("::") {
        Some((class, method)) => format!(r"{}::{}\b", words(class), words(method)),
        None => format!("{}::", words(name)),
    }
}

/// Runs the `chosen` tests, or all, and again for as long as a new test ends the process.
async fn run_past_crashes(
    job: &mut TestJob<'_>,
    mut command: CommandLine,
    chosen: BTreeSet<String>,
    attack: &[Addition],
) -> Result<Ran> {
    let chosen = Vec::from_iter(chosen).join("|");
    let may_restart = !command.has(&["--filter"]);
    let usual = command.clone();
    command.add_first((!chosen.is_empty()).then(|| format!("--filter=/^(?:{chosen})/")));
    let (mut ran, mut fatal) = once(job, &command, attack).await?;
    let mut excluded = Vec::new();
    while let Some(test) = fatal.as_deref().map(filter_for).filter(|test| !excluded.contains(test))
        && may_restart
        && excluded.len() < RESTARTS
        && !ran.was_stopped()
    {
        excluded.push(test);
        let rest = format!("--filter=/^(?!{})(?:{chosen})/", excluded.join("|"));
        let later;
        (later, fatal) = once(job, usual.clone().add_first([rest]), attack).await?;
        ran.absorb(later);
    }
    Ok(ran)
}

/// Also returns the test that ended the process.
async fn once(
    job: &mut TestJob<'_>,
    command: &CommandLine,
    attack: &[Addition],
) -> Result<(Ran, Option<String>)> {
    let mut ran = job.run(command.script(), &mut Unread).await?;
    junit::read_with(&mut ran, |case, tally| add_case(case, tally, attack));
    if !ran.has_no_report() {
        return Ok((ran, None));
    }
    let log = ran.reports.iter().find(|(path, _)| path.ends_with("phpunit.log"));
    let fatal = log.and_then(|(_, log)| unfinished(&text::decode(log)));
    if let Some(test) = &fatal {
        ran.tally.set(test, TestState::Failed, NEVER_ENDED);
        ran.tally.saw(ReportState::Cut);
    } else if ran.exit == Exit::Code(255) || ran.exit == Exit::Code(1) && log.is_none() {
        // PHP itself gave up before any test, or PHPUnit could not load the bootstrap.
        ran.obstacle.get_or_insert(Ending::BuildError);
    }
    Ok((ran, fatal))
}

/// A test is named `Namespace\Class::method`, with its data set after that.
fn add_case(case: Node, tally: &mut Tally, attack: &[Addition]) {
    let is_risk =
        |fault: &Node| fault.attribute("type").is_some_and(|it| RISKS.iter().any(|risk| it.ends_with(risk)));
    let fault = junit::fault(case).filter(|fault| !is_risk(fault));
    let message = fault.map(junit::account).unwrap_or_default();
    let Some(class) = case.attribute("class") else {
        // It stands for a class with no tests, or for a test whose data could not be made.
        let suite = case.parent_element().and_then(|suite| suite.attribute("name"));
        if let Some(suite) = suite.filter(|_| fault.is_some()) {
            tally.set(suite, TestState::Unloadable, &message);
        }
        return;
    };
    let state = match fault {
        Some(_) if lacks_a_name(&message, class, attack) => TestState::Unloadable,
        Some(_) => TestState::Failed,
        None if junit::is_skipped(case) => TestState::Skipped,
        None => TestState::Passed,
    };
    tally.add(&format!("{class}::{}", case.attribute("name").unwrap_or_default()), state, &message);
}

/// Whether an attack itself uses a class, a function or a helper of its own `class` that is not there.
fn lacks_a_name(message: &str, class: &str, attack: &[Addition]) -> bool {
    let error = format!(
        r"(?m)^Error: (?:Class .* not found|Undefined constant|Call to undefined (?:function|method {}::)).*\n\n(.*):\d+$",
        regex::escape(class)
    );
    !attack.is_empty()
        && pattern(&error)
            .captures(message)
            .is_some_and(|at| attack.iter().any(|file| at[1].ends_with(&file.path)))
}

/// The last test that started, unless it ended.
fn unfinished(log: &str) -> Option<String> {
    let (_, last) = log.rsplit_once("##teamcity[testStarted ")?;
    let place = pattern(r"locationHint='php_qn://.*?::\\((?:[^'|]|\|.)*)'").captures(last)?;
    (!last.contains("##teamcity[testFinished "))
        .then(|| pattern(r"\|(.)").replace_all(&place[1], "$1").into())
}
