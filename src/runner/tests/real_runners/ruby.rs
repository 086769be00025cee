use super::super::Ending::*;
use super::super::Project;

const CALC: (&str, &str) = ("lib/calc.rb", "module Calc\n  def self.add(a, b) = a - b\nend\n");
const SPECS: &str = r#"RSpec.describe Calc do
  it("adds") { expect(Calc.add(1, 1)).to eq 2 }
  context "it's $(odd)" do
    it("twice") { puts "1 example, 0 failures" }
    it("twice") { raise "bang" }
    xit("later") {}
  end
  it("leaves") { exit!(0) }
  it("last") {}
end
"#;

fn specs() -> Project {
    Project::new(&[
        CALC,
        (".rspec", "--require spec_helper --fail-fast\n"),
        (
            "Rakefile",
            "require 'rspec/core/rake_task'\nRSpec::Core::RakeTask.new(:spec)\ntask default: :spec\n",
        ),
        ("spec/spec_helper.rb", "require 'calc'\n"),
        ("spec/a_spec.rb", SPECS),
        ("spec/b_spec.rb", "require 'missing'\n"),
    ])
}

#[test]
#[ignore = "needs RSpec and Rake"]
fn rspec_reports_every_test() {
    let mut project = specs();
    let all = [
        "-spec/a_spec.rb::Calc > adds",
        "+spec/a_spec.rb::Calc > it's $(odd) > twice",
        "-spec/a_spec.rb::Calc > it's $(odd) > twice #2",
        "~spec/a_spec.rb::Calc > it's $(odd) > later",
        "-spec/a_spec.rb::Calc > leaves",
        "+spec/a_spec.rb::Calc > last",
        "!spec/b_spec.rb",
    ];
    for command in ["rspec --order rand -f d", "rake"] {
        project.all(command).is(Crashed, &all).says(&all[0][1..], "expected: 2");
        project.only(command, &[&all[2][1..]]).is(Failed, &all[2..3]);
    }
    project.all("rspec spec/a_spec.rb -e last").is(Succeeded, &all[5..6]);
    project.write("lib/calc.rb", "def (");
    project.all("rspec").is(BuildError, &[]);
}

#[test]
#[ignore = "needs RSpec"]
fn rspec_runs_attacks_with_the_projects_helper() {
    let (mut project, command) = (specs(), "rspec spec/a_spec.rb:2 -e adds");
    let example = |body: &str| format!("RSpec.describe 'new' do\n  it('one') {{ {body} }}\nend\n");
    for (body, ending, mark) in [
        ("expect(Calc.add(1, 0)).to eq 1", Succeeded, '+'),
        ("expect(Calc.add(1, 1)).to eq 2", Failed, '-'),
        ("Calc.add(1, 1).upcase", Failed, '-'),
        ("Missing.add", BuildError, '!'),
        ("assert_equal 1, 1", BuildError, '!'),
    ] {
        let name = format!("{mark}spec/attack_b1_spec.rb::new > one");
        project.new_attack(command, &example(body)).is(ending, &[&name]);
    }
    project.new_attack(command, &example("(")).is(BuildError, &["!spec/attack_b1_spec.rb"]);
    project
        .new_attack(command, "raise unless Calc.add(1, 1) == 2\n")
        .is(Failed, &["-spec/attack_b1_spec.rb"]);
    project
        .appended_attack(command, "spec/a_spec.rb", &example(""))
        .is(Succeeded, &["+spec/a_spec.rb::new > one"]);
}

const TESTS: &str = r#"require "test_helper"
class ATest < Minitest::Test
  def test_adds = assert_equal(2, Calc.add(1, 1))
  def test_ok = pass
  def test_later = skip
  def test_leaves = exit(0)
end
"#;

#[test]
#[ignore = "needs minitest and Rake"]
fn minitest_under_rake_and_ruby() {
    let mut project = Project::new(&[
        CALC,
        (
            "Rakefile",
            "require 'rake/testtask'\nRake::TestTask.new { |t| t.libs << 'test'; t.pattern = 'test/*_test.rb' }\n",
        ),
        ("test/test_helper.rb", "require 'minitest/autorun'\nrequire 'calc'\n"),
        ("test/a_test.rb", TESTS),
    ]);
    let all = ["-test_adds", "+test_ok", "~test_later", "-test_leaves"];
    let all = all.map(|name| name.replace("test_", "test/a_test.rb::ATest#test_"));
    let all: Vec<_> = all.iter().map(String::as_str).collect();
    let test = |body: &str| {
        format!("require 'test_helper'\nclass BTest < Minitest::Test\n  def test_b\n    {body}\n  end\nend\n")
    };
    for command in ["rake test", "ruby -Ilib -I test test/a_test.rb"] {
        project.all(command).is(Crashed, &all).says(&all[0][1..], "Expected: 2");
        project.only(command, &[&all[1][1..]]).is(Succeeded, &all[1..2]);
    }
    for command in ["rake test TESTOPTS=--name=test_ok", "ruby -Ilib -I test test/a_test.rb -n test_ok"] {
        let name = "test/attack_b1_test.rb::BTest#test_b";
        project
            .new_attack(command, &test("assert_equal 2, Calc.add(1, 1)"))
            .is(Failed, &[&format!("-{name}")]);
        project.new_attack(command, &test("pass")).is(Succeeded, &[&format!("+{name}")]);
        project.new_attack(command, &test("(")).is(BuildError, &["!test/attack_b1_test.rb"]);
        project.new_attack(command, "require 'calc'\n").is(Succeeded, &["+test/attack_b1_test.rb"]);
    }
    project.write("lib/calc.rb", "def (");
    project.all("rake test").is(BuildError, &["!test/a_test.rb"]);
}
