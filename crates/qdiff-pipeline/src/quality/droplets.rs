//! Recognising an unfiltered matrix, in which most droplets hold only a few stray molecules.

use qdiff_io::{INPUT_COLUMN, Metadata};

use crate::{Error, Result, words::grouped};

const FEW: usize = 50;

/// `genes` are those detected in each barcode. Spots and panels are sparse by nature, and pass.
pub(super) fn refuse(metadata: &Metadata, genes: &[usize]) -> Result<()> {
    let one = |_| (vec![Some(0); genes.len()], vec!["this".into()]);
    let (codes, inputs) = metadata.column(INPUT_COLUMN).map_or_else(one, |it| it.to_categorical());
    let mut tallies = vec![[0; 3]; inputs.len()];
    for (input, &genes) in codes.iter().zip(genes).filter_map(|(a, b)| Some(((*a)?, b))) {
        let [all, sparse, full] = &mut tallies[input as usize];
        *all += 1;
        *sparse += usize::from(genes < FEW);
        *full += usize::from(genes >= 5 * FEW);
    }
    let is_raw = |&(_, [all, sparse, full]): &(_, [usize; 3])| {
        2 * sparse > all && sparse >= 500 && full >= 20
    };
    match inputs.iter().zip(tallies).find(is_raw) {
        Some((input, [all, sparse, _])) if metadata.coordinates()?.is_none() => {
            Err(Error::Data(format!(
                "{input} looks like an unfiltered droplet matrix: {} of its {} barcodes have fewer than \
             {FEW} genes; read filtered_feature_bc_matrix instead, or give --min-genes, such as 200",
                grouped(sparse),
                grouped(all)
            )))
        }
        _ => Ok(()),
    }
}
