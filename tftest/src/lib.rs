//! Runs the tests of a module.
