//! Modules in S3 and Google Cloud Storage: one archive, or every object under a prefix.

use std::fs;
use std::path::Path;

use clouds::{aws, google};
use net::{Client, Method, Reply, Request};
use percent_encoding::percent_decode_str;
use url::Url;

use super::address::Address;
use crate::error::{Context, Result, fail};
use crate::network::http;
use crate::progress::{Event, Progress};

/// An object, or a prefix.
pub(super) struct Source {
    store: Store,
    key: String,
    /// Of an object: a version's id in S3, and a generation in Cloud Storage.
    version: Option<String>,
}

enum Store {
    S3(Box<aws::Bucket>),
    Google { storage: Box<google::Storage>, bucket: String },
}

impl Source {
    pub(super) fn in_s3(mut address: Address) -> Result<Self> {
        let url = parse(&address)?;
        let amazon = url.host_str().and_then(amazon_host);
        let path = decoded(url.path());
        let (bucket, key) = match amazon.as_ref().filter(|host| !host.bucket.is_empty()) {
            Some(host) => (&*host.bucket, &*path),
            None => path.split_once('/').unwrap_or((&path, "")),
        };
        let keys = match (address.take("aws_access_key_id"), address.take("aws_access_key_secret")) {
            (Some(id), Some(secret)) => {
                Some(aws::Credentials::new(id, secret, address.take("aws_access_token"), None, "source"))
            }
            (None, None) => None,
            _ => fail!("aws_access_key_id and aws_access_key_secret must be given together"),
        };
        let region = amazon.as_ref().and_then(|host| host.region.clone()).or_else(|| address.take("region"));
        let is_public = amazon.as_ref().is_some_and(|host| !host.is_private);
        let options = aws::Options {
            keys,
            profile: address.take("aws_profile"),
            region: Some(region.unwrap_or_else(|| "us-east-1".into())),
            endpoints: (!is_public).then(|| ("s3", url.origin().ascii_serialization())).into_iter().collect(),
            ..aws::Options::default()
        };
        let service = aws::Service::new("s3", &aws::Session::new(options)?)?;
        let path_style = service.is_custom;
        let store = Store::S3(Box::new(aws::Bucket::new(service, bucket.into(), path_style)));
        Ok(Self { store, key: key.into(), version: address.take("version") })
    }

    pub(super) fn in_google(address: &Address) -> Result<Self> {
        let url = parse(address)?;
        let (path, is_google) =
            (decoded(url.path()), url.host_str().is_some_and(|host| host.ends_with(".googleapis.com")));
        let (["storage", _, bucket, key], true) = (&Vec::from_iter(path.splitn(4, '/'))[..], is_google) else {
            fail!("a gcs:: source must be https://www.googleapis.com/storage/v1/BUCKET/PATH")
        };
        let store = Store::Google {
            storage: Box::new(google::Storage::new(google::Options::default())?),
            bucket: (*bucket).into(),
        };
        Ok(Self { store, key: (*key).into(), version: url.fragment().map(String::from) })
    }

    pub(super) fn download(&self, path: &Path, progress: Progress) -> Result<()> {
        self.store.download(&self.key, self.version.as_deref(), path, progress)
    }

    /// Into a folder that does not exist yet.
    pub(super) fn download_all(&self, into: &Path, progress: Progress) -> Result<()> {
        if self.version.is_some() {
            fail!(
                "only an archive has a version, and this is a prefix; if it is an archive, add \"?archive=zip\" or its format"
            );
        }
        let prefix = self.key.split_terminator('/').flat_map(|part| [part, "/"]).collect::<String>();
        let mut keys = self.store.list(&prefix)?;
        // Consoles make an empty object to stand for a folder.
        keys.retain(|key| !key.ends_with('/'));
        if keys.is_empty() {
            fail!("there is no object under {prefix:?}; if this is an archive, add \"?archive=zip\" or its format");
        }
        for key in keys {
            let parts = key.strip_prefix(&prefix).map(|name| name.split('/'));
            let Some(parts) = parts.filter(|parts| parts.clone().all(|part| part != "..")) else {
                fail!("the object {key:?} lies outside the module's folder")
            };
            let path = parts.fold(into.to_owned(), |path, part| path.join(part));
            fs::create_dir_all(sys::disk::folder_of(&path)).context(|| format!("cannot make a folder for {key:?}"))?;
            self.store.download(&key, None, &path, progress)?;
        }
        Ok(())
    }
}

impl Store {
    fn list(&self, prefix: &str) -> Result<Vec<String>> {
        Ok(match self {
            Self::S3(bucket) => bucket.list(prefix, false)?,
            Self::Google { storage, bucket } => {
                storage.list(bucket, prefix, None)?.into_iter().map(|object| object.name).collect()
            }
        })
    }

    fn download(&self, key: &str, version: Option<&str>, path: &Path, progress: Progress) -> Result<()> {
        match self {
            Self::S3(bucket) => {
                let request = bucket.service.signed(bucket.request(Method::GET, key).query("versionId", version))?;
                let refusal = save(bucket.service.client(), &request, path, progress)?;
                refusal.map(|reply| bucket.success(reply, "reading", key)).transpose()?;
            }
            Self::Google { storage, bucket } => {
                let request =
                    Request::get(storage.object(bucket, key)).query("alt", "media").query("generation", version);
                let refusal = save(&storage.client, &storage.signed(request)?, path, progress)?;
                refusal.map(|reply| reply.success(&format!("reading gs://{bucket}/{key}"))).transpose()?;
            }
        }
        Ok(())
    }
}

/// Gives the reply if it is a refusal.
fn save(client: &Client, request: &Request, path: &Path, progress: Progress) -> Result<Option<Reply>> {
    let outcome = client.stream(request, |reply| match reply.status.is_success() {
        true => http::save(reply, path, progress).map(|_| None),
        false => reply.whole(u64::MAX).map(Some),
    });
    progress(Event::DownloadEnded);
    Ok(outcome?)
}

fn parse(address: &Address) -> Result<Url> {
    match net::web_address(address.location) {
        Some(url) => Ok(url),
        None => fail!("the address of a bucket must start with https:// or http://"),
    }
}

fn decoded(path: &str) -> String {
    percent_decode_str(path.strip_prefix('/').unwrap_or(path)).decode_utf8_lossy().into_owned()
}

/// What one of Amazon's host names for S3 says.
#[derive(Debug, PartialEq)]
struct AmazonHost {
    /// Empty if the path has it.
    bucket: String,
    region: Option<String>,
    /// An endpoint in a private network, which has to be asked as it is named.
    is_private: bool,
}

/// `[BUCKET.]s3[-REGION | .REGION].amazonaws.com`
fn amazon_host(host: &str) -> Option<AmazonHost> {
    let labels = Vec::from_iter(host.strip_suffix(".cn").unwrap_or(host).strip_suffix(".amazonaws.com")?.split('.'));
    let service = labels.iter().rposition(|label| *label == "s3" || label.starts_with("s3-"))?;
    let after = labels[service + 1..].iter().copied().find(|label| *label != "dualstack");
    let is_private = labels.last() == Some(&"vpce");
    Some(AmazonHost {
        bucket: labels[..if is_private { 0 } else { service }].join("."),
        region: after.or(labels[service].strip_prefix("s3-")).map(String::from),
        is_private,
    })
}

#[test]
fn amazon_hosts_take_every_form() {
    for (host, bucket, region, is_private) in [
        ("s3.amazonaws.com", "", None, false),
        ("s3-eu-west-1.amazonaws.com", "", Some("eu-west-1"), false),
        ("s3.cn-north-1.amazonaws.com.cn", "", Some("cn-north-1"), false),
        ("s3-logs.s3.amazonaws.com", "s3-logs", None, false),
        ("a.b.s3.dualstack.us-west-2.amazonaws.com", "a.b", Some("us-west-2"), false),
        ("bucket.vpce-1a.s3.us-east-2.vpce.amazonaws.com", "", Some("us-east-2"), true),
    ] {
        let expected = AmazonHost { bucket: bucket.into(), region: region.map(String::from), is_private };
        assert_eq!(amazon_host(host), Some(expected));
    }
    assert_eq!(amazon_host("s3.amazonaws.com.example.test"), None);
}
