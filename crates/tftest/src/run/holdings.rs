//! Whose the objects in a test's state are: made for real, made up by a mock, or only imported.
//!
//! Each run has its own mocks, so a run may mock what an earlier one really made, and the other way round. A mock then
//! works on a copy, and the real object stays on record. What a mock made never reaches a real provider.

use addrs::{AbsProviderConfig, AbsResourceInstance, ConfigResource, ResourceMode};
use diag::Diagnostic;
use plan::{Action, Plan};
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Instance, State};

use super::prepare::Prepared;

pub(super) type Addresses = FxHashSet<AbsResourceInstance>;

#[derive(Clone, Default)]
pub(super) struct Holdings {
    /// As the last apply left it.
    pub(super) state: State,
    /// The real objects that the test has made and not destroyed, as their providers last described them.
    pub(super) made: State,
    /// Those in `state` that existed before the test.
    imported: Addresses,
    /// Those in `state` that a mock last answered for.
    mocked: Addresses,
}

impl Holdings {
    /// The holdings as a run with these mocks is to find them.
    pub(super) fn seen_by(&self, prepared: &Prepared) -> Self {
        let mut seen = Self { mocked: Addresses::default(), ..self.clone() };
        for (address, provider, _) in managed(&self.state).chain(managed(&self.made)) {
            if prepared.mocks_stored(&address, provider) {
                seen.mocked.insert(address);
            } else if self.mocked.contains(&address) {
                seen.state.remove_instance(&address);
                seen.imported.remove(&address);
            }
        }
        for (address, provider, instance) in managed(&self.made).filter(|it| !seen.mocked.contains(&it.0)) {
            seen.state.set_instance(&address, provider, instance.clone());
        }
        seen
    }

    /// The holdings at the start of a plan's apply. The plan releases the imported objects that it would have deleted.
    pub(super) fn admit(&self, plan: &mut Plan, prepared: &Prepared) -> Result<Self, Diagnostic> {
        let changes = || plan.drift.iter().chain(&plan.changes);
        let origins: FxHashMap<_, _> =
            changes().filter_map(|change| Some((&change.address, change.previous_address.as_deref()?))).collect();
        let importing: FxHashSet<_> = changes().filter(|it| it.importing.is_some()).map(|it| &it.address).collect();
        let mut next = Self { state: plan.prior_state.clone(), ..Self::default() };
        for (address, provider, instance) in managed(&self.made).filter(|it| self.mocked.contains(&it.0)) {
            next.made.set_instance(&address, provider, instance.clone());
        }
        for (address, provider, instance) in managed(&plan.prior_state) {
            let origin = origins.get(&address).copied().unwrap_or(&address);
            let is_mocked = prepared.mocks_stored(&address, provider);
            if importing.contains(&address) || self.imported.contains(origin) || self.state.instance(origin).is_none() {
                next.imported.insert(address.clone());
            } else if self.mocked.contains(origin) {
                if !is_mocked {
                    return Err(leaves_its_mock(origin, &address));
                }
            } else if !is_mocked {
                next.made.set_instance(&address, provider, instance.clone());
            } else if let Some(resource) = self.made.resources.get(&origin.containing()) {
                let real = resource.instances.get(&origin.key).cloned().unwrap_or_default();
                next.made.set_instance(origin, &resource.provider, real);
            }
        }
        for change in plan.changes.iter_mut().filter(|change| next.imported.contains(&change.address)) {
            match change.action {
                Action::Delete => change.action = Action::Forget,
                action if action.destroys() && !prepared.mocks(&change.address, &change.provider) => {
                    return Err(replaces_import(&change.address));
                }
                _ => {}
            }
        }
        let stored = managed(&plan.prior_state).filter(|it| prepared.mocks_stored(&it.0, it.1)).map(|it| it.0);
        let changed = plan.changes.iter().filter(|change| prepared.mocks(&change.address, &change.provider));
        next.mocked = stored.chain(changed.map(|change| change.address.clone())).collect();
        Ok(next)
    }

    /// Whether a change to this instance is one to a real object of the test's own.
    pub(super) fn owns(&self, address: &AbsResourceInstance) -> bool {
        address.resource.mode == ResourceMode::Managed
            && !self.mocked.contains(address)
            && !self.imported.contains(address)
    }

    /// Takes the result of the apply that these holdings were admitted to.
    pub(super) fn settle(&mut self, state: State) {
        let mut made = State::default();
        let set_aside = managed(&self.made).filter(|it| !self.owns(&it.0) || self.state.instance(&it.0).is_none());
        for (address, provider, instance) in set_aside.chain(managed(&state).filter(|it| self.owns(&it.0))) {
            made.set_instance(&address, provider, instance.clone());
        }
        self.imported.retain(|address| state.instance(address).is_some());
        (self.state, self.made) = (state, made);
    }

    /// The real objects that the mocks of the current run keep out of its reach.
    pub(super) fn out_of_reach(&self) -> impl Iterator<Item = (AbsResourceInstance, &Instance)> {
        let is_hidden = |address: &_| self.mocked.contains(address) || self.state.instance(address).is_none();
        managed(&self.made).filter(move |it| is_hidden(&it.0)).map(|(address, _, instance)| (address, instance))
    }

    /// What a teardown with the current run's mocks must leave: the imported, and what is out of its reach or is
    /// needed by something that is.
    pub(super) fn spared(&self) -> Addresses {
        let objects = self.out_of_reach().flat_map(|(_, instance)| instance.objects());
        let needed: FxHashSet<&ConfigResource> = objects.flat_map(|(_, object)| object.dependencies.iter()).collect();
        let needed = managed(&self.made).map(|it| it.0).filter(|address| needed.contains(&address.config()));
        self.imported.iter().cloned().chain(self.out_of_reach().map(|it| it.0)).chain(needed).collect()
    }

    /// All that the test has made and that is still there.
    pub(super) fn left(&self) -> State {
        let mut left = self.made.clone();
        for (address, provider, instance) in managed(&self.state).filter(|it| !self.imported.contains(&it.0)) {
            left.set_instance(&address, provider, instance.clone());
        }
        left
    }
}

fn managed(state: &State) -> impl Iterator<Item = (AbsResourceInstance, &AbsProviderConfig, &Instance)> {
    let instances = state.instances().filter(|(address, ..)| address.resource.mode == ResourceMode::Managed);
    instances.map(|(address, resource, instance)| (address, &resource.provider, instance))
}

fn replaces_import(address: &AbsResourceInstance) -> Diagnostic {
    Diagnostic::error("Test would destroy an imported object").detail(format!(
        "This run would replace {address}, which existed before the test and was only imported. Nothing was applied. \
         Make its arguments match the object, or give the run command = plan."
    ))
}

fn leaves_its_mock(origin: &AbsResourceInstance, address: &AbsResourceInstance) -> Diagnostic {
    Diagnostic::error("Mocked object moved to a real provider").detail(format!(
        "{origin} was made up by a mock, and this run moves it to {address}, which is not mocked. Nothing was applied. \
         Override {address} as well."
    ))
}
