//! The step that gives every later one its graph.

mod batches;
mod outcome;
mod stored;

use qdiff_core::{Grid, Kernel, Shard, Trial};

pub use self::outcome::{GraphOutcome, GraphSource};
use self::{batches::Batches, stored::Keys};
use crate::{
    Error, Input, Result, Shards, StepPart,
    record::{PREFIX, Record, key_or},
};

/// Builds the graph of cells, or takes one that the input holds.
///
/// A graph that an earlier run stored is reused if its settings, the input's values and any batches
/// are the same, and it has not been edited since. The graph of a [selection](crate::Study::select)
/// does not replace another: it goes under the key `qdiff_selection`.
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
        self.complete(input, None)
    }

    /// Does one share of the work, as [`Kernel::part`] describes. [`StepPart`] has an example.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn part(&self, input: &Input, shard: Shard) -> Result<StepPart> {
        let batches = self.batches(input)?;
        let part = self.tuned(input, batches.as_ref())?.0.part(&input.expression, shard)?;
        Ok(StepPart { job: self.request(input, batches.as_ref()), part })
    }

    /// Gives what [`run`](Self::run) gives, from all [parts](Self::part).
    ///
    /// # Errors
    /// As [`run`](Self::run), or if the parts are of another input or other settings.
    pub fn merge(&self, input: &Input, shards: &Shards) -> Result<GraphOutcome> {
        self.complete(input, Some(shards))
    }

    fn complete(&self, input: &Input, shards: Option<&Shards>) -> Result<GraphOutcome> {
        let batches = self.batches(input)?;
        let request = self.request(input, batches.as_ref());
        let mut keys = Keys::new(key_or(self.key.as_deref(), PREFIX)?);
        if self.key.is_none()
            && input.metadata.is_selection()
            && keys.is_taken(&input.metadata, &request)
        {
            keys = Keys::new(format!("{PREFIX}_selection"));
        }
        let parts = shards.map(|it| it.of(&request)).transpose()?;

        let (mut settings, mut trials) = (self.kernel.settings(), Vec::new());
        let source = if let Some(key) = &self.foreign {
            GraphSource::Foreign(key.clone(), stored::foreign(&input.metadata, key)?)
        } else if let Some(graph) = keys.reusable(&input.metadata, &request) {
            GraphSource::Reused(graph)
        } else {
            let kernel;
            (kernel, trials) = self.tuned(input, batches.as_ref())?;
            settings = kernel.settings();
            let mut graph = match parts {
                Some(parts) => kernel.merge(&input.expression, parts)?,
                None => kernel.graph(&input.expression)?,
            };
            if self.for_scanpy && graph.coordinates.is_none() {
                graph.coordinates = Some(kernel.coordinates(&input.expression)?);
            }
            GraphSource::Built(Box::new(graph))
        };
        Ok(GraphOutcome { source, keys, request, settings, trials, batches })
    }

    fn request(&self, input: &Input, batches: Option<&Batches>) -> Record {
        let words =
            |it: &Grid| format!("q in {:?}, inner bandwidth in {:?}", it.q, it.inner_bandwidth);
        let asked = Record::of_kernel(&self.kernel.settings())
            .with_some("tuned_over", self.grid.as_ref().map(words))
            .with_some("batch", batches.map(Batches::record));
        Record::of_step(asked).with("input", input.record())
    }

    /// The kernel that builds the graph, and any settings that were tried for it.
    fn tuned(&self, input: &Input, batches: Option<&Batches>) -> Result<(Kernel, Vec<Trial>)> {
        let kernel = batches.iter().map(|it| &*it.codes).fold(self.kernel.clone(), Kernel::batches);
        kernel.check()?;
        let Some(grid) = &self.grid else { return Ok((kernel, Vec::new())) };
        let tuning = kernel.tune(&input.expression, grid)?;
        Ok((tuning.kernel, tuning.trials))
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
