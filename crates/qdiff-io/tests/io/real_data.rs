//! Files from other programs, in the folder that `QDIFF_DATA` names. Totals are scanpy's.

use std::path::PathBuf;

use qdiff_io::{Annotations, Base, Column, Output};

use crate::support::*;

pub(crate) fn sample(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set")).join(name)
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn shapes_and_totals_match_scanpy() {
    for (name, shape, total) in [
        ("formats/10x_v2.h5", (12, 343), 12.0),
        ("formats/10x_v3_mtx", (1107, 507), 41_549.0),
        ("formats/anndata_v0.5.0.h5ad", (700, 765), 354_330.743),
        ("formats/anndata_v0.7.0.h5ad", (30, 20), 285.0),
        ("formats/anndata_v0.7.8.h5ad", (30, 20), 302.0),
        ("formats/anndata_v0.12.19_csc.h5ad", (89, 300), 120_858.0),
        ("cells/kang_ifnb.h5ad", (4420, 14053), 9_072_692.0),
        ("cells/hsmm_fpkm.h5ad", (271, 47192), 138_347_894.158),
        ("spatial/visium_mouse_brain/filtered_feature_bc_matrix.h5", (2695, 100), 132_231.0),
        ("survival/crc_gse17536_expression.csv.gz", (177, 16677), 23_024_374.812),
    ] {
        let matrix = read_any_scale(sample(name)).unwrap().matrix;
        assert_eq!((matrix.n_cells(), matrix.n_genes()), shape, "{name}");
        let sum: f64 = matrix.values().iter().map(|value| f64::from(value.abs())).sum();
        assert!((sum / total - 1.0).abs() < 1e-6, "{name}: {sum}");
    }
    assert_refused(read(sample("formats/anndata_v0.11.4.h5ad")), "no expression matrix X");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn the_same_data_in_two_formats_reads_the_same() {
    for (a, b) in [
        ("formats/10x_v2.h5", "formats/10x_v2_mtx"),
        ("formats/10x_v3.h5", "formats/10x_v3_mtx"),
        ("formats/anndata_v0.12.19_csr.h5ad", "formats/anndata_v0.12.19_csc.h5ad"),
        ("formats/anndata_v0.12.19_csr.h5ad", "formats/anndata_v0.12.19_dense.h5ad"),
        ("spatial/mob_rep11.h5ad", "spatial/mob_rep11.tsv.gz"),
    ] {
        assert_same(&read(sample(a)).unwrap(), &read(sample(b)).unwrap());
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn old_layouts_take_results() {
    for version in ["0.5.0", "0.7.0", "0.7.8"] {
        let scratch = Scratch::new();
        let (path, target) =
            (sample(&format!("formats/anndata_v{version}.h5ad")), scratch.path("out"));
        let input = read_any_scale(path).unwrap();
        let mut results = Annotations::default();
        results.obs("new", Column::Bool(vec![true; input.matrix.n_cells()]));
        Output::create(&target)
            .unwrap()
            .write_h5ad(Base::Input(&input.metadata), &results)
            .unwrap();

        let output = read_any_scale(&target).unwrap();
        assert_same(&input, &output);
        for name in input.metadata.column_names().unwrap() {
            assert_eq!(
                output.metadata.column(&name).unwrap(),
                input.metadata.column(&name).unwrap()
            );
        }
    }
}
