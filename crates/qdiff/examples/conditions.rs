//! The q-diffusion paper's second case study: within each cell type, do the clusters tell
//! stimulated cells from controls?
//!
//! It takes an h5ad of counts whose `obs` has the columns `label` and `condition`.

use qdiff::{prelude::*, stats::Bootstrap};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: conditions COUNTS.h5ad")?;
    let input = qdiff::io::read(path, &ReadSettings::default())?;
    let (types, names) = input.metadata.column("label")?.to_categorical();
    let (conditions, _) = input.metadata.column("condition")?.to_categorical();
    let expression = Expression::from_counts(input.matrix, Normalization::default())?;

    for (own, name) in (0..).zip(names) {
        let cells: Vec<u32> =
            (0..).zip(&types).filter(|it| *it.1 == Some(own)).map(|it| it.0).collect();
        if cells.len() < 150 {
            continue;
        }
        let graph = Kernel::paper().neighbors(64).graph(&expression.select_cells(&cells)?)?;
        let clusters = Leiden::default().fit(&graph.affinities)?.partition;
        let truth: Vec<_> = cells.iter().map(|&cell| conditions[cell as usize]).collect();
        let ari = Bootstrap::default().adjusted_rand_index(&truth, clusters.labels())?;
        println!("{name}: ARI {:.2} ± {:.2}", ari.value, ari.std_dev);
    }
    Ok(())
}
