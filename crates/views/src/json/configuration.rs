//! The configuration, as the JSON of a plan describes it.

use addrs::{Dialect, ResourceMode};
use config::{Action, Config, Deprecated, ModuleCall, Output, Repetition, Resource, Variable};
use diag::Diagnostics;
use lang::{Expr, Reference};

use super::Json;
use super::expressions::{write_expression, write_expressions};
use super::provider_configs::ProviderConfigs;
use crate::schemas::resource_schema;
use crate::{Printer, Schemas};

/// `show -config`, which is OpenTofu's and so has its form. Without schemas it is `show -module`, with no expressions.
pub fn print_configuration_json(printer: &Printer, root: &Config, schemas: Option<&Schemas>) {
    Json::print(printer, |json| write_configuration(json, root, schemas, Dialect::OpenTofu));
}

pub(super) fn write_configuration(json: &mut Json, root: &Config, schemas: Option<&Schemas>, dialect: Dialect) {
    let tree = Tree { providers: ProviderConfigs::new(root), schemas, dialect };
    json.object(|json| {
        tree.providers.write(json, schemas.unwrap_or(&Schemas::new()));
        tree.write_module(json.key("root_module"), root);
    });
}

struct Tree<'a> {
    providers: ProviderConfigs<'a>,
    schemas: Option<&'a Schemas>,
    dialect: Dialect,
}

impl Tree<'_> {
    fn write_module(&self, json: &mut Json, config: &Config) {
        let module = &config.module;
        let is_listed = |mode| mode != ResourceMode::Ephemeral || self.dialect.reports_ephemeral_actions();
        let mut resources: Vec<_> = module.resources.values().filter(|it| is_listed(it.address.mode)).collect();
        resources.sort_by_cached_key(|it| (it.address.mode != ResourceMode::Managed, it.address.to_string()));
        let calls = module.calls.iter().map(|(name, call)| (name, (call, config.children.get(name))));
        json.object(|json| {
            json.map_if_any("outputs", &module.outputs, |json, output| self.write_output(json, output));
            json.array_if_any("resources", resources, |json, resource| self.write_resource(json, config, resource));
            json.map_if_any("module_calls", calls, |json, (call, child)| self.write_call(json, call, child));
            json.map_if_any("variables", &module.variables, |json, variable| self.write_variable(json, variable));
            json.array_if_any("actions", module.actions.values(), |json, action| {
                self.write_action(json, config, action)
            });
        });
    }

    fn write_action(&self, json: &mut Json, config: &Config, action: &Action) {
        json.object(|json| {
            json.key("address").string(&action.address.to_string());
            json.key("type").string(&action.address.type_name);
            json.key("name").string(&action.address.name);
            json.key("provider_config_key").string(&self.providers.key_for(&config.path, &action.provider_config()));
            write_repetition(json, &action.repetition);
        });
    }

    fn write_resource(&self, json: &mut Json, config: &Config, resource: &Resource) {
        let address = &resource.address;
        // A plan that failed may have got no schema for the resource.
        let schema = self.schemas.and_then(|schemas| resource_schema(schemas, &resource.provider, address).ok());
        json.object(|json| {
            json.key("address").string(&address.to_string());
            json.key("mode").string(address.mode.as_str());
            json.key("type").string(&address.type_name);
            json.key("name").string(&address.name);
            json.key("provider_config_key").string(&self.providers.key_for(&config.path, &resource.provider_config()));
            json.array_if_any("provisioners", &resource.provisioners, |json, provisioner| {
                json.object(|json| {
                    json.key("type").string(&provisioner.type_name);
                    let kind = provision::Provisioner::named(&provisioner.type_name);
                    if let Some(kind) = kind.filter(|_| self.schemas.is_some()) {
                        write_expressions(json, &provisioner.body, kind.schema());
                    }
                });
            });
            if let Some(schema) = schema {
                write_expressions(json, &resource.body, &schema.block);
            }
            if self.schemas.is_some() {
                json.key("schema_version").literal(schema.map_or(0, |schema| schema.version));
                write_repetition(json, &resource.repetition);
            }
            write_depends_on(json, &resource.depends_on);
        });
    }

    fn write_call(&self, json: &mut Json, call: &ModuleCall, child: Option<&Config>) {
        let as_written = |expr: &Expr| Some(expr.constant().ok()?.as_str()?.to_owned());
        let source = as_written(&call.source).or_else(|| child?.source.as_ref().map(ToString::to_string));
        let version = call.version.as_ref().and_then(|version| as_written(&version.expr));
        json.object(|json| {
            json.text("source", &source.unwrap_or_default());
            if let Some(child) = child {
                let arguments = child.arguments(call, &mut Diagnostics::new());
                let arguments = arguments.iter().map(|argument| (&argument.name.text, &argument.expr));
                json.map_if_any("expressions", arguments, write_expression);
                write_repetition(json, &call.repetition);
                self.write_module(json.key("module"), child);
            }
            json.text("version_constraint", &version.unwrap_or_default());
            write_depends_on(json, &call.depends_on);
        });
    }

    fn write_output(&self, json: &mut Json, output: &Output) {
        json.object(|json| {
            json.flag("sensitive", output.sensitive);
            self.write_qualities(json, output.ephemeral, output.deprecated.as_ref());
            if self.schemas.is_some() {
                write_expression(json.key("expression"), &output.expr);
            }
            write_depends_on(json, &output.depends_on);
            json.text("description", output.description.as_deref().unwrap_or_default());
        });
    }

    fn write_variable(&self, json: &mut Json, variable: &Variable) {
        json.object(|json| {
            if let Some(default) = &variable.default {
                json.key("default").value(default);
            }
            json.text("description", variable.description.as_deref().unwrap_or_default());
            json.flag("sensitive", variable.sensitive);
            if self.dialect.describes_declarations() {
                json.flag("required", variable.default.is_none());
                if !variable.constraint.ty.is_dynamic() {
                    json.key("type").type_of(&variable.constraint.ty);
                }
            }
            self.write_qualities(json, variable.ephemeral, variable.deprecated.as_ref());
        });
    }

    fn write_qualities(&self, json: &mut Json, ephemeral: bool, deprecated: Option<&Deprecated>) {
        if self.dialect.describes_declarations() {
            json.flag("ephemeral", ephemeral);
            json.text("deprecated", deprecated.map_or("", |deprecated| &deprecated.message));
        }
    }
}

/// An expression of which there is nothing to tell is left out here, though not elsewhere.
fn write_repetition(json: &mut Json, repetition: &Repetition) {
    if let Some(expr) = repetition
        .expr()
        .filter(|_| repetition.has_keys())
        .filter(|expr| expr.has_references() || expr.constant().is_ok())
    {
        write_expression(json.key(&format!("{}_expression", repetition.keyword())), expr);
    }
}

fn write_depends_on(json: &mut Json, references: &[Reference]) {
    json.array_if_any("depends_on", references, |json, reference| json.string(&reference.subject.to_string()));
}
