//! State in S3, locked by an object beside it, by an item in DynamoDB, or by both.

mod bucket;
mod object;
mod schema;
mod table;

use std::sync::Arc;
use std::time::Duration;

use backon::{BlockingRetryable, ConstantBuilder};
use clouds::aws::Service;
use md5::{Digest, Md5};
use state::Document;

use self::bucket::Objects;
use self::object::StateObject;
use self::table::Table;
use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Error, Result, Slot};
use crate::folders::{as_prefix, resolved};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::settings::{Settings, invalid};

pub(crate) const KIND: Kind = Kind { name: "s3", schema: schema::schema, configure: |settings, _| configure(settings) };

const USUAL_PREFIX: &str = "env:";

struct S3 {
    objects: Arc<Objects>,
    key: String,
    /// May be empty.
    prefix: String,
    uses_lock_object: bool,
    table: Option<Table>,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let key = settings.required("key")?;
    let prefix = settings.value("workspace_key_prefix").and_then(cty::Value::as_str).unwrap_or(USUAL_PREFIX);
    for (name, path) in [("key", &*key), ("workspace_key_prefix", prefix)] {
        if !path.is_empty() && path.split('/').any(str::is_empty) {
            return Err(invalid(name, "must not start or end with a slash, or have two in a row"));
        }
    }
    let session = clouds::aws::session(settings)?;
    let objects = Arc::new(Objects::new(settings, Service::new("s3", &session)?)?);
    let table = |name| Service::new("dynamodb", &session).map(|service| Table { name, service });
    let table = settings.text("dynamodb_table").map(table).transpose()?;
    Ok(Box::new(Arc::new(S3 {
        objects,
        key,
        prefix: prefix.into(),
        uses_lock_object: settings.is_on("use_lockfile"),
        table,
    })))
}

impl S3 {
    fn folder(&self) -> String {
        as_prefix(&resolved(&self.prefix))
    }

    /// As in Terraform, `.` and `..` are text in the default workspace's key, and are resolved in the others'.
    fn key(&self, workspace: &str) -> Result<String> {
        match (workspace, resolved(&self.key)) {
            (DEFAULT_WORKSPACE, _) => Ok(self.key.clone()),
            (_, key) if matches!(key.split('/').next(), Some("" | "..")) => {
                Err(invalid("key", "leads out of a workspace's folder, so that workspaces would share one state"))
            }
            (_, key) => Ok(format!("{}{workspace}/{key}", self.folder())),
        }
    }
}

impl Driver for Arc<S3> {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let (folder, own) = (self.folder(), resolved(&self.key));
        // Policies for teams that use no workspaces often allow only the state's own key.
        let keys = self.objects.bucket.list(&folder, self.prefix == USUAL_PREFIX)?;
        let places = keys.iter().filter_map(|key| key.strip_prefix(&folder)?.split_once('/'));
        Ok(Some(places.filter(|(_, key)| *key == own).map(|(name, _)| name.into()).collect()))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        let key = self.key(workspace)?;
        let path = format!("{}/{key}", self.objects.bucket.name);
        Ok(Box::new(Place {
            s3: Arc::clone(self),
            lock_key: format!("{key}.tflock"),
            digest_id: format!("{path}-md5"),
            object: StateObject::new(Arc::clone(&self.objects), key),
            path,
        }))
    }
}

struct Place {
    s3: Arc<S3>,
    object: StateObject,
    /// The bucket and the key, which is also the id of the lock's item.
    path: String,
    lock_key: String,
    digest_id: String,
}

/// Why a state cannot be matched with its digest.
enum Doubt {
    Unread(Error),
    Differs { actual: String, expected: String },
}

impl Place {
    fn read_checked(&self) -> Result<Vec<u8>, Doubt> {
        let document = self.object.get().map_err(Doubt::Unread)?;
        let actual = if document.is_empty() { "nothing".into() } else { hex::encode(Md5::digest(&document)) };
        let expected = self.with_digest(|table, id| table.get(id, "Digest")).flatten();
        match expected.filter(|expected| !expected.is_empty() && *expected != actual) {
            Some(expected) => Err(Doubt::Differs { actual, expected }),
            None => Ok(document),
        }
    }

    fn object_holder(&self) -> Result<Option<LockInfo>> {
        Ok(LockInfo::parse(&self.s3.objects.get(&self.lock_key)?.0))
    }

    fn unlock_object(&self, id: &str) -> Result<()> {
        self.s3.objects.delete(&self.lock_key, || Ok(self.object_holder()?.is_some_and(|holder| holder.id == id)))
    }

    fn item_holder(&self, table: &Table) -> Result<Option<LockInfo>> {
        Ok(table.get(&self.path, "Info")?.and_then(|record| LockInfo::parse(record.as_bytes())))
    }

    fn lock_item(&self, table: &Table, info: &LockInfo) -> Result<()> {
        if table.create(&self.path, "Info", &info.to_json())? {
            return Ok(());
        }
        info.claim(
            &format!("The DynamoDB table {:?} has a lock for {}", table.name, self.path),
            self.item_holder(table)?,
        )
    }

    /// As in Terraform, a failure is only logged: a role may have rights to the state, and none to the table.
    fn with_digest<T>(&self, work: impl FnOnce(&Table, &str) -> Result<T>) -> Option<T> {
        let outcome = work(self.s3.table.as_ref()?, &self.digest_id);
        outcome.inspect_err(|error| tracing::warn!("the state's digest is passed over: {error}")).ok()
    }
}

impl Slot for Place {
    fn location(&self) -> String {
        format!("s3://{} at {}", self.path, net::host_and_port(&self.s3.objects.bucket.service.url))
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let Some(table) = &self.s3.table else { return self.object.get().map(Some) };
        // Another run may be between its upload and its digest.
        let waits = ConstantBuilder::new().with_delay(Duration::from_secs(2)).with_max_times(3);
        let read = || self.read_checked();
        match read.retry(waits).when(|doubt| matches!(doubt, Doubt::Differs { .. })).call() {
            Ok(document) => Ok(Some(document)),
            Err(Doubt::Unread(error)) => Err(error),
            Err(Doubt::Differs { actual, expected }) => Err(Error::Failed(format!(
                "The state data in S3 does not have the expected content.\n\n  Calculated checksum: {actual}\n  Stored \
                 checksum:     {expected}\n\nThe object has been changed without its digest. If it is the right \
                 state, correct or delete the item {:?} in the DynamoDB table {:?}.",
                self.digest_id, table.name,
            ))),
        }
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        let document = &document.to_bytes();
        // Both engines accept a missing digest and refuse a stale one, which a kill after the upload would leave.
        self.with_digest(Table::delete);
        self.object.put(document)?;
        self.with_digest(|table, id| table.put(id, "Digest", &hex::encode(Md5::digest(document))));
        Ok(())
    }

    fn delete(&self) -> Result<()> {
        self.with_digest(Table::delete);
        self.s3.objects.delete(&self.object.key, || Ok(true))
    }

    fn lock(&self, mut info: LockInfo) -> Result<Option<String>> {
        let S3 { objects, uses_lock_object, table, .. } = &*self.s3;
        info.path = self.path.clone();
        if *uses_lock_object && !objects.create(&self.lock_key, info.to_json().as_bytes())? {
            info.claim(&format!("The object {}.tflock exists", self.path), self.object_holder()?)?;
        }
        if let Some(Err(refusal)) = table.as_ref().map(|table| self.lock_item(table, &info)) {
            if *uses_lock_object && let Err(error) = self.unlock_object(&info.id) {
                return Err(Error::Failed(format!(
                    "{refusal}\n\nThe lock object, with the id {}, remains: {error}",
                    info.id
                )));
            }
            return Err(refusal);
        }
        Ok((*uses_lock_object || table.is_some()).then_some(info.id))
    }

    /// A run that is killed between its two locks leaves only one, so either is enough.
    fn unlock(&self, id: &str) -> Result<()> {
        let S3 { uses_lock_object, table, .. } = &*self.s3;
        let object = if *uses_lock_object { self.object_holder()? } else { None };
        let item = table.as_ref().map(|table| self.item_holder(table)).transpose()?.flatten();
        let [has_object, has_item] =
            [&object, &item].map(|holder| holder.as_ref().is_some_and(|holder| holder.id == id));
        if let Some(table) = table.as_ref().filter(|_| has_item) {
            table.delete_with(&self.path, "Info", id)?;
        }
        if has_object {
            self.unlock_object(id)?;
        }
        if has_object || has_item { Ok(()) } else { Err(LockInfo::mismatch(id, object.or(item))) }
    }
}
