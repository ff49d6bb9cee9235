//! The domains of a tissue, and how they were chosen.

use qdiff_graph::Partition;

use super::Places;
use crate::Rexels;

/// The domains that [`Lds`](super::Lds) found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Domains {
    /// The domain of each cell, numbered from 0 by descending size. It is `None` for a cell without
    /// coordinates, or in a sample without counts.
    pub labels: Vec<Option<u32>>,
    /// How sure each label is, from 0 to 1, and 0 where there is none. It ranks cells, and is not a
    /// probability.
    ///
    /// By default it is the mean of the shares of the rounds and of the cell's neighbours that agree
    /// with the label. In the paper's method it is the silhouette of the cell's rexel, if positive.
    pub confidence: Vec<f32>,
    /// The number of cells in each domain. There are fewer domains than were asked for if the
    /// rexels cannot be told apart.
    pub sizes: Vec<usize>,
    /// The mean silhouette of the rexels, before any borders were redrawn.
    pub silhouette: f64,
    /// About how many cells a rexel holds.
    pub rexel_size: usize,
    /// The rexels of the paper's method. By default every cell has its own.
    pub rexels: Option<Rexels>,
    /// The groupings among which one was chosen.
    pub trials: Vec<Trial>,
    /// The number of empty cells, which took the domain of a neighbour.
    pub n_empty: usize,
}

/// One grouping of the rexels that was tried.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Trial {
    /// The number of domains.
    pub n_domains: usize,
    /// The mean silhouette of the rexels.
    pub silhouette: f64,
    /// The share of the rounds' votes that went to the consensus. It is 1 in the paper's method.
    pub agreement: f64,
    /// What the search maximises: in the paper's method the silhouette. By default it is the
    /// silhouette times the agreement times the root of the log-likelihood that a cell gains from
    /// the domains, less a penalty for each. If it is never positive, there is one domain.
    pub score: f64,
    /// The neighbours and the resolution, if Leiden made the groups.
    pub leiden: Option<(usize, f64)>,
}

impl Domains {
    /// The number of domains.
    pub fn n_domains(&self) -> usize {
        self.sizes.len()
    }
}

/// What either method finds, for the rows of [`Places`].
pub(super) struct Found {
    pub(super) labels: Vec<u32>,
    pub(super) confidence: Vec<f32>,
    pub(super) silhouette: f64,
    pub(super) rexel_size: usize,
    pub(super) rexels: Option<Rexels>,
    pub(super) trials: Vec<Trial>,
}

impl Found {
    /// Gives every cell of the tissue its entry.
    pub(super) fn spread(self, places: &Places<'_>) -> Domains {
        let of_empty = places.empty.iter().map(|&cell| (cell, places.nearest(cell, 1)[0].1));
        let mut sources: Vec<_> = places.cells.iter().copied().zip(0..).chain(of_empty).collect();
        sources.sort_unstable();
        let labels: Vec<_> = sources.iter().map(|&(_, row)| self.labels[row as usize]).collect();
        let partition = Partition::from_labels(&labels);

        let n_cells = places.tissue.n_cells();
        let (mut labels, mut confidence) = (vec![None; n_cells], vec![0.0; n_cells]);
        for (&(cell, row), &label) in sources.iter().zip(partition.labels()) {
            labels[cell as usize] = Some(label);
            confidence[cell as usize] = self.confidence[row as usize].clamp(0.0, 1.0);
        }
        let Self { silhouette, rexel_size, rexels, trials, .. } = self;
        let (sizes, n_empty) = (partition.sizes().to_vec(), places.empty.len());
        Domains { labels, confidence, sizes, silhouette, rexel_size, rexels, trials, n_empty }
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}
