//! The q-diffusion paper's third case study: segment a tissue by the q-diffused MMD of its rexels,
//! and by two baselines. The default method is shown beside them.
//!
//! It takes an h5ad of counts with `obsm/spatial`, whose `obs` has the column `domain`.

use qdiff::{
    prelude::*,
    spatial::{Comparison, Lds, TissueGraph},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: domains COUNTS.h5ad")?;
    let input = qdiff::io::read(path, &ReadSettings::default())?;
    let (truth, names) = input.metadata.column("domain")?.to_categorical();
    let coordinates = input.metadata.coordinates()?.ok_or("the file has no coordinates")?;
    let tissue = TissueGraph::default().build(coordinates.view())?;
    let expression = Expression::from_counts(input.matrix, Normalization::MedianTotal)?;

    for (name, lds) in [
        ("q-diffused MMD", Lds::paper()),
        ("Gaussian MMD", Lds::new(Kernel::paper().q(1.0))),
        ("mean components", Lds::paper().comparison(Comparison::MeanComponents)),
        ("default", Lds::default()),
    ] {
        let found = lds.domains(names.len()).fit(&tissue, &expression)?;
        let ari = adjusted_rand_index(&found.labels, &truth)?;
        println!("{name}: silhouette {:.2}, ARI {ari:.2}", found.silhouette);
    }
    Ok(())
}
