//! The list of languages. Each has a file here that holds its entry.

mod c;
mod cpp;
mod csharp;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;
mod typescript;

use super::entry::LanguageEntry;
pub use python::docstring;

/// Makes the enum from the list, so that no language can lack an entry or be missing from `Language::ALL`.
macro_rules! languages {
    ($($language:ident => $entry:path,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Language {
            $($language,)*
        }

        impl Language {
            pub const ALL: &[Self] = &[$(Self::$language,)*];

            pub fn entry(self) -> &'static LanguageEntry {
                match self {
                    $(Self::$language => &$entry,)*
                }
            }
        }
    };
}

languages! {
    Python => python::PYTHON,
    Rust => rust::RUST,
    JavaScript => javascript::JAVASCRIPT,
    TypeScript => typescript::TYPESCRIPT,
    Tsx => typescript::TSX,
    Go => go::GO,
    Java => java::JAVA,
    C => c::C,
    Cpp => cpp::CPP,
    CSharp => csharp::CSHARP,
    Ruby => ruby::RUBY,
    Php => php::PHP,
}

impl Language {
    /// The language of a file, by its extension.
    pub fn of(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        Self::ALL.iter().copied().find(|language| language.entry().extensions.contains(&extension.as_str()))
    }

    /// The language that a Markdown fence names.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = name.as_str();
        Self::ALL.iter().copied().find(|language| {
            let entry = language.entry();
            entry.name == name || entry.other_names.contains(&name) || entry.extensions.contains(&name)
        })
    }

    /// The name in lower case, as settings and ratings spell it.
    pub fn name(self) -> String {
        self.entry().name.to_owned()
    }

    /// The name that a language shares with those that extend it.
    pub fn family(self) -> &'static str {
        self.entry().extends.unwrap_or(self.entry().name)
    }
}
