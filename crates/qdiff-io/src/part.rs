//! Analysing some of a file's cells or genes, and putting the results back among all of them.

use ndarray::{Array2, ArrayView2, Axis};
use sprs::{CsMatI, CsMatViewI};

use crate::Column;

type Graph = CsMatI<f32, u32, usize>;

/// The cells, or the genes, that are left of those that were read.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    /// The names of all that were read.
    pub(crate) names: Vec<String>,
    /// The position among those of each that is left, ascending.
    pub(crate) kept: Vec<usize>,
}

impl Part {
    /// Drops entries of `names`, and notes that in `part`.
    pub(crate) fn retain(
        part: &mut Option<Self>,
        names: &mut Vec<String>,
        keep: impl Fn(usize) -> bool,
    ) {
        if (0..names.len()).all(&keep) {
            return;
        }
        let whole = || Self { names: names.clone(), kept: (0..names.len()).collect() };
        retain_by_position(&mut part.get_or_insert_with(whole).kept, &keep);
        retain_by_position(names, &keep);
    }

    pub(crate) fn narrow_column(&self, column: &Column) -> Column {
        column.take(self.kept.iter().copied().map(Some))
    }

    pub(crate) fn widen_column(&self, column: &Column) -> Column {
        column.take(self.places())
    }

    pub(crate) fn narrow_array<T: Clone>(&self, array: &Array2<T>) -> Array2<T> {
        array.select(Axis(0), &self.kept)
    }

    pub(crate) fn widen_array<T: Clone>(&self, array: ArrayView2<'_, T>, missing: T) -> Array2<T> {
        let mut whole = Array2::from_elem((self.names.len(), array.ncols()), missing);
        for (row, &at) in array.rows().into_iter().zip(&self.kept) {
            whole.row_mut(at).assign(&row);
        }
        whole
    }

    pub(crate) fn narrow_graph(&self, graph: &Graph) -> Graph {
        let kept: Vec<_> = self.kept.iter().copied().map(Some).collect();
        renumber(graph.view(), &kept, &self.places())
    }

    pub(crate) fn widen_graph(&self, graph: CsMatViewI<'_, f32, u32, usize>) -> Graph {
        let kept: Vec<_> = self.kept.iter().copied().map(Some).collect();
        renumber(graph.to_csr().view(), &self.places(), &kept)
    }

    /// For each that was read, its position among those that are left.
    pub(crate) fn places(&self) -> Vec<Option<usize>> {
        let mut places = vec![None; self.names.len()];
        for (place, &at) in self.kept.iter().enumerate() {
            places[at] = Some(place);
        }
        places
    }
}

pub(crate) fn retain_by_position<T>(items: &mut Vec<T>, keep: impl Fn(usize) -> bool) {
    let mut verdicts = (0..).map(keep);
    items.retain(|_| verdicts.next() == Some(true));
}

/// The graph whose nodes are `old_of_new`. `new_of_old` is the inverse, and both ascend.
fn renumber(
    graph: CsMatViewI<'_, f32, u32, usize>,
    old_of_new: &[Option<usize>],
    new_of_old: &[Option<usize>],
) -> Graph {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for old in old_of_new {
        let row = old.and_then(|old| graph.outer_view(old));
        for (column, &value) in row.iter().flat_map(|row| row.iter()) {
            indices.extend(new_of_old[column].map(|new| new as u32));
            values.resize(indices.len(), value);
        }
        offsets.push(values.len());
    }
    CsMatI::new((old_of_new.len(), old_of_new.len()), offsets, indices, values)
}
