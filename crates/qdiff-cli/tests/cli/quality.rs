//! Floors under the quality of the defaults. `cargo xtask bench quality` has the comparison.

use qdiff::prelude::*;

use crate::support::{Folder, real};

fn cluster(simulation: &str) -> (Folder, String) {
    let folder = Folder::new();
    folder.run(&format!("simulate cells --cells 1500 --genes 8000 {simulation} -o cells.h5ad"));
    let summary = folder.run("cluster cells.h5ad -o cells.h5ad").summary;
    (folder, summary)
}

#[test]
fn one_population_is_one_cluster_at_any_spread_of_depth() {
    for spread in [1, 10] {
        assert!(
            cluster(&format!("--types 1 --depth-spread {spread}")).1.contains("Found 1 cluster,")
        );
    }
}

#[test]
fn a_rare_type_gets_its_own_cluster_under_a_tenfold_spread_of_depth() {
    let (folder, summary) = cluster("--type-shares 50,30,19,1 --depth-spread 10");
    assert!(summary.contains("Found 4 clusters"), "{summary}");
    assert!(folder.agreement("cells.h5ad", "qdiff_cluster") > 0.99);
}

fn read(name: &str) -> (Expression, qdiff::io::Metadata) {
    let input =
        qdiff::io::read(real(&format!("cells/{name}.h5ad")), &ReadSettings::default()).unwrap();
    (Expression::from_counts(input.matrix, Normalization::default()).unwrap(), input.metadata)
}

fn by_default(cells: &Expression) -> Partition {
    Clustering::default()
        .fit(&Kernel::default().graph(cells).unwrap().affinities)
        .unwrap()
        .partition
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn types_are_found_in_real_files() {
    let files =
        ["kang_ifnb", "zheng_sorted_pbmc", "pbmc3k", "pancreas_endocrinogenesis", "cellbench_5cl"];
    let aris = files.map(|name| {
        let (cells, metadata) = read(name);
        let codes = |column| metadata.column(column).unwrap().to_categorical().0;
        let second = codes(if name == "kang_ifnb" { "condition" } else { "label" });
        let truth: Vec<_> = codes("label").into_iter().zip(second).collect();
        adjusted_rand_index(by_default(&cells).labels(), &truth).unwrap()
    });
    assert!(aris.iter().sum::<f64>() / 5.0 > 0.73, "{aris:?}");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn stimulated_cells_are_told_from_controls_within_each_type() {
    let (all, metadata) = read("kang_ifnb");
    let [types, conditions] =
        ["label", "condition"].map(|it| metadata.column(it).unwrap().to_categorical());
    let (mut paper, mut default) = (Vec::new(), Vec::new());
    for own in 0..types.1.len() as u32 {
        let chosen: Vec<u32> =
            (0..).zip(&types.0).filter(|it| *it.1 == Some(own)).map(|it| it.0).collect();
        if chosen.len() >= 150 {
            let cells = all.select_cells(&chosen).unwrap();
            let truth: Vec<_> = chosen.iter().map(|&cell| conditions.0[cell as usize]).collect();
            let score = |found: Partition| adjusted_rand_index(found.labels(), &truth).unwrap();
            let graph = Kernel::paper().neighbors(64).graph(&cells).unwrap().affinities;
            paper.push(score(Leiden::default().fit(&graph).unwrap().partition));
            default.push(score(by_default(&cells)));
        }
    }
    assert!(paper.len() == 8 && paper.iter().sum::<f64>() / 8.0 >= 0.8, "{paper:?}");
    assert!(default.iter().sum::<f64>() / 8.0 >= 0.85, "{default:?}");
}
