//! The configuration, as the JSON of a plan describes it.

use addrs::ResourceMode;
use config::{Config, ModuleCall, Output, Repetition, Resource, Variable};
use diag::Diagnostics;
use lang::{Expr, Reference};

use super::Json;
use super::expressions::{write_expression, write_expressions};
use super::provider_configs::ProviderConfigs;
use crate::Schemas;
use crate::schemas::resource_schema;

pub(super) fn write_configuration(json: &mut Json, root: &Config, schemas: &Schemas) {
    let tree = Tree { providers: ProviderConfigs::new(root), schemas };
    json.object(|json| {
        tree.providers.write(json, schemas);
        tree.write_module(json.key("root_module"), root);
    });
}

struct Tree<'a> {
    providers: ProviderConfigs<'a>,
    schemas: &'a Schemas,
}

impl Tree<'_> {
    fn write_module(&self, json: &mut Json, config: &Config) {
        let module = &config.module;
        let mut resources: Vec<_> =
            module.resources.values().filter(|resource| resource.address.mode != ResourceMode::Ephemeral).collect();
        resources
            .sort_by_cached_key(|resource| (resource.address.mode == ResourceMode::Data, resource.address.to_string()));
        let calls = module.calls.iter().filter_map(|(name, call)| Some((name, (call, config.children.get(name)?))));
        json.object(|json| {
            json.map_if_any("outputs", &module.outputs, write_output);
            json.array_if_any("resources", resources, |json, resource| self.write_resource(json, config, resource));
            json.map_if_any("module_calls", calls, |json, (call, child)| self.write_call(json, call, child));
            json.map_if_any("variables", &module.variables, write_variable);
        });
    }

    fn write_resource(&self, json: &mut Json, config: &Config, resource: &Resource) {
        let address = &resource.address;
        // A plan that failed may have got no schema for the resource.
        let schema = resource_schema(self.schemas, &resource.provider, address).ok();
        json.object(|json| {
            json.key("address").string(&address.to_string());
            json.key("mode").string(address.mode.as_str());
            json.key("type").string(&address.type_name);
            json.key("name").string(&address.name);
            json.key("provider_config_key").string(&self.providers.key_for(&config.path, &resource.provider_config()));
            json.array_if_any("provisioners", &resource.provisioners, |json, provisioner| {
                json.object(|json| {
                    json.key("type").string(&provisioner.type_name);
                    if let Ok(kind) = provision::Provisioner::named(&provisioner.type_name, &provisioner.span) {
                        write_expressions(json, &provisioner.body, kind.schema());
                    }
                });
            });
            if let Some(schema) = schema {
                write_expressions(json, &resource.body, &schema.block);
            }
            json.key("schema_version").literal(schema.map_or(0, |schema| schema.version));
            write_repetition(json, &resource.repetition);
            write_depends_on(json, &resource.depends_on);
        });
    }

    fn write_call(&self, json: &mut Json, call: &ModuleCall, child: &Config) {
        let as_written = |expr: &Expr| Some(expr.constant().ok()?.as_str()?.to_owned());
        let source = as_written(&call.source).or_else(|| child.source.as_ref().map(ToString::to_string));
        let version = call.version.as_ref().and_then(|version| as_written(&version.expr));
        let arguments = child.arguments(call, &mut Diagnostics::new());
        json.object(|json| {
            json.text("source", &source.unwrap_or_default());
            let arguments = arguments.iter().map(|argument| (&argument.name.text, &argument.expr));
            json.map_if_any("expressions", arguments, write_expression);
            write_repetition(json, &call.repetition);
            self.write_module(json.key("module"), child);
            json.text("version_constraint", &version.unwrap_or_default());
            write_depends_on(json, &call.depends_on);
        });
    }
}

fn write_output(json: &mut Json, output: &Output) {
    json.object(|json| {
        json.flag("sensitive", output.sensitive);
        write_expression(json.key("expression"), &output.expr);
        write_depends_on(json, &output.depends_on);
        json.text("description", output.description.as_deref().unwrap_or_default());
    });
}

fn write_variable(json: &mut Json, variable: &Variable) {
    json.object(|json| {
        if let Some(default) = &variable.default {
            json.key("default").value(default);
        }
        json.text("description", variable.description.as_deref().unwrap_or_default());
        json.flag("sensitive", variable.sensitive);
    });
}

/// An expression of which there is nothing to tell is left out here, though not elsewhere.
fn write_repetition(json: &mut Json, repetition: &Repetition) {
    if let Some(expr) = repetition.expr().filter(|expr| expr.has_references() || expr.constant().is_ok()) {
        let name = if matches!(repetition, Repetition::Count(_)) { "count_expression" } else { "for_each_expression" };
        write_expression(json.key(name), expr);
    }
}

fn write_depends_on(json: &mut Json, references: &[Reference]) {
    json.array_if_any("depends_on", references, |json, reference| json.string(&reference.subject.to_string()));
}
