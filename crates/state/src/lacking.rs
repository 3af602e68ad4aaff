//! Which of one state's objects another has no record of, at any address.

use addrs::{AbsResourceInstance, Name, ResourceMode};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::{Attributes, Object, State};

/// The best that can be known of an object without its provider.
#[derive(PartialEq, Eq, Hash)]
enum Mark<'a> {
    Id(String),
    Identity(&'a [u8]),
    /// With neither, objects are told apart only by their addresses.
    None,
}

impl Object {
    /// The `id` attribute, which most types of resource have.
    pub fn id(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Identified {
            id: String,
        }
        match &self.attributes {
            Attributes::Json(json) => serde_json::from_slice(json).ok().map(|object: Identified| object.id),
            Attributes::Flat(flat) => flat.get("id").cloned(),
        }
    }

    /// The `id`, unless it is sensitive.
    pub fn shown_id(&self) -> Option<String> {
        self.id().filter(|_| !self.sensitive_paths.contains(&cty::Path::new().attr("id")))
    }

    fn mark(&self) -> Mark<'_> {
        self.id().map(Mark::Id).or_else(|| self.identity.as_deref().map(Mark::Identity)).unwrap_or(Mark::None)
    }
}

impl State {
    /// The managed objects that the other state lacks. One that has been imported there, or moved, is not lacking.
    pub fn lacking_in(&self, other: &State) -> Vec<(AbsResourceInstance, &Object)> {
        // Some types give every object one id, so each of the other's answers for only one of these.
        let mut moved: FxHashMap<(Name, Mark<'_>), usize> = FxHashMap::default();
        for (address, object) in other.unmatched_in(self) {
            *moved.entry((address.resource.type_name, object.mark())).or_default() += 1;
        }
        let mut lacking = self.unmatched_in(other);
        lacking.retain(|(address, object)| match moved.get_mut(&(address.resource.type_name.clone(), object.mark())) {
            Some(count) if *count > 0 && object.mark() != Mark::None => {
                *count -= 1;
                false
            }
            _ => true,
        });
        lacking
    }

    /// The managed objects that the other state does not have at the same address.
    fn unmatched_in(&self, other: &State) -> Vec<(AbsResourceInstance, &Object)> {
        let mut unmatched = Vec::new();
        for (address, _, instance) in self.instances().filter(|it| it.0.resource.mode == ResourceMode::Managed) {
            let theirs = || other.instance(&address).into_iter().flat_map(|instance| instance.objects());
            for (_, object) in instance.objects() {
                if !theirs().any(|(_, theirs)| theirs == object || theirs.mark() == object.mark()) {
                    unmatched.push((address.clone(), &**object));
                }
            }
        }
        unmatched
    }
}
