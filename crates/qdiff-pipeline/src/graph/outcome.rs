//! The graph, as a summary, a table and slots of an h5ad.

use qdiff_core::{AffinityGraph, CellGraph, KernelSettings, Trial};
use qdiff_io::{Annotations, Field, Metadata};

use super::{Batches, Keys};
use crate::{
    Outcome, Result, Table, fingerprint,
    record::{Record, method_name},
    words::count,
};

/// The graph, and where it came from.
#[derive(Debug, Clone)]
pub struct GraphOutcome {
    /// Where it came from.
    pub source: GraphSource,
    pub(super) keys: Keys,
    /// What was asked for, on which values.
    pub(super) request: Record,
    pub(super) settings: KernelSettings,
    pub(super) trials: Vec<Trial>,
    pub(super) batches: Option<Batches>,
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
