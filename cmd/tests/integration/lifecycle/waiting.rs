//! Waiting less changes no result: not reading ahead, and not `-order=instances`.

use std::collections::BTreeSet;
use std::fs;

use rand::RngExt;
use rand::seq::IteratorRandom;
use serde_json::Value;

use super::paired::Paired;
use super::project::Project;
use super::{Step, drift, engine, for_each_seed, reference};

/// Terraform reads in order. Where it is not installed, this shows only that the plan is the same at any pace.
#[test]
fn reading_ahead_gives_the_plan_of_reading_in_order() {
    let engines: Vec<_> = [engine(), engine()].into_iter().chain(reference()).collect();
    for_each_seed(6, &engines, |projects, random| {
        let mut configuration = Paired::random(random);
        configure(projects, &configuration);
        projects.iter().try_for_each(|project| succeed(project, &["apply", "-auto-approve"]))?;
        for round in 0..3 {
            (0..2).for_each(|_| configuration.edit(random));
            configure(projects, &configuration);
            let objects = projects[0].objects();
            let mut any = |most| objects.keys().sample(random, most);
            let slow = any(4).into_iter().map(|id| format!("read {id} sleep 20"));
            let mut faults: Vec<_> = slow.chain(any(2).into_iter().map(|id| format!("read {id} warn"))).collect();
            faults.extend(any(if round == 2 { 2 } else { 0 }).into_iter().map(|id| format!("read {id} fail")));
            // Terraform drops a diagnostic that differs from another only in its address.
            faults.extend(objects.keys().map(|id| format!("read {id} say {id}")));
            for id in any(2) {
                let step = Step { drift: Some((id.clone(), random.random_bool(0.5))), ..Step::default() };
                projects.iter().for_each(|project| drift(project, &step));
            }
            let flag = match random.random_range(0..6) {
                0 => "-refresh-only".to_owned(),
                1 => "-destroy".to_owned(),
                2 | 3 => format!("-target={}", configuration.target(random)),
                _ => "-refresh=true".to_owned(),
            };
            let plans = projects.iter().zip([10, 1, 10]).map(|(project, parallelism)| {
                project.write("cloud/faults", &faults.join("\n"));
                observe_plan(project, &[&flag, &format!("-parallelism={parallelism}")])
            });
            let plans: Vec<_> = plans.collect();
            for other in &plans[1..] {
                let differing: Vec<_> = plans[0].symmetric_difference(other).collect();
                if !differing.is_empty() {
                    return Err(format!("round {round}, {flag}: only one plan has each of {differing:#?}"));
                }
            }
        }
        Ok(())
    });
}

#[test]
fn ordering_by_instance_ends_in_the_same_state() {
    for_each_seed(12, &[engine(), engine()], |projects, random| {
        let [usual, by_instance] = projects else { unreachable!() };
        let mut configuration = Paired::random(random);
        for round in 0..5 {
            configure(projects, &configuration);
            let slow = |call| {
                let place = ["root", "root_b3_0", "root_b3_1"][random.random_range(0..3)];
                format!("{call} {place}_b{}_{} sleep 30", random.random_range(0..3), random.random_range(0..2))
            };
            by_instance.write("cloud/faults", &["create", "create", "create", "update", "delete"].map(slow).join("\n"));
            let flag = match random.random_range(0..5) {
                0 => format!("-target={}", configuration.target(random)),
                _ => "-refresh=true".to_owned(),
            };
            let expected = usual.run(&["apply", "-auto-approve", &flag]);
            let outcome = match by_instance.run(&["plan", "-out=tfplan", "-order=instances", &flag]) {
                (Some(0), _) => by_instance.run(&["apply", "tfplan"]),
                failure => failure,
            };
            // A plan's errors, such as a cycle, come alike in both. An apply has no cause for any.
            let changes = projects.iter().map(|it| it.take_changes().into_iter().collect());
            let changes: Vec<BTreeSet<_>> = changes.collect();
            if expected.0 != outcome.0 || (round == 0 && outcome.0 != Some(0)) || changes[0] != changes[1] {
                return Err(format!("round {round}, {flag}: {expected:?} but {outcome:?}, after {changes:#?}"));
            }
            if usual.state() != by_instance.state() {
                return Err(format!("round {round}, {flag}: {:#?} but {:#?}", usual.state(), by_instance.state()));
            }
            (0..3).for_each(|_| configuration.edit(random));
        }
        Ok(())
    });
}

fn configure(projects: &[Project], configuration: &Paired) {
    for project in projects {
        let is_new = !project.path("site").exists();
        configuration.write(project);
        if is_new {
            succeed(project, &["get"]).unwrap();
        }
    }
}

pub(super) fn succeed(project: &Project, arguments: &[&str]) -> Result<(), String> {
    let (status, errors) = project.run(arguments);
    if status == Some(0) { Ok(()) } else { Err(format!("{arguments:?} failed: {errors}")) }
}

/// A line for each thing that a plan shows: a refresh, a provider's diagnostic, and if it succeeds a read, a drift or a change.
fn observe_plan(project: &Project, flags: &[&str]) -> BTreeSet<String> {
    project.write("cloud/calls", "");
    let output = project.execute(&[&["plan", "-json", "-out=tfplan"], flags].concat());
    let mut seen = BTreeSet::from([output.status.to_string()]);
    for event in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap) {
        let (kind, diagnostic) = (event["type"].as_str().unwrap(), &event["diagnostic"]);
        if kind.starts_with("refresh_") {
            seen.insert(format!("{kind} {}", event["hook"]["resource"]["addr"]));
        } else if diagnostic["summary"].as_str().is_some_and(|summary| summary.ends_with(" read")) {
            let line = &diagnostic["range"]["start"]["line"];
            // Terraform gives no address where there is no block.
            let address = if line.is_null() { line } else { &diagnostic["address"] };
            seen.insert(format!("{} of {address} at {line}", diagnostic["summary"]));
        }
    }
    if output.status.success() {
        let calls = fs::read_to_string(project.path("cloud/calls")).unwrap();
        seen.extend(calls.lines().filter(|call| call.starts_with("read ")).map(String::from));
        let plan: Value = serde_json::from_str(&project.output(&["show", "-json", "tfplan"]).unwrap()).unwrap();
        for list in ["resource_drift", "resource_changes"] {
            for entry in plan[list].as_array().into_iter().flatten() {
                let [actions, before, after] = ["actions", "before", "after"].map(|name| &entry["change"][name]);
                seen.insert(format!("{list}: {} {actions} {before} {after}", entry["address"]));
            }
        }
    }
    seen
}
