//! Configuration files as a tree of modules.
