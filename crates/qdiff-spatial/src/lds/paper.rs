//! The method as published: one parcellation, one matrix of distances, and a search by silhouette.

use ndarray::Array2;
use qdiff_core::{AffinityGraph, Expression, Kernel};
use qdiff_graph::{Dendrogram, Leiden, Partition};
use qdiff_stats::silhouettes;

use super::{
    Comparison, Grouping, Lds, Places, Trial, means,
    result::{Found, mean},
};
use crate::{
    Mmd, Parcellation, Result,
    error::{check_enough, require},
    rexels::count_positions,
};

const REXEL_SIZE: usize = 32;
const MOST_REXELS: usize = 1024;

/// The most domains that the search by Ward's linkage tries.
const MOST_SEARCHED: usize = 20;

/// Leiden's grid: these numbers of neighbours, with resolutions from 1/16 to 16.
const NEIGHBORS: [usize; 4] = [3, 5, 10, 20];
const RESOLUTIONS: i32 = 33;

/// A grouping of the rexels, with the neighbours and the resolution if Leiden made it.
type Candidate = (Partition, Option<(usize, f64)>);

pub(super) fn segment(
    settings: &Lds,
    kernel: Kernel,
    places: &Places<'_>,
    expression: &Expression,
) -> Result<Found> {
    let (monitor, n) = (&settings.monitor, places.cells.len());
    let rexels = Parcellation::new(n_rexels(settings, places))
        .seed(settings.seed)
        .monitor(monitor.clone())
        .divide(&places.tissue.points, &places.samples)?;
    let n_rexels = rexels.members.len();
    check_enough((settings.n_domains.unwrap_or(1), "domains"), (n_rexels, "rexels"))?;
    let distances = match settings.comparison {
        Comparison::Mmd => {
            let n_single = rexels.members.iter().filter(|cells| cells.len() == 1).count();
            let expected = "2 or more, since the adaptive kernel puts any two single cells equally \
                far apart; ask for fewer rexels";
            require(2 * n_single <= n_rexels, "the usual size of a rexel", 1.0, expected)?;
            Mmd::new(kernel).monitor(monitor.clone()).distances(expression, &rexels.members)?
        }
        Comparison::MeanComponents => means::distances(expression, &rexels, settings.seed)?,
    };

    monitor.begin("Grouping rexels", 0);
    let candidates = match settings.grouping {
        _ if distances.iter().all(|&it| it == 0.0) => {
            vec![(Partition::from_labels(&vec![0; n_rexels]), None)]
        }
        Grouping::Ward => by_ward(&distances, settings.n_domains)?,
        Grouping::Leiden => by_leiden(&distances, settings)?,
    };
    let mut trials = Vec::new();
    for (partition, leiden) in &candidates {
        let silhouette = mean(&silhouettes(distances.view(), partition.labels())?);
        let n_domains = partition.n_clusters();
        trials.push(Trial {
            n_domains,
            silhouette,
            agreement: 1.0,
            score: silhouette,
            leiden: *leiden,
        });
        monitor.advance(1)?;
    }
    let miss = |at: usize| settings.n_domains.map(|asked| asked.abs_diff(trials[at].n_domains));
    let order = |&a: &usize, &b: &usize| {
        miss(a).cmp(&miss(b)).then(trials[b].silhouette.total_cmp(&trials[a].silhouette))
    };
    let best = (0..trials.len()).min_by(order).unwrap_or(0);

    let domains = candidates[best].0.labels();
    let fits = silhouettes(distances.view(), domains)?;
    let (mut labels, mut confidence) = (vec![0; n], vec![0.0; n]);
    for ((cells, &domain), &fit) in rexels.members.iter().zip(domains).zip(&fits) {
        for row in cells.iter().map(|&cell| places.row_of(cell)) {
            (labels[row], confidence[row]) = (domain, fit as f32);
        }
    }
    let (silhouette, rexel_size) = (mean(&fits), (n + n_rexels / 2) / n_rexels);
    Ok(Found { labels, confidence, silhouette, rexel_size, rexels: Some(rexels), trials })
}

fn n_rexels(settings: &Lds, places: &Places<'_>) -> usize {
    let n = places.cells.len();
    let usual = (n / REXEL_SIZE).clamp(2 * settings.n_domains.unwrap_or(2), MOST_REXELS);
    let wanted = settings.rexel_size.map_or(usual, |size| n / size).max(places.samples.len());
    let positions = || count_positions(&places.tissue.points, &places.samples).into_iter().sum();
    settings.n_rexels.unwrap_or_else(|| wanted.min(positions()))
}

fn by_ward(distances: &Array2<f64>, n_domains: Option<usize>) -> Result<Vec<Candidate>> {
    let tree = Dendrogram::ward(distances.view())?;
    let searched = 2..=(distances.nrows() - 1).clamp(2, MOST_SEARCHED);
    let counts = n_domains.map_or(searched, |it| it..=it);
    Ok(counts.map(|count| (tree.cut(count), None)).collect())
}

fn by_leiden(distances: &Array2<f64>, settings: &Lds) -> Result<Vec<Candidate>> {
    let n = distances.nrows();
    let nearest = |rexel: usize| {
        let mut others: Vec<usize> = (0..n).filter(|&other| other != rexel).collect();
        others.sort_by(|&a, &b| distances[[rexel, a]].total_cmp(&distances[[rexel, b]]));
        others.truncate(NEIGHBORS[NEIGHBORS.len() - 1]);
        others
    };
    let nearest: Vec<_> = (0..n).map(nearest).collect();
    let leiden = Leiden::default().seed(settings.seed).monitor(settings.monitor.uncounted());

    let mut candidates: Vec<Candidate> = Vec::new();
    for neighbors in NEIGHBORS {
        let edges = (0..).zip(&nearest).flat_map(|(rexel, others)| {
            others.iter().take(neighbors).map(move |&other| (rexel, other as u32, 1.0))
        });
        let graph = AffinityGraph::from_edges(n, edges)?;
        for step in 0..RESOLUTIONS {
            let resolution = (f64::from(step - RESOLUTIONS / 2) / 4.0).exp2();
            let partition = leiden.clone().resolution(resolution).fit(&graph)?.partition;
            if candidates.iter().all(|known| known.0 != partition) {
                candidates.push((partition, Some((neighbors, resolution))));
            }
        }
    }
    Ok(candidates)
}
