//! Tests of the state file and of recovery from the journal.

mod file;
mod journal;
mod legacy;

use std::sync::Arc;

use state::{Attributes, Instance, Object};

fn instance(attributes: &str) -> Instance {
    Arc::new(Object { attributes: Attributes::Json(attributes.as_bytes().into()), ..Object::default() }).into()
}

fn provider() -> addrs::AbsProviderConfig {
    addrs::AbsProviderConfig { module: addrs::ModulePath::root(), provider: addrs::Provider::built_in(), alias: None }
}

fn fixture(name: &str) -> String {
    format!("{}/../../testdata/formats/{name}", env!("CARGO_MANIFEST_DIR"))
}
