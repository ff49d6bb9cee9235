use std::fs;

use rust_hdf5::H5File;

use crate::support::*;

#[test]
fn the_content_decides_and_not_the_name() {
    let scratch = Scratch::new();
    for name in ["csr.h5ad", "10x_v3.h5", "cells.csv", "genes.tsv.gz"] {
        let path = scratch.file("misnamed.rds", fs::read(data(name)).unwrap());
        assert_is_the_fixture(&read(path).unwrap());
    }
}

#[test]
fn other_formats_are_refused_with_the_way_out() {
    let scratch = Scratch::new();
    for (bytes, expected) in [
        (gzip(b"X\n\0\0\0\x03\0\x04"), "DropletUtils::write10xCounts"),
        (gzip(&fs::read(data("csr.h5ad")).unwrap()), "gunzip it first"),
        (b"PK\x03\x04".into(), "save the sheet as CSV"),
        (b"\xfd7zXZ\0".into(), "unpack it first"),
        (gzip(&[&[0; 257][..], b"ustar"].concat()), "tar archive"),
        (b"\x7fELF\0".into(), "neither HDF5 nor text"),
        (Vec::new(), "the file is empty"),
    ] {
        assert_refused(read(scratch.file("input", bytes)), expected);
    }
    for (group, expected) in [("row_attrs", "read_loom"), ("images", "HDF5 file holds images")] {
        let file = H5File::create(scratch.path("input")).unwrap();
        file.create_group(group).unwrap();
        file.close().unwrap();
        assert_refused(read(scratch.path("input")), expected);
    }
    scratch.file("zarr.json", "{}");
    assert_refused(read(scratch.folder()), "anndata.read_zarr");
    assert_refused(read(scratch.path("absent.h5ad")), "absent.h5ad: ");
}

#[test]
fn only_an_h5ad_has_layers_and_columns() {
    for name in ["cells.csv", "10x", "10x_v3.h5"] {
        assert_refused(read_layer(data(name), "raw"), "no layer \"raw\"; it has none");
        assert_refused(read(data(name)).unwrap().metadata.column("kind"), "it has none");
    }
}
