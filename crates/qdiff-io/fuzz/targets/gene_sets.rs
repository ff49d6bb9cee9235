//! Gene sets and lists of genes.
#![no_main]

use qdiff_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = file("genes", bytes);
    assert!(qdiff_io::read_gene_sets(&path).iter().flatten().all(|set| !set.name.is_empty()));
    let _ = qdiff_io::read_gene_list(&path);
});
