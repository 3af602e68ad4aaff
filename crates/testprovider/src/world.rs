//! The directory that stands in for a cloud, and the state of this process.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use cty::Value;
use provider::wire::Protocol;
use provider::{Kind, ProviderSchema, Schema, SchemaBuilder};

pub(crate) struct World {
    pub(crate) protocol: Protocol,
    pub(crate) is_old: bool,
    pub(crate) builder: SchemaBuilder,
    pub(crate) schema: ProviderSchema,
    pub(crate) gave_schema: AtomicBool,
    pub(crate) stopping: AtomicBool,
    /// The `name` that this instance was configured with.
    pub(crate) configured: OnceLock<String>,
    directory: PathBuf,
}

impl World {
    pub(crate) fn new(protocol: Protocol) -> io::Result<Self> {
        let directory = PathBuf::from(std::env::var_os("TEST_PROVIDER_DIR").unwrap_or_else(|| "cloud".into()));
        fs::create_dir_all(directory.join("objects"))?;
        fs::create_dir_all(directory.join("ids"))?;
        let is_old = std::env::var_os("TEST_PROVIDER_OLD").is_some();
        let builder = crate::schema::schema(protocol, is_old);
        Ok(Self {
            protocol,
            is_old,
            schema: builder.clone().build(),
            builder,
            gave_schema: AtomicBool::default(),
            stopping: AtomicBool::default(),
            configured: OnceLock::new(),
            directory,
        })
    }

    pub(crate) fn schema(&self, kind: Kind, type_name: &str) -> &Schema {
        self.schema.get(kind, type_name).expect("the engine names only declared types")
    }

    /// One write to a file opened for appending, so that lines of concurrent calls stay whole.
    pub(crate) fn log(&self, line: &str) {
        let log = File::options().create(true).append(true).open(self.directory.join("calls"));
        log.and_then(|mut log| log.write_all(format!("{}\n", line.trim_end()).as_bytes())).expect("a writable log");
    }

    pub(crate) fn faults(&self) -> String {
        fs::read_to_string(self.directory.join("faults")).unwrap_or_default()
    }

    /// `NAME-1`, then `NAME-2` and so on, so that ids do not depend on the order of unrelated calls.
    pub(crate) fn new_id(&self, name: &str) -> String {
        let mut ids = (1..).map(|number| format!("{}-{number}", name.replace('/', "_")));
        let is_taken = |error: io::Error| error.kind() == io::ErrorKind::AlreadyExists;
        ids.find(|id| !File::create_new(self.directory.join("ids").join(id)).is_err_and(is_taken)).expect("endless")
    }

    /// Those of the objects that exist, in order.
    pub(crate) fn ids(&self) -> Vec<String> {
        let entries = fs::read_dir(self.directory.join("objects")).into_iter().flatten().flatten();
        let mut ids: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        ids.sort();
        ids
    }

    pub(crate) fn load(&self, id: &str) -> Option<Vec<u8>> {
        fs::read(self.directory.join("objects").join(id)).ok()
    }

    /// Goes by way of a draft, so that a kill never leaves half an object.
    pub(crate) fn store(&self, id: &str, object: &Value) {
        let json = cty::json::encode_plain(object).expect("a known object");
        let [marker, draft] = [id, &format!("{id}.draft")].map(|name| self.directory.join("ids").join(name));
        fs::write(&draft, json + "\n")
            .and_then(|()| fs::rename(&draft, self.directory.join("objects").join(id)))
            .and_then(|()| fs::write(&marker, ""))
            .expect("a writable directory");
    }

    pub(crate) fn remove(&self, id: &str) {
        let _ = fs::remove_file(self.directory.join("objects").join(id));
    }
}
