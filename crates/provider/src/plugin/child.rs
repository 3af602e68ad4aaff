//! A plugin's process, from spawning to reaping.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use sys::process::{Hangup, Isolation, Tree};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::sync::watch;
use tokio::time::timeout;

use super::handshake::{Address, Endpoint, SocketPlace};
use super::output::{self, LastWords};
use crate::wire::MAGIC_COOKIE;

const HANDSHAKE_TIME: Duration = Duration::from_secs(60);
const LARGE_PROVIDER_BYTES: u64 = 100 << 20;
const MAX_HANDSHAKE_BYTES: u64 = 8 << 10;
/// How long the end of a dead plugin's output is waited for, in case something else holds the pipe.
const OUTPUT_TIME: Duration = Duration::from_millis(200);

/// A shell's notes to itself. They change from one command to the next, and would make each a new environment.
const WITHHELD: [&str; 3] = ["_", "OLDPWD", "SHLVL"];

/// Every plugin of this process, for a forced exit.
static CHILDREN: Mutex<Vec<Weak<Child>>> = Mutex::new(Vec::new());

/// What to run, and how.
#[derive(Clone)]
pub(crate) struct Executable {
    pub(crate) path: PathBuf,
    pub(crate) type_name: Arc<str>,
    pub(crate) working_directory: Option<PathBuf>,
    pub(crate) logs: bool,
}

impl Executable {
    fn command(&self, sockets: &Path) -> Command {
        let mut command = Command::new(std::path::absolute(&self.path).as_ref().unwrap_or(&self.path));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.envs([MAGIC_COOKIE, ("PLUGIN_PROTOCOL_VERSIONS", "6,5")]).env("PLUGIN_UNIX_SOCKET_DIR", sockets);
        command.envs([("PLUGIN_MIN_PORT", "10000"), ("PLUGIN_MAX_PORT", "25000")]);
        command.env_remove("PLUGIN_CLIENT_CERT").env_remove("PLUGIN_MULTIPLEX_GRPC");
        WITHHELD.into_iter().for_each(|name| _ = command.env_remove(name));
        if let Some(directory) = &self.working_directory {
            command.current_dir(directory);
        }
        let mut set_default = |name: &str, value: &str| {
            if sys::env::text(name).is_none() {
                command.env(name, value);
            }
        };
        // Providers make much garbage in each call. The heap of a large one is too big to let grow fivefold.
        set_default("GOGC", if is_large(&self.path) { "200" } else { "400" });
        // Left alone, they trace each call, which doubles its cost.
        if !self.logs {
            set_default("TF_LOG_SDK", "off");
            set_default(&format!("TF_LOG_PROVIDER_{}", self.type_name.to_uppercase().replace('-', "_")), "off");
        }
        command
    }
}

/// The variables of ours that a plugin can see.
pub(crate) fn environment() -> BTreeMap<OsString, OsString> {
    env::vars_os().filter(|(name, _)| !WITHHELD.iter().any(|withheld| name == withheld)).collect()
}

pub(crate) fn is_large(executable: &Path) -> bool {
    executable.metadata().is_ok_and(|file| file.len() > LARGE_PROVIDER_BYTES)
}

pub(super) struct Child {
    /// `None` once the process has been waited for.
    tree: Mutex<Option<Tree>>,
    /// Set once the process has ended and its output has been read.
    status: watch::Sender<Option<String>>,
    last_words: Arc<Mutex<LastWords>>,
    place: Mutex<Option<SocketPlace>>,
    socket: Mutex<Option<PathBuf>>,
    name: Arc<str>,
}

impl Child {
    /// Must run on the plugin thread.
    pub(super) fn spawn(executable: &Executable) -> Result<(Arc<Self>, ChildStdout), String> {
        let place = SocketPlace::choose().map_err(|error| format!("there is no place for its socket: {error}"))?;
        let mut command = executable.command(place.path());
        let isolation = Isolation::apply(&mut command, Hangup::Ignored);
        let mut command = tokio::process::Command::from(command);
        let mut process = sys::process::patiently(|| command.spawn(), || false)
            .map_err(|error| format!("{} cannot be run: {error}", executable.path.display()))?;
        let (Some(id), Some(stdout), Some(stderr)) = (process.id(), process.stdout.take(), process.stderr.take())
        else {
            return Err("its output cannot be read".into());
        };
        tracing::debug!("started {} as process {id}", executable.path.display());
        let child = Arc::new(Self {
            tree: Mutex::new(Some(isolation.tree(id))),
            status: watch::Sender::new(None),
            last_words: Arc::default(),
            place: Mutex::new(Some(place)),
            socket: Mutex::default(),
            name: Arc::clone(&executable.type_name),
        });
        let mut children = CHILDREN.lock();
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&child));

        let errors = tokio::spawn(output::drain(stderr, Arc::clone(&child.name), Arc::clone(&child.last_words)));
        let reaped = Arc::clone(&child);
        tokio::spawn(async move {
            let status = process.wait().await;
            if let Some(tree) = reaped.tree.lock().take() {
                tree.kill_orphans();
            }
            let _ = timeout(OUTPUT_TIME, errors).await;
            reaped.status.send_replace(Some(status.as_ref().map_or_else(ToString::to_string, ExitStatus::to_string)));
        });
        Ok((child, stdout))
    }

    pub(super) async fn handshake(&self, stdout: ChildStdout) -> Result<Address, String> {
        let mut stdout = BufReader::new(stdout);
        let mut line = Vec::new();
        let read = timeout(HANDSHAKE_TIME, (&mut stdout).take(MAX_HANDSHAKE_BYTES).read_until(b'\n', &mut line)).await;
        match read {
            Err(_) => return Err(format!("it gave no handshake in {} seconds", HANDSHAKE_TIME.as_secs())),
            Ok(Ok(0) | Err(_)) => return Err("it ended without a plugin handshake".into()),
            Ok(Ok(_)) => {}
        }
        tokio::spawn(output::drain(stdout, Arc::clone(&self.name), Arc::default()));
        let address = Address::from_handshake(&String::from_utf8_lossy(&line))?;
        if let Endpoint::Unix(socket) = &address.endpoint {
            *self.socket.lock() = Some(socket.clone());
        }
        Ok(address)
    }

    /// Done as soon as we are connected: nobody else can connect then, and not even a kill leaves it on disk.
    pub(super) fn remove_socket(&self) {
        if let Some(socket) = self.socket.lock().take() {
            sys::channel::remove_socket(&socket);
        }
    }

    /// The programs that a plugin starts inherit the place of its socket, so that stays until the plugin has gone.
    pub(super) fn remove_place(&self) {
        self.remove_socket();
        self.place.lock().take();
    }

    pub(super) fn kill(&self) {
        if let Some(tree) = *self.tree.lock() {
            tree.kill();
        }
    }

    /// How the process ended, if it does within `patience`.
    pub(super) async fn ended(&self, patience: Duration) -> Option<String> {
        timeout(patience, self.status.subscribe().wait_for(Option::is_some)).await.ok()?.ok()?.clone()
    }

    /// Sentences about the process's end, to follow a failure. Empty if it still runs.
    pub(super) async fn obituary(&self) -> String {
        let Some(status) = self.ended(Duration::from_secs(1)).await else { return String::new() };
        match self.last_words.lock().text() {
            words if words.is_empty() => format!(" Its process ended with {status}."),
            words => format!(" Its process ended with {status}, after printing:\n{words}"),
        }
    }
}

pub(crate) fn kill_all() {
    for child in CHILDREN.lock().iter().filter_map(Weak::upgrade) {
        child.kill();
        child.remove_place();
    }
}
