//! Validates, plans and applies a configuration.
