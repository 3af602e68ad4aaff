//! Source spans and diagnostics.
