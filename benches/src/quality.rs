//! Clusters against known labels: ours, scanpy's, and the controls between the two.

mod tasks;

use anyhow::Result;
use qdiff::{
    Grid,
    io::{Annotations, Dataset, Metadata, Scale},
    pipeline::Destination,
    prelude::*,
};

use self::tasks::Task;
use crate::{
    inputs::{Scratch, codes, normalize, read_counts},
    measure::{figures, peer},
    table::{self, mean},
};

const METHODS: [&str; 8] = [
    "qdiff",
    "scanpy",
    "qdiff at q = 1",
    "scanpy's graph, our rule",
    "our graph, resolution 1",
    "landmarks (a quarter)",
    "tuned q and φ",
    "paper, k = 64",
];

const GRAPH_FIGURES: [&str; 7] = [
    "Purity",
    "scanpy's",
    "Mean degree",
    "scanpy's",
    "Largest degree",
    "scanpy's",
    "Edges kept by landmarks",
];

/// The figures of one task under one seed: an ARI per method, then those of the graphs.
type Scores = Vec<f64>;

pub(crate) fn run(seeds: u64) -> Result<()> {
    let groups = [
        ("Types", tasks::types()?),
        ("Conditions", tasks::conditions()?),
        ("Simulated", tasks::simulated()?),
        ("Panels", tasks::panels()?),
    ];
    for (title, tasks) in groups.into_iter().filter(|group| !group.1.is_empty()) {
        let files = run_scanpy(&tasks, seeds)?;
        let mut scores = Vec::new();
        for (task, file) in tasks.iter().zip(&files) {
            let (cells, scanpy) = (normalize(task.counts.clone())?, read_counts(&file.0)?.1);
            let trials = (0..seeds).map(|seed| score(&cells, &task.truth, &scanpy, seed));
            scores.push(trials.collect::<Result<Vec<_>>>()?);
        }
        print(&format!("{title}: ARI, means of {seeds} seeds"), &METHODS, 0, &tasks, &scores);
        if title == "Types" {
            print("Types: the graphs", &GRAPH_FIGURES, METHODS.len(), &tasks, &scores);
        }
    }
    Ok(())
}

/// Files that hold scanpy's graph and clusters for each seed.
fn run_scanpy(tasks: &[Task], seeds: u64) -> Result<Vec<Scratch>> {
    let save = |(number, task): (usize, &Task)| {
        let file = Scratch::new(&format!("quality-{number}.h5ad"))?;
        let names = |count: usize| (0..count).map(|it| format!("n{it}")).collect();
        let metadata = Metadata::new(names(task.counts.n_cells()), names(task.counts.n_genes()));
        let dataset = Dataset { matrix: task.counts.clone(), scale: Scale::Counts, metadata };
        Destination::file(&file.0)?.save_dataset(&dataset, &Annotations::default())?;
        Ok(file)
    };
    let files = tasks.iter().enumerate().map(save).collect::<Result<Vec<_>>>()?;
    figures(
        peer("scanpy_cluster.py")
            .arg("seeds")
            .arg(seeds.to_string())
            .args(files.iter().map(|it| &it.0)),
    )?;
    Ok(files)
}

fn score(cells: &Expression, truth: &[u32], scanpy: &Metadata, seed: u64) -> Result<Scores> {
    let kernel = Kernel::default().seed(seed);
    let graph = |kernel: Kernel| kernel.graph(cells).map(|it| it.affinities);
    let ours = graph(kernel.clone().search(Search::Exact))?;
    let theirs = AffinityGraph::from_sprs(scanpy.graph(&format!("connectivities_{seed}"))?.view())?;
    let sampled = graph(kernel.clone().search(Search::Landmark).landmarks(cells.n_cells() / 4))?;
    let by_rule =
        |graph: &AffinityGraph| Clustering::default().seed(seed).fit(graph).map(|it| it.partition);
    let at_one =
        |graph: &AffinityGraph| Leiden::default().seed(seed).fit(graph).map(|it| it.partition);

    let partitions = [
        by_rule(&graph(kernel.clone())?)?,
        Partition::from_labels(&codes(scanpy, &format!("leiden_{seed}"))?),
        by_rule(&graph(kernel.clone().q(1.0))?)?,
        by_rule(&theirs)?,
        at_one(&ours)?,
        by_rule(&sampled)?,
        by_rule(&graph(kernel.tune(cells, &Grid::default())?.kernel)?)?,
        at_one(&graph(Kernel::paper().neighbors(64))?)?,
    ];
    let aris = partitions.iter().map(|it| adjusted_rand_index(it.labels(), truth));
    let mut scores = aris.collect::<Result<Vec<_>, _>>()?;

    let graphs = [&ours, &theirs];
    scores.extend(graphs.map(|graph| purity(graph, truth)));
    scores.extend(graphs.map(|graph| mean(degrees(graph))));
    scores.extend(graphs.map(|graph| degrees(graph).fold(0.0, f64::max)));
    let is_kept = |(a, b, _): (u32, u32, f32)| sampled.neighbors(a as usize).any(|it| it.0 == b);
    scores.push(mean(ours.edges().map(is_kept).map(f64::from)));
    Ok(scores)
}

/// The share of edge weight that joins equal labels.
fn purity(graph: &AffinityGraph, truth: &[u32]) -> f64 {
    let pure = graph
        .edges()
        .map(|(a, b, it)| if truth[a as usize] == truth[b as usize] { it } else { 0.0 });
    mean(pure.map(f64::from)) / mean(graph.edges().map(|it| f64::from(it.2)))
}

fn degrees(graph: &AffinityGraph) -> impl Iterator<Item = f64> {
    (0..graph.n_cells()).map(|cell| graph.neighbors(cell).len() as f64)
}

/// Prints the figures from `first` on. The last row has their mean, and its deviation over seeds.
fn print(title: &str, columns: &[&str], first: usize, tasks: &[Task], scores: &[Vec<Scores>]) {
    let figures = || first..first + columns.len();
    let show =
        |value: f64, decimals: usize| format!("{value:.*}", if value > 2.0 { 0 } else { decimals });
    table::header(title, &[&["Data"], columns].concat());
    for (task, trials) in tasks.iter().zip(scores) {
        let cells = figures().map(|at| show(mean(trials.iter().map(|it| it[at])), 2));
        table::row(&[task.name.clone()].into_iter().chain(cells).collect::<Vec<_>>());
    }
    let overall = figures().map(|at| {
        let by_seed =
            || (0..scores[0].len()).map(move |seed| mean(scores.iter().map(|it| it[seed][at])));
        let center = mean(by_seed());
        let deviation = mean(by_seed().map(|it| (it - center).powi(2))).sqrt();
        if center > 2.0 { show(center, 0) } else { format!("{center:.3} ± {deviation:.3}") }
    });
    table::row(&["**mean**".into()].into_iter().chain(overall).collect::<Vec<_>>());
}
