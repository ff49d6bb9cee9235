//! The step that gives every later one its graph.

mod batches;
mod stored;

use qdiff_core::{AffinityGraph, CellGraph, Grid, Kernel, KernelSettings, Trial};
use qdiff_io::{Annotations, Field, Metadata};

use self::{batches::Batches, stored::Keys};
use crate::{
    Error, Input, Outcome, Result, Table, fingerprint,
    record::{PREFIX, Record, key_or, method_name},
    words::count,
};

/// Builds the graph of cells, or takes one that the input holds.
///
/// A graph that an earlier run stored is reused if its settings, the input's values and any batches
/// are the same, and it has not been edited since.
#[derive(Debug, Clone)]
#[must_use]
pub struct GraphStep {
    kernel: Kernel,
    grid: Option<Grid>,
    batch: Option<String>,
    key: Option<String>,
    foreign: Option<String>,
    for_scanpy: bool,
}

/// The graph, and where it came from.
#[derive(Debug, Clone)]
pub struct GraphOutcome {
    /// Where it came from.
    pub source: GraphSource,
    keys: Keys,
    /// What was asked for, on which values.
    request: Record,
    settings: KernelSettings,
    trials: Vec<Trial>,
    batches: Option<Batches>,
}

/// Where a graph came from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum GraphSource {
    /// It was built now.
    Built(Box<CellGraph>),
    /// An earlier run had stored the same graph in the input.
    Reused(AffinityGraph),
    /// It is the input's `obsp` entry of this name, made symmetric.
    Foreign(String, AffinityGraph),
}

impl Default for GraphStep {
    fn default() -> Self {
        Self::new(Kernel::default())
    }
}

impl GraphStep {
    /// Builds the graph with this kernel.
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, grid: None, batch: None, key: None, foreign: None, for_scanpy: true }
    }

    /// First chooses `q` and the inner bandwidth among these, with [`Kernel::tune`].
    pub fn tune(self, grid: Grid) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// Corrects for the batches in this column of `obs`, as [`Kernel::batches`] describes. Cells
    /// without a label count as one more batch.
    pub fn batch(self, column: impl Into<String>) -> Self {
        Self { batch: Some(column.into()), ..self }
    }

    /// Stores the graph under this name, scanpy's `neighbors_key`. The default is `qdiff`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Builds nothing, and takes the input's `obsp/KEY` or `obsp/KEY_connectivities`.
    pub fn foreign(self, key: impl Into<String>) -> Self {
        Self { foreign: Some(key.into()), ..self }
    }

    /// Sets whether to compute the coordinates that scanpy wants beside a graph, where the method
    /// has none of its own. The default is to; a table has no use for them.
    pub fn for_scanpy(self, for_scanpy: bool) -> Self {
        Self { for_scanpy, ..self }
    }

    /// Gives the graph of an input.
    ///
    /// # Errors
    /// As [`Kernel::graph`]; or if the key is not a plain name, the column of batches is missing
    /// or holds measurements, the kernel has batches of its own, or a foreign graph is missing, has
    /// a negative weight or was to be corrected for batches.
    pub fn run(&self, input: &Input) -> Result<GraphOutcome> {
        let keys = Keys::new(key_or(self.key.as_deref(), PREFIX)?);
        let mut settings = self.kernel.settings();
        let tried = self
            .grid
            .as_ref()
            .map(|it| format!("q in {:?}, inner bandwidth in {:?}", it.q, it.inner_bandwidth));
        let batches = self.batches(input)?;
        let asked = Record::of_kernel(&settings)
            .with_some("tuned_over", tried)
            .with_some("batch", batches.as_ref().map(Batches::record));
        let request = Record::of_step(asked).with("input", input.record());

        let mut trials = Vec::new();
        let source = if let Some(key) = &self.foreign {
            GraphSource::Foreign(key.clone(), stored::foreign(&input.metadata, key)?)
        } else if let Some(graph) = keys.reusable(&input.metadata, &request) {
            GraphSource::Reused(graph)
        } else {
            let codes = batches.iter().map(|it| &*it.codes);
            let mut kernel = codes.fold(self.kernel.clone(), Kernel::batches);
            kernel.check()?;
            if let Some(grid) = &self.grid {
                let tuning = kernel.tune(&input.expression, grid)?;
                (settings, kernel, trials) =
                    (tuning.kernel.settings(), tuning.kernel, tuning.trials);
            }
            let mut graph = kernel.graph(&input.expression)?;
            if self.for_scanpy && graph.coordinates.is_none() {
                graph.coordinates = Some(kernel.coordinates(&input.expression)?);
            }
            GraphSource::Built(Box::new(graph))
        };
        Ok(GraphOutcome { source, keys, request, settings, trials, batches })
    }

    fn batches(&self, input: &Input) -> Result<Option<Batches>> {
        if self.batch.is_some() && self.foreign.is_some() {
            return Err(Error::Data(
                "a graph from the input cannot be corrected for batches".into(),
            ));
        }
        if self.kernel.has_batches() {
            let problem =
                "the step must record its batches: name their column, and give the kernel none";
            return Err(Error::Data(problem.into()));
        }
        self.batch.as_ref().map(|column| Batches::read(&input.metadata, column)).transpose()
    }
}

impl GraphOutcome {
    /// The graph.
    pub fn affinities(&self) -> &AffinityGraph {
        match &self.source {
            GraphSource::Built(graph) => &graph.affinities,
            GraphSource::Reused(graph) | GraphSource::Foreign(_, graph) => graph,
        }
    }

    /// What a later step records about the graph that it used.
    pub(crate) fn record(&self) -> Record {
        let key = match &self.source {
            GraphSource::Foreign(key, _) => key,
            _ => &self.keys.connectivities,
        };
        Record::default()
            .with("key", &**key)
            .with("fingerprint", fingerprint::of_graph(self.affinities()))
    }

    pub(crate) fn settings(&self) -> &KernelSettings {
        &self.settings
    }

    fn details(&self, graph: &CellGraph) -> Vec<String> {
        let (q, bandwidth, k) =
            (graph.metric.q(), graph.metric.inner_bandwidth(), graph.n_neighbors);
        let method = method_name(self.settings.method);
        let mut lines = vec![format!(
            "{method} method, q = {q}, inner bandwidth {bandwidth:.4}, {}",
            count(k, "neighbour")
        )];
        if let (Some(best), Some(worst)) = (self.trials.first(), self.trials.last()) {
            lines.push(format!(
                "the best of {}: halves of the genes agree on {:.1}% of neighbours (the worst: {:.1}%)",
                count(self.trials.len(), "setting"), 100.0 * best.agreement, 100.0 * worst.agreement,
            ));
        }
        lines.push(graph.landmark_search.map_or("exact search".into(), |search| {
            format!(
                "landmark search with {}, estimated recall {:.3}",
                count(search.landmarks, "landmark"),
                search.recall
            )
        }));
        let oddities = [
            (graph.empty_cells.len(), "empty cell", ", left without edges".into()),
            (graph.duplicate_cells, "duplicate cell", String::new()),
            (graph.constant_genes, "constant gene", String::new()),
            (
                graph.capped_cells,
                "capped cell",
                format!(", dropping about {:.1}% of all weight", 100.0 * graph.dropped_weight),
            ),
        ];
        lines.extend(
            oddities
                .into_iter()
                .filter(|it| it.0 > 0)
                .map(|(n, noun, rest)| count(n, noun) + &rest),
        );
        lines
    }
}

impl Outcome for GraphOutcome {
    fn summary(&self) -> Vec<String> {
        let edges = count(self.affinities().n_edges(), "edge");
        let mut lines = match &self.source {
            GraphSource::Built(graph) => {
                [vec![format!("Built a graph with {edges}")], self.details(graph)].concat()
            }
            GraphSource::Reused(_) => vec![format!("Reused the stored graph with {edges}")],
            GraphSource::Foreign(key, _) => vec![format!("Took the graph {key:?} with {edges}")],
        };
        lines.extend(self.batches.iter().flat_map(|it| it.summary(self.affinities())));
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        if let GraphSource::Built(graph) = &self.source {
            self.keys.store(graph, self.request.clone(), annotations);
        }
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        let name = |cell: u32| Field::Text(&names.cell_names[cell as usize]);
        table.write(["source", "target", "weight"], |table| {
            let mut edges = self.affinities().edges();
            edges
                .try_for_each(|(a, b, weight)| table.row(&[name(a), name(b), Field::Float(weight)]))
        })
    }
}
