//! Building addresses, and showing them without credentials.

use url::Url;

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

#[test]
fn secrets_are_not_shown() {
    let shown = |text: &str| shown(&text.parse().unwrap());
    assert_eq!(shown("https://me:pw@host:443/a?token=t"), "https://host/a");
    assert_eq!(shown("http://[::1]:9000"), "http://[::1]:9000/");
}
