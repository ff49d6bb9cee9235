//! A 10x folder. Form feeds divide the matrix, the features and the barcodes.
#![no_main]

use qdiff_fuzz::{file, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(3, |&byte| byte == 0x0c);
    let matrix = file("matrix.mtx", parts.next().unwrap_or_default());
    file("features.tsv", parts.next().unwrap_or(b"a\nb\nc\nd\ne\n"));
    file("barcodes.tsv", parts.next().unwrap_or(b"1\n2\n3\n4\n5\n6\n"));
    read(matrix, Default::default());
});
