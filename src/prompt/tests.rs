//! The wording of refusals and look-ups.

use std::collections::BTreeSet;

use super::{Look, Templates, look_up};
use crate::patch::{InconclusiveTest, NotATest, Refusal};
use crate::record::{AttackState, Reserved, TestFiles};
use crate::text::pattern;

fn inconclusive(state: AttackState) -> InconclusiveTest {
    InconclusiveTest {
        paths: vec!["<path>".into()],
        state,
        reason: Some("<reason>".into()),
        error: Some("<error>".into()),
    }
}

#[rustfmt::skip]
fn samples() -> Vec<Refusal> {
    use Refusal::*;
    vec![
        NoEdit,
        NoChange,
        NoCode,
        NoAttack,
        NoRuling,
        NoRulings,
        NoChoice,
        NoWords,
        NoPlan,
        Repeated("<subject>".into()),
        Vetoed("<subject>".into()),
        OwnCopy("<subject>".into()),
        BadFunction("<subject>".into()),
        BadPlace("<subject>".into()),
        Cycle("<subject>".into()),
        NoFunction("<subject>".into()),
        InconclusiveTests { attacks: vec![inconclusive(AttackState::Unrelated), inconclusive(AttackState::Standing)] },
        ReplyTooLarge { mib: 2 },
        TooManyEdits { limit: 2 },
        UnclosedFence,
        ReplaceWithoutSearch,
        SearchWithoutReplace,
        NotOneDivider,
        EnvelopeWithoutFile { line: "<line>".into() },
        UnclosedEnvelope,
        AddedLineWithoutPlus { line: "<line>".into() },
        MalformedToolCall,
        UnknownTool { name: "<name>".into() },
        UnknownLookUp { line: "<line>".into() },
        NoPath,
        EmptyBlock { path: "<path>".into() },
        BlockTooShort { path: "<path>".into(), block_lines: 2, file_lines: 9 },
        NoTestInBlocks { path: "<path>".into() },
        FunctionInTwoFiles { first: "<first>".into(), second: "<second>".into(), name: "<name>".into() },
        NoFunctionInBlocks,
        TooManyItems { path: "<path>".into(), limit: 2 },
        PlaceChangedTwice { path: "<path>".into() },
        AmbiguousItem { path: "<path>".into(), name: "<name>".into(), first_line: 2, second_line: 9 },
        StrayStatement { path: "<path>".into(), line: "<line>".into() },
        AmbiguousHeading { path: "<path>".into(), name: "<name>".into() },
        CodeLeftOut { path: "<path>".into(), comment: "<comment>".into() },
        CommentInPlaceOfCode { path: "<path>".into(), comment: "<comment>".into(), count: 2, first_line: "<first_line>".into() },
        NotOnlyTests { path: "<path>".into(), why: NotATest::RunnerSetting },
        NoTestAdded,
        DiffTooLarge { mib: 2 },
        EmptyDiff,
        ColouredDiff,
        NotADiff,
        HunkWithoutFile,
        DiffWithoutHunk { path: "<path>".into() },
        IncompleteDeletion { path: "<path>".into() },
        FileWouldBeTooLarge { path: "<path>".into(), mib: 2 },
        DiffOmitsFiles { line: "<line>".into() },
        CombinedDiff,
        BinaryDiff { path: Some("<path>".into()) },
        LinkOrSubmodule,
        PathNotUtf8 { path: "<path>".into() },
        UnfinishedHunk,
        AbsolutePath { path: "<path>".into() },
        PathLeavesRepo { path: "<path>".into() },
        PathInGitFolder { path: "<path>".into() },
        InvalidPath { path: "<path>".into() },
        PathThroughFile { path: "<path>".into(), file: "<file>".into(), is_link: true },
        CannotEdit { path: "<path>".into(), reason: Reserved::Ignored },
        CannotCreate { path: "<path>".into(), reason: Reserved::Taken("<file>".into()) },
        UnknownPath { path: "<path>".into(), namesakes: vec!["<a>".into(), "<b>".into()] },
        NoSuchFile { path: "<path>".into() },
        FileIsLink { path: "<path>".into() },
        FileTooLarge { path: "<path>".into(), mib: 2 },
        FileExists { path: "<path>".into() },
        PathIsFolder { path: "<path>".into() },
        SearchTooCostly { path: "<path>".into() },
        EditsChangeNothing,
        WideEncoding { path: "<path>".into() },
        EditsOverlap { path: "<path>".into(), line: 2 },
        UnreadableBytesChanged { path: "<path>".into(), line: 2 },
        HunkWithoutContext { path: "<path>".into() },
        Misindented { path: "<path>".into(), line: 2, listing: "<listing>".into() },
        AmbiguousMatch { path: "<path>".into(), lines: vec![2, 9] },
        NoMatch { path: "<path>".into(), first_line: "<first_line>".into(), listing: "<listing>".into(), lookalikes: vec!["<a>".into(), "<b>".into()] },
        NotOnlyTests { path: "<path>".into(), why: NotATest::Misplaced },
        NotOnlyTests { path: "<path>".into(), why: NotATest::ChangesCode },
        NotOnlyTests { path: "<path>".into(), why: NotATest::ChangesUsersTests },
        CannotCreate { path: "<path>".into(), reason: Reserved::BehindLink },
        CannotCreate { path: "<path>".into(), reason: Reserved::Folder },
        BinaryDiff { path: None },
        UnknownPath { path: "<path>".into(), namesakes: vec![] },
        PathThroughFile { path: "<path>".into(), file: "<file>".into(), is_link: false },
        NoMatch { path: "<path>".into(), first_line: "a".into(), listing: "    1 | ".into(), lookalikes: vec![] },
    ]
}

fn variant(refusal: &Refusal) -> String {
    format!("{refusal:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

#[test]
fn every_refusal_has_its_words() {
    let (declaration, _) = include_str!("../patch/refusal.rs").split_once("\n}").unwrap();
    let declared: BTreeSet<String> =
        pattern(r"(?m)^    ([A-Z]\w+)").captures_iter(declaration).map(|found| found[1].into()).collect();
    assert_eq!(samples().iter().map(variant).collect::<BTreeSet<_>>(), declared);

    let templates = Templates::built_in();
    let mut all = String::new();
    for refusal in samples() {
        let words = templates.explain(&refusal);
        assert!(!words.is_empty() && !words.contains("template is wrong"), "{refusal:?}: {words}");
        all += &format!("{}: {words}¶\n", variant(&refusal));
    }
    insta::assert_snapshot!(all);
}

#[test]
fn a_users_own_refusal_template_needs_only_the_kinds_that_it_always_had() {
    let config = tempfile::tempdir().unwrap();
    std::fs::create_dir(config.path().join("prompts")).unwrap();
    std::fs::write(config.path().join("prompts/refusal.md"), "{{ kind }}/{{ subject }}\r\n").unwrap();
    let templates = Templates::load(config.path()).unwrap();
    assert_eq!(templates.explain(&Refusal::NoEdit), "no_edit/");
    assert_eq!(templates.explain(&Refusal::OwnCopy("f".into())), "own_copy/f");
    assert_eq!(templates.explain(&Refusal::NoPlan), format!("no_plan/{}", crate::limits::PLANNED_FUNCTIONS));
    assert_eq!(templates.explain(&Refusal::EmptyDiff), "The diff is empty.");
}

#[test]
fn every_outcome_of_a_look_up_has_its_words() {
    let huge = "x".repeat(crate::limits::PARSED_FILE_BYTES + 1);
    let files =
        TestFiles::new(&[("src/a.py", "def f():\n    g()\n"), ("blob", "\0"), ("huge", &huge), (".env", "")]);
    let read = |path: &str| Look::Read { path: path.into(), lines: None };
    let looks = [
        read("src/a.py"),
        Look::Read { path: "src/a.py".into(), lines: Some(7..=8) },
        read("a.py"),
        read("b.py"),
        read("blob"),
        read("huge"),
        read(".env"),
        Look::Search("g".into()),
        Look::Search("z".into()),
        Look::Symbol("f".into()),
        Look::Symbol("g".into()),
        Look::Symbol("z".into()),
        Look::Symbol("()".into()),
        Look::Run("ls".into()),
        Look::Diff("b.py".into()),
        Look::Both { language: String::new(), code: "ls".into() },
    ];
    let templates = Templates::built_in();
    let outcomes = looks.map(|look| format!("{look}: {:?}", look_up(&look, &files, &templates)));
    insta::assert_snapshot!(outcomes.join("\n"));
}
