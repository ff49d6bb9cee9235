//! Every analysis that applies to a data set, in one go.

mod cell_sections;
mod folder;
mod sections;

use std::path::PathBuf;

use qdiff_core::{Kernel, Monitor, Normalization};
use qdiff_io::{Column, Dataset};

pub use self::folder::Folder;
use crate::{
    ClusterOutcome, ClusterStep, EmbedOutcome, EmbedStep, EnrichOutcome, EnrichStep, GeneSource,
    GraphOutcome, GraphStep, Input, MarkerOutcome, MarkerStep, Outcome, ProgramOutcome,
    ProgramStep, Result, SegmentOutcome, SegmentStep, SpatialGeneOutcome, SpatialGeneStep, Variant,
    cluster::COLUMN, places::Places,
};

/// The markers of each cluster that are kept.
const MARKERS: usize = 100;

/// Builds one graph, then finds clusters, their markers, programs, their gene sets and the
/// embedding. Where cells have coordinates, it also finds domains and spatial genes.
///
/// ```
/// use qdiff_pipeline::{Destination, Folder, Run, Study};
/// # let scratch = tempfile::tempdir()?;
/// # let (cells, results) = (scratch.path().join("cells.h5ad"), scratch.path().join("results"));
/// # Destination::file(&cells)?.save_simulated(qdiff_sim::CellSimulator::new(300, 2000).types(3).simulate()?)?;
///
/// let study = Study::new([cells]);
/// let folder = Folder::create(&results, &study)?;
/// let analysis = Run::default().run(study.read()?)?;
/// assert_eq!(analysis.clusters.names.len(), 3);
///
/// folder.save(&analysis, &analysis.report("Three types")?)?;
/// assert!(results.join("report.html").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Run {
    kernel: Kernel,
    graph: Option<GraphStep>,
    clusters: ClusterStep,
    programs: ProgramStep,
    enrich: Option<EnrichStep>,
    normalization: Option<Normalization>,
    coordinates: Option<PathBuf>,
    sample: Option<String>,
    domains: Option<usize>,
    monitor: Monitor,
}

/// The results of a [`Run`]. A step that did not apply, or that the data did not allow, has none.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// The cells.
    pub input: Input,
    /// Their graph.
    pub graph: GraphOutcome,
    /// Its clusters.
    pub clusters: ClusterOutcome,
    /// The best 100 markers of each cluster.
    pub markers: Option<MarkerOutcome>,
    /// Gene programs.
    pub programs: Option<ProgramOutcome>,
    /// The gene sets in the programs.
    pub enrichment: Option<EnrichOutcome>,
    /// The embedding.
    pub embedding: Option<EmbedOutcome>,
    /// The domains of the tissue.
    pub domains: Option<SegmentOutcome>,
    /// The spatially variable genes.
    pub spatial_genes: Option<SpatialGeneOutcome>,
    /// Each step that the data did not allow, with the reason.
    pub skipped: Vec<String>,
}

impl Default for Run {
    fn default() -> Self {
        Self::new(Kernel::default())
    }
}

impl Run {
    /// Builds the graph and the domains with this kernel, whose seed serves every step.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            graph: None,
            clusters: ClusterStep::default(),
            programs: ProgramStep::default(),
            enrich: None,
            normalization: None,
            coordinates: None,
            sample: None,
            domains: None,
            monitor: Monitor::default(),
        }
    }

    /// Gets the graph by this step instead.
    pub fn graph(self, step: GraphStep) -> Self {
        Self { graph: Some(step), ..self }
    }

    /// Sets the [level](ClusterStep::level) of the clusters.
    pub fn level(self, level: i32) -> Self {
        Self { clusters: self.clusters.level(level), ..self }
    }

    /// Sets the number of programs.
    pub fn rank(self, rank: usize) -> Self {
        Self { programs: self.programs.rank(rank), ..self }
    }

    /// Looks for this step's gene sets in the programs.
    pub fn enrich(self, step: EnrichStep) -> Self {
        Self { enrich: Some(step), ..self }
    }

    /// Sets how counts are scaled. The default is to 10,000, and for domains to the median total.
    pub fn normalization(self, normalization: Normalization) -> Self {
        Self { normalization: Some(normalization), ..self }
    }

    /// Takes the coordinates from this table, joined on the cell name, and not from the input.
    pub fn coordinates(self, table: impl Into<PathBuf>) -> Self {
        Self { coordinates: Some(table.into()), ..self }
    }

    /// Keeps apart the sections that this column of `obs` names.
    pub fn sample(self, column: impl Into<String>) -> Self {
        Self { sample: Some(column.into()), ..self }
    }

    /// Sets the number of domains.
    pub fn domains(self, domains: usize) -> Self {
        Self { domains: Some(domains), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Analyses a data set.
    ///
    /// # Errors
    /// If a setting is out of range or names something that the input lacks, the graph or its
    /// clusters cannot be had, or the monitor cancels. Any other step that fails is
    /// [skipped](Analysis::skipped).
    pub fn run(&self, mut dataset: Dataset) -> Result<Analysis> {
        let (seed, monitor) = (self.kernel.settings().seed, || self.monitor.clone());
        let cluster_step = self.clusters.clone().seed(seed).monitor(monitor());
        cluster_step.check()?;
        self.enrich.iter().try_for_each(|it| it.check(&dataset.metadata))?;
        let mut attempts = Attempts { monitor: &self.monitor, skipped: Vec::new() };
        let (domains, spatial_genes) = self.run_on_tissue(&mut dataset, &mut attempts)?;

        let mut input = Input::new(dataset, self.normalization.unwrap_or_default())?;
        let own_graph = || GraphStep::new(self.kernel.clone().monitor(monitor()));
        let graph = self.graph.clone().unwrap_or_else(own_graph).run(&input)?;
        let clusters = cluster_step.run(&input, &graph)?;
        let (codes, categories) = clusters.without_empty();
        input.metadata.add_column(COLUMN, Column::Categorical { codes, categories })?;

        let markers = MarkerStep::new(COLUMN).top(MARKERS).seed(seed).monitor(monitor());
        let markers = attempts.make("markers", markers.run(&input))?;
        let programs = self.programs.clone().seed(seed).monitor(monitor());
        let programs = attempts.make("programs", programs.run(&input, Variant::Graph(&graph)))?;
        let enrichment = match self.enrich.as_ref().zip(programs.as_ref()) {
            Some((step, it)) => {
                attempts.make("gene sets", step.run(GeneSource::Programs(&it.model)))?
            }
            None => None,
        };
        let embedding = EmbedStep::default().seed(seed).monitor(monitor());
        let embedding = attempts.make("the embedding", embedding.run(&input, &graph))?;
        let skipped = attempts.skipped;
        Ok(Analysis {
            input,
            graph,
            clusters,
            markers,
            programs,
            enrichment,
            embedding,
            domains,
            spatial_genes,
            skipped,
        })
    }

    /// These steps come first, because they need the counts that normalising replaces.
    fn run_on_tissue(
        &self,
        dataset: &mut Dataset,
        attempts: &mut Attempts<'_>,
    ) -> Result<(Option<SegmentOutcome>, Option<SpatialGeneOutcome>)> {
        let is_asked =
            self.coordinates.is_some() || self.sample.is_some() || self.domains.is_some();
        if !is_asked
            && attempts.make("the tissue", dataset.metadata.coordinates())?.flatten().is_none()
        {
            return Ok((None, None));
        }
        let (table, sample) = (self.coordinates.as_deref(), self.sample.as_deref());
        let places = Places::read(&dataset.metadata, table, sample)?;
        dataset.metadata = dataset.metadata.clone().with_coordinates(places.coordinates);

        let genes = SpatialGeneStep::default().seed(self.kernel.settings().seed);
        let genes = self.sample.iter().fold(genes, SpatialGeneStep::sample).draw(Vec::new());
        let genes =
            attempts.make("spatial genes", genes.monitor(self.monitor.clone()).run(dataset))?;

        let domains = SegmentStep::new(self.kernel.clone()).monitor(self.monitor.clone());
        let domains = self.sample.iter().fold(domains, SegmentStep::sample);
        let domains = self.domains.into_iter().fold(domains, SegmentStep::domains);
        let input =
            Input::new(dataset.clone(), self.normalization.unwrap_or(Normalization::MedianTotal))?;
        Ok((attempts.make("domains", domains.run(&input))?, genes))
    }
}

struct Attempts<'a> {
    monitor: &'a Monitor,
    skipped: Vec<String>,
}

impl Attempts<'_> {
    fn make<T>(&mut self, step: &str, result: Result<T, impl ToString>) -> Result<Option<T>> {
        self.monitor.advance(0).map_err(qdiff_core::Error::from)?;
        let note = |cause: String| self.skipped.push(format!("Skipped {step}: {cause}"));
        Ok(result.map_err(|cause| cause.to_string()).map_err(note).ok())
    }
}

impl Analysis {
    /// The summary of each step, and a line for each that was skipped.
    pub fn summaries(&self) -> Vec<Vec<String>> {
        let steps = self.outcomes().into_iter().map(|it| it.1.summary());
        let skipped = self.skipped.iter().map(|line| vec![line.clone()]);
        [self.input.summary()].into_iter().chain(steps).chain(skipped).collect()
    }

    /// Each result, with the name of its table's file if it has one.
    fn outcomes(&self) -> Vec<(Option<&'static str>, &dyn Outcome)> {
        fn any(outcome: Option<&impl Outcome>) -> Option<&dyn Outcome> {
            outcome.map(|it| it as _)
        }
        let [clusters, markers, programs, sets, embedding, domains, genes] =
            folder::STEP_TABLES.map(Some);
        let all = [
            (None, any(Some(&self.graph))),
            (clusters, any(Some(&self.clusters))),
            (markers, any(self.markers.as_ref())),
            (programs, any(self.programs.as_ref())),
            (sets, any(self.enrichment.as_ref())),
            (embedding, any(self.embedding.as_ref())),
            (domains, any(self.domains.as_ref())),
            (genes, any(self.spatial_genes.as_ref())),
        ];
        all.into_iter().filter_map(|(name, outcome)| Some((name, outcome?))).collect()
    }
}
