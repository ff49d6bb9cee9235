//! Partitions as the algorithms hold them: by node, and by group.

use std::ops::Range;

/// Fewer nodes than this are not worth a task of their own.
const MIN_BATCH_NODES: usize = 8192;

/// Nodes divided into the groups `0..count`, in no particular order: a partition at work.
pub(crate) struct Groups {
    pub(crate) labels: Vec<u32>,
    pub(crate) count: usize,
}

impl Groups {
    /// The label of a node that is not in a group yet.
    pub(crate) const NONE: u32 = u32::MAX;

    pub(crate) fn singletons(n_nodes: usize) -> Self {
        Self { labels: (0..n_nodes as u32).collect(), count: n_nodes }
    }

    /// Numbers groups in order of first appearance. No label may reach the number of nodes.
    pub(crate) fn renumber(mut labels: Vec<u32>) -> Self {
        let mut numbers = vec![Self::NONE; labels.len()];
        let mut count = 0;
        for label in &mut labels {
            let number = &mut numbers[*label as usize];
            if *number == Self::NONE {
                *number = count as u32;
                count += 1;
            }
            *label = *number;
        }
        Self { labels, count }
    }

    /// The number of nodes in each group.
    pub(crate) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        for &label in &self.labels {
            sizes[label as usize] += 1;
        }
        sizes
    }

    /// Adds up one value per node into one per group.
    pub(crate) fn sum(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.count];
        for (&label, value) in self.labels.iter().zip(values) {
            sums[label as usize] += value;
        }
        sums
    }

    /// Lists the nodes of each group. `order` names every node once, and each list keeps to it.
    pub(crate) fn members(&self, order: impl IntoIterator<Item = u32>) -> Members {
        let mut offsets = vec![0; self.count + 1];
        for (group, size) in self.sizes().into_iter().enumerate() {
            offsets[group + 1] = offsets[group] + size;
        }
        let (mut nodes, mut next) = (vec![0; self.labels.len()], offsets.clone());
        for node in order {
            let place = &mut next[self.labels[node as usize] as usize];
            nodes[*place] = node;
            *place += 1;
        }
        Members { nodes, offsets }
    }
}

/// The nodes of each group.
pub(crate) struct Members {
    /// All nodes, group after group.
    pub(crate) nodes: Vec<u32>,
    offsets: Vec<usize>,
}

impl Members {
    pub(crate) fn of(&self, group: usize) -> &[u32] {
        &self.nodes[self.offsets[group]..self.offsets[group + 1]]
    }

    /// The groups, in runs that are each worth a task. A small graph stays on the calling thread.
    pub(crate) fn batches(&self) -> Vec<Range<usize>> {
        let (mut batches, mut start) = (vec![], 0);
        for (end, &offset) in self.offsets.iter().enumerate().skip(1) {
            if offset - self.offsets[start] >= MIN_BATCH_NODES || end + 1 == self.offsets.len() {
                batches.push(start..end);
                start = end;
            }
        }
        batches
    }
}
