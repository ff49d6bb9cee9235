//! Blood cells with and without interferon (Kang et al. 2018), in the folder `QDIFF_DATA` names.

use std::path::PathBuf;

use qdiff_core::{Expression, Normalization, random::generator};
use qdiff_io::{Metadata, ReadSettings, read, read_gene_sets};
use qdiff_stats::{EnrichmentTest, GeneSets, Groups, MarkerTest};
use rand::seq::SliceRandom;

use crate::support::*;

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set")).join(name)
}

fn kang() -> (Expression, Metadata) {
    let data = read(path("cells/kang_ifnb.h5ad"), &ReadSettings::default()).unwrap();
    (Expression::from_counts(data.matrix, Normalization::default()).unwrap(), data.metadata)
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn stimulated_cells_raise_the_interferon_response() {
    let (expression, metadata) = kang();
    let (codes, conditions) = metadata.column("condition").unwrap().to_categorical();
    assert_eq!(conditions, ["CTRL", "STIM"]);
    let hallmark = read_gene_sets(path("gene-sets/hallmark.gmt")).unwrap();
    let sets = GeneSets::new(&metadata.gene_names, &hallmark).unwrap();
    for test in [MarkerTest::default(), earth_mover().permutations(19)] {
        let found = test.genes(&expression, Groups::new(&codes).between(1, 0)).unwrap();
        let raised = found.comparisons[0].significant(1e-6).filter(|it| it.is_up());
        let genes: Vec<_> = raised.map(|it| it.feature).collect();
        let enriched = EnrichmentTest::default().lists(&sets, &[genes]).unwrap();
        let best = &enriched.lists[0].sets[0];
        assert!(hallmark[best.set].name.contains("INTERFERON") && best.fdr < 1e-50);
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn shuffled_cell_types_have_next_to_no_markers() {
    let (expression, metadata) = kang();
    let (mut codes, _) = metadata.column("label").unwrap().to_categorical();
    codes.shuffle(&mut generator(0, 0));
    let found = MarkerTest::default().genes(&expression, Groups::new(&codes)).unwrap();
    let markers = found.comparisons.iter().flat_map(|it| &it.markers);
    let p_values: Vec<_> = markers.clone().map(|it| it.p_value).collect();
    assert!((0.03..0.06).contains(&share_at_most(&p_values, 0.05)));
    assert!(markers.filter(|it| it.fdr <= 0.05).count() <= 2);
}
