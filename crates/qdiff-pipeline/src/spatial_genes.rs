//! The step that finds the genes whose expression depends on the place in a tissue.

mod pictures;
mod report;

use std::path::PathBuf;

use qdiff_core::{Expression, Monitor, Shard, random::DEFAULT_SEED};
use qdiff_io::{Dataset, Scale};
use qdiff_spatial::{PatternSearch, ScGco, Tissue, TissueExpression};

pub use self::{pictures::SpatialPictures, report::SpatialGeneOutcome};
use crate::{
    Result, Shards, StepPart, fingerprint,
    places::Places,
    record::{Record, key_or, path_of},
};

/// The false discovery rate up to which a gene counts as spatial.
const FDR: f64 = 0.05;

/// Finds spatially variable genes with scGCO.
#[derive(Debug, Clone)]
#[must_use]
pub struct SpatialGeneStep {
    coordinates: Option<PathBuf>,
    sample: Option<String>,
    smoothing: Option<f64>,
    permutations: Option<usize>,
    patterns: bool,
    drawn: Option<Vec<String>>,
    seed: u64,
    key: Option<String>,
    monitor: Monitor,
}

impl Default for SpatialGeneStep {
    fn default() -> Self {
        Self {
            coordinates: None,
            sample: None,
            smoothing: None,
            permutations: None,
            patterns: true,
            drawn: None,
            seed: DEFAULT_SEED,
            key: None,
            monitor: Monitor::default(),
        }
    }
}

impl SpatialGeneStep {
    /// Takes the coordinates from this table, joined on the cell name, and not from the input.
    pub fn coordinates(self, table: impl Into<PathBuf>) -> Self {
        Self { coordinates: Some(table.into()), ..self }
    }

    /// Keeps apart the sections that this column of `obs` names. A cell without one is left out.
    /// The default is a column called `library_id`, `section`, `slide` or `sample`, if any.
    pub fn sample(self, column: impl Into<String>) -> Self {
        Self { sample: Some(column.into()), ..self }
    }

    /// Sets the smoothing of the segments, which otherwise is chosen for each gene.
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing: Some(smoothing), ..self }
    }

    /// Sets the permutations of each gene.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations: Some(permutations), ..self }
    }

    /// Sets whether to group the significant genes into patterns. The default is to.
    pub fn patterns(self, patterns: bool) -> Self {
        Self { patterns, ..self }
    }

    /// Keeps what it takes to draw these genes, or the best nine if none is named.
    pub fn draw(self, genes: Vec<String>) -> Self {
        Self { drawn: Some(genes), ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stores the results in `var/KEY_p_value` and so on. The default is `qdiff_spatial`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests every gene of a data set.
    ///
    /// # Errors
    /// If there are no coordinates, too few cells have them, a column or a gene is missing, or
    /// as [`ScGco::fit`].
    pub fn run(&self, dataset: &Dataset) -> Result<SpatialGeneOutcome> {
        self.complete(dataset, None)
    }

    /// Does one share of the work, as [`ScGco::part`] describes.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn part(&self, dataset: &Dataset, shard: Shard) -> Result<StepPart> {
        self.with_data(dataset, |places, _, data| {
            Ok(StepPart { job: self.job(dataset, places), part: self.test().part(data, shard)? })
        })
    }

    /// Gives what [`run`](Self::run) gives, from all [parts](Self::part).
    ///
    /// # Errors
    /// As [`run`](Self::run), or if the parts are of another input or other settings.
    pub fn merge(&self, dataset: &Dataset, shards: &Shards) -> Result<SpatialGeneOutcome> {
        self.complete(dataset, Some(shards))
    }

    fn complete(&self, dataset: &Dataset, shards: Option<&Shards>) -> Result<SpatialGeneOutcome> {
        let (prefix, metadata) = (key_or(self.key.as_deref(), "qdiff_spatial")?, &dataset.metadata);
        self.with_data(dataset, |places, tissue, data| {
            let plan = |names: &Vec<String>| pictures::plan(places, metadata, names);
            let drawn = self.drawn.as_ref().map(plan).transpose()?;
            let job = self.job(dataset, places);
            let found = match shards {
                Some(shards) => self.test().merge(data, shards.of(&job)?)?,
                None => self.test().fit(data)?,
            };
            let search =
                PatternSearch::default().fdr(FDR).seed(self.seed).monitor(self.monitor.clone());
            Ok(SpatialGeneOutcome {
                patterns: self.patterns.then(|| search.fit(data, &found)).transpose()?,
                pictures: drawn.map(|it| it.complete(data, &found, metadata)).transpose()?,
                found,
                gene_names: metadata.gene_names.clone(),
                tissue: report::describe(places, tissue),
                prefix,
                path: path_of("spatial_genes", self.key.as_deref()),
                record: job,
            })
        })
    }

    fn with_data<T>(
        &self,
        Dataset { matrix, scale, metadata }: &Dataset,
        work: impl FnOnce(&Places, &Tissue, &TissueExpression<'_>) -> Result<T>,
    ) -> Result<T> {
        let places = Places::read(metadata, self.coordinates.as_deref(), self.sample.as_deref())?;
        let (tissue, logs) =
            (places.tissue(&self.monitor)?, || Expression::from_log(matrix.clone()));
        match scale {
            Scale::Counts => {
                work(&places, &tissue, &TissueExpression::from_counts(&tissue, matrix)?)
            }
            Scale::Log => work(&places, &tissue, &TissueExpression::from_log(&tissue, &logs())?),
        }
    }

    fn test(&self) -> ScGco {
        let test = ScGco::default().seed(self.seed).monitor(self.monitor.clone());
        let test = self.smoothing.into_iter().fold(test, ScGco::smoothing);
        self.permutations.into_iter().fold(test, ScGco::permutations)
    }

    fn job(&self, dataset: &Dataset, places: &Places) -> Record {
        let settings = Record::default()
            .with_some("sample", places.column.as_deref())
            .with_some("smoothing", self.smoothing)
            .with_some("permutations", self.permutations.map(|it| it as i64))
            .with_seed(self.seed);
        let samples = places.samples.iter().map(|&sample| f64::from(sample));
        let positions: Vec<f64> = places.coordinates.iter().copied().chain(samples).collect();
        let input = Record::default()
            .with("fingerprint", fingerprint::of_matrix(&dataset.matrix))
            .with("scale", if dataset.scale == Scale::Counts { "counts" } else { "log" })
            .with("places", fingerprint::of_numbers(&positions));
        Record::of_step(settings).with("input", input)
    }
}
