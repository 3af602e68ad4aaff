//! Which runs of a file wait for which.

use addrs::Name;
use config::Config;
use diag::{Diagnostic, Diagnostics};
use graph::{Graph, NodeId};
use lang::{Expr, Reference, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Run, TestFile};

/// A run waits for those that it refers to, and for the earlier ones unless both are parallel and have different states.
pub(super) fn order<'f>(file: &'f TestFile, main: &Config) -> Result<Graph<&'f Run>, Diagnostics> {
    let mut graph = Graph::default();
    let nodes: Vec<_> = file.runs.iter().map(|run| graph.add(run)).collect();
    let by_name: FxHashMap<_, _> = file.runs.iter().map(|run| &run.name).zip(nodes.iter().copied()).collect();
    let nodes_of = |references| -> Vec<NodeId> {
        runs_named(file, references).iter().filter_map(|name| by_name.get(name).copied()).collect()
    };
    let mut shared = nodes_of(shared_references(file));
    shared.sort();
    let mut by_state = FxHashMap::default();
    // The latest run that is not parallel, and the runs since.
    let (mut barrier, mut since) = (None, Vec::new());
    for (run, &node) in file.runs.iter().zip(&nodes) {
        let mut awaited = nodes_of(own_references(file, run, main));
        if awaited.contains(&node) {
            return Err(refuse("Self reference", file, &[run]).into());
        }
        // Those before the barrier are awaited through it.
        let [first, end] = [barrier.unwrap_or(nodes[0]), node].map(|end| shared.partition_point(|&other| other < end));
        awaited.extend(&shared[first..end]);
        awaited.extend(barrier.into_iter().chain(by_state.insert(&run.state_key, node)));
        if run.parallel {
            since.push(node);
        } else {
            awaited.append(&mut since);
            barrier = Some(node);
        }
        awaited.into_iter().collect::<FxHashSet<_>>().into_iter().for_each(|earlier| graph.order(earlier, node));
    }
    let cycle = |nodes: &Vec<NodeId>| refuse("Cycle", file, &nodes.iter().map(|&node| graph[node]).collect::<Vec<_>>());
    graph.sorted().map_err(|cycles| cycles.iter().map(cycle).collect::<Diagnostics>())?;
    Ok(graph)
}

fn refuse(kind: &str, file: &TestFile, runs: &[&Run]) -> Diagnostic {
    let names: Vec<_> = runs.iter().map(|run| format!("{}.run.{}", file.path, run.name)).collect();
    Diagnostic::error(format!("{kind}: {}", names.join(", ")))
        .detail("A run can use only the outputs of the runs that come before it.")
}

/// The references in its variables and assertions, and in the file's variables that its module takes.
fn own_references<'f>(file: &'f TestFile, run: &'f Run, main: &Config) -> Vec<Reference> {
    let declared = &run.config().map_or(main, |config| config).module.variables;
    let is_set = |name: &Name| run.variables.contains_key(name);
    let taken = declared.keys().filter(|name| !is_set(name)).filter_map(|name| file.variables.get_key_value(name));
    let asserted =
        run.assertion_references().filter(|it| !matches!(&it.subject, Subject::Variable(name) if is_set(name)));
    taken.chain(&run.variables).flat_map(|(_, it)| it.expr.references()).chain(asserted).cloned().collect()
}

/// The references in providers and overrides, of which a run may need only some.
fn shared_references(file: &TestFile) -> Vec<Reference> {
    let mocks = || file.providers.iter().flat_map(|provider| &provider.mock);
    let overrides = file.runs.iter().flat_map(|run| &run.overrides).chain(mocks().flat_map(|mock| &mock.overrides));
    let stand_ins =
        overrides.chain(&file.overrides).map(|it| &it.stand_in).chain(mocks().flat_map(|it| it.defaults.values()));
    let mut found: Vec<_> = stand_ins.flat_map(|it| &it.values).flat_map(Expr::references).cloned().collect();
    let mut bodies: Vec<_> = file.providers.iter().map(|provider| provider.body.clone()).collect();
    while let Some(body) = bodies.pop() {
        let content = body.untyped_content(&mut Diagnostics::new());
        found.extend(content.attributes.iter().flat_map(|attribute| attribute.expr.references()).cloned());
        bodies.extend(content.blocks.into_iter().map(|block| block.body));
    }
    found
}

/// The runs that references name, directly or through the file's variables.
fn runs_named(file: &TestFile, mut pending: Vec<Reference>) -> FxHashSet<Name> {
    let (mut runs, mut seen) = (FxHashSet::default(), FxHashSet::default());
    while let Some(reference) = pending.pop() {
        runs.extend(reference.subject.run().cloned());
        if let Subject::Variable(name) = &reference.subject
            && seen.insert(name.clone())
        {
            pending.extend(file.variables.get(name).into_iter().flat_map(|it| it.expr.references()).cloned());
        }
    }
    runs
}
