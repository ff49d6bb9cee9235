//! qPHATE, branches and local dimension, against oracles, on random input and on degenerate input.

mod branches;
mod degenerate;
mod naive;
mod oracles;
mod properties;
mod real_data;
mod support;
