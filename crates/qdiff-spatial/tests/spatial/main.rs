//! Tests of the public interface, in one binary so that it is linked once.

mod calibration;
mod degenerate;
mod domains;
mod geometry;
mod mmd;
mod odd_domains;
mod power;
mod properties;
mod real_data;
mod rexels;
mod support;
