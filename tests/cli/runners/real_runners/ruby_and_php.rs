//! Projects whose tests load the code only through the runner's own settings.

use super::{C_LIKE, Case};

const RUBY_CODE: (&str, &str) = ("lib/grid.rb", "module Grid\n  def self.rows(n)\n    n / 10\n  end\nend\n");
const RSPEC: Case = Case {
    files: &[
        RUBY_CODE,
        (".rspec", "--require spec_helper\n"),
        ("spec/spec_helper.rb", "require 'grid'\n"),
        (
            "spec/grid_spec.rb",
            "RSpec.describe Grid do\n  it('rest') { expect(Grid.rows(25)).to eq 3 }\n  \
             it('none') { expect(Grid.rows(0)).to eq 0 }\nend\n",
        ),
    ],
    command: "rspec",
    names: ["spec/grid_spec.rb::Grid > rest", "spec/grid_spec.rb::Grid > none"],
    fault: ("lib/grid.rb", "n / 10"),
    patches: C_LIKE,
    attack: (
        "spec/full_spec.rb",
        "RSpec.describe Grid do\n  it('full') { expect(Grid.rows(20)).to eq 2 }\nend\n",
    ),
};

#[test]
#[ignore = "needs RSpec"]
fn rspec() {
    RSPEC.check();
}

const RAKEFILE: (&str, &str) = (
    "Rakefile",
    "require 'rake/testtask'\nRake::TestTask.new { |t| t.libs << 'test'; t.pattern = 'test/*_test.rb' }\n",
);

fn ruby_class(name: &str, parent: &str, tests: &[(&str, u32, u32)]) -> String {
    let test = |(name, n, want): &(&str, u32, u32)| {
        format!("  def test_{name}\n    assert_equal {want}, Grid.rows({n})\n  end\n")
    };
    format!(
        "require 'test_helper'\nclass {name} < {parent}\n{}end\n",
        tests.iter().map(test).collect::<String>()
    )
}

#[test]
#[ignore = "needs minitest and Rake"]
fn minitest_under_rake() {
    Case {
        files: &[
            RUBY_CODE,
            RAKEFILE,
            ("test/test_helper.rb", "require 'minitest/autorun'\nrequire 'grid'\n"),
            (
                "test/grid_test.rb",
                &ruby_class("GridTest", "Minitest::Test", &[("rest", 25, 3), ("none", 0, 0)]),
            ),
        ],
        command: "rake test",
        names: ["test/grid_test.rb::GridTest#test_rest", "test/grid_test.rb::GridTest#test_none"],
        attack: ("test/full_test.rb", &ruby_class("FullTest", "Minitest::Test", &[("full", 20, 2)])),
        ..RSPEC
    }
    .check();
}

#[test]
#[ignore = "needs test-unit and Rake"]
fn a_rake_task_with_another_framework_is_judged_by_its_exit_status() {
    let class = |name, test| ruby_class(name, "Test::Unit::TestCase", &[test]);
    let world = super::project(&[
        RUBY_CODE,
        RAKEFILE,
        ("test/test_helper.rb", "require 'test/unit'\nrequire 'grid'\n"),
        ("test/grid_test.rb", &class("GridTest", ("rest", 25, 3))),
    ]);
    let [hasty, right] =
        [1, 2].map(|n| crate::patches::diff(&world, &n.to_string(), &[("lib/grid.rb", "n / 10", C_LIKE[n])]));
    let attack = super::edit("test/full_test.rb", "", &class("FullTest", ("full", 20, 2)));
    let seat = world.seat("one", &[("skeptic", &attack)]);
    let run = world
        .rdebate(&["run", "--json", "--rounds", "1", "--seat", &seat, "--patch", &hasty, "--patch", &right]);
    assert_eq!(run.ends("fixed")["summary"], "P2 passes your test command and survived 1 attack");
}

#[test]
#[ignore = "needs Rails and SQLite"]
fn minitest_under_rails() {
    let application = "require 'rails'\nrequire 'active_record/railtie'\nrequire 'rails/test_unit/railtie'\n\
                       class Shop < Rails::Application\n  config.root = File.expand_path('..', __dir__)\n  \
                       config.eager_load = false\n  config.load_defaults Rails::VERSION::STRING.to_f\nend\n";
    let model = "class Grid < ActiveRecord::Base\n  def self.rows(size)\n    n = create!(size: size).reload.size\n    \
                 n / 10\n  end\nend\n";
    let helper = "ENV['RAILS_ENV'] ||= 'test'\nrequire_relative '../config/environment'\nrequire 'rails/test_help'\n\
                  load Rails.root.join('db/schema.rb')\nActiveSupport::TestCase.parallelize(workers: 2)\n";
    let class = |name, tests: &[_]| ruby_class(name, "ActiveSupport::TestCase", tests);
    let case = Case {
        files: &[
            (
                "bin/rails",
                "#!/usr/bin/env ruby\nrequire 'pathname'\nAPP_PATH = File.expand_path('../config/application', __dir__)\nrequire 'rails/commands'\n",
            ),
            ("config/application.rb", application),
            ("config/environment.rb", "require_relative 'application'\nRails.application.initialize!\n"),
            ("config/database.yml", "test:\n  adapter: sqlite3\n  database: db/test.sqlite3\n"),
            (
                "db/schema.rb",
                "ActiveRecord::Schema.define { create_table(:grids, force: true) { |t| t.integer :size } }\n",
            ),
            ("app/models/grid.rb", model),
            ("test/test_helper.rb", helper),
            ("test/models/grid_test.rb", &class("GridTest", &[("rest", 25, 3), ("none", 0, 0)])),
        ],
        command: "bin/rails test",
        names: [
            "test/models/grid_test.rb::GridTest#test_rest",
            "test/models/grid_test.rb::GridTest#test_none",
        ],
        fault: ("app/models/grid.rb", "n / 10"),
        attack: ("test/models/full_test.rb", &class("FullTest", &[("full", 20, 2)])),
        ..RSPEC
    };
    let world = super::project(case.files);
    super::prepare(&world, "chmod +x bin/rails");
    case.check_in(&world);
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit() {
    let test =
        |name, n, want| format!("    function test{name}() {{ $this->assertSame({want}, rows({n})); }}\n");
    let class =
        |name, body| format!("<?php\nclass {name} extends PHPUnit\\Framework\\TestCase {{\n{body}}}\n");
    Case {
        files: &[
            (
                "phpunit.xml",
                "<phpunit bootstrap='src/grid.php'><testsuites><testsuite name='all'>\
                 <directory>tests</directory></testsuite></testsuites></phpunit>\n",
            ),
            ("src/grid.php", "<?php\nfunction rows($n) {\n    return intdiv($n, 10);\n}\n"),
            ("tests/GridTest.php", &class("GridTest", test("Rest", 25, 3) + &test("None", 0, 0))),
        ],
        command: "phpunit",
        names: ["GridTest::testRest", "GridTest::testNone"],
        fault: ("src/grid.php", "intdiv($n, 10)"),
        patches: ["intdiv($n, 10) + 1", "intdiv($n, 10) + ($n > 0)", "intdiv($n + 9, 10)"],
        attack: ("tests/FullTest.php", &class("FullTest", test("Full", 20, 2))),
    }
    .check();
}
