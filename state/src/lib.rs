//! State, its file format and its journal.
