//! Stores and locks state.
