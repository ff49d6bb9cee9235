//! The coordinate form of the Matrix Market format.

use std::{
    io::{self, BufRead, Read},
    path::Path,
};

use qdiff_core::Monitor;
use rayon::prelude::*;

use crate::{
    Error, Result, allocate,
    read::STAGE,
    sparse::{SparseRows, offsets_of},
    text::{self, parse_digits, parse_number, quote},
};

/// The bytes of text that one task parses.
const BLOCK: u64 = 1 << 18;

/// Reads a matrix of features by cells, or the other way round, as rows of cells.
pub(super) fn read(
    path: &Path,
    n_cells: usize,
    n_features: usize,
    monitor: &Monitor,
) -> Result<SparseRows> {
    let mut text = text::open(path)?;
    let (header, mut line) = Header::read(path, &mut text, n_cells, n_features)?;
    monitor.begin(STAGE, header.len as u64);
    let mut entries = Entries::default();
    allocate::reserve(&mut entries.features, header.len)?;
    allocate::reserve(&mut entries.values, header.len)?;

    let mut blocks = read_blocks(&mut text).map_err(Error::reading(path))?;
    while !blocks.is_empty() {
        // Decompression cannot be shared out, so it runs ahead of the parsing.
        let (next, parsed): (_, Vec<_>) = rayon::join(
            || read_blocks(&mut text),
            || blocks.par_iter().map(|block| header.parse(block)).collect(),
        );
        for (lines, block) in parsed {
            line += lines;
            let block = block.map_err(|problem| Error::line(path, line, problem))?;
            monitor.advance(block.values.len() as u64)?;
            entries.append(&block)?;
        }
        blocks = next.map_err(Error::reading(path))?;
    }
    if entries.values.len() != header.len {
        let (promised, found) = (header.len, entries.values.len());
        let problem = format!("the header promises {promised} entries, but there are {found}");
        return Err(Error::malformed(path, problem));
    }
    entries.into_rows(n_cells)
}

/// The next few blocks of whole lines; none at the end.
fn read_blocks(text: &mut impl BufRead) -> io::Result<Vec<Vec<u8>>> {
    let mut blocks = Vec::new();
    while blocks.len() < 8 * rayon::current_num_threads() {
        let mut block = Vec::with_capacity(BLOCK as usize + 64);
        if text.take(BLOCK).read_to_end(&mut block)? == 0 {
            break;
        }
        text.read_until(b'\n', &mut block)?;
        blocks.push(block);
    }
    Ok(blocks)
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

struct Header {
    /// The stored numbers of rows and columns.
    shape: [u64; 2],
    len: usize,
    cells_are_rows: bool,
}

impl Header {
    /// Also gives the number of the header's last line.
    fn read(
        path: &Path,
        text: &mut impl BufRead,
        n_cells: usize,
        n_features: usize,
    ) -> Result<(Self, u64)> {
        let mut lines = (1..).zip(text.split(b'\n'));
        let mut next_line = || match lines.next() {
            Some((number, line)) => Ok((number, line.map_err(Error::reading(path))?)),
            None => Err(Error::malformed(path, "the file ends before the matrix's size")),
        };
        let banner = next_line()?.1;
        let kind = banner.to_ascii_lowercase();
        let [b"%%matrixmarket", b"matrix", b"coordinate", b"integer" | b"real", b"general"] =
            words(&kind).collect::<Vec<_>>()[..]
        else {
            let expected = "%%MatrixMarket matrix coordinate integer|real general";
            return Err(Error::line(path, 1, format!("{}; expected {expected}", quote(&banner))));
        };
        let (number, line) = loop {
            let (number, line) = next_line()?;
            if words(&line).next().is_some_and(|word| word[0] != b'%') {
                break (number, line);
            }
        };
        let refuse = |problem: String| Err(Error::line(path, number, problem));
        let [Some(rows), Some(columns), Some(len)] =
            words(&line).map(parse_digits).collect::<Vec<_>>()[..]
        else {
            return refuse(format!("{}; expected the rows, columns and entries", quote(&line)));
        };
        let (shape, n_cells, n_features) = ([rows, columns], n_cells as u64, n_features as u64);
        let cells_are_rows = shape != [n_features, n_cells];
        if cells_are_rows && shape != [n_cells, n_features] {
            return refuse(format!(
                "the matrix is {rows} x {columns}, but there are {n_features} features and \
                 {n_cells} barcodes"
            ));
        }
        // Entries may repeat a position, but not by the billion.
        if len > rows.saturating_mul(columns).max(1 << 30) {
            return refuse(format!("a matrix of {rows} x {columns} cannot have {len} entries"));
        }
        Ok((Self { shape, len: len.try_into().unwrap_or(usize::MAX), cells_are_rows }, number))
    }

    /// The entries on some lines, or what is wrong with one, and the number of lines looked at.
    fn parse(&self, block: &[u8]) -> (u64, Result<Entries, String>) {
        let (mut lines, mut entries) = (0, Entries::default());
        for line in block.split_inclusive(|&byte| byte == b'\n') {
            lines += 1;
            match self.parse_entry(line) {
                Some((row, column, value)) if self.cells_are_rows => {
                    entries.push(row, column, value);
                }
                Some((row, column, value)) => entries.push(column, row, value),
                None if line.trim_ascii().is_empty() => {}
                None => {
                    let ([rows, columns], line) = (self.shape, quote(line));
                    let problem = format!(
                        "{line}; expected a row from 1 to {rows}, a column from 1 to {columns} \
                         and a number"
                    );
                    return (lines, Err(problem));
                }
            }
        }
        (lines, Ok(entries))
    }

    fn parse_entry(&self, line: &[u8]) -> Option<(u32, u32, f32)> {
        let mut words = words(line);
        let mut index = |len: u64| {
            let index = parse_digits(words.next()?)?.checked_sub(1)?;
            (index < len).then_some(index as u32)
        };
        let (row, column) = (index(self.shape[0])?, index(self.shape[1])?);
        let value = parse_number(words.next()?)?;
        words.next().is_none().then_some((row, column, value))
    }
}

/// Entries in the order of the file. Cell Ranger sorts them by cell, so cells are kept as runs.
#[derive(Default)]
struct Entries {
    /// A cell, and how many entries in a row belong to it.
    runs: Vec<(u32, u32)>,
    features: Vec<u32>,
    values: Vec<f32>,
}

impl Entries {
    fn push(&mut self, cell: u32, feature: u32, value: f32) {
        match self.runs.last_mut() {
            Some((last, len)) if *last == cell => *len += 1,
            _ => self.runs.push((cell, 1)),
        }
        self.features.push(feature);
        self.values.push(value);
    }

    fn append(&mut self, other: &Self) -> Result<()> {
        allocate::append(&mut self.runs, &other.runs)?;
        allocate::append(&mut self.features, &other.features)?;
        allocate::append(&mut self.values, &other.values)
    }

    fn into_rows(self, n_cells: usize) -> Result<SparseRows> {
        let mut lengths = vec![0; n_cells];
        for &(cell, len) in &self.runs {
            lengths[cell as usize] += len as usize;
        }
        if self.runs.is_sorted_by_key(|&(cell, _)| cell) {
            let offsets = offsets_of(lengths);
            return Ok(SparseRows { offsets, indices: self.features, values: self.values });
        }
        let mut rows = SparseRows::with_lengths(lengths)?;
        let mut next = rows.offsets.clone();
        let cells =
            self.runs.iter().flat_map(|&(cell, len)| std::iter::repeat_n(cell, len as usize));
        for (cell, entry) in cells.zip(self.features.into_iter().zip(self.values)) {
            let slot = &mut next[cell as usize];
            (rows.indices[*slot], rows.values[*slot]) = entry;
            *slot += 1;
        }
        Ok(rows)
    }
}
