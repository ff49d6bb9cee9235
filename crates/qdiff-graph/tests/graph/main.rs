//! Tests of the public interface, in one binary so that it is linked once.

mod clustering;
mod degenerate;
mod expansion;
mod generate;
mod igraph;
mod kmeans;
mod max_flow;
mod naive;
mod properties;
mod ward;
