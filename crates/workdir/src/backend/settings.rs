//! A backend's settings: from its block, from `-backend-config`, and as they were recorded.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use addrs::Dialect;
use backend::{CLOUD, coerce, convert_setting};
use config::{BackendScope, Module};
use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics, PROGRAM, SourceFile, Span};
use lang::schema::{Attribute, Block};
use lang::{Body, BodySchema, Expr, Subject};

use super::shape::{shaped, unshaped};
use crate::Workdir;

/// The module's `backend` or `cloud` block. A backend that Tuff does not have is refused.
pub(crate) fn declared(module: &Module) -> Result<Option<&config::Backend>, Diagnostic> {
    let Some(block) = module.cloud.as_ref().or(module.backend.as_ref()) else { return Ok(None) };
    if module.cloud.is_none() && &*block.type_name == CLOUD {
        let detail = "There is no backend named \"cloud\". Write a cloud block in place of the backend block.";
        return Err(Diagnostic::error("Unsupported backend type").detail(detail).at(&block.type_span));
    }
    backend::schema(&block.type_name).map_err(|refusal| refusal.at(&block.type_span))?;
    Ok(Some(block))
}

/// For work that touches no state, where any backend that Terraform has will do.
pub fn check_backend_type(module: &Module) -> Result<(), Diagnostic> {
    match &module.backend {
        Some(block) if backend::is_not_built(&block.type_name) => Ok(()),
        _ => declared(module).map(drop),
    }
}

/// Evaluates the settings of one backend block.
pub(super) struct Reader<'a> {
    block: &'a config::Backend,
    scope: &'a BackendScope<'a>,
    directory: &'a Path,
}

impl Workdir<'_> {
    pub(super) fn read_settings(
        &self,
        root: &Module,
        block: &config::Backend,
        read: impl FnOnce(&Reader<'_>, &mut Diagnostics) -> Option<Value>,
    ) -> crate::Result<Value> {
        self.with_constants(|constants| {
            let reader = Reader { block, scope: &constants.for_backend(root), directory: &self.directory };
            self.attempt(|diags| read(&reader, diags))
        })
    }
}

impl Reader<'_> {
    /// The settings in the block. Required ones may be null, since `-backend-config` can supply them.
    pub(super) fn written(&self, diags: &mut Diagnostics) -> Option<Value> {
        let schema = diags.report(backend::schema(&self.block.type_name))?;
        self.overlay(schema.empty_value(), &schema, &self.block.body, &Self::in_block, diags)
    }

    /// Applies each `-backend-config` in turn: `NAME=VALUE`, or a file of settings.
    pub(super) fn complete(&self, mut config: Value, additions: &[&str], diags: &mut Diagnostics) -> Option<Value> {
        let schema = diags.report(backend::schema(&self.block.type_name))?;
        for addition in additions.iter().filter(|addition| !addition.is_empty()) {
            config = match addition.split_once('=') {
                Some((name, text)) => config.with_attr(name, pair(&schema, name, text, diags)?),
                None => {
                    self.overlay(config, &schema, &file(self.directory, addition, diags)?, &Self::in_file, diags)?
                }
            };
        }
        Some(config)
    }

    fn in_block(&self, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        self.scope.evaluate(expr, &self.block.span, diags)
    }

    /// A program may have written the file, as JSON with a password that has "${" in it.
    fn in_file(&self, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        let is_early = |it: &Subject| {
            matches!(it, Subject::Variable(_) | Subject::Local(_) | Subject::Path(_) | Subject::Workspace)
        };
        let is_plain = !expr.references().any(|reference| is_early(&reference.subject));
        expr.constant().ok().filter(|_| is_plain).or_else(|| self.in_block(expr, diags))
    }

    fn overlay(
        &self,
        mut config: Value,
        schema: &Block,
        body: &Body,
        evaluate: &dyn Fn(&Self, &Expr, &mut Diagnostics) -> Option<Value>,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        let before = diags.len();
        let names: Vec<&str> = schema.attributes.keys().map(|name| &**name).collect();
        let blocks: Vec<(&str, &[&str])> = schema.blocks.keys().map(|name| (&**name, &[][..])).collect();
        let content = body.content(&BodySchema { required: &[], optional: &names, blocks: &blocks }, diags);
        for given in &content.attributes {
            let Some(attribute) = schema.attributes.get(&given.name.text) else { continue };
            let Some(value) = evaluate(self, &given.expr, diags) else { continue };
            if let Some(value) = diags.report(fit(&given.name.text, attribute, &value, given.expr.span())) {
                config = config.with_attr(&given.name.text, value);
            }
        }
        for (name, nested) in &schema.blocks {
            let mut given = content.blocks_of(name);
            let value = given
                .next()
                .and_then(|it| self.overlay(nested.block.empty_value(), &nested.block, &it.body, evaluate, diags));
            config = value.into_iter().fold(config, |config, value| config.with_attr(name, value));
            diags.extend(given.map(|extra| {
                Diagnostic::error(format!("Duplicate {name} block")).detail("Only one is allowed.").at(&extra.header)
            }));
        }
        (!diags.has_errors_since(before)).then_some(config)
    }
}

/// Reads what [`backend::Backend::config_json`] or Terraform wrote.
pub(super) fn decode(kind: &str, json: &str) -> Result<Value, Diagnostic> {
    let schema = backend::schema(kind)?;
    let unreadable = |problem: String| {
        Diagnostic::error("Failed to decode current backend config").detail(format!(
            "The recorded settings of the {kind:?} backend cannot be used: {problem}. Run \"{PROGRAM} init \
             -reconfigure\", and make any saved plan again."
        ))
    };
    let given = match schema.implied_type() {
        // A setting that may have any type was written with its type.
        ty if ty.has_dynamic() => cty::json::decode_lenient(json.as_bytes(), ty),
        _ => cty::json::decode_plain(json.as_bytes()),
    };
    let given = given.map_err(|error| unreadable(error.with_path()))?;
    coerce(&schema, &unshaped(kind, &given)).map_err(unreadable)
}

fn fit(name: &str, attribute: &Attribute, value: &Value, span: &Span) -> Result<Value, Diagnostic> {
    convert_setting(attribute, value).map_err(|problem| {
        Diagnostic::error("Incorrect attribute value type")
            .detail(format!("The value of {name:?} is not suitable: {problem}."))
            .at(span)
    })
}

fn pair(schema: &Block, name: &str, text: &str, diags: &mut Diagnostics) -> Option<Value> {
    let attribute = diags.report(schema.attributes.get(name).ok_or_else(|| {
        Diagnostic::error("Invalid backend configuration argument")
            .detail(format!("-backend-config sets {name:?}, and this backend has no such setting."))
    }))?;
    if attribute.ty.is_primitive() {
        return diags.report(convert_setting(attribute, &Value::string(text)).map_err(|problem| {
            Diagnostic::error("Invalid backend configuration value")
                .detail(format!("The value that -backend-config gives {name:?} is not suitable: {problem}."))
        }));
    }
    let before = diags.len();
    let source: Arc<_> = SourceFile::new(format!("-backend-config={name}=..."), text);
    source.conceal();
    let expr = Expr::native(syntax::parse_expression(&source, diags));
    let value = (!diags.has_errors_since(before)).then(|| diags.report(expr.constant()))??;
    diags.report(fit(name, attribute, &value, expr.span()))
}

fn file(directory: &Path, path: &str, diags: &mut Diagnostics) -> Option<Body> {
    let bytes = diags.report(fs::read(directory.join(path)).map_err(|error| {
        Diagnostic::error("Failed to read file").detail(format!(
            "-backend-config takes NAME=VALUE or a file of settings, and {path:?} cannot be read: {error}."
        ))
    }))?;
    let before = diags.len();
    let body = lang::parse_values_file(path, &bytes, diags);
    (!diags.has_errors_since(before)).then_some(body)
}

/// The dialect's own hash of a backend block. With any other, its program would demand `init` wherever `-backend-config` was used.
pub(super) fn hash(kind: &str, written: &Value, dialect: Dialect) -> u64 {
    let mut text = String::new();
    spell(&Value::tuple([Value::string(kind), shaped(kind, written, dialect)]), &mut text);
    crc32fast::hash(text.as_bytes()).into()
}

fn spell(value: &Value, text: &mut String) {
    let _ = match value.ty() {
        _ if value.is_null() => write!(text, "~"),
        Type::Bool => write!(text, "{}", if value.is_true() { 'T' } else { 'F' }),
        Type::Number => {
            write!(text, "{}", value.as_number().map(|number| number.to_general(Some(10))).unwrap_or_default())
        }
        Type::String | Type::Dynamic => write!(text, "{}", cty::text::quote(value.as_str().unwrap_or_default())),
        Type::Map(_) => {
            text.push('{');
            for (key, element) in value.entries() {
                let _ = write!(text, "{}:", cty::text::quote(key));
                spell(element, text);
                text.push(';');
            }
            write!(text, "}}")
        }
        ty => {
            let (open, close) = if ty.is_collection() { ('[', ']') } else { ('<', '>') };
            text.push(open);
            for element in value.values() {
                spell(element, text);
                text.push(';');
            }
            write!(text, "{close}")
        }
    };
}
