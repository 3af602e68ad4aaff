//! Telling what went wrong with a request, and whether it may go right next time.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use rustls::Error::InvalidCertificate;

use crate::tls;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Its text holds no credentials.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub struct Error {
    pub fault: Fault,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Worth another try, after the pause that the server has asked for.
    Passing(Option<Duration>),
    /// The server is up, and has said no.
    Refused,
    Lasting,
}

impl Error {
    pub fn lasting(text: impl Into<String>) -> Self {
        Self { fault: Fault::Lasting, text: text.into() }
    }

    /// Judges the failure of a connection.
    ///
    /// Wrappers such as Terragrunt look for Go's words for a timeout and for a reset before they try again.
    pub fn broken(error: &(dyn StdError + 'static)) -> Self {
        let mut text = causes(error);
        for cause in chain(error) {
            match (cause.downcast_ref::<io::Error>().map(io::Error::kind), cause.downcast_ref()) {
                (_, Some(error)) if let Some(remedy) = tls::remedy(error) => {
                    return Self::lasting(format!("{text}. {remedy}"));
                }
                (_, Some(InvalidCertificate(_))) => return Self::lasting(text),
                (Some(io::ErrorKind::TimedOut), _) => text = "context deadline exceeded".into(),
                (Some(io::ErrorKind::ConnectionReset), _) => text = "connection reset by peer".into(),
                _ => {}
            }
        }
        Self { fault: Fault::Passing(None), text }
    }

    pub(crate) fn during(self, doing: impl std::fmt::Display) -> Self {
        Self { text: format!("{doing}: {self}"), ..self }
    }
}

/// For a failure to read a [`Body`](crate::Body).
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::broken(&error)
    }
}

/// With the errors that an `io::Error` wraps, which it does not give as its source.
fn chain<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    })
}

/// An error and then each of its sources that says something new: libraries keep the useful one at the bottom.
pub fn causes(error: &dyn StdError) -> String {
    let sources = std::iter::successors(error.source(), |&error| error.source()).map(ToString::to_string);
    sources.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}
