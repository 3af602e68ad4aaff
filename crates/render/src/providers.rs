//! One set of local names and aliases for the providers of all modules.

use std::collections::{BTreeMap, BTreeSet};

use addrs::{ModulePath, Name, Provider};
use config::{Config, ProviderConfig};

pub(crate) struct Providers {
    pub names: BTreeMap<Provider, Name>,
    /// The alias of each `provider` block that remains, by its module, provider and former alias.
    pub aliases: BTreeMap<(ModulePath, Provider, Option<Name>), Option<Name>>,
}

impl Providers {
    /// The root module's names come first, and stay as they are.
    pub(crate) fn assign(root: &Config) -> Self {
        let (mut names, mut aliases) = (BTreeMap::new(), BTreeMap::new());
        let (mut taken_names, mut taken_aliases) = (BTreeSet::new(), BTreeSet::new());
        for config in root.walk() {
            for provider in config.own_requirements().into_keys() {
                let wanted = config.module.local_name(&provider);
                names.entry(provider).or_insert_with(|| numbered(&wanted, '-', |name| taken_names.insert(name)));
            }
            let mut blocks: Vec<_> =
                config.module.provider_configs.iter().filter(|it| remains(root, config, it)).collect();
            blocks.sort_by_key(|block| (&block.provider, &block.address.alias));
            for ProviderConfig { provider, address, .. } in blocks {
                let words: Vec<&str> = config.path.names().iter().chain(&address.alias).map(|word| &**word).collect();
                let claim = |alias| taken_aliases.insert((provider.clone(), alias));
                let alias = (!words.is_empty()).then(|| numbered(&words.join("_"), '_', claim));
                aliases.insert((config.path.clone(), provider.clone(), address.alias.clone()), alias);
            }
        }
        Self { names, aliases }
    }

    pub(crate) fn name<'s>(&'s self, provider: &'s Provider) -> &'s Name {
        self.names.get(provider).unwrap_or(&provider.type_name)
    }
}

/// The wanted name, or the first with a number after it that can be claimed.
fn numbered(wanted: &str, separator: char, mut claim: impl FnMut(Name) -> bool) -> Name {
    let candidates =
        std::iter::once(wanted.into()).chain((2..).map(|number| Name::from(format!("{wanted}{separator}{number}"))));
    candidates.into_iter().find(|name: &Name| claim(name.clone())).unwrap_or_default()
}

/// Whether a block configures the provider, rather than standing in for a configuration that is passed.
fn remains(root: &Config, config: &Config, block: &ProviderConfig) -> bool {
    root.resolve_provider(&config.path, &block.provider, block.address.alias.clone()).module == config.path
}
