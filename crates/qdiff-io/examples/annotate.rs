//! Reads any supported input, prints what it holds, and optionally saves it with each cell's total.
//!
//! `cargo run --example annotate -- INPUT [OUTPUT.h5ad]` matches `scanpy.read`, then
//! `adata.obs["total"] = adata.X.sum(axis=1)` and `adata.write`.

use qdiff_core::Row;
use qdiff_io::{Annotations, Base, Column, Output, ReadSettings, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let input = paths.next().ok_or("usage: annotate INPUT [OUTPUT.h5ad]")?;
    let output = paths.next().map(Output::create).transpose()?;

    let dataset = read(input, &ReadSettings::default())?;
    let matrix = &dataset.matrix;
    println!("{} cells x {} genes, {}", matrix.n_cells(), matrix.n_genes(), dataset.scale);
    for note in &dataset.metadata.notes {
        println!("{note}");
    }

    if let Some(output) = output {
        let mut results = Annotations::default();
        results.obs("total", Column::Float(matrix.rows().map(Row::total).collect()));
        output.write_h5ad(Base::Input(&dataset.metadata), &results)?;
    }
    Ok(())
}
