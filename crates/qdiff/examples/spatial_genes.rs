//! The scGCO paper's case study: the genes of a section, such as one of the olfactory bulb, whose
//! expression depends on the place.
//!
//! It takes counts with coordinates, and does the job of scGCO's `identify_spatial_genes`.

use qdiff::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: spatial_genes COUNTS")?;
    let input = qdiff::io::read(path, &ReadSettings::default())?;
    let coordinates = input.metadata.coordinates()?.ok_or("the input has no coordinates")?;

    let tissue = TissueGraph::default().build(coordinates.view())?;
    let found = ScGco::default().fit(&TissueExpression::from_counts(&tissue, &input.matrix)?)?;
    for gene in found.significant(0.05) {
        let (name, result) = (&input.metadata.gene_names[gene], found.genes[gene]);
        println!("{name}\t{} segments\tFDR {:.1e}", result.n_segments, result.fdr);
    }
    Ok(())
}
