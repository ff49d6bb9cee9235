//! Taking the differences between batches out of coordinates.
//!
//! Batches join a common reference one by one, the largest first. Correcting all at once would let
//! two families of batches, such as two protocols, each agree within itself and stay apart.

use std::{cmp::Reverse, collections::BTreeMap};

use ndarray::{Array2, Axis};

use super::alignment::Alignment;
use crate::{
    Error, Kernel, Method, Monitor, Result,
    error::check_same,
    random::{Generator, sample},
};

/// The most cells of a batch, and of the reference, that an alignment is fitted on.
const FITTED_CELLS: usize = 2048;

impl Kernel {
    /// Gives each cell's batch, so that cells are linked by type and not by batch. Any codes will do.
    ///
    /// Batch by batch, the [coordinates](Self::coordinates) are moved onto those of the larger
    /// batches. Cells are matched with their mutual nearest neighbours there (Haghverdi, Lun, Morgan
    /// and Marioni 2018). Unlike there, matching is repeated, and the mean shift of the matches goes
    /// first to the whole batch, then to broad regions of it, then to small groups of similar cells.
    /// A group that has no match nearer than the reference's centre only follows the cells around
    /// it, so a type that one batch alone has stays apart. What the coordinates miss of a
    /// separation is then compared only among a cell's candidates from one batch. Batches must
    /// share some types: one that shares none is moved onto the most similar cells.
    ///
    /// Time is linear in the cells. With one batch, nothing changes. This affects
    /// [`graph`](Self::graph), [`coordinates`](Self::coordinates) and [`tune`](Self::tune), which
    /// need one code for each cell; the graph's `distances` stay the true ones. It does not go with
    /// [`Method::Paper`] or [`map`](Self::map).
    ///
    /// ```
    /// use qdiff_core::{Expression, Kernel, Normalization};
    /// use qdiff_sim::{CellSimulator, StudySimulator};
    ///
    /// let cells = CellSimulator::new(600, 2000).types(3);
    /// let study = StudySimulator::new(cells, 2).effect(0.3).simulate().unwrap();
    /// let expression = Expression::from_counts(study.cells.counts, Normalization::default())?;
    /// let graph = Kernel::default().batches(&study.donors).graph(&expression)?.affinities;
    ///
    /// let joining = |labels: &[u32]| {
    ///     graph.edges().filter(|&(a, b, _)| labels[a as usize] != labels[b as usize]).count()
    /// };
    /// assert_eq!(joining(&study.cells.types), 0);
    /// assert!(joining(&study.donors) > graph.n_edges() * 2 / 5);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn batches(mut self, batches: &[u32]) -> Self {
        self.batches = Some(batches.into());
        self
    }

    /// Whether [`batches`](Self::batches) were given.
    pub fn has_batches(&self) -> bool {
        self.batches.is_some()
    }

    /// Checks that a graph can be built so, before the work.
    ///
    /// # Errors
    /// If a setting is out of range, or it or the batches do not go with the method.
    pub fn check(&self) -> Result<()> {
        self.settings.check()?;
        if self.has_batches() && self.settings.method == Method::Paper {
            let problem = "the paper's method has no correction for batches; use the denoised one";
            return Err(Error::Unsupported(problem));
        }
        Ok(())
    }

    /// The batches of some among `n_cells` cells, if they are of more than one.
    pub(crate) fn batches_of(&self, n_cells: usize, cells: &[u32]) -> Result<Option<Vec<u32>>> {
        let Some(all) = &self.batches else { return Ok(None) };
        check_same("batch labels", all.len(), n_cells)?;
        let batches: Vec<u32> = cells.iter().map(|&cell| all[cell as usize]).collect();
        Ok(batches.iter().any(|&it| it != batches[0]).then_some(batches))
    }
}

/// Moves every batch but the largest.
pub(super) fn correct(
    coordinates: &mut Array2<f32>,
    batches: &[u32],
    monitor: &Monitor,
    random: &mut Generator,
) -> Result<()> {
    let mut members: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for (cell, &batch) in batches.iter().enumerate() {
        members.entry(batch).or_default().push(cell);
    }
    let mut members: Vec<_> = members.into_values().collect();
    // The first cell breaks ties, so that the batches' names have no say.
    members.sort_by_key(|cells| (Reverse(cells.len()), cells[0]));

    monitor.begin("Aligning batches", batches.len() as u64);
    let mut joined = Vec::with_capacity(batches.len());
    for cells in members {
        if !joined.is_empty() {
            let mut draw = |from: &[usize]| {
                let chosen = sample(from.len(), FITTED_CELLS, random).into_iter();
                coordinates.select(Axis(0), &chosen.map(|at| from[at as usize]).collect::<Vec<_>>())
            };
            let alignment = Alignment::fit(&draw(&cells), &draw(&joined), random);
            let shifts = alignment.shifts(&coordinates.select(Axis(0), &cells));
            for (&cell, shift) in cells.iter().zip(shifts.rows()) {
                coordinates.row_mut(cell).scaled_add(1.0, &shift);
            }
        }
        monitor.advance(cells.len() as u64)?;
        joined.extend(cells);
    }
    Ok(())
}
