use std::{fmt::Write, fs};

use ndarray::{Array2, array};
use proptest::prelude::*;
use qdiff_io::{Annotations, Base, Output, Result, read_coordinates};

use crate::{real_data::sample, support::*};

const HEADER: &str =
    "barcode,in_tissue,array_row,array_col,pxl_row_in_fullres,pxl_col_in_fullres\n";

fn join(text: &str) -> Result<Array2<f64>> {
    read_coordinates(Scratch::new().file("positions", text), &["a", "b"])
}

/// A Space Ranger folder in which cell `i` is at pixel row `-i` and pixel column `i + 0.1`.
fn space_ranger(positions: &str, header: &str) -> Scratch {
    let (scratch, mut text) = (Scratch::new(), header.to_owned());
    for (i, barcode) in cells().iter().enumerate().rev() {
        writeln!(text, "{barcode},1,7,8,-{i},{i}.1").unwrap();
    }
    fs::create_dir(scratch.path("spatial")).unwrap();
    scratch.file(&format!("spatial/{positions}"), text + "TTTTTTTT-1,0,0,0,5,5\n");
    fs::copy(data("10x_v3.h5"), scratch.path("filtered_feature_bc_matrix.h5")).unwrap();
    scratch
}

fn spots() -> Array2<f64> {
    array![[0.1, 0.0], [1.1, -1.0], [2.1, -2.0], [3.1, -3.0], [4.1, -4.0], [5.1, -5.0]]
}

#[test]
fn x_is_the_pixel_column_with_or_without_a_header_under_either_name() {
    for name in ["tissue_positions.csv", "tissue_positions_list.csv"] {
        for header in [HEADER, ""] {
            let dataset = read(space_ranger(name, header).folder()).unwrap();
            assert_is_the_fixture(&dataset);
            assert_eq!(dataset.metadata.coordinates().unwrap(), Some(spots()));
        }
    }
}

#[test]
fn only_space_rangers_own_matrices_take_the_positions_beside_them() {
    let scratch = space_ranger("tissue_positions.csv", HEADER);
    let coordinates = |path: &_| read(path).unwrap().metadata.coordinates().unwrap();
    let matrix = scratch.path("filtered_feature_bc_matrix.h5");
    assert_eq!(coordinates(matrix.as_path()), Some(spots()));
    assert_eq!(coordinates(scratch.copy("10x_v3.h5").as_path()), None);

    fs::remove_file(&matrix).unwrap();
    let folder = matrix.with_extension("");
    fs::create_dir(&folder).unwrap();
    for name in ["matrix.mtx.gz", "features.tsv", "barcodes.tsv"] {
        fs::copy(data("10x").join(name), folder.join(name)).unwrap();
    }
    assert_eq!(coordinates(scratch.folder()), Some(spots()));
}

#[test]
fn a_written_h5ad_keeps_the_coordinates_in_full_precision() {
    let scratch = space_ranger("tissue_positions.csv", HEADER);
    let table = scratch.file("st.tsv", "\tPcp4\tApod\n16.92x9.015\t1\t2\n3x4\t0\t1\n");
    let from_names = array![[16.92, 9.015], [3.0, 4.0]];
    for (input, expected) in [(scratch.folder(), spots()), (&table, from_names)] {
        let (input, path) = (read(input).unwrap().metadata, scratch.path("out.h5ad"));
        let output = Output::create(&path).unwrap();
        output.write_h5ad(Base::Input(&input), &Annotations::default()).unwrap();
        let written = read(&path).unwrap().metadata;
        assert_eq!(written.embedding("spatial").unwrap().dim(), expected.dim());
        assert_eq!(written.coordinates().unwrap(), Some(expected));
    }
}

#[test]
fn other_inputs_have_no_coordinates() {
    for name in ["csr.h5ad", "v0.5.h5ad", "10x", "cells.csv"] {
        assert_eq!(read(data(name)).unwrap().metadata.coordinates().unwrap(), None, "{name}");
    }
}

#[test]
fn tables_are_read_as_their_programs_write_them() {
    for text in [
        "cell,x,y\na,1.5,2\nb,3,4\n",
        "\u{feff}Section 1\r\n\r\nCell;Y (µm);X (µm)\r\nb;4;3\r\na;2;1,5\r\n",
        "\"x\" \"y\"\n\"a\" 1.5 2\n\"b\" 3 4\n",
        ",cell_id,x_centroid,y_centroid,min_x,umap_y\n0,a,1.5,2,9,9\n1,b,3,4,9,9\n",
        "CenterX_global_px\tCenterY_global_px\tbarcode\n1.5\t2\ta\n3\t4\tb\n3\t4\tb\n0\t0\tc",
    ] {
        assert_eq!(join(text).unwrap(), array![[1.5, 2.0], [3.0, 4.0]], "{text}");
    }
}

#[test]
fn what_is_missing_is_nan() {
    let missing = join("cell,x,y,z\nb,1,NA,\n").unwrap().mapv(f64::is_nan);
    assert_eq!(missing, array![[true, true, true], [false, true, true]]);
}

#[test]
fn doubtful_tables_are_refused_with_the_cause() {
    for (text, cause) in [
        ("", "expected a header"),
        ("a,1,2\nb,3,4\n", "starts with \"a,1,2\""),
        ("cell,x,y\n", "no cells"),
        ("x,y\n1,2\n", "no column holds the cells' names"),
        ("cell,x_local,x_global,y\na,1,2,3\n", "could be x: \"x_local\", \"x_global\""),
        ("cell,x,y\nc,1,2\n", "such as \"c\", is that of a cell, such as \"a\""),
        ("cell,x,y\na,1,2\na,1,3\n", "line 3: \"a\" has a second position"),
        ("id,cell,x,y\na,b,1,2\nb,a,3,4\n", "\"id\" or \"cell\""),
        ("cell,x,y\na,1,inf\n", "line 2: \"y\" holds \"inf\""),
        ("cell,x,y\na,1,5,2\n", "4 fields; expected 3"),
        ("cell,x,y\na,1\n", "2 fields; expected 3"),
        ("cell;x;y\na;1.234;2\n", "a fraction or thousands"),
    ] {
        assert_refused(join(text), cause);
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_position_is_read_exactly(a: [i64; 2], b in [-1e9..1e9, -1e-9..1e-9]) {
        let a = a.map(|whole| whole as f64);
        let text = format!("cell,x,y\nb,{},{:e}\na,{},{}\n", b[0], b[1], a[0], a[1]);
        prop_assert_eq!(join(&text).unwrap(), Array2::from(vec![a, b]));
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn real_tissues_have_a_position_for_every_cell() {
    let coordinates = |name: &str| {
        let dataset = read_any_scale(sample("spatial").join(name)).unwrap();
        dataset.metadata.coordinates().unwrap().unwrap()
    };
    assert_eq!(coordinates("mob_rep11.tsv.gz"), coordinates("mob_rep11.h5ad"));
    for (name, shape) in [
        ("visium_mouse_brain", (2695, 2)),
        ("visium_tiny", (100, 2)),
        ("starmap_3d_cortex.h5ad", (33_598, 3)),
    ] {
        let found = coordinates(name);
        assert_eq!(found.dim(), shape);
        assert!(found.iter().all(|it| it.is_finite()), "{name}");
    }
}
