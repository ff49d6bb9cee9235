//! Telling sections apart unasked. They usually share one frame of coordinates, and would otherwise
//! be read as one tissue.

use std::collections::HashMap;

use ndarray::ArrayView2;
use qdiff_io::Metadata;

use crate::{
    Result,
    columns::{Labels, known_as},
};

const NAMES: [&str; 6] = ["library", "section", "slide", "sample", "qdiffinput", "batch"];

/// The columns with a usual name, each of which divides the cells further than those before it.
pub(super) fn sections(
    metadata: &Metadata,
    coordinates: ArrayView2<'_, f64>,
) -> Result<Vec<(String, Labels)>> {
    let (mut chosen, mut n_sections) = (Vec::<(String, Labels)>::new(), 1);
    for (name, labels) in known_as(metadata, &NAMES)? {
        // Batches that lie side by side may be fields of one section.
        if name.to_lowercase().starts_with("batch") && !overlap(&labels, coordinates) {
            continue;
        }
        let all = chosen.iter().map(|it| &it.1).chain([&labels]);
        let n_finer = combine(all, coordinates.nrows()).1.len();
        if n_finer > n_sections {
            chosen.push((name, labels));
            n_sections = n_finer;
        }
    }
    Ok(chosen)
}

/// A code for each combination of labels that occurs. A missing label counts as one more.
pub(super) fn combine<'a>(columns: impl Iterator<Item = &'a Labels>, n_cells: usize) -> Labels {
    let (mut codes, mut names) = (vec![Some(0); n_cells], vec![String::new()]);
    for (own_codes, own_names) in columns {
        let (mut known, mut finer) = (HashMap::new(), Vec::new());
        for (code, own) in codes.iter_mut().flatten().zip(own_codes) {
            *code = *known.entry((*code, own)).or_insert_with(|| {
                let own = own.map_or("none", |it| &own_names[it as usize]);
                finer.push(format!("{} {own}", names[*code as usize]).trim().to_owned());
                finer.len() as u32 - 1
            });
        }
        names = finer;
    }
    (codes, names)
}

/// Whether the middle of one group lies within the box around another.
fn overlap((codes, names): &Labels, coordinates: ArrayView2<'_, f64>) -> bool {
    let mut boxes = vec![vec![(f64::NAN, f64::NAN); coordinates.ncols()]; names.len()];
    for (code, place) in codes.iter().zip(coordinates.rows()).filter_map(|(a, b)| Some(((*a)?, b)))
    {
        for ((low, high), &at) in boxes[code as usize].iter_mut().zip(place) {
            (*low, *high) = (low.min(at), high.max(at));
        }
    }
    let is_within = |a: usize, b: usize| {
        let mut axes = boxes[a].iter().zip(&boxes[b]);
        a != b && axes.all(|(a, b)| (b.0..=b.1).contains(&a.0.midpoint(a.1)))
    };
    (0..boxes.len()).any(|a| (0..boxes.len()).any(|b| is_within(a, b)))
}
