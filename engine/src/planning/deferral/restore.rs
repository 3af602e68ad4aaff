//! Leaves what is deferred as it was stored: neither refreshed, imported nor moved.

use addrs::{AbsResourceInstance, Targets};
use plan::Plan;
use rustc_hash::FxHashSet;

use crate::moves::Moved;

pub(super) fn restore(moved: &Moved, plan: &mut Plan) {
    let deferred = Targets::new(plan.deferred.iter().map(|deferral| &deferral.target));
    // An instance goes ahead if only the delete of its old object waits.
    let planned: FxHashSet<_> = plan.changes.iter().map(|change| &change.address).collect();
    let is_left = |address: &AbsResourceInstance| deferred.contains(address) && !planned.contains(address);
    plan.drift.retain(|drift| !is_left(&drift.address));

    let state = &mut plan.prior_state;
    let touched: Vec<_> = state.instances().map(|(address, ..)| address).filter(is_left).collect();
    touched.iter().for_each(|address| _ = state.remove_instance(address));
    let unmoved =
        moved.state.instances().filter(|(address, ..)| is_left(address) && !moved.origins.contains_key(address));
    let (undone, made): (Vec<_>, Vec<_>) = moved.origins.iter().partition(|(to, _)| is_left(to));
    let sources: FxHashSet<_> = undone.iter().map(|(_, from)| *from).collect();
    for (address, stored, objects) in unmoved.chain(moved.departed.instances().filter(|it| sources.contains(&it.0))) {
        // A resource has one provider configuration, and those of its instances that go ahead decide it.
        let provider = state.resources.get(&address.containing()).unwrap_or(stored).provider.clone();
        state.set_instance(&address, &provider, objects.clone());
    }
    if !undone.is_empty() {
        state.follow_moves(undone);
        state.follow_moves(made.into_iter().map(|(to, from)| (from, to)));
    }
}
