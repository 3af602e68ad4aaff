//! Diagnostics, events, plans and state as text or JSON.
