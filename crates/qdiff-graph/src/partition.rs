use std::cmp::Reverse;

use qdiff_core::AffinityGraph;

use crate::{Error, Result, groups::Groups};

/// A division of cells into clusters.
///
/// Clusters are numbered from 0 by descending size, and among equal sizes by their lowest member.
/// So two partitions are equal exactly when they group the cells alike.
///
/// ```
/// use qdiff_graph::Partition;
///
/// let partition = Partition::from_labels(&[9, 4, 7, 7]);
/// assert_eq!(partition.labels(), [1, 2, 0, 0]);
/// assert_eq!(partition.sizes(), [2, 1, 1]);
/// assert_eq!(partition, Partition::from_labels(&[0, 1, 2, 2]));
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "Labels"))]
pub struct Partition {
    labels: Vec<u32>,
    sizes: Vec<usize>,
}

impl Partition {
    /// Groups the cells that share a label. The labels may be any numbers.
    pub fn from_labels(labels: &[u32]) -> Self {
        let is_compact = labels.iter().all(|&label| (label as usize) < labels.len());
        let groups = Groups::renumber(if is_compact { labels.to_vec() } else { ranks(labels) });
        let sizes = groups.sizes();

        // Groups come in order of their lowest member, which a stable sort keeps among ties.
        let mut by_size: Vec<usize> = (0..groups.count).collect();
        by_size.sort_by_key(|&group| Reverse(sizes[group]));
        let mut clusters = vec![0; groups.count];
        for (cluster, &group) in by_size.iter().enumerate() {
            clusters[group] = cluster as u32;
        }
        Self {
            labels: groups.labels.iter().map(|&group| clusters[group as usize]).collect(),
            sizes: by_size.iter().map(|&group| sizes[group]).collect(),
        }
    }

    /// The cluster of each cell.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The number of clusters. None is empty.
    pub fn n_clusters(&self) -> usize {
        self.sizes.len()
    }

    /// The number of cells in each cluster, in descending order.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The clusters as groups of the cells of `graph`, if that is what they are.
    pub(crate) fn groups_in(&self, graph: &AffinityGraph) -> Result<Groups> {
        let (labels, cells) = (self.labels.len(), graph.n_cells());
        if labels != cells {
            return Err(Error::PartitionLength { labels, cells });
        }
        Ok(Groups { labels: self.labels.clone(), count: self.n_clusters() })
    }
}

/// Replaces each label by its rank among the distinct labels.
fn ranks(labels: &[u32]) -> Vec<u32> {
    let mut distinct = labels.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    labels.iter().map(|label| distinct.partition_point(|other| other < label) as u32).collect()
}

/// What serde reads. The sizes are counted again.
#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(rename = "Partition")]
struct Labels {
    labels: Vec<u32>,
    #[serde(rename = "sizes")]
    _sizes: Vec<usize>,
}

#[cfg(feature = "serde")]
impl From<Labels> for Partition {
    fn from(stored: Labels) -> Self {
        Self::from_labels(&stored.labels)
    }
}
