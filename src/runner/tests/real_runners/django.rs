use super::super::Ending::*;
use super::super::Project;

const MANAGE: &str = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n\
                      from django.core.management import execute_from_command_line\n\
                      execute_from_command_line(sys.argv)\n";
const SETTINGS: &str = "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nDEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n\
                        DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'development.db'}}\n";
const MODELS: &str =
    "from django.db import models\nclass Item(models.Model):\n    price = models.IntegerField()\n";
const TESTS: &str = r#"import os, unittest
from django.test import TestCase, tag
from shop.models import Item
class A(TestCase):
    def test_count(self): self.assertEqual(Item.objects.count(), 1)
    def test_leaves(self): os._exit(0)
    @tag("quick")
    def test_ok(self): Item.objects.create(price=1)
    @unittest.skip("later")
    def test_later(self): pass
"#;
const ALL: [&str; 5] = [
    "-shop.tests.A.test_count",
    "-shop.tests.A.test_leaves",
    "+shop.tests.A.test_ok",
    "~shop.tests.A.test_later",
    "!shop.test_broken",
];

fn site() -> Project {
    Project::new(&[
        ("manage.py", MANAGE),
        ("settings.py", SETTINGS),
        ("shop/__init__.py", ""),
        ("shop/models.py", MODELS),
        ("shop/tests.py", TESTS),
        ("shop/test_broken.py", "import missing\n"),
    ])
}

#[test]
#[ignore = "needs Django"]
fn django_reports_every_test() {
    let mut project = site();
    for command in ["python3 manage.py test --failfast --parallel 2", "django-admin test --settings settings"]
    {
        project.all(command).is(Crashed, &ALL).says(&ALL[0][1..], "0 != 1");
    }
    project.only("./manage.py test", &[&ALL[2][1..]]).is(Succeeded, &ALL[2..3]);
    project.all("python3 manage.py test shop.tests --tag quick").is(Succeeded, &ALL[2..3]);
    project.write("shop/models.py", "def (");
    project.all("python3 manage.py test").is(BuildError, &[]);
}

#[test]
#[ignore = "needs Django"]
fn attacks_have_the_test_database_and_never_the_one_for_development() {
    let (mut project, command) = (site(), "python3 manage.py test shop.tests.A --tag quick");
    let check = "assert Item.objects.create(price=2).price == 2";
    let mut attack = |body: &str| project.new_attack(command, &format!("from .models import Item\n{body}\n"));
    attack(&format!("from django.test import TestCase\nclass B(TestCase):\n    def test_b(self): {check}"))
        .is(Succeeded, &["+shop.test_attack_b1.B.test_b"]);
    attack(&format!("import unittest\nclass B(unittest.TestCase):\n    def test_b(self): {check}"))
        .is(Succeeded, &["+shop.test_attack_b1.B.test_b"]);
    attack("def test_b(): assert Item.objects.count()").is(Failed, &["-shop.test_attack_b1.test_b"]);
    attack(&format!("{check}\ndef test_b(): pass")).is(BuildError, &["!shop/test_attack_b1.py"]);
    let script = format!("from shop.models import Item\n{check}\n");
    project.new_attack(command, &script).is(Succeeded, &["+shop/test_attack_b1.py"]);
    let added = project.appended_attack(command, "shop/tests.py", "    def test_more(self): pass\n");
    added.is(Succeeded, &["+shop.tests.A.test_more"]);
    assert!(!project.root.join("development.db").exists());
}
