//! The address of a module package, taken apart without changing how any part is spelled.

use std::fmt;

use percent_encoding::percent_decode_str;

/// `[METHOD::]LOCATION[?QUERY]`
pub(super) struct Address<'a> {
    method: Option<&'a str>,
    pub(super) location: &'a str,
    /// Kept as written, because a signed address stops working if it is encoded anew.
    parameters: Vec<&'a str>,
}

impl<'a> Address<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let forced = text.split_once("::").filter(|(method, _)| method.chars().all(|c| c.is_ascii_alphanumeric()));
        let (method, rest) = forced.map_or((None, text), |(method, rest)| (Some(method), rest));
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        Self { method, location, parameters: query.split('&').filter(|parameter| !parameter.is_empty()).collect() }
    }

    pub(super) fn scheme(&self) -> &'a str {
        self.location.split_once("://").map_or("", |(scheme, _)| scheme)
    }

    /// How to fetch it: the prefix if there is one, else the scheme.
    pub(super) fn method(&self) -> &'a str {
        self.method.unwrap_or(self.scheme())
    }

    /// Removes a parameter that is meant for the installer and not for the server. A `+` stays one, as base64 needs.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let is_it = |parameter: &mut &str| parameter.split('=').next() == Some(name);
        let taken: Vec<_> = self.parameters.extract_if(.., is_it).collect();
        let (_, value) = taken.first()?.split_once('=')?;
        (!value.is_empty()).then(|| percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    pub(super) fn url(&self) -> String {
        match &self.parameters[..] {
            [] => self.location.to_owned(),
            parameters => format!("{}?{}", self.location, parameters.join("&")),
        }
    }

    /// The user and the password, or a token in their place. The bare user of an SSH address is no secret.
    pub(super) fn secret(&self) -> Option<&'a str> {
        let authority = self.location.split_once("://")?.1.split('/').next()?;
        authority.rsplit_once('@').map(|(user, _)| user).filter(|user| self.scheme() != "ssh" || user.contains(':'))
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.secret().map_or_else(|| text.to_owned(), |secret| text.replace(&format!("{secret}@"), "redacted@"))
    }
}

/// Shows the address without what could be a credential.
impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method.iter().try_for_each(|method| write!(f, "{method}::"))?;
        f.write_str(&self.redact(self.location))?;
        for (index, parameter) in self.parameters.iter().enumerate() {
            f.write_str(if index == 0 { "?" } else { "&" })?;
            match parameter.split_once('=') {
                // The address of a list of sums may have credentials of its own.
                Some((name @ "checksum", list)) if list.starts_with("file") => write!(f, "{name}=redacted")?,
                Some((
                    "ref" | "rev" | "depth" | "archive" | "checksum" | "region" | "version" | "tag" | "digest",
                    _,
                )) => f.write_str(parameter)?,
                Some((name, _)) => write!(f, "{name}=redacted")?,
                None => f.write_str("redacted")?,
            }
        }
        Ok(())
    }
}

#[test]
fn secrets_are_not_shown() {
    let shown = |text| Address::new(text).to_string();
    assert_eq!(
        shown("git::https://me:pw@host/a@b?ref=v1&sshkey=AA=="),
        "git::https://redacted@host/a@b?ref=v1&sshkey=redacted"
    );
    assert_eq!(shown("git::ssh://git@host/a"), "git::ssh://git@host/a");
    assert_eq!(shown("http://[::1]/a.zip?token"), "http://[::1]/a.zip?redacted");
}
