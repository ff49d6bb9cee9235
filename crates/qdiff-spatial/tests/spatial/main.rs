//! Tests of the public interface, in one binary so that it is linked once.

mod calibration;
mod degenerate;
mod geometry;
mod power;
mod properties;
mod real_data;
mod support;
