//! Reading and writing the objects of one kind in one namespace.

use std::collections::BTreeMap;
use std::sync::Arc;

use net::{Method, Reply, Request, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use super::cluster::Cluster;
use crate::driver::Result;

pub(super) type Labels = BTreeMap<String, String>;

#[derive(Clone)]
pub(super) struct Objects {
    cluster: Arc<Cluster>,
    api_version: &'static str,
    kind: &'static str,
    pub url: Url,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Object {
    pub metadata: Metadata,
    /// A Secret's, in base64.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, String>,
    /// A Lease's.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub spec: Map<String, Value>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Metadata {
    pub name: String,
    /// A write that has one replaces that version alone, and a write without one creates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
    pub labels: Labels,
    pub annotations: Labels,
    /// What others have added, such as owners, which a write must not drop.
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

impl Metadata {
    pub(super) fn new(name: String, labels: Labels) -> Self {
        Self { name, labels, ..Self::default() }
    }
}

#[derive(Deserialize)]
struct Listing {
    items: Option<Vec<Object>>,
}

/// How the server explains a refusal.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    reason: String,
    message: String,
}

impl Objects {
    pub(super) fn new(cluster: &Arc<Cluster>, api_version: &'static str, kind: &'static str, namespace: &str) -> Self {
        let (root, plural) = (if api_version.contains('/') { "apis" } else { "api" }, kind.to_lowercase() + "s");
        let path = [root].into_iter().chain(api_version.split('/')).chain(["namespaces", namespace, &plural]);
        Self { cluster: Arc::clone(cluster), api_version, kind, url: net::under(&cluster.server, path) }
    }

    pub(super) fn get(&self, name: &str) -> Result<Option<Object>> {
        let reply = self.cluster.send(self.request(Method::GET, name))?;
        if is_absent(&reply) { Ok(None) } else { self.answer(reply, "reading", name).map(Some) }
    }

    /// Those that a label selector matches, without their contents.
    pub(super) fn list(&self, selector: &str) -> Result<Vec<Metadata>> {
        let only_metadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json";
        let request = Request::get(self.url.clone()).query("labelSelector", selector).header("Accept", only_metadata);
        let listing: Listing = self.answer(self.cluster.send(request)?, "listing", selector)?;
        Ok(listing.items.into_iter().flatten().map(|object| object.metadata).collect())
    }

    /// Gives the object as it is stored, or `None` if the server does not have the version that it names.
    pub(super) fn put(&self, object: &Object) -> Result<Option<Metadata>> {
        let Metadata { name, resource_version, .. } = &object.metadata;
        let request = match resource_version {
            Some(_) => self.request(Method::PUT, name),
            None => Request::post(self.url.clone()),
        };
        let mut body = json!(object);
        (body["apiVersion"], body["kind"]) = (self.api_version.into(), self.kind.into());
        let reply = self.cluster.send(request.json(&body))?;
        if reply.status == StatusCode::CONFLICT || (resource_version.is_some() && is_absent(&reply)) {
            return Ok(None);
        }
        Ok(Some(self.answer::<Object>(reply, "writing", name)?.metadata))
    }

    /// Leaves an object that has changed since it had this metadata.
    pub(super) fn delete(&self, Metadata { name, resource_version, .. }: &Metadata) -> Result<()> {
        let conditions = json!({ "preconditions": { "resourceVersion": resource_version } });
        let reply = self.cluster.send(self.request(Method::DELETE, name).json(&conditions))?;
        if reply.status == StatusCode::CONFLICT || is_absent(&reply) {
            return Ok(());
        }
        self.answer::<serde::de::IgnoredAny>(reply, "deleting", name).map(drop)
    }

    fn request(&self, method: Method, name: &str) -> Request {
        Request::new(method, net::under(&self.url, [name]))
    }

    fn answer<T: serde::de::DeserializeOwned>(&self, mut reply: Reply, doing: &str, name: &str) -> Result<T> {
        if let Some(Status { message, .. }) = status(&reply) {
            reply.body = message.into();
        }
        Ok(reply.json(&format!("{doing} the {} {name}", self.kind))?)
    }
}

fn status(reply: &Reply) -> Option<Status> {
    (!reply.status.is_success()).then(|| serde_json::from_slice(&reply.body).ok())?
}

/// Something else at that address would answer 404 too, and must not pass for a cluster without a state.
fn is_absent(reply: &Reply) -> bool {
    reply.is_missing() && status(reply).is_some_and(|status| status.reason == "NotFound")
}
