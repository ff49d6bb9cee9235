//! Tests of the public interface, in one binary so that it is linked once.

mod clustering;
mod degenerate;
mod generate;
mod igraph;
mod naive;
mod properties;
