//! Copies state from one backend to another, with the user's approval.

use backend::{Backend, DEFAULT_WORKSPACE, Naming, Purpose};
use diag::Diagnostic;
use state::StateFile;

use super::BackendRequest;
use crate::{Result, Workdir};

const UNASKED: &str = "Nothing was copied. Run init where it can ask, or add -force-copy to approve beforehand.";

pub(super) struct Migration<'a> {
    pub workdir: &'a Workdir<'a>,
    pub request: &'a BackendRequest<'a>,
    pub from: &'a Backend,
    pub to: &'a Backend,
}

impl Migration<'_> {
    /// With `retires`, each local state that has been dealt with becomes its own backup, so that it is not used again.
    pub(super) fn run(&self, retires: bool) -> Result<()> {
        let names = self.from.workspaces()?.unwrap_or_else(|| vec![DEFAULT_WORKSPACE.into()]);
        let mut filled = Vec::new();
        for name in &names {
            self.from.check_visible(name)?;
            self.from.check_journals(name, &self.workdir.encryption(name)?.state)?;
            if self.workdir.read(self.from, name)?.is_some_and(|file| !file.state.is_empty()) {
                filled.push(name.as_str());
            }
        }
        if filled.is_empty() {
            return Ok(());
        }
        let is_single = names.len() == 1 && !matches!(self.from.naming(), Naming::Explicit { .. });
        let main = match self.to.naming() {
            Naming::Usual => DEFAULT_WORKSPACE,
            Naming::Only(name) => name,
            Naming::Explicit { .. } => return self.copy_under_names(&filled, is_single, retires),
        };
        if is_single {
            self.copy(filled[0], main, false, retires)?;
            return if filled[0] == main { Ok(()) } else { self.workdir.select_workspace(main) };
        }
        let (from, to) = (self.from.kind(), self.to.kind());
        if self.to.naming() == Naming::Usual && self.to.workspaces()?.is_some() {
            self.insist(
                &format!("Do you want to migrate all workspaces to {to:?}?"),
                &format!("Each workspace of the previous {from:?} backend will be copied, over any of the same name."),
            )?;
            return filled.iter().try_for_each(|name| self.copy(name, name, true, retires));
        }
        let current = self.workdir.workspace()?;
        self.insist(
            "Destination state doesn't support workspaces. Do you want to copy only your current workspace?",
            &format!(
                "The workspace {current:?} will become the state of the {to:?} backend. The others stay where they are."
            ),
        )?;
        self.copy(&current, main, false, retires)?;
        self.workdir.select_workspace(main)
    }

    pub(super) fn copy(&self, source: &str, destination: &str, is_approved: bool, retires: bool) -> Result<()> {
        // Only files can be told apart by their location: a server may keep a state for each user at one address.
        if self.from.is_local() && self.to.is_local() && self.from.location(source)? == self.to.location(destination)? {
            return Ok(());
        }
        // The question comes before the locks: other settings may still lead to the same state, and to the same lock.
        let Some(seen) = self.workdir.read(self.from, source)?.filter(|file| !file.state.is_empty()) else {
            return Ok(());
        };
        let existing = self.workdir.read(self.to, destination)?;
        let is_there =
            existing.as_ref().is_some_and(|file| file.lineage == seen.lineage && file.state.is_same(&seen.state));
        let is_wanted = !is_there && (is_approved || self.approve_copy(&seen, existing.as_ref())?);
        if !is_wanted && !retires {
            return Ok(());
        }
        let _shield = self.workdir.user.shield();
        let old = self.workdir.lock(self.from, source, Purpose::Other("migration source state"))?;
        if is_wanted && let Some(file) = old.file() {
            let mut new = self.workdir.lock(self.to, destination, Purpose::Other("migration destination state"))?;
            if !is_unchanged(new.file(), existing.as_ref()) {
                return Err(Diagnostic::error("Error copying state")
                    .detail("Someone has just written to the new backend, so nothing was copied. Run init again.")
                    .into());
            }
            new.push(file.clone())?;
            self.workdir.unlock(new)?;
        }
        if retires { Ok(old.remove()?) } else { self.workdir.unlock(old) }
    }

    fn approve_copy(&self, source: &StateFile, existing: Option<&StateFile>) -> Result<bool> {
        let size = |file: &StateFile| format!("{} resource(s), at serial {}", file.state.resources.len(), file.serial);
        let there = match existing.filter(|file| !file.state.is_empty()) {
            Some(file) => format!("has another state, with {},\nwhich the copy would overwrite.", size(file)),
            None => "has no state.".into(),
        };
        self.approve(
            "Do you want to copy existing state to the new backend?",
            &format!(
                "The previous {:?} backend has a state with {}.\nThe new {:?} backend {there}\nEnter \"yes\" to copy, \
                 or \"no\" to go on with what the new backend has.",
                self.from.kind(),
                size(source),
                self.to.kind(),
            ),
        )
    }

    pub(super) fn insist(&self, question: &str, description: &str) -> Result<()> {
        if !self.request.force_copy && !self.workdir.user.can_answer() {
            return Err(Diagnostic::error("Error asking for state migration action: input is disabled")
                .detail(UNASKED)
                .into());
        }
        let approved = self.approve(question, &format!("{description}\nEnter \"yes\" to go on, or \"no\" to stop."))?;
        let refusal =
            || Diagnostic::error("Migration aborted by user.").detail("Both backends are as they were.").into();
        approved.then_some(()).ok_or_else(refusal)
    }

    pub(super) fn approve(&self, question: &str, description: &str) -> Result<bool> {
        if self.request.force_copy {
            return Ok(true);
        }
        if !self.workdir.user.can_answer() {
            let summary = "Can't ask approval for state migration when interactive input is disabled.";
            return Err(Diagnostic::error(summary).detail(UNASKED).into());
        }
        let unanswered =
            |cause: &str| Diagnostic::error(format!("Error asking for confirmation: {cause}")).detail(UNASKED);
        for _ in 0..2 {
            match self
                .workdir
                .ask(question, description)
                .map_err(|error| unanswered(&error.to_string()))?
                .to_lowercase()
                .as_str()
            {
                "yes" => return Ok(true),
                "no" => return Ok(false),
                _ => {}
            }
        }
        Err(unanswered("the answer was neither yes nor no").into())
    }
}

fn is_unchanged(now: Option<&StateFile>, before: Option<&StateFile>) -> bool {
    now.map(|file| (&file.lineage, file.serial)) == before.map(|file| (&file.lineage, file.serial))
}
