//! Choosing the arithmetic for some cells, and cutting the work to fit a card.
//!
//! Of a card's memory, the cells take up to half, the separations of one launch an eighth, and the
//! names of its cells an eighth. The rest is for the lists of neighbours.

use qdiff_core::{Cells, Error, Metric, Result, Row};
use rayon::prelude::*;

use crate::launch::{self, Geometry, LANES, SIDE};

/// The powers of two by which a product can grow between carries: from 2⁻¹²³ to the top of `f32`,
/// less a margin for rounding.
const HEADROOM_BITS: f64 = 248.0;

/// The most rows or columns in a launch. That is enough blocks to fill the largest cards several
/// times over, and short enough for progress, cancellation and a display's watchdog.
const MAX_BAND: usize = 4096;
const MAX_PAIRS: usize = 1 << 18;

/// Kernels count entries in `u32`, and look a warp's width past the last.
const MAX_ENTRIES: usize = u32::MAX as usize - LANES;

/// The bytes of a cell in a store: for each non-zero, and besides.
const ENTRY_BYTES: usize = 12;
const CELL_BYTES: usize = 12;

/// With less, the launches' own needs would exceed their share.
const MIN_MEMORY: usize = 1 << 14;

/// The part of a card's free memory to plan with. The driver rounds allocations up, and has needs
/// of its own.
pub(crate) fn usable(free_bytes: usize) -> usize {
    free_bytes.saturating_sub(free_bytes / 16 + (64 << 20))
}

/// What the smallest of the cards has to give.
pub(crate) struct Room {
    pub(crate) name: String,
    pub(crate) memory: usize,
    pub(crate) shared_bytes: usize,
}

impl Room {
    fn lacks(&self, job: &'static str, needed: usize, advice: &'static str) -> Error {
        let (device, available) = (self.name.clone(), self.memory);
        Error::DeviceMemory { device, job, needed, available, advice }
    }
}

pub(crate) struct Plan<'a> {
    pub(crate) cells: Cells<'a>,
    pub(crate) geometry: Geometry,
    pub(crate) is_gaussian: bool,
    /// The factor on every value, and that on a sweep's total.
    pub(crate) scale: f64,
    pub(crate) unit: f64,
    /// The genes in a tile, and the most between two carries.
    pub(crate) stretch: usize,
    pub(crate) run: usize,
    pub(crate) rounding: Vec<f64>,
    /// The most non-zeros in one side of a launch, or `None` if the cards hold all cells.
    pub(crate) band_entries: Option<usize>,
    band_cells: usize,
    room: Room,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(cells: &Cells<'a>, metric: Metric, room: Room) -> Result<Self> {
        let scaling = metric.scaling(cells)?;
        let largest = cells.rows().iter().map(|row| row.len()).max().unwrap_or(0);
        let needed = (4 * ENTRY_BYTES * largest).max(MIN_MEMORY);
        if room.memory < needed {
            return Err(room.lacks("comparing two cells", needed, "free some, or use the CPU"));
        }
        let fit = cells.n_nonzero() <= MAX_ENTRIES && store_bytes(cells) <= room.memory / 2;
        let band_entries = (!fit).then_some(MAX_ENTRIES.min(room.memory / 4 / ENTRY_BYTES));
        let band_cells = MAX_BAND.min((room.memory / 8 / size_of::<f64>()).isqrt());
        let band_cells = if band_cells < SIDE { band_cells } else { band_cells / SIDE * SIDE };

        let stretch = launch::stretch(room.shared_bytes);
        let most_factors = scaling.factor_bits().map(|bits| (HEADROOM_BITS / bits) as usize);
        let run = most_factors.unwrap_or(LANES).min(LANES) / 2 * 2;
        let rounding_of = |row: &Row<'_>| {
            // A run ends when it is full, and with each warp's width of entries and each tile.
            let breaks = row.len() / run + row.len() / LANES + cells.n_genes().div_ceil(stretch);
            let runs = row.len().min(breaks);
            if scaling.is_gaussian {
                let squares = row.values.iter().map(|&it| (f64::from(it) * scaling.factor).powi(2));
                scaling.rounding_of_sum(squares.sum(), run.min(row.len()) + runs)
            } else {
                // A carry takes a reciprocal, which counts as two roundings, and a product.
                scaling.rounding_of_product(*row, 3 * runs)
            }
        };

        let inverse_bandwidth = metric.inner_bandwidth().recip();
        Ok(Self {
            cells: cells.clone(),
            geometry: Geometry { a: metric.q() - 1.0, inverse_bandwidth },
            is_gaussian: scaling.is_gaussian,
            scale: scaling.factor,
            unit: scaling.unit,
            stretch,
            run,
            rounding: cells.rows().par_iter().map(rounding_of).collect(),
            band_entries,
            band_cells,
            room,
        })
    }

    pub(crate) fn row(&self, cell: u32) -> Row<'a> {
        self.cells.rows()[cell as usize]
    }

    /// Cuts a list of cells into the rows, or the columns, of launches.
    pub(crate) fn bands<'c>(&self, cells: &'c [u32]) -> Vec<&'c [u32]> {
        self.cut(cells, self.band_cells, |&cell| [cell])
    }

    /// Cuts a list of pairs into launches.
    pub(crate) fn batches<'p>(&self, pairs: &'p [(u32, u32)]) -> Vec<&'p [(u32, u32)]> {
        // A pair takes 32 bytes to name.
        self.cut(pairs, MAX_PAIRS.min(self.band_cells.pow(2) / 8), |&pair| pair.into())
    }

    /// Cuts items into runs of at most `most`, in which the cells of each side fit on the card.
    fn cut<'i, T, const SIDES: usize>(
        &self,
        mut items: &'i [T],
        most: usize,
        cells_of: impl Fn(&T) -> [u32; SIDES],
    ) -> Vec<&'i [T]> {
        let Some(capacity) = self.band_entries else { return items.chunks(most).collect() };
        let mut runs = Vec::new();
        while !items.is_empty() {
            let (mut entries, mut previous) = ([0; SIDES], [None; SIDES]);
            let fits = |item: &&T| {
                for (side, cell) in cells_of(item).into_iter().enumerate() {
                    if previous[side].replace(cell) != Some(cell) {
                        entries[side] += self.row(cell).len();
                    }
                }
                entries.iter().all(|&entries| entries <= capacity)
            };
            let run;
            (run, items) = items.split_at(items.iter().take(most).take_while(fits).count().max(1));
            runs.push(run);
        }
        runs
    }

    /// Checks that a card can hold `count` neighbours and an offset for every cell.
    pub(crate) fn check_lists(&self, count: usize) -> Result<()> {
        let cells = self.band_entries.map_or(store_bytes(&self.cells), |it| 2 * ENTRY_BYTES * it);
        let launch = 2 * size_of::<f64>() * self.band_cells.pow(2);
        let needed = cells + launch + self.cells.n_cells() * (12 * count + 8);
        if needed <= self.room.memory {
            return Ok(());
        }
        Err(self.room.lacks("the search for neighbours", needed, "ask for fewer neighbours"))
    }
}

fn store_bytes(cells: &Cells<'_>) -> usize {
    ENTRY_BYTES * cells.n_nonzero() + CELL_BYTES * (cells.n_cells() + 1)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use qdiff_core::{Expression, Normalization};
    use qdiff_sim::CellSimulator;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn launches_cover_the_work_and_keep_to_their_share(
            memory in MIN_MEMORY..400_000,
            pairs in prop::collection::vec((0..200u32, 0..200u32), 0..900),
        ) {
            let counts = CellSimulator::new(200, 300).genes_per_cell(60.0).simulate()?.counts;
            let expression = Expression::from_counts(counts, Normalization::default())?;
            let room = Room { name: String::new(), memory, shared_bytes: 1 << 16 };
            let plan = Plan::new(&Cells::from(&expression), Metric::new(1.2, 1.0)?, room)?;
            let fits = |mut cells: Vec<u32>| {
                cells.dedup();
                let entries: usize = cells.iter().map(|&cell| plan.row(cell).len()).sum();
                plan.band_entries.is_none() || ENTRY_BYTES * entries <= memory / 4
            };

            let cells: Vec<u32> = pairs.iter().map(|pair| pair.0).collect();
            prop_assert_eq!(&plan.bands(&cells).concat(), &cells);
            for band in plan.bands(&cells) {
                prop_assert!(8 * band.len().pow(2) <= memory / 8 && fits(band.to_vec()));
            }
            prop_assert_eq!(&plan.batches(&pairs).concat(), &pairs);
            for batch in plan.batches(&pairs) {
                let (firsts, seconds) = batch.iter().copied().unzip();
                prop_assert!(32 * batch.len() <= memory / 8 && fits(firsts) && fits(seconds));
            }
        }
    }
}
