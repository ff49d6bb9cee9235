//! The column that a graph is corrected for.

use qdiff_core::AffinityGraph;
use qdiff_io::Metadata;

use crate::{Result, columns::labels, record::Record, words::count};

/// Each cell's batch. Cells without one form a batch of their own.
#[derive(Debug, Clone)]
pub(super) struct Batches {
    column: String,
    pub(super) codes: Vec<u32>,
    /// The code of the cells without a batch, which is the highest.
    missing: u32,
}

impl Batches {
    pub(super) fn read(metadata: &Metadata, column: &str) -> Result<Self> {
        let (codes, names) = labels(metadata, column)?;
        let missing = names.len() as u32;
        let codes = codes.into_iter().map(|code| code.unwrap_or(missing)).collect();
        Ok(Self { column: column.into(), codes, missing })
    }

    /// The hash keeps a stored graph from being reused after the column is edited.
    pub(super) fn record(&self) -> Record {
        let hash = xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&self.codes));
        Record::default().with("column", &*self.column).with("fingerprint", format!("{hash:032x}"))
    }

    /// How well the batches mix in the graph.
    pub(super) fn summary(&self, graph: &AffinityGraph) -> Vec<String> {
        let mut sizes = vec![0usize; self.missing as usize + 1];
        for cell in (0..graph.n_cells()).filter(|&cell| graph.neighbors(cell).len() > 0) {
            sizes[self.codes[cell] as usize] += 1;
        }
        let (column, n_batches) = (&self.column, sizes.iter().filter(|&&size| size > 0).count());
        if n_batches < 2 {
            return vec![format!("{column:?} holds one batch, so there was nothing to correct")];
        }
        let linked = sizes.iter().sum::<usize>() as f64;
        let at_random = 1.0 - sizes.iter().map(|&size| (size as f64 / linked).powi(2)).sum::<f64>();
        let joining =
            graph.edges().filter(|&(a, b, _)| self.codes[a as usize] != self.codes[b as usize]);
        let mut lines = vec![format!(
            "corrected for the {n_batches} batches of {column:?}: {:.0}% of edges join two, and \
             {:.0}% would at random",
            100.0 * joining.count() as f64 / graph.n_edges() as f64,
            100.0 * at_random,
        )];
        let without = sizes[self.missing as usize];
        if without > 0 {
            lines.push(format!("{} without a label count as one batch", count(without, "cell")));
        }
        lines
    }
}
