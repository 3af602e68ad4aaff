//! Tests of the evaluator that cannot be written as expressions of the corpus.

mod caching;
mod diagnostics;
mod generate;
mod scope;
mod unknowns;
