//! Where an attack goes, so that the runner finds it.

use super::addition::looks_like_test;
use super::paths;
use super::paths::{extension, file_name, parent};
use super::runners::languages;
use super::test_command::TestCommand;
use crate::record::Files;
use crate::text::pattern;

impl TestCommand {
    /// A new file in which the runner would find an attack; `stem` is like `attack_b1`. `beside` is a file of
    /// the failing tests or of the code under test.
    pub fn attack_path(&self, stem: &str, beside: Option<&str>, files: &dyn Files) -> String {
        if let Some(member) = beside.and_then(|path| self.member_holding(path)).or(self.members.first()) {
            let beside = beside.filter(|path| paths::inside(&member.command.folder, path).is_some());
            return member.attack_path(stem, beside, files);
        }
        let folder = if self.runs_built_programs() { "" } else { &self.command.folder };
        let own = self.runner.map(|runner| runner.extensions());
        let known = own.or_else(|| language_of(beside?));
        let extensions = known.or_else(|| self.guess_language(files)).unwrap_or(&["sh"]);
        let beside = beside.filter(|path| extensions.contains(&extension(path)));
        let near = beside.map_or(folder, parent);

        // The attack copies the place and the ending of the nearest test, which the runner is known to find.
        let distance = |path: &&String| {
            let apart = paths::upwards(near).take_while(|above| paths::inside(above, path).is_none()).count();
            let is_named = looks_like_test(file_name(path)) && !is_test_helper(path);
            (
                Some(path.as_str()) != beside || is_test_helper(path),
                !is_named,
                apart,
                path.matches('/').count(),
            )
        };
        let is_test = |path: &&String| {
            extensions.contains(&extension(path))
                && looks_like_test(path)
                && paths::inside(folder, path).is_some()
        };
        let model = files.paths().iter().filter(is_test).min_by_key(distance);
        let place = model.map_or(near, |path| parent(path));
        let ending = model.map(String::as_str).or(beside).map_or(extensions[0], extension);
        let named = |stem: &str| match extensions[0] {
            "py" if model.is_some_and(|path| path.ends_with("_test.py")) => format!("{place}/{stem}_test.py"),
            "rs" => {
                let around = [near, place]
                    .into_iter()
                    .find_map(|at| Some(self.crates.holding(&paths::join(at, stem))?.0));
                format!(
                    "{}/tests/{stem}.rs",
                    around.or(self.crates.0.first()).map_or(folder, |package| &package.folder)
                )
            }
            "go" => format!("{}/{stem}_test.go", if beside.is_some() { near } else { place }),
            "js" => {
                let infix = pattern(r"[._-](test|spec)\.\w+$");
                let found = model.and_then(|path| infix.find(path)).map(|found| found.as_str().to_owned());
                let usual = if model.is_some() { format!(".{ending}") } else { format!(".test.{ending}") };
                format!("{place}/{stem}{}", found.unwrap_or(usual))
            }
            "java" => {
                let class: String = stem.split('_').map(capitalised).collect();
                format!("{}/{class}Test.{ending}", place.replacen("src/main/", "src/test/", 1))
            }
            "php" => format!("{place}/{}Test.php", stem.split('_').map(capitalised).collect::<String>()),
            "rb" if model.is_some_and(|path| path.ends_with("_spec.rb")) => format!("{place}/{stem}_spec.rb"),
            "rb" if model.is_some_and(|path| path.ends_with("_test.rb")) => format!("{place}/{stem}_test.rb"),
            _ => format!("{place}/test_{stem}.{ending}"),
        };
        let numbered = (2..100).map(|count| format!("{stem}_{count}"));
        for stem in std::iter::once(stem.to_owned()).chain(numbered) {
            let path = paths::join("", &named(&stem));
            if !paths::exists(files, &path) && files.reserved(&path).is_none() {
                return path;
            }
        }
        paths::join("", &named(stem))
    }

    /// The language of the first test, or else of the first file that has one.
    fn guess_language(&self, files: &dyn Files) -> Option<&'static [&'static str]> {
        let tests = files.paths().iter().filter(|path| looks_like_test(path));
        self.test_programs.iter().chain(tests).chain(files.paths()).find_map(|path| language_of(path))
    }
}

/// The extensions of the language that the file is in.
fn language_of(path: &str) -> Option<&'static [&'static str]> {
    languages().find(|extensions| extensions.contains(&extension(path)))
}

fn is_test_helper(path: &str) -> bool {
    ["_helper", "_test_case", "TestCase"].iter().any(|ending| paths::stem(path).ends_with(ending))
}

fn capitalised(word: &str) -> String {
    word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
}
