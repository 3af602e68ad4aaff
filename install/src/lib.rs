//! Fetches providers and modules, and keeps the lock file.
