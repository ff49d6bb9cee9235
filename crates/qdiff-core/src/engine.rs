use crate::{Cells, Metric, Monitor, Pairwise, Part};

/// Cells that are ready on a back end, with all that a computation on them needs.
pub(crate) struct Engine<'a> {
    pub(crate) cells: Cells<'a>,
    pub(crate) metric: Metric,
    pub(crate) pairwise: Box<dyn Pairwise + 'a>,
    pub(crate) monitor: Monitor,
    /// The results of other machines, which take the place of the longest computation.
    pub(crate) parts: Option<&'a [Part]>,
}

impl Engine<'_> {
    pub(crate) fn n_cells(&self) -> usize {
        self.cells.n_cells()
    }

    /// The most by which a rounded separation of two cells can be off.
    pub(crate) fn rounding(&self, a: u32, b: u32) -> f64 {
        let shares = self.pairwise.rounding();
        shares[a as usize] + shares[b as usize]
    }
}
