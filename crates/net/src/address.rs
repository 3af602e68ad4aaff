//! Building addresses, and showing them without credentials.

use percent_encoding::percent_decode_str;
use url::Url;

/// The text as an address, if it starts with `http://` or `https://`.
pub fn web_address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// The address of something under a base, each segment staying one segment whatever it holds.
pub fn under<'a>(base: &Url, segments: impl IntoIterator<Item = &'a str>) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// The address without its user, password and query, which may hold secrets.
pub fn shown(url: &Url) -> String {
    format!("{}://{}{}", url.scheme(), host_and_port(url), url.path())
}

/// The port is left out if it is the scheme's usual one.
pub fn host_and_port(url: &Url) -> &str {
    &url[url::Position::BeforeHost..url::Position::AfterPort]
}

/// The user and the password in an address.
pub(crate) fn login(url: &Url) -> Option<(String, String)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let is_given = !url.username().is_empty() || url.password().is_some();
    is_given.then(|| (decoded(url.username()), decoded(url.password().unwrap_or_default())))
}

#[test]
fn secrets_are_not_shown() {
    let shown = |text: &str| shown(&text.parse().unwrap());
    assert_eq!(shown("https://me:pw@host:443/a?token=t"), "https://host/a");
    assert_eq!(shown("http://[::1]:9000"), "http://[::1]:9000/");
}
