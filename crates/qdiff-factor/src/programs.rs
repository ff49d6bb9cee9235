//! qNMF.
