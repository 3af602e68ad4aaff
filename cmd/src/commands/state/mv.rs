//! `terraform state mv`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use addrs::{AbsResource, AbsResourceInstance, ModuleInstance, Resource, Target};
use backend::{Backend, Purpose};
use diag::Diagnostic;
use state::State;
use workdir::Workdir;

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::{address, signals};

pub(in crate::commands) static COMMAND: Command = Command {
    name: "state mv",
    synopsis: "Give an instance, a resource or a module another address",
    operands: "SOURCE DESTINATION",
    arity: Arity::exactly(2, "Required argument missing"),
    description: "Moves what is at SOURCE to DESTINATION, in the same state or into another state file. A \"moved\" \
                  block does the same as part of a plan.",
    flags: &[
        super::EDIT_FLAGS,
        super::DRY_RUN,
        flags::LOCKING,
        flags::VARIABLES,
        flags::IGNORE_REMOTE_VERSION,
        &[
            Flag::text("state-out", "FILE", "Move into this state file, which is created if need be."),
            Flag::text("backup-out", "FILE", "Keep the previous contents of -state-out here."),
        ],
    ],
    run,
    ..Command::DEFAULT
};

/// Each old address with its new one.
type Moves = Vec<(Target, Target)>;

fn run(cx: &Context, args: &Args) -> Outcome {
    let (from, to): (Target, Target) = (address::parse("", args.operand(0))?, address::parse("", args.operand(1))?);
    let workdir = cx.workdir(args);
    let source_backend = super::edited_backend(&workdir, args)?;
    let destination_backend = destination_backend(&workdir, args, &source_backend)?;
    let _watch = signals::watch();
    let source_store = super::lock(&workdir, &source_backend, "state-mv")?;
    let lock = |backend| workdir.lock(&backend, &workdir.workspace()?, Purpose::Other("state-mv"));
    let destination_store = destination_backend.map(lock).transpose()?;

    let mut source = source_store.state().clone();
    let mut destination = destination_store.as_ref().map(|store| store.state().clone());
    let moves = plan_moves(&source, destination.as_ref().unwrap_or(&source), &from, &to)?;
    let (mut taken, renames) = take(&mut source, &moves);
    let renames = renames.iter().map(|(old, new)| (old, new));
    match &mut destination {
        // The old names mean something else in another state's own objects.
        Some(destination) => {
            taken.follow_moves(renames);
            put(destination, taken);
        }
        None => {
            put(&mut source, taken);
            source.follow_moves(renames);
        }
    }

    let dry_run = args.switch("dry-run");
    if !dry_run {
        // The destination comes first, so that a failure leaves the objects in both states and not in neither.
        destination_store.zip(destination).map(|(store, state)| workdir.commit(store, &state)).transpose()?;
        workdir.commit(source_store, &source)?;
    }
    let quoted = |address: &Target| cty::text::quote(&address.to_string());
    let verb = if dry_run { "Would move" } else { "Move" };
    moves.iter().for_each(|(from, to)| cx.out.line(format_args!("{verb} {} to {}", quoted(from), quoted(to))));
    if !dry_run {
        cx.out.line(format_args!("Successfully moved {} object(s).", moves.len()));
    }
    Ok(SUCCESS)
}

/// The backend of `-state-out`, unless that is the state that is being edited anyway.
fn destination_backend(workdir: &Workdir<'_>, args: &Args, source: &Backend) -> Result<Option<Backend>, Failure> {
    let Some(file) = args.text("state-out") else {
        let detail = "It names the backup of -state-out. Give that option too, or leave this one out.";
        let refusal = Diagnostic::error("Invalid command line options: -backup-out").detail(detail);
        return args.text("backup-out").map_or(Ok(None), |_| Err(refusal.into()));
    };
    if source.is_local()
        && sys::disk::is_same_file(Path::new(file), Path::new(&source.location(&workdir.workspace()?)?))
    {
        return Ok(None);
    }
    super::with_backup(workdir, workdir.local_backend(), Some(file), args.text("backup-out")).map(Some)
}

fn plan_moves(source: &State, destination: &State, from: &Target, to: &Target) -> Result<Moves, Failure> {
    let found = super::matching(source, from);
    let refuse = |summary: &str, reason: &str| -> Failure {
        Diagnostic::error(summary).detail(format!("{from} cannot move to {to}: {reason}.")).into()
    };
    let absent = || refuse("Invalid source address", "the state has nothing at that address");
    let unsuitable = |reason| refuse("Invalid target address", reason);
    let check_kind = |old: &Resource, new: &Resource| match (old.mode, &old.type_name) == (new.mode, &new.type_name) {
        true => Ok(()),
        false => Err(refuse("Invalid state move request", "a resource keeps its mode and its type")),
    };
    match (from, found.as_slice(), to) {
        (_, [], _) => Err(absent()),
        (Target::Module(old), _, Target::Module(new)) => {
            Some(module_moves(&found, destination, old, new)?).filter(|moves| !moves.is_empty()).ok_or_else(absent)
        }
        (Target::Module(_), ..) => Err(unsuitable("a module can move only to a module")),
        // A resource without `count` or `for_each` stands for its one instance.
        (_, [old], _) if old.key.is_none() || matches!(from, Target::Instance(_)) => {
            let new = to.instance().ok_or_else(|| unsuitable("an instance can move only to an instance"))?;
            check_kind(&old.resource, &new.resource)?;
            if destination.instance(&new).is_some() {
                return Err(unsuitable("there is an instance at that address already"));
            }
            Ok(vec![(Target::Instance(old.clone()), Target::Instance(new))])
        }
        (_, [old, ..], Target::Resource(new)) => {
            check_kind(&old.resource, &new.resource)?;
            if destination.resources.contains_key(new) {
                return Err(unsuitable("there is a resource at that address already"));
            }
            Ok(vec![(from.clone(), to.clone())])
        }
        _ => Err(unsuitable("a whole resource can move only to a whole resource")),
    }
}

/// One move for the module instance, and one for each that is nested in it.
fn module_moves(
    found: &[AbsResourceInstance],
    destination: &State,
    old: &ModuleInstance,
    new: &ModuleInstance,
) -> Result<Moves, Failure> {
    let occupied: BTreeSet<&ModuleInstance> = destination.resources.keys().map(|resource| &resource.module).collect();
    let modules: BTreeSet<&ModuleInstance> = found.iter().map(|address| &address.module).collect();
    let mut moves = Moves::new();
    for module in modules {
        let Some(rest) = module.steps().strip_prefix(old.steps()) else { continue };
        let moved: ModuleInstance = new.steps().iter().chain(rest).cloned().collect();
        if occupied.contains(&moved) {
            return Err(Failure::Plain(format!("Error moving state: the destination {moved} exists already.")));
        }
        moves.push((Target::Module(module.clone()), Target::Module(moved)));
    }
    Ok(moves)
}

/// Removes what moves. Returns it under its new addresses, and each instance's old address with its new one.
fn take(source: &mut State, moves: &Moves) -> (State, Vec<(AbsResourceInstance, AbsResourceInstance)>) {
    let (mut taken, mut renames) = (State::default(), Vec::new());
    let (mut modules, mut resources) = (BTreeMap::new(), Vec::new());
    for step in moves {
        match step {
            (Target::Module(old), Target::Module(new)) => drop(modules.insert(old, new)),
            (Target::Resource(old), Target::Resource(new)) => {
                resources.extend(source.resources.remove_entry(old).map(|entry| (entry, new.clone())));
            }
            (Target::Instance(old), Target::Instance(new)) => {
                let provider = source.resources.get(&old.containing()).map(|resource| resource.provider.clone());
                if let Some((provider, instance)) = provider.zip(source.remove_instance(old)) {
                    taken.set_instance(new, &provider, instance);
                    renames.push((old.clone(), new.clone()));
                }
            }
            _ => {}
        }
    }
    for (old, resource) in source.resources.extract_if(.., |address, _| modules.contains_key(&address.module)) {
        let new = AbsResource { module: modules[&old.module].clone(), ..old.clone() };
        resources.push(((old, resource), new));
    }
    for ((old, resource), new) in resources {
        renames.extend(resource.instances.keys().map(|key| (old.instance(key.clone()), new.instance(key.clone()))));
        taken.resources.insert(new, resource);
    }
    (taken, renames)
}

fn put(destination: &mut State, taken: State) {
    for (address, resource) in taken.resources {
        match destination.resources.get_mut(&address) {
            Some(existing) => existing.instances.extend(resource.instances),
            None => drop(destination.resources.insert(address, resource)),
        }
    }
}
