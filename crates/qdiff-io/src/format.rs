//! Telling from its content what an input is.

use std::{fs, io::Read, path::Path};

use crate::{Error, Result, error::list, hdf5, tenx, text};

pub(crate) enum Format {
    H5ad(hdf5::File),
    TenxH5(hdf5::File),
    /// A 10x folder, or the matrix file in one.
    TenxText,
    Table,
}

const RDS: &str = "this is an R data file; export its counts in R, for a Seurat object with \
    DropletUtils::write10xCounts(\"folder\", readRDS(\"in.rds\")[[\"RNA\"]]$counts)";
const LOOM: &str = "this is a loom file; convert it in Python with \
    anndata.io.read_loom(\"in.loom\").write_h5ad(\"out.h5ad\")";
const ZARR: &str = "this is a zarr store; convert it in Python with \
    anndata.read_zarr(\"in.zarr\").write_h5ad(\"out.h5ad\")";
const MUDATA: &str = "this is a MuData file; convert it in Python with \
    mudata.read_h5mu(\"in.h5mu\")[\"rna\"].write_h5ad(\"out.h5ad\")";
const OTHER_COMPRESSION: &str = "this is compressed, but not with gzip; unpack it first. \
    If it is an .rds, export its counts in R with DropletUtils::write10xCounts";
const EXPECTED: &str = "expected an h5ad, a 10x folder or .h5 file, or a CSV or TSV table";

/// The leading bytes, after any gzip, of what is not read, each with the way out.
const REFUSED: [(&[u8], &str); 8] = [
    (b"X\n\0\0\0", RDS),
    (b"RDX2\n", RDS),
    (b"RDX3\n", RDS),
    (b"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save the sheet as CSV"),
    (b"\x1f\x8b", "this is compressed twice; gunzip it once"),
    (b"BZh91AY", OTHER_COMPRESSION),
    (b"\xfd7zXZ", OTHER_COMPRESSION),
    (b"\x28\xb5\x2f\xfd", OTHER_COMPRESSION),
];
const HDF5: &[u8] = b"\x89HDF";
/// Where a tar archive says `ustar`.
const TAR_MARK: usize = 257;

pub(crate) fn detect(path: &Path) -> Result<Format> {
    let refuse = |problem: &str| Err(Error::unsupported(path, problem));
    let status = fs::metadata(path).map_err(Error::io(path))?;
    if status.is_dir() {
        let is_zarr = ["zarr.json", ".zgroup"].iter().any(|name| path.join(name).exists());
        return if is_zarr { refuse(ZARR) } else { Ok(Format::TenxText) };
    }
    if !status.is_file() {
        return refuse("this is a pipe or a device; save its contents to a file first");
    }
    let start = first_bytes(path, text::open_bytes(path)?)?;
    if start.starts_with(HDF5) {
        if first_bytes(path, fs::File::open(path).map_err(Error::io(path))?)? != start {
            return refuse("this is a gzipped HDF5 file; gunzip it first");
        }
        return detect_hdf5(hdf5::File::open(path)?);
    }
    if let Some((_, advice)) = REFUSED.iter().find(|(magic, _)| start.starts_with(magic)) {
        return refuse(advice);
    }
    match first_bytes(path, text::open(path)?)? {
        text if text.is_empty() => refuse("the file is empty"),
        text if text.starts_with(b"%%MatrixMarket") => Ok(Format::TenxText),
        text if !text.contains(&0) => Ok(Format::Table),
        text if text.get(TAR_MARK..).is_some_and(|rest| rest.starts_with(b"ustar")) => {
            refuse("this is a tar archive; unpack it first")
        }
        _ => refuse(&format!("this is neither HDF5 nor text; {EXPECTED}")),
    }
}

fn detect_hdf5(file: hdf5::File) -> Result<Format> {
    let problem = if file.contains("mod") && file.contains("obsmap") {
        MUDATA.into()
    } else if file.contains("row_attrs") {
        LOOM.into()
    } else if file.contains("obs") || file.contains("X") {
        return Ok(Format::H5ad(file));
    } else if !tenx::h5::matrix_groups(&file)?.is_empty() {
        return Ok(Format::TenxH5(file));
    } else {
        format!("this HDF5 file holds {}; {EXPECTED}", list(&file.members("")?))
    };
    Err(Error::unsupported(file.path(), problem))
}

fn first_bytes(path: &Path, reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(512).read_to_end(&mut bytes).map_err(Error::reading(path))?;
    Ok(bytes)
}
