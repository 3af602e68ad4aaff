//! Cycle reports and a concurrent walk of a dependency graph.
