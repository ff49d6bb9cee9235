//! Each reader against anndata, scanpy or pandas, on a file that those wrote.

use anyhow::{Result, ensure};
use qdiff::prelude::*;

use crate::{
    inputs::{Scratch, read_counts},
    measure::{fastest, figures, peer},
    table::{self, ratio, seconds},
};

const FORMS: [(&str, &str, &str); 7] = [
    ("h5ad, CSR", "csr", "form.h5ad"),
    ("h5ad, CSR, gzip", "gzip", "form.h5ad"),
    ("h5ad, CSC", "csc", "form.h5ad"),
    ("h5ad, dense", "dense", "form.h5ad"),
    ("10x .h5", "10x-h5", "form.h5"),
    ("10x folder, gzip", "10x-mtx", "form"),
    ("CSV, 2,000 cells", "csv", "form.csv"),
];

pub(crate) fn run() -> Result<()> {
    let columns = ["Format", "qdiff", "Peer", "Ratio", "Peer, to sparse rows"];
    table::header("Reading 10,000 cells x 20,000 genes, 1,000 non-zeros a cell", &columns);
    let source = Scratch::simulated("readers", CellSimulator::new(10_000, 20_000).simulate()?)?;
    for (name, form, file) in FORMS {
        let file = Scratch::new(file)?;
        figures(peer("readers.py").arg("write").arg(&source.0).arg(form).arg(&file.0))?;
        let theirs = figures(peer("readers.py").args(["read", form]).arg(&file.0))?;
        let (ours, (matrix, _)) = fastest(3, || read_counts(&file.0))?;
        ensure!(checksum(&matrix) == theirs.get("checksum")?, "{name}: the values differ");
        let (time, to_rows) = (theirs.get("seconds")?, theirs.get("rows_seconds")?);
        table::row(&[
            name.into(),
            seconds(ours),
            seconds(time),
            ratio(time, ours),
            seconds(to_rows),
        ]);
    }
    Ok(())
}

fn checksum(matrix: &Matrix) -> f64 {
    let weight = |place: usize| (place % 101 + 1) as f64;
    let of_row = |row: qdiff::Row<'_>| {
        row.iter().map(|(gene, it)| weight(gene) * f64::from(it)).sum::<f64>()
    };
    matrix.rows().enumerate().map(|(cell, row)| weight(cell) * of_row(row)).sum()
}
