//! The plugin handshake and the gRPC server.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::{env, fs, io, process};

use bytes::{Buf, BufMut, Bytes};
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use provider::wire::{MAX_MESSAGE_BYTES, Method, SHUTDOWN};
use tokio::net::UnixListener;
use tonic::body::Body;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::codegen::Service;
use tonic::server::{Grpc, ServerStreamingService, UnaryService};
use tonic::{Request, Response, Status};

use crate::world::World;
use crate::{calls, streams};

pub(crate) fn serve(world: World) -> io::Result<()> {
    // Like real providers, it leaves an interrupt to the engine.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    let directory = env::var_os("PLUGIN_UNIX_SOCKET_DIR").map_or_else(env::temp_dir, PathBuf::from);
    let socket = directory.join(format!("plugin{}", process::id()));
    let _ = fs::remove_file(&socket);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = UnixListener::bind(&socket)?;
        println!("1|{}|unix|{}|grpc|", world.protocol as u32, socket.display());
        let incoming = futures_util::stream::poll_fn(|context| {
            listener.poll_accept(context).map(|accepted| Some(accepted.map(|(stream, _)| stream)))
        });
        let router = Router { world: Arc::new(world), socket };
        tonic::transport::Server::builder().serve_with_incoming(router, incoming).await.map_err(io::Error::other)
    })
}

#[derive(Clone)]
struct Router {
    world: Arc<World>,
    socket: PathBuf,
}

impl Service<http::Request<Body>> for Router {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let path = request.uri().path();
        if path == SHUTDOWN {
            let _ = fs::remove_file(&self.socket);
            process::exit(0);
        }
        let method = Method::ALL.iter().copied().find(|method| method.path(self.world.protocol) == path);
        let call = method.map(|method| Call { world: Arc::clone(&self.world), method });
        Box::pin(async move {
            let mut server = Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE_BYTES);
            Ok(match call {
                Some(call) if streams::is_streamed(call.method) => server.server_streaming(call, request).await,
                Some(call) => server.unary(call, request).await,
                None => Status::unimplemented("no such method").into_http(),
            })
        })
    }
}

struct Call {
    world: Arc<World>,
    method: Method,
}

impl UnaryService<Bytes> for Call {
    type Response = Bytes;
    type Future = BoxFuture<'static, Result<Response<Bytes>, Status>>;

    fn call(&mut self, request: Request<Bytes>) -> Self::Future {
        let (world, method) = (Arc::clone(&self.world), self.method);
        let answer = tokio::task::spawn_blocking(move || calls::answer(&world, method, request.into_inner()));
        Box::pin(async move { answer.await.map_err(|panic| Status::internal(panic.to_string()))?.map(Response::new) })
    }
}

impl ServerStreamingService<Bytes> for Call {
    type Response = Bytes;
    type ResponseStream = BoxStream<'static, Result<Bytes, Status>>;
    type Future = std::future::Ready<Result<Response<Self::ResponseStream>, Status>>;

    fn call(&mut self, request: Request<Bytes>) -> Self::Future {
        let (world, method, (sender, mut receiver)) =
            (Arc::clone(&self.world), self.method, tokio::sync::mpsc::channel(64));
        tokio::task::spawn_blocking(move || {
            let reply = |message| sender.blocking_send(Ok(message)).is_ok();
            streams::answer(&world, method, request.into_inner(), &reply)
                .map_err(|status| _ = sender.blocking_send(Err(status)))
        });
        let stream: Self::ResponseStream =
            Box::pin(futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)));
        std::future::ready(Ok(Response::new(stream)))
    }
}

/// Leaves messages encoded, so that one service serves every method.
struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
