//! Pairs what `import` blocks ask for with the instances of a plan.

use std::collections::{BTreeMap, BTreeSet};

use addrs::AbsResourceInstance;
use diag::{Diagnostic, Diagnostics};
use evalctx::Presence;
use plan::Importing;

use super::goal::Goal;
use super::planner::Planner;
use crate::blueprint::{ADD_BLOCK, ModuleId, Resource, no_target};
use crate::instance::Instance;
use crate::walk::{ImportBlock, Job, Place};

/// What is to be imported into the instances of one resource.
#[derive(Default)]
pub(super) struct Imports {
    /// Each with the module whose block asks for it.
    wanted: BTreeMap<AbsResourceInstance, (ModuleId, Box<Importing>)>,
    /// Some are not known yet, and any instance may be among those.
    pub is_deferred: bool,
}

impl Imports {
    pub(super) fn evaluate(planner: &Planner<'_>, resource: &Resource<'_>, diags: &mut Diagnostics) -> Self {
        let mut imports = Self::default();
        if let Goal::Import { address, id } = planner.plan_settings.goal
            && address.config() == resource.address
        {
            imports.wanted.insert(address.clone(), (resource.module, Box::new(Importing::Id(id.to_owned()))));
        }
        for &(module, import) in resource.imports.iter().filter(|_| planner.plan_settings.goal.keeps_changes()) {
            if resource.config.is_none() && import.for_each.is_none() && !planner.plan_settings.generate_config {
                let remedy = "Add a resource block, or have one written with -generate-config-out=FILE.";
                diags.push(no_target(&resource.address, remedy).at(&import.to.span));
                continue;
            }
            for member in planner.walk.members(module) {
                let block =
                    ImportBlock::new(planner.walk, resource, import, Place { module, context: &member.context });
                for (address, importing) in block.evaluate(diags) {
                    match imports.wanted.get(&address) {
                        Some(&(first, _)) if first == module => {
                            let error = Diagnostic::error(format!("Duplicate import configuration for \"{address}\""));
                            diags.push(error.detail("An instance can be imported only once.").at(&import.to.span));
                        }
                        // A caller knows better than the module that it calls.
                        Some(_) => {}
                        None => _ = imports.wanted.insert(address, (module, Box::new(importing))),
                    }
                }
                imports.is_deferred |= block.is_deferred();
            }
        }
        let is_undeclared = resource.config.is_none() && !resource.imports.is_empty();
        if is_undeclared
            && planner.plan_settings.goal.keeps_changes()
            && imports.wanted.is_empty()
            && !imports.is_deferred
            && !diags.has_errors()
        {
            let detail = format!("An import with an empty for_each names {}. {ADD_BLOCK}", resource.address);
            diags.push(Diagnostic::error("Resource has no configuration").detail(detail));
        }
        imports
    }

    pub(super) fn take(&mut self, address: &AbsResourceInstance) -> Option<Box<Importing>> {
        self.wanted.remove(address).map(|(_, importing)| importing)
    }

    /// Deals with the imports that no declared instance has taken. Returns those whose blocks will be generated.
    pub(super) fn open_undeclared<'j>(
        self,
        planner: &'j Planner<'j>,
        resource: &'j Resource<'j>,
        jobs: &mut Vec<Job<'j>>,
        diags: &mut Diagnostics,
    ) -> BTreeSet<AbsResourceInstance> {
        if resource.config.is_some() {
            // A later round makes an import whose instance is not known yet, but the command has no later round.
            let waits =
                |address: &_| planner.walk.put_off.is_some() && planner.walk.presence(address) == Presence::Unknown;
            let undeclared = self.wanted.keys().filter(|address| !waits(address));
            diags.extend(undeclared.map(|address| no_target(address, "Check its keys against count and for_each.")));
            return BTreeSet::new();
        }
        let generated = self.wanted.keys().cloned().collect();
        for (address, (_, import)) in self.wanted {
            let instance = Instance::stored(planner.walk, resource, address, None);
            jobs.push(Box::new(move |diags| planner.plan_generated(instance, &import, diags)));
        }
        generated
    }
}
