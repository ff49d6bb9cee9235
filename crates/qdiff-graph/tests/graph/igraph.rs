//! Comparisons with igraph's results, as stored by `tests/data/igraph_reference.py`.

use std::{fs, path::Path};

use approx::assert_relative_eq;
use qdiff_core::AffinityGraph;
use qdiff_graph::{Leiden, Objective, Partition};

/// Single runs on graphs this small differ by several percent, so means are compared.
const SEEDS: u64 = 200;

/// What igraph found in one graph under one setting.
struct Case {
    name: String,
    graph: AffinityGraph,
    objective: Objective,
    resolution: f64,
    max_iterations: usize,
    mean_quality: f64,
    quality: f64,
    partition: Partition,
}

fn read<T>(file: &str, parse: impl Fn(&[&str]) -> T) -> Vec<T> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(file);
    let text = fs::read_to_string(path).unwrap();
    assert!(!text.is_empty(), "{file} is empty");
    text.lines().map(|line| parse(&line.split(' ').collect::<Vec<_>>())).collect()
}

fn cases() -> impl Iterator<Item = Case> {
    ["karate", "neighbors", "hubs"].into_iter().flat_map(|name| {
        let edges = read(&format!("{name}.edges"), |fields| {
            (fields[0].parse().unwrap(), fields[1].parse().unwrap(), fields[2].parse().unwrap())
        });
        read(&format!("{name}.igraph"), |fields| {
            let labels: Vec<u32> = fields[5..].iter().map(|label| label.parse().unwrap()).collect();
            Case {
                name: format!("{name} {}", fields[..3].join(" ")),
                graph: AffinityGraph::from_edges(labels.len(), edges.iter().copied()).unwrap(),
                objective: if fields[0] == "cpm" { Objective::Cpm } else { Objective::Modularity },
                resolution: fields[1].parse().unwrap(),
                max_iterations: if fields[2] == "-1" { 100 } else { fields[2].parse().unwrap() },
                mean_quality: fields[3].parse().unwrap(),
                quality: fields[4].parse().unwrap(),
                partition: Partition::from_labels(&labels),
            }
        })
    })
}

#[test]
fn igraphs_partitions_get_the_same_score() {
    for case in cases() {
        let quality = case.objective.quality(&case.graph, &case.partition, case.resolution);
        assert_relative_eq!(quality.unwrap(), case.quality, max_relative = 1e-12);
    }
}

#[test]
fn quality_is_within_half_a_percent_of_igraphs_or_above() {
    for Case { name, graph, objective, resolution, max_iterations, mean_quality, .. } in cases() {
        let leiden = Leiden::default().objective(objective).resolution(resolution);
        let leiden = leiden.tolerance(0.0).max_iterations(max_iterations);
        let quality = |seed| leiden.clone().seed(seed).fit(&graph).unwrap().quality;
        let ours = (0..SEEDS).map(quality).sum::<f64>() / SEEDS as f64;
        assert!(ours >= 0.995 * mean_quality, "{name}: {ours} against {mean_quality}");
    }
}
