//! The temporary files of destroy provisioners, built from the objects that still exist.
//!
//! A delete comes before the puts that it is related to, so the values of the apply's own walk are too late for it, and
//! are those of the wrong objects. A walk of its own comes first. In it a managed resource has its stored objects, and a
//! module also has the instances that are leaving the configuration. It evaluates only what the files need.
//!
//! Much of a configuration makes no sense in that world, so an error there counts only if a file is missing in the end.

mod keys;

use addrs::{AbsResourceInstance, ModuleInstance};
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics, PROGRAM};
use evalctx::{EvalContext, ResourceValues};
use graph::NodeId;
use lang::{Reference, Subject};
use plan::{Action, Change, Plan};

use self::keys::Keys;
use crate::blueprint::{Blueprint, ModuleId, Node, Resource, ResourceKind, needed};
use crate::instance::Instance;
use crate::walk::{Job, Phase, StoredResources, Walk};

/// An object whose destroy provisioners will run, and refer to temporary files.
pub(crate) struct User<'a> {
    resource: &'a Resource<'a>,
    address: &'a AbsResourceInstance,
}

/// Usually there are none, and no walk is needed.
pub(crate) fn users<'a>(blueprint: &'a Blueprint<'a>, plan: &'a Plan) -> Vec<User<'a>> {
    let has_files = |resource: &Resource<'_>| blueprint.destroy_time_files(resource).next().is_some();
    let user = |change: &'a Change| {
        let resource = blueprint.resource_at(&change.address.config()).filter(|it| has_files(it))?;
        let is_provisioned = !plan.prior_state.object(&change.address, None)?.tainted;
        is_provisioned.then_some(User { resource, address: &change.address })
    };
    // A replacement that creates first deposes the old object, and a deposed one has no provisioners run.
    let deletes = |change: &&Change| matches!(change.action, Action::Delete | Action::DeleteThenCreate);
    plan.changes.iter().filter(deletes).filter(|change| change.deposed.is_none()).filter_map(user).collect()
}

/// Writes the files, or says which of them cannot be built. What it opens stays open until [`Walk::close_all`].
pub(crate) fn build(walk: &Walk<'_>, plan: &Plan, users: &[User<'_>], diags: &mut Diagnostics) -> bool {
    let blueprint = walk.blueprint;
    let files = users.iter().flat_map(|user| blueprint.destroy_time_files(user.resource)).map(|(_, file)| file.node);
    let phase = Former {
        walk,
        stored: StoredResources::new(blueprint, &plan.prior_state),
        needed: needed(blueprint, files, |resource| resource.kind != ResourceKind::Managed),
        keys: Keys::new(&plan.prior_state, users),
        causes: Default::default(),
    };
    if !walk.traverse(&blueprint.graph, &phase, diags) {
        return false;
    }
    let missing: Diagnostics = users.iter().filter_map(|user| user.missing_file(walk)).collect();
    let is_complete = missing.is_empty();
    if !is_complete {
        diags.extend(missing.into_iter().chain(phase.causes.into_inner()));
    }
    is_complete
}

/// The context in which an object's destroy provisioners find their files. That of a `removed` block is further out.
pub(crate) fn context<'w>(
    walk: &'w Walk<'_>,
    resource: &Resource<'_>,
    module: &ModuleInstance,
) -> Option<&'w EvalContext> {
    let depth = walk.blueprint.modules[resource.module].config.path.names().len();
    walk.context_of(&module.steps().iter().take(depth).cloned().collect())
}

impl User<'_> {
    fn missing_file(&self, walk: &Walk<'_>) -> Option<Diagnostic> {
        let context = context(walk, self.resource, &self.address.module);
        let is_built = |reference: &Reference, file: &Resource<'_>| {
            let Some(values) = context.and_then(|it| it.resources[file.slot].get()) else { return false };
            // A plan cannot write a file that holds `path.temp`, and its apply can.
            let is_there = |file: &Value| file.is_wholly_known() || file.contains_mark(&Marks::TEMP);
            let key = match &reference.subject {
                Subject::Resource { key, .. } if !key.is_none() || !file.repetition().has_keys() => key,
                _ if values.expansion().position(&self.address.key).is_some() => &self.address.key,
                _ => return values.whole().values().iter().any(is_there) || values.whole().is_empty(),
            };
            values.instance(key).is_some_and(is_there)
        };
        let (reference, file) =
            walk.blueprint.destroy_time_files(self.resource).find(|(at, file)| !is_built(at, file))?;
        let address = self.address;
        Some(Diagnostic::error("Invalid reference from destroy provisioner").at(&reference.span).detail(format!(
            "To destroy {address}, {} has to be built, and it needs a value that is gone: one of an object that no \
             longer exists, or the each.value of a key that has left for_each. Put that back, and remove it again \
             after you run:\n  {PROGRAM} destroy -target={}\nOr let the object go without its provisioner, with \
             \"{PROGRAM} state rm\".",
            file.address.resource,
            diag::shell_word(address),
        )))
    }
}

struct Former<'w> {
    walk: &'w Walk<'w>,
    stored: StoredResources<'w>,
    /// By node.
    needed: Vec<bool>,
    keys: Keys<'w>,
    /// The errors that have been passed over.
    causes: parking_lot::Mutex<Diagnostics>,
}

impl Phase for Former<'_> {
    fn open<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, _: &mut Diagnostics) {
        if !self.needed[node.index()] {
            return;
        }
        let mut own = Vec::new();
        self.leniently(|diags| self.open_needed(node, &mut own, diags));
        jobs.extend(own.into_iter().map(|job| -> Job<'j> {
            Box::new(move |_| {
                self.leniently(|diags| _ = job(diags));
                Some(())
            })
        }));
    }

    /// What the files are built from, such as a token, must last until they have been used.
    fn owner(&self, node: NodeId) -> Option<NodeId> {
        Some(node).filter(|_| !matches!(self.walk.blueprint.graph[node], Node::Close(_)))
    }
}

impl Former<'_> {
    fn leniently(&self, work: impl FnOnce(&mut Diagnostics)) {
        let mut diags = Diagnostics::new();
        work(&mut diags);
        self.causes.lock().extend(diags.into_iter().filter(Diagnostic::is_error));
    }

    fn open_needed<'j>(&'j self, node: NodeId, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let walk = self.walk;
        match (walk.blueprint.graph[node], walk.blueprint.resource_of(node)) {
            (Node::ModuleStart(module), _) => self.expand_module(module, diags),
            (_, Some(resource)) if resource.kind == ResourceKind::Managed => {
                walk.load_resource(resource, &self.stored, diags)
            }
            (_, Some(resource)) => {
                for context in walk.members(resource.module).iter().map(|member| &*member.context) {
                    let scope = walk.scope(resource.module, context);
                    let keys = self.keys.of_users(walk.blueprint, resource, &context.address);
                    let Some(expansion) = keys::widened(resource.repetition(), &scope, &keys, diags) else { continue };
                    let values = context.resources[resource.slot].get_or_init(|| ResourceValues::new(expansion));
                    jobs.extend(values.expansion().positions().map(|position| -> Job<'j> {
                        Box::new(move |diags| {
                            self.obtain(
                                &Instance::declared(walk, resource, (context, values), position),
                                context,
                                diags,
                            )
                        })
                    }));
                }
            }
            _ => walk.open(node, jobs, diags),
        }
    }

    /// Other instances are left out, unless their outputs are wanted, so that nothing is opened for them.
    fn expand_module(&self, id: ModuleId, diags: &mut Diagnostics) {
        let module = &self.walk.blueprint.modules[id];
        let is_read = module.outputs.values().any(|slot| self.needed[slot.node.index()]);
        let Some(call) = &module.call else { return };
        let members = self.walk.expand_call_as(
            id,
            self.walk.members(call.parent),
            |call, scope, caller, diags| {
                keys::widened(&call.repetition, scope, self.keys.of_call(caller, &call.name), diags)
            },
            |address| is_read || self.keys.leads_to_user(address),
            diags,
        );
        self.walk.set_members(id, members);
    }

    fn obtain(&self, instance: &Instance<'_>, context: &EvalContext, diags: &mut Diagnostics) -> Option<()> {
        if instance.resource.is_ephemeral() {
            return instance.open(false, diags);
        }
        // The plan has read a data source for the objects that are to be, which need not be the ones that there are.
        let config = instance.evaluate(diags)?;
        let is_as_read = |stored: &Value| {
            let mut given = config.entries().filter(|(_, given)| !given.is_null());
            given.all(|(name, given)| given.eq_ignoring_marks(stored.member(name)))
        };
        let value = match self.stored.value(instance.resource, context, &instance.address.key) {
            Some(stored) if is_as_read(&stored) => stored,
            // To read it again could overwrite a file that the plan carries.
            Some(stored) if self.writes_in_plan(&config) => stored,
            _ if config.is_wholly_known() => instance.read(&config, diags)?.value,
            _ => instance.unread(&config).with_marks(&config.deep_marks().without(&Marks::SENSITIVE)),
        };
        instance.publish(&value);
        Some(())
    }

    fn writes_in_plan(&self, config: &Value) -> bool {
        let mut found = false;
        config.walk(|_, part| {
            found |= part.as_str().is_some_and(|text| self.walk.plan_root.is_named_in(text));
            !found
        });
        found
    }
}
