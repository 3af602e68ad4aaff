//! Provider plugins: the trait, protocols 5 and 6, processes and the schema cache.
