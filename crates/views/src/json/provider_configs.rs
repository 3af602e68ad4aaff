//! The provider configurations of a module tree, under the keys by which its JSON refers to them.

use std::collections::BTreeMap;

use addrs::{LocalProviderConfig, ModulePath, Provider};
use config::{Config, ProviderConfig, Requirements};

use super::Json;
use super::expressions::write_expressions;
use crate::Schemas;

#[derive(Default)]
pub(super) struct ProviderConfigs<'a>(BTreeMap<String, Entry<'a>>);

struct Entry<'a> {
    name: String,
    provider: Provider,
    module: &'a ModulePath,
    constraints: String,
    block: Option<&'a ProviderConfig>,
    /// The key of the configuration that this one is only another name for.
    source: Option<String>,
}

fn key(module: &ModulePath, name: impl std::fmt::Display) -> String {
    if module.is_root() { name.to_string() } else { format!("{module}:{name}") }
}

impl<'a> ProviderConfigs<'a> {
    pub(super) fn new(root: &'a Config) -> Self {
        let mut all = Self::default();
        // A module comes before its children, so what they inherit is there already.
        for config in root.walk() {
            all.add_own(config, &config.own_requirements());
            all.add_passed(config);
        }
        all
    }

    fn add_own(&mut self, config: &'a Config, requirements: &Requirements) {
        let entry = |name: &str, provider: &Provider| Entry {
            name: name.to_owned(),
            provider: provider.clone(),
            module: &config.path,
            constraints: requirements.get(provider).map(ToString::to_string).unwrap_or_default(),
            block: None,
            source: None,
        };
        for block in &config.module.provider_configs {
            let entry = Entry { block: Some(block), ..entry(&block.address.local_name, &block.provider) };
            self.0.insert(key(&config.path, &block.address), entry);
        }
        for (name, required) in &config.module.required_providers {
            for alias in &required.aliases {
                let address = LocalProviderConfig { local_name: name.clone(), alias: alias.clone() };
                self.0.entry(key(&config.path, address)).or_insert_with(|| entry(name, &required.provider));
            }
            self.add_default(entry(name, &required.provider));
        }
        for provider in requirements.keys() {
            self.add_default(Entry { constraints: String::new(), ..entry(&provider.type_name, provider) });
        }
    }

    fn add_default(&mut self, entry: Entry<'a>) {
        let source = entry.module.parent().and_then(|parent| self.source(key(&parent, &entry.name), &entry.provider));
        self.0.entry(key(entry.module, &entry.name)).or_insert(Entry { source, ..entry });
    }

    fn add_passed(&mut self, config: &'a Config) {
        for (name, child) in &config.children {
            for passed in config.module.calls.get(name).into_iter().flat_map(|call| &call.providers) {
                let provider = child.module.provider(&passed.in_child.address.local_name);
                let source = self.source(key(&config.path, &passed.in_parent.address), &provider);
                let name = passed.in_child.address.to_string();
                let key = key(&child.path, &name);
                self.0.insert(
                    key,
                    Entry { name, provider, module: &child.path, constraints: String::new(), block: None, source },
                );
            }
        }
    }

    /// The configuration of this provider that the key stands for in the end.
    fn source(&self, key: String, provider: &Provider) -> Option<String> {
        let entry = self.0.get(&key).filter(|entry| entry.provider == *provider)?;
        Some(entry.source.clone().unwrap_or(key))
    }

    /// The key of the configuration that a module means by this address.
    pub(super) fn key_for(&self, module: &ModulePath, address: &LocalProviderConfig) -> String {
        let key = key(module, address);
        self.0.get(&key).and_then(|entry| entry.source.clone()).unwrap_or(key)
    }

    /// The `provider_config` member, if there are any.
    pub(super) fn write(&self, json: &mut Json, schemas: &Schemas) {
        json.map_if_any("provider_config", self.0.iter().filter(|(_, entry)| entry.source.is_none()), |json, entry| {
            json.object(|json| {
                json.key("name").string(&entry.name);
                json.key("full_name").string(&entry.provider.to_string());
                json.text("alias", entry.block.and_then(|block| block.address.alias.as_deref()).unwrap_or_default());
                json.text("version_constraint", &entry.constraints);
                json.text("module_address", &entry.module.to_string());
                if let (Some(block), Some(schema)) = (entry.block, schemas.get(&entry.provider)) {
                    write_expressions(json, &block.body, &schema.provider.block);
                }
            });
        });
    }
}
