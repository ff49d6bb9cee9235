//! Leaving cells and genes out of a dataset.

use crate::{
    Annotations, Column, Dataset, Metadata, Result,
    part::{Part, retain_by_position},
};

/// What became of a cell that has a row in a table of results.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate<'a> {
    /// It is this row of the matrix.
    Kept(usize),
    /// It was [set aside](Dataset::set_aside), for this reason.
    SetAside(&'a str),
}

impl<'a> Fate<'a> {
    /// Why the cell was set aside, if it was.
    pub fn reason(self) -> Option<&'a str> {
        if let Self::SetAside(reason) = self { Some(reason) } else { None }
    }
}

impl Dataset {
    /// Keeps only some cells. Columns, graphs and coordinates then come for those alone.
    ///
    /// An h5ad that is written from the [input](crate::Base::Input) still has every cell, with
    /// missing values where there is no result.
    ///
    /// ```
    /// let mut cells = qdiff_io::read("tests/data/csr.h5ad", &Default::default())?;
    /// cells.retain_cells(|cell| cell >= 4);
    /// assert_eq!(cells.metadata.column("kind")?.len(), 2);
    /// # Ok::<(), qdiff_io::Error>(())
    /// ```
    pub fn retain_cells(&mut self, keep: impl Fn(usize) -> bool) {
        if !(0..self.matrix.n_cells()).all(&keep) {
            self.matrix.retain_cells(&keep);
            Part::retain(&mut self.metadata.cells, &mut self.metadata.cell_names, keep);
        }
    }

    /// As [`retain_cells`](Self::retain_cells) for those without a reason to go. The others stay
    /// in the [listing](Metadata::listing).
    pub fn set_aside<'a>(&mut self, reason: impl Fn(usize) -> Option<&'a str>) {
        let Metadata { cells, set_aside, .. } = &mut self.metadata;
        for cell in 0..self.matrix.n_cells() {
            let row = cells.as_ref().map_or(cell, |part| part.kept[cell]);
            set_aside.extend(reason(cell).map(|reason| (row, reason.into())));
        }
        self.retain_cells(|cell| reason(cell).is_none());
    }

    /// Keeps only some genes, as [`retain_cells`](Self::retain_cells) does cells.
    pub fn retain_genes(&mut self, keep: impl Fn(usize) -> bool) {
        self.matrix.retain_genes(&keep);
        let Metadata { gene_ids, gene_symbols, .. } = &mut self.metadata;
        for labels in gene_ids.iter_mut().chain(gene_symbols) {
            retain_by_position(labels, &keep);
        }
        Part::retain(&mut self.metadata.genes, &mut self.metadata.gene_names, keep);
    }
}

impl Metadata {
    /// The names of the cells that are kept or set aside, in the order of the input.
    pub fn listing(&self) -> Vec<(&str, Fate<'_>)> {
        let Some(part) = &self.cells else {
            return self.cell_names.iter().map(String::as_str).zip((0..).map(Fate::Kept)).collect();
        };
        let fate = |(row, place): (usize, Option<usize>)| {
            let aside = || self.set_aside.get(&row).map(|reason| Fate::SetAside(reason));
            Some((part.names[row].as_str(), place.map(Fate::Kept).or_else(aside)?))
        };
        part.places().into_iter().enumerate().filter_map(fate).collect()
    }

    /// Whether [`retain_cells`](Dataset::retain_cells) left some out, besides any set aside.
    pub fn is_selection(&self) -> bool {
        self.cells.as_ref().is_some_and(|it| it.kept.len() + self.set_aside.len() < it.names.len())
    }

    /// A [column](Self::column) with a value for each cell of the [listing](Self::listing).
    ///
    /// # Errors
    /// As [`column`](Self::column).
    pub fn listed_column(&self, name: &str) -> Result<Column> {
        let column = self.whole_column(name)?;
        let Some(part) = &self.cells else { return Ok(column) };
        let mut rows: Vec<_> = part.kept.iter().chain(self.set_aside.keys()).copied().collect();
        rows.sort_unstable();
        Ok(column.take(rows.into_iter().map(Some)))
    }

    /// Has `write` write what was added to this, then `results`, for all cells and genes read.
    pub(crate) fn with_whole(
        &self,
        results: &Annotations<'_>,
        write: impl FnOnce(&Annotations<'_>) -> Result<()>,
    ) -> Result<()> {
        results.check([self.cell_names.len(), self.gene_names.len()])?;
        let (cells, genes) = (self.cells.as_ref(), self.genes.as_ref());
        let widen = |part: Option<&Part>, arrays: &[(String, ndarray::ArrayView2<'_, f32>)]| {
            let widened = arrays.iter().map(|it| Some(part?.widen_array(it.1, f32::NAN)));
            widened.collect::<Vec<_>>()
        };
        let (obsm, varm) = (widen(cells, &results.obsm), widen(genes, &results.varm));
        let obsp: Vec<_> = results.obsp.iter().map(|it| Some(cells?.widen_graph(it.1))).collect();

        let mut whole = Annotations {
            obs: self.added.obs.clone(),
            var: self.added.var.clone(),
            uns: [&self.added.uns[..], &results.uns].concat(),
            ..Annotations::default()
        };
        for (key, column) in &results.obs {
            whole.obs.retain(|it| it.0 != *key);
            whole.obs(key, cells.map_or_else(|| column.clone(), |it| it.widen_column(column)));
        }
        for (key, column) in &results.var {
            whole.var(key, genes.map_or_else(|| column.clone(), |it| it.widen_column(column)));
        }
        for ((key, array), widened) in results.obsm.iter().zip(&obsm) {
            whole.obsm(key, widened.as_ref().map_or(array.view(), |it| it.view()));
        }
        for ((key, array), widened) in results.varm.iter().zip(&varm) {
            whole.varm(key, widened.as_ref().map_or(array.view(), |it| it.view()));
        }
        for ((key, graph), widened) in results.obsp.iter().zip(&obsp) {
            whole.obsp(key, widened.as_ref().map_or(graph.view(), |it| it.view()));
        }
        write(&whole)
    }
}
