//! Telling what went wrong with a request, and whether it may go right next time.

use std::error::Error;

/// Whether an HTTP status reports a fault that is worth another try.
pub fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=599)
}

/// An error and then each of its sources that says something new: libraries keep the useful one at the bottom.
pub fn causes(error: &dyn Error) -> String {
    let sources = std::iter::successors(error.source(), |&error| error.source()).map(ToString::to_string);
    sources.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}
