mod search;

use qdiff_core::{Monitor, memory};

use self::search::Search;
use crate::{Error, Result};

/// The largest capacity: sums of millions of them still fit in an `f32`.
const LARGEST: f32 = 1e30;

/// Finds minimum cuts by the two-tree method of Boykov and Kolmogorov (2004,
/// [doi:10.1109/TPAMI.2004.60](https://doi.org/10.1109/TPAMI.2004.60)).
///
/// It is made for sparse, mesh-like graphs in which most nodes are tied to the source or the sink.
/// The edges are laid out once. Each call of [`solve`](Self::solve) then gives them new capacities,
/// in the same memory.
///
/// ```
/// use qdiff_graph::MaxFlow;
///
/// // source -5-> 0 -3-> 1 -2-> 2 -4-> sink
/// let mut solver = MaxFlow::new(3, &[(0, 1), (1, 2)])?;
/// let terminals = [(5.0, 0.0), (0.0, 0.0), (0.0, 4.0)];
/// let cut = solver.solve(|node| terminals[node], |edge| ([3.0, 2.0][edge], 0.0))?;
/// assert_eq!(cut.flow, 2.0);
/// assert_eq!(cut.source_side, [true, true, false]);
///
/// let cut = solver.solve(|node| terminals[node], |_| (9.0, 9.0))?;
/// assert_eq!(cut.flow, 4.0);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
///
/// # Precision
/// Capacities are `f32`. Whole numbers give exact results while the two capacities of an edge add
/// up to less than 2²⁴.
///
/// # Cost
/// About linear time on meshes, though the method has no polynomial bound. It needs 33 bytes a
/// node and 28 an edge, and runs on one thread: give each thread a clone.
///
/// # Differences from the paper
/// Paths of a single edge, which carry most of the flow on a mesh, are filled in one pass before
/// the trees are grown.
#[derive(Debug, Clone)]
pub struct MaxFlow {
    search: Search,
    /// For each edge, its arc from the first node to the second.
    forward_arcs: Vec<u32>,
    source_side: Vec<bool>,
    monitor: Monitor,
}

/// A minimum cut, borrowed from the [`MaxFlow`] that found it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Cut<'a> {
    /// The maximum flow, which is the capacity of the cut.
    pub flow: f64,
    /// Whether each node stays with the source. Of all minimum cuts, this has the fewest that do.
    pub source_side: &'a [bool],
}

impl MaxFlow {
    /// Lays out a graph. The source and the sink are not among its nodes. Edges may repeat.
    ///
    /// # Errors
    /// If an edge names a node that is not there, nodes or edges number 2³¹ - 2 or more, or the
    /// solver would not fit in memory.
    pub fn new(n_nodes: usize, edges: &[(u32, u32)]) -> Result<Self> {
        for (name, len) in [("the number of nodes", n_nodes), ("the number of edges", edges.len())]
        {
            if len >= (1 << 31) - 2 {
                let expected = "at most 2147483645";
                return Err(Error::Setting { name, value: len as f64, expected });
            }
        }
        let highest = edges.iter().map(|&(a, b)| a.max(b) as usize).max();
        if let Some(index) = highest.filter(|&index| index >= n_nodes) {
            return Err(qdiff_core::Error::OutOfRange { axis: "node", index, len: n_nodes }.into());
        }
        let bytes = Self::bytes(n_nodes, edges.len());
        memory::ensure(bytes, 1, "the flow network", "use a smaller graph")
            .map_err(qdiff_core::Error::from)?;
        let (search, forward_arcs) = Search::new(n_nodes, edges);
        let source_side = vec![false; n_nodes];
        Ok(Self { search, forward_arcs, source_side, monitor: Monitor::default() })
    }

    /// The memory that a solver for a graph of this size takes.
    pub fn bytes(n_nodes: usize, n_edges: usize) -> u64 {
        (n_nodes as u64).saturating_mul(33).saturating_add((n_edges as u64).saturating_mul(28))
    }

    /// Sets the hook that can cancel a search. It hears of no stages or steps.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor: monitor.uncounted(), ..self }
    }

    /// Finds the maximum flow and a minimum cut.
    ///
    /// `terminals(node)` gives the capacities from the source to the node and from the node to the
    /// sink. `capacities(edge)` gives those from the edge's first node to its second, and back.
    ///
    /// # Errors
    /// If a capacity is not a number from 0 to 1e30, or the monitor cancels.
    pub fn solve(
        &mut self,
        mut terminals: impl FnMut(usize) -> (f32, f32),
        mut capacities: impl FnMut(usize) -> (f32, f32),
    ) -> Result<Cut<'_>> {
        let mut flow = 0.0;
        for node in 0..self.source_side.len() {
            let (source, sink) = check("node", node, terminals(node))?;
            flow += f64::from(source.min(sink));
            self.search.set_excess(node, source - sink);
        }
        for (edge, &arc) in self.forward_arcs.iter().enumerate() {
            self.search.set_capacities(arc, check("edge", edge, capacities(edge))?);
        }
        flow += self.search.run(&self.monitor)?;
        for (side, is_source) in self.source_side.iter_mut().zip(self.search.source_tree()) {
            *side = is_source;
        }
        Ok(Cut { flow, source_side: &self.source_side })
    }
}

#[inline]
fn check(owner: &'static str, index: usize, pair: (f32, f32)) -> Result<(f32, f32)> {
    match [pair.0, pair.1].into_iter().find(|value| !(0.0..=LARGEST).contains(value)) {
        Some(value) => Err(Error::Capacity { owner, index, value }),
        None => Ok(pair),
    }
}
