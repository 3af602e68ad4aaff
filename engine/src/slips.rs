//! Finds the addresses of `-target` and `-replace` that match nothing, and what may have been meant.

use std::collections::BTreeSet;

use addrs::{AbsResourceInstance, ModuleInstance, Target};
use config::Config;
use plan::Plan;

/// Each search goes through every address, and nobody reads further.
const MOST_SEARCHES: usize = 10;

pub struct Slip {
    /// `-target` or `-replace`.
    pub option: &'static str,
    pub address: String,
    /// It is the address itself if that exists, and the targets leave it out.
    pub nearest: Option<String>,
}

pub fn slips(config: &Config, plan: &Plan, replace: &[AbsResourceInstance]) -> Vec<Slip> {
    if plan.errored || (plan.targets.is_empty() && replace.is_empty()) {
        return Vec::new();
    }
    let changed = plan.changes.iter().chain(&plan.drift);
    let changed = changed.flat_map(|change| [Some(&change.address), change.previous_address.as_deref()]).flatten();
    let stored = plan.prior_state.instances().map(|(address, ..)| address);
    let known = Known { config, instances: changed.cloned().chain(stored).collect() };

    // For a resource whose instances have keys, -replace without one has a warning of its own.
    let planned: BTreeSet<_> = plan.changes.iter().map(|change| &change.address).collect();
    let is_planned = |address: &AbsResourceInstance| {
        let next = planned.range::<&AbsResourceInstance, _>(address..).next();
        next.is_some_and(|next| {
            *next == address || (address.key.is_none() && next.containing() == address.containing())
        })
    };
    let targets = plan.targets.iter().filter(|target| !known.matches(target)).map(|target| ("-target", target.clone()));
    let replace = replace.iter().filter(|it| !is_planned(it)).map(|it| ("-replace", Target::Instance(it.clone())));
    let slip = |(number, (option, target)): (usize, (_, Target))| {
        let nearest = if number < MOST_SEARCHES { known.nearest(&target) } else { None };
        Slip { option, address: target.to_string(), nearest }
    };
    targets.chain(replace).enumerate().map(slip).collect()
}

struct Known<'a> {
    config: &'a Config,
    instances: BTreeSet<AbsResourceInstance>,
}

impl Known<'_> {
    /// A block that has no instance at present is no slip.
    fn matches(&self, target: &Target) -> bool {
        let has_instance = match target.instance() {
            Some(first) => self.instances.range(first..).next().is_some_and(|next| target.contains(next)),
            None => self.instances.iter().any(|instance| target.contains(instance)),
        };
        let has_keys = target.module().steps().iter().any(|step| !step.key.is_none());
        has_instance
            || !has_keys
                && match target {
                    Target::Module(module) => self.config.descendant(&module.path()).is_some(),
                    Target::Resource(resource) => self.config.resource(&resource.config()).is_some(),
                    Target::Instance(_) => false,
                }
    }

    fn nearest(&self, target: &Target) -> Option<String> {
        let given = target.to_string();
        // The right resource in the wrong module is far in letters, and near in meaning.
        let own = target.instance().map(|it| format!(".{}{}", it.resource, it.key));
        let is_elsewhere = |candidate: &str| own.as_ref().is_some_and(|own| format!(".{candidate}").ends_with(own));
        let distance = |candidate: &String| match strsim::osa_distance(&given, candidate) {
            edits if edits > 2 && is_elsewhere(candidate) => (2, edits),
            edits => (edits, edits),
        };
        self.candidates(target).into_iter().min_by_key(distance)
    }

    /// The addresses of the same kind.
    fn candidates(&self, target: &Target) -> BTreeSet<String> {
        let declared = self.config.walk();
        match target {
            Target::Module(_) => {
                let own = self.instances.iter().map(|instance| instance.module.clone());
                let modules: BTreeSet<_> =
                    own.flat_map(|own| std::iter::successors(Some(own), ModuleInstance::parent)).collect();
                let names = modules.iter().map(ToString::to_string).chain(declared.map(|it| it.path.to_string()));
                names.filter(|name| !name.is_empty()).collect()
            }
            Target::Resource(_) => {
                let blocks = declared.flat_map(|it| it.module.resources.keys().map(|resource| (&it.path, resource)));
                let blocks = blocks.map(|(module, resource)| addrs::ConfigResource {
                    module: module.clone(),
                    resource: resource.clone(),
                });
                let seen: BTreeSet<_> = self.instances.iter().map(AbsResourceInstance::config).collect();
                let unseen = blocks.filter(|block| !seen.contains(block)).map(|block| block.to_string());
                self.instances.iter().map(|it| it.containing().to_string()).chain(unseen).collect()
            }
            Target::Instance(_) => self.instances.iter().map(ToString::to_string).collect(),
        }
    }
}
