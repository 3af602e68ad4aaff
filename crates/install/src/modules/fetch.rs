//! Fetches a module package by whichever method its address names.

use std::fs;
use std::path::{Path, PathBuf};

use config::ModuleSource;
use glob::Pattern;
use html5gum::{Token, Tokenizer};
use percent_encoding::percent_decode_str;
use url::Url;

use super::address::Address;
use super::checksum::Checksum;
use super::{bucket, git, mercurial, oci};
use crate::archive::{self, Format};
use crate::error::{Context, Error, Result, fail};
use crate::files::{self, Staging};
use crate::network::Network;
use crate::network::http::{self, Document};
use crate::progress::Progress;

const MAX_REDIRECTS: usize = 10;

pub(super) struct Fetcher<'a> {
    pub(super) network: &'a Network<'a>,
    pub(super) progress: Progress<'a>,
}

impl Fetcher<'_> {
    /// Leaves the package, or a link to it, at the staging path.
    pub(super) fn fetch(&self, package: &str, staging: &Staging) -> Result<()> {
        self.follow(package, staging, 0)
    }

    fn follow(&self, package: &str, staging: &Staging, redirects: usize) -> Result<()> {
        let mut address = Address::new(package);
        match address.method() {
            "git" => git::clone(address, &staging.path()),
            "hg" => mercurial::clone(address, &staging.path()),
            "file" => {
                let path = address.location.strip_prefix("file://").unwrap_or(address.location);
                let path = PathBuf::from(&*percent_decode_str(path).decode_utf8_lossy());
                match format(&mut address)? {
                    Some(format) => unpack(&path, format, Checksum::take(&mut address, self.network)?, staging),
                    None => (fs::read_dir(&path)
                        .and_then(|_| sys::disk::link(std::path::absolute(&path)?, staging.path())))
                    .context(|| format!("cannot use {}", path.display())),
                }
            }
            "http" | "https" => {
                let (format, checksum) = (format(&mut address)?, Checksum::take(&mut address, self.network)?);
                let url = Url::parse(&address.url()).context(|| "the address is not a URL".into())?;
                let Some(format) = format else { return self.redirect(url, staging, redirects) };
                self.network.http.download(&url, &staging.download(), self.progress)?;
                unpack(&staging.download(), format, checksum, staging)
            }
            method @ ("s3" | "gcs") => {
                let (format, checksum) = (format(&mut address)?, Checksum::take(&mut address, self.network)?);
                let source =
                    if method == "s3" { bucket::Source::in_s3(address) } else { bucket::Source::in_google(&address) }?;
                let Some(format) = format else { return source.download_all(&staging.path(), self.progress) };
                source.download(&staging.download(), self.progress)?;
                unpack(&staging.download(), format, checksum, staging)
            }
            "oci" => oci::pull(self, address, staging),
            method => fail!(
                "there is no method {method:?} to fetch a module by; use a registry, git, hg, HTTP, s3, gcs, oci or a path"
            ),
        }
    }

    /// An address that is not an archive must say where the module really is.
    fn redirect(&self, mut url: Url, staging: &Staging, redirects: usize) -> Result<()> {
        if redirects == MAX_REDIRECTS {
            fail!("X-Terraform-Get redirects more than the limit of {MAX_REDIRECTS} times");
        }
        url.query_pairs_mut().append_pair("terraform-get", "1");
        let document = self.network.http.get(&url, None)?.successful()?;
        let header = document.header("X-Terraform-Get").map(str::to_owned);
        let Some(location) = header.or_else(|| meta_location(&document.body)) else {
            fail!(
                "the answer has no X-Terraform-Get header or meta tag; if it is an archive, add \"?archive=zip\" or its format"
            )
        };
        let source = RemoteSource::named_by(&document, &location)?;
        if source.subdirectory.is_empty() {
            return self.follow(&source.package, staging, redirects + 1);
        }
        let whole = staging.nested()?;
        self.follow(&source.package, &whole, redirects + 1)?;
        files::copy_tree(
            &whole.path().join(find_subdirectory(&whole.path(), &source.subdirectory)?),
            &staging.path(),
            |_| true,
        )
    }
}

/// A package's address, and the module's folder in it.
#[derive(Clone)]
pub(super) struct RemoteSource {
    pub(super) package: String,
    pub(super) subdirectory: String,
}

impl RemoteSource {
    /// The source that an answer gave, which may be relative to the address that was asked.
    pub(super) fn named_by(document: &Document, location: &str) -> Result<Self> {
        let is_relative = ["/", "./", "../"].iter().any(|prefix| location.starts_with(prefix));
        let location = if is_relative { http::resolve(&document.asked, location)?.into() } else { location.to_owned() };
        match location.parse() {
            Ok(ModuleSource::Remote { package, subdirectory }) => Ok(Self { package, subdirectory }),
            _ => fail!("the server named \"{}\", which is not a remote source", Address::new(&location)),
        }
    }
}

fn format(address: &mut Address) -> Result<Option<Format>> {
    match address.take("archive").as_deref() {
        None => Ok(Format::of_path(address.location.split('#').next().unwrap_or_default())),
        Some("false") => Ok(None),
        Some(name) => Format::named(name).map(Some).ok_or_else(|| {
            let known = Format::EXTENSIONS.map(|(extension, _)| extension).join(", ");
            Error(format!("{name:?} is not an archive format; use one of {known}"))
        }),
    }
}

fn unpack(archive: &Path, format: Format, checksum: Option<Checksum>, staging: &Staging) -> Result<()> {
    checksum.map_or(Ok(()), |checksum| checksum.check(archive))?;
    archive::unpack(archive, format, &staging.path())
}

/// The content of `<meta name="terraform-get" content="...">`.
fn meta_location(page: &[u8]) -> Option<String> {
    Tokenizer::new(page).flatten().find_map(|token| {
        let Token::StartTag(tag) = token else { return None };
        let attribute =
            |name: &str| tag.attributes.get(name.as_bytes()).map(|text| String::from_utf8_lossy(&text.value));
        (tag.name == b"meta" && attribute("name")? == "terraform-get").then(|| attribute("content"))?.map(String::from)
    })
}

/// A folder of a package. A `*` stands for part of a name, and must fit just one: archives often have a top folder.
pub(super) fn find_subdirectory(package: &Path, pattern: &str) -> Result<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
        let part = Pattern::new(part).context(|| format!("{pattern:?} is not a valid pattern"))?;
        for parent in std::mem::take(&mut found) {
            let names = files::names(&package.join(&parent)).context(|| "cannot read the package".into())?;
            let folders = names.into_iter().filter(|name| part.matches(name)).map(|name| parent.join(name));
            found.extend(folders.filter(|folder| package.join(folder).is_dir()));
        }
    }
    match <[_; 1]>::try_from(found) {
        Ok([folder]) => Ok(folder),
        Err(found) if found.is_empty() => fail!("the package has no folder {pattern:?}"),
        Err(_) => fail!("more than one folder of the package fits {pattern:?}"),
    }
}
