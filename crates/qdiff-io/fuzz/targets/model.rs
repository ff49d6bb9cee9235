//! Stored models. Each input gets the right signature and hash, or none would pass them.
#![no_main]

use qdiff_factor::projection::Model;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let mut bytes = [b"qdiff model\n\x01\0\0\0", body].concat();
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.extend(bytes.iter().fold(0xcbf2_9ce4_8422_2325, step).to_le_bytes());
    if let Ok(model) = Model::from_bytes(&bytes) {
        assert!(Model::from_bytes(&model.to_bytes()).is_ok());
    }
});
