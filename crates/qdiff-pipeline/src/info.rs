//! What a file holds, in words.

use std::path::Path;

use qdiff_io::{Column, Inspection, ReadSettings, Scale, inspect};

use crate::{
    Result,
    words::{count, first_few, grouped},
};

/// The shape, scale, layers, coordinates and columns of an input, a line for each.
///
/// An input whose scale is unknown, or that has no `X`, is described all the same.
///
/// # Errors
/// As [`inspect`].
pub fn info(path: impl AsRef<Path>, settings: &ReadSettings) -> Result<Vec<String>> {
    let Inspection { metadata, matrix, scale, layers, .. } = inspect(path, settings)?;
    let named = |names: &[String], noun| {
        format!("{} ({})", count(names.len(), noun), first_few(names.iter().cloned(), 3))
    };
    let or_none =
        |names: Vec<String>| if names.is_empty() { "none".into() } else { names.join(", ") };
    let values = matrix.map_or("none".into(), |it| {
        let values = it.values().iter().copied();
        let (low, high) = values.fold((0.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        format!("{} non-zero, from {low} to {high}", grouped(it.n_nonzero()))
    });
    let scale = match scale {
        Ok(Scale::Counts) => "counts".into(),
        Ok(Scale::Log) => "log-normalised".into(),
        Err(cause) => format!("unknown: {cause}"),
    };
    let coordinates = metadata.coordinates().map_or_else(
        |cause| format!("unusable: {cause}"),
        |found| {
            found.map_or("none".into(), |it| {
                let placed =
                    it.rows().into_iter().filter(|row| row.iter().all(|it| it.is_finite()));
                format!("{} dimensions, for {}", it.ncols(), count(placed.count(), "cell"))
            })
        },
    );
    let mut facts = vec![
        ("cells", named(&metadata.cell_names, "cell")),
        ("genes", named(&metadata.gene_names, "gene")),
        ("gene ids", metadata.gene_ids.as_ref().map_or("none".into(), |ids| named(ids, "id"))),
        ("values", values),
        ("scale", scale),
        ("layers", or_none(layers)),
        ("coordinates", coordinates),
        ("embeddings", or_none(metadata.embedding_keys()?)),
        ("graphs", or_none(metadata.graph_keys()?)),
    ];
    facts.extend(metadata.notes.iter().map(|note| ("note", note.to_string())));
    for name in metadata.column_names()? {
        let summary =
            metadata.column(&name).map_or_else(|cause| cause.to_string(), |it| summarize(&it));
        facts.push(("column", format!("{name}: {summary}")));
    }
    Ok(facts.into_iter().map(|(topic, fact)| format!("{topic:12} {fact}")).collect())
}

fn summarize(column: &Column) -> String {
    let (summary, missing) = if let Some(numbers) = column.to_numbers() {
        let extreme =
            |pick: fn(f64, f64) -> f64| numbers.iter().copied().fold(f64::NAN, pick) as f32;
        let range = format!("numbers from {} to {}", extreme(f64::min), extreme(f64::max));
        (range, numbers.iter().filter(|it| it.is_nan()).count())
    } else {
        let (codes, labels) = column.to_categorical();
        let listed =
            format!("{} ({})", count(labels.len(), "label"), first_few(labels.into_iter(), 8));
        (listed, codes.iter().filter(|it| it.is_none()).count())
    };
    if missing > 0 { format!("{summary}; {} missing", grouped(missing)) } else { summary }
}
