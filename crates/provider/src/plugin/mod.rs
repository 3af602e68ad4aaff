//! Providers and provisioners that run as other processes.

mod child;
mod client;
mod connection;
mod handshake;
mod output;
mod provisioner;
mod role;
mod runtime;
mod shape;
mod streams;

pub(crate) use child::{Executable, environment, is_large, kill_all};
pub(crate) use client::Plugin;
pub(crate) use connection::{Connection, Target, start_failure};
pub(crate) use handshake::Address;
pub use provisioner::ProvisionerPlugin;
