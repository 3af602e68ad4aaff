//! A gRPC connection to one plugin, and the task that opens it and later ends the plugin.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use diag::Diagnostic;
use http::uri::PathAndQuery;
use parking_lot::Mutex;
use prost::Message;
use sys::process::Descriptors;
use tokio::sync::{Notify, mpsc, watch};
use tonic::client::Grpc;
use tonic::transport::Channel;
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::child::{Child, Executable};
use super::handshake::{Address, Endpoint};
use super::output;
use super::role::Role;
use super::runtime::Runtime;
use crate::wire::{self, Empty, MAX_MESSAGE_BYTES, Method, Protocol};

/// How long a configured plugin may take to tidy up before it is killed.
const SHUTDOWN_TIME: Duration = Duration::from_secs(2);
/// How long a plugin that is no longer wanted may take to say where its socket is, so that it can be removed.
const LATE_HANDSHAKE_TIME: Duration = Duration::from_millis(40);
/// How much of one answer may be on its way unread.
const STREAM_WINDOW: u32 = 1 << 20;
/// So large that streams which are read slowly never hold up another call, for which their readers may be waiting.
const CONNECTION_WINDOW: u32 = i32::MAX as u32;
/// How many messages of a stream may wait for their reader.
const STREAM_BACKLOG: usize = 64;
/// Its two streams, the process and the socket.
const DESCRIPTORS: usize = 4;

#[derive(Clone)]
pub(crate) enum Target {
    Spawn(Executable),
    Attach(Address),
}

#[derive(Clone)]
struct Link {
    channel: Channel,
    protocol: Protocol,
    child: Option<Arc<Child>>,
}

pub(crate) struct Connection {
    pub(super) role: Role,
    runtime: Runtime,
    link: watch::Sender<Option<Result<Link, String>>>,
    closing: Notify,
    closed: watch::Sender<bool>,
    /// An instance that was never configured has nothing to tidy up, and is simply killed.
    configured: AtomicBool,
    descriptors: Mutex<Option<Descriptors>>,
}

impl Connection {
    /// Waits only for room among the open files; calls wait until the plugin is up. It must be closed.
    pub(crate) fn open(role: impl Into<Role>, target: Target) -> Result<Arc<Self>, String> {
        let runtime = Runtime::get()?;
        let descriptors = Descriptors::lasting(DESCRIPTORS).ok_or(
            "the limit on open files has no room for another provider configuration; raise it with \"ulimit -Hn\"",
        )?;
        let connection = Arc::new(Self {
            role: role.into(),
            runtime,
            link: watch::Sender::new(None),
            closing: Notify::new(),
            closed: watch::Sender::new(false),
            configured: AtomicBool::new(false),
            descriptors: Mutex::new(Some(descriptors)),
        });
        let owned = Arc::clone(&connection);
        connection.runtime.spawn(async move {
            match target {
                Target::Spawn(executable) => owned.supervise(&executable).await,
                Target::Attach(address) => drop(owned.link.send_replace(Some(connect(&address, None).await))),
            }
            owned.descriptors.lock().take();
            owned.closed.send_replace(true);
        });
        Ok(connection)
    }

    async fn supervise(&self, executable: &Executable) {
        let (child, stdout) = match Child::spawn(executable) {
            Ok(spawned) => spawned,
            Err(cause) => return drop(self.link.send_replace(Some(Err(format!("{cause}."))))),
        };
        let starting = async {
            let link = connect(&child.handshake(stdout).await?, Some(Arc::clone(&child))).await?;
            child.remove_socket();
            Ok::<_, String>(link)
        };
        let abandoned = async {
            self.closing.notified().await;
            self.closing.notify_one();
            tokio::time::sleep(LATE_HANDSHAKE_TIME).await;
            Err("it was stopped while starting".to_owned())
        };
        match tokio::select! { link = starting => link, link = abandoned => link } {
            Ok(link) => {
                tokio::spawn(drain_stdio(link.channel.clone(), Arc::clone(&executable.type_name)));
                self.link.send_replace(Some(Ok(link.clone())));
                self.closing.notified().await;
                if self.configured.load(Ordering::Relaxed) {
                    // The call itself fails, since the server goes first.
                    tokio::spawn(unary::<_, Empty>(link.channel, wire::SHUTDOWN, Empty {}));
                    child.ended(SHUTDOWN_TIME).await;
                }
                child.kill();
            }
            Err(cause) => {
                child.ended(Duration::from_millis(10)).await;
                child.kill();
                self.link.send_replace(Some(Err(format!("{cause}.{}", child.obituary().await))));
            }
        }
        child.ended(SHUTDOWN_TIME).await;
        child.remove_place();
    }

    async fn link(&self) -> Result<Link, String> {
        let link = self.link.subscribe().wait_for(Option::is_some).await.ok().and_then(|link| link.clone());
        link.unwrap_or_else(|| Err("it was closed.".into()))
    }

    /// Waits until the plugin is up. A failure is a clause that can follow "could not be started:".
    pub(crate) fn ready(self: &Arc<Self>) -> Result<Protocol, String> {
        let this = Arc::clone(self);
        self.runtime.begin(async move { Ok(this.link().await?.protocol) }).wait()
    }

    /// `None` if the plugin is too old to know the method.
    pub(super) fn call_if_known<R: Message + Default + 'static>(
        self: &Arc<Self>,
        method: Method,
        request: impl Message + 'static,
    ) -> Result<Option<R>, Diagnostic> {
        let _span = tracing::debug_span!("call", provider = %self.role.short(), ?method).entered();
        if method == Method::ConfigureProvider {
            self.configured.store(true, Ordering::Relaxed);
        }
        let this = Arc::clone(self);
        let call = async move {
            let link = this.link().await.map_err(|cause| start_failure(this.role.clone(), &cause))?;
            match unary(link.channel, method.path(link.protocol), request).await {
                Ok(response) => Ok(Some(response)),
                Err(status) if status.code() == Code::Unimplemented => Ok(None),
                Err(status) => Err(this.explain(method, &status, link.child.as_deref()).await),
            }
        };
        self.runtime.begin(call).wait()
    }

    pub(super) fn call<R: Message + Default + 'static>(
        self: &Arc<Self>,
        method: Method,
        request: impl Message + 'static,
    ) -> Result<R, Diagnostic> {
        self.call_if_known(method, request)?.ok_or_else(|| self.unsupported(method))
    }

    /// The answers to a call that has many, as they come. An error is the last. Dropping them cancels the call.
    pub(super) fn stream<R: Message + Default + 'static>(
        self: &Arc<Self>,
        method: Method,
        request: impl Message + 'static,
    ) -> impl Iterator<Item = Result<R, Diagnostic>> {
        let span = tracing::debug_span!("call", provider = %self.role.short(), ?method).entered();
        let (this, (sender, mut receiver)) = (Arc::clone(self), mpsc::channel(STREAM_BACKLOG));
        self.runtime.spawn(async move {
            let link = match this.link().await {
                Ok(link) => link,
                Err(cause) => return drop(sender.send(Err(start_failure(this.role.clone(), &cause))).await),
            };
            let forward = async {
                let mut stream = open_stream(link.channel, method.path(link.protocol), request).await?;
                while let Some(message) = stream.message().await? {
                    _ = sender.send(Ok(message)).await;
                }
                Ok::<_, Status>(())
            };
            let failure = match tokio::select! { biased; () = sender.closed() => Ok(()), end = forward => end } {
                Ok(()) => return,
                Err(status) if status.code() == Code::Unimplemented => this.unsupported(method),
                Err(status) => this.explain(method, &status, link.child.as_deref()).await,
            };
            _ = sender.send(Err(failure)).await;
        });
        std::iter::from_fn(move || {
            let _lasts_as_long = &span;
            receiver.blocking_recv()
        })
    }

    fn unsupported(&self, method: Method) -> Diagnostic {
        let detail = format!("The {} does not implement {method:?}; a newer release may.", self.role);
        Diagnostic::error("Unsupported plugin method").detail(detail)
    }

    async fn explain(&self, method: Method, status: &Status, child: Option<&Child>) -> Diagnostic {
        let role = &self.role;
        // A status that came from the server has no source; one made of a broken connection has.
        if status.source().is_none() && status.code() != Code::Unavailable {
            let summary = if status.code() == Code::Cancelled { "Request cancelled" } else { "Plugin error" };
            return Diagnostic::error(summary)
                .detail(format!("The {role} failed in {method:?}: {}.", status.message()));
        }
        let obituary = match child {
            Some(child) => child.obituary().await,
            None => String::new(),
        };
        let cause =
            if obituary.is_empty() { format!(" The connection broke: {}.", status.message()) } else { obituary };
        Diagnostic::error("Plugin did not respond")
            .detail(format!("The {role} went away before it answered {method:?}.{cause}"))
    }

    pub(super) fn stop(self: &Arc<Self>) {
        let this = Arc::clone(self);
        self.runtime.spawn(async move {
            if let Ok(link) = this.link().await {
                let method =
                    if matches!(this.role, Role::Provider(_)) { Method::StopProvider } else { Method::StopProvisioner };
                let _ = unary::<_, Empty>(link.channel, method.path(link.protocol), Empty {}).await;
            }
        });
    }

    pub(crate) fn close(&self) {
        self.descriptors.lock().iter_mut().for_each(Descriptors::release_soon);
        self.closing.notify_one();
    }

    pub(crate) fn is_closed(&self) -> bool {
        *self.closed.borrow()
    }

    pub(crate) fn wait_until_closed(&self) {
        let mut closed = self.closed.subscribe();
        self.runtime.begin(async move { drop(closed.wait_for(|closed| *closed).await) }).wait();
    }
}

pub(crate) fn start_failure(role: impl Into<Role>, cause: &str) -> Diagnostic {
    Diagnostic::error("Failed to load plugin schemas")
        .detail(format!("The {} could not be started: {cause}", role.into()))
}

async fn connect(address: &Address, child: Option<Arc<Child>>) -> Result<Link, String> {
    let uri = match &address.endpoint {
        Endpoint::Unix(path) => format!("unix://{}", path.display()),
        Endpoint::Tcp(authority) => format!("http://{authority}"),
    };
    let failure = |error: tonic::transport::Error| {
        let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
        format!("connecting to {uri} failed: {}", cause.unwrap_or(&error))
    };
    let endpoint = tonic::transport::Endpoint::from_shared(uri.clone()).map_err(failure)?;
    let endpoint = endpoint.initial_stream_window_size(STREAM_WINDOW).initial_connection_window_size(CONNECTION_WINDOW);
    Ok(Link { channel: endpoint.connect().await.map_err(failure)?, protocol: address.protocol, child })
}

async fn client(channel: Channel) -> Result<Grpc<Channel>, Status> {
    let mut client = Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    client.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
    Ok(client)
}

async fn unary<Q, R>(channel: Channel, path: &'static str, request: Q) -> Result<R, Status>
where
    Q: Message + 'static,
    R: Message + Default + 'static,
{
    let path = PathAndQuery::from_static(path);
    Ok(client(channel).await?.unary(Request::new(request), path, ProstCodec::default()).await?.into_inner())
}

async fn open_stream<Q, R>(channel: Channel, path: &'static str, request: Q) -> Result<Streaming<R>, Status>
where
    Q: Message + 'static,
    R: Message + Default + 'static,
{
    let path = PathAndQuery::from_static(path);
    Ok(client(channel).await?.server_streaming(Request::new(request), path, ProstCodec::default()).await?.into_inner())
}

/// What a plugin prints after its handshake comes over this stream, and the plugin blocks if nobody reads it.
async fn drain_stdio(channel: Channel, name: Arc<str>) -> Result<(), Status> {
    let mut stream = open_stream::<_, wire::StdioData>(channel, wire::STREAM_STDIO, Empty {}).await?;
    // A chunk may end inside a secret, whose halves would not be recognised. So only whole lines are logged.
    let (mut writer, reader) = tokio::io::duplex(8 << 10);
    tokio::spawn(output::drain(reader, name, Arc::default()));
    while let Some(chunk) = stream.message().await? {
        tokio::io::AsyncWriteExt::write_all(&mut writer, &chunk.data).await?;
    }
    Ok(())
}
