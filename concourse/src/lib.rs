//! The Concourse resource.
