//! Tests of the public interface, in one binary so that it is linked once.

mod rand_index;
