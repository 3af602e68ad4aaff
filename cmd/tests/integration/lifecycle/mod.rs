//! Random configurations, edits, failures and drift, applied with the test provider.
//!
//! After every run the state matches what the provider holds and the order rules were kept; a clean apply converges.
//! `TUFF_TEST_SEEDS=FIRST..END` chooses the seeds. Terraform, where it is installed, goes through the same steps. Both must
//! plan the same actions, make the same changes and store the same state, and Tuff must keep every order that Terraform does.

mod deferral;
mod model;
mod order;
mod paired;
mod planned;
mod project;
mod source;
mod waiting;

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};

use model::{Configuration, RESOURCES};
use planned::Planned;
use project::{Change, Project, State};

const ENGINE: &str = env!("CARGO_BIN_EXE_terraform");
const STEPS: usize = 6;

#[test]
fn any_history_converges_and_keeps_the_order_rules() {
    let engines: Vec<_> = reference().into_iter().chain([engine()]).collect();
    for_each_seed(12, &engines, live_through);
}

/// Runs a test with a new project for each engine, for that many seeds or for those that `TUFF_TEST_SEEDS` chooses.
fn for_each_seed(usual: u64, engines: &[PathBuf], test: fn(&[Project], &mut StdRng) -> Result<(), String>) {
    let seeds = env::var("TUFF_TEST_SEEDS").unwrap_or_else(|_| format!("0..{usual}"));
    let (first, end) = seeds.split_once("..").expect("TUFF_TEST_SEEDS is FIRST..END");
    let mut failures = Vec::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut projects: Vec<_> = engines.iter().map(|path| Project::new(path)).collect();
        if let Err(failure) = test(&projects, &mut StdRng::seed_from_u64(seed)) {
            let kept: Vec<_> = projects.iter_mut().map(Project::keep).collect();
            failures.push(format!("seed {seed}, kept in {kept:?}: {failure}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn engine() -> PathBuf {
    env::var_os("TUFF_TEST_ENGINE").map_or_else(|| ENGINE.into(), PathBuf::from)
}

/// `TUFF_TEST_REFERENCE` names the engine to compare with, or none if it is empty.
fn reference() -> Option<PathBuf> {
    let path = |name| env::var_os(name).map(PathBuf::from);
    if let Some(named) = path("TUFF_TEST_REFERENCE") {
        return Some(named).filter(|named| !named.as_os_str().is_empty());
    }
    let installed = crate::service::peers().join("bin/terraform");
    Some(installed).filter(|installed| installed.exists() || path("TUFF_TEST_NO_SKIP").is_some())
}

#[derive(Debug, Default)]
struct Step {
    flags: Vec<String>,
    faults: Vec<String>,
    /// The id of an object that is changed behind the engine's back, and whether it is removed.
    drift: Option<(String, bool)>,
    saves_plan: bool,
}

impl Step {
    fn random(configuration: &Configuration, state: &State, random: &mut StdRng) -> Self {
        let mut step = Self { saves_plan: random.random_bool(0.25), ..Self::default() };
        let instance = configuration.resources.choose(random).and_then(|resource| resource.instance(random));
        match (random.random_range(0..14), instance) {
            (0, _) => step.flags.push("-destroy".into()),
            (1, _) => step.flags.push("-refresh=false".into()),
            (2 | 7, Some(instance)) => step.flags.push(format!("-target={instance}")),
            (8, Some(instance)) => step.flags.extend(["-destroy".into(), format!("-target={instance}")]),
            (3 | 4, Some(instance)) => step.flags.push(format!("-replace={instance}")),
            (5 | 6, _) => step.drift = state.keys().choose(random).map(|id| (id.clone(), random.random_bool(0.6))),
            _ => {}
        }
        for _ in 0..random.random_range(0..4) {
            let kinds = [("create", "fail"), ("create", "fail-after"), ("update", "fail"), ("delete", "fail")];
            let (call, effect) = kinds.choose(random).unwrap();
            step.faults.push(format!("{call} r{}_* {effect}", random.random_range(0..RESOURCES)));
        }
        step
    }

    fn is_whole(&self) -> bool {
        self.flags.iter().all(|flag| !flag.starts_with("-target") && flag != "-destroy")
    }
}

fn live_through(mut projects: &[Project], random: &mut StdRng) -> Result<(), String> {
    let mut configuration = Configuration::random(random);
    for number in 0..STEPS {
        let step = Step::random(&configuration, &projects[0].state(), random);
        projects =
            take(projects, &configuration, &step).map_err(|failure| format!("step {number}, {step:?}: {failure}"))?;
        (0..random.random_range(1..4)).for_each(|_| configuration.edit(random));
    }
    projects =
        take(projects, &configuration, &Step::default()).map_err(|failure| format!("the clean apply: {failure}"))?;
    let destroy = Step { flags: vec!["-destroy".into()], ..Step::default() };
    take(projects, &configuration, &destroy).map(drop).map_err(|failure| format!("the clean destroy: {failure}"))
}

#[derive(Clone, Debug, PartialEq)]
struct Outcome {
    succeeded: bool,
    has_cycle: bool,
    changes: BTreeSet<Change>,
    state: State,
}

/// Returns the projects that can go on.
fn take<'p>(projects: &'p [Project], configuration: &Configuration, step: &Step) -> Result<&'p [Project], String> {
    for project in projects {
        project.configure(configuration);
        project.write("cloud/faults", "");
        drift(project, step);
    }
    // Where Tuff keeps more order, a failure would stop more of its work.
    let has_same_order = match projects {
        [theirs, ours] => compare_plans(theirs, ours, step)?,
        _ => true,
    };
    let outcomes = projects.iter().enumerate().map(|(position, project)| {
        project.write("cloud/faults", &if has_same_order { step.faults.join("\n") } else { String::new() });
        let is_ours = position + 1 == projects.len();
        apply(project, configuration, step, is_ours).map_err(|failure| format!("in {:?}, {failure}", project.path("")))
    });
    let [theirs, ours] = &outcomes.collect::<Result<Vec<_>, _>>()?[..] else { return Ok(projects) };
    if theirs == ours {
        return Ok(projects);
    }
    // The states part where Tuff finds a safe order and Terraform none, and where Terraform drops create_before_destroy
    // from an object that it has failed to delete.
    let mut as_theirs = ours.clone();
    for change in ours.changes.iter().filter(|change| change.failed && change.action == "delete") {
        as_theirs.state.entry(change.id.clone()).and_modify(|object| object.create_before_destroy = false);
    }
    if (theirs.has_cycle && !ours.has_cycle) || *theirs == as_theirs {
        return Ok(&projects[1..]);
    }
    let only_in = |one: &Outcome, other: &Outcome| {
        let changes: Vec<_> = one.changes.difference(&other.changes).collect();
        let objects: Vec<_> = one.state.iter().filter(|(id, object)| other.state.get(*id) != Some(object)).collect();
        format!("succeeded: {}, {changes:?}, {objects:?}", one.succeeded)
    };
    Err(format!("the engines differ\n  reference: {}\n  Tuff: {}", only_in(theirs, ours), only_in(ours, theirs)))
}

/// Returns whether Tuff's order is just Terraform's, and no stricter.
fn compare_plans(theirs: &Project, ours: &Project, step: &Step) -> Result<bool, String> {
    let Some((theirs, ours)) = Planned::of(theirs, &step.flags).zip(Planned::of(ours, &step.flags)) else {
        return Ok(true);
    };
    if theirs.actions != ours.actions {
        let differing: Vec<_> = theirs.actions.symmetric_difference(&ours.actions).collect();
        return Err(format!("only one engine plans each of {differing:#?}"));
    }
    match theirs.order.difference(&ours.order).collect::<Vec<_>>() {
        missing if missing.is_empty() => Ok(theirs.order == ours.order),
        missing => Err(format!("only the reference keeps these in order: {missing:?}")),
    }
}

fn apply(project: &Project, configuration: &Configuration, step: &Step, is_ours: bool) -> Result<Outcome, String> {
    let before = project.state();
    project.write("before.tfstate", &std::fs::read_to_string(project.path("terraform.tfstate")).unwrap_or_default());
    let run =
        |start: &[&str]| project.run(&[start, &step.flags.iter().map(String::as_str).collect::<Vec<_>>()].concat());
    let (status, errors) = match step.saves_plan.then(|| run(&["plan", "-out=tfplan"])) {
        None => run(&["apply", "-auto-approve"]),
        Some((Some(0), _)) => project.run(&["apply", "tfplan"]),
        Some(failure) => failure,
    };
    let (changes, state) = (project.take_changes(), project.state());
    let order = order::Apply {
        configuration,
        before: &before,
        changes: &changes,
        is_destroy: step.flags.contains(&"-destroy".into()),
    };
    let is_expected = |line: &str| {
        line.starts_with("Cycle: ") && changes.is_empty() && order.may_have_cycle()
            || [
                "Failed to create",
                "Failed to update",
                "Failed to delete",
                "Moved resource instances excluded by targeting",
            ]
            .contains(&line)
    };
    let mut summaries = errors.lines().filter_map(|line| line.strip_prefix("Error: "));
    if !matches!(status, Some(0 | 1)) || !summaries.all(is_expected) {
        return Err(format!("the run ended with {status:?}:\n{errors}"));
    }
    if status == Some(0) && changes.iter().any(|change| change.failed) {
        return Err("a failed change went unreported".into());
    }
    let objects = project.objects();
    let has_cycle = errors.contains("Error: Cycle: ");
    // A plan that fails stores no drift.
    let misses_drift = has_cycle && step.drift.is_some();
    if !misses_drift && !objects.iter().eq(state.iter().map(|(id, object)| (id, &object.attributes))) {
        return Err(format!("the provider holds {objects:?}, but the state {state:?}"));
    }
    // Terraform loses the order of deletes in a move.
    if is_ours {
        order.check()?;
    }
    if status == Some(0) && step.is_whole() {
        check_convergence(project, configuration, &state)?;
    } else if status == Some(0) && step.flags == ["-destroy"] && !state.is_empty() {
        return Err(format!("a destroy left {state:?}"));
    }
    Ok(Outcome { succeeded: status == Some(0), has_cycle, changes: changes.into_iter().collect(), state })
}

fn drift(project: &Project, step: &Step) {
    match &step.drift {
        None => {}
        Some((id, true)) => std::fs::remove_file(project.path(&format!("cloud/objects/{id}"))).unwrap(),
        Some((id, false)) => {
            let mut object = project.objects()[id].clone();
            object["value"] = "drifted".into();
            project.write(&format!("cloud/objects/{id}"), &object.to_string());
        }
    }
}

fn check_convergence(project: &Project, configuration: &Configuration, state: &State) -> Result<(), String> {
    let mut wanted: Vec<_> = configuration.resources.iter().flat_map(model::Resource::names).collect();
    let mut found: Vec<_> = state.values().map(|object| object.attributes["name"].as_str().unwrap()).collect();
    wanted.sort_unstable();
    found.sort_unstable();
    if wanted != found {
        return Err(format!("the configuration asks for {wanted:?}, but there are {found:?}"));
    }
    match project.run(&["plan", "-detailed-exitcode"]) {
        (Some(0), _) => Ok(()),
        (status, errors) => Err(format!("the plan after a whole apply ended with {status:?}\n{errors}")),
    }
}
