//! Gene programs: speed against scikit-learn, and the paper's Fig. 6b.

use anyhow::Result;
use qdiff::{
    factor::programs::{Method, PcaGraph},
    io::read_gene_sets,
    prelude::*,
    stats::{EnrichmentTest, GeneSets},
};

use crate::{
    inputs::{Scratch, normalize, read_counts, real},
    measure::{fastest, figures, megabytes, peer, process, qdiff},
    table::{self, ratio, seconds},
};

const FILES: [&str; 3] = ["kang_ifnb", "pbmc3k", "pancreas_endocrinogenesis"];

pub(crate) fn run() -> Result<()> {
    speed()?;
    enrichment()
}

fn speed() -> Result<()> {
    let columns = [
        "Input",
        "scikit-learn",
        "λ = 0",
        "Ratio",
        "Our loss over theirs",
        "λ = 1",
        "Command, with the graph",
        "Its memory",
    ];
    table::header("NMF at rank 16", &columns);
    let large =
        Scratch::simulated("programs", CellSimulator::new(100_000, 20_000).types(20).simulate()?)?;
    let files =
        FILES.iter().filter_map(|&name| Some((name, real(&format!("cells/{name}.h5ad"))?, 3)));
    for (name, file, runs) in files.chain([("100,000 x 20,000", large.0.clone(), 1)]) {
        let cells = normalize(read_counts(&file)?.0)?;
        let graph = Kernel::default().graph(&cells)?.affinities;
        let (plain, fit) = fastest(runs, || Nmf::default().fit(&cells, Method::Plain))?;
        let (smooth, _) = fastest(runs, || Nmf::default().fit(&cells, Method::Graph(&graph)))?;
        let command = process(1, qdiff("programs")?.arg(&file))?;

        let [mut theirs, mut gain, mut loss] = ["not run", "", ""].map(String::from);
        if runs > 1 {
            let peer = figures(peer("nmf.py").arg(&file))?;
            (theirs, gain) = (seconds(peer.get("seconds")?), ratio(peer.get("seconds")?, plain));
            loss = format!("{:+.3}%", 100.0 * (fit.loss / peer.get("loss")? - 1.0));
        }
        let whole = seconds(command.get("seconds")?);
        table::row(&[
            name.into(),
            theirs,
            seconds(plain),
            gain,
            loss,
            seconds(smooth),
            whole,
            megabytes(&command)?,
        ]);
    }
    Ok(())
}

fn enrichment() -> Result<()> {
    let Some(sets) = real("gene-sets/go_bp_human.gmt") else { return Ok(()) };
    let sets = read_gene_sets(sets)?;
    let title =
        "GO biological processes at FDR 0.1: programs of 16 with any / different processes found";
    table::header(title, &["Input", "qNMF", "kNMF", "NMF", "Projective NMF"]);
    for (name, file) in
        FILES.iter().filter_map(|&name| Some((name, real(&format!("cells/{name}.h5ad"))?)))
    {
        let (counts, metadata) = read_counts(&file)?;
        let (cells, sets) = (normalize(counts)?, GeneSets::new(&metadata.gene_names, &sets)?);
        let (ours, of_pca) =
            (Kernel::default().graph(&cells)?.affinities, PcaGraph::default().build(&cells)?);
        let mut row = vec![name.to_string()];
        for method in
            [Method::Graph(&ours), Method::Graph(&of_pca), Method::Plain, Method::Projective]
        {
            let weights = Nmf::default().fit(&cells, method)?.weights;
            let found = EnrichmentTest::default().programs(&sets, weights.view())?;
            let enriched =
                found.lists.iter().flat_map(|list| &list.sets).filter(|it| it.fdr <= 0.1);
            let processes: std::collections::HashSet<_> = enriched.map(|it| it.set).collect();
            row.push(format!("{} / {}", found.n_enriched(0.1), processes.len()));
        }
        table::row(&row);
    }
    Ok(())
}
