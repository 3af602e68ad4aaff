//! The CLI configuration: `~/.terraformrc` or `~/.tofurc`, and `~/.terraform.d/*.tfrc`, or the file that `TF_CLI_CONFIG_FILE` names.

mod credentials;
mod hostname;
mod methods;
mod oci;
mod parser;

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use addrs::{Dialect, Provider};
use diag::{Diagnostic, Diagnostics, SourceFile};

use self::credentials::Helper;
pub use self::credentials::{Credentials, TokenStore};
pub use self::hostname::Hostname;
pub(crate) use self::methods::Method;
use self::parser::{Item, Value};
use crate::files;
use crate::network::Services;
use crate::oci::Logins;

#[derive(Clone, Default)]
pub struct CliConfig {
    /// The one that it was read in.
    pub(crate) dialect: Dialect,
    pub credentials: Credentials,
    /// Providers that run straight from a folder, with no version, lock entry or checksum.
    pub dev_overrides: BTreeMap<Provider, PathBuf>,
    /// `None` without a `provider_installation` block, when the usual folders and then the registries are used.
    pub(crate) methods: Option<Vec<Method>>,
    /// The services of the hosts that are not to be asked for them.
    pub hosts: HashMap<Hostname, Services>,
    pub(crate) oci_logins: Logins,
    pub(crate) plugin_cache: Option<PathBuf>,
    pub(crate) plugin_cache_may_break_lock_file: bool,
}

/// OpenTofu's own folder serves only where there is no `~/.terraform.d`.
fn user_directory(dialect: Dialect) -> Option<PathBuf> {
    let usual = files::home()?.join(".terraform.d");
    Some(opentofu_directory().filter(|_| dialect.reads_tofu_files() && !usual.exists()).unwrap_or(usual))
}

fn opentofu_directory() -> Option<PathBuf> {
    Some(sys::env::path("XDG_CONFIG_HOME")?.join("opentofu"))
}

impl CliConfig {
    /// Reads whatever can be read. The paths that the environment and the files give start from `base`.
    pub fn load(base: &Path, dialect: Dialect, diags: &mut Diagnostics) -> Self {
        let mut config = Self { dialect, ..Self::default() };
        config.credentials.directory = user_directory(dialect);
        match sys::env::text("TF_CLI_CONFIG_FILE").or_else(|| sys::env::text("TERRAFORM_CONFIG")) {
            Some(path) if !base.join(&path).exists() => diags.push(
                Diagnostic::warning("Unable to open CLI configuration file")
                    .detail(format!("TF_CLI_CONFIG_FILE names {path:?}, which does not exist.")),
            ),
            Some(path) => config.read(&base.join(path), diags),
            None => default_files(dialect).iter().for_each(|path| config.read(path, diags)),
        }
        if let Some(directory) = sys::env::text("TF_PLUGIN_CACHE_DIR") {
            config.plugin_cache = Some(directory.into());
        }
        config.plugin_cache_may_break_lock_file |=
            sys::env::text("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE").is_some_and(|value| value != "0");
        if let Some(directory) = &config.plugin_cache
            && let Err(error) = base.join(directory).metadata()
        {
            let summary = format!("The specified plugin cache dir {} cannot be opened", directory.display());
            diags.push(Diagnostic::error(summary).detail(format!("{error}. Create the folder.")));
        }
        config
    }

    /// What commands say while `dev_overrides` has entries.
    pub fn dev_override_warning(&self) -> Option<Diagnostic> {
        let lines = self
            .dev_overrides
            .iter()
            .map(|(provider, path)| format!(" - {} in {}\n", provider.short(), path.display()));
        let lines = lines.collect::<String>();
        (!lines.is_empty()).then(|| {
            Diagnostic::warning("Provider development overrides are in effect").detail(format!(
                "The CLI configuration takes these providers from local folders:\n{lines}\n\
                 They are not installed or checked, and may write state that no release can read."
            ))
        })
    }

    fn read(&mut self, path: &Path, diags: &mut Diagnostics) {
        let name = path.display().to_string();
        let text = match sys::disk::read_text(path) {
            Ok(text) => text.replace("\r\n", "\n").replace('\r', "\n"),
            Err(error) if error.kind() == ErrorKind::NotFound => return,
            Err(error) => {
                return diags.push(Diagnostic::error(format!("Error reading {name}")).detail(error.to_string()));
            }
        };
        let mut problems = Diagnostics::new();
        let items = parser::parse(&SourceFile::new(&name, text)).map_err(|error| {
            Diagnostic::error(format!("Error parsing {name}"))
                .at(&error.span)
                .detail(format!("Expected {}.", error.expected))
        });
        for item in problems.report(items).unwrap_or_default() {
            let added = self.add(&item, path, &mut problems);
            problems.report(added);
        }
        // The place is given in words, because a quoted line could show a token.
        for mut problem in problems {
            if let Some(span) = problem.subject.take() {
                problem.detail = format!("On {name} line {}: {}", span.start_position().line, problem.detail);
            }
            diags.push(problem);
        }
    }

    /// Unknown settings are passed over, as in Terraform: one file serves many releases.
    fn add(&mut self, item: &Item, path: &Path, diags: &mut Diagnostics) -> Result<(), Diagnostic> {
        match &*item.name {
            "plugin_cache_dir" => {
                let directory = expand_variables(item.value.text().ok_or_else(|| invalid(item, "a string"))?);
                self.plugin_cache = self.plugin_cache.take().or((!directory.is_empty()).then(|| directory.into()));
            }
            "plugin_cache_may_break_dependency_lock_file" => match &item.value {
                Value::Word(word) | Value::Text(word) if word == "true" || word == "false" => {
                    self.plugin_cache_may_break_lock_file |= word == "true";
                }
                _ => return Err(invalid(item, "true or false")),
            },
            "credentials" => {
                for block in labelled(item)? {
                    let token = block
                        .value
                        .get("token")
                        .map(|token| token.text().ok_or_else(|| invalid(block, "given a string for a token")));
                    let token = token.transpose()?.map(str::to_owned);
                    self.credentials.configured.insert(hostname(block)?, (token, path.to_owned()));
                }
            }
            "credentials_helper" => labelled(item)?.into_iter().try_for_each(|block| self.add_helper(block))?,
            "host" => {
                for block in labelled(item)? {
                    let services = block.value.get("services").and_then(Value::items).unwrap_or_default();
                    let services = services.into_iter().map(|service| (service.name.clone(), service.value.to_json()));
                    self.hosts.insert(hostname(block)?, services.collect());
                }
            }
            "oci_credentials" => labelled(item)?.into_iter().try_for_each(|block| self.add_oci_credentials(block))?,
            "oci_default_credentials" => self.add_oci_defaults(item, path)?,
            "provider_installation" => self.add_methods(item, diags)?,
            _ => {}
        }
        Ok(())
    }

    fn add_helper(&mut self, block: &Item) -> Result<(), Diagnostic> {
        let arguments = block.value.get("args").map_or(Some(Vec::new()), Value::texts);
        let arguments = arguments.ok_or_else(|| invalid(block, "given a list of strings for args"))?;
        match self.credentials.helper.replace(Helper {
            name: block.name.clone(),
            arguments,
            directory: user_directory(self.dialect),
        }) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::error("No more than one credentials_helper block may be specified")
                .at(&block.span)
                .detail("Remove all but one.")),
        }
    }
}

fn default_files(dialect: Dialect) -> Vec<PathBuf> {
    let in_home = |name| files::home().map(|home| home.join(name));
    let main = match dialect.reads_tofu_files() {
        true => [in_home(".tofurc"), in_home(".terraformrc"), opentofu_directory().map(|it| it.join("tofurc"))]
            .into_iter()
            .flatten()
            .find(|path| path.exists()),
        false => in_home(".terraformrc"),
    };
    let mut paths = Vec::from_iter(main);
    if let Some(directory) = user_directory(dialect) {
        let names = files::names(&directory).unwrap_or_default().into_iter();
        let names = names.filter(|name| name.ends_with(".tfrc") || name.ends_with(".tfrc.json"));
        paths.extend(names.map(|name| directory.join(name)));
    }
    paths
}

fn invalid(item: &Item, expected: &str) -> Diagnostic {
    Diagnostic::error("Invalid CLI configuration").at(&item.span).detail(format!("{} must be {expected}.", item.name))
}

/// The blocks of a type that has one label, each named by its label.
fn labelled(item: &Item) -> Result<Vec<&Item>, Diagnostic> {
    let blocks = item.value.items().filter(|blocks| blocks.iter().all(|block| block.value.items().is_some()));
    blocks.ok_or_else(|| invalid(item, "a block with one label"))
}

fn hostname(block: &Item) -> Result<Hostname, Diagnostic> {
    block.name.parse().map_err(|error| invalid(block, "").detail(format!("{error}.")))
}

/// Fills in `$NAME` and `${NAME}`.
fn expand_variables(text: &str) -> String {
    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let bare = || part.split_at(part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len()));
        let (name, rest) = part.strip_prefix('{').and_then(|part| part.split_once('}')).unwrap_or_else(bare);
        expanded += &if name.is_empty() { "$".into() } else { sys::env::text(name).unwrap_or_default() };
        expanded += rest;
    }
    expanded
}
