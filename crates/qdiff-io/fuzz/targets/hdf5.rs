//! h5ad and 10x files, and all that is fetched from them later.
#![no_main]

use qdiff_fuzz::{file, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(dataset) = read(file("hdf5", bytes), Default::default()) else { return };
    let input = dataset.metadata;
    input.column_names().iter().flatten().for_each(|name| drop(input.column(name)));
    input.graph_keys().iter().flatten().for_each(|key| drop(input.graph(key)));
    input.embedding_keys().iter().flatten().for_each(|key| drop(input.embedding(key)));
    let _ = (input.uns(""), input.coordinates());
});
