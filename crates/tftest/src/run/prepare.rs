//! Evaluates what a run needs before the engine starts: variables, providers, mocks and overrides.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{AbsProviderConfig, AbsResourceInstance, LocalProviderConfig, ModulePath, Name};
use config::decode::error;
use config::{Config, Constraints, Module, PassedProvider, ProviderConfig};
use cty::Value;
use diag::{Diagnostic, Diagnostics};
use engine::Variables;
use lang::{Body, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Runner;
use super::scope::FileScope;
use crate::Run;
use crate::file::{MockData, Override, StandIn, TestProvider};
use crate::mock::{Overrides, RunProvider, RunStandIns, Values};

pub(super) struct Prepared {
    /// With the test file's provider blocks in place of its own.
    pub(super) config: Arc<Config>,
    pub(super) state_key: String,
    pub(super) variables: Variables,
    /// The run's variables that the module does not declare, which only its assertions see.
    pub(super) extra_variables: BTreeMap<Name, Value>,
    pub(super) stand_ins: Arc<RunStandIns>,
}

impl Prepared {
    /// Whether a mock takes the place of a real object. The built-in provider has none either way.
    pub(super) fn mocks(&self, address: &AbsResourceInstance, provider: &AbsProviderConfig) -> bool {
        !provider.provider.is_built_in() && self.stand_ins.mock(address, provider).is_some()
    }

    /// The same for an object in a state, whose block may name another provider by now.
    pub(super) fn mocks_stored(&self, address: &AbsResourceInstance, stored: &AbsProviderConfig) -> bool {
        let declared = address.config();
        let Some(block) = self.config.resource(&declared) else { return self.mocks(address, stored) };
        let alias = block.provider_config().alias;
        self.mocks(address, &self.config.resolve_provider(&declared.module, &block.provider, alias))
    }
}

impl Runner<'_> {
    /// `None` comes with errors, here or among the file's.
    pub(super) fn prepare(&self, run: &Run, scope: &mut FileScope, diags: &mut Diagnostics) -> Option<Prepared> {
        let original = run.config().unwrap_or(self.config);
        diags.extend(run.providers.iter().filter_map(|passed| self.misdirected(passed, original)));
        let mut module = Module::clone(&original.module);
        let mut file_diags = Diagnostics::new();
        let providers = self.providers(run, original, &mut module, scope, &mut file_diags);
        scope.diags.extend(file_diags);
        let (variables, extra_variables) = variables(run, &module, scope, diags);
        let file = scope.file;
        let overrides = overrides(run.overrides.iter().chain(&file.overrides), original, scope, diags)?;
        let (seeds, spared) = Default::default();
        let stand_ins = Arc::new(RunStandIns { providers: providers?, overrides, seeds, spared });
        let config = Arc::new(Config { module: Arc::new(module), ..Config::clone(original) });
        (!diags.has_errors()).then_some(Prepared {
            config,
            state_key: run.state_key.clone(),
            variables,
            extra_variables,
            stand_ins,
        })
    }

    /// Why the module cannot take a provider that a run passes to it.
    fn misdirected(&self, passed: &PassedProvider, config: &Config) -> Option<Diagnostic> {
        let (inner, outer) = (&passed.in_child.address, &passed.in_parent.address);
        let [wanted, given] = [inner, outer].map(|it| provider_named(&it.local_name, config, self.config));
        if wanted != given {
            let detail = format!("{inner} is a configuration of {wanted}, and {outer} is one of {given}.");
            return Some(error("Mismatched provider configuration", detail, &passed.in_parent.span));
        }
        let module = &config.module;
        let required = module.required_providers.get(&inner.local_name);
        let is_taken = inner.alias.as_ref().is_none_or(|alias| {
            module.provider_config(&wanted, Some(alias)).is_some()
                || required.is_some_and(|it| it.aliases.contains(&inner.alias))
        });
        let detail = format!("The module under test has no {inner}, which is passed at {}.", passed.in_child.span);
        (!is_taken).then(|| Diagnostic::error("Unexpected provider configuration").detail(detail))
    }

    /// Gives the module a block for each provider that the test supplies and that the configuration has a use for.
    fn providers(
        &self,
        run: &Run,
        config: &Config,
        module: &mut Module,
        scope: &mut FileScope,
        diags: &mut Diagnostics,
    ) -> Option<FxHashMap<AbsProviderConfig, RunProvider>> {
        let required = config.requirements();
        let (mut supplied, mut blocks) = (FxHashMap::default(), Vec::new());
        for (address, block) in passed(run, &scope.file.providers) {
            let provider = provider_named(&address.local_name, config, self.config);
            if !required.contains_key(&provider) {
                continue;
            }
            let stand_in = match &block.mock {
                Some(data) => mock(data, config, scope, diags)?,
                None => {
                    let schema = diags.report(self.launcher.schema(&provider))?;
                    let body = block.body.bind(&schema.provider.block, diags);
                    let found = scope.look_up(body.references(), diags)?;
                    RunProvider::Configured(body.evaluate(&found, diags))
                }
            };
            let (alias, span) = (address.alias.clone(), block.span.clone());
            blocks.push(ProviderConfig {
                address: address.clone(),
                provider: provider.clone(),
                constraints: Constraints::default(),
                // The module's resources go on choosing instances, which the test's block then stands for.
                for_each: module
                    .provider_config(&provider, alias.as_deref())
                    .and_then(|own| own.for_each.clone())
                    .or(block.for_each.clone()),
                body: Body::empty(span.clone()),
                span,
            });
            supplied.insert(AbsProviderConfig { module: ModulePath::root(), provider, alias }, stand_in);
        }
        module.provider_configs.retain(|own| {
            let (provider, alias) = (own.provider.clone(), own.address.alias.clone());
            !supplied.contains_key(&AbsProviderConfig { module: ModulePath::root(), provider, alias })
        });
        blocks.into_iter().for_each(|block| module.provider_configs.push(block));
        (!diags.has_errors()).then_some(supplied)
    }
}

/// Each block with the name that it has in the module under test.
fn passed<'a>(run: &'a Run, blocks: &'a [TestProvider]) -> Vec<(&'a LocalProviderConfig, &'a TestProvider)> {
    if run.providers.is_empty() {
        return blocks.iter().map(|block| (&block.address, block)).collect();
    }
    let named: FxHashMap<_, _> = blocks.iter().map(|block| (&block.address, block)).collect();
    run.providers.iter().filter_map(|it| Some((&it.in_child.address, *named.get(&it.in_parent.address)?))).collect()
}

/// A test file declares no providers, so a name means what it does in the run's module, or else in the main one.
fn provider_named(name: &str, config: &Config, main: &Config) -> addrs::Provider {
    let declared = [config, main].into_iter().find_map(|config| config.module.required_providers.get(name));
    declared.map_or_else(|| addrs::Provider::implied(name, main.module.dialect), |required| required.provider.clone())
}

fn variables(
    run: &Run,
    module: &Module,
    scope: &mut FileScope,
    diags: &mut Diagnostics,
) -> (Variables, BTreeMap<Name, Value>) {
    let (mut declared, mut extra) = (Variables::new(), BTreeMap::new());
    let in_variables = run.variables.values().flat_map(|other| other.expr.references());
    let used: FxHashSet<_> = run.assertion_references().chain(in_variables).map(|it| &it.subject).collect();
    for (name, attribute) in &run.variables {
        let Some(given) = scope.given(&attribute.expr, diags) else { continue };
        if module.variables.contains_key(name) {
            declared.insert(name.clone(), given);
            continue;
        }
        extra.insert(name.clone(), given.value);
        if !used.contains(&Subject::Variable(name.clone())) {
            let suggestion = diag::did_you_mean(name, module.variables.keys());
            let detail =
                format!("The module under test has no variable {name:?}, and the run does not use it.{suggestion}");
            diags.push(Diagnostic::warning("Value for undeclared variable").detail(detail).at(attribute.expr.span()));
        }
    }
    for (name, variable) in module.variables.iter().filter(|(name, _)| !run.variables.contains_key(*name)) {
        declared.extend(scope.variable(name, Some(variable), diags).map(|value| (name.clone(), value)));
    }
    (declared, extra)
}

fn mock(data: &MockData, config: &Config, scope: &mut FileScope, diags: &mut Diagnostics) -> Option<RunProvider> {
    let defaults = data.defaults.iter().map(|(key, stand_in)| Some((key.clone(), values(stand_in, scope, diags)?)));
    Some(RunProvider::Mock {
        defaults: defaults.collect::<Option<_>>()?,
        overrides: overrides(&data.overrides, config, scope, diags)?,
    })
}

/// Those whose targets the configuration has. An object that only the state has is left to its own provider.
fn overrides<'b>(
    blocks: impl IntoIterator<Item = &'b Override>,
    config: &Config,
    scope: &mut FileScope,
    diags: &mut Diagnostics,
) -> Option<Overrides> {
    let blocks = blocks.into_iter().filter(|block| block.has_target_in(config));
    blocks.map(|block| Some((block.target.clone(), values(&block.stand_in, scope, diags)?))).collect()
}

fn values(stand_in: &StandIn, scope: &mut FileScope, diags: &mut Diagnostics) -> Option<Values> {
    let given = match &stand_in.values {
        Some(expr) => {
            let value = Some(scope.evaluate(expr, diags)?).filter(|value| value.is_null() || value.ty().is_mapping());
            let invalid = || error("Invalid replacement value", "Write an object: { name = value }.", expr.span());
            diags.report(value.ok_or_else(invalid))?.unmarked_deep()
        }
        None => Value::empty_object(),
    };
    Some(Values { given, during_plan: stand_in.during_plan, span: stand_in.span.clone() })
}
