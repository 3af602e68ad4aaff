//! Which requests go through a proxy. The choice is Go's, so that one run's providers and backend take the same way.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::Tunnel;

/// The default is to use none.
#[derive(Clone, Debug, Default)]
pub struct Proxies {
    http: Option<Url>,
    https: Option<Url>,
    exceptions: Vec<Exception>,
    takes_loopback: bool,
}

/// One entry of `NO_PROXY`.
#[derive(Clone, Debug)]
struct Exception {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug)]
enum Hosts {
    All,
    Network(IpNet),
    /// Those under a domain, which is given with its leading dot.
    Under(String),
    AtOrUnder(String),
}

impl Proxies {
    pub fn from_environment() -> Self {
        let [http, https, exceptions] = ["http_proxy", "https_proxy", "no_proxy"].map(Self::variable);
        Self::new(&http.unwrap_or_default(), &https.unwrap_or_default(), &exceptions.unwrap_or_default())
    }

    /// A variable that is known in both upper and lower case, such as `http_proxy`.
    pub fn variable(name: &str) -> Option<String> {
        sys::env::first(&[&name.to_uppercase(), name])
    }

    /// Takes what `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` would hold.
    pub fn new(http: &str, https: &str, exceptions: &str) -> Self {
        let exceptions = exceptions.split(',').filter_map(Exception::parse).collect();
        Self { http: address(http), https: address(https), exceptions, takes_loopback: false }
    }

    /// One that is named for a single server, which may be on the proxy's own loopback.
    pub fn always(proxy: &str) -> Self {
        Self { takes_loopback: true, ..Self::new(proxy, proxy, "") }
    }

    pub fn choose(&self, url: &Url) -> Option<&Url> {
        let (name, ip) = match url.host()? {
            Host::Domain(name) => (name, None),
            Host::Ipv4(ip) => ("", Some(ip.into())),
            Host::Ipv6(ip) => ("", Some(ip.to_canonical())),
        };
        let is_local = name == "localhost" || ip.is_some_and(|ip| ip.is_loopback());
        let is_excepted = self.exceptions.iter().any(|entry| entry.covers(name, ip, url.port_or_known_default()));
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http };
        proxy.as_ref().filter(|_| (self.takes_loopback || !is_local) && !is_excepted)
    }
}

/// Whether the proxy is handed the request itself, and not asked for a tunnel.
pub(crate) fn forwards(proxy: &Url, server: &Url) -> bool {
    server.scheme() == "http" && !tunnel(proxy).is_socks
}

pub(crate) fn tunnel(proxy: &Url) -> Tunnel {
    Tunnel { is_socks: matches!(proxy.scheme(), "socks5" | "socks5h"), login: crate::address::login(proxy) }
}

fn address(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(Url::has_host).or_else(|| Url::parse(&format!("http://{text}")).ok())
}

impl Exception {
    fn parse(entry: &str) -> Option<Self> {
        let entry = entry.trim();
        let network =
            |text: &str| text.parse().ok().or_else(|| Some(text.parse::<IpAddr>().ok()?.to_canonical().into()));
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, port)) if network(entry).is_none() => (host.trim_matches(['[', ']']), Some(port.parse().ok()?)),
            _ => (entry, None),
        };
        let domain = |name| Host::parse(name).ok().map(|name| format!(".{name}"));
        let hosts = match (network(host), host.strip_prefix("*.").or(host.strip_prefix('.'))) {
            _ if entry == "*" => Hosts::All,
            (Some(network), _) => Hosts::Network(network),
            (None, Some(parent)) => Hosts::Under(domain(parent)?),
            (None, None) => Hosts::AtOrUnder(domain(host)?),
        };
        Some(Self { hosts, port })
    }

    fn covers(&self, name: &str, ip: Option<IpAddr>, port: Option<u16>) -> bool {
        let has_host = match &self.hosts {
            Hosts::All => true,
            Hosts::Network(network) => ip.is_some_and(|ip| network.contains(&ip)),
            Hosts::Under(domain) => name.ends_with(domain),
            Hosts::AtOrUnder(domain) => name.ends_with(domain) || name == &domain[1..],
        };
        has_host && (self.port.is_none() || self.port == port)
    }
}

#[test]
fn exceptions_take_every_form() {
    let table = [
        ("", "http://localhost:8500 http://127.0.0.2 https://[::1] http://[::ffff:127.0.0.1]", "http://a.test"),
        ("*", "http://a.test https://10.0.0.1", ""),
        ("A.test", "http://a.test https://b.a.test", "http://ba.test"),
        (".a.test, *.b.test", "http://x.a.test http://x.y.b.test", "http://a.test http://b.test"),
        ("a.test:8443,b.test:443", "https://x.a.test:8443 https://b.test", "https://a.test http://b.test"),
        ("10.1.2.3/8,fd00::/8", "http://10.9.9.9 http://[fd00::5]", "http://11.0.0.1 http://ten.test"),
        (
            "10.0.0.1:80,fd00::1,[fd00::2]:81",
            "http://10.0.0.1 http://[fd00::1]:9 http://[fd00::2]:81",
            "http://[fd00::2]",
        ),
        ("bücher.test,,:80,a.test:x", "http://xn--bcher-kva.test", "http://a.test"),
    ];
    for (exceptions, direct, proxied) in table {
        let proxies = Proxies::new("proxy.test:3128", "http://proxy.test:3128", exceptions);
        for (urls, expected) in [(direct, None), (proxied, Some("http://proxy.test:3128/"))] {
            for url in urls.split_whitespace() {
                assert_eq!(proxies.choose(&url.parse().unwrap()).map(Url::as_str), expected, "{url} with {exceptions}");
            }
        }
    }
}
