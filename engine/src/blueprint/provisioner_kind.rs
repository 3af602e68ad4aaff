//! Who carries a provisioner out: Tuff itself, or a plugin.

use std::sync::Arc;

use cty::Value;
use diag::{Diagnostic, Diagnostics};
use lang::schema::Block;
use provider::{Launcher, ProvisionerPlugin};

use crate::Stop;

pub(crate) enum ProvisionerKind {
    BuiltIn(provision::Provisioner),
    Plugin(Arc<ProvisionerPlugin>),
}

impl ProvisionerKind {
    /// As in Terraform the error has no subject, so its text gives the block's place.
    pub(super) fn of(config: &config::Provisioner, launcher: &dyn Launcher) -> Result<Self, Diagnostic> {
        let (name, span) = (&*config.type_name, &config.span);
        if let Some(built_in) = provision::Provisioner::named(name) {
            return Ok(Self::BuiltIn(built_in));
        }
        let plugin = launcher.provisioner(name).ok_or_else(|| {
            Diagnostic::error("Missing required provisioner plugin").detail(format!(
                "There is no provisioner {name:?}, which {span} names. Use \"local-exec\", \"remote-exec\" or \"file\", \
                 or put the program terraform-provisioner-{name} in this folder or in ~/.terraform.d/plugins."
            ))
        })?;
        plugin.map(Self::Plugin)
    }

    pub(super) fn schema(&self) -> &Arc<Block> {
        match self {
            Self::BuiltIn(built_in) => built_in.schema(),
            Self::Plugin(plugin) => plugin.schema(),
        }
    }

    pub(crate) fn validate(&self, config: &Value, connection: Option<&Value>) -> Diagnostics {
        match self {
            Self::BuiltIn(built_in) => built_in.validate(config, connection),
            Self::Plugin(plugin) => plugin.validate(config),
        }
    }

    pub(crate) fn run(&self, run: provision::Run<'_>, stop: &Stop) -> Result<(), Diagnostic> {
        match self {
            Self::BuiltIn(built_in) => built_in.run(run),
            Self::Plugin(plugin) => {
                stop.watch_provisioner(plugin);
                if stop.is_requested() {
                    return Err(Diagnostic::error("Provisioner was not run").detail("The run was interrupted."));
                }
                plugin.run(run.config, run.connection, run.output)
            }
        }
    }
}
