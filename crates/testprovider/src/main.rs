//! A provider for tests. It keeps its objects as files, logs every call and misbehaves on demand: see ../README.md.

mod calls;
mod faults;
mod objects;
mod provisioner;
mod schema;
mod server;
mod streams;
mod world;

use std::env;
use std::process::ExitCode;

use provider::wire::{MAGIC_COOKIE, Protocol};

fn main() -> ExitCode {
    if env::var(MAGIC_COOKIE.0).as_deref() != Ok(MAGIC_COOKIE.1) {
        eprintln!("This is a plugin, which Terraform starts by itself.");
        return ExitCode::FAILURE;
    }
    let protocol = if env::var("TEST_PROVIDER_PROTOCOL").as_deref() == Ok("5") { Protocol::V5 } else { Protocol::V6 };
    match world::World::new(protocol).and_then(server::serve) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("The test provider cannot serve: {error}");
            ExitCode::FAILURE
        }
    }
}
