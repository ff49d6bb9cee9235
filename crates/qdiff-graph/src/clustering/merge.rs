//! Joining the clusters that the rule would not have parted.

use std::collections::BTreeMap;

use qdiff_core::AffinityGraph;

use super::Rule;
use crate::{ClusterGraph, Partition, Result};

#[derive(Default)]
struct Cluster {
    /// The clusters of the input that this holds.
    members: Vec<usize>,
    size: usize,
    inside: f64,
    links: BTreeMap<usize, f64>,
}

/// Merges pairs of clusters, the least distinct first, while any pair fails the rule.
pub(super) fn merge(graph: &AffinityGraph, partition: &Partition, rule: Rule) -> Result<Partition> {
    let collapsed = ClusterGraph::new(graph, partition)?;
    let cluster = |own: usize| Cluster {
        members: vec![own],
        size: partition.sizes()[own],
        inside: collapsed.inside()[own],
        links: collapsed.neighbors(own).map(|(other, weight)| (other as usize, weight)).collect(),
    };
    let mut clusters: Vec<Cluster> = (0..partition.n_clusters()).map(cluster).collect();
    while let Some((kept, absorbed)) = least_distinct(&clusters, rule) {
        absorb(&mut clusters, kept, absorbed);
    }

    let mut merged = vec![0; clusters.len()];
    for (label, cluster) in (0..).zip(&clusters) {
        cluster.members.iter().for_each(|&member| merged[member] = label);
    }
    let labels: Vec<u32> = partition.labels().iter().map(|&it| merged[it as usize]).collect();
    Ok(Partition::from_labels(&labels))
}

fn least_distinct(clusters: &[Cluster], rule: Rule) -> Option<(usize, usize)> {
    let pairs = clusters.iter().enumerate().flat_map(|(a, first)| {
        first.links.range(a + 1..).map(move |(&b, &cut)| {
            let leak = |cluster: &Cluster| cut / (2.0 * cluster.inside + cut);
            let allowed = rule.cut(first.size + clusters[b].size);
            ((leak(first) + leak(&clusters[b])) / allowed, (a, b))
        })
    });
    pairs.filter(|pair| pair.0 > 1.0).max_by(|x, y| x.0.total_cmp(&y.0)).map(|pair| pair.1)
}

fn absorb(clusters: &mut [Cluster], kept: usize, absorbed: usize) {
    let Cluster { members, size, mut inside, links } = std::mem::take(&mut clusters[absorbed]);
    for (other, weight) in links {
        clusters[other].links.remove(&absorbed);
        if other == kept {
            inside += weight;
        } else {
            *clusters[other].links.entry(kept).or_default() += weight;
            *clusters[kept].links.entry(other).or_default() += weight;
        }
    }
    let kept = &mut clusters[kept];
    kept.members.extend(members);
    kept.size += size;
    kept.inside += inside;
}
