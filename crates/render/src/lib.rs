//! A configuration in flat, canonical form.
//!
//! Three stages: `evaluate` expands the modules and works out every value on demand, leaving residuals for what cannot
//! be known; `flatten` turns the instances into the blocks of one module; `output` writes those as HCL or JSON.

mod document;
mod evaluate;
mod flatten;
mod form;
mod output;
mod providers;
mod unpack;

use std::collections::BTreeMap;
use std::sync::Arc;

use addrs::{Name, Provider};
use config::Config;
use cty::Value;
use diag::Diagnostics;

pub use unpack::unpack;

/// Finds the schema of a resource or, without one, of the provider's own configuration.
pub type SchemaLookup<'a> = &'a dyn Fn(&Provider, Option<&addrs::Resource>) -> Option<Arc<lang::schema::Block>>;

pub type ActionSchemaLookup<'a> = &'a dyn Fn(&Provider, &addrs::Action) -> Option<Arc<lang::schema::Block>>;

pub struct Options<'a> {
    /// What was given for the root module's variables.
    pub variables: BTreeMap<Name, Value>,
    pub workspace: &'a str,
    pub functions: functions::Context<'a>,
    /// Whether the configuration's folder is at hand. If not, calls that read files stay as they are.
    pub read_files: bool,
    /// They tell which arguments are secret or keep their type and, in JSON, which are blocks.
    pub schemas: SchemaLookup<'a>,
    pub action_schemas: ActionSchemaLookup<'a>,
    pub json: bool,
    /// Adds the `moved` blocks that lead from the original addresses to the new.
    pub moved: bool,
    /// Adds the file and line of each block to its comment.
    pub sources: bool,
}

/// The configuration as the text of one file. `None` comes with errors.
pub fn render(config: &Config, options: &Options, diags: &mut Diagnostics) -> Option<Vec<u8>> {
    let mut tree = evaluate::Tree::new(config, options, Default::default());
    let mut document = flatten::flatten(&tree);
    // Which values must be veiled everywhere is known only now.
    if let Some(always_veiled) = Some(tree.called_twice.take()).filter(|it| !it.is_empty() && !tree.has_errors()) {
        tree = evaluate::Tree::new(config, options, always_veiled);
        document = flatten::flatten(&tree);
    }
    let found = tree.take_diagnostics();
    let failed = found.has_errors();
    diags.extend(found);
    match options.json {
        _ if failed => None,
        true => Some(output::json(&document).into_bytes()),
        false => diags.report(syntax::format("<rendered>", output::native(&document).as_bytes())),
    }
}
