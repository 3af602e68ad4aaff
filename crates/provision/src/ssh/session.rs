//! A logged-in connection to a host, made with patience, since the host is often still starting.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, ExponentialBuilder, Retryable};
use net::Stream;
use russh::client::{self, ChannelOpenHandle, Handle, Msg};
use russh::keys::PublicKeyOrCertificate;
use russh::{AlgorithmKind, Channel, ChannelMsg, Disconnect, Pty};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;

use super::{HostKeys, algorithms};
use crate::Failure;
use crate::connection::{Connection, Host};
use crate::lines::{Lines, TICK};

const DIAL_TIME: Duration = Duration::from_secs(15);
const WAITS: ExponentialBuilder = ExponentialBuilder::new().with_max_delay(Duration::from_secs(10)).without_max_times();
/// A host that is silent for two minutes counts as gone.
const KEEPALIVE: (Duration, usize) = (Duration::from_secs(5), 24);

pub(crate) struct Session<'a> {
    pub(super) connection: &'a Connection,
    target: Handle<Client>,
    bastion: Option<Handle<Client>>,
}

/// Why an attempt to connect has failed.
pub(crate) struct Setback {
    pub(crate) cause: String,
    /// Whether waiting cannot help.
    is_lasting: bool,
}

impl From<String> for Setback {
    fn from(cause: String) -> Self {
        Self { cause, is_lasting: false }
    }
}

struct Client {
    host: String,
    keys: Option<HostKeys>,
    forwarded_agent: Option<PathBuf>,
}

impl client::Handler for Client {
    type Error = russh::Error;

    /// As in Terraform, any key will do unless one is given: a new host's is seldom known.
    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Self::Error> {
        Ok(self.keys.as_ref().is_none_or(|keys| keys.accept(&self.host, shown)))
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut client::Session,
    ) -> Result<(), Self::Error> {
        if let Some(socket) = &self.forwarded_agent
            && let Ok(mut agent) = UnixStream::connect(socket).await
        {
            reply.accept().await;
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut channel.into_stream(), &mut agent).await });
        }
        Ok(())
    }
}

impl<'a> Session<'a> {
    /// Tries until the timeout, also after a refused login: a new host often accepts connections before it has its keys.
    pub(crate) async fn connect(connection: &'a Connection, output: &mut dyn FnMut(&str)) -> Result<Self, Failure> {
        let mut cause = "the host did not answer".to_owned();
        let attempt = || {
            announce(connection, output);
            Self::attempt(connection)
        };
        let attempts = attempt.retry(WAITS).when(|setback| !setback.is_lasting);
        let attempts = attempts.notify(|setback, _| cause.clone_from(&setback.cause));
        let (label, limit) = (&connection.target.label, connection.timeout);
        let outcome = timeout(limit, attempts).await.map_err(|_| {
            Failure::new(format!("No connection to {label} was made within the timeout of {limit:?}: {cause}."))
        })?;
        let session =
            outcome.map_err(|setback| Failure::new(format!("Cannot connect to {label}: {}.", setback.cause)))?;
        output("Connected!");
        Ok(session)
    }

    pub(crate) async fn attempt(connection: &'a Connection) -> Result<Self, Setback> {
        let Connection { target, bastion, .. } = connection;
        let Some(bastion) = bastion else {
            let target = log_in(connection, target, dial(connection, target).await?, connection.agent.clone()).await?;
            return Ok(Self { connection, target, bastion: None });
        };
        let hop = async { log_in(connection, bastion, dial(connection, bastion).await?, None).await };
        let at_bastion = |setback: Setback| Setback {
            cause: format!("at the bastion {}, {}", bastion.label, setback.cause),
            ..setback
        };
        let hop = hop.await.map_err(at_bastion)?;
        let tunnel = hop.channel_open_direct_tcpip(target.name.as_str(), target.port.into(), "127.0.0.1", 0).await;
        let tunnel = tunnel.map_err(|error| format!("the bastion could not reach the host: {error}"))?;
        let target = log_in(connection, target, tunnel.into_stream(), connection.agent.clone()).await?;
        Ok(Self { connection, target, bastion: Some(hop) })
    }

    pub(super) async fn channel(&self) -> Result<Channel<Msg>, Failure> {
        // A host that allows one session at a time takes a moment to let go of the last.
        let waits = ConstantBuilder::new().with_delay(Duration::from_millis(100)).with_max_times(20);
        let open = (|| self.target.channel_open_session()).retry(waits);
        open.when(|error| matches!(error, russh::Error::ChannelOpenFailure(_))).await.map_err(broken)
    }

    /// Runs a command, and returns its exit status.
    pub(crate) async fn execute(&self, command: &str, lines: &mut Lines<'_>) -> Result<u32, Failure> {
        let mut channel = self.channel().await?;
        if self.connection.agent.is_some() {
            channel.agent_forward(false).await.map_err(broken)?;
        }
        // Some setups of sudo insist on a terminal.
        if !self.connection.is_windows {
            channel.request_pty(false, "xterm", 80, 40, 0, 0, &[(Pty::ECHO, 0)]).await.map_err(broken)?;
        }
        channel.exec(true, command).await.map_err(broken)?;
        channel.eof().await.map_err(broken)?;
        let mut outcome = Err(Failure::new("The connection ended before the script did. Was the host restarted?"));
        loop {
            lines.show_overdue();
            let Ok(message) = timeout(TICK, channel.wait()).await else { continue };
            let Some(message) = message else { return outcome };
            match message {
                ChannelMsg::Data { data } | ChannelMsg::ExtendedData { data, .. } => lines.write(&data),
                ChannelMsg::ExitStatus { exit_status } => outcome = Ok(exit_status),
                ChannelMsg::ExitSignal { signal_name, .. } => {
                    outcome = Err(Failure::new(format!("The script was ended by the signal {signal_name:?}.")));
                }
                ChannelMsg::Failure => return Err(refused_command()),
                _ => {}
            }
        }
    }

    pub(crate) async fn close(self) {
        for handle in [Some(self.target), self.bastion].into_iter().flatten() {
            let _ = handle.disconnect(Disconnect::ByApplication, "", "").await;
            let _ = timeout(Duration::from_secs(1), handle).await;
        }
    }
}

pub(super) fn broken(error: impl std::fmt::Display) -> Failure {
    Failure::new(format!("The SSH connection broke: {error}."))
}

pub(super) fn refused_command() -> Failure {
    Failure::new("The host refuses to run commands for this user.")
}

fn announce(connection: &Connection, output: &mut dyn FnMut(&str)) {
    output("Connecting to remote host via SSH...");
    for (role, host) in [("Host", Some(&connection.target)), ("Bastion", connection.bastion.as_ref())] {
        let Some(host) = host else { continue };
        let check = if host.keys.is_some() { "checked" } else { "not checked" };
        output(&format!("  {role}: {} (login: {}; host key {check})", host.label, login_kinds(connection, host)));
    }
}

fn login_kinds(connection: &Connection, host: &Host) -> String {
    let kinds = host.credentials.kinds(connection);
    if kinds.is_empty() { "no key, password or agent".into() } else { kinds.join(", ") }
}

async fn dial(connection: &Connection, host: &Host) -> Result<Box<dyn Stream>, String> {
    let stream = async {
        let Some(proxy) = &connection.proxy else { return reach(&host.name, host.port).await };
        let stream = reach(&proxy.host, proxy.port).await;
        let stream = stream.map_err(|error| io::Error::other(format!("the proxy failed: {error}")))?;
        proxy.tunnel.open(stream, &host.name, host.port).await
    };
    timeout(DIAL_TIME, stream).await.map_err(|_| "the host did not answer")?.map_err(|error| error.to_string())
}

async fn reach(host: &str, port: u16) -> io::Result<Box<dyn Stream>> {
    let stream = TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}

async fn log_in(
    connection: &Connection,
    host: &Host,
    stream: impl Stream,
    forwarded_agent: Option<PathBuf>,
) -> Result<Handle<Client>, Setback> {
    let mut preferred = algorithms::offered();
    match &host.keys {
        Some(keys) => keys.prefer(&mut preferred),
        None => preferred.host_key_certificates = preferred.key.clone(),
    }
    let offers_everything = !preferred.host_key_certificates.is_empty();
    let config = client::Config {
        keepalive_interval: Some(KEEPALIVE.0),
        keepalive_max: KEEPALIVE.1,
        preferred,
        ..Default::default()
    };
    let client = Client { host: host.name.clone(), keys: host.keys.clone(), forwarded_agent };
    let mut handle = client::connect_stream(Arc::new(config), stream, client).await.map_err(|error| match error {
        russh::Error::UnknownKey => "the host's key is not the one that was configured".to_owned().into(),
        russh::Error::NoCommonAlgo { kind, ours, theirs } => Setback {
            cause: algorithms::disagreement(&theirs, &ours),
            is_lasting: offers_everything || !matches!(kind, AlgorithmKind::Key),
        },
        error => format!("the SSH handshake failed: {error}").into(),
    })?;
    match host.credentials.log_in(&mut handle, &host.user, connection).await {
        Ok(true) => Ok(handle),
        Ok(false) => Err(format!("the login was refused (tried: {})", login_kinds(connection, host)).into()),
        Err(error) => Err(format!("the login failed: {error}").into()),
    }
}
