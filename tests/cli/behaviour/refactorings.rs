//! Rewrites that keep behaviour, of which none may show a difference.

use test_support::world::World;

use super::javascript::link_dependencies;
use super::{UNITTEST, count};

#[track_caller]
fn assert_same(mut world: World, command: &str, path: &str, new: &str) {
    world.write(path, new);
    world.set_env("RDEBATE_SEARCH_TIME", "8");
    let result = world.rdebate(&["review", "--refactor", "--json", "--test", command]).ends("clean");
    assert!(count(&result, "inputs_tried") > 100, "{}", result["comparisons"]);
    assert_ne!(result["comparisons"][0]["functions"], serde_json::json!([]));
}

#[track_caller]
fn python(old: &str, new: &str, checks: &str) {
    let test = format!(
        "import unittest\nfrom code_ import *\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        {checks}\n"
    );
    assert_same(World::new(&[("code_.py", old), ("test_code.py", &test)]), UNITTEST, "code_.py", new);
}

#[track_caller]
fn javascript(old: &str, new: &str, checks: &str) {
    let test =
        format!("const {{ deepEqual }} = require('assert');\nconst lib = require('../lib.js');\n{checks}\n");
    assert_same(World::new(&[("lib.js", old), ("test/lib.js", &test)]), "node --test", "lib.js", new);
}

#[test]
fn a_loop_becomes_a_comprehension() {
    python(
        "def long_words(text, least=3):\n    found = []\n    for word in text.split():\n        if len(word) >= least:\n            found.append(word.lower())\n    return found\n",
        "def long_words(text, least=3):\n    return [word.lower() for word in text.split() if not len(word) < least]\n",
        "assert long_words('To be or NOT') == ['not']",
    );
}

#[test]
fn a_helper_is_extracted_and_a_message_is_reworded() {
    python(
        "def port(text):\n    host, number = text.rsplit(':', 1)\n    if not 0 < int(number) < 65536:\n        raise ValueError('bad port')\n    return host, int(number)\n",
        "def _checked(number):\n    if number in range(1, 65536):\n        return number\n    raise ValueError(f'{number} is no port')\n\ndef port(text):\n    host, number = text.rsplit(':', 1)\n    return host, _checked(int(number))\n",
        "assert port('example:80') == ('example', 80)",
    );
}

#[test]
fn a_class_keeps_its_state_another_way() {
    python(
        "class Stack:\n    def __init__(self):\n        self._items = []\n    def push(self, item):\n        self._items.append(item)\n    def pop(self):\n        return self._items.pop()\n    def __len__(self):\n        return len(self._items)\n",
        "from collections import deque\n\nclass Stack:\n    def __init__(self):\n        self._top_first = deque()\n    def push(self, item):\n        self._top_first.appendleft(item)\n    def pop(self):\n        return self._top_first.popleft()\n    def __len__(self):\n        return len(self._top_first)\n",
        "stack = Stack(); stack.push(1); stack.push('b'); assert stack.pop() == 'b'; assert len(stack) == 1",
    );
}

#[test]
fn branches_become_a_table_and_a_set_has_no_order() {
    python(
        "def grades(scores):\n    found = set()\n    for score in scores:\n        if score >= 90:\n            found.add('A')\n        elif score >= 60:\n            found.add('B')\n        else:\n            found.add('C')\n    return found\n",
        "import bisect\n\nSTEPS = [60, 90]\n\ndef grades(scores):\n    return {'CBA'[bisect.bisect(STEPS, score)] for score in reversed(scores)}\n",
        "assert grades([95, 70, 10]) == {'A', 'B', 'C'}",
    );
}

#[test]
fn a_generator_becomes_an_expression_beside_a_random_id() {
    python(
        "import uuid\n\ndef evens(limit):\n    for n in range(limit):\n        if n % 2 == 0:\n            yield n\n\ndef order(name):\n    return {'id': uuid.uuid4().hex, 'name': name}\n",
        "from uuid import uuid4\n\ndef evens(limit):\n    return (n for n in range(0, limit, 2))\n\ndef order(name):\n    return dict(name=name, id=uuid4().hex)\n",
        "assert list(evens(5)) == [0, 2, 4]; assert order('tea')['name'] == 'tea'",
    );
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_a_loop_becomes_a_chain() {
    javascript(
        "exports.total = function (rows) {\n  var sum = 0;\n  for (var i = 0; i < rows.length; i++) {\n    if (rows[i].paid) sum += rows[i].cents;\n  }\n  return sum;\n};\n",
        "exports.total = (rows) => rows.filter((row) => row.paid).reduce((sum, { cents }) => sum + cents, 0);\n",
        "deepEqual(lib.total([{ paid: true, cents: 5 }, { paid: false, cents: 7 }]), 5);",
    );
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_a_prototype_becomes_a_class() {
    javascript(
        "function Queue(limit) {\n  this._limit = limit;\n  this._items = [];\n}\nQueue.prototype.add = function (item) {\n  if (this._items.length >= this._limit) throw new RangeError('full');\n  return this._items.push(item);\n};\nQueue.prototype.take = function () {\n  return this._items.shift();\n};\nmodule.exports = { Queue: Queue };\n",
        "class Queue {\n  #items = [];\n  #limit;\n  constructor(limit) {\n    this.#limit = limit;\n  }\n  add(item) {\n    if (this.#items.length >= this.#limit) throw new RangeError('the queue is full');\n    return this.#items.push(item);\n  }\n  take() {\n    return this.#items.shift();\n  }\n}\nmodule.exports = { Queue };\n",
        "const queue = new lib.Queue(2); queue.add('a'); queue.add('b'); deepEqual(queue.take(), 'a');",
    );
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_promises_become_await() {
    javascript(
        "exports.sizes = function (names) {\n  return Promise.resolve(names).then(function (all) {\n    return all.map(function (name) { return { name: name, size: name.length }; });\n  });\n};\n",
        "exports.sizes = async (names) => {\n  const all = await names;\n  return all.map((name) => ({ size: name.length, name }));\n};\n",
        "lib.sizes(['ab', 'c']).then((sizes) => deepEqual(sizes[1], { name: 'c', size: 1 }));",
    );
}

#[test]
#[ignore = "needs Node.js"]
fn real_runners_a_scan_becomes_a_pattern() {
    javascript(
        "exports.escape = function (text) {\n  let out = '';\n  for (const c of text) {\n    switch (c) {\n      case '<': out += '&lt;'; break;\n      case '&': out += '&amp;'; break;\n      default: out += c;\n    }\n  }\n  return out;\n};\n",
        "const ENTITIES = { '<': '&lt;', '&': '&amp;' };\nexports.escape = (text) => text.replace(/[<&]/g, (c) => ENTITIES[c]);\n",
        "deepEqual(lib.escape('a < b & c'), 'a &lt; b &amp; c');",
    );
}

#[test]
#[ignore = "needs vitest"]
fn real_runners_typescript_gets_early_returns_and_a_new_module() {
    let old = "export interface Range { low: number; high: number }\nexport function clamp(n: number, range: Range): number {\n  let result = n;\n  if (n < range.low) {\n    result = range.low;\n  } else if (n > range.high) {\n    result = range.high;\n  }\n  return result;\n}\n";
    let new = "import { isBelow } from './order';\nexport interface Range { low: number; high: number }\nexport function clamp(n: number, { low, high }: Range): number {\n  if (isBelow(n, low)) return low;\n  return isBelow(high, n) ? high : n;\n}\n";
    let test = "import { expect, test } from 'vitest';\nimport { clamp, Range } from './clamp';\nconst range: Range = { low: 1, high: 5 };\ntest('clamp', () => expect(clamp(9, range)).toBe(5));\n";
    let files = [
        ("clamp.ts", old),
        ("clamp.test.ts", test),
        ("package.json", "{}"),
        (".gitignore", "node_modules\n"),
    ];
    let world = World::new(&files);
    link_dependencies(&world);
    world.write("order.ts", "export const isBelow = (a: number, b: number): boolean => a < b;\n");
    assert_same(world, "vitest run", "clamp.ts", new);
}
