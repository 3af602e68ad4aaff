//! Saved plans: what goes into one, and getting its parts back.

mod load;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use addrs::Provider;
use config::{Config, Constants, Files, Loader, Manifest, ModuleRequest};
use diag::{Diagnostic, Diagnostics};
use encryption::Stamp;
use plan::{Attachments, Origin, Plan, SavedPlan};
use provider::{Kind, ProviderSchema, Schemas};

use crate::{Operation, Workdir, needed_providers};

/// Among the configuration's files, where no module's own file can be.
const MANIFEST: &str = "";

impl Operation<'_> {
    /// Packs the plan with all that its apply needs, and ends the operation: whoever is sent the plan may want the lock
    /// as soon as it arrives.
    pub fn save_plan(self, plan: Plan) -> crate::Result<Vec<u8>> {
        let started = std::time::Instant::now();
        let saved = self.package(plan)?;
        let bytes = saved
            .to_bytes()
            .map_err(|error| Diagnostic::error("Failed to write plan file").detail(error.to_string()))?;
        engine::dispose(started, saved);
        let bytes = self.workdir.encryption(self.workspace())?.plan.seal(bytes, Stamp::default())?;
        self.finish().map(|()| bytes)
    }

    fn package(&self, plan: Plan) -> Result<SavedPlan, Diagnostic> {
        let stored = self.store.file();
        let origin = Origin {
            backend: self.backend.kind().into(),
            backend_config: self.backend.config_json(),
            workspace: self.workspace().into(),
            lineage: stored.map(|file| file.lineage.clone()).unwrap_or_default(),
            serial: stored.map_or(0, |file| file.serial),
            state_options: self.workdir.options.state_files.clone(),
        };
        let snapshot = self.config().snapshot();
        let files = snapshot.files.into_iter().map(|(path, bytes)| (path, bytes.to_vec()));
        let attachments = Attachments {
            configuration: files.chain([(MANIFEST.into(), snapshot.manifest.to_bytes())]).collect(),
            lock_file: self.plugins().lock.to_string(),
            schemas: self.used_schemas(&plan)?,
        };
        Ok(SavedPlan { plan, origin, attachments, provider_limits: self.provider_limits.clone() })
    }

    /// Only the types in use are kept, since a large provider's whole schema has many megabytes.
    fn used_schemas(&self, plan: &Plan) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let changes = || plan.changes.iter().chain(&plan.drift);
        let configured = self.config().walk().flat_map(|config| config.module.resources.keys());
        let stored = plan.prior_state.resources.keys().map(|address| &address.resource);
        let resources = configured.chain(stored).chain(changes().map(|change| &change.address.resource));
        let actions = plan.invocations.iter().map(|invocation| (Kind::Action, &*invocation.action.action.type_name));
        let types: BTreeSet<(Kind, &str)> =
            resources.map(|resource| (resource.mode.into(), &*resource.type_name)).chain(actions).collect();
        let providers = needed_providers(self.config(), &plan.prior_state);
        let schemas = self.plugins().schemas(providers.iter().chain(plan.providers()))?;
        let encode = |schema: &ProviderSchema| schema.to_bytes(|kind, name| types.contains(&(kind, name)));
        Ok(schemas.iter().map(|(provider, schema)| (provider.to_string(), encode(schema))).collect())
    }
}

/// The configuration's files, each with its path from the root module.
pub fn sources(saved: &SavedPlan) -> impl Iterator<Item = (&str, &[u8])> {
    let files = saved.attachments.configuration.iter().filter(|(path, _)| *path != MANIFEST);
    files.map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
}

/// Where each module was found, as `init` records it.
pub fn manifest(saved: &SavedPlan) -> &[u8] {
    saved.attachments.configuration.get(MANIFEST).map_or(&[], Vec::as_slice)
}

impl Workdir<'_> {
    /// The configuration that the plan was made from.
    fn read_planned_config(&self, saved: &SavedPlan, diags: &mut Diagnostics) -> Option<Arc<Config>> {
        let manifest = diags.report(Manifest::parse(manifest(saved)).map_err(|cause| invalid(&cause)))?;
        let files = Files::Memory(sources(saved).map(|(path, bytes)| (path.to_owned(), bytes.into())).collect());
        let mut loader = Loader::new(files, saved.plan.dialect);
        let mut resolve = |request: &ModuleRequest, diags: &mut Diagnostics| manifest.resolve(request, diags);
        let constants = Constants {
            given: &|variable| Ok(saved.plan.variables.get(&variable.name).cloned()),
            workspace: Some(&saved.origin.workspace),
            functions: functions::Context { dialect: saved.plan.dialect, ..self.early_functions() },
        };
        Some(Arc::new(loader.load(".", &constants, &mut resolve, diags)))
    }

    /// The same without its warnings, for work that only looks at the plan.
    pub fn planned_config(&self, saved: &SavedPlan) -> crate::Result<Arc<Config>> {
        self.attempt(|diags| {
            let config = self.read_planned_config(saved, diags);
            diags.retain(Diagnostic::is_error);
            config
        })
    }
}

pub fn schemas(saved: &mut SavedPlan) -> Result<Schemas, Diagnostic> {
    let decode = |(name, bytes): (String, Vec<u8>)| {
        let provider: Provider = name.parse().map_err(|error: addrs::ParseError| invalid(&error.detail))?;
        Ok((provider, Arc::new(ProviderSchema::from_bytes(bytes).map_err(|cause| invalid(&cause))?)))
    };
    std::mem::take(&mut saved.attachments.schemas).into_iter().map(decode).collect()
}

fn invalid(cause: &str) -> Diagnostic {
    Diagnostic::error("Invalid plan file").detail(format!("Part of the plan cannot be read: {cause}. Make a new plan."))
}
