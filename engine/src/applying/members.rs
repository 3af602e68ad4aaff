//! The module instances in each lane of a schedule, as the apply finds them.

use std::sync::OnceLock;

use addrs::InstanceKey;
use diag::Diagnostics;
use rustc_hash::FxHashMap;

use crate::blueprint::{ModuleId, ROOT};
use crate::schedule::{Lane, Lanes};
use crate::walk::{ExpandedModule, Walk};

pub(super) struct Members<'w> {
    walk: &'w Walk<'w>,
    lanes: &'w Lanes,
    /// By module, then by the lane's position.
    found: Vec<Vec<OnceLock<Vec<ExpandedModule>>>>,
}

impl<'w> Members<'w> {
    pub(super) fn new(walk: &'w Walk<'w>, lanes: &'w Lanes) -> Self {
        let slots = |module| lanes.of(module).map(|_| OnceLock::new()).collect();
        let found: Vec<Vec<_>> = (0..walk.blueprint.modules.len()).map(slots).collect();
        _ = found[ROOT][0].set(walk.members(ROOT).to_vec());
        Self { walk, lanes, found }
    }

    pub(super) fn of(&self, lane: Lane) -> &[ExpandedModule] {
        self.found[lane.module][lane.position].get().map_or(&[], Vec::as_slice)
    }

    /// Expands a call in one lane, and sorts its instances into theirs.
    pub(super) fn expand(&self, module: ModuleId, caller: Lane, diags: &mut Diagnostics) {
        let mut sorted = FxHashMap::<_, Vec<_>>::default();
        for member in self.walk.expand_call(module, self.of(caller), diags) {
            let key = member.context.address.steps().last().map_or(&InstanceKey::None, |step| &step.key);
            sorted.entry(self.lanes.called(caller, module, key)).or_default().push(member);
        }
        sorted.into_iter().for_each(|(lane, members)| _ = self.found[module][lane.position].set(members));
    }

    /// Once every lane has expanded a call, gives the walk all its instances, for the nodes that stay whole.
    pub(super) fn gather(&self, module: ModuleId) {
        let mut all: Vec<_> = self.lanes.of(module).flat_map(|lane| self.of(lane)).cloned().collect();
        all.sort_by(|a, b| a.context.address.cmp(&b.context.address));
        self.walk.set_members(module, all);
    }
}
