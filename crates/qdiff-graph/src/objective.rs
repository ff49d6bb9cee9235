use qdiff_core::AffinityGraph;

use crate::{Error, Partition, Result, groups::Groups, network::Network};

/// What makes a partition good. Under both, a higher resolution `γ` favours smaller clusters.
///
/// Below, cluster `c` has `n_c` cells of summed weighted degree `K_c`, and edges of weight `e_c`
/// inside it; `m` is the weight of all edges.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Objective {
    /// `Σ e_c / m - γ (K_c / 2m)²`: the share of the weight inside clusters, less the share
    /// expected from the degrees alone (Reichardt and Bornholdt 2006). It is 0 without edges.
    #[default]
    Modularity,
    /// The constant Potts model, `Σ e_c - γ n_c (n_c - 1) / 2` (Traag, Van Dooren and Nesterov
    /// 2011). Here `γ` is the least mean weight per pair of cells that holds a cluster together, so
    /// on a sparse graph it must be far below the typical edge weight.
    Cpm,
}

impl Objective {
    /// Scores a partition, in time linear in cells and edges. Higher is better.
    ///
    /// # Errors
    /// If the partition does not have one label for each cell, or the resolution is not a number
    /// from 0 to 1e100.
    ///
    /// ```
    /// use qdiff_core::AffinityGraph;
    /// use qdiff_graph::{Objective, Partition};
    ///
    /// let graph = AffinityGraph::from_edges(4, [(0, 1, 1.0), (2, 3, 1.0)])?;
    /// let pairs = Partition::from_labels(&[0, 0, 1, 1]);
    /// assert_eq!(Objective::Modularity.quality(&graph, &pairs, 1.0)?, 0.5);
    /// assert_eq!(Objective::Cpm.quality(&graph, &pairs, 0.25)?, 1.5);
    /// # Ok::<(), qdiff_graph::Error>(())
    /// ```
    pub fn quality(
        self,
        graph: &AffinityGraph,
        partition: &Partition,
        resolution: f64,
    ) -> Result<f64> {
        check_resolution(resolution)?;
        Ok(Totals::new(graph.into(), &partition.groups_in(graph)?).quality(self, resolution))
    }
}

/// The upper limit keeps every product of a resolution and weights finite.
pub(crate) fn check_resolution(value: f64) -> Result<()> {
    if (0.0..=1e100).contains(&value) {
        return Ok(());
    }
    Err(Error::Setting { name: "resolution", value, expected: "a number from 0 to 1e100" })
}

/// The sums over clusters from which either objective follows at any resolution.
pub(crate) struct Totals {
    /// `Σ e_c`
    inside: f64,
    /// `Σ K_c`, which is `2m`
    volume: f64,
    /// `Σ K_c²`
    squared_volumes: f64,
    /// `Σ n_c (n_c - 1) / 2`
    pairs: f64,
}

impl Totals {
    pub(crate) fn new(cells: Network<'_, f32>, clusters: &Groups) -> Self {
        let mut twice_inside = 0.0;
        let volumes = clusters.sum((0..cells.n_nodes()).map(|cell| {
            let (inside, outside) = cells.split_strength(cell, &clusters.labels);
            twice_inside += inside;
            inside + outside
        }));
        Self {
            inside: twice_inside / 2.0,
            volume: volumes.iter().sum(),
            squared_volumes: volumes.iter().map(|volume| volume * volume).sum(),
            pairs: clusters.sizes().iter().map(|&n| n as f64 * (n as f64 - 1.0) / 2.0).sum(),
        }
    }

    pub(crate) fn quality(&self, objective: Objective, resolution: f64) -> f64 {
        let Self { inside, volume, squared_volumes, pairs } = *self;
        match objective {
            Objective::Modularity if volume == 0.0 => 0.0,
            Objective::Modularity => {
                (2.0 * inside - resolution * squared_volumes / volume) / volume
            }
            Objective::Cpm => inside - resolution * pairs,
        }
    }
}
