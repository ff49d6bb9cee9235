//! Opening text files.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

const BUFFER: usize = 1 << 16;

/// The bytes of a file, decompressed if it is gzip.
pub(crate) fn open_bytes(path: &Path) -> Result<Box<dyn Read + Send>> {
    let mut file = BufReader::with_capacity(BUFFER, File::open(path).map_err(Error::io(path))?);
    let is_gzip = file.fill_buf().map_err(Error::io(path))?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// The text of a file, without a byte-order mark, and turned from UTF-16 to UTF-8.
pub(crate) fn open(path: &Path) -> Result<impl BufRead + Send + use<>> {
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(open_bytes(path)?);
    Ok(BufReader::with_capacity(BUFFER, text))
}

/// A name on a line of a file, without the spaces around it.
pub(crate) fn name<'a>(path: &Path, line: u64, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes.trim_ascii()).map_err(|_| {
        Error::line(path, line, format!("{} is not UTF-8; save the file as UTF-8", quote(bytes)))
    })
}

/// The start of some text, for a message.
pub(crate) fn quote(bytes: &[u8]) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(bytes.trim_ascii());
    let (start, rest) = text.split_at(text.floor_char_boundary(LONGEST));
    format!("{start:?}{}", if rest.is_empty() { "" } else { "..." })
}

/// A number made of digits alone, as nearly all in a file of counts are.
pub(crate) fn parse_digits(bytes: &[u8]) -> Option<u64> {
    const ALWAYS_FITS: usize = 19;
    let digit = |byte: u8| byte.is_ascii_digit().then(|| u64::from(byte - b'0'));
    if !(1..=ALWAYS_FITS).contains(&bytes.len()) {
        return None;
    }
    bytes.iter().try_fold(0, |number, &byte| Some(10 * number + digit(byte)?))
}

/// Any number in the usual notation.
pub(crate) fn parse_number(bytes: &[u8]) -> Option<f32> {
    match parse_digits(bytes) {
        Some(whole) => Some(whole as f32),
        None => str::from_utf8(bytes).ok()?.parse().ok(),
    }
}
