//! Python, under unittest unless a test says otherwise.

use serde_json::json;

use super::{UNITTEST, changed, count, first, lines, review};

const PAIRS: &str = r#""""Settings."""
from __future__ import annotations


def parse(text):
    found = {}
    for pair in text.split("&"):
        key, _, value = pair.partition("=")
        found[key] = value
    return found


def unused():
    return 1
"#;
const SPLIT: (&str, &str) = ("key, _, value = pair.partition(\"=\")", "key, value = pair.split(\"=\")");

/// A test file whose one test has these lines.
fn test_of(imports: &str, body: &str) -> String {
    let body = body.replace('\n', "\n        ");
    format!(
        "import unittest\n{imports}\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
    )
}

fn pairs_test() -> String {
    test_of("from pairs import parse", "assert parse('one=1&two=2') == {'one': '1', 'two': '2'}")
}

#[test]
fn a_difference_is_shrunk_and_its_test_passes_once_the_change_is_undone() {
    let files = [("pairs.py", PAIRS), ("test_pairs.py", &pairs_test())];
    let world = changed(&files, "pairs.py", &[SPLIT, ("return 1", "return 2")]);
    let result = review(&world, UNITTEST, "changed");
    let found = first(&result, r#"^parse\(".{0,4}"\)  was \{.*\}  now throws ValueError"#);
    assert_eq!(json!([found["path"], found["line"], found["function"]]), json!(["pairs.py", 8, "parse"]));
    let compared = &result["comparisons"][0];
    assert_eq!(json!([compared["functions"], compared["unreached"]]), json!([["parse"], ["unused"]]));
    assert_eq!(world.git(&["status", "--porcelain"]).trim(), "M pairs.py");

    let rerun = ["rerun", "last", found["test"].as_str().unwrap()];
    assert_eq!(world.rdebate(&rerun).code, 1);
    world.write("pairs.py", PAIRS);
    assert_eq!(world.rdebate(&rerun).code, 0);
}

#[test]
fn a_check_that_is_gone_is_a_difference_and_a_misuse_that_now_works_is_none() {
    let check = "    if len(sides) > 2:\n        raise TypeError('too many sides')\n";
    let code = format!(
        "def area(sides):\n{check}    return sides[0] * sides[1]\n\ndef double(size):\n    return 2 * (size or None)\n"
    );
    let test = test_of("from shape import area, double", "assert area([2, 3]) == double(3)");
    let files = [("shape.py", &*code), ("test_shape.py", &test)];
    let result = review(&changed(&files, "shape.py", &[(check, ""), ("None", "0")]), UNITTEST, "changed");
    first(&result, r"^area\(.*\)  was throws TypeError: too many sides  now \d");
    assert_eq!(result["comparisons"][0]["functions"], json!(["area", "double"]));
    assert!(lines(&result).iter().all(|line| line.starts_with("area(")), "{:#?}", lines(&result));
}

#[test]
#[ignore = "needs pytest"]
fn real_runners_pytest_records_fixtures_and_parameters() {
    let test = "import pytest\nfrom pairs import parse\n\n@pytest.mark.parametrize('text', ['a=1', 'a=1&b=2'])\n\
                def test_it(text, tmp_path):\n    assert parse(text)['a'] == '1'\n";
    let world = changed(&[("pairs.py", PAIRS), ("tests/test_pairs.py", test)], "pairs.py", &[SPLIT]);
    let result = review(&world, "python3 -m pytest", "changed");
    first(&result, "^parse.*now throws ValueError");
    assert!(!result["attacks"][0]["patch"].as_str().unwrap().contains("unittest"));
}

#[test]
fn an_object_is_made_again_by_the_calls_that_made_it() {
    let code = "class Recent:\n    def __init__(self, size):\n        self.size, self._items = size, []\n\n    \
                def add(self, item):\n        self._items = [it for it in self._items if it != item] + [item]\n\n    \
                def items(self):\n        return self._items[-self.size:]\n";
    let body = "recent = Recent(2)\nrecent.add('a')\nrecent.add('b')\nassert recent.items() == ['a', 'b']";
    let files = [("recent.py", code), ("test_recent.py", &test_of("from recent import Recent", body))];
    let edit =
        ("self._items = [it for it in self._items if it != item] + [item]", "self._items.append(item)");
    let result = review(&changed(&files, "recent.py", &[edit]), UNITTEST, "changed");
    let repeats = r#"^recent = Recent\(\d+\); (recent.add\("[ab]"\); )+recent.items\(\)  was .*  now \[('a', 'a'|'b', 'b')\]"#;
    let repeats = regex::Regex::new(repeats).unwrap();
    assert!(lines(&result).iter().any(|line| repeats.is_match(line)), "{:#?}", lines(&result));
}

#[test]
fn operators_descriptors_late_names_and_named_tuples_are_recorded() {
    let code = r#"class Store:
    def __init__(self):
        self.items = {}

    def __setitem__(self, key, value, write=dict.__setitem__):
        write(self.items, key, value + 0)

    def __radd__(self, other):
        return other + 0

    def __iadd__(self, other):
        return other + 0


class Doubled:
    def __get__(self, holder, owner=None):
        return holder.size * 2 + 0


class Box:
    size, double = 2, Doubled()


class Lazy:
    def __init__(self, make):
        self._later = make

    def force(self):
        return self._later() + 0


def area(shape):
    return shape.width * shape.height + 0
"#;
    let body = "Store()['a'] = 1\n1 + Store()\nstore = Store()\nstore += 1\nBox().double\nlazy = Lazy(lambda: size)\nsize = 3\nlazy.force()\n\
                area(collections.namedtuple('Shape', 'width height')(2, 3))";
    let test = test_of("import collections\nfrom shapes import *", body);
    let world = changed(&[("shapes.py", code), ("test_shapes.py", &test)], "shapes.py", &[("+ 0", "+ 1")]);
    let result = review(&world, UNITTEST, "changed");
    let reached = json!([
        "Doubled.__get__",
        "Lazy.force",
        "Store.__iadd__",
        "Store.__radd__",
        "Store.__setitem__",
        "area"
    ]);
    assert_eq!((&result["comparisons"][0]["functions"], count(&result, "unrecordable")), (&reached, 0));
}

#[test]
fn a_class_that_a_test_derives_from_one_of_the_project_is_made_again() {
    // `register` is given the class before the module has a name for it.
    let code = "def register(kind):\n    return kind if kind.__name__ else object\n\n\
                class Base:\n    def __init_subclass__(cls):\n        register(cls)\n\n\
                class Counter(Base):\n    def count(self):\n        return self.start() + 0\n";
    let body =
        "self.kind = Counter\nclass Own(self.kind):\n    def start(self):\n        return 3\nOwn().count()";
    let files = [("counter.py", code), ("test_counter.py", &test_of("from counter import Counter", body))];
    let result = review(&changed(&files, "counter.py", &[("+ 0", "+ 1")]), UNITTEST, "changed");
    assert_eq!(first(&result, r"^class Own\(Counter\).*count\(\)  was ")["function"], "Counter.count");
}

#[test]
fn a_changed_constant_counts_in_the_functions_that_use_it() {
    let limits = "KIB = 1024\nLARGE = 4 * KIB\n";
    let code = "from limits import LARGE\n\ndef share(size):\n    return size * 100 // LARGE\n";
    let test = test_of("from sizes import share", "assert share(0) == 0");
    let files = [("limits.py", limits), ("sizes.py", code), ("test_sizes.py", &test)];
    let result = review(&changed(&files, "limits.py", &[("1024", "1000")]), UNITTEST, "changed");
    assert_eq!(first(&result, r"^share\(-?\d+\)")["path"], "sizes.py");
}

#[test]
fn a_call_that_now_hangs_is_a_difference_whose_test_ends() {
    let code = "def halvings(n):\n    count = 0\n    while n > 0:\n        n //= 2\n        count += 1\n    return count\n";
    let files = [
        ("bits.py", code),
        ("test_bits.py", &test_of("from bits import halvings", "assert halvings(8) == 4")),
    ];
    let result = review(&changed(&files, "bits.py", &[("n > 0", "n != 0")]), UNITTEST, "changed");
    first(&result, r"^halvings\(-\d+\)  was 0  now does not return");
    assert!(count(&result, "hung") > 0);
}

#[test]
fn a_loop_a_value_that_cannot_be_written_and_a_clock_cost_only_themselves() {
    let code = format!(
        "{PAIRS}\n\ndef stamp(text):\n    import time\n    return [parse(text), time.time_ns()]\n\n\ndef size(items):\n    return len(list(items))\n"
    );
    let body = "for n in range(30000): parse(f'a={n}')\nstamp('a=1')\nassert size(n for n in 'ab') == 2";
    let files = [("pairs.py", &*code), ("test_pairs.py", &test_of("from pairs import *", body))];
    let result = review(&changed(&files, "pairs.py", &[SPLIT]), UNITTEST, "changed");
    first(&result, "^parse.*now throws ValueError");
    for name in ["dropped_calls", "unrecordable", "unstable"] {
        assert!(count(&result, name) > 0, "{name}");
    }
    assert!(lines(&result).iter().all(|line| line.contains("now throws")), "{:#?}", lines(&result));
}

#[test]
fn a_varied_call_writes_no_file_even_with_no_sandbox() {
    let code = "def save(path, text):\n    with open(path, 'w') as file:\n        file.write(text)\n";
    let mut world = changed(&[("notes.py", code)], "notes.py", &[]).unconfined();
    let folder = world.dir.join("notes");
    std::fs::create_dir(&folder).unwrap();
    let body = format!("save('{}/first', 'words')", folder.display());
    world.write("test_notes.py", test_of("from notes import save", &body));
    world.commit();
    world.write("notes.py", code.replace("file.write(text)", "print(text, end='', file=file)"));
    world.set_env("RDEBATE_SEARCH_TIME", "2");
    let run = world.rdebate(&["review", "--json", "--test", UNITTEST]);
    let result = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((count(&result, "recorded_calls"), count(&result, "inputs_tried")), (1, 0));
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn no_secret_is_recorded_and_so_none_is_varied() {
    let body = "parse('a=1')\nparse('key=' + os.environ.get('SERVICE_TOKEN', ''))\n\
                if os.path.exists('.env'): parse(open('.env').read().strip())";
    let test = test_of("import os\nfrom pairs import parse", body);
    let files = [("pairs.py", PAIRS), ("test_pairs.py", &test), (".gitignore", ".env\n")];
    // Only an input that has a secret in it would differ.
    let edit =
        ("found[key] = value", "found[key] = value.replace('zq' + 'x', '') if len(value) > 18 else value");
    let world = changed(&files, "pairs.py", &[edit]);
    world.write(".env", "API_KEY=fzqxw81HdkeU72mXpL04Ba\n");
    let result = review(&world, &format!("SERVICE_TOKEN=gzqxv93JslwT61nYoK25Cb {UNITTEST}"), "clean");
    assert_eq!((count(&result, "recorded_calls"), count(&result, "unstable")), (2, 0));
}
