//! Labelled data sets, in the folder that `QDIFF_DATA` names.

use std::path::PathBuf;

use qdiff_factor::embedding::{Phate, neighbor_purity};

use crate::support::graph_of_counts;

#[test]
#[ignore = "needs QDIFF_DATA"]
fn neighbors_in_the_picture_share_labels() {
    let folder = PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set"));
    for (name, least) in [("pancreas_endocrinogenesis", 0.74), ("pbmc3k", 0.83)] {
        let path = folder.join(format!("cells/{name}.h5ad"));
        let cells = qdiff_io::read(path, &qdiff_io::ReadSettings::default()).unwrap();
        let labels = cells.metadata.column("label").unwrap().to_categorical().0;
        let embedding = Phate::default().fit(&graph_of_counts(cells.matrix)).unwrap();
        let purity = neighbor_purity(embedding.coordinates.view(), &labels, 16).unwrap();
        assert!(purity >= least, "{name}: {purity}");
    }
}
