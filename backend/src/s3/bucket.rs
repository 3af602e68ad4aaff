//! The objects of one S3 bucket.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, Checksum};
use object_store::client::{HttpClient, HttpConnector};
use object_store::path::Path;
use object_store::{ClientOptions, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use reqwest::header::{HeaderMap, HeaderName};
use url::{Host, Url};

use super::identity::Identity;
use super::service::{self, Service};
use crate::driver::{Error, Result};
use crate::settings::{Settings, invalid};
use crate::web::{Web, block_on};

pub(super) struct Objects {
    pub name: String,
    pub identity: Arc<Identity>,
    pub service: Service,
    builder: AmazonS3Builder,
    /// Sent with each write.
    acl: HeaderMap,
}

/// Has every request go through the one client that has the backend's proxies and certificates.
#[derive(Debug)]
struct SharedClient(reqwest::Client);

impl HttpConnector for SharedClient {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.0.clone()))
    }
}

impl Objects {
    pub(super) fn new(settings: Settings<'_>) -> Result<Self> {
        let name = settings.required("bucket")?;
        let web = service::web(settings)?;
        let service = Service::new("s3", settings, &web)?;
        let mut acl = HeaderMap::new();
        if let Some(value) = settings.text("acl") {
            acl.insert(
                HeaderName::from_static("x-amz-acl"),
                value.parse().map_err(|_| invalid("acl", "is not a canned ACL"))?,
            );
        }
        let builder = with_encryption(builder(settings, &name, &service, &web), settings)?;
        Ok(Self { identity: Arc::new(Identity::new(settings, &web)?), name, service, builder, acl })
    }

    /// Made for each request, which is cheap and lets the credentials be renewed.
    fn client(&self, headers: HeaderMap) -> Result<AmazonS3> {
        let credentials = self.identity.credentials()?;
        let options = ClientOptions::new().with_default_content_type("application/json").with_default_headers(headers);
        let mut builder = (self.builder.clone().with_client_options(options))
            .with_access_key_id(credentials.access_key_id())
            .with_secret_access_key(credentials.secret_access_key());
        if let Some(token) = credentials.session_token() {
            builder = builder.with_token(token);
        }
        builder.build().map_err(|error| self.failed("using", "", &error))
    }

    fn failed(&self, doing: &str, key: &str, error: &object_store::Error) -> Error {
        let (bucket, text) = (&self.name, error.to_string());
        if text.contains("NoSuchBucket") {
            Error::Failed(format!(
                "The S3 bucket {bucket:?} does not exist. Create it, or correct the backend's settings."
            ))
        } else if text.contains("Received redirect") {
            Error::Failed(format!(
                "The S3 bucket {bucket:?} is not in the region {}. Correct \"region\".",
                self.service.region
            ))
        } else {
            Error::caused(format!("{doing} s3://{bucket}/{key}"), error)
        }
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let (client, path) = (self.client(HeaderMap::new())?, path(key)?);
        block_on(async {
            match async { client.get(&path).await?.bytes().await }.await {
                Ok(bytes) => Ok(Some(bytes.into())),
                Err(error @ object_store::Error::NotFound { .. }) if !error.to_string().contains("NoSuchBucket") => {
                    Ok(None)
                }
                Err(error) => Err(self.failed("reading", key, &error)),
            }
        })
    }

    /// Whether the object was written, which with [`PutMode::Create`] it is not if it exists.
    pub(super) fn put(&self, key: &str, body: &[u8], mode: PutMode) -> Result<bool> {
        let (client, path, creates) = (self.client(self.acl.clone())?, path(key)?, mode == PutMode::Create);
        block_on(async {
            match client.put_opts(&path, body.to_vec().into(), mode.into()).await {
                Ok(_) => Ok(true),
                Err(object_store::Error::AlreadyExists { .. }) if creates => Ok(false),
                Err(error) => Err(self.failed("writing", key, &error)),
            }
        })
    }

    pub(super) fn delete(&self, key: &str) -> Result<()> {
        let (client, path) = (self.client(HeaderMap::new())?, path(key)?);
        block_on(async { client.delete(&path).await.map_err(|error| self.failed("deleting", key, &error)) })
    }

    /// Every key below a folder, through all the pages of the listing.
    pub(super) fn list(&self, folder: &str) -> Result<Vec<String>> {
        let (client, path) = (self.client(HeaderMap::new())?, path(folder)?);
        let keys = (client.list(Some(&path))).map_ok(|object| String::from(object.location));
        block_on(async { keys.try_collect().await.map_err(|error| self.failed("listing", folder, &error)) })
    }
}

fn path(key: &str) -> Result<Path> {
    Path::parse(key).map_err(|error| Error::caused(format!("The key {key:?} cannot be used"), &error))
}

fn builder(settings: Settings<'_>, bucket: &str, service: &Service, web: &Web) -> AmazonS3Builder {
    let wants_path = settings.is_on("use_path_style") || settings.is_on("force_path_style");
    let hosted = virtual_host(&service.url, bucket).filter(|_| !wants_path);
    let max_retries = web.retries.count as usize;
    let builder = (AmazonS3Builder::new().with_bucket_name(bucket).with_region(&service.region))
        .with_endpoint(hosted.as_ref().unwrap_or(&service.url).as_str().trim_end_matches('/'))
        .with_virtual_hosted_style_request(hosted.is_some())
        .with_http_connector(SharedClient(web.client.clone()))
        .with_retry(RetryConfig { max_retries, retry_timeout: Duration::from_secs(240), ..RetryConfig::default() })
        .with_disable_bulk_delete(true);
    if settings.is_on("skip_s3_checksum") { builder } else { builder.with_checksum_algorithm(Checksum::SHA256) }
}

/// The address with the bucket in its host name, if the bucket's name and the host allow that.
fn virtual_host(url: &Url, bucket: &str) -> Option<Url> {
    let Some(Host::Domain(host)) = url.host() else { return None };
    let is_label = bucket.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    let mut hosted = url.clone();
    (is_label && hosted.set_host(Some(&format!("{bucket}.{host}"))).is_ok()).then_some(hosted)
}

fn with_encryption(builder: AmazonS3Builder, settings: Settings<'_>) -> Result<AmazonS3Builder> {
    let customer_key = settings.text_or("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"]);
    if customer_key.as_ref().is_some_and(|key| !BASE64_STANDARD.decode(key).is_ok_and(|key| key.len() == 32)) {
        return Err(invalid("sse_customer_key", "must be 32 bytes in base64"));
    }
    Ok(match (settings.text("kms_key_id"), customer_key) {
        (Some(_), Some(_)) => return Err(invalid("kms_key_id", "cannot be used together with sse_customer_key")),
        // Terraform uses neither key without `encrypt`, and must be able to read what is written.
        _ if !settings.is_on("encrypt") => builder,
        (Some(id), None) => builder.with_sse_kms_encryption(id),
        (None, Some(key)) => builder.with_ssec_encryption(key),
        (None, None) => {
            let key = "aws_server_side_encryption".parse().map_err(|error| Error::caused("encrypting", &error))?;
            builder.with_config(key, "AES256")
        }
    })
}
