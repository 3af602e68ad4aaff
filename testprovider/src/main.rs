//! A provider for tests that speaks protocols 5 and 6 and fails on demand.

fn main() {}
