//! Tables of positions.
#![no_main]

use qdiff_fuzz::file;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(found) = qdiff_io::read_coordinates(file("positions", bytes), &["a", "1"]) {
        assert!(found.nrows() == 2 && !found.iter().any(|it| it.is_infinite()));
    }
});
