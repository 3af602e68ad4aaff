//! Finds the cluster and the user: in kubeconfig files or the pod's own account, with the backend's settings on top.
//!
//! As in Terraform, neither `KUBECONFIG` nor `~/.kube/config` is read unasked: which state is meant must not depend on
//! where `kubectl` last pointed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use cty::{Type, Value};
use diag::Diagnostic;
use functions::YamlDialect;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::cluster::{Connection, Login};
use super::exec::Plugin;
use super::oidc::{Oidc, Tokens};
use crate::driver::{Error, Result};
use crate::settings::{Settings, expand_home, parse_url, variable};

const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub(super) fn connection(settings: Settings<'_>) -> Result<Connection> {
    let given = |name, variable| settings.text_or(name, &[variable]);
    let (paths, host) = (paths(settings), given("host", "KUBE_HOST"));
    let asks_for_pod = settings.flag("in_cluster_config", &["KUBE_IN_CLUSTER_CONFIG"])? == Some(true);
    let (cluster, user) = match pod() {
        Some(pod) if asks_for_pod || (paths.is_empty() && host.is_none()) => pod,
        None if asks_for_pod => {
            return Err(unusable("in_cluster_config is set, but KUBERNETES_SERVICE_HOST and _PORT are not"));
        }
        _ => choose(&paths.iter().filter_map(|path| read(path).transpose()).collect::<Result<Vec<_>>>()?, settings)?,
    };
    let Some(server) = host.or_else(|| cluster.text("server")) else {
        let tried = String::from_iter(paths.iter().map(|path| format!(" {} gives none.", path.display())));
        return Err(unusable(&format!("No cluster is named.{tried} Set config_path, host or in_cluster_config")));
    };
    let server = parse_url("host", &if server.contains("://") { server } else { format!("https://{server}") })?;
    // A file's credentials are never sent in the clear.
    let user = if server.scheme() == "https" { user } else { Entry::default() };
    let pem =
        |name, variable, entry: &Entry, key| given(name, variable).map_or_else(|| entry.pem(key), |pem| Ok(Some(pem)));
    let certificate = pem("client_certificate", "KUBE_CLIENT_CERT_DATA", &user, "client-certificate")?;
    let key = pem("client_key", "KUBE_CLIENT_KEY_DATA", &user, "client-key")?;
    if certificate.is_some() != key.is_some() {
        return Err(unusable("A client certificate and its key must be given together"));
    }
    let is_insecure = settings.flag("insecure", &["KUBE_INSECURE"])?;
    Ok(Connection {
        server,
        server_name: cluster.text("tls-server-name"),
        authority: pem("cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA", &cluster, "certificate-authority")?,
        is_insecure: is_insecure.unwrap_or(cluster.value.member("insecure-skip-tls-verify").is_true()),
        proxy: given("proxy_url", "KUBE_PROXY_URL").or_else(|| cluster.text("proxy-url")),
        identity: certificate.zip(key),
        login: given_login(settings)?.map_or_else(|| user.login(settings.directory), |login| Ok(Some(login)))?,
        impersonation: user.impersonation(),
    })
}

fn paths(settings: Settings<'_>) -> Vec<PathBuf> {
    let paths = match (settings.text_or("config_path", &["KUBE_CONFIG_PATH"]), settings.texts("config_paths")) {
        (Some(path), _) => vec![path],
        (None, paths) if !paths.is_empty() => paths,
        (None, _) => variable(&["KUBE_CONFIG_PATHS"]).unwrap_or_default().split(':').map(String::from).collect(),
    };
    paths.iter().filter(|path| !path.is_empty()).map(|path| settings.directory.join(expand_home(path))).collect()
}

fn given_login(settings: Settings<'_>) -> Result<Option<Login>> {
    if let Some(token) = settings.text_or("token", &["KUBE_TOKEN"]) {
        return Ok(Some(Login::Token(token)));
    } else if let Some(user) = settings.text_or("username", &["KUBE_USER"]) {
        let password = settings.text_or("password", &["KUBE_PASSWORD"]).unwrap_or_default();
        return Ok(Some(Login::Password { user, password }));
    }
    let Some(exec) = settings.nested("exec") else { return Ok(None) };
    Ok(Some(Login::Plugin(Plugin {
        api_version: exec.required("api_version")?,
        command: program(&exec.required("command")?, settings.directory),
        arguments: exec.texts("args"),
        environment: exec.map("env"),
        wants_cluster: false,
        directory: settings.directory.into(),
    })))
}

/// A bare name is left for `PATH`.
fn program(command: &str, folder: &Path) -> PathBuf {
    let placed = command.contains('/').then(|| std::path::absolute(folder.join(command)).ok());
    placed.flatten().unwrap_or_else(|| command.into())
}

/// The cluster and the user of the pod that this runs in.
fn pod() -> Option<(Entry, Entry)> {
    let (host, port) = (variable(&["KUBERNETES_SERVICE_HOST"])?, variable(&["KUBERNETES_SERVICE_PORT"])?);
    let server = if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") };
    let entry = |fields: &[(&str, &str)]| Entry {
        value: Value::object(fields.iter().map(|&(name, text)| (name, Value::string(text)))),
        file: Path::new(ACCOUNT).join("namespace"),
    };
    Some((entry(&[("server", &server), ("certificate-authority", "ca.crt")]), entry(&[("tokenFile", "token")])))
}

/// `None` for a file that does not exist, as one in a list need not.
fn read(path: &Path) -> Result<Option<Entry>> {
    let unreadable = |cause: &dyn std::fmt::Display| unusable(&format!("{} cannot be read: {cause}", path.display()));
    let text = match sys::disk::read_text(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        text => text.map_err(|error| unreadable(&error))?,
    };
    // The parser's message could quote a secret.
    let value =
        functions::decode_yaml(&text, YamlDialect::Version11).map_err(|_| unreadable(&"it is not valid YAML"))?;
    Ok(Some(Entry { value, file: path.into() }))
}

/// The cluster and the user that the context names. The first file that has a name decides what it means.
fn choose(files: &[Entry], settings: Settings<'_>) -> Result<(Entry, Entry)> {
    let find = |kind: &str, name: Option<String>| {
        let Some(name) = name.filter(|_| !files.is_empty()) else { return Ok(Entry::default()) };
        let mut all = files.iter().flat_map(|file| file.list(&format!("{kind}s")));
        let found = all.find(|entry| entry.text("name").as_ref() == Some(&name)).map(|entry| entry.inner(kind));
        found.ok_or_else(|| unusable(&format!("The kubeconfig has no {kind} named {name:?}")))
    };
    let current = || files.iter().find_map(|file| file.text("current-context"));
    let context = find("context", settings.text_or("config_context", &["KUBE_CTX"]).or_else(current))?;
    let chosen = |kind, name, variable| find(kind, settings.text_or(name, &[variable]).or_else(|| context.text(kind)));
    Ok((
        chosen("cluster", "config_context_cluster", "KUBE_CTX_CLUSTER")?,
        chosen("user", "config_context_auth_info", "KUBE_CTX_AUTH_INFO")?,
    ))
}

/// A kubeconfig file or a mapping in one.
struct Entry {
    value: Value,
    file: PathBuf,
}

impl Default for Entry {
    fn default() -> Self {
        Self { value: Value::NULL, file: PathBuf::new() }
    }
}

impl Entry {
    /// What its paths start from.
    fn folder(&self) -> &Path {
        sys::disk::folder_of(&self.file)
    }

    fn inner(&self, key: &str) -> Self {
        Self { value: self.value.member(key).clone(), file: self.file.clone() }
    }

    fn list(&self, key: &str) -> Vec<Self> {
        let items = self.value.member(key).elements().iter();
        items.map(|value| Self { value: value.clone(), file: self.file.clone() }).collect()
    }

    fn text(&self, key: &str) -> Option<String> {
        scalar(self.value.member(key)).filter(|text| !text.is_empty())
    }

    /// `KEY-data` in base64, or else the file that `KEY` names.
    fn pem(&self, key: &str) -> Result<Option<String>> {
        if let Some(data) = self.text(&format!("{key}-data")) {
            let bytes = BASE64_STANDARD.decode(data.replace(char::is_whitespace, ""));
            let bytes = bytes.map_err(|_| unusable(&format!("The kubeconfig's {key}-data is not in base64")))?;
            return Ok(Some(String::from_utf8_lossy(&bytes).into()));
        }
        let Some(path) = self.text(key).map(|path| self.folder().join(path)) else { return Ok(None) };
        let text = sys::disk::read_text(&path);
        text.map(Some).map_err(|error| unusable(&format!("The {key} {} cannot be read: {error}", path.display())))
    }

    fn login(&self, directory: &Path) -> Result<Option<Login>> {
        let (exec, provider) = (self.inner("exec"), self.inner("auth-provider"));
        Ok(if let Some(path) = self.text("tokenFile") {
            Some(Login::TokenFile(self.folder().join(path)))
        } else if let Some(token) = self.text("token") {
            Some(Login::Token(token))
        } else if let Some(user) = self.text("username") {
            Some(Login::Password { user, password: self.text("password").unwrap_or_default() })
        } else if let Some(command) = exec.text("command") {
            let variable = |entry: Self| Some((entry.text("name")?, entry.text("value").unwrap_or_default()));
            Some(Login::Plugin(Plugin {
                api_version: exec.text("apiVersion").unwrap_or_default(),
                command: program(&command, self.folder()),
                arguments: exec.value.member("args").elements().iter().filter_map(scalar).collect(),
                environment: exec.list("env").into_iter().filter_map(variable).collect(),
                wants_cluster: exec.value.member("provideClusterInfo").is_true(),
                directory: directory.into(),
            }))
        } else if let Some(name) = provider.text("name") {
            if name != "oidc" {
                return Err(unusable(&format!(
                    "Kubernetes no longer has the auth-provider {name:?}. Use an exec plugin"
                )));
            }
            Some(Login::Oidc(provider.inner("config").oidc()?))
        } else {
            None
        })
    }

    fn oidc(&self) -> Result<Oidc> {
        Ok(Oidc {
            issuer: self.text("idp-issuer-url").unwrap_or_default(),
            authority: self.pem("idp-certificate-authority")?,
            client_id: self.text("client-id").unwrap_or_default(),
            client_secret: self.text("client-secret"),
            tokens: Tokens { id_token: self.text("id-token"), refresh_token: self.text("refresh-token") }.into(),
            kubeconfig: self.file.clone(),
        })
    }

    /// As headers. Without `as` the server refuses the others, which is better than to act as the user themself.
    fn impersonation(&self) -> Vec<(String, String)> {
        let each = |name: String, list: &Value| {
            Vec::from_iter(list.elements().iter().filter_map(scalar).map(|text| (name.clone(), text)))
        };
        let single = [("as", "User"), ("as-uid", "Uid")]
            .map(|(key, name)| Some((format!("Impersonate-{name}"), self.text(key)?)));
        let groups = each("Impersonate-Group".into(), self.value.member("as-groups"));
        let extras = self.value.member("as-user-extra").entries().flat_map(|(key, list)| {
            each(format!("Impersonate-Extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC)), list)
        });
        single.into_iter().flatten().chain(groups).chain(extras).collect()
    }
}

fn scalar(value: &Value) -> Option<String> {
    cty::convert(value, &Type::String).ok()?.as_str().map(String::from)
}

fn unusable(problem: &str) -> Error {
    Diagnostic::error("Failed to initialize kubernetes configuration").detail(format!("{problem}.")).into()
}
