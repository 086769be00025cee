//! Django sites, and packages whose environment a tool manages.

use test_support::world::World;

use super::{Case, PYTEST, PYTHON_CODE, prepare, project};

const SITE: [(&str, &str); 4] = [
    (
        "manage.py",
        "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n\
         from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n",
    ),
    (
        "settings.py",
        "INSTALLED_APPS = ['shop']\nDEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n\
         DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db.sqlite3'}}\n",
    ),
    ("shop/__init__.py", ""),
    (
        "shop/models.py",
        "from django.db import models\nclass Grid(models.Model):\n    size = models.IntegerField()\n    \
         def rows(self):\n        n = self.size\n        return n // 10\n",
    ),
];

#[test]
#[ignore = "needs Django"]
fn django() {
    let test = |name, n, want| {
        format!(
            "    def test_{name}(self):\n        self.assertEqual(Grid.objects.create(size={n}).rows(), {want})\n"
        )
    };
    let head = "from django.test import TestCase\nfrom .models import Grid\nclass Rows(TestCase):\n";
    let tests = [head.into(), test("rest", 25, 3), test("none", 0, 0)].concat();
    Case {
        files: &[&SITE[..], &[("shop/tests.py", &tests)]].concat(),
        command: "python3 manage.py test",
        names: ["shop.tests.Rows.test_rest", "shop.tests.Rows.test_none"],
        fault: ("shop/models.py", "n // 10"),
        attack: ("shop/test_full.py", &(head.to_owned() + &test("full", 20, 2))),
        ..PYTEST
    }
    .check();
}

#[test]
#[ignore = "needs pytest-django"]
fn pytest_django() {
    let test = |name, n, want| {
        format!("def test_{name}(db):\n    assert Grid.objects.create(size={n}).rows() == {want}\n")
    };
    let head = "from shop.models import Grid\n";
    let tests = [head.into(), test("rest", 25, 3), test("none", 0, 0)].concat();
    let settings = ("pytest.ini", "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n");
    Case {
        files: &[&SITE[..], &[settings, ("tests/test_grid.py", &tests)]].concat(),
        fault: ("shop/models.py", "n // 10"),
        attack: ("tests/test_full.py", &(head.to_owned() + &test("full", 20, 2))),
        ..PYTEST
    }
    .check();
}

/// The tests find the code only as it is installed. The tools take their packages from a folder of wheels.
fn package(backend: &str, settings: &str) -> World {
    let module = if backend == "setuptools" { "setuptools.build_meta" } else { "poetry.core.masonry.api" };
    let manifest = format!(
        "[project]\nname = 'grid'\nversion = '1'\nrequires-python = '>=3.11'\n\
         [build-system]\nrequires = ['{backend}']\nbuild-backend = '{module}'\n{settings}"
    );
    project(&[
        ("pyproject.toml", &manifest),
        ("src/grid/__init__.py", PYTHON_CODE.1),
        PYTEST.files[2],
        (".git/info/exclude", ".venv\n.tox\n*.egg-info\n"),
    ])
}

const PACKAGE: Case = Case { fault: ("src/grid/__init__.py", "n // 10"), ..PYTEST };
const FROM_WHEELS: &str =
    "export PIP_NO_INDEX=1 PIP_FIND_LINKS=\"$(dirname \"$(command -v tox)\")/../../wheels\"";

#[test]
#[ignore = "needs uv"]
fn uv() {
    let world = package(
        "setuptools",
        "[dependency-groups]\ndev = ['pytest']\n[tool.uv]\nno-index = true\nenvironments = [\"os_name == 'posix'\"]\n",
    );
    prepare(&world, &format!("{FROM_WHEELS}; uv sync --find-links \"$PIP_FIND_LINKS\""));
    Case { command: ".venv/bin/python -m pytest", ..PACKAGE }.check_in(&world);
    Case { command: "--test uv run pytest", ..PACKAGE }.check_at_each_level(&world);
}

#[test]
#[ignore = "needs Poetry"]
fn poetry() {
    let world = package("poetry-core", "[tool.pytest.ini_options]\n");
    prepare(&world, &format!("{FROM_WHEELS}; poetry install && poetry run pip install pytest"));
    Case { command: "poetry run python -m pytest", ..PACKAGE }.check_at_each_level(&world);
}

#[test]
#[ignore = "needs tox"]
fn tox() {
    let world = package("setuptools", "");
    world.write("tox.ini", "[testenv]\ndeps = pytest\ncommands = pytest {posargs}\n");
    prepare(&world, &format!("{FROM_WHEELS}; tox -e py --notest"));
    Case { command: "tox -e py", ..PACKAGE }.check_at_each_level(&world);
}
