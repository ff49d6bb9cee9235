//! The back end against the CPU's. `cargo xtask cuda` runs these on an imitation of the driver,
//! which has several models of card; `cargo test --features driver` runs them on real cards.

#[path = "../../examples/gpu-check/agreement.rs"]
mod agreement;
mod degenerate;
mod graphs;
mod queries;
mod sharing;
mod support;
