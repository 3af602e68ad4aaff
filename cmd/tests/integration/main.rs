//! Tests of the binary that cannot be written as cases of the corpus.

mod kills;
mod layers;
mod lifecycle;
mod render;
mod service;
