//! Tests of the public interface, in one binary so that it is linked once.

mod calibration;
mod enrichment;
mod fdr;
mod marker_edges;
mod markers;
mod rand_index;
mod real_data;
mod replicates;
mod silhouette;
mod support;
