//! Credentials that are kept until near their end. What bought them, such as a CI job's token, may end sooner.

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

/// Longer than one request takes with all its tries.
const MARGIN: Duration = Duration::from_secs(180);

pub struct Renewed<T>(Mutex<Option<(T, Option<SystemTime>)>>);

impl<T> Default for Renewed<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Renewed<T> {
    /// `issue` gives new credentials, and their end if they have one. If it fails, the old serve while they last.
    pub fn get<E>(&self, issue: impl FnOnce() -> Result<(T, Option<SystemTime>), E>) -> Result<T, E> {
        let mut last = self.0.lock();
        let lasting = |last: &Option<(T, Option<SystemTime>)>, time| {
            let (credentials, end) = last.as_ref()?;
            end.is_none_or(|end| end > SystemTime::now() + time).then(|| credentials.clone())
        };
        if let Some(credentials) = lasting(&last, MARGIN) {
            return Ok(credentials);
        }
        match issue() {
            Ok(issued) => Ok(last.insert(issued).0.clone()),
            Err(error) => lasting(&last, Duration::ZERO).ok_or(error),
        }
    }

    /// For credentials that a service has refused before their end.
    pub fn forget(&self) {
        self.0.lock().take();
    }
}
