//! The name of a host that offers services, in the one form in which names are compared.

use std::fmt;
use std::str::FromStr;

use crate::error::{Context, Error, Result, fail};

/// Lower case, in Punycode, and with a port only if it is not 443.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hostname(String);

impl FromStr for Hostname {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.contains(['/', '\\', '@', '?', '#', '%']) || text.contains(char::is_whitespace) {
            fail!("{text:?} is not a host name: give only the name, and a port if one is needed");
        }
        let url = url::Url::parse(&format!("https://{text}")).context(|| format!("{text:?} is not a host name"))?;
        Ok(Self::of(&url))
    }
}

impl Hostname {
    pub(crate) fn of(url: &url::Url) -> Self {
        Self(net::host_and_port(url).to_owned())
    }
}

impl fmt::Display for Hostname {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
