//! The kernels' arguments and grids. Each struct mirrors its namesake under `kernels/`.

// Only the kernels read the fields.
#![cfg_attr(not(feature = "driver"), allow(dead_code))]

/// A pointer into a card's memory.
pub(crate) type Address = u64;

/// The threads of a warp, which is also the most entries that a sweep takes from a cell at once.
pub(crate) const LANES: usize = 32;

/// The rows, and the columns, that one block of a sweep takes.
pub(crate) const SIDE: usize = 128;

const SWEEP_THREADS: u32 = 512;
const ITEM_THREADS: u32 = 256;

/// The bytes of one gene in a sweep's tile, and the shared memory that comes before the tile.
const GENE_BYTES: usize = (SIDE + 4) * 4;
const TILE_AT: usize = SWEEP_THREADS as usize * 8 + GENE_BYTES;

/// The kernels that take more shared memory than a card gives unasked.
pub(crate) const SWEEPS: [&str; 2] = ["sweep_products", "sweep_squares"];

/// The genes of the largest tile that fits in so much shared memory.
pub(crate) fn stretch(shared_bytes: usize) -> usize {
    (shared_bytes - TILE_AT) / GENE_BYTES
}

/// A kernel, its grid and its one argument.
pub(crate) struct Launch<Job> {
    pub(crate) kernel: &'static str,
    pub(crate) blocks: (u32, u32),
    pub(crate) threads: u32,
    pub(crate) shared_bytes: u32,
    pub(crate) job: Job,
}

impl<Job> Launch<Job> {
    fn warp_per_item(kernel: &'static str, items: u32, job: Job) -> Self {
        let blocks = (items.div_ceil(ITEM_THREADS / LANES as u32), 1);
        Self { kernel, blocks, threads: ITEM_THREADS, shared_bytes: 0, job }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub(crate) starts: Address,
    pub(crate) genes: Address,
    pub(crate) values: Address,
    pub(crate) scaled: Address,
    pub(crate) bases: Address,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Chosen {
    pub(crate) store: Store,
    pub(crate) cells: Address,
    pub(crate) count: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    pub(crate) a: f64,
    pub(crate) inverse_bandwidth: f64,
}

#[repr(C)]
pub(crate) struct MeasureJob {
    pub(crate) store: Store,
    pub(crate) geometry: Geometry,
    pub(crate) scale: f64,
    pub(crate) count: u32,
}

impl MeasureJob {
    pub(crate) fn launch(self) -> Launch<Self> {
        Launch::warp_per_item("measure_cells", self.count, self)
    }
}

#[repr(C)]
pub(crate) struct PairsJob {
    pub(crate) firsts: Chosen,
    pub(crate) seconds: Chosen,
    pub(crate) geometry: Geometry,
    pub(crate) separations: Address,
}

impl PairsJob {
    pub(crate) fn launch(self) -> Launch<Self> {
        Launch::warp_per_item("separate_pairs", self.firsts.count, self)
    }
}

#[repr(C)]
pub(crate) struct SweepJob {
    pub(crate) rows: Chosen,
    pub(crate) columns: Chosen,
    pub(crate) separations: Address,
    pub(crate) unit: f64,
    pub(crate) n_genes: u32,
    pub(crate) stretch: u32,
    pub(crate) run: u32,
    pub(crate) is_triangle: u32,
}

impl SweepJob {
    pub(crate) fn launch(self, is_gaussian: bool) -> Launch<Self> {
        let blocks = |cells: Chosen| cells.count.div_ceil(SIDE as u32);
        Launch {
            kernel: SWEEPS[usize::from(is_gaussian)],
            blocks: (blocks(self.columns), blocks(self.rows)),
            threads: SWEEP_THREADS,
            shared_bytes: TILE_AT as u32 + self.stretch * GENE_BYTES as u32,
            job: self,
        }
    }
}

#[repr(u32)]
#[derive(Clone, Copy)]
pub(crate) enum Among {
    All,
    Later,
    Earlier,
}

#[repr(C)]
pub(crate) struct SelectJob {
    pub(crate) separations: Address,
    pub(crate) owners: Address,
    pub(crate) candidates: Address,
    pub(crate) offsets: Address,
    pub(crate) scores: Address,
    pub(crate) cells: Address,
    pub(crate) length: u32,
    pub(crate) n_owners: u32,
    pub(crate) n_candidates: u32,
    pub(crate) owner_stride: u32,
    pub(crate) candidate_stride: u32,
    pub(crate) among: Among,
}

impl SelectJob {
    pub(crate) fn launch(self) -> Launch<Self> {
        Launch::warp_per_item("select_nearest", self.n_owners, self)
    }
}
