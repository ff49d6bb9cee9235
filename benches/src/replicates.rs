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

/// The seeds without an effect. The peer is slow, and takes only the first of them.
const NULL_SEEDS: u64 = 11;

/// What one test found in one type of one study.
struct Score {
    found: usize,
    planted: usize,
    seconds: f64,
}

pub(crate) fn run() -> Result<()> {
    table::header(
        "2,400 cells and 3,000 genes, tested within each type at FDR 0.05",
        &[
            "Donors",
            "Types",
            "Two-fold genes",
            "Test",
            "Median found",
            "Power",
            "False share",
            "Time",
        ],
    );
    compare(false, 1, 0, NULL_SEEDS)?;
    for is_paired in [false, true] {
        compare(is_paired, 1, 300, 1)?;
        compare(is_paired, 3, 300, 1)?;
    }
    Ok(())
}

fn compare(is_paired: bool, n_types: usize, n_planted: usize, n_seeds: u64) -> Result<()> {
    let (name, n_donors) = if is_paired { ("4 pairs", 4) } else { ("4 against 4", 8) };
    let mut scores = [const { Vec::new() }; 3];
    for seed in 0..n_seeds {
        let cells = CellSimulator::new(2400, GENES).types(n_types).genes_per_cell(500.0).seed(seed);
        let study = StudySimulator::new(cells, n_donors).paired(is_paired);
        let found = test(&study.responding(n_planted, 2.0).simulate()?, seed == 0)?;
        scores.iter_mut().zip(found).for_each(|(scores, found)| scores.extend(found));
    }
    for (test, mut scores) in ["qdiff", "PyDESeq2", "qdiff --per-cell"].into_iter().zip(scores) {
        scores.sort_by_key(|it| it.found);
        let power = mean(scores.iter().map(|it| it.planted as f64 / n_planted as f64));
        let false_share = |it: &Score| (it.found - it.planted) as f64 / it.found.max(1) as f64;
        let [lower, upper] = [scores.len() - 1, scores.len()].map(|at| scores[at / 2].found as f64);
        table::row(&[
            name.into(),
            n_types.to_string(),
            n_planted.to_string(),
            test.into(),
            f64::midpoint(lower, upper).to_string(),
            if n_planted > 0 { format!("{power:.3}") } else { String::new() },
            format!("{:.3}", mean(scores.iter().map(false_share))),
            seconds(mean(scores.iter().map(|it| it.seconds))),
        ]);
    }
    Ok(())
}

/// The scores in each type: of qdiff, of the peer, and of the test of cells.
fn test(study: &SimulatedStudy, with_peer: bool) -> Result<[Vec<Score>; 3]> {
    let file = save(study)?;
    let input = Input::read(&file.0, &ReadSettings::default(), Normalization::default())?;
    let score = |seconds, found: Vec<usize>| {
        let planted = found.iter().filter(|&&gene| study.log2_folds[gene] != 0.0).count();
        Score { found: found.len(), planted, seconds }
    };
    let of_outcome = |(seconds, outcome): &(f64, MarkerOutcome)| {
        let found = outcome.markers.comparisons.iter().map(|it| it.significant(FDR));
        found.map(|it| score(*seconds, it.map(|it| it.feature as usize).collect())).collect()
    };
    let step = MarkerStep::new("condition").between("1", "0").within("label");
    let (of_sums, of_cells) = (step.clone().replicate("donor"), step.per_cell());
    let (ours, per_cell) =
        (fastest(1, || of_sums.run(&input))?, fastest(1, || of_cells.run(&input))?);

    let mut of_peer = Vec::new();
    if with_peer {
        let sums = Scratch::new("sums.csv")?;
        Destination::file(&sums.0)?.save_frame(&ours.1.sums()?)?;
        let theirs = figures(peer("deseq.py").arg(&sums.0))?;
        for level in ours.1.level_names.iter().flatten() {
            let rate = |gene| theirs.get(&format!("{level} {gene}"));
            let rates = input.metadata.gene_names.iter().map(rate).collect::<Result<Vec<_>>>()?;
            let found = (0..GENES).filter(|&gene| rates[gene] <= FDR).collect();
            of_peer.push(score(theirs.get("seconds")?, found));
        }
    }
    Ok([of_outcome(&ours), of_peer, of_outcome(&per_cell)])
}

/// As an h5ad, with the columns `donor`, `condition` and `label`.
pub(crate) fn save(study: &SimulatedStudy) -> Result<Scratch> {
    let matrix = study.cells.counts.clone();
    let names = |stem: &str, count: usize| (0..count).map(|it| format!("{stem}_{it}")).collect();
    let metadata = Metadata::new(names("cell", matrix.n_cells()), names("gene", matrix.n_genes()));
    let column = |codes: &[u32]| Column::Integer(codes.iter().map(|&it| it.into()).collect());
    let mut columns = Annotations::default();
    columns.obs("donor", column(&study.donors)).obs("condition", column(&study.conditions));
    columns.obs("label", column(&study.cells.types));
    let (file, dataset) =
        (Scratch::new("study.h5ad")?, Dataset { matrix, scale: Scale::Counts, metadata });
    Destination::file(&file.0)?.save_dataset(&dataset, &columns)?;
    Ok(file)
}
