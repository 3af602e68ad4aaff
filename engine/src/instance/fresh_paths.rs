//! Gives this run's `path.temp` to an ignored argument, when its object is updated for another reason.
//!
//! `ignore_changes` is how a configuration says that a new path is no change. But a provider that is sent the stored path
//! with an update, as for a function's new code, would look for a file that is gone.

use cty::{Marks, Path, Value};
use diag::Diagnostics;
use provider::Object;

use super::Instance;
use super::change::Proposal;
use super::ignore::{part_at, replace};

impl Instance<'_> {
    /// `config` has nothing ignored. `planned` is what the plan gave, if this is its apply.
    ///
    /// An argument keeps its stored value if the provider would refuse the new one, or replace the object for it.
    pub(super) fn with_fresh_paths(
        &self,
        update: Proposal,
        prior: &Object,
        config: &Value,
        planned: Option<&Value>,
    ) -> Proposal {
        let mut paths = match planned {
            None => unknown_paths(config),
            Some(planned) => self.known_paths(config, planned),
        };
        paths.retain(|path| {
            part_at(path, &update.config).zip(part_at(path, config)).is_some_and(|(old, new)| old != new)
        });
        while !paths.is_empty() {
            let fresh = with_parts(&update.config, config, &paths);
            // Its warnings have been given once.
            let diags = &mut Diagnostics::new();
            let Some(asked) = self.ask_for_plan(prior, &fresh, &paths, diags) else { break };
            let Some(forcing) = self.changed_paths(asked.requires_replace, &prior.value, &asked.object.value, diags)
            else {
                break;
            };
            if forcing.is_empty() {
                return Proposal { planned: asked.object, config: fresh, ..update };
            }
            let before = paths.len();
            paths.retain(|path| !forcing.iter().any(|other| path.first() == other.first()));
            if paths.len() == before {
                break;
            }
        }
        update
    }

    /// The strings that name one of this run's directories, where the plan has left room for them.
    fn known_paths(&self, config: &Value, planned: &Value) -> Vec<Path> {
        let mut paths = Vec::new();
        let is_open =
            |path: &Path| (1..=path.len()).any(|end| part_at(&path[..end], planned).is_some_and(Value::is_unknown));
        if self.walk.temp.is_in_use() && !planned.is_wholly_known() {
            config.walk(|path, part| {
                let names_ours = part.as_str().is_some_and(|text| self.walk.temp.is_named_in(text));
                paths.extend((names_ours && is_open(path)).then(|| path.clone()));
                true
            });
        }
        paths
    }
}

/// The unknowns that come from `path.temp`.
fn unknown_paths(config: &Value) -> Vec<Path> {
    let mut paths = Vec::new();
    for marked in config.paths_with_mark(&Marks::TEMP) {
        let Some(part) = part_at(&marked, config) else { continue };
        part.walk(|rest, part| {
            paths.extend(part.is_unknown().then(|| marked.iter().chain(rest.iter()).cloned().collect()));
            !part.is_wholly_known()
        });
    }
    paths
}

/// `whole`, with the parts that `source` has at these paths.
pub(super) fn with_parts(whole: &Value, source: &Value, paths: &[Path]) -> Value {
    let put = |whole: Value, path: &Path| {
        part_at(path, source).and_then(|part| replace(&whole, path, part.clone())).unwrap_or(whole)
    };
    paths.iter().fold(whole.clone(), put)
}
