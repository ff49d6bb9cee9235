//! A model as a string of bytes.

use ndarray::Array2;

use super::{Error, Genes, Kind, Model, Parts, model::check_version};

const SIGNATURE: &[u8] = b"qdiff model\n";

impl Model {
    /// The model in a portable form, for [`std::fs::write`] or any other store.
    ///
    /// Numbers are little-endian, and a list or UTF-8 text starts with its length as a `u64`. In
    /// order: `qdiff model\n`; the version (`u32`); the kind (text); the total (`f64`, 0 if unknown);
    /// gene names and ids (lists of text); weights row by row, centres, means, deviations and
    /// detection rates (lists of `f32`); and the 64-bit FNV-1a hash of all that.
    pub fn to_bytes(&self) -> Vec<u8> {
        let parts = self.parts();
        let mut writer = Writer([SIGNATURE, &parts.version.to_le_bytes()].concat());
        writer.text(parts.kind.name());
        writer.0.extend(parts.total.unwrap_or(0.0).to_le_bytes());
        for texts in [&parts.genes.names, parts.genes.ids.as_deref().unwrap_or_default()] {
            writer.length(texts.len());
            for text in texts {
                writer.text(text);
            }
        }
        writer.numbers(parts.weights.iter());
        for numbers in [&parts.centers, &parts.means, &parts.deviations, &parts.detection] {
            writer.numbers(numbers.iter());
        }
        let hash = hash(&writer.0);
        writer.0.extend(hash);
        writer.0
    }

    /// The reverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    /// If the bytes are not a model, are of an unknown version, or were cut short or altered.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let rest = bytes.strip_prefix(SIGNATURE);
        let mut reader = Reader(rest.ok_or_else(|| damaged("it does not start as one does"))?);
        let version = u32::from_le_bytes(reader.array()?);
        check_version(version)?;
        if bytes.split_last_chunk().is_none_or(|(body, stored)| hash(body) != *stored) {
            return Err(damaged("it was cut short or altered"));
        }

        let kind = Kind::from_name(&reader.text()?)?;
        let total = Some(f64::from_le_bytes(reader.array()?)).filter(|&total| total != 0.0);
        let (names, ids) = (reader.list(Reader::text)?, reader.list(Reader::text)?);
        let mut numbers = || reader.list(|reader| reader.array().map(f32::from_le_bytes));
        let weights = numbers()?;
        let shape = (weights.len() / names.len().max(1), names.len());
        Self::from_parts(Parts {
            version,
            kind,
            genes: Genes { names, ids: Some(ids).filter(|ids| !ids.is_empty()) },
            weights: Array2::from_shape_vec(shape, weights)
                .map_err(|_| damaged("its weights do not fill a row per score"))?,
            centers: numbers()?,
            means: numbers()?,
            deviations: numbers()?,
            detection: numbers()?,
            total,
        })
    }
}

fn damaged(problem: &str) -> Error {
    Error::Damaged(problem.into())
}

fn hash(bytes: &[u8]) -> [u8; 8] {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step).to_le_bytes()
}

struct Writer(Vec<u8>);

impl Writer {
    fn length(&mut self, length: usize) {
        self.0.extend((length as u64).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.length(text.len());
        self.0.extend(text.as_bytes());
    }

    fn numbers<'a>(&mut self, numbers: impl ExactSizeIterator<Item = &'a f32>) {
        self.length(numbers.len());
        self.0.extend(numbers.flat_map(|number| number.to_le_bytes()));
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(|| damaged("it ends early"))?;
        self.0 = rest;
        Ok(*first)
    }

    /// Grows as items are read, so that a wrong length cannot claim memory.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        (0..u64::from_le_bytes(self.array()?)).map(|_| item(self)).collect()
    }

    fn text(&mut self) -> Result<String, Error> {
        let bytes = self.list(|reader| reader.array().map(u8::from_le_bytes))?;
        String::from_utf8(bytes).map_err(|_| damaged("a name is not UTF-8"))
    }
}
