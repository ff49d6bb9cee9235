//! Cell Ranger's HDF5 files: one group `matrix` since version 3, a group per genome before.

use std::collections::HashMap;

use qdiff_core::Monitor;

use super::{Features, assemble};
use crate::{
    Note, ReadSettings, Result, compressed::Compressed, error::require, hdf5::File, read::Contents,
    sparse::SparseRows,
};

/// The top-level groups that hold a matrix.
pub(crate) fn matrix_groups(file: &File) -> Result<Vec<String>> {
    let mut groups = file.members("")?;
    groups.retain(|group| file.contains(&format!("{group}/barcodes")));
    Ok(groups)
}

pub(crate) fn read(file: &File, settings: &ReadSettings) -> Result<Contents> {
    let mut groups = matrix_groups(file)?;
    if let Some(layer) = &settings.layer {
        require("layer", layer, if groups == ["matrix"] { &[] } else { &groups })?;
        groups = vec![layer.clone()];
    }
    let read = |group: &String| Genome::read(file, group, &settings.monitor);
    let genomes = groups.iter().map(read).collect::<Result<Vec<_>>>()?;
    let Genome { rows, barcodes, features } = match <[_; 1]>::try_from(genomes) {
        Ok([genome]) => genome,
        Err(genomes) => Genome::join(&genomes)?,
    };
    let mut contents = assemble(file.path(), rows, barcodes, features)?;
    if groups.len() > 1 {
        contents.metadata.notes.push(Note::GenomesJoined(groups));
    }
    Ok(contents)
}

/// The matrix in one group.
struct Genome {
    rows: SparseRows,
    barcodes: Vec<String>,
    features: Features,
}

impl Genome {
    fn read(file: &File, group: &str, monitor: &Monitor) -> Result<Self> {
        let shape = file.array(&format!("{group}/shape"))?.numbers::<usize>()?;
        let [n_features, n_cells] = shape[..] else {
            return Err(file.malformed(group, "has no shape of two numbers"));
        };
        let labels = |part: &str, len: usize| {
            let array = file.array(&format!("{group}/{part}"))?;
            if array.list_len()? != len {
                let problem = format!("has shape {shape:?}, but {} entries in {part}", array.len());
                return Err(file.malformed(group, problem));
            }
            array.strings()
        };
        let is_v3 = file.contains(&format!("{group}/features"));
        let (names, ids) =
            if is_v3 { ("features/name", "features/id") } else { ("gene_names", "genes") };
        let features = Features {
            names: labels(names, n_features)?,
            ids: Some(labels(ids, n_features)?),
            kinds: is_v3.then(|| labels("features/feature_type", n_features)).transpose()?,
        };
        let barcodes = labels("barcodes", n_cells)?;
        // The stored columns of features by cells are the rows of cells by features.
        let rows = Compressed::open(file, group, n_cells)?.read_rows(monitor)?;
        Ok(Self { rows, barcodes, features })
    }

    /// Puts the genes side by side. Filtered genomes list different cells, so barcodes are matched.
    fn join(genomes: &[Self]) -> Result<Self> {
        let (mut barcodes, mut features) = (Vec::new(), Features::default());
        let mut cells = HashMap::new();
        // For each cell: a genome, the cell's row in it, and where the genome's genes start.
        let mut parts: Vec<Vec<(&Self, usize, usize)>> = Vec::new();
        for genome in genomes {
            for (row, barcode) in genome.barcodes.iter().enumerate() {
                let cell = *cells.entry(barcode).or_insert_with(|| {
                    barcodes.push(barcode.clone());
                    parts.push(Vec::new());
                    parts.len() - 1
                });
                parts[cell].push((genome, row, features.names.len()));
            }
            features.names.extend_from_slice(&genome.features.names);
            features
                .ids
                .get_or_insert_default()
                .extend(genome.features.ids.iter().flatten().cloned());
        }

        let mut rows = SparseRows::new();
        for parts in parts {
            for (genome, row, first_gene) in parts {
                let start = rows.indices.len();
                rows.extend(genome.rows.row(row))?;
                for gene in &mut rows.indices[start..] {
                    // An index out of range must not slip into the next genome.
                    let is_known = (*gene as usize) < genome.features.names.len();
                    *gene = if is_known { *gene + first_gene as u32 } else { u32::MAX };
                }
            }
            rows.end_row();
        }
        Ok(Self { rows, barcodes, features })
    }
}
