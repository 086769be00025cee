//! What a task needs on this machine besides its language.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::problem::{Attempt, Problem, Result};
use crate::text::{self, pattern};

/// The modules that are installed under another name than the one that is imported.
const PACKAGES: [(&str, &str); 10] = [
    ("Crypto", "pycryptodome"),
    ("PIL", "pillow"),
    ("bs4", "beautifulsoup4"),
    ("cv2", "opencv-python-headless"),
    ("dateutil", "python-dateutil"),
    ("docx", "python-docx"),
    ("mpl_toolkits", "matplotlib"),
    ("skimage", "scikit-image"),
    ("sklearn", "scikit-learn"),
    ("yaml", "pyyaml"),
];
/// This prints those of its arguments that cannot be imported, and imports none.
const FIND_MISSING: &str = "import importlib.util, sys; sys.path.remove(''); \
    print(*[name for name in sys.argv[1:] if name not in sys.modules and not importlib.util.find_spec(name)])";

pub enum Need {
    Crates,
    /// Perl's `Test::Deep`.
    TestDeep,
    PythonModules(BTreeSet<String>),
}

impl Need {
    pub(super) fn imports_of(sources: &[&str]) -> Self {
        let import =
            pattern(r"(?m-u)^[ \t]*(?:import (\w+)[\w.]*(?: as \w+)?[ \t]*$|from (\w+)[\w.]* import )");
        let found = sources.iter().flat_map(|source| import.captures_iter(source));
        Self::PythonModules(found.map(|found| found.extract::<1>().1[0].to_owned()).collect())
    }

    /// Gets or finds what is needed for the project at `root`.
    pub fn meet(&self, root: &Path) -> Result<()> {
        let lack = match self {
            Self::Crates => {
                let fetched = run(Command::new("cargo").args(["fetch", "--quiet"]).current_dir(root))?;
                (!fetched.status.success())
                    .then(|| "`cargo fetch` cannot get the crates that it needs".into())
            }
            Self::TestDeep => {
                let loaded = run(Command::new("perl").args(["-MTest::Deep", "-e1"]))?;
                (!loaded.status.success())
                    .then(|| "it needs Test::Deep, which `cpan Test::Deep` installs".into())
            }
            Self::PythonModules(modules) => {
                let missing = missing_packages(modules)?;
                (!missing.is_empty()).then(|| format!("it needs {}", missing.join(", ")))
            }
        };
        lack.map_or(Ok(()), |cause: String| Err(Problem::new(cause)))
    }
}

/// The one command that installs the Python libraries which these needs lack, if they lack any.
pub fn install_command<'a>(needs: impl Iterator<Item = &'a Need>) -> Option<String> {
    let modules = |need: &'a Need| if let Need::PythonModules(modules) = need { Some(modules) } else { None };
    let modules: BTreeSet<_> = needs.filter_map(modules).flatten().cloned().collect();
    let missing = missing_packages(&modules).ok().filter(|missing| !missing.is_empty())?;
    Some(format!("python3 -m pip install {}", missing.join(" ")))
}

fn missing_packages(modules: &BTreeSet<String>) -> Result<Vec<String>> {
    if modules.is_empty() {
        return Ok(Vec::new());
    }
    let found = run(Command::new("python3").args(["-c", FIND_MISSING]).args(modules))?;
    let package = |module: &str| {
        PACKAGES.iter().find(|(known, _)| *known == module).map_or(module, |(_, package)| package).to_owned()
    };
    let packages: BTreeSet<_> = text::decode(&found.stdout).split_whitespace().map(package).collect();
    Ok(packages.into_iter().collect())
}

fn run(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output();
    output.cannot(|| format!("run {}", command.get_program().display()))
}
