//! Addresses of providers and their configurations.

use std::fmt;
use std::str::FromStr;

use crate::{Dialect, ModulePath, Name, ParseError};

/// A provider's source address, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Provider {
    pub hostname: Name,
    pub namespace: Name,
    pub type_name: Name,
}

impl Provider {
    pub fn new(hostname: &str, namespace: &str, type_name: &str) -> Self {
        Self { hostname: hostname.into(), namespace: namespace.into(), type_name: type_name.into() }
    }

    pub fn built_in() -> Self {
        Self::new("terraform.io", "builtin", "terraform")
    }

    /// The provider that a local name means when `required_providers` gives it no source.
    pub fn implied(local_name: &str, dialect: Dialect) -> Self {
        match local_name {
            "terraform" => Self::built_in(),
            _ => Self::new(dialect.registry(), "hashicorp", &local_name.to_lowercase()),
        }
    }

    pub fn is_built_in(&self) -> bool {
        &*self.hostname == "terraform.io" && &*self.namespace == "builtin"
    }

    /// The address as people write it, without the default host.
    pub fn short_in(&self, dialect: Dialect) -> String {
        match &*self.hostname == dialect.registry() {
            true => format!("{}/{}", self.namespace, self.type_name),
            false => self.to_string(),
        }
    }

    /// The same for a message, which need not be read back.
    pub fn short(&self) -> String {
        self.short_in(Dialect::default())
    }

    /// Checks a namespace, a type or a local name, and gives it in lower case.
    pub fn normalize_part(part: &str) -> Result<String, &'static str> {
        if part.is_empty() {
            Err("it is empty")
        } else if !part.chars().all(|c| c.is_alphanumeric() || c == '-') {
            Err("it may hold only letters, digits and dashes")
        } else if part.starts_with('-') || part.ends_with('-') || part.contains("--") {
            Err("a dash may not come first, last or twice in a row")
        } else {
            Ok(part.to_lowercase())
        }
    }
}

fn normalize_host(host: &str) -> Option<String> {
    let (name, port) = match host.split_once(':') {
        Some((name, port)) => (name, port.parse::<u16>().ok()?),
        None => (host, 443),
    };
    let is_label = |label: &str| {
        !label.is_empty() && !label.starts_with('-') && label.chars().all(|c| c.is_alphanumeric() || c == '-')
    };
    let name = name.split('.').all(is_label).then(|| name.to_lowercase())?;
    Some(if port == 443 { name } else { format!("{name}:{port}") })
}

/// For the addresses that programs have stored, which are in full. What a person wrote is for [`Provider::parse`].
impl FromStr for Provider {
    type Err = ParseError;

    fn from_str(source: &str) -> Result<Self, ParseError> {
        Self::parse(source, Dialect::default())
    }
}

impl Provider {
    /// Reads `[[HOST/]NAMESPACE/]TYPE`.
    pub fn parse(source: &str, dialect: Dialect) -> Result<Self, ParseError> {
        let parts: Vec<&str> = source.split('/').collect();
        let (host, namespace, type_name) = match parts[..] {
            [type_name] if !type_name.is_empty() => (dialect.registry(), "hashicorp", type_name),
            [namespace, type_name] if !parts.contains(&"") => (dialect.registry(), namespace, type_name),
            [host, namespace, type_name] if !parts.contains(&"") => (host, namespace, type_name),
            _ => {
                let detail = "Write a provider's source as \"[hostname/][namespace/]name\".";
                return Err(ParseError::new("Invalid provider source string", detail));
            }
        };
        let invalid = |summary, part: &str, cause: &str| {
            ParseError::new(summary, format!("{part:?} in the source {source:?} is not usable: {cause}."))
        };
        let type_name =
            Self::normalize_part(type_name).map_err(|cause| invalid("Invalid provider type", type_name, cause))?;
        // State from before Terraform 0.13 has "-" for a namespace.
        let namespace = match namespace {
            "-" => Ok(namespace.to_owned()),
            _ => Self::normalize_part(namespace),
        }
        .map_err(|cause| invalid("Invalid provider namespace", namespace, cause))?;
        let hostname = normalize_host(host)
            .ok_or_else(|| invalid("Invalid provider source hostname", host, "it is not a host name"))?;
        if type_name.starts_with("terraform-") {
            let cause = "a provider's type leaves out the prefix \"terraform-provider-\" of its repository";
            return Err(invalid("Invalid provider type", &type_name, cause));
        }
        Ok(Self::new(&hostname, &namespace, &type_name))
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.hostname, self.namespace, self.type_name)
    }
}

/// A provider configuration as one module names it: `aws` or `aws.west`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalProviderConfig {
    pub local_name: Name,
    pub alias: Option<Name>,
}

impl fmt::Display for LocalProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.local_name)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}

/// A provider configuration, by the module that holds its block.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AbsProviderConfig {
    pub module: ModulePath,
    pub provider: Provider,
    pub alias: Option<Name>,
}

impl fmt::Display for AbsProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.module.is_root() {
            write!(f, "{}.", self.module)?;
        }
        write!(f, "provider[\"{}\"]", self.provider)?;
        self.alias.iter().try_for_each(|alias| write!(f, ".{alias}"))
    }
}
