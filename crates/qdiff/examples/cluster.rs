//! Prints the cluster of each cell in a file of counts.
//!
//! It does the job of scanpy's `normalize_total`, `log1p`, `highly_variable_genes`, `pca`,
//! `neighbors` and `leiden`.

use qdiff::{io::Scale, prelude::*};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: cluster COUNTS")?;
    let input = qdiff::io::read(path, &ReadSettings::default())?;
    let expression = match input.scale {
        Scale::Counts => Expression::from_counts(input.matrix, Normalization::default())?,
        Scale::Log => Expression::from_log(input.matrix),
    };

    let graph = Kernel::default().graph(&expression)?;
    let clusters = Clustering::default().fit(&graph.affinities)?;
    for (cell, cluster) in input.metadata.cell_names.iter().zip(clusters.partition.labels()) {
        println!("{cell}\t{cluster}");
    }
    Ok(())
}
