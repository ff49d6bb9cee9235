//! The graph, split between machines.

use rayon::prelude::*;

use super::{Kernel, Method, exact};
use crate::{
    CellGraph, Cells, Expression, Neighbors, Part, Result, Shard, cpu::Selection, denoise,
    engine::Engine,
};

/// The side of the squares in which pairs are dealt out.
const TILE: usize = 1024;

impl Kernel {
    /// Does one share of the comparisons that a [`graph`](Self::graph) takes. Each share needs all
    /// cells.
    ///
    /// For [`Method::Paper`], that is a share of all pairs. For [`Method::Denoised`], it is a share
    /// of the cells, each against all landmarks; the 8,192 cells that fit the axes are compared
    /// by every share, so only larger inputs gain.
    ///
    /// ```
    /// use qdiff_core::{Expression, Kernel, Normalization, Shard};
    ///
    /// let counts = qdiff_sim::CellSimulator::new(200, 1000).simulate()?.counts;
    /// let cells = Expression::from_counts(counts, Normalization::default())?;
    /// let kernel = Kernel::paper();
    /// let parts = [kernel.part(&cells, Shard::new(1, 2)?)?, kernel.part(&cells, Shard::new(2, 2)?)?];
    /// assert_eq!(kernel.merge(&cells, &parts)?, kernel.graph(&cells)?);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`graph`](Self::graph).
    pub fn part(&self, expression: &Expression, shard: Shard) -> Result<Part> {
        self.check()?;
        let engine = self.engine(&Cells::from(expression).filled().0, self.metric(expression)?)?;
        let values = match self.settings.method {
            Method::Denoised => denoise::part(self, &engine, shard)?,
            Method::Paper => shortlist(&engine, exact::shortlist_len(self, &engine), shard)?,
        };
        Ok(Part { shard, values })
    }

    /// The graph, from all the [parts](Self::part) that this kernel made of these cells. On the
    /// CPU it equals [`graph`](Self::graph) to the bit, if all machines have one instruction set.
    ///
    /// # Errors
    /// As [`graph`](Self::graph) and [`Part::check_complete`], or if a part does not fit.
    pub fn merge(&self, expression: &Expression, parts: &[Part]) -> Result<CellGraph> {
        Part::check_complete(parts)?;
        self.graph_with(expression, Some(parts))
    }
}

/// Each cell's `count` nearest within a share of the pairs.
fn shortlist(engine: &Engine<'_>, count: usize, shard: Shard) -> Result<Vec<f64>> {
    // As in the unsplit search, the sparser cell of a pair is the row, so both round alike.
    let order = engine.cells.sparsest_first();
    let bands: Vec<_> = order.chunks(TILE).collect();
    let all = (0..bands.len()).flat_map(|row| (row..bands.len()).map(move |column| (row, column)));
    let tiles: Vec<_> = shard.take(all).map(|(row, column)| (bands[row], bands[column])).collect();
    let n_pairs = tiles.iter().map(|(rows, columns)| (rows.len() * columns.len()) as u64).sum();
    engine.monitor.begin("Comparing a share of the pairs of cells", n_pairs);

    let offsets = vec![0.0; order.len()];
    let selection = Selection::new(count.clamp(1, order.len().max(1)), &offsets);
    tiles.into_par_iter().try_for_each(|(rows, columns)| -> Result<()> {
        let block = engine.pairwise.block(rows, columns, &engine.monitor)?;
        for (at, (&cell, row)) in rows.iter().zip(block.rows()).enumerate() {
            let first = if rows[0] == columns[0] { at + 1 } else { 0 };
            for (&other, &separation) in columns.iter().zip(row).skip(first) {
                selection.offer_pair(cell, other, separation);
            }
        }
        Ok(())
    })?;

    let mut values = Vec::new();
    for list in selection.finish() {
        let mut list: Vec<_> = list.map(|(cell, separation)| [cell.into(), separation]).collect();
        list.sort_by(|a, b| a[1].total_cmp(&b[1]).then(a[0].total_cmp(&b[0])));
        list.truncate(count);
        values.push(list.len() as f64);
        values.extend(list.as_flattened());
    }
    Ok(values)
}

/// What [`Pairwise::nearest`](crate::Pairwise::nearest) gives, from the shortlists of all shares.
pub(super) fn nearest(n_cells: usize, count: usize, parts: &[Part]) -> Result<Neighbors> {
    Neighbors::search(n_cells, count, None, |_, _| {
        let mut lists = vec![Vec::new(); n_cells];
        for part in parts {
            part.read(|values| {
                lists.iter_mut().try_for_each(|list| values.list().map(|more| list.push(more)))
            })?;
        }
        let entry = |&[cell, separation]: &[f64; 2]| (cell as u32, separation);
        Ok(lists.into_iter().map(|lists| lists.into_iter().flatten().map(entry)).collect())
    })
}
