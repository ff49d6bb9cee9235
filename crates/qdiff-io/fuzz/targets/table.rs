//! Tables of expression, either way round.
#![no_main]

use qdiff_fuzz::{file, read};
use qdiff_io::{Orientation, ReadSettings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read(file("table", bytes), ReadSettings::default());
    read(file("table", bytes), ReadSettings::default().cells_in(Orientation::Columns));
});
