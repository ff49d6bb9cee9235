//! Settings and results come back from serde as they were.

use std::fmt::Debug;

use qdiff::{
    Genes,
    factor::{programs, projection::Model},
    prelude::*,
    sim::{TissueSimulator, TrialSimulator},
};
use serde::{Serialize, de::DeserializeOwned};

/// Compared as text, since settings have no `PartialEq` and results may hold NaN.
#[track_caller]
fn stored<T: Serialize + DeserializeOwned + Debug>(value: &T) -> T {
    let back = postcard::from_bytes(&postcard::to_vec(value).unwrap()).unwrap();
    assert_eq!(format!("{back:?}"), format!("{value:?}"));
    back
}

#[test]
fn a_stored_graph_serves_every_later_step() {
    let simulated = stored(&CellSimulator::new(120, 400).types(3)).simulate().unwrap();
    let cells =
        Expression::from_counts(stored(&simulated).counts, Normalization::default()).unwrap();
    let kernel = stored(&Kernel::default().neighbors(9));
    let graph = stored(&kernel.graph(&stored(&cells)).unwrap());
    stored(&kernel.map(&graph, &cells, &cells).unwrap());

    let clusters = stored(&stored(&Clustering::default()).fit(&graph.affinities).unwrap());
    let labels: Vec<_> = clusters.partition.labels().iter().copied().map(Some).collect();
    stored(&stored(&MarkerTest::default()).genes(&cells, Groups::new(&labels)).unwrap());
    stored(&stored(&Phate::default()).fit(&graph.affinities).unwrap());
    let programs = stored(&Nmf::default().rank(3)).fit(&cells, programs::Method::Plain).unwrap();
    let genes = Genes::new((0..400).map(|gene| gene.to_string()));
    stored(&Model::from_programs(&stored(&programs), &cells, genes).unwrap());
}

#[test]
fn tissues_and_trials_are_stored() {
    let section = TissueSimulator::new(150, 20).simulate().unwrap();
    let tissue = stored(&TissueGraph::default()).build(section.coordinates.view()).unwrap();
    let data = TissueExpression::from_counts(&tissue, &section.counts).unwrap();
    stored(&stored(&ScGco::default().permutations(31)).fit(&data).unwrap());
    let cells = Expression::from_counts(section.counts, Normalization::MedianTotal).unwrap();
    stored(&stored(&Lds::default().domains(2)).fit(&tissue, &cells).unwrap());

    let patients = TrialSimulator::new(50).patients().unwrap();
    let cohort = Cohort::new(&patients.months, &patients.died).unwrap();
    let age = Term::numeric("age", patients.ages).unwrap();
    stored(&stored(&Cox::default()).fit(&cohort, &[age]).unwrap());
    stored(&KaplanMeier::default().fit(&cohort).unwrap());
}

#[test]
fn settings_left_out_take_their_defaults_and_broken_data_is_refused() {
    let read: Nmf = serde_json::from_str(r#"{"lambda": 2.0}"#).unwrap();
    assert_eq!(format!("{read:?}"), format!("{:?}", Nmf::default().lambda(2.0)));

    let matrix = |gene| format!(r#"{{"n_genes":2,"offsets":[0,1],"genes":[{gene}],"values":[1]}}"#);
    assert!(serde_json::from_str::<Matrix>(&matrix(1)).is_ok());
    assert!(serde_json::from_str::<Matrix>(&matrix(2)).is_err());
    let negative = r#"{"offsets":[0,1,2],"targets":[1,0],"weights":[-1,-1]}"#;
    assert!(serde_json::from_str::<AffinityGraph>(negative).is_err());
}
