//! Connection strings as libpq has them: a URL or `key=value` pairs, completed from the `PG*` variables.

use std::collections::BTreeMap;
use std::time::Duration;

use net::tls::{self, Authorities, Verification};
use percent_encoding::percent_decode_str;
use tokio_postgres::config::SslMode;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

use crate::driver::{Error, Result};
use crate::settings::{Settings, expand_home, invalid, read_file, variable};

const VARIABLES: &[(&str, &str)] = &[
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("passfile", "PGPASSFILE"),
    ("service", "PGSERVICE"),
    ("hostaddr", "PGHOSTADDR"),
];

const FILES: [&str; 4] = ["sslcert", "sslkey", "sslrootcert", "passfile"];

#[derive(Clone)]
pub(super) struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub(super) fn parse(text: &str, settings: Settings<'_>) -> Result<Self> {
        let is_url = text.starts_with("postgres://") || text.starts_with("postgresql://");
        let given = if is_url { from_url(text) } else { from_pairs(text) };
        let mut map =
            given.ok_or_else(|| invalid("conn_str", "must be a postgres:// URL, or pairs such as host=db"))?;
        map.retain(|_, value| !value.is_empty());
        let files = if is_inline(&map) { &["passfile"][..] } else { &FILES };
        for (_, path) in map.iter_mut().filter(|(key, path)| files.contains(&key.as_str()) && *path != "system") {
            *path = settings.placed(path.clone());
        }
        for (key, name) in VARIABLES {
            if let Some(value) = variable(&[name]) {
                map.entry((*key).into()).or_insert(value);
            }
        }
        let user = map.remove("user").or_else(|| whoami::username().ok()).or_else(|| variable(&["USER"]));
        let user =
            user.ok_or_else(|| invalid("conn_str", "must name a user, since this process has no name for its own"))?;
        for (key, usual) in [("host", "localhost"), ("port", "5432"), ("user", &user), ("dbname", &user)] {
            map.entry(key.into()).or_insert_with(|| usual.into());
        }
        Ok(Self(map))
    }

    fn get(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    pub(super) fn describe(&self) -> String {
        format!("{}:{}/{}", self.get("host"), self.get("port"), self.get("dbname"))
    }

    pub(super) fn connect(mut self) -> Result<Client> {
        let server = self.describe();
        if let Some(password) = self.filed_password() {
            self.0.entry("password".into()).or_insert(password);
        }
        let has_authority = self
            .0
            .get("sslrootcert")
            .is_some_and(|path| path == "system" || is_inline(&self.0) || expand_home(path).exists());
        let (mode, verification) = match self.0.remove("sslmode").as_deref() {
            Some("disable") => (SslMode::Disable, Verification::Nothing),
            _ if self.get("host").starts_with('/') => (SslMode::Disable, Verification::Nothing),
            Some("allow" | "prefer") => (SslMode::Prefer, Verification::Nothing),
            None | Some("require") if !has_authority => (SslMode::Require, Verification::Nothing),
            None | Some("require" | "verify-ca") => (SslMode::Require, Verification::Authority),
            Some("verify-full") => (SslMode::Require, Verification::AuthorityAndName),
            Some(_) => return Err(invalid("conn_str", "has an unknown sslmode")),
        };
        let tls = if mode == SslMode::Disable { tls::Options::default() } else { self.tls(verification)? };
        let connector = MakeRustlsConnect::new(tls::client_config(&tls)?);
        let (mut config, settings) = self.config()?;
        let failed = |error| Error::Failed(format!("connecting to {server}: {}", net::Error::broken(&error)));
        net::block_on(async {
            let (client, connection) = config.ssl_mode(mode).connect(connector).await.map_err(failed)?;
            tokio::spawn(connection);
            // The driver could send these at start-up only inside `options`, which poolers refuse.
            for (name, value) in settings {
                let parameters = [(&name as _, Type::TEXT), (&value as _, Type::TEXT)];
                client.query_typed("SELECT set_config($1, $2, false)", &parameters).await.map_err(failed)?;
            }
            Ok(client)
        })
    }

    fn tls(&self, verification: Verification) -> Result<tls::Options> {
        let pem = |key, given: &str| if is_inline(&self.0) { Ok(given.to_owned()) } else { read_file(key, given) };
        let authorities = match self.get("sslrootcert") {
            path if verification == Verification::Nothing || matches!(path, "" | "system") => Authorities::System,
            path => Authorities::Only(pem("sslrootcert", path)?),
        };
        let path = |key, usual| self.0.get(key).map_or(usual, String::as_str);
        let certificate = path("sslcert", "~/.postgresql/postgresql.crt");
        let is_given =
            if is_inline(&self.0) { self.0.contains_key("sslcert") } else { expand_home(certificate).exists() };
        let identity = if is_given {
            Some((pem("sslcert", certificate)?, pem("sslkey", path("sslkey", "~/.postgresql/postgresql.key"))?))
        } else {
            None
        };
        Ok(tls::Options { verification, authorities, identity, server_name: None })
    }

    /// With the settings that are the server's, and not the driver's.
    fn config(self) -> Result<(Config, Vec<(String, String)>)> {
        let mut config = Config::new();
        // The lock is lost with the connection, which is idle for as long as a slow resource takes.
        config.keepalives_idle(Duration::from_secs(60)).connect_timeout(Duration::from_secs(30));
        // A connection that dies without a word is given up, so that another can be made.
        config.keepalives_interval(Duration::from_secs(10)).tcp_user_timeout(Duration::from_secs(120));
        let mut settings = Vec::new();
        for (key, value) in self.0 {
            let number = || value.parse::<u16>().map_err(|_| invalid("conn_str", &format!("needs a number for {key}")));
            match key.as_str() {
                "host" => config.host(&value),
                "port" => config.port(number()?),
                "dbname" => config.dbname(&value),
                "user" => config.user(&value),
                "password" => config.password(&value),
                "application_name" | "fallback_application_name" => config.application_name(&value),
                "connect_timeout" if number()? > 0 => config.connect_timeout(Duration::from_secs(number()?.into())),
                "options" => config.options(&value),
                key if FILES.contains(&key) => &mut config,
                // These tune Terraform's driver. Text is always sent in UTF-8.
                "connect_timeout"
                | "binary_parameters"
                | "disable_prepared_binary_result"
                | "sslsni"
                | "sslinline"
                | "krbsrvname"
                | "krbspn"
                | "client_encoding" => &mut config,
                "service" | "hostaddr" | "sslpassword" => {
                    return Err(invalid("conn_str", &format!("uses {key}, which neither Tuff nor Terraform supports")));
                }
                // Anything else is a setting of the server's, which refuses those that it does not know.
                _ => {
                    settings.push((key, value));
                    &mut config
                }
            };
        }
        Ok((config, settings))
    }

    /// From the first line of `~/.pgpass` whose host, port, database and user match.
    fn filed_password(&self) -> Option<String> {
        let path = expand_home(self.0.get("passfile").map_or("~/.pgpass", String::as_str));
        sys::disk::read_text(path).ok()?.split(['\n', '\r']).find_map(|line| {
            let mut rest = line.chars();
            let mut field = || read_until(&mut rest, |c| c == ':').0;
            let matches =
                ["host", "port", "dbname", "user"].iter().all(|key| ["*", self.get(key)].contains(&&*field()));
            matches.then(field)
        })
    }
}

/// Whether certificates and the key are given as text, and not as the names of files.
fn is_inline(parameters: &BTreeMap<String, String>) -> bool {
    parameters.get("sslinline").is_some_and(|value| value == "true")
}

fn from_url(text: &str) -> Option<BTreeMap<String, String>> {
    // The `url` crate refuses a user or a port without a host, as in `postgres://me@/db?host=/socket`.
    let (scheme, rest) = text.split_once("://")?;
    let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
    let (login, rest) = rest.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let has_host = !rest.is_empty() && !rest.starts_with([':', '/', '?']);
    let url = Url::parse(&format!("{scheme}://{login}{}{rest}", if has_host { "" } else { "none" })).ok()?;
    let parts = [
        ("user", url.username()),
        ("password", url.password().unwrap_or_default()),
        ("host", url.host_str().filter(|_| has_host).unwrap_or_default().trim_matches(['[', ']'])),
        ("port", &url.port().map(|port| port.to_string()).unwrap_or_default()),
        ("dbname", url.path().trim_start_matches('/')),
    ];
    let parts = parts.map(|(key, value)| (key.into(), percent_decode_str(value).decode_utf8_lossy().into()));
    Some(parts.into_iter().chain(url.query_pairs().into_owned()).collect())
}

fn from_pairs(text: &str) -> Option<BTreeMap<String, String>> {
    let mut map = BTreeMap::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=').filter(|(key, _)| !key.trim().contains(char::is_whitespace))?;
        let quoted = after.trim_start().strip_prefix('\'');
        let mut chars = quoted.unwrap_or(after.trim_start()).chars();
        let (value, is_closed) =
            read_until(&mut chars, |c| if quoted.is_some() { c == '\'' } else { c.is_whitespace() });
        if quoted.is_some() && !is_closed {
            return None;
        }
        map.insert(key.trim().into(), value);
        rest = chars.as_str().trim_start();
    }
    Some(map)
}

/// Reads up to an end that no backslash escapes, and says whether there was one.
fn read_until(chars: &mut std::str::Chars<'_>, is_end: impl Fn(char) -> bool) -> (String, bool) {
    let mut text = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\\' => text.extend(chars.next()),
            _ if is_end(c) => return (text, true),
            _ => text.push(c),
        }
    }
    (text, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_and_pairs_say_the_same() {
        let mut url = from_url("postgres://me:p%40ss%20'w@[::1]:6000/db?sslmode=disable").unwrap();
        let pairs = from_pairs(r"user=me password = 'p@ss \'w' host=::1 port=6000  dbname=db sslmode=disable").unwrap();
        url.retain(|_, value| !value.is_empty());
        assert_eq!(url, pairs);
        assert_eq!(pairs["password"], "p@ss 'w");
    }

    #[test]
    fn malformed_pairs_are_refused() {
        for text in ["host", "password='open", "two words=x"] {
            assert_eq!(from_pairs(text), None, "{text}");
        }
    }
}
