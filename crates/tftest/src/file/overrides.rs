//! `override_resource`, `override_data` and `override_module` blocks.

use addrs::{ResourceMode, Target};
use config::Config;
use config::decode::{self, duplicate, error};
use diag::{Diagnostics, Span};
use lang::{Block, BodySchema, Content, Expr};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub(crate) struct Override {
    pub(crate) target: Target,
    pub(crate) target_span: Span,
    pub(crate) stand_in: StandIn,
}

/// The values that take the place of what a provider or a module would compute.
#[derive(Clone, Debug)]
pub(crate) struct StandIn {
    pub(crate) values: Option<Expr>,
    /// Whether a plan knows them already.
    pub(crate) during_plan: bool,
    pub(crate) span: Span,
}

impl Override {
    pub(crate) fn has_target_in(&self, config: &Config) -> bool {
        match &self.target {
            Target::Module(module) => config.descendant(&module.path()).is_some(),
            target => target.instance().is_some_and(|instance| config.resource(&instance.config()).is_some()),
        }
    }
}

impl StandIn {
    /// `name` is the argument that holds the values, and `during_plan` the default.
    pub(super) fn decode(
        block: &Block,
        content: &Content,
        name: &str,
        during_plan: bool,
        diags: &mut Diagnostics,
    ) -> Self {
        let during_plan = override_during(content, diags).unwrap_or(during_plan);
        Self { values: content.expr(name).cloned(), during_plan, span: block.header.clone() }
    }
}

pub(super) fn override_during(content: &Content, diags: &mut Diagnostics) -> Option<bool> {
    let expr = content.expr("override_during")?;
    match expr.as_keyword() {
        Some("plan") => Some(true),
        Some("apply") => Some(false),
        _ => diags.report(Err(error("Invalid override_during value", "Write plan or apply.", expr.span()))),
    }
}

pub(super) fn decode(content: &Content, during_plan: bool, diags: &mut Diagnostics) -> Vec<Override> {
    let (mut overrides, mut seen) = (Vec::new(), FxHashMap::default());
    for block in content.blocks.iter().filter(|block| block.kind.text.starts_with("override_")) {
        let Some(next) = one(block, during_plan, diags) else { continue };
        match seen.insert(next.target.clone(), &block.header) {
            Some(first) => diags.push(duplicate(format!("Duplicate {} block", block.kind.text), &block.header, first)),
            None => overrides.push(next),
        }
    }
    overrides
}

fn one(block: &Block, during_plan: bool, diags: &mut Diagnostics) -> Option<Override> {
    let (mode, values, wanted) = match &*block.kind.text {
        "override_resource" => (Some(ResourceMode::Managed), "values", "a managed resource"),
        "override_data" => (Some(ResourceMode::Data), "values", "a data source"),
        _ => (None, "outputs", "a module"),
    };
    let schema = BodySchema { optional: &["target", "override_during", values], ..BodySchema::default() };
    let content = block.body.content(&schema, diags);
    let missing =
        || error("Missing target attribute", format!("Set target to the address of {wanted}."), &block.header);
    let expr = diags.report(content.expr("target").ok_or_else(missing))?;
    let target = diags.report(decode::target(expr))?;
    if target.instance().map(|instance| instance.resource.mode) != mode {
        let detail = format!("The target of {} must be {wanted}.", block.kind.text);
        return diags.report(Err(error("Invalid override target", detail, expr.span())));
    }
    Some(Override {
        target,
        target_span: expr.span().clone(),
        stand_in: StandIn::decode(block, &content, values, during_plan, diags),
    })
}
