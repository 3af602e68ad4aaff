//! A resource with its schema, and with its blocks bound to theirs.

use std::sync::Arc;

use addrs::{ConfigResource, ResourceMode};
use config::{Connection, Repetition, When};
use cty::Value;
use diag::{Diagnostic, Diagnostics, did_you_mean};
use graph::NodeId;
use lang::schema::Block;
use lang::{BoundBody, Reference};
use provider::builtin::TEMP_FILE;
use provider::{Kind, Launcher, Schema};

use super::provisioner_kind::ProvisionerKind;
use super::{ModuleId, ProviderConfig, ProviderId, ProviderKey, ROOT, ResourceId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResourceKind {
    Managed,
    Data,
    Ephemeral,
    /// An `ephemeral` block for a type that its provider has only as a data source.
    EphemeralData,
    TempFile,
    /// Its schema is that of its `config` block.
    List,
}

pub(crate) struct Resource<'c> {
    pub id: ResourceId,
    pub node: NodeId,
    pub address: ConfigResource,
    pub kind: ResourceKind,
    /// Absent for an orphan, and for an import that has no resource block.
    pub config: Option<&'c config::Resource>,
    /// The module whose names its expressions use: for an orphan, that of its `removed` block.
    pub module: ModuleId,
    /// Its place among the module's resources.
    pub slot: usize,
    pub provider: ProviderId,
    pub provider_key: Option<ProviderKey<'c>>,
    pub provider_meta: Option<Value>,
    pub schema: Arc<Schema>,
    /// Absent without a block, or where the provider has no such type.
    pub body: Option<BoundBody>,
    pub provisioners: Vec<Provisioner<'c>>,
    /// The resource's own `connection` block. What it refers to is a dependency even if no provisioner uses it.
    pub connection: Option<BoundBody>,
    /// Each with the module that holds it, outermost first.
    pub imports: Vec<(ModuleId, &'c config::Import)>,
    /// Set in its own block, or in that of something that depends on it.
    pub create_before_destroy: bool,
    /// What its own block, or a `removed` block, says of destroying its objects. False is for leaving them in place.
    pub destroy: Option<bool>,
    /// A `removed` block that does not say so forgets its objects, as OpenTofu's does in all but a destroy.
    pub is_forgotten_by_default: bool,
    /// The managed resources that the files of its destroy provisioners are built from.
    pub file_sources: Vec<ConfigResource>,
    /// A postcondition or a provisioner refers to the resource by its name.
    pub names_itself: bool,
    /// The node for its `action_trigger` blocks, if it has any.
    pub triggers: Option<NodeId>,
}

pub(crate) struct Provisioner<'c> {
    pub config: &'c config::Provisioner,
    pub kind: ProvisionerKind,
    pub body: BoundBody,
    pub connection: Option<BoundBody>,
}

impl Provisioner<'_> {
    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.connection.iter().chain([&self.body]).flat_map(BoundBody::references)
    }
}

impl<'c> Resource<'c> {
    pub(super) fn new(
        id: ResourceId,
        node: NodeId,
        address: ConfigResource,
        config: Option<&'c config::Resource>,
        provider: &ProviderConfig<'_>,
        launcher: &dyn Launcher,
        diags: &mut Diagnostics,
    ) -> Self {
        let (kind, schema) = find_schema(&address.resource, provider);
        let body = config.zip(schema).map(|(config, schema)| config.body.bind(&schema.block, diags));
        let schema = schema.cloned().unwrap_or_else(|| {
            diags.push(unknown_type(&address.resource, provider).at(config.map(|config| &config.type_span)));
            let block = Arc::new(Block::new());
            Arc::new(Schema { version: 0, ty: block.implied_type().clone(), block, identity: None })
        });
        let provisioners =
            config.map(|config| bind_provisioners(&config.provisioners, config.connection.as_ref(), launcher, diags));
        // Its mistakes are reported with the provisioners that use it.
        let connection = config.and_then(|config| config.connection.as_ref());
        let connection = connection.map(|it| it.body.bind(provision::connection_schema(), &mut Diagnostics::new()));
        Self {
            id,
            node,
            address,
            kind,
            config,
            module: ROOT,
            slot: 0,
            provider: 0,
            provider_key: None,
            provider_meta: None,
            schema,
            body,
            provisioners: provisioners.unwrap_or_default(),
            connection,
            imports: Vec::new(),
            create_before_destroy: config.is_some_and(|config| config.lifecycle.create_before_destroy),
            destroy: config.and_then(|config| config.lifecycle.destroy),
            is_forgotten_by_default: false,
            file_sources: Vec::new(),
            names_itself: false,
            triggers: None,
        }
    }

    pub(super) fn read_provider_meta(
        &mut self,
        module: &config::Module,
        provider: &ProviderConfig<'_>,
        diags: &mut Diagnostics,
    ) {
        let address = &provider.address.provider;
        let Some(meta) = module.provider_meta(address) else { return };
        let Some(schema) = &provider.schema.provider_meta else {
            let error = Diagnostic::error(format!("Provider {address} doesn't support provider_meta"));
            return diags.push(error.detail("Remove this block.").at(&meta.span));
        };
        self.provider_meta = Some(meta.body.bind(&schema.block, diags).evaluate(&Constants, diags));
    }

    pub(super) fn apply_removed(
        &mut self,
        module: ModuleId,
        removed: &'c config::Removed,
        launcher: &dyn Launcher,
        diags: &mut Diagnostics,
    ) {
        // Only a block that says so overrides the `destroy = false` that an object was stored with.
        if removed.is_implied {
            self.is_forgotten_by_default |= !removed.destroy;
        } else {
            self.destroy = Some(removed.destroy && self.destroy != Some(false));
        }
        if !removed.provisioners.is_empty() {
            self.module = module;
            self.provisioners = bind_provisioners(&removed.provisioners, removed.connection.as_ref(), launcher, diags);
        }
    }

    /// Whether an object that has to go is left in place.
    pub(crate) fn forgets(&self, object: &state::Object) -> bool {
        self.is_forgotten_by_default || self.outlives_destroy(object)
    }

    /// Whether even a destroy leaves it. Unless something says otherwise, its block's last word holds.
    pub(crate) fn outlives_destroy(&self, object: &state::Object) -> bool {
        self.destroy.map_or(object.skip_destroy, |destroy| !destroy)
    }

    /// The parts of `ignore_changes` that have to be evaluated.
    pub(crate) fn ignore_exprs(&self) -> impl Iterator<Item = &'c lang::Expr> {
        let entries = self.config.into_iter().flat_map(|config| &config.lifecycle.ignore_changes);
        entries.filter_map(|entry| entry.expr(Some(&self.schema.block)))
    }

    pub(crate) fn type_name(&self) -> &str {
        &self.address.resource.type_name
    }

    pub(crate) fn repetition(&self) -> &'c Repetition {
        self.config.map_or(&Repetition::Single, |config| &config.repetition)
    }

    pub(crate) fn is_ephemeral(&self) -> bool {
        self.address.resource.mode == ResourceMode::Ephemeral
    }

    /// Whether Terraform has no such thing, so that nothing rests on when it is opened or on its being named in state.
    pub(crate) fn is_extension(&self) -> bool {
        matches!(self.kind, ResourceKind::EphemeralData | ResourceKind::TempFile)
    }

    pub(crate) fn has_conditions(&self) -> bool {
        self.config.is_some_and(|config| !config.preconditions.is_empty() || !config.postconditions.is_empty())
    }

    pub(crate) fn is_in_check(&self) -> bool {
        self.config.is_some_and(|config| config.check.is_some())
    }

    pub(crate) fn provisioners_at(&self, when: When) -> impl Iterator<Item = &Provisioner<'c>> {
        self.provisioners.iter().filter(move |provisioner| provisioner.config.when == when)
    }
}

/// The scope of `provider_meta`, which is settled before anything is evaluated.
struct Constants;

impl lang::Scope for Constants {
    fn resolve(&self, reference: &Reference) -> Result<lang::Resolved, Diagnostic> {
        Err(Diagnostic::error("Variables not allowed")
            .detail("provider_meta takes only constants.")
            .at(&reference.span))
    }

    fn functions(&self) -> functions::Context<'_> {
        functions::Context::default()
    }
}

fn find_schema<'a>(
    address: &addrs::Resource,
    provider: &'a ProviderConfig<'_>,
) -> (ResourceKind, Option<&'a Arc<Schema>>) {
    let get = |kind| provider.schema.get(kind, &address.type_name);
    match address.mode {
        ResourceMode::Managed => (ResourceKind::Managed, get(Kind::Resource)),
        ResourceMode::Data => (ResourceKind::Data, get(Kind::DataSource)),
        ResourceMode::List => (ResourceKind::List, get(Kind::List)),
        ResourceMode::Ephemeral => match get(Kind::Ephemeral) {
            None => (ResourceKind::EphemeralData, get(Kind::DataSource)),
            found if provider.address.provider.is_built_in() && &*address.type_name == TEMP_FILE => {
                (ResourceKind::TempFile, found)
            }
            found => (ResourceKind::Ephemeral, found),
        },
    }
}

fn unknown_type(address: &addrs::Resource, provider: &ProviderConfig<'_>) -> Diagnostic {
    let name = &address.type_name;
    let (summary, noun, kind) = match address.mode {
        ResourceMode::Managed => ("Invalid resource type", "resource type", Kind::Resource),
        ResourceMode::Data => ("Invalid data source", "data source", Kind::DataSource),
        ResourceMode::Ephemeral => ("Invalid ephemeral resource", "ephemeral resource or data source", Kind::Ephemeral),
        ResourceMode::List => ("Invalid list resource", "way to list", Kind::List),
    };
    let blocks = [(Kind::Resource, "resource"), (Kind::DataSource, "data"), (Kind::Ephemeral, "ephemeral")];
    let remedy = match blocks.into_iter().find(|&(other, _)| provider.schema.get(other, name).is_some()) {
        Some((_, block)) if kind != Kind::List => format!(" Declare that type with a {block:?} block."),
        _ => did_you_mean(name, provider.schema.names(kind)),
    };
    let source = provider.address.provider.short();
    Diagnostic::error(summary).detail(format!("The provider {source} has no {noun} {name:?}.{remedy}"))
}

fn bind_provisioners<'c>(
    provisioners: &'c [config::Provisioner],
    shared: Option<&Connection>,
    launcher: &dyn Launcher,
    diags: &mut Diagnostics,
) -> Vec<Provisioner<'c>> {
    let bind = |config: &'c config::Provisioner| {
        let kind = diags.report(ProvisionerKind::of(config, launcher))?;
        let bodies = shared.into_iter().chain(&config.connection).map(|connection| connection.body.clone());
        let connection = bodies.reduce(|shared, own| shared.overridden_by(&own));
        let connection = connection.map(|body| body.bind(provision::connection_schema(), diags));
        Some(Provisioner { config, body: config.body.bind(kind.schema(), diags), kind, connection })
    };
    provisioners.iter().filter_map(bind).collect()
}
