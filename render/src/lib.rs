//! A configuration in flat, canonical form.
