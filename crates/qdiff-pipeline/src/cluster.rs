use qdiff_core::{Method, Monitor, random::DEFAULT_SEED};
use qdiff_graph::{Clustering, Leiden, Objective, Partition};
use qdiff_io::{Annotations, Column, Metadata};

use crate::{
    Error, Frame, GraphOutcome, Input, Outcome, Result, Table,
    record::{Record, key_or, made_with, path_of},
    words::{count, first_few},
};

/// The column of `obs`, unless the user gives another.
pub(crate) const COLUMN: &str = "qdiff_cluster";

/// The cluster of the cells that have no genes and no edges.
const EMPTY: &str = "empty";

/// Clusters a graph.
///
/// The resolution comes from the data, by [`Clustering`], unless one is given. On the graph of
/// [`Method::Paper`] the default is the paper's: modularity at resolution 1.
#[derive(Debug, Clone)]
#[must_use]
pub struct ClusterStep {
    resolution: Option<(Objective, f64)>,
    level: Option<i32>,
    seed: u64,
    key: Option<String>,
    monitor: Monitor,
}

/// A cluster for every cell.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClusterOutcome {
    /// Each cell's position in [`names`](Self::names).
    pub labels: Vec<u32>,
    /// `0`, `1` and so on by descending size, then `empty` if any cell has no genes and no edges.
    pub names: Vec<String>,
    /// The modularity at resolution 1.
    pub modularity: f64,
    /// How the resolution came about.
    choice: String,
    column: String,
    path: String,
    record: Record,
    /// Stored markers of the clusters that these replace.
    outdated: Option<String>,
}

impl Default for ClusterStep {
    fn default() -> Self {
        Self {
            resolution: None,
            level: None,
            seed: DEFAULT_SEED,
            key: None,
            monitor: Monitor::default(),
        }
    }
}

impl ClusterStep {
    /// Runs [`Leiden`] once, on this objective at this resolution.
    pub fn resolution(self, objective: Objective, resolution: f64) -> Self {
        Self { resolution: Some((objective, resolution)), ..self }
    }

    /// Chooses the resolution from the data, at this [level](Clustering::level).
    pub fn level(self, level: i32) -> Self {
        Self { level: Some(level), ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stores the clusters in this column of `obs`. The default is `qdiff_cluster`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Checks the settings, so that a mistake need not wait for the graph.
    ///
    /// # Errors
    /// If a setting is out of range, or both a resolution and a level are given.
    pub fn check(&self) -> Result<()> {
        key_or(self.key.as_deref(), "")?;
        let nothing = qdiff_core::AffinityGraph::from_edges(0, [])?;
        self.clone().monitor(Monitor::default()).partition(&nothing, false).map(drop)
    }

    /// Finds the clusters of an input's graph.
    ///
    /// # Errors
    /// As [`check`](Self::check), or if the monitor cancels.
    pub fn run(&self, input: &Input, graph: &GraphOutcome) -> Result<ClusterOutcome> {
        let column = key_or(self.key.as_deref(), COLUMN)?;
        let affinities = graph.affinities();
        let Found { partition, modularity, choice, record } =
            self.partition(affinities, graph.settings().method == Method::Paper)?;

        let rows = input.expression.matrix().rows().enumerate().take(affinities.n_cells());
        let mut is_empty = vec![false; partition.n_clusters()];
        for (cell, row) in rows {
            is_empty[partition.labels()[cell] as usize] =
                row.is_empty() && affinities.neighbors(cell).len() == 0;
        }
        let n_named = is_empty.iter().filter(|&&it| !it).count() as u32;
        let mut next = 0..;
        let renumbered: Vec<u32> = is_empty
            .iter()
            .filter_map(|&it| if it { Some(n_named) } else { next.next() })
            .collect();
        let numbers = (0..n_named).map(|number| number.to_string());
        let labels: Vec<_> = partition.labels().iter().map(|&it| renumbered[it as usize]).collect();
        let is_unchanged =
            |old: Column| old.to_categorical().0.into_iter().eq(labels.iter().copied().map(Some));
        let outdated = made_with(&input.metadata, "markers", "by", &column)
            .filter(|_| !input.metadata.column(&column).is_ok_and(is_unchanged));
        Ok(ClusterOutcome {
            labels,
            outdated,
            names: numbers.chain(is_empty.contains(&true).then(|| EMPTY.into())).collect(),
            modularity,
            choice,
            column,
            path: path_of("cluster", self.key.as_deref()),
            record: record.with("modularity", modularity).with("graph", graph.record()),
        })
    }

    fn partition(&self, graph: &qdiff_core::AffinityGraph, is_paper: bool) -> Result<Found> {
        let (settings, monitor) = (Record::default().with_seed(self.seed), self.monitor.clone());
        let (objective, resolution) = match (self.resolution, self.level) {
            (Some(_), Some(_)) => {
                return Err(Error::Data("give a resolution or a level, not both".into()));
            }
            (Some(given), None) => given,
            (None, None) if is_paper => (Objective::Modularity, 1.0),
            (None, level) => {
                let level = level.unwrap_or(0);
                let found = Clustering::default()
                    .level(level)
                    .seed(self.seed)
                    .monitor(monitor)
                    .fit(graph)?;
                return Ok(Found {
                    partition: found.partition,
                    modularity: found.modularity,
                    choice: format!("resolution chosen from the data, at level {level}"),
                    record: Record::of_step(settings.with("level", level))
                        .with("resolutions", found.resolutions),
                });
            }
        };
        let leiden = Leiden::default().objective(objective).resolution(resolution);
        let found = leiden.seed(self.seed).monitor(monitor).fit(graph)?;
        let objective = if objective == Objective::Cpm { "cpm" } else { "modularity" };
        Ok(Found {
            partition: found.partition,
            modularity: found.modularity,
            choice: format!("Leiden on {objective} at resolution {resolution}"),
            record: Record::of_step(
                settings.with("objective", objective).with("resolution", resolution),
            ),
        })
    }
}

struct Found {
    partition: Partition,
    modularity: f64,
    choice: String,
    record: Record,
}

impl ClusterOutcome {
    /// Each cell's cluster and the clusters' names, with none for the empty cells.
    pub(crate) fn without_empty(&self) -> (Vec<Option<u32>>, Vec<String>) {
        let names: Vec<_> = self.names.iter().filter(|&name| name != EMPTY).cloned().collect();
        (self.labels.iter().map(|&it| ((it as usize) < names.len()).then_some(it)).collect(), names)
    }
}

impl Outcome for ClusterOutcome {
    fn summary(&self) -> Vec<String> {
        let mut sizes = vec![0; self.names.iter().filter(|&name| name != EMPTY).count()];
        for &label in &self.labels {
            sizes.get_mut(label as usize).into_iter().for_each(|size| *size += 1);
        }
        vec![
            format!("Found {}, modularity {:.3}", count(sizes.len(), "cluster"), self.modularity),
            self.choice.clone(),
            format!("cells in each: {}", first_few(sizes.into_iter().map(|it| it.to_string()), 12)),
        ]
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        let codes = self.labels.iter().copied().map(Some).collect();
        annotations
            .obs(&self.column, Column::Categorical { codes, categories: self.names.clone() });
        self.outdated
            .iter()
            .fold(annotations, Annotations::remove_uns)
            .uns(&self.path, self.record.clone().into());
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        let labels = self.labels.iter().map(|&label| &self.names[label as usize]);
        Frame::default().texts("cluster", labels).write_per_cell("cell", names, table)
    }
}
