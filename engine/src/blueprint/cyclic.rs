//! The graph of a configuration that has no order, for `graph -draw-cycles`.

use config::Config;
use diag::Diagnostics;
use provider::Launcher;

use super::{Blueprint, Extent, ObjectGraph};

impl<'c> Blueprint<'c> {
    /// `None` if there is no cycle, or a mistake that comes before one. Building the blueprint reports that.
    pub(crate) fn export_cyclic(config: &'c Config, launcher: &dyn Launcher) -> Option<ObjectGraph> {
        let blueprint = Self::linked(config, Extent::default(), launcher, &mut Diagnostics::new())?;
        blueprint.graph.sorted().is_err().then(|| blueprint.export())
    }
}
