//! The q-diffusion paper's trajectories (its Fig. 3): embeds the cells, finds the branches, and
//! lists the genes that tell the two largest apart.
//!
//! It takes a file of counts. The embedding does the job of `phate.PHATE().fit_transform`.

use qdiff::{factor::embedding::Branching, prelude::*};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: branches COUNTS")?;
    let input = qdiff::io::read(path, &ReadSettings::default())?;
    let expression = Expression::from_counts(input.matrix, Normalization::default())?;

    let graph = Kernel::default().graph(&expression)?.affinities;
    let branches = Branching::default().fit(&graph, &Phate::default().fit(&graph)?)?;
    println!("{} branches", branches.n_branches());

    let groups = Groups::new(&branches.labels).between(0, 1);
    let markers = MarkerTest::default().genes(&expression, groups)?;
    for marker in markers.comparisons[0].significant(0.05).take(20) {
        let gene = &input.metadata.gene_names[marker.feature as usize];
        println!("{gene}\thigher in branch {}\tFDR {:.1e}", u8::from(!marker.is_up()), marker.fdr);
    }
    Ok(())
}
