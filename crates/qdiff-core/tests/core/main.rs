//! The kernel against a naive oracle, on random and on degenerate input.

mod backend;
mod batches;
mod degenerate;
mod denoised;
mod matrix;
mod naive;
mod paper;
mod q;
mod real_data;
mod support;
