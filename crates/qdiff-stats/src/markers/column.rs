//! One gene's non-zero values in ascending order.

const SIGN: u32 = 1 << 31;

/// A value and its cell's group in one integer, which orders as the value does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

impl Entry {
    pub(super) fn new(value: f32, group: u32) -> Self {
        let bits = value.to_bits();
        let key = if bits & SIGN == 0 { bits | SIGN } else { !bits };
        Self(u64::from(key) << 32 | u64::from(group))
    }

    /// A number that orders as the value does.
    pub(super) fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub(super) fn value(self) -> f64 {
        let key = self.key();
        f32::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN }).into()
    }

    pub(super) fn group(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The values of one gene in a pool of cells. Zeros are counted, never stored.
#[derive(Default)]
pub(super) struct Column {
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    buckets: Vec<u32>,
    n_cells: usize,
    n_negative: usize,
}

impl Column {
    /// Replaces the values with those in `pieces`, and zeros for the rest of `n_cells`.
    pub(super) fn fill<'a>(&mut self, n_cells: usize, pieces: impl Iterator<Item = &'a [Entry]>) {
        // Below this, clearing and summing the buckets costs more than it saves.
        const RADIX_FROM: usize = 160;
        self.entries.clear();
        pieces.for_each(|piece| self.entries.extend_from_slice(piece));
        if self.entries.len() < RADIX_FROM {
            self.entries.sort_unstable();
        } else {
            self.radix_sort();
        }
        self.n_cells = n_cells;
        self.n_negative = self.entries.partition_point(|entry| entry.key() < SIGN);
    }

    pub(super) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(super) fn n_cells(&self) -> usize {
        self.n_cells
    }

    pub(super) fn n_negative(&self) -> usize {
        self.n_negative
    }

    pub(super) fn n_zero(&self) -> usize {
        self.n_cells - self.entries.len()
    }

    /// The number of cells that share the lowest value: the zeros, or what scaling made of them.
    pub(super) fn n_lowest(&self) -> usize {
        if self.n_negative == 0 && self.n_zero() > 0 {
            return self.n_zero();
        }
        self.entries.partition_point(|entry| entry.key() == self.entries[0].key())
    }

    /// Sorts by three digits, no wider than the range of the keys calls for.
    fn radix_sort(&mut self) {
        let widen = |(low, high): (u32, u32), key| (low.min(key), high.max(key));
        let (low, high) = self.entries.iter().map(|entry| entry.key()).fold((u32::MAX, 0), widen);
        let bits = (high - low).bit_width().div_ceil(3) as usize;
        let digit = |entry: Entry, place: usize| {
            (entry.key() - low) as usize >> (place * bits) & ((1 << bits) - 1)
        };
        // The three places' buckets alternate, so that their running sums advance together.
        self.buckets.clear();
        self.buckets.resize(3 << bits, 0);
        let (buckets, _) = self.buckets.as_chunks_mut::<3>();
        for &entry in &self.entries {
            for place in 0..3 {
                buckets[digit(entry, place)][place] += 1;
            }
        }
        buckets.iter_mut().fold([0; 3], |starts, sizes| {
            let sizes = std::mem::replace(sizes, starts);
            std::array::from_fn(|place| starts[place] + sizes[place])
        });
        self.spare.resize(self.entries.len(), Entry::default());
        for place in 0..3 {
            let sorted = self.spare.as_mut_slice();
            for &entry in &self.entries {
                let slot = &mut buckets[digit(entry, place)][place];
                sorted[*slot as usize] = entry;
                *slot += 1;
            }
            std::mem::swap(&mut self.entries, &mut self.spare);
        }
    }
}
