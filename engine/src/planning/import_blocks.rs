//! Pairs what `import` blocks ask for with the instances of a plan.

use std::collections::{BTreeMap, BTreeSet};

use addrs::AbsResourceInstance;
use diag::{Diagnostic, Diagnostics};
use plan::Importing;

use super::goal::Goal;
use super::planner::Planner;
use crate::blueprint::Resource;
use crate::instance::Instance;
use crate::walk::{ADD_BLOCK, ImportBlock, Job, no_target};

/// What is to be imported into the instances of one resource.
#[derive(Default)]
pub(super) struct Imports(BTreeMap<AbsResourceInstance, Box<Importing>>);

impl Imports {
    pub(super) fn evaluate(planner: &Planner<'_>, resource: &Resource<'_>, diags: &mut Diagnostics) -> Self {
        let mut imports = Self::default();
        if let Goal::Import { address, id } = planner.plan_settings.goal
            && address.config() == resource.address
        {
            imports.0.insert(address.clone(), Box::new(Importing::Id(id.to_owned())));
        }
        for import in resource.imports.iter().filter(|_| planner.plan_settings.goal.keeps_changes()) {
            if resource.config.is_none() && import.for_each.is_none() && !planner.plan_settings.generate_config {
                let remedy = "Add a resource block, or have one written with -generate-config-out=FILE.";
                diags.push(no_target(&resource.address, remedy).at(&import.to.span));
                continue;
            }
            for (address, importing) in (ImportBlock::new(planner.walk, resource, import)).evaluate(diags) {
                if imports.0.insert(address.clone(), Box::new(importing)).is_some() {
                    let error = Diagnostic::error(format!("Duplicate import configuration for \"{address}\""));
                    diags.push(error.detail("An instance can be imported only once.").at(&import.to.span));
                }
            }
        }
        let is_undeclared = resource.config.is_none() && !resource.imports.is_empty();
        if is_undeclared && planner.plan_settings.goal.keeps_changes() && imports.0.is_empty() && !diags.has_errors() {
            let detail = format!("An import with an empty for_each names {}. {ADD_BLOCK}", resource.address);
            diags.push(Diagnostic::error("Resource has no configuration").detail(detail));
        }
        imports
    }

    pub(super) fn take(&mut self, address: &AbsResourceInstance) -> Option<Box<Importing>> {
        self.0.remove(address)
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
            diags.extend(self.0.keys().map(|address| no_target(address, "Check its keys against count and for_each.")));
            return BTreeSet::new();
        }
        let generated = self.0.keys().cloned().collect();
        for (address, import) in self.0 {
            let instance = Instance::stored(planner.walk, resource, address, None);
            jobs.push(Box::new(move |diags| planner.plan_generated(instance, &import, diags)));
        }
        generated
    }
}
