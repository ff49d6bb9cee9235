//! A graph in an h5ad, laid out as scanpy's `neighbors` lays out its own.

use qdiff_core::{AffinityGraph, CellGraph};
use qdiff_io::{Annotations, Metadata, Value};

use crate::{Error, Result, fingerprint, record::Record};

/// The keys of one graph.
#[derive(Debug, Clone)]
pub(super) struct Keys {
    uns: String,
    pub(super) connectivities: String,
    distances: String,
    coordinates: String,
}

impl Keys {
    pub(super) fn new(key: String) -> Self {
        Self {
            connectivities: format!("{key}_connectivities"),
            distances: format!("{key}_distances"),
            coordinates: format!("X_{key}"),
            uns: key,
        }
    }

    pub(super) fn store<'a>(
        &self,
        graph: &'a CellGraph,
        request: Record,
        annotations: &mut Annotations<'a>,
    ) {
        // scanpy counts a cell among its own neighbours.
        let mut params = Record::default()
            .with("n_neighbors", graph.n_neighbors as i64 + 1)
            .with("method", "q-diffusion");
        if let Some(coordinates) = &graph.coordinates {
            annotations.obsm(&self.coordinates, coordinates.view());
            params = params.with("use_rep", &*self.coordinates);
        }
        let search = graph.landmark_search;
        let record = request
            .with("fingerprint", fingerprint::of_graph(&graph.affinities))
            .with("q", graph.metric.q())
            .with("inner_bandwidth", graph.metric.inner_bandwidth())
            .with("empty_cells", graph.empty_cells.len() as i64)
            .with("duplicate_cells", graph.duplicate_cells as i64)
            .with("constant_genes", graph.constant_genes as i64)
            .with("dropped_weight", graph.dropped_weight)
            .with_some("landmarks", search.map(|it| it.landmarks as i64))
            .with_some("recall", search.map(|it| it.recall));
        annotations
            .obsp(&self.connectivities, graph.affinities.as_sprs())
            .obsp(&self.distances, graph.distances.view())
            .uns(self.path("connectivities_key"), self.connectivities.clone().into())
            .uns(self.path("distances_key"), self.distances.clone().into())
            .uns(self.path("params"), params.into())
            .uns(self.path("graph"), record.into());
    }

    /// The stored graph, if it is whole and answers `request`. Any doubt means building it again.
    pub(super) fn reusable(&self, input: &Metadata, request: &Record) -> Option<AffinityGraph> {
        let record = input.uns(&self.path("graph")).ok()?.filter(|it| request.is_part_of(it))?;
        input.embedding(&self.coordinates).ok()?;
        input.graph(&self.distances).ok()?;
        let graph =
            AffinityGraph::from_sprs(input.graph(&self.connectivities).ok()?.view()).ok()?;
        (record.get("fingerprint") == Some(&fingerprint::of_graph(&graph).into())).then_some(graph)
    }

    /// Whether the input holds a graph of other values under these keys.
    pub(super) fn is_taken(&self, input: &Metadata, request: &Record) -> bool {
        let stored = input.uns(&self.path("graph/input")).ok().flatten();
        stored.is_some() && stored.as_ref() != Value::from(request.clone()).get("input")
    }

    fn path(&self, entry: &str) -> String {
        format!("{}/{entry}", self.uns)
    }
}

pub(super) fn foreign(input: &Metadata, key: &str) -> Result<AffinityGraph> {
    if key.ends_with("distances") {
        return Err(Error::Data(format!("{key:?} holds distances; expected connectivities")));
    }
    let matrix = input
        .graph(key)
        .or_else(|missing| input.graph(&format!("{key}_connectivities")).or(Err(missing)))?;
    Ok(AffinityGraph::from_sprs(matrix.view())?)
}
