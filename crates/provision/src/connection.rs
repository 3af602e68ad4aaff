//! The `connection` block.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use cty::{Marks, Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};
use net::Tunnel;

use crate::ssh::{Credentials, HostKeys};
use crate::{Failure, text};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// It has WinRM's arguments too, so that such a block is refused for its type, not for them.
pub fn connection_schema() -> &'static Arc<Block> {
    static SCHEMA: LazyLock<Arc<Block>> = LazyLock::new(|| {
        let strings = "type user password timeout script_path target_platform private_key certificate host_key \
            agent_identity proxy_scheme proxy_host proxy_user_name proxy_user_password bastion_host bastion_host_key \
            bastion_user bastion_password bastion_private_key bastion_certificate cacert";
        let groups = [
            (strings, Type::String),
            ("port proxy_port bastion_port", Type::Number),
            ("agent https insecure use_ntlm", Type::Bool),
        ];
        let mut block = Block::new().attribute("host", Attribute::required(Type::String));
        for (names, ty) in groups {
            block.attributes.extend(names.split(' ').map(|name| (name.into(), Attribute::optional(ty.clone()))));
        }
        Arc::new(block)
    });
    &SCHEMA
}

pub(crate) fn validate(connection: &Value) -> Result<(), Diagnostic> {
    if text(connection, "type") == Some("winrm") {
        return Err(Diagnostic::error("WinRM connections are not supported").detail(
            "Tuff connects only over SSH. For Windows, set type = \"ssh\" and target_platform = \"windows\".",
        ));
    }
    Ok(())
}

pub(crate) struct Connection {
    pub(crate) target: Host,
    pub(crate) bastion: Option<Host>,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) timeout: Duration,
    pub(crate) is_windows: bool,
    /// The socket of the agent to use.
    pub(crate) agent: Option<std::path::PathBuf>,
    /// The file of the agent's key to try first.
    pub(crate) agent_identity: Option<String>,
    script_path: Option<String>,
}

pub(crate) struct Host {
    pub(crate) name: String,
    pub(crate) port: u16,
    pub(crate) user: String,
    pub(crate) credentials: Credentials,
    pub(crate) keys: Option<HostKeys>,
    /// `user@name:port`, less whatever is secret.
    pub(crate) label: String,
}

pub(crate) struct Proxy {
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) tunnel: Tunnel,
}

impl Connection {
    pub(crate) fn new(block: Option<&Value>) -> Result<Self, Failure> {
        let block = block.filter(|block| !block.is_null()).ok_or_else(|| {
            Failure::new("There is no connection block. Add one to the provisioner or to its resource.")
        })?;
        choice(block, "type", &["ssh"])?;
        let timeout = match text(block, "timeout") {
            None => DEFAULT_TIMEOUT,
            Some(timeout) => duration(timeout).ok_or_else(|| invalid("timeout", "a duration such as \"90s\""))?,
        };
        let agent = sys::env::path("SSH_AUTH_SOCK");
        if block.member("agent").is_true() && agent.is_none() {
            return Err(Failure::new("The connection asks for an SSH agent, but SSH_AUTH_SOCK is not set."));
        }
        Ok(Self {
            target: Host::new(block, "")?,
            bastion: text(block, "bastion_host").map(|_| Host::new(block, "bastion_")).transpose()?,
            proxy: text(block, "proxy_host").map(|host| proxy(block, host)).transpose()?,
            timeout,
            is_windows: choice(block, "target_platform", &["unix", "windows"])? == "windows",
            agent: agent.filter(|_| !block.member("agent").is_false()),
            agent_identity: text(block, "agent_identity").map(str::to_owned),
            script_path: text(block, "script_path").map(str::to_owned),
        })
    }

    /// Where to put the next script.
    pub(crate) fn script_path(&self) -> String {
        let default = if self.is_windows { "C:/windows/temp/terraform_%RAND%.cmd" } else { "/tmp/terraform_%RAND%.sh" };
        self.script_path.as_deref().unwrap_or(default).replace("%RAND%", &(rand::random::<u32>() >> 1).to_string())
    }

    /// A path as one word of a remote command.
    pub(crate) fn quote(&self, path: &str) -> Result<String, Failure> {
        let guarded = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
        if !self.is_windows {
            Ok(format!("'{}'", guarded.replace('\'', r"'\''")))
        } else if path.contains(['"', '%', '$', '`', '\n', '\r']) {
            Err(Failure::new("A path on a Windows host may hold no line break, and none of \", %, $ and `."))
        } else if path.chars().all(|c| c.is_alphanumeric() || "/\\:._-".contains(c)) {
            // PowerShell would take a quoted command for a mere string.
            Ok(guarded)
        } else {
            Ok(format!("\"{guarded}\""))
        }
    }
}

impl Host {
    /// A bastion has the target's settings wherever it has none of its own, except for the host key.
    fn new(block: &Value, prefix: &str) -> Result<Self, Failure> {
        let own = |name: &str| format!("{prefix}{name}");
        let inherited = |name: &str| {
            let value = block.member(&own(name));
            if value.is_null() || value.as_str() == Some("") { name.to_owned() } else { own(name) }
        };
        let argument = |name: &str| text(block, &inherited(name));
        let name = text(block, &own("host")).ok_or_else(|| invalid("host", "a host name or an address"))?;
        let user = argument("user").unwrap_or("root");
        let port = port(block, &inherited("port"))?.unwrap_or(22);
        let is_secret = |name| block.marks().has(&Marks::SECRET) || is_secret(block, &inherited(name));
        let shown = |name, value: &str| if is_secret(name) { "(sensitive)".to_owned() } else { value.to_owned() };
        let with_name = |(name, cause)| Failure::new(format!("The connection's {} is not usable: {cause}.", own(name)));
        Ok(Self {
            label: format!("{}@{}:{}", shown("user", user), shown("host", name), shown("port", &port.to_string())),
            name: name.trim_matches(['[', ']']).to_owned(),
            port,
            user: user.to_owned(),
            credentials: Credentials::parse(argument("private_key"), argument("certificate"), argument("password"))
                .map_err(with_name)?,
            keys: text(block, &own("host_key")).map(HostKeys::parse).transpose().map_err(with_name)?,
        })
    }
}

fn is_secret(block: &Value, name: &str) -> bool {
    block.member(name).contains_mark(&Marks::SECRET)
}

fn invalid(name: &str, expected: &str) -> Failure {
    Failure::new(format!("The connection's {name} must be {expected}."))
}

/// The first option is the default.
fn choice<'a>(block: &'a Value, name: &str, options: &[&'a str]) -> Result<&'a str, Failure> {
    let chosen = text(block, name).unwrap_or(options[0]);
    if options.contains(&chosen) {
        Ok(chosen)
    } else {
        Err(invalid(name, &format!("\"{}\"", options.join("\" or \""))))
    }
}

fn port(block: &Value, name: &str) -> Result<Option<u16>, Failure> {
    let value = block.member(name);
    match value.as_i64().map(u16::try_from) {
        Some(Ok(port)) => Ok(Some(port).filter(|port| *port != 0)),
        None if value.is_null() => Ok(None),
        _ => Err(invalid(name, "a whole number from 1 to 65535")),
    }
}

fn proxy(block: &Value, host: &str) -> Result<Proxy, Failure> {
    // Terraform speaks no TLS to an "https" proxy either, so one that works there takes none. SSH has its own secrecy.
    let scheme = choice(block, "proxy_scheme", &["http", "https", "socks5"])?;
    if scheme == "https" && text(block, "proxy_user_name").is_some() {
        return Err(Failure::new(
            "A proxy is reached without TLS even with a proxy_scheme of \"https\", so its password would travel in the \
             clear. If that is acceptable, write \"http\".",
        ));
    }
    let password = text(block, "proxy_user_password").unwrap_or_default();
    Ok(Proxy {
        host: host.trim_matches(['[', ']']).to_owned(),
        port: port(block, "proxy_port")?.ok_or_else(|| invalid("proxy_port", "set together with proxy_host"))?,
        tunnel: Tunnel {
            is_socks: scheme == "socks5",
            login: text(block, "proxy_user_name").map(|user| (user.to_owned(), password.to_owned())),
        },
    })
}

/// Reads a duration as Go writes it: `5m`, `1h30m`, `1.5s`.
fn duration(text: &str) -> Option<Duration> {
    functions::parse_duration(text)?.to_std().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        assert_eq!(duration("1h30m1.5s"), Some(Duration::from_millis(5_401_500)));
        for text in ["5", "m", "5 m", "-1s", "1d", "99999999h"] {
            assert_eq!(duration(text), None, "{text}");
        }
    }
}
