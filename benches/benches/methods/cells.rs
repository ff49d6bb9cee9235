//! The kernel, and all that follows from its graph.

use qdiff::{
    Cpu, Genes, Grid, InstructionSet, Shard,
    factor::{
        embedding::{Branching, local_dimension},
        programs::{Method, PcaGraph},
        projection::{LinearMap, Model, Projector},
    },
    graph::{Dendrogram, KMeans},
    prelude::*,
    stats::{Bootstrap, EnrichmentTest, GeneSets, ReplicateTest, Statistic, silhouettes},
};

use crate::Group;

const GENES: usize = 20_000;

pub(crate) fn methods(group: &mut Group<'_>, n_cells: usize) {
    let simulator = CellSimulator::new(n_cells, GENES);
    let simulated = simulator.simulate().unwrap();
    let normalize = || Expression::from_counts(simulated.counts.clone(), Normalization::default());
    let cells = normalize().unwrap();
    group.time("simulate", || simulator.simulate());
    group.time("copy and normalise", normalize);

    let graph = Kernel::default().graph(&cells).unwrap();
    kernel(group, &cells);
    group.time("map", || Kernel::default().map(&graph, &cells, &cells));
    group.time("leiden", || Leiden::default().fit(&graph.affinities));
    group.time("clustering", || Clustering::default().fit(&graph.affinities));
    group.time("k-means", || KMeans::new(20).fit(graph.coordinates.as_ref().unwrap().view()));
    statistics(group, (&simulated.counts, &cells), &simulated.types);
    factors(group, &cells, &graph.affinities);

    let few = cells.select_cells(&(0..n_cells as u32 / 4).collect::<Vec<_>>()).unwrap();
    let distances = Kernel::paper().separations(&few).unwrap().mapv(f64::sqrt);
    group.time("affinities of a quarter", || Kernel::paper().affinities(&few));
    group.time("ward of a quarter", || Dendrogram::ward(distances.view()));
    let labels = &simulated.types[..few.n_cells()];
    group.time("silhouettes of a quarter", || silhouettes(distances.view(), labels));
}

fn kernel(group: &mut Group<'_>, cells: &Expression) {
    for set in InstructionSet::available() {
        let kernel = Kernel::paper().backend(Cpu::new(set).unwrap());
        group.time(&format!("paper's graph/{set}"), || kernel.graph(cells));
    }
    let batches: Vec<u32> = (0..cells.n_cells() as u32).map(|cell| cell % 4).collect();
    group.time("paper's graph in one shard", || Kernel::paper().part(cells, Shard::WHOLE));
    group.time("nearest", || Kernel::paper().nearest(cells));
    group.time("default graph", || Kernel::default().graph(cells));
    group.time("graph with batches", || Kernel::default().batches(&batches).graph(cells));
    group.time("tune", || Kernel::default().tune(cells, &Grid::default()));
}

fn statistics(group: &mut Group<'_>, (counts, cells): (&Matrix, &Expression), types: &[u32]) {
    let labels: Vec<_> = types.iter().copied().map(Some).collect();
    let donors: Vec<_> = (0..types.len() as u32).map(|cell| Some(cell % 3)).collect();
    let (groups, emd) =
        (Groups::new(&labels), MarkerTest::default().statistic(Statistic::EarthMover));
    group.time("rank-sum", || MarkerTest::default().genes(cells, groups));
    group.time("earth mover", || emd.genes(cells, groups.between(0, 1)));
    group.time("replicates", || ReplicateTest::default().genes(counts, groups, &donors));
    group.time("bootstrap ARI", || Bootstrap::default().adjusted_rand_index(types, &donors));
}

fn factors(group: &mut Group<'_>, cells: &Expression, graph: &AffinityGraph) {
    let names: Vec<_> = (0..GENES).map(|gene| format!("g{gene}")).collect();
    let (genes, fit) = (Genes::new(&names), |method| Nmf::default().fit(cells, method));
    let programs = fit(Method::Graph(graph)).unwrap();
    let model = Model::from_programs(&programs, cells, genes.clone()).unwrap();
    group.time("qnmf", || fit(Method::Graph(graph)));
    group.time("plain nmf", || fit(Method::Plain));
    group.time("projective nmf", || fit(Method::Projective));
    group.time("knmf's graph", || PcaGraph::default().build(cells));
    group.time("project", || Projector::default().project(&model, cells, &genes));
    let sets = GeneSets::new(&names, &names.windows(50).step_by(10).collect::<Vec<_>>()).unwrap();
    group.time("enrichment", || EnrichmentTest::default().programs(&sets, programs.weights.view()));

    let embedding = Phate::default().fit(graph).unwrap();
    let places = embedding.coordinates.view();
    group.time("qphate", || Phate::default().fit(graph));
    group.time("branches", || Branching::default().fit(graph, &embedding));
    group.time("local dimension", || local_dimension(places, 30));
    group.time("linear map", || LinearMap::default().fit(cells, places, genes.clone()));
}
