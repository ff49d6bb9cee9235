//! The step that segments a tissue into domains.

mod report;

use std::path::PathBuf;

use qdiff_core::{Kernel, Method, Monitor};
use qdiff_spatial::{Comparison, Grouping, Lds};

pub use self::report::SegmentOutcome;
use crate::{
    Input, Result,
    places::Places,
    record::{Record, key_or, path_of},
};

/// Segments a tissue with [`Lds`], whose setters describe those of the same name here.
///
/// ```
/// use qdiff_core::Normalization;
/// use qdiff_pipeline::{Destination, Input, SegmentStep};
///
/// let folder = tempfile::tempdir()?;
/// let file = folder.path().join("tissue.h5ad");
/// Destination::file(&file)?.save_tissue(qdiff_sim::TissueSimulator::new(600, 200).simulate()?)?;
///
/// let input = Input::read(&file, &Default::default(), Normalization::MedianTotal)?;
/// let outcome = SegmentStep::default().domains(4).run(&input)?;
/// assert_eq!(outcome.found.n_domains(), 4);
/// assert!(outcome.draw()?.svg()?.contains("Domains"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct SegmentStep {
    kernel: Kernel,
    coordinates: Option<PathBuf>,
    sample: Option<String>,
    domains: Option<usize>,
    rexel_size: Option<usize>,
    rexels: Option<usize>,
    comparison: Comparison,
    grouping: Grouping,
    align: bool,
    key: Option<String>,
    monitor: Monitor,
}

impl Default for SegmentStep {
    fn default() -> Self {
        Self::new(Kernel::default())
    }
}

impl SegmentStep {
    /// Takes the method, the back end and the seed from this kernel.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            coordinates: None,
            sample: None,
            domains: None,
            rexel_size: None,
            rexels: None,
            comparison: Comparison::default(),
            grouping: Grouping::default(),
            align: true,
            key: None,
            monitor: Monitor::default(),
        }
    }

    /// Takes the coordinates from this table, joined on the cell name, and not from the input.
    pub fn coordinates(self, table: impl Into<PathBuf>) -> Self {
        Self { coordinates: Some(table.into()), ..self }
    }

    /// Segments together the sections that this column of `obs` names. A cell without one is left
    /// out. The default is a column called `library_id`, `section`, `slide` or `sample`, if any.
    pub fn sample(self, column: impl Into<String>) -> Self {
        Self { sample: Some(column.into()), ..self }
    }

    /// Sets the number of domains, which otherwise is chosen from the data.
    pub fn domains(self, domains: usize) -> Self {
        Self { domains: Some(domains), ..self }
    }

    /// Sets about how many cells a rexel holds.
    pub fn rexel_size(self, cells: usize) -> Self {
        Self { rexel_size: Some(cells), ..self }
    }

    /// Sets the number of rexels of the paper's method.
    pub fn rexels(self, rexels: usize) -> Self {
        Self { rexels: Some(rexels), ..self }
    }

    /// Sets what the paper's method compares rexels by.
    pub fn comparison(self, comparison: Comparison) -> Self {
        Self { comparison, ..self }
    }

    /// Sets how the paper's method groups rexels.
    pub fn grouping(self, grouping: Grouping) -> Self {
        Self { grouping, ..self }
    }

    /// Sets whether to remove a batch effect between sections. The default is to.
    pub fn align(self, align: bool) -> Self {
        Self { align, ..self }
    }

    /// Stores the results in `obs/KEY` and `obs/KEY_confidence`. The default is `qdiff_domain`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Checks the settings, so that a mistake need not wait for the data.
    ///
    /// # Errors
    /// If the key cannot name a result, or as [`Lds::check`].
    pub fn check(&self) -> Result<()> {
        self.column()?;
        Ok(self.lds().check()?)
    }

    /// Gives every cell a domain. Counts are best scaled to their median total.
    ///
    /// # Errors
    /// If there are no coordinates or a column is missing, or as [`check`](Self::check) and
    /// [`Lds::fit`].
    pub fn run(&self, input: &Input) -> Result<SegmentOutcome> {
        let key = self.column()?;
        let places =
            Places::read(&input.metadata, self.coordinates.as_deref(), self.sample.as_deref())?;
        let tissue = places.tissue(&self.monitor)?;
        let found = self.lds().fit(&tissue, &input.expression)?;
        let record = Record::of_step(self.settings(&places))
            .with("input", input.record())
            .with("n_domains", found.n_domains() as i64)
            .with("rexel_size", found.rexel_size as i64)
            .with("silhouette", found.silhouette)
            .with("trials", report::trials(&found));
        Ok(SegmentOutcome {
            found,
            asked: self.domains,
            tissue: places.describe(&tissue),
            places,
            key,
            path: path_of("segment", self.key.as_deref()),
            record,
        })
    }

    fn column(&self) -> Result<String> {
        key_or(self.key.as_deref(), "qdiff_domain")
    }

    fn lds(&self) -> Lds {
        let mut lds = Lds::new(self.kernel.clone()).seed(self.kernel.settings().seed);
        lds = self.domains.into_iter().fold(lds, Lds::domains);
        lds = self.rexel_size.into_iter().fold(lds, Lds::rexel_size);
        lds = self.rexels.into_iter().fold(lds, Lds::rexels);
        lds.comparison(self.comparison)
            .grouping(self.grouping)
            .align(self.align)
            .monitor(self.monitor.clone())
    }

    fn settings(&self, places: &Places) -> Record {
        let count = |count: Option<usize>| count.map(|it| it as i64);
        let settings = Record::of_kernel(&self.kernel.settings())
            .with_some("sample", places.column.as_deref())
            .with_some("domains", count(self.domains))
            .with_some("rexel_size", count(self.rexel_size))
            .with_some("rexels", count(self.rexels));
        let comparison = match self.comparison {
            Comparison::Mmd => "mmd",
            Comparison::MeanComponents => "means",
        };
        let grouping = match self.grouping {
            Grouping::Ward => "ward",
            Grouping::Leiden => "leiden",
        };
        match self.kernel.settings().method {
            Method::Denoised => settings.with("align", self.align),
            Method::Paper => settings.with("compare", comparison).with("grouping", grouping),
        }
    }
}
