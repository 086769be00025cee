use super::super::Ending::*;
use super::super::Project;

const SETTINGS: &str = r#"<phpunit bootstrap="src/add.php" stopOnFailure="true">
<testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>"#;
const TESTS: &str = r#"    function testAdds() { $this->assertSame(2, add(1, 1)); }
    /** @dataProvider texts */
    function testText($text) { $this->assertIsString($text); }
    static function texts() { return ["it's" => ["a"], ["b"]]; }
    function testLater() { $this->markTestSkipped(); }
    function testLeaves() { exit(0); }
    function testRisky() {}
"#;

fn class(name: &str, body: &str) -> String {
    format!("<?php\nnamespace App;\nclass {name} extends \\PHPUnit\\Framework\\TestCase {{\n{body}}}\n")
}

fn project() -> Project {
    Project::new(&[
        ("phpunit.xml.dist", SETTINGS),
        ("composer.json", r#"{"scripts": {"test": "phpunit --colors=always"}}"#),
        ("src/add.php", "<?php\nfunction add($a, $b) { return $a - $b; }\n"),
        ("tests/SumTest.php", &class("SumTest", TESTS)),
    ])
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit_reports_every_test() {
    let mut project = project();
    let all = [
        r"-App\SumTest::testAdds",
        r#"+App\SumTest::testText with data set "it's""#,
        r"+App\SumTest::testText with data set #0",
        r"~App\SumTest::testLater",
        r"-App\SumTest::testLeaves",
        r"+App\SumTest::testRisky",
    ];
    for command in ["phpunit --stop-on-failure", "composer test"] {
        project.all(command).is(Crashed, &all).says(&all[0][1..], "0 is identical to 2");
    }
    project.only("phpunit", &[&all[1][1..]]).is(Succeeded, &all[1..3]);
    project.write("src/add.php", "<?php function (");
    project.all("phpunit").is(BuildError, &[]);
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit_runs_attacks_with_the_projects_bootstrap() {
    let (mut project, command) = (project(), "phpunit --filter testRisky tests/SumTest.php");
    let test = |value: &str| format!("    function testNew() {{ $this->assertSame(1, {value}); }}\n");
    for (value, ending, mark) in
        [("add(1, 0)", Succeeded, '+'), ("add(0, 1)", Failed, '-'), ("Missing::add()", BuildError, '!')]
    {
        let name = format!(r"{mark}App\AttackB1Test::testNew");
        project.new_attack(command, &class("MisnamedTest", &test(value))).is(ending, &[&name]);
    }
    project.new_attack(command, &class("AttackB1Test", "nonsense")).is(BuildError, &[]);
    let more = class("SumTest", &format!("{TESTS}{}", test("1")));
    project.attack(command, "tests/SumTest.php", &more).is(Succeeded, &[r"+App\SumTest::testNew"]);
    let script = "<?php\nrequire 'src/add.php';\nassert(add(1, 1) == 2);\n";
    project.new_attack(command, script).is(Failed, &["-tests/AttackB1Test.php"]);
}
