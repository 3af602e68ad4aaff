//! The `source` of a module call.

use std::fmt;
use std::str::FromStr;

use functions::clean_path;

use addrs::{Dialect, Provider};

/// `Display` gives the normal form, which the manifest records.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    /// Starts with `./` or `../`.
    Local(String),
    /// `subdirectory` is empty for the top of the package, here and below.
    Registry { package: RegistryPackage, subdirectory: String },
    /// `package` is a URL with its query, after a `KIND::` prefix where it has one. Shorthands have been expanded.
    Remote { package: String, subdirectory: String },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegistryPackage {
    pub hostname: String,
    pub namespace: String,
    pub name: String,
    pub system: String,
}

/// For the normal form. What a person wrote is for [`ModuleSource::parse`].
impl FromStr for ModuleSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, Dialect::default())
    }
}

impl ModuleSource {
    pub fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        if ["./", "../", ".\\", "..\\"].iter().any(|prefix| text.starts_with(prefix)) {
            let path = clean_path(&text.replace('\\', "/"));
            return Ok(Self::Local(match path.as_str() {
                "." | ".." => path + "/",
                _ if path.starts_with("../") => path,
                _ => format!("./{path}"),
            }));
        }
        let (package, subdirectory) = split_subdirectory(text);
        if let Some(package) = RegistryPackage::parse(&package, dialect) {
            return Ok(Self::Registry { package, subdirectory: clean_subdirectory(subdirectory)? });
        }
        let expanded = expand(&package)?;
        let (package, implied) = split_subdirectory(&expanded);
        Ok(Self::Remote { package, subdirectory: clean_subdirectory(&format!("{implied}/{subdirectory}"))? })
    }
}

impl RegistryPackage {
    fn parse(text: &str, dialect: Dialect) -> Option<Self> {
        let (hostname, namespace, name, system) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name, system] => (dialect.registry().to_owned(), namespace, name, system),
            [host, namespace, name, system] if host.contains('.') => (registry_host(host)?, namespace, name, system),
            _ => return None,
        };
        let is_name = |name: &str| {
            (1..=64).contains(&name.len())
                && name.trim_matches(['-', '_']) == name
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        };
        let is_system = is_name(system) && system.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        (is_name(namespace) && is_name(name) && is_system).then(|| Self {
            hostname,
            namespace: namespace.into(),
            name: name.into(),
            system: system.into(),
        })
    }
}

/// Hosts are spelt as in a provider's address. Two are kept for their repositories.
fn registry_host(host: &str) -> Option<String> {
    let host = format!("{host}/namespace/type").parse::<Provider>().ok()?.hostname;
    (!["github.com", "bitbucket.org"].contains(&&*host)).then(|| host.to_string())
}

/// Takes `//subdirectory` out from between a package's path and its query.
fn split_subdirectory(text: &str) -> (String, &str) {
    let (path, query) = split_query(text);
    let start = path.find("://").map_or(0, |scheme| scheme + 3);
    match path[start..].split_once("//") {
        Some((package, subdirectory)) => (format!("{}{package}{query}", &path[..start]), subdirectory),
        None => (text.to_owned(), ""),
    }
}

fn split_query(text: &str) -> (&str, &str) {
    text.split_at(text.find('?').unwrap_or(text.len()))
}

fn clean_subdirectory(subdirectory: &str) -> Result<String, String> {
    match clean_path(subdirectory.trim_start_matches('/')) {
        path if path == "." => Ok(String::new()),
        path if path == ".." || path.starts_with("../") => {
            Err(format!("the subdirectory {path:?} lies outside its package"))
        }
        path => Ok(path),
    }
}

/// Turns a shorthand into a URL.
fn expand(text: &str) -> Result<String, String> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
    let (forced, address) = match text.split_once("::") {
        Some((kind, address)) if is_word(kind) => (Some(kind), address),
        _ => (None, text),
    };
    let has_scheme = address.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    });
    if has_scheme {
        return Ok(text.to_owned());
    }
    let (path, query) = split_query(address);
    let (kind, url) = shorthand(path).ok_or_else(|| {
        format!(
            "{text:?} is not a path that starts with ./ or ../, a registry address (NAMESPACE/NAME/SYSTEM) or a URL. \
             For a directory beside this module's files, write \"./{text}\""
        )
    })?;
    Ok(match forced.or(kind) {
        Some(kind) => format!("{kind}::{url}{query}"),
        None => format!("{url}{query}"),
    })
}

/// The kind of source and the URL that an address without a scheme stands for.
fn shorthand(path: &str) -> Option<(Option<&'static str>, String)> {
    if path.starts_with('/') {
        return Some((None, format!("file://{path}")));
    }
    if let Some((host, repository)) = path.strip_prefix("git@").and_then(|rest| rest.split_once(':')) {
        return Some((Some("git"), format!("ssh://git@{host}/{}", repository.trim_start_matches('/'))));
    }
    let repository = |path: &str| format!("https://{}.git", path.strip_suffix(".git").unwrap_or(path));
    let (host, rest) = path.split_once('/')?;
    let (kind, url) = match host {
        "github.com" => match rest.splitn(3, '/').collect::<Vec<_>>()[..] {
            [_, _] => ("git", repository(path)),
            [owner, name, inside] => ("git", format!("{}//{inside}", repository(&format!("{host}/{owner}/{name}")))),
            _ => return None,
        },
        "bitbucket.org" => ("git", repository(path)),
        _ if host.ends_with("googleapis.com") && rest.split('/').count() >= 4 => {
            ("gcs", format!("https://www.googleapis.com/{rest}"))
        }
        _ => match host.strip_suffix(".amazonaws.com")?.split('.').collect::<Vec<_>>()[..] {
            [_] => ("s3", format!("https://{path}")),
            [bucket, region] => ("s3", format!("https://{region}.amazonaws.com/{bucket}/{rest}")),
            [bucket, "s3", region] => ("s3", format!("https://s3.{region}.amazonaws.com/{bucket}/{rest}")),
            _ => return None,
        },
    };
    Some((Some(kind), url))
}

impl fmt::Display for RegistryPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}/{}", self.hostname, self.namespace, self.name, self.system)
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (package, subdirectory) = match self {
            Self::Local(path) => return f.write_str(path),
            Self::Registry { package, subdirectory } => (&package.to_string(), subdirectory),
            Self::Remote { package, subdirectory } => (package, subdirectory),
        };
        let (path, query) = split_query(package);
        if subdirectory.is_empty() { f.write_str(package) } else { write!(f, "{path}//{subdirectory}{query}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_have_one_normal_form() {
        for (written, normal) in [
            ("./a/../b/", "./b"),
            ("..\\a", "../a"),
            ("../", "../"),
            ("acme/net/aws//modules/./a", "registry.terraform.io/acme/net/aws//modules/a"),
            ("Example.test:443/acme/net/aws", "example.test/acme/net/aws"),
            ("github.com/acme/net//a?ref=v1", "git::https://github.com/acme/net.git//a?ref=v1"),
            ("github.com/acme/net/a", "git::https://github.com/acme/net.git//a"),
            ("git@example.test:acme/net.git", "git::ssh://git@example.test/acme/net.git"),
            ("git::https://example.test/net.git//a?ref=x//y", "git::https://example.test/net.git//a?ref=x//y"),
            ("b.s3-eu-west-1.amazonaws.com/net.zip", "s3::https://s3-eu-west-1.amazonaws.com/b/net.zip"),
            ("/srv/net", "file:///srv/net"),
        ] {
            let source: ModuleSource = written.parse().unwrap();
            assert_eq!(source.to_string(), normal);
            assert_eq!(normal.parse(), Ok(source));
        }
        for refused in ["", "net", "modules/net", "acme/net/aws//../a"] {
            assert!(refused.parse::<ModuleSource>().is_err(), "{refused}");
        }
    }
}
