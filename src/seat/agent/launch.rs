//! Which program plays an agent's seat, and with which of the user's variables and files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::recipe::{AgentFile, AgentRecipe, Headless, RECIPES};
use crate::config::{Environment, closest};
use crate::problem::{Problem, Result};
use crate::seat::process::{installed, is_runnable};
use crate::text::plain;

/// An address of a proxy may hold a password, and no agent can do without it.
const FOR_ANY_AGENT: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

pub struct Launch {
    pub recipe: AgentRecipe,
    pub model: Option<String>,
    /// This is `None` if the agent is not installed.
    pub program: Option<AgentProgram>,
    /// What it gets of the user's environment, beside what trials get.
    pub variables: Vec<(OsString, OsString)>,
    /// Each file of the recipe, with the place where the user has it.
    pub files: Vec<(AgentFile, PathBuf)>,
}

pub enum AgentProgram {
    Acp { path: PathBuf, arguments: Vec<String> },
    Headless { path: PathBuf, kind: Headless },
}

impl Launch {
    /// `text` is `NAME` or `NAME:MODEL`.
    pub fn known(text: &str, env: Environment) -> Result<Self> {
        let (name, model) = text.split_once(':').unwrap_or((text, ""));
        let name = name.trim().to_lowercase();
        let recipe = RECIPES.iter().find(|recipe| recipe.name == name).ok_or_else(|| {
            let problem =
                Problem::new(format!("`agent:` takes one of {}", Vec::from_iter(names()).join(", ")));
            problem.hint(match closest(&name, names()) {
                Some(meant) => format!("did you mean `agent:{meant}`?"),
                None => "for any other that speaks the Agent Client Protocol, write acp:COMMAND".into(),
            })
        })?;
        let model = model.trim();
        if model.contains("://") || model.contains(|c: char| c.is_control() || c.is_whitespace()) {
            return Err(Problem::new(format!("what follows `agent:{name}:` is not the name of a model"))
                .hint("to give it arguments of your own, write acp:COMMAND"));
        }
        let headless =
            || Some(AgentProgram::Headless { kind: recipe.headless?, path: installed(&name, env)? });
        let program = acp_program(&recipe.acp, env).or_else(headless);
        Ok(Self {
            model: (!model.is_empty()).then(|| model.into()),
            ..Self::new(recipe.clone(), program, env)
        })
    }

    /// A command whose program is that of a known agent gets that agent's login.
    pub fn of_command(command: &str, key_variable: Option<&str>, env: Environment) -> Result<Self> {
        let words = shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
            Problem::new("`acp:` needs a command, with each quote closed").hint("as in 'acp:goose acp'")
        })?;
        let known = RECIPES.iter().find(|recipe| Path::new(&words[0]).ends_with(&recipe.acp[0]));
        let mut recipe = known.cloned().unwrap_or_else(|| AgentRecipe {
            name: plain(words[0].rsplit('/').next().unwrap_or_default()),
            install: "install it, or give its whole path".into(),
            log_in: "log in to it, or name the variable with its key as `key_variable` of a [seat.NAME]"
                .into(),
            ..AgentRecipe::default()
        });
        recipe.passed.extend(key_variable.map(String::from));
        Ok(Self::new(recipe, acp_program(&words, env), env))
    }

    fn new(recipe: AgentRecipe, program: Option<AgentProgram>, env: Environment) -> Self {
        let is_passed = |name: &str| {
            FOR_ANY_AGENT.contains(&name) || recipe.passed.iter().any(|start| name.starts_with(start))
        };
        let mut variables: Vec<_> =
            std::env::vars_os().filter(|(name, _)| is_passed(&name.to_string_lossy())).collect();
        let own_program = recipe.points_at.clone().zip(installed(&recipe.name, env));
        variables.extend(own_program.map(|(name, path)| (name.into(), path.into())));
        let place = |file: &AgentFile| {
            let moved = env(&file.variable).map(|folder| Path::new(&folder).join(&file.path));
            Some((file.clone(), moved.or_else(|| Some(Path::new(&env("HOME")?).join(&file.usual)))?))
        };
        let files = recipe.files.iter().filter_map(place).collect();
        Self { recipe, model: None, program, variables, files }
    }

    pub fn installed(&self) -> Result<&AgentProgram> {
        let missing =
            || Problem::new(format!("`{}` is not installed", self.recipe.name)).hint(&self.recipe.install);
        self.program.as_ref().ok_or_else(missing)
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    RECIPES.iter().map(|recipe| &*recipe.name)
}

fn acp_program(words: &[String], env: Environment) -> Option<AgentProgram> {
    let (program, arguments) = words.split_first()?;
    let path = if program.contains('/') {
        std::path::absolute(program).ok().filter(|path| is_runnable(path))
    } else {
        installed(program, env)
    };
    Some(AgentProgram::Acp { path: path?, arguments: arguments.into() })
}
