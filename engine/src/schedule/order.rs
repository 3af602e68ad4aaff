//! Orders a plan's changes. It is a pure function of the plan and the blueprint; docs/architecture.md has its rules.
//!
//! Take a `server` that refers to a `network`, and replace both. Each has a delete and a put, in this order:
//!
//! ```text
//! delete server → delete network → put network → put server
//! ```
//!
//! The first edge comes from the server's stored dependencies, the second from the replacement itself, and the third from
//! the reference. With `create_before_destroy` the deletes are late, and follow the puts that they are related to:
//!
//! ```text
//! put network → put server → delete server → delete network
//! ```

use diag::{Diagnostic, Diagnostics};
use graph::{Graph, NodeId};
use plan::{Action, Change, Mode, Order, Plan};

use super::lanes::{Lane, Lanes};
use super::leeway::ATTEMPTS;
use super::rules::Builder;
use crate::blueprint::{ActionId, Blueprint, ResourceId};

#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// The blueprint's node of the same id. For a resource, it only expands.
    Object,
    /// The same, where its work is left to its parts.
    Split,
    /// The work of a node of the blueprint in the module instances of one lane.
    Part(NodeId, Lane),
    /// Creates, updates or reads; the number is that of the change.
    Put(ResourceId, usize),
    Delete(ResourceId, usize),
    /// The number is that of the invocation.
    Invoke(ActionId, usize),
    Gate,
}

pub(crate) struct Schedule {
    pub graph: Graph<Step>,
    /// By resource: the numbers of its changes, in order.
    pub changes: Vec<Vec<usize>>,
    /// Only where the order is by instance.
    pub lanes: Option<Lanes>,
}

pub(crate) fn check_order(blueprint: &Blueprint<'_>, plan: &Plan) -> Result<(), Diagnostics> {
    // Without a delete or an invocation, the order is that of the blueprint, which has no cycle.
    // A plan with generated blocks is made again before it is applied.
    let is_generated = |change: &Change| change.generated_config.is_some() && puts(change.action);
    let adds_order = !plan.invocations.is_empty() || plan.changes.iter().any(|change| change.action.destroys());
    match adds_order && !plan.changes.iter().any(is_generated) {
        true => Schedule::by_resource(blueprint, plan).map(drop),
        false => Ok(()),
    }
}

pub(crate) fn puts(action: Action) -> bool {
    matches!(action, Action::Create | Action::Update | Action::Read) || action.is_replace()
}

impl Schedule {
    pub(crate) fn new(blueprint: &Blueprint<'_>, plan: &Plan) -> Result<Self, Diagnostics> {
        let mut schedule = Self::by_resource(blueprint, plan)?;
        if plan.order == Order::Instances && plan.mode == Mode::Normal {
            let (graph, lanes) = super::instances::split(blueprint, plan, &schedule.graph);
            return Ok(Self { graph, lanes: Some(lanes), ..schedule });
        }
        schedule.graph.order_after_dependents(blueprint.closers());
        Ok(schedule)
    }

    /// The usual order, but for the closing of ephemeral resources, which comes last and cannot make a cycle.
    fn by_resource(blueprint: &Blueprint<'_>, plan: &Plan) -> Result<Self, Diagnostics> {
        let _span = tracing::debug_span!("order").entered();
        let mut changes = vec![Vec::new(); blueprint.resources.len()];
        let mut number = 0;
        for run in plan
            .changes
            .chunk_by(|a, b| a.address.resource == b.address.resource && a.address.module == b.address.module)
        {
            let resource = blueprint.resource_at(&run[0].address.config());
            let resource = resource.filter(|it| it.body.is_some() || !run.iter().any(|change| puts(change.action)));
            changes[resource.ok_or_else(|| undeclared(&run[0]))?.id].extend(number..number + run.len());
            number += run.len();
        }
        let build = |leeway| Builder::new(blueprint, plan, &changes).build(leeway);
        let [strict, others @ ..] = ATTEMPTS;
        let graph = others.into_iter().fold(build(strict), |graph, leeway| graph.or_else(|_| build(leeway)))?;
        Ok(Self { graph, changes, lanes: None })
    }
}

fn undeclared(change: &Change) -> Diagnostic {
    Diagnostic::error("Missing configuration for a planned change").detail(format!(
        "The plan changes {}, but its configuration has no block for that. If the block was generated, plan again.",
        change.address,
    ))
}
