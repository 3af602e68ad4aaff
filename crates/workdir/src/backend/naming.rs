//! Migration to a backend that has no default workspace, where each workspace needs a name that is unique on its server.

use std::collections::BTreeSet;

use backend::{DEFAULT_WORKSPACE, Naming, Purpose};
use diag::Diagnostic;

use super::migrate::Migration;
use crate::{Result, is_workspace_name};

impl Migration<'_> {
    /// The questions are Terraform's, in its order, since scripts answer them.
    pub(super) fn copy_under_names(&self, sources: &[&str], is_single: bool, retires: bool) -> Result<()> {
        let proposal = format!("The state of the previous {:?} backend will be copied.", self.from.kind());
        if is_single && !self.approve("Do you wish to proceed?", &format!("{proposal}\nEnter \"yes\" or \"no\"."))? {
            return Ok(());
        }
        let name =
            |source: &&str| if *source == DEFAULT_WORKSPACE { self.ask_for_name() } else { Ok((*source).into()) };
        let names: Vec<String> = sources.iter().map(name).collect::<Result<_>>()?;
        let pattern = if is_single { "*".into() } else { self.pattern(&proposal)? };
        let names = Vec::from_iter(names.iter().map(|name| pattern.replacen('*', name, 1)));
        // Under a prefix, two names may be one on the server.
        let places = names.iter().filter(|name| is_workspace_name(name)).map(|name| self.to.location(name));
        if places.collect::<std::result::Result<BTreeSet<_>, _>>()?.len() < names.len() {
            let detail = format!("These must be valid and all different: {}. Nothing was copied.", names.join(", "));
            return Err(Diagnostic::error("Invalid workspace name").detail(detail).into());
        }
        let current = self.workdir.workspace()?;
        for (source, name) in sources.iter().zip(&names) {
            self.workdir.create_workspace(self.to, name, Purpose::Other("migration destination state"))?;
            // The name may be that of someone else's workspace, and nobody has agreed to overwrite that.
            let is_free = self.workdir.read(self.to, name)?.is_none_or(|file| file.state.is_empty());
            self.copy(source, name, is_free, retires)?;
        }
        let selected = sources.iter().zip(&names).find(|(source, _)| **source == current);
        selected.map_or(Ok(()), |(_, name)| self.workdir.select_workspace(name))
    }

    fn ask_for_name(&self) -> Result<String> {
        let question = format!("The {:?} backend has no default workspace. What is its new name?", self.to.kind());
        self.answer(&question, "Enter the name of a workspace, which is created if it does not exist.")
    }

    /// What the names become, with `*` for each as it is.
    fn pattern(&self, proposal: &str) -> Result<String> {
        let kept = match (self.from.naming(), self.to.naming()) {
            // These are the same workspaces, under the names that the server has for them.
            (Naming::Explicit { prefix }, Naming::Explicit { prefix: "" }) => format!("{prefix}*"),
            (Naming::Usual, Naming::Explicit { prefix: "" }) if !self.request.force_copy => {
                return self.ask_for_pattern();
            }
            _ => "*".into(),
        };
        self.insist(&format!("Do you want to migrate all workspaces to {:?}?", self.to.kind()), proposal)?;
        Ok(kept)
    }

    fn ask_for_pattern(&self) -> Result<String> {
        let choices =
            "Their names are shared with the whole organization.\n\n1. Rename them by a pattern.\n2. Keep them.";
        let pattern = match &*self.answer("Would you like to rename your workspaces?", choices)? {
            "1" => self.answer("How would you like to rename your workspaces?", "Enter a pattern such as app-*.")?,
            "2" => "*".into(),
            _ => String::new(),
        };
        if pattern.matches('*').count() != 1 {
            let detail = "Answer 1 and then a pattern with one *, or answer 2. Nothing was copied.";
            return Err(Diagnostic::error("Migration aborted by user.").detail(detail).into());
        }
        Ok(pattern)
    }

    fn answer(&self, question: &str, description: &str) -> Result<String> {
        let answer = self.workdir.user.can_answer().then(|| self.workdir.ask(question, description).ok());
        answer.flatten().filter(|answer| !answer.is_empty()).ok_or_else(|| {
            let detail = format!("Nothing was copied. Run init where it can ask this: {question}");
            Diagnostic::error("Error asking for new state name").detail(detail).into()
        })
    }
}
