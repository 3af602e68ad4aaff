//! Addresses of modules, resources and providers.
