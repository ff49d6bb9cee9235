//! The q-diffusion paper's first case study: do the gene programs of a single-cell atlas tell who
//! gains from a drug?
//!
//! The paper's trial is not public, so this simulates one in which a single program does. On files,
//! the same steps are `qdiff programs`, `qdiff project` and `qdiff survival effects`.

use qdiff::{
    factor::{
        programs::Method,
        projection::{Genes, Model, Projector},
    },
    prelude::{Expression, Kernel, Nmf, Normalization},
    sim::TrialSimulator,
    survival::{Biomarker, Cohort, EffectTest, Term, Trial},
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let study = TrialSimulator::new(557).simulate()?;
    let genes = Genes::new((0..study.bulk.n_genes()).map(|gene| format!("gene_{gene}")));
    let atlas = Expression::from_counts(study.atlas.counts, Normalization::default())?;
    let tumors = Expression::from_counts(study.bulk, Normalization::default())?;

    let graph = Kernel::default().graph(&atlas)?;
    let programs = Nmf::default().fit(&atlas, Method::Graph(&graph.affinities))?;
    let model = Model::from_programs(&programs, &atlas, genes.clone())?;
    let projection = Projector::default().project(&model, &tumors, &genes)?;
    let usages = projection.scores.columns().into_iter();
    let markers = usages.map(|usage| Biomarker::score(usage.iter().map(|&it| it.into())));
    let markers = markers.collect::<Result<Vec<_>, _>>()?;

    let patients = study.patients;
    let cohort = Cohort::new(&patients.months, &patients.died)?;
    let trial = Trial::new(cohort, &patients.treated, vec![Term::numeric("age", patients.ages)?])?;
    let test = EffectTest::default();
    for found in test.screen(&trial, &markers)?.discoveries(0.05) {
        let stability = test.stability(&trial, &markers[found], 1000)?;
        let members = test.member_genes(&trial, &markers[found], &tumors)?;
        let truths = members.iter().map(|gene| study.programs[gene.rank_sum.feature as usize]);
        println!(
            "program {}: holds in {:.0}% of resamples; {} of its {} member genes are the planted ones",
            projection.reported[found],
            100.0 * stability.significant,
            truths.filter(|&program| program == Some(0)).count(),
            members.len(),
        );
    }
    Ok(())
}
