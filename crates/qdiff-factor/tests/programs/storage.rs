//! Storing and loading a model.

use qdiff_core::Normalization;
use qdiff_factor::{
    Error,
    projection::{Genes, Kind, LinearMap, Model, Parts},
};

use crate::support::*;

fn linear() -> Model {
    let counts = expression(&random((8, 3), 1.0, 0)).into_matrix();
    let cells = qdiff_core::Expression::from_counts(counts, Normalization::default()).unwrap();
    let genes = Genes { ids: Some(genes(3).names), ..Genes::new(["α", "", "a,\n"]) };
    LinearMap::default().fit(&cells, random((8, 2), 1.0, 1).view(), genes).unwrap().model
}

#[test]
fn models_come_back_unchanged() {
    for model in [linear(), programs_model(&random((8, 5), 0.7, 0), 3).1] {
        assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
        assert_eq!(Model::from_parts(model.parts().clone()).unwrap(), model);
        assert_eq!(Kind::from_name(model.parts().kind.name()), Ok(model.parts().kind));
    }
}

#[test]
fn every_cut_and_every_altered_byte_is_noticed() {
    let bytes = linear().to_bytes();
    for at in 0..bytes.len() {
        let mut altered = bytes.clone();
        altered[at] ^= 0x40;
        assert!(Model::from_bytes(&bytes[..at]).is_err() && Model::from_bytes(&altered).is_err());
    }
}

#[test]
fn a_later_format_is_told_from_damage() {
    let mut bytes = linear().to_bytes();
    bytes[b"qdiff model\n".len()] = 2;
    assert_eq!(Model::from_bytes(&bytes), Err(Error::Version { found: 2 }));
}

#[test]
fn parts_that_do_not_fit_together_are_refused() {
    let after = |change: fn(&mut Parts)| {
        let mut parts = linear().parts().clone();
        change(&mut parts);
        Model::from_parts(parts)
    };
    assert_refused(after(|it| it.version = 7), "format version 7");
    assert_refused(after(|it| it.means.clear()), "0 gene means; expected 3");
    assert_refused(after(|it| it.genes.ids = Some(Vec::new())), "0 gene ids; expected 3");
    assert_refused(after(|it| it.weights[[0, 1]] = f32::NAN), "entry 1 of its weights is NaN");
    assert_refused(after(|it| it.deviations[2] = -1.0), "entry 2 of its gene deviations is -1");
    assert_refused(after(|it| it.total = Some(0.0)), "its total is 0");
    assert_refused(Kind::from_name("tree"), "\"tree\"");
}
