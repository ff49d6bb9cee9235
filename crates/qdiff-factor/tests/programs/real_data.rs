//! Public data sets, in the folder that `QDIFF_DATA` names.

use std::path::PathBuf;

use ndarray::{Array1, Array2, ArrayView1, Axis};
use qdiff_core::{Expression, Kernel, Normalization};
use qdiff_factor::{
    programs::{Method, Nmf, Programs},
    projection::{Baseline, Genes, LinearMap, Model, Projector},
};
use qdiff_io::{Dataset, Orientation, ReadSettings, Scale};

use crate::support::*;

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set")).join(name)
}

struct Kang {
    cells: Expression,
    genes: Genes,
    is_stimulated: Array1<f32>,
    fit: Programs,
}

fn kang() -> Kang {
    let Dataset { matrix, metadata, .. } =
        qdiff_io::read(path("cells/kang_ifnb.h5ad"), &ReadSettings::default()).unwrap();
    let cells = Expression::from_counts(matrix, Normalization::default()).unwrap();
    let graph = Kernel::default().graph(&cells).unwrap().affinities;
    let (codes, levels) = metadata.column("condition").unwrap().to_categorical();
    Kang {
        fit: Nmf::default().fit(&cells, Method::Graph(&graph)).unwrap(),
        is_stimulated: codes
            .iter()
            .map(|it| f32::from(levels[it.unwrap() as usize] == "STIM"))
            .collect(),
        genes: Genes::new(metadata.gene_names),
        cells,
    }
}

fn correlation(a: ArrayView1<'_, f32>, b: ArrayView1<'_, f32>) -> f32 {
    let (a, b) = (&a - a.mean().unwrap(), &b - b.mean().unwrap());
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
}

/// The program with the most of Hallmark's interferon response in its top 20 genes, and how many.
fn interferon_program(kang: &Kang) -> (usize, usize) {
    let sets = std::fs::read_to_string(path("gene-sets/hallmark.gmt")).unwrap();
    let sets = sets.lines().filter(|line| line.starts_with("HALLMARK_INTERFERON"));
    let members: Vec<&str> = sets.flat_map(|line| line.split('\t')).collect();
    let is_member = |gene: &&(u32, f32)| members.contains(&&*kang.genes.names[gene.0 as usize]);
    let hits = kang.fit.top_genes(20).into_iter().map(|top| top.iter().filter(is_member).count());
    hits.enumerate().max_by_key(|program| program.1).unwrap()
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn an_interferon_program_tells_the_conditions_apart_in_cells_and_in_bulk() {
    let kang = kang();
    let (program, hits) = interferon_program(&kang);
    let in_cells = correlation(kang.fit.usages.column(program), kang.is_stimulated.view());
    assert!(hits >= 15 && in_cells > 0.6, "{hits} genes, correlation {in_cells}");

    // Arrays of 200 cells each, with ever more of them stimulated and an offset for each probe.
    let [control, stimulated] = [0.0, 1.0].map(|state| {
        (0..kang.cells.n_cells()).filter(|&it| kang.is_stimulated[it] == state).collect::<Vec<_>>()
    });
    let mut totals = Array2::<f32>::zeros((11, kang.cells.n_genes()));
    for (sample, mut total) in totals.rows_mut().into_iter().enumerate() {
        let pools = [(&stimulated, 20 * sample), (&control, 200 - 20 * sample)];
        for &cell in pools.iter().flat_map(|(pool, n)| pool[sample..].iter().step_by(10).take(*n)) {
            kang.cells.matrix().row(cell).iter().for_each(|(gene, it)| total[gene] += it.exp_m1());
        }
    }
    let arrays = (totals + 50.0).log2() + 3.0 * random((1, kang.cells.n_genes()), 1.0, 0);
    let doses = Array1::range(0.0, 11.0, 1.0);
    let state = kang.is_stimulated.view().insert_axis(Axis(1));
    for (model, score) in [
        (Model::from_programs(&kang.fit, &kang.cells, kang.genes.clone()).unwrap(), program),
        (LinearMap::default().fit(&kang.cells, state, kang.genes.clone()).unwrap().model, 0),
    ] {
        let bulk = Projector::default().project(&model, &expression(&arrays), &kang.genes).unwrap();
        let in_bulk = correlation(bulk.score(score).unwrap(), doses.view());
        assert!(bulk.baseline == Baseline::Cohort && in_bulk > 0.9, "correlation {in_bulk}");
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn microarrays_are_scored_as_a_cohort() {
    let kang = kang();
    let settings = ReadSettings::default().scale(Scale::Log).cells_in(Orientation::Rows);
    let arrays =
        qdiff_io::read(path("survival/crc_gse17536_expression.csv.gz"), &settings).unwrap();
    let (genes, values) =
        (Genes::new(arrays.metadata.gene_names), arrays.matrix.to_dense().unwrap());
    let model = Model::from_programs(&kang.fit, &kang.cells, kang.genes.clone()).unwrap();
    let projection = Projector::default().project(&model, &expression(&values), &genes).unwrap();
    assert!(projection.converged && projection.baseline == Baseline::Cohort);

    let marker = values.column(genes.names.iter().position(|name| name == "IFIT3").unwrap());
    let agreement = correlation(projection.score(interferon_program(&kang).0).unwrap(), marker);
    assert!(agreement > 0.6, "correlation {agreement}");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn plain_nmf_reaches_scikit_learns_loss() {
    // From benches/peers/nmf.py.
    for (name, loss) in [("kang_ifnb", 7_801_922.0), ("pancreas_endocrinogenesis", 1_655_102.0)] {
        let data = qdiff_io::read(path(&format!("cells/{name}.h5ad")), &ReadSettings::default());
        let cells =
            Expression::from_counts(data.unwrap().matrix, Normalization::default()).unwrap();
        assert!(Nmf::default().fit(&cells, Method::Plain).unwrap().loss < 1.001 * loss);
    }
}
