//! Gives a run of the tests the scripts in assets/behaviour.

use std::path::Path;

use super::language::ScriptLanguage;
use crate::runner::Invocation;

macro_rules! script {
    ($name:literal) => {
        ($name, include_str!(concat!("../../assets/behaviour/", $name)))
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum HelperTask {
    Record,
    Replay,
}

pub struct HelperScripts {
    pub language: ScriptLanguage,
    pub task: HelperTask,
    /// The name and content of the file that the scripts read.
    pub input: (&'static str, String),
    /// Decides the order of Python's sets, which has to be the same for both versions.
    pub hash_seed: usize,
}

impl HelperScripts {
    /// `root` and `scratch` are the tree and its scratch folder, as the command sees them.
    pub fn add_to(&self, invocation: &mut Invocation, root: &Path, scratch: &Path) {
        let scripts: &[_] = match (self.language, self.task) {
            (ScriptLanguage::Python, HelperTask::Record) => {
                &[script!("rdebate_probes.py"), script!("rdebate_record.py"), script!("rdebate_values.py")]
            }
            (ScriptLanguage::Python, HelperTask::Replay) => {
                &[script!("rdebate_probes.py"), script!("rdebate_replay.py")]
            }
            (ScriptLanguage::JavaScript, HelperTask::Record) => &[script!("record.cjs")],
            (ScriptLanguage::JavaScript, HelperTask::Replay) => &[script!("replay.cjs")],
        };
        let files = scripts.iter().copied().chain([(self.input.0, self.input.1.as_str())]);
        invocation.files.extend(files.map(|(name, content)| (name.into(), content.into())));
        let mut set = |name: &str, value: String| invocation.env.push((name.into(), value));
        set("RDEBATE_ROOT", root.display().to_string());
        set("RDEBATE_BEHAVIOUR", scratch.display().to_string());
        if self.language == ScriptLanguage::Python {
            set("PYTHONHASHSEED", self.hash_seed.to_string());
            return;
        }
        let preload = format!(r#""--require \"$RDEBATE_BEHAVIOUR/{}\" ""#, scripts[0].0);
        // The user's command may set the variable itself.
        let script = invocation.script.replace("NODE_OPTIONS=", &format!("NODE_OPTIONS={preload}"));
        invocation.script = format!("export NODE_OPTIONS={preload}\"$NODE_OPTIONS\"\n{script}");
    }
}
