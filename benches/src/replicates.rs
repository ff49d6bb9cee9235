//! The test of replicates against `PyDESeq2`, on the same sums of simulated donors.

use anyhow::Result;
use qdiff::{
    io::{Annotations, Column, Dataset, Metadata, Scale},
    pipeline::{Destination, Input, MarkerOutcome, MarkerStep},
    prelude::*,
    sim::{SimulatedStudy, StudySimulator},
};

use crate::{
    inputs::Scratch,
    measure::{fastest, figures, peer},
    table::{self, mean, seconds},
};

const GENES: usize = 3000;
const FDR: f64 = 0.05;

/// What one test found in one study.
struct Score {
    found: usize,
    planted: usize,
    seconds: f64,
}

pub(crate) fn run() -> Result<()> {
    table::header(
        "Donors of 300 cells and 3,000 genes, at FDR 0.05",
        &["Donors", "Two-fold genes", "Test", "Median found", "Power", "False share", "Time"],
    );
    compare("4 against 4", 8, false, 0)?;
    compare("4 against 4", 8, false, 300)?;
    compare("4 pairs", 4, true, 300)
}

fn compare(name: &str, n_donors: usize, is_paired: bool, n_planted: usize) -> Result<()> {
    let mut scores = [const { Vec::new() }; 3];
    for seed in 0..5 {
        let cells = CellSimulator::new(2400, GENES).types(1).genes_per_cell(500.0).seed(seed);
        let study = StudySimulator::new(cells, n_donors).paired(is_paired);
        let found = test(&study.responding(n_planted, 2.0).simulate()?, is_paired)?;
        scores.iter_mut().zip(found).for_each(|(scores, score)| scores.push(score));
    }
    for (test, mut scores) in ["qdiff", "PyDESeq2", "qdiff --per-cell"].into_iter().zip(scores) {
        scores.sort_by_key(|it| it.found);
        let power = mean(scores.iter().map(|it| it.planted as f64 / n_planted as f64));
        let false_share = |it: &Score| (it.found - it.planted) as f64 / it.found.max(1) as f64;
        table::row(&[
            name.into(),
            n_planted.to_string(),
            test.into(),
            scores[scores.len() / 2].found.to_string(),
            if n_planted > 0 { format!("{power:.3}") } else { String::new() },
            format!("{:.3}", mean(scores.iter().map(false_share))),
            seconds(mean(scores.iter().map(|it| it.seconds))),
        ]);
    }
    Ok(())
}

/// The scores of qdiff, of the peer, and of the test of cells.
fn test(study: &SimulatedStudy, is_paired: bool) -> Result<[Score; 3]> {
    let file = save(study)?;
    let input = Input::read(&file.0, &ReadSettings::default(), Normalization::default())?;
    let score = |seconds, found: Vec<usize>| {
        let planted = found.iter().filter(|&&gene| study.log2_folds[gene] != 0.0).count();
        Score { found: found.len(), planted, seconds }
    };
    let of_outcome = |(seconds, outcome): &(f64, MarkerOutcome)| {
        let found = outcome.markers.comparisons[0].significant(FDR);
        score(*seconds, found.map(|it| it.feature as usize).collect())
    };
    let step = MarkerStep::new("condition").between("1", "0");
    let (of_sums, of_cells) = (step.clone().replicate("donor"), step.per_cell());
    let (ours, per_cell) =
        (fastest(1, || of_sums.run(&input))?, fastest(1, || of_cells.run(&input))?);

    let sums = Scratch::new("sums.csv")?;
    Destination::file(&sums.0)?.save_frame(&ours.1.sums()?)?;
    let design = if is_paired { "paired" } else { "unpaired" };
    let theirs = figures(peer("deseq.py").arg(&sums.0).arg(design))?;
    let rates = input.metadata.gene_names.iter().map(|gene| theirs.get(gene));
    let rates = rates.collect::<Result<Vec<_>>>()?;
    let found = (0..GENES).filter(|&gene| rates[gene] <= FDR).collect();
    Ok([of_outcome(&ours), score(theirs.get("seconds")?, found), of_outcome(&per_cell)])
}

fn save(study: &SimulatedStudy) -> Result<Scratch> {
    let matrix = study.cells.counts.clone();
    let names = |stem: &str, count: usize| (0..count).map(|it| format!("{stem}_{it}")).collect();
    let metadata = Metadata::new(names("cell", matrix.n_cells()), names("gene", GENES));
    let column = |codes: &[u32]| Column::Integer(codes.iter().map(|&it| it.into()).collect());
    let mut columns = Annotations::default();
    columns.obs("donor", column(&study.donors)).obs("condition", column(&study.conditions));
    let (file, dataset) =
        (Scratch::new("study.h5ad")?, Dataset { matrix, scale: Scale::Counts, metadata });
    Destination::file(&file.0)?.save_dataset(&dataset, &columns)?;
    Ok(file)
}
