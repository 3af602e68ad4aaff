//! Tests of the parser and the formatter. What Terraform itself says to such input is pinned in the corpus.

mod outline;
mod properties;
mod tables;
