//! `run` blocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{AbsResourceInstance, Dialect, Name, ResourceMode, Target};
use config::decode::{self, at_most_one, check_name, constant_bool, constant_string, error, keyword, list};
use config::{Condition, Config, ModuleConstraints, ModuleSource, PassedProvider};
use diag::{Diagnostics, Span};
use lang::{Attribute, Block, BodySchema, Content, Expr, Reference};
use plan::Mode;

use super::{Override, overrides, variables};

const RUN: BodySchema = BodySchema {
    required: &[],
    optional: &["command", "providers", "expect_failures", "state_key", "parallel", "skip_cleanup"],
    blocks: &[
        ("plan_options", &[]),
        ("assert", &[]),
        ("variables", &[]),
        ("module", &[]),
        ("backend", &["type"]),
        ("override_resource", &[]),
        ("override_data", &[]),
        ("override_module", &[]),
    ],
};

#[derive(Clone, Debug)]
pub struct Run {
    pub name: Name,
    pub(crate) command: Command,
    pub(crate) options: Options,
    pub(crate) variables: BTreeMap<Name, Attribute>,
    pub(crate) module: Option<RunModule>,
    /// Empty where the run takes all of its file's providers.
    pub(crate) providers: config::ByAlias<PassedProvider>,
    pub(crate) asserts: Vec<Condition>,
    pub(crate) expected_failures: Vec<Reference>,
    pub(crate) overrides: Vec<Override>,
    /// Runs with the same key share a state.
    pub(crate) state_key: String,
    /// It may run beside its neighbours that have this too.
    pub(crate) parallel: bool,
    pub(crate) span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Plan,
    Apply,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) mode: Mode,
    pub(crate) skip_refresh: bool,
    pub(crate) replace: Vec<AbsResourceInstance>,
    pub(crate) targets: Vec<Target>,
}

/// A module that a run tests in place of the main one.
#[derive(Clone, Debug)]
pub(crate) struct RunModule {
    pub(crate) source: ModuleSource,
    pub(crate) constraints: ModuleConstraints,
    pub(crate) span: Span,
    pub(crate) source_span: Span,
    /// Once it is loaded.
    pub(crate) config: Option<Arc<Config>>,
}

impl Run {
    /// `parallel` is its file's setting.
    pub(super) fn decode(block: &Block, parallel: bool, dialect: Dialect, diags: &mut Diagnostics) -> Option<Self> {
        let name = block.labels.first()?;
        check_name(name, "Invalid run block name", diags);
        let content = block.body.content(&RUN, diags);
        refuse_experiments(&content, diags);
        let mut only = |kind| at_most_one(content.blocks_of(kind), &format!("Multiple {kind:?} blocks"), diags);
        let (module_block, options_block) = (only("module"), only("plan_options"));
        let module = module_block.and_then(|block| module(block, dialect, diags));
        let state_key = constant_string(&content, "state_key", diags);
        let expected = list(content.expr("expect_failures"), diags);
        let reference = |item: &Expr| item.as_traversal().and_then(|path| Reference::parse(&path));
        Some(Self {
            name: name.text.clone(),
            command: keyword(&content, "command", [("apply", Command::Apply), ("plan", Command::Plan)], diags),
            options: options_block.map(|block| options(block, diags)).unwrap_or_default(),
            variables: variables(&content, diags),
            state_key: state_key.or(module.as_ref().map(|module| module.source.to_string())).unwrap_or_default(),
            parallel: constant_bool(&content, "parallel", diags).unwrap_or(parallel),
            module,
            providers: content.expr("providers").map(|expr| decode::passed_providers(expr, diags)).unwrap_or_default(),
            asserts: decode::conditions(&content, "assert", diags),
            expected_failures: expected.iter().filter_map(|item| diags.report(reference(item))).collect(),
            overrides: overrides::decode(&content, false, diags),
            span: block.header.clone(),
        })
    }

    /// The module that its `module` block names.
    pub fn config(&self) -> Option<&Arc<Config>> {
        self.module.as_ref()?.config.as_ref()
    }
}

pub(super) fn refuse_experiments(content: &Content, diags: &mut Diagnostics) {
    let detail = "This is an experiment, which only alpha releases of Terraform have. Remove it.";
    diags.extend(content.attribute("skip_cleanup").map(|it| error("Invalid attribute", detail, &it.name.span)));
    diags.extend(content.blocks_of("backend").map(|block| error("Invalid block", detail, &block.header)));
}

fn options(block: &Block, diags: &mut Diagnostics) -> Options {
    let schema = BodySchema { optional: &["mode", "refresh", "replace", "target"], ..BodySchema::default() };
    let content = block.body.content(&schema, diags);
    let mode = keyword(&content, "mode", [("normal", Mode::Normal), ("refresh-only", Mode::RefreshOnly)], diags);
    let skip_refresh = constant_bool(&content, "refresh", diags) == Some(false);
    if let Some(refresh) = content.attribute("refresh").filter(|_| skip_refresh && mode == Mode::RefreshOnly) {
        diags.push(error("Incompatible plan options", "A refresh-only plan cannot skip refreshing.", &refresh.span));
    }
    let replaced = |item: &Expr| {
        let instance = decode::target(item)?.instance().filter(|it| it.resource.mode == ResourceMode::Managed);
        instance.ok_or_else(|| {
            error(
                "Can only target managed resources for forced replacements.",
                "Name a resource block's instance.",
                item.span(),
            )
        })
    };
    Options {
        mode,
        skip_refresh,
        replace: list(content.expr("replace"), diags).iter().filter_map(|item| diags.report(replaced(item))).collect(),
        targets: list(content.expr("target"), diags)
            .iter()
            .filter_map(|item| diags.report(decode::target(item)))
            .collect(),
    }
}

fn module(block: &Block, dialect: Dialect, diags: &mut Diagnostics) -> Option<RunModule> {
    let content = block.body.content(&BodySchema { optional: &["source", "version"], ..BodySchema::default() }, diags);
    let missing = || error("Missing \"source\" attribute for module block", "Say which module to test.", &block.header);
    let source_span = diags.report(content.expr("source").ok_or_else(missing))?.span().clone();
    let constraints = match content.expr("version") {
        Some(expr) => {
            let value = diags.report(expr.constant())?;
            diags.report(decode::version_constraints(&value, expr.span()))?
        }
        None => None,
    };
    let text = constant_string(&content, "source", diags)?;
    let source = diags.report(decode::module_source(&text, constraints.as_ref(), dialect, &source_span))?;
    Some(RunModule {
        source,
        constraints: constraints.unwrap_or_default(),
        span: block.header.clone(),
        source_span,
        config: None,
    })
}
