//! Finds the names of earlier runs' temporary directories, which a command or a provider may make again.

use cty::Value;
use state::{Attributes, State};

use super::Walk;

impl Walk<'_> {
    pub(crate) fn reclaim_temp_in_state(&self, state: &State) {
        let instances = state.resources.values().flat_map(|resource| resource.instances.values());
        for (_, object) in instances.flat_map(|instance| instance.objects()) {
            if let Attributes::Json(json) = &object.attributes {
                self.temp.reclaim(json);
            }
        }
    }

    /// The name may also have come from a variable, or from another state.
    pub(crate) fn reclaim_temp_in(&self, value: &Value) {
        value.walk(|_, part| {
            part.as_str().inspect(|text| self.temp.reclaim(text.as_bytes()));
            true
        });
    }
}
