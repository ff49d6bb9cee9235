use qdiff_core::{AffinityGraph, Monitor, memory};

use crate::{Error, MaxFlow, Partition, Result, components::split_disconnected};

/// The largest cost, alone or times an edge's weight. A node's sum of them is still a capacity.
const LARGEST_COST: f32 = 1e20;

/// Checking that label costs are a metric takes time cubic in the labels.
const MOST_LABELS: usize = 1024;

/// Labels the nodes of a graph by alpha-expansion (Boykov, Veksler and Zabih 2001,
/// [doi:10.1109/34.969114](https://doi.org/10.1109/34.969114)).
///
/// It lowers the energy `Σ data_cost(i, xᵢ) + Σ wᵢⱼ label_cost(xᵢ, xⱼ)`, over the nodes and the
/// edges, for any label cost that is a metric. A move lets any set of nodes switch to one label,
/// and a minimum cut finds the best such set. Labels take turns in ascending order, from all nodes
/// at label 0. The solver keeps its memory between calls.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_graph::AlphaExpansion;
///
/// // Readings along a path, the second of them a fluke.
/// let readings = [0.0, 1.0, 0.0, 2.0, 2.0f32];
/// let path = AffinityGraph::from_edges(5, (0..4).map(|node| (node, node + 1, 0.75)))?;
/// let found = AlphaExpansion::new(&path)?.minimize(
///     3,
///     |node, label| (readings[node] - label as f32).abs(),
///     |a, b| a.abs_diff(b) as f32,
/// )?;
/// assert_eq!(found.labels, [0, 0, 0, 2, 2]);
/// assert_eq!(found.energy, 2.5);
/// assert_eq!(found.segments(&path)?.sizes(), [3, 2]);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
///
/// # Guarantees
/// - No move raises the energy.
/// - One cycle finds the minimum if there are two labels, or if the labels are ascending points on
///   a line, the label cost is their distance, and each data cost is convex along that line.
/// - Otherwise a converged energy is within `2 c` times the minimum, where `c` is the largest label
///   cost over the smallest that is not 0, and data costs are 0 or more.
///
/// # Cost
/// One [`MaxFlow`] cut a move, on one thread, and usually two to four cycles over the labels. The
/// paper's extra node on each edge is not needed (Kolmogorov and Zabih 2004).
#[derive(Debug, Clone)]
pub struct AlphaExpansion {
    solver: MaxFlow,
    edges: Vec<(u32, u32)>,
    weights: Vec<f32>,
    /// For each node, what it costs to switch in the current move.
    switching: Vec<f32>,
    max_cycles: usize,
    monitor: Monitor,
}

/// The labels that [`AlphaExpansion`] found, and how the search went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Labelling {
    /// The label of each node.
    pub labels: Vec<u32>,
    /// The energy of those labels.
    pub energy: f64,
    /// The energy at the start, and after each move.
    pub trace: Vec<f64>,
    /// Whether every label was tried on the final labels without gain.
    pub converged: bool,
}

impl Labelling {
    /// The connected pieces of equal label in `graph`.
    ///
    /// # Errors
    /// If the graph does not have a node for each label.
    pub fn segments(&self, graph: &AffinityGraph) -> Result<Partition> {
        let (labels, cells) = (self.labels.len(), graph.n_cells());
        if labels != cells {
            return Err(Error::PartitionLength { labels, cells });
        }
        Ok(Partition::from_labels(&split_disconnected(graph.into(), &self.labels).labels))
    }
}

impl AlphaExpansion {
    /// Prepares to label the nodes of `graph`, whose weights multiply the label costs.
    ///
    /// # Errors
    /// If the solver would not fit in memory.
    pub fn new(graph: &AffinityGraph) -> Result<Self> {
        memory::ensure(Self::bytes(graph), 1, "alpha-expansion", "use a smaller graph")
            .map_err(qdiff_core::Error::from)?;
        let room = graph.n_edges();
        let mut lists = (Vec::with_capacity(room), Vec::with_capacity(room));
        lists.extend(graph.edges().map(|(a, b, weight)| ((a, b), weight)));
        Ok(Self {
            solver: MaxFlow::new(graph.n_cells(), &lists.0)?,
            edges: lists.0,
            weights: lists.1,
            switching: vec![0.0; graph.n_cells()],
            max_cycles: 100,
            monitor: Monitor::default(),
        })
    }

    /// The memory that labelling `graph` takes.
    pub fn bytes(graph: &AffinityGraph) -> u64 {
        let (nodes, edges) = (graph.n_cells(), graph.n_edges());
        MaxFlow::bytes(nodes, edges) + 12 * (nodes + edges) as u64
    }

    /// Sets the most cycles over the labels. The default is 100.
    #[must_use]
    pub fn max_cycles(self, max_cycles: usize) -> Self {
        Self { max_cycles, ..self }
    }

    /// Sets the hook that hears of each move and can cancel the search.
    #[must_use]
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { solver: self.solver.monitor(monitor.clone()), monitor, ..self }
    }

    /// Gives each node one of `n_labels` labels, at `data_cost(node, label)` for the node and
    /// `label_cost(a, b)` for each edge. Data costs may be negative.
    ///
    /// # Errors
    /// If there are not 1 to 1,024 labels, a cost is not a number within ±1e20, the label costs
    /// are not a metric (different labels may be at distance 0), or the monitor cancels.
    pub fn minimize(
        &mut self,
        n_labels: usize,
        data_cost: impl Fn(usize, usize) -> f32,
        label_cost: impl Fn(usize, usize) -> f32,
    ) -> Result<Labelling> {
        let metric = self.tabulate(n_labels, label_cost)?;
        let data_cost = |node, label| match data_cost(node, label) {
            value if value.abs() <= LARGEST_COST => Ok(value),
            value => Err(Error::DataCost { node, label, value }),
        };
        self.monitor.begin("Expanding labels", 0);

        let mut labels = vec![0; self.switching.len()];
        let mut proposal = labels.clone();
        let mut energy = self.energy(&labels, &metric, data_cost)?;
        // The labels that have been tried since the last gain. Label 0 has nothing to gain yet.
        let (mut trace, mut settled) = (vec![energy], 1);
        for turn in 1..self.max_cycles.saturating_mul(n_labels) {
            if settled == n_labels {
                break;
            }
            settled += 1;
            self.expand(turn % n_labels, &labels, &mut proposal, &metric, data_cost)?;
            if proposal != labels {
                // The cut is rounded to `f32`, so only a gain that is really there counts.
                let proposed = self.energy(&proposal, &metric, data_cost)?;
                if proposed < energy {
                    std::mem::swap(&mut labels, &mut proposal);
                    (energy, settled) = (proposed, 1);
                }
            }
            trace.push(energy);
            self.monitor.advance(1)?;
        }
        Ok(Labelling { labels, energy, trace, converged: settled == n_labels })
    }

    /// Finds the best labels that differ from `labels` only by switching to `alpha`.
    fn expand(
        &mut self,
        alpha: usize,
        labels: &[u32],
        proposal: &mut [u32],
        metric: &[Vec<f32>],
        data_cost: impl Fn(usize, usize) -> Result<f32>,
    ) -> Result<()> {
        for (node, (switching, &label)) in self.switching.iter_mut().zip(labels).enumerate() {
            *switching = data_cost(node, alpha)? - data_cost(node, label as usize)?;
        }
        let split = |edge: usize| {
            let (a, b) = self.edges[edge];
            let (a, b) = (labels[a as usize] as usize, labels[b as usize] as usize);
            let costs = [metric[a][b], metric[alpha][b], metric[alpha][a]];
            split_edge(costs.map(|cost| cost * self.weights[edge]))
        };
        for (edge, &(a, b)) in self.edges.iter().enumerate() {
            if labels[a as usize] != labels[b as usize] {
                let (shares, _) = split(edge);
                self.switching[a as usize] += shares.0;
                self.switching[b as usize] += shares.1;
            }
        }
        let terminals =
            |node: usize| ((-self.switching[node]).max(0.0), self.switching[node].max(0.0));
        let cut = self.solver.solve(terminals, |edge| split(edge).1)?;
        for ((new, &old), &switches) in proposal.iter_mut().zip(labels).zip(cut.source_side) {
            *new = if switches { alpha as u32 } else { old };
        }
        Ok(())
    }

    fn energy(
        &self,
        labels: &[u32],
        metric: &[Vec<f32>],
        data_cost: impl Fn(usize, usize) -> Result<f32>,
    ) -> Result<f64> {
        let mut energy = 0.0;
        for (node, &label) in labels.iter().enumerate() {
            energy += f64::from(data_cost(node, label as usize)?);
        }
        for (&(a, b), &weight) in self.edges.iter().zip(&self.weights) {
            let cost = metric[labels[a as usize] as usize][labels[b as usize] as usize];
            energy += f64::from(weight) * f64::from(cost);
        }
        Ok(energy)
    }

    /// Checks the settings, and lists the label costs.
    fn tabulate(&self, n: usize, cost: impl Fn(usize, usize) -> f32) -> Result<Vec<Vec<f32>>> {
        let reject = |name, value, expected| Err(Error::Setting { name, value, expected });
        if !(1..=MOST_LABELS).contains(&n) {
            return reject("the number of labels", n as f64, "1 to 1024");
        }
        if self.max_cycles == 0 {
            return reject("max_cycles", 0.0, "1 or more");
        }
        let heaviest = self.weights.iter().copied().fold(1.0, f32::max);
        let table: Vec<Vec<f32>> = (0..n).map(|a| (0..n).map(|b| cost(a, b)).collect()).collect();
        for (a, b) in (0..n).flat_map(|a| (0..n).map(move |b| (a, b))) {
            let value = table[a][b];
            // The slack forgives the rounding of distances that add up exactly.
            let is_shorter = |via: usize| (table[a][via] + table[via][b]) * 1.000_01 < value;
            let expected = if !(0.0..=LARGEST_COST).contains(&(value * heaviest)) {
                "a number from 0 to 1e20, also when multiplied by an edge's weight"
            } else if a == b && value != 0.0 {
                "0 between a label and itself"
            } else if value != table[b][a] {
                "the same cost both ways"
            } else if (0..n).any(is_shorter) {
                "no more than the cost by way of a third label"
            } else {
                continue;
            };
            return Err(Error::LabelCost { labels: (a, b), value, expected });
        }
        Ok(table)
    }
}

/// Writes an edge's cost when neither end switches, only the first or only the second, as a cost
/// of switching for each end and a capacity each way. Even shares leave the least flow to find.
fn split_edge([neither, first, second]: [f32; 3]) -> ((f32, f32), (f32, f32)) {
    let share = (-0.5 * neither).max(-second).min(first - neither);
    ((share, -neither - share), ((first - neither - share).max(0.0), (second + share).max(0.0)))
}
