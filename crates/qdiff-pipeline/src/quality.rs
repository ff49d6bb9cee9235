//! Quality control: what each cell holds, and which cells and genes are left out.

mod droplets;

use qdiff_io::{Column, Dataset, Metadata, Note, Scale, Value};
use rayon::prelude::*;

use crate::{
    Error, Frame, Result,
    families::{is_mitochondrial, matches_pattern},
    record::{Record, path_of},
    words::{count, first_few, rounded},
};

/// The columns of `obs` that hold each cell's measures, and what each is in words.
pub(crate) const MEASURES: [(&str, &str); 3] = [
    ("qdiff_n_counts", "Counts per cell"),
    ("qdiff_n_genes", "Genes per cell"),
    ("qdiff_mito_share", "Mitochondrial share of counts"),
];

/// The column of `obs` that says whether a cell is kept, or why not.
const VERDICT: &str = "qdiff_qc";
pub(crate) const KEPT: &str = "kept";
const VERDICTS: [&str; 3] = [KEPT, "too few genes", "too mitochondrial"];

/// Which cells and genes to leave out. By default none, but those that an earlier run left out.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Quality {
    min_genes: Option<usize>,
    max_mito: Option<f64>,
    excluded: Option<Vec<String>>,
}

/// What is known of each cell.
pub(crate) struct Verdicts(Vec<Option<&'static str>>);

struct Measures {
    counts: Option<Vec<f64>>,
    genes: Vec<usize>,
    mito: Option<Vec<f64>>,
}

impl Quality {
    /// Sets aside the cells with fewer genes detected. This also accepts a droplet matrix.
    pub fn min_genes(self, genes: usize) -> Self {
        Self { min_genes: Some(genes), ..self }
    }

    /// Sets aside the cells with a greater share, from 0 to 1, of counts in `MT-` genes.
    pub fn max_mito(self, share: f64) -> Self {
        Self { max_mito: Some(share), ..self }
    }

    /// Leaves out the genes with these names or ids, in any letter case. `*` stands for any text.
    pub fn exclude_genes(self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let patterns = patterns.into_iter().map(Into::into).filter(|it: &String| !it.is_empty());
        Self { excluded: Some(patterns.collect()), ..self }
    }

    /// The table `cell,n_counts,n_genes,mito_share,qc` of a [`Study`](crate::Study)'s cells, less
    /// the columns that could not be measured.
    ///
    /// # Errors
    /// If the input can no longer be read.
    pub fn table(input: &Metadata) -> Result<Frame> {
        let cells = input.listing();
        let mut frame = Frame::default().texts("cell", cells.iter().map(|it| it.0));
        for (name, _, values) in measured(input)? {
            frame = frame.doubles(name.trim_start_matches("qdiff_"), values);
        }
        Ok(frame.texts("qc", cells.iter().map(|it| it.1.reason().unwrap_or(KEPT))))
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.max_mito.filter(|share| !(0.0..=1.0).contains(share)) {
            Some(share) => Err(Error::Data(format!(
                "the largest mitochondrial share is {share}; expected 0 to 1, such as 0.1 or 10%"
            ))),
            None => Ok(()),
        }
    }

    /// Adds each cell's measures and verdict to `obs`.
    pub(crate) fn judge(&self, dataset: &mut Dataset) -> Result<Verdicts> {
        let measures = Measures::of(dataset);
        let is_filtering = self.min_genes.is_some() || self.max_mito.is_some();
        let filters = self.with_earlier(&dataset.metadata, &measures)?;
        let codes = if is_filtering {
            Some(filters.codes(dataset, &measures)?)
        } else {
            stored_codes(&dataset.metadata)?
        };
        if filters.min_genes.is_none() && (is_filtering || codes.is_none()) {
            droplets::refuse(&dataset.metadata, &measures.genes)?;
        }

        let metadata = &mut dataset.metadata;
        let genes = Column::Integer(measures.genes.iter().map(|&it| it as i64).collect());
        let columns =
            [measures.counts.map(Column::Float), Some(genes), measures.mito.map(Column::Float)];
        for ((name, _), column) in MEASURES.into_iter().zip(columns) {
            column.into_iter().try_for_each(|column| metadata.add_column(name, column))?;
        }
        let codes = codes.unwrap_or_default();
        if is_filtering {
            let (codes, categories) =
                (codes.iter().copied().map(Some).collect(), VERDICTS.map(String::from).into());
            metadata.add_column(VERDICT, Column::Categorical { codes, categories })?;
            let settings = Record::default()
                .with_some("min_genes", filters.min_genes.map(|it| it as i64))
                .with_some("max_mito", filters.max_mito);
            metadata.notes.push(Note::Remark(filters.words()));
            metadata.add_uns(path_of("qc", None), Record::of_step(settings).into());
        } else if codes.iter().any(|&code| code > 0) {
            let words =
                format!("followed the filter in {VERDICT}; --min-genes 0 --max-mito 1 lift it");
            metadata.notes.push(Note::Remark(words));
        }
        Ok(Verdicts(
            codes.into_iter().map(|code| (code > 0).then(|| VERDICTS[code as usize])).collect(),
        ))
    }

    /// These filters, and those of an earlier run that they do not replace.
    fn with_earlier(&self, metadata: &Metadata, measures: &Measures) -> Result<Self> {
        let (mut filters, stored) = (self.clone(), metadata.uns(&path_of("qc/settings", None))?);
        let earlier = |name| stored.as_ref()?.get(name);
        if let Some(&Value::Integer(genes)) = earlier("min_genes") {
            filters.min_genes.get_or_insert(genes as usize);
        }
        if let Some(&Value::Float(share)) = earlier("max_mito").filter(|_| measures.mito.is_some())
        {
            filters.max_mito.get_or_insert(share);
        }
        Ok(filters)
    }

    fn words(&self) -> String {
        let genes = self.min_genes.map(|it| format!("at least {}", count(it, "gene")));
        let mito =
            self.max_mito.map(|it| format!("a mitochondrial share of at most {}", rounded(it)));
        format!("a cell needs {}", genes.into_iter().chain(mito).collect::<Vec<_>>().join(" and "))
    }

    /// A filter that is not set leaves its earlier verdicts standing.
    fn codes(&self, dataset: &Dataset, measures: &Measures) -> Result<Vec<u32>> {
        if self.max_mito.is_some_and(|it| it < 1.0) && measures.mito.is_none() {
            return Err(Error::Data(match dataset.scale {
                Scale::Counts => {
                    "no gene is named like MT-CO1 (or an input lacks them), so --max-mito cannot be applied".into()
                }
                Scale::Log => "--max-mito needs counts; choose them with --layer".into(),
            }));
        }
        let earlier = stored_codes(&dataset.metadata)?.unwrap_or_default();
        let is_dying = |cell: usize| {
            let exceeds = |most| measures.mito.as_ref().is_some_and(|it| it[cell] > most);
            self.max_mito.map_or(earlier.get(cell) == Some(&2), exceeds)
        };
        let code = |(cell, &genes): (usize, &usize)| {
            let is_thin = self.min_genes.map_or(earlier.get(cell) == Some(&1), |it| genes < it);
            if is_thin { 1 } else { 2 * u32::from(is_dying(cell)) }
        };
        Ok(measures.genes.iter().enumerate().map(code).collect())
    }

    /// Leaves out the excluded genes, or those that an earlier run excluded.
    pub(crate) fn exclude(&self, dataset: &mut Dataset) -> Result<()> {
        let (path, metadata) = (path_of("excluded_genes", None), &mut dataset.metadata);
        let patterns = match (&self.excluded, metadata.uns(&path)?) {
            (Some(given), _) => given.clone(),
            (None, Some(Value::Texts(stored))) => stored,
            (None, _) => return Ok(()),
        };
        let genes = metadata.genes();
        let fits = |pattern: &String, gene: usize| {
            let ids = genes.ids.iter().map(|ids| &ids[gene]);
            ids.chain([&genes.names[gene]]).any(|name| matches_pattern(pattern, name))
        };
        let mut is_excluded = vec![false; genes.names.len()];
        let mut unmatched = Vec::new();
        for pattern in &patterns {
            let found: Vec<_> =
                (0..genes.names.len()).filter(|&gene| fits(pattern, gene)).collect();
            unmatched.extend(found.is_empty().then(|| pattern.clone()));
            for gene in found {
                is_excluded[gene] = true;
            }
        }
        if !patterns.is_empty() {
            let n_excluded = is_excluded.iter().filter(|&&it| it).count();
            let like = first_few(patterns.iter().cloned(), 6);
            let mut words = vec![format!("excluded {} ({like})", count(n_excluded, "gene"))];
            words.extend(
                (!unmatched.is_empty())
                    .then(|| format!("none is {}", first_few(unmatched.into_iter(), 6))),
            );
            metadata.notes.push(Note::Remark(words.join("; ")));
        }
        metadata.add_uns(path, patterns.into());
        dataset.retain_genes(|gene| !is_excluded[gene]);
        Ok(())
    }
}

impl Verdicts {
    /// Sets aside the cells that failed. `rows` are the positions that the cells had when judged.
    pub(crate) fn apply(&self, dataset: &mut Dataset, rows: &[usize]) -> Result<()> {
        let reason = |cell: usize| self.0.get(rows[cell]).copied().flatten();
        let mut n_failed = 0;
        for verdict in &VERDICTS[1..] {
            let n = (0..rows.len()).filter(|&cell| reason(cell) == Some(verdict)).count();
            let words = format!("set aside {}: {verdict}", count(n, "cell"));
            dataset.metadata.notes.extend((n > 0).then_some(Note::Remark(words)));
            n_failed += n;
        }
        if n_failed > 0 && n_failed == rows.len() {
            return Err(Error::Data("no cell passes --min-genes and --max-mito".into()));
        }
        dataset.set_aside(reason);
        Ok(())
    }
}

impl Measures {
    fn of(dataset: &Dataset) -> Self {
        let is_mito: Vec<bool> =
            dataset.metadata.genes().names.iter().map(|it| is_mitochondrial(it)).collect();
        let mito_genes: Vec<u32> =
            (0..).zip(&is_mito).filter_map(|(gene, &is)| is.then_some(gene)).collect();
        let rows = || dataset.matrix.par_rows();
        let counts: Option<Vec<f64>> =
            (dataset.scale == Scale::Counts).then(|| rows().map(qdiff_core::Row::total).collect());
        let share = |(row, &total): (qdiff_core::Row<'_>, &f64)| {
            let found = mito_genes.iter().filter_map(|gene| row.genes.binary_search(gene).ok());
            found.map(|at| f64::from(row.values[at]) / total).fold(0.0, |sum, it| sum + it)
        };
        let mito = counts
            .as_ref()
            .filter(|_| !mito_genes.is_empty())
            .map(|it| rows().zip(it).map(share).collect());
        Self { genes: rows().map(qdiff_core::Row::len).collect(), counts, mito }
    }
}

/// The measures that `input` has: the column, its meaning, and its values before filtering.
pub(crate) fn measured(input: &Metadata) -> Result<Vec<(&'static str, &'static str, Vec<f64>)>> {
    let known = input.column_names()?;
    let present = MEASURES.into_iter().filter(|it| known.iter().any(|name| name == it.0));
    present
        .map(|(name, meaning)| {
            Ok((name, meaning, input.listed_column(name)?.to_numbers().unwrap_or_default()))
        })
        .collect()
}

fn stored_codes(metadata: &Metadata) -> Result<Option<Vec<u32>>> {
    if !metadata.column_names()?.iter().any(|it| it == VERDICT) {
        return Ok(None);
    }
    let (codes, labels) = metadata.column(VERDICT)?.to_categorical();
    let ours = |code: u32| VERDICTS.iter().position(|it| *it == labels[code as usize]);
    Ok(Some(codes.into_iter().map(|code| code.and_then(ours).unwrap_or(0) as u32).collect()))
}
