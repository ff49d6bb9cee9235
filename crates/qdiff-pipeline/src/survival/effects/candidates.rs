//! Gathering the markers of a screen from scores or from genes.

use ndarray::Array2;
use qdiff_core::memory;
use qdiff_factor::projection::Kind;
use qdiff_io::SheetColumn;
use qdiff_survival::{Biomarker, EffectTest, MemberGene, Trial};
use rayon::prelude::*;

use super::EffectStep;
use crate::{
    Error, Input, Patients, Result,
    model::score_names,
    survival::join::Join,
    words::{first_few, grouped, quoted},
};

/// The marker that stands for the axes of an embedding.
const COMPONENT: &str = "qphate_pc1";

/// There is at least one.
pub(super) struct Candidates {
    pub(super) names: Vec<String>,
    pub(super) markers: Vec<Biomarker>,
    pub(super) are_genes: bool,
}

impl EffectStep {
    /// `kept` are the patients in the models.
    pub(super) fn candidates(
        &self,
        patients: &Patients,
        kept: &[usize],
        samples: Option<&Samples<'_>>,
        notes: &mut Vec<String>,
    ) -> Result<Candidates> {
        let names_columns = self.markers.iter().any(|name| patients.has(name));
        if let Some(samples) = samples.filter(|_| patients.scores.is_none() && !names_columns) {
            return samples.genes(&self.markers);
        }
        let named = self.markers.iter().map(|name| patients.column(name));
        let mut columns = named.collect::<Result<Vec<_>>>()?;
        if let Some(scores) = patients.scores.as_ref().filter(|_| columns.is_empty()) {
            let names = patients.names_in(&scores.sheet)?.heading();
            let others: Vec<_> =
                scores.sheet.columns().filter(|it| it.heading() != names).collect();
            let (numeric, labels): (Vec<_>, Vec<_>) =
                others.into_par_iter().partition(SheetColumn::is_numeric);
            if !labels.is_empty() {
                let headings = quoted(labels.iter().map(SheetColumn::heading));
                notes.push(format!("not numbers, and so no markers: {headings}"));
            }
            columns.extend(numeric.into_iter().map(|column| (column, &scores.rows[..])));
        }
        if columns.is_empty() {
            let advice = "give a table of numbers with --scores, genes with --expression, or \
                          columns with --markers";
            return Err(Error::Data(format!("there are no markers; {advice}")));
        }

        let read = |(column, rows): &(SheetColumn<'_>, &[usize])| {
            let numbers = column.numbers()?;
            Ok(Biomarker::score(kept.iter().map(|&patient| numbers[rows[patient]]))?)
        };
        // Collecting the results first makes the error that of the first bad column.
        let markers: Vec<Result<_>> = columns.par_iter().map(read).collect();
        let mut found = Candidates {
            names: columns.iter().map(|it| it.0.heading().into()).collect(),
            markers: markers.into_iter().collect::<Result<_>>()?,
            are_genes: false,
        };
        notes.extend(found.gaps());
        found.add_component(kept.len(), self.keeps_axes)?;
        Ok(found)
    }
}

impl Candidates {
    /// A line on the markers that only some patients have.
    fn gaps(&self) -> Option<String> {
        let gaps = self.names.iter().zip(&self.markers).filter_map(|(name, marker)| {
            let n = marker.values().iter().filter(|it| it.is_nan()).count();
            (1..marker.values().len()).contains(&n).then(|| format!("{name}: {}", grouped(n)))
        });
        let gaps = first_few(gaps, 8);
        (!gaps.is_empty()).then(|| format!("rows without a marker's value miss its tests ({gaps})"))
    }

    /// Adds the first component of the embedding's axes that were not withheld, if there are any.
    fn add_component(&mut self, n_patients: usize, keeps_axes: bool) -> Result<()> {
        const MOST_AXES: usize = 100;
        let axis_names = score_names(Kind::Linear, MOST_AXES);
        let is_axis = |&at: &usize| {
            axis_names.contains(&self.names[at])
                && self.markers[at].values().iter().any(|it| !it.is_nan())
        };
        let axes: Vec<_> = (0..self.names.len()).filter(is_axis).collect();
        if axes.is_empty() || axes.len() == 1 && keeps_axes {
            return Ok(());
        }
        let coordinate =
            |(patient, axis): (usize, usize)| self.markers[axes[axis]].values()[patient];
        let coordinates = Array2::from_shape_fn((n_patients, axes.len()), coordinate);
        for &at in axes.iter().rev().filter(|_| !keeps_axes) {
            self.names.remove(at);
            self.markers.remove(at);
        }
        self.names.push(COMPONENT.into());
        self.markers.push(Biomarker::embedding(coordinates.view())?);
        Ok(())
    }
}

/// The patients' expression.
pub(super) struct Samples<'a> {
    input: &'a Input,
    /// The row of each patient in the models.
    rows: Vec<Option<usize>>,
}

impl<'a> Samples<'a> {
    pub(super) fn join(
        patients: &Patients,
        kept: &[usize],
        input: &'a Input,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let samples: Vec<_> = input.metadata.cell_names.iter().map(|it| Some(&**it)).collect();
        let join = Join::new(&patients.names()?, &samples, "the expression")?;
        notes.extend(join.notes);
        Ok(Self { input, rows: kept.iter().map(|&patient| join.rows[patient]).collect() })
    }

    /// The genes with these names, or all if none is given.
    fn genes(&self, wanted: &[String]) -> Result<Candidates> {
        let all = &self.input.metadata.gene_names;
        let find = |name: &String| {
            let absent =
                || Error::Data(format!("the marker {name:?} is neither a column nor a gene"));
            all.iter().position(|it| it == name).ok_or_else(absent)
        };
        let genes: Vec<_> = match wanted {
            [] => (0..all.len()).collect(),
            _ => wanted.iter().map(find).collect::<Result<_>>()?,
        };
        let size = (genes.len() as u64).saturating_mul(self.rows.len() as u64);
        memory::ensure(size, 8, "the genes as markers", "name fewer")
            .map_err(qdiff_core::Error::from)?;
        let by_gene = self.input.expression.matrix().transpose();
        let marker = |&gene: &usize| {
            let mut values = vec![0.0; by_gene.n_genes()];
            by_gene.row(gene).iter().for_each(|(sample, value)| values[sample] = value.into());
            Biomarker::score(self.rows.iter().map(|row| row.map_or(f64::NAN, |row| values[row])))
        };
        Ok(Candidates {
            names: genes.iter().map(|&gene| all[gene].clone()).collect(),
            markers: genes.par_iter().map(marker).collect::<Result<_, _>>()?,
            are_genes: true,
        })
    }

    pub(super) fn member_genes(
        &self,
        test: &EffectTest,
        trial: &Trial,
        marker: &Biomarker,
    ) -> Result<Vec<(String, MemberGene)>> {
        // A patient without a sample gets another's, and takes no part for lack of a marker.
        let rows: Vec<_> = self.rows.iter().map(|row| row.unwrap_or(0) as u32).collect();
        let marker = marker.restricted(|patient| self.rows[patient].is_some());
        let genes =
            test.member_genes(trial, &marker, &self.input.expression.select_cells(&rows)?)?;
        let names = &self.input.metadata.gene_names;
        Ok(genes.into_iter().map(|it| (names[it.rank_sum.feature as usize].clone(), it)).collect())
    }
}
