//! Sample sheets, annotations and clinical tables.
#![no_main]

use qdiff_fuzz::file;
use qdiff_io::{Metadata, Sheet, read_sample_sheet};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = file("sheet", bytes);
    let Ok(sheet) = Sheet::read(&path) else { return };
    for column in sheet.columns().filter_map(|column| column.typed().ok()) {
        assert_eq!(column.len(), sheet.n_rows());
    }
    let _ = read_sample_sheet(&path);
    let _ = Metadata::new(vec!["a".into(), "1".into()], Vec::new()).join(&path);
});
