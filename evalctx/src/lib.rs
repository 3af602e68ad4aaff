//! The values and the temporary directory of each module instance.
