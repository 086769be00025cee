//! rdebate as a coding agent's tool.

mod hook;
mod init;
mod mcp;
mod real_agents;

use test_support::world::World;

const CODE: &str = "def parse(pair):\n    key, _, value = pair.partition('=')\n    return key, value\n";
const TESTS: &str = "import unittest\nfrom pairs import parse\n\nclass Pairs(unittest.TestCase):\n    \
    def test_one(self):\n        self.assertEqual(parse('a=1'), ('a', '1'))\n";
/// It passes the tests, and throws for a text without exactly one `=`.
const THROWS: &str = "def parse(pair):\n    key, value = pair.split('=')\n    return key, value\n";
/// It fails the tests.
const SWAPS: &str = "def parse(pair):\n    key, _, value = pair.partition('=')\n    return value, key\n";

fn world() -> World {
    let mut world =
        World::new(&[("pairs.py", CODE), ("test_pairs.py", TESTS), (".gitignore", "__pycache__\n")]);
    world.set_env("RDEBATE_TEST", "python3 -m unittest");
    world.set_env("RDEBATE_SEARCH_TIME", "6");
    world
}
