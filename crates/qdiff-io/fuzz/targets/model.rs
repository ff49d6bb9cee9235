//! Stored models.
#![no_main]

use qdiff_factor::projection::Model;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = Model::from_bytes(bytes) {
        assert!(Model::from_bytes(&model.to_bytes()).is_ok());
    }
});
