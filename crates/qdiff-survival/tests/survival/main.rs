//! Tests through the public API.

mod degenerate;
mod effects;
mod peer;
mod properties;
mod support;
