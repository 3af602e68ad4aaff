//! Finds the addresses of `-target`, `-exclude` and `-replace` that match nothing, and what may have been meant.

use std::collections::BTreeSet;

use addrs::{AbsResourceInstance, ConfigResource, ModuleInstance, ModuleStep, Target, Targeting};
use config::Config;
use plan::Plan;
use state::State;

/// Each search goes through every address, and nobody reads further.
const MOST_SEARCHES: usize = 10;

pub struct Slip {
    /// `-target`, `-exclude` or `-replace`.
    pub option: &'static str,
    pub address: String,
    pub hint: Option<Hint>,
}

pub enum Hint {
    Nearest(String),
    /// It exists, and the targets leave it out.
    LeftOut,
    /// It goes through a module that has `count` or `for_each`, and gives that no key.
    NeedsModuleKey,
}

pub fn slips_in_plan(config: &Config, plan: &Plan, replace: &[AbsResourceInstance]) -> Vec<Slip> {
    // What is deferred may yet match.
    if plan.errored || !plan.deferred.is_empty() || (plan.targets.is_everything() && replace.is_empty()) {
        return Vec::new();
    }
    let mut known = Known::new(config, &plan.prior_state);
    let changes = plan.changes.iter().chain(&plan.drift);
    known
        .instances
        .extend(changes.flat_map(|it| [Some(&it.address), it.previous_address.as_deref()]).flatten().cloned());
    let planned = plan.changes.iter().map(|change| change.address.clone()).collect();
    // For a resource whose instances have keys, -replace without one has a warning of its own.
    let as_target = |it: &AbsResourceInstance| {
        if it.key.is_none() { Target::Resource(it.containing()) } else { Target::Instance(it.clone()) }
    };
    let replace = replace.iter().map(as_target).filter(|target| !has_instance(&planned, target));
    known.slips(&plan.targets, replace)
}

/// For an operation that gives only a state.
pub fn slips_in_state(config: &Config, state: &State, targets: &Targeting) -> Vec<Slip> {
    if targets.is_everything() { Vec::new() } else { Known::new(config, state).slips(targets, std::iter::empty()) }
}

fn has_instance(instances: &BTreeSet<AbsResourceInstance>, target: &Target) -> bool {
    match target.instance() {
        Some(first) => instances.range(first..).next().is_some_and(|next| target.contains(next)),
        None => instances.iter().any(|instance| target.contains(instance)),
    }
}

struct Known<'a> {
    config: &'a Config,
    instances: BTreeSet<AbsResourceInstance>,
}

impl<'a> Known<'a> {
    fn new(config: &'a Config, state: &State) -> Self {
        Self { config, instances: state.instances().map(|(address, ..)| address).collect() }
    }

    fn slips(&self, targets: &Targeting, replace: impl Iterator<Item = Target>) -> Vec<Slip> {
        // A block that has no instance at present is no slip.
        let is_block =
            |it: &Target| if targets.excludes() { self.may_be_declared(it) } else { self.is_plain_block(it) };
        let unmatched = targets.addresses().iter().filter(|it| !has_instance(&self.instances, it) && !is_block(it));
        let all = unmatched
            .map(|target| (targets.option(), target.clone()))
            .chain(replace.map(|target| ("-replace", target)));
        let slip = |(number, (option, target)): (usize, (_, Target))| {
            let hint = if number < MOST_SEARCHES { self.hint(&target) } else { None };
            Slip { option, address: target.to_string(), hint }
        };
        all.enumerate().map(slip).collect()
    }

    /// Whether the configuration declares it, whatever values its keys take.
    fn is_plain_block(&self, target: &Target) -> bool {
        target.is_keyless() && !self.lacks_module_key(target) && self.has_block(target)
    }

    /// A plan knows nothing of the excluded instances that have no object.
    fn may_be_declared(&self, excluded: &Target) -> bool {
        self.has_block(excluded) && (excluded.is_keyless() || !self.lacks_module_key(excluded))
    }

    fn has_block(&self, target: &Target) -> bool {
        match target.instance() {
            Some(instance) => self.config.resource(&instance.config()).is_some(),
            None => self.config.descendant(&target.module().path()).is_some(),
        }
    }

    fn lacks_module_key(&self, target: &Target) -> bool {
        let steps = target.module().steps();
        // The last module of a target may stand for all of its instances.
        let through = &steps[..steps.len().saturating_sub(usize::from(matches!(target, Target::Module(_))))];
        let mut lacks = through.iter().scan(self.config, |config, step: &ModuleStep| {
            let call = config.module.calls.get(&step.name)?;
            *config = config.children.get(&step.name)?;
            Some(call.repetition.has_keys() && step.key.is_none())
        });
        lacks.any(|lacks_key| lacks_key)
    }

    fn hint(&self, target: &Target) -> Option<Hint> {
        if has_instance(&self.instances, target) {
            return Some(Hint::LeftOut);
        }
        if self.is_plain_block(target) {
            return None;
        }
        let given = target.to_string();
        // The right resource in the wrong module is far in letters, and near in meaning.
        let own = target.instance().map(|it| format!(".{}{}", it.resource, it.key));
        let is_elsewhere = |candidate: &str| own.as_ref().is_some_and(|own| format!(".{candidate}").ends_with(own));
        let distance = |candidate: &String| {
            let edits = strsim::osa_distance(&given, candidate);
            (if is_elsewhere(candidate) { edits.min(2) } else { edits }, edits)
        };
        let nearest = self.candidates(target).into_iter().filter(|candidate| *candidate != given).min_by_key(distance);
        match nearest {
            _ if self.lacks_module_key(target) && !nearest.as_deref().is_some_and(is_elsewhere) => {
                Some(Hint::NeedsModuleKey)
            }
            nearest => nearest.map(Hint::Nearest),
        }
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
                let blocks = blocks
                    .map(|(module, resource)| ConfigResource { module: module.clone(), resource: resource.clone() });
                let seen: BTreeSet<_> = self.instances.iter().map(AbsResourceInstance::config).collect();
                let unseen = blocks.filter(|block| !seen.contains(block)).map(|block| block.to_string());
                self.instances.iter().map(|it| it.containing().to_string()).chain(unseen).collect()
            }
            Target::Instance(_) => self.instances.iter().map(ToString::to_string).collect(),
        }
    }
}
