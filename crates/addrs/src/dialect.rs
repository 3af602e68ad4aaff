//! The two families of configurations, and each point on which they disagree.

use std::fmt;
use std::str::FromStr;

use crate::{Provider, TERRAFORM_VERSION};

/// Whose meaning holds where Terraform and OpenTofu give one input two. What only one of them takes needs no dialect.
///
/// Other code asks it a question, and does not match on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Terraform,
    OpenTofu,
}

const OPENTOFU_VERSION: &str = "1.11.5";
/// Tuff has this release's additions to the language too.
const OPENTOFU_LANGUAGE: &str = "1.12.0";

impl Dialect {
    pub const ALL: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    fn either<T>(self, terraform: T, opentofu: T) -> T {
        match self {
            Self::Terraform => terraform,
            Self::OpenTofu => opentofu,
        }
    }

    /// The name in the lines that clients parse.
    pub fn product(self) -> &'static str {
        self.either("Terraform", "OpenTofu")
    }

    /// The name of that product's binary.
    pub fn program(self) -> &'static str {
        self.either("terraform", "tofu")
    }

    /// The release that Tuff stands in for.
    pub fn version(self) -> &'static str {
        self.either(TERRAFORM_VERSION, OPENTOFU_VERSION)
    }

    /// The releases of which `required_version` must allow one. OpenTofu has come to take that of a `.tf` file for
    /// Terraform's, so there either numbering will do.
    pub fn releases(self, in_tofu_file: bool) -> &'static [&'static str] {
        let all = &[OPENTOFU_VERSION, OPENTOFU_LANGUAGE, TERRAFORM_VERSION];
        self.either(&[TERRAFORM_VERSION], if in_tofu_file { &all[..2] } else { all })
    }

    /// The host of a provider or a module whose address has none.
    pub fn registry(self) -> &'static str {
        self.either("registry.terraform.io", "registry.opentofu.org")
    }

    /// What a provider that a state or a lock file names stands for, unless the configuration names it in full.
    pub fn inherits(self, provider: &Provider) -> Option<Provider> {
        let is_inherited = self.either(false, &*provider.hostname == Self::Terraform.registry());
        is_inherited.then(|| Provider { hostname: self.registry().into(), ..provider.clone() })
    }

    /// Whether `.tofu` and `.tofutest.hcl` files and `.tofurc` are read, each in place of its twin.
    pub fn reads_tofu_files(self) -> bool {
        self.either(false, true)
    }

    /// What a `removed` block means when it does not say. Otherwise its objects are forgotten.
    pub fn destroys_removed_objects(self) -> bool {
        self.either(true, false)
    }

    /// Whether a module call that gains or loses `count` keeps its objects, as a resource does.
    pub fn moves_counted_modules(self) -> bool {
        self.either(false, true)
    }

    /// Whether a destroy that leaves objects in place ends with an error.
    pub fn fails_a_destroy_that_forgets(self) -> bool {
        self.either(false, true)
    }

    /// The actions of a replacement under `destroy = false`, in a plan's JSON.
    pub fn forgetting_replacement(self) -> &'static [&'static str] {
        self.either(&["create", "forget"], &["forget", "create"])
    }

    /// Whether a backend's settings and a module's source can use a variable that is not `const`.
    pub fn evaluates_any_variable_early(self) -> bool {
        self.either(false, true)
    }

    /// Whether a template may call another, and one from a string may read files.
    pub fn nests_templates(self) -> bool {
        self.either(false, true)
    }

    /// Whether `templatestring` takes any expression, and not only a reference.
    pub fn takes_literal_templates(self) -> bool {
        self.either(false, true)
    }

    /// Whether a plan counts the objects that it forgets, draws each as it is stored, and warns of each.
    pub fn itemises_forgetting(self) -> bool {
        self.either(false, true)
    }

    /// The summary for a value that a deprecated variable is given.
    pub fn deprecated_variable(self, is_root: bool) -> &'static str {
        let opentofu = match is_root {
            true => "Deprecated variable used from the root module",
            false => "Variable marked as deprecated by the module author",
        };
        self.either("Deprecated variable got a value", opentofu)
    }

    /// Whether that warning points at a root variable's block, and not at its `deprecated` argument.
    pub fn blames_deprecated_block(self) -> bool {
        self.either(false, true)
    }

    /// The summary for the use of a deprecated output or attribute.
    pub fn deprecated_value(self) -> &'static str {
        self.either("Deprecated value used", "Value derived from a deprecated source")
    }

    pub fn allows_deprecated_root_outputs(self) -> bool {
        self.either(false, true)
    }

    /// Whether a plan's JSON has `applyable` and `complete`.
    pub fn says_if_plan_is_applyable(self) -> bool {
        self.either(true, false)
    }

    /// Whether a configuration's JSON says if variables are typed, required, ephemeral or deprecated, and outputs.
    pub fn describes_declarations(self) -> bool {
        self.either(false, true)
    }

    /// Whether the JSON of a plan and its events have ephemeral resources among the changes, and OpenTofu's events.
    pub fn reports_ephemeral_actions(self) -> bool {
        self.either(false, true)
    }

    /// The version of the format of `-json` events.
    pub fn event_format(self) -> &'static str {
        self.either("1.3", "1.2")
    }

    /// Whether OpenTofu's functions are listed for editors. They can be called in either dialect.
    pub fn lists_opentofu_functions(self) -> bool {
        self.either(false, true)
    }
}

/// The value of `TUFF_DIALECT`.
impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.either("terraform", "opentofu"))
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|dialect| dialect.to_string() == name);
        found.ok_or_else(|| format!("{name:?} is neither \"terraform\" nor \"opentofu\""))
    }
}
