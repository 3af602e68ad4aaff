//! HCL text, native and JSON, as a tree with spans; formatting and writing.
