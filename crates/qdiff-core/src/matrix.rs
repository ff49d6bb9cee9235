mod build;

use ndarray::Array2;
use rayon::prelude::*;
use sprs::CsMatViewI;

use crate::{
    Result,
    error::{check_index, check_len},
    memory,
    segments::{offsets_of, split_mut},
};

/// A sparse matrix of cells (rows) by genes (columns).
///
/// Every stored value is finite and not zero, and each row's genes ascend. The constructors
/// establish this: they sort rows, add up repeated entries and drop explicit zeros.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::Matrix;
///
/// let counts = Matrix::from_dense(array![[0.0, 2.0, 1.0], [4.0, 0.0, 0.0]].view())?;
/// assert_eq!((counts.n_cells(), counts.n_genes(), counts.n_nonzero()), (2, 3, 3));
/// assert_eq!(counts.row(0).genes, [1, 2]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "crate::stored::Csr"))]
pub struct Matrix {
    n_genes: usize,
    offsets: Vec<usize>,
    genes: Vec<u32>,
    values: Vec<f32>,
}

/// The non-zero entries of one cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row<'a> {
    /// The genes, ascending.
    pub genes: &'a [u32],
    /// The value of each.
    pub values: &'a [f32],
}

impl<'a> Row<'a> {
    /// The entries as `(gene, value)`.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone + 'a {
        self.genes.iter().zip(self.values).map(|(&gene, &value)| (gene as usize, value))
    }

    /// The number of genes detected.
    pub fn len(self) -> usize {
        self.genes.len()
    }

    /// Whether the cell has no gene at all.
    pub fn is_empty(self) -> bool {
        self.genes.is_empty()
    }

    /// The sum of the values.
    pub fn total(self) -> f64 {
        self.values.iter().map(|&value| f64::from(value)).sum()
    }
}

impl Matrix {
    /// The number of rows.
    pub fn n_cells(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn n_genes(&self) -> usize {
        self.n_genes
    }

    /// The number of stored values.
    pub fn n_nonzero(&self) -> usize {
        self.values.len()
    }

    /// Where each cell's entries start in [`genes`](Self::genes) and [`values`](Self::values),
    /// and where the last ends: SciPy's `indptr`.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The gene of each stored value: SciPy's `indices`.
    pub fn genes(&self) -> &[u32] {
        &self.genes
    }

    /// The stored values, cell after cell: SciPy's `data`.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// One cell.
    ///
    /// # Panics
    /// If there is no such cell, as indexing a slice does.
    pub fn row(&self, cell: usize) -> Row<'_> {
        let entries = self.offsets[cell]..self.offsets[cell + 1];
        Row { genes: &self.genes[entries.clone()], values: &self.values[entries] }
    }

    /// All cells in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.n_cells()).map(|cell| self.row(cell))
    }

    /// All cells, for parallel work.
    pub fn par_rows(&self) -> impl IndexedParallelIterator<Item = Row<'_>> {
        (0..self.n_cells()).into_par_iter().map(|cell| self.row(cell))
    }

    /// Borrows the matrix as a `sprs` view, without a copy.
    pub fn as_sprs(&self) -> CsMatViewI<'_, f32, u32, usize> {
        CsMatViewI::new((self.n_cells(), self.n_genes), &self.offsets, &self.genes, &self.values)
    }

    /// A dense copy.
    ///
    /// # Errors
    /// If it would not fit in memory.
    pub fn to_dense(&self) -> Result<Array2<f32>> {
        let size = self.n_cells() as u64 * self.n_genes as u64;
        memory::ensure(size, 4, "a dense copy of the matrix", "select fewer cells or genes")?;
        Ok(self.as_sprs().to_dense())
    }

    /// Swaps rows and columns, for a source that holds genes in rows.
    #[must_use]
    pub fn transpose(&self) -> Self {
        let offsets = offsets_of(self.cells_per_gene().into_iter().map(|cells| cells as usize));
        let mut next = offsets.clone();
        let mut cells = vec![0; self.n_nonzero()];
        let mut values = vec![0.0; self.n_nonzero()];
        for (cell, row) in self.rows().enumerate() {
            for (gene, value) in row.iter() {
                cells[next[gene]] = cell as u32;
                values[next[gene]] = value;
                next[gene] += 1;
            }
        }
        Self { n_genes: self.n_cells(), offsets, genes: cells, values }
    }

    /// For each gene, the number of cells in which it is not zero.
    pub fn cells_per_gene(&self) -> Vec<u32> {
        let count = |genes: &[u32]| {
            let mut cells = vec![0; self.n_genes];
            for &gene in genes {
                cells[gene as usize] += 1;
            }
            cells
        };
        let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let share = self.n_nonzero().div_ceil(rayon::current_num_threads()).max(1 << 16);
        self.genes.par_chunks(share).map(count).reduce_with(add).unwrap_or_else(|| count(&[]))
    }

    /// A copy that holds the given cells, in the given order.
    ///
    /// # Errors
    /// If a cell is out of range.
    pub fn select_cells(&self, cells: &[u32]) -> Result<Self> {
        check_len("cell", cells.len())?;
        cells.iter().try_for_each(|&cell| check_index("cell", cell as usize, self.n_cells()))?;
        let offsets = offsets_of(cells.iter().map(|&cell| self.row(cell as usize).len()));
        let mut genes = vec![0; offsets[cells.len()]];
        let mut values = vec![0.0; genes.len()];
        (cells, split_mut(&mut genes, &offsets), split_mut(&mut values, &offsets))
            .into_par_iter()
            .for_each(|(&cell, genes, values)| {
                let row = self.row(cell as usize);
                genes.copy_from_slice(row.genes);
                values.copy_from_slice(row.values);
            });
        Ok(Self { n_genes: self.n_genes, offsets, genes, values })
    }

    /// A copy that holds the given genes, in the given order. A gene that is given twice goes to
    /// its last place, and leaves the other empty.
    ///
    /// # Errors
    /// If a gene is out of range.
    pub fn select_genes(&self, genes: &[u32]) -> Result<Self> {
        let mut places = vec![None; self.n_genes];
        for (place, &gene) in genes.iter().enumerate() {
            check_index("gene", gene as usize, self.n_genes)?;
            places[gene as usize] = Some(place as u32);
        }
        let mut selected = self.clone();
        selected.retain_entries(|gene, _| places[gene]);
        Self::from_csr(genes.len(), selected.offsets, selected.genes, selected.values)
    }

    /// Keeps the cells for which `keep` is true, in place.
    pub fn retain_cells(&mut self, keep: impl Fn(usize) -> bool) {
        let (mut offsets, mut kept) = (vec![0], 0);
        for cell in (0..self.n_cells()).filter(|&cell| keep(cell)) {
            let entries = self.offsets[cell]..self.offsets[cell + 1];
            self.genes.copy_within(entries.clone(), kept);
            self.values.copy_within(entries.clone(), kept);
            kept += entries.len();
            offsets.push(kept);
        }
        self.offsets = offsets;
        self.genes.truncate(kept);
        self.values.truncate(kept);
    }

    /// Keeps the genes for which `keep` is true, in place, and renumbers them from 0.
    pub fn retain_genes(&mut self, keep: impl Fn(usize) -> bool) {
        let kept: Vec<bool> = (0..self.n_genes).map(keep).collect();
        let renumbered = offsets_of(kept.iter().map(|&kept| usize::from(kept)));
        if renumbered[self.n_genes] < self.n_genes {
            self.n_genes = renumbered[self.n_genes];
            self.retain_entries(|gene, _| kept[gene].then_some(renumbered[gene] as u32));
        }
    }

    /// Changes each cell's values in place, and drops those that become zero. They must stay finite.
    pub(crate) fn transform_rows(&mut self, transform: impl Fn(&mut [f32]) + Sync) {
        let rows = split_mut(&mut self.values, &self.offsets).into_par_iter();
        let transform_and_check = |values: &mut [f32]| {
            transform(values);
            values.contains(&0.0)
        };
        if rows.map(transform_and_check).reduce(|| false, |a, b| a | b) {
            self.drop_zeros();
        }
    }

    fn drop_zeros(&mut self) {
        self.retain_entries(|gene, value| (value != 0.0).then_some(gene as u32));
    }

    /// Keeps the entries to which `new_gene` gives a gene, without sorting them again.
    fn retain_entries(&mut self, new_gene: impl Fn(usize, f32) -> Option<u32>) {
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.offsets[1..] {
            for entry in start..*end {
                if let Some(gene) = new_gene(self.genes[entry] as usize, self.values[entry]) {
                    self.genes[kept] = gene;
                    self.values[kept] = self.values[entry];
                    kept += 1;
                }
            }
            start = std::mem::replace(end, kept);
        }
        self.genes.truncate(kept);
        self.values.truncate(kept);
    }
}
