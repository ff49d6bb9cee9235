//! Fitted models in an h5ad. Each names its own genes, so it outlives any later selection of them.

use std::path::Path;

use qdiff_factor::{
    Error,
    projection::{Genes, Kind, Model, Parts},
};
use qdiff_io::{Value, read_uns};

use crate::{
    Result,
    record::{Record, path_of},
};

/// The programs that [`ProgramStep`](crate::ProgramStep) stored in a file, under `key` if it was
/// given one.
///
/// # Errors
/// If the file cannot be read, or what it holds there is damaged.
pub fn stored_programs(file: impl AsRef<Path>, key: Option<&str>) -> Result<Option<Model>> {
    load(file.as_ref(), "programs", key)
}

/// The linear map onto the embedding that [`EmbedStep`](crate::EmbedStep) stored in a file, under
/// `key` if it was given one.
///
/// # Errors
/// As [`stored_programs`].
pub fn stored_embedding(file: impl AsRef<Path>, key: Option<&str>) -> Result<Option<Model>> {
    load(file.as_ref(), "embed", key)
}

/// `program_0`, or `qphate_0`, and so on.
pub(crate) fn score_names(kind: Kind, count: usize) -> Vec<String> {
    let stem = if kind == Kind::Programs { "program" } else { "qphate" };
    (0..count).map(|number| format!("{stem}_{number}")).collect()
}

pub(crate) fn record_of(model: &Model) -> Record {
    let parts = model.parts();
    let widen = |values: &[f32]| values.iter().copied().map(f64::from).collect::<Vec<_>>();
    Record::default()
        .with("version", parts.version)
        .with("kind", parts.kind.name())
        .with("gene_names", parts.genes.names.clone())
        .with_some("gene_ids", parts.genes.ids.clone())
        .with("weights", parts.weights.clone())
        .with("centers", widen(&parts.centers))
        .with("means", widen(&parts.means))
        .with("deviations", widen(&parts.deviations))
        .with("detection", widen(&parts.detection))
        .with_some("total", parts.total)
}

fn load(file: &Path, step: &str, key: Option<&str>) -> Result<Option<Model>> {
    let path = format!("{}/model", path_of(step, key));
    let Some(stored) = read_uns(file, &path)? else { return Ok(None) };
    let incomplete = || Error::Damaged(format!("uns/{path} is incomplete"));
    Ok(Some(Model::from_parts(parts_of(&stored).ok_or_else(incomplete)?)?))
}

fn parts_of(stored: &Value) -> Option<Parts> {
    let texts =
        |key| if let Value::Texts(texts) = stored.get(key)? { Some(texts.clone()) } else { None };
    let numbers = |key| {
        let Value::Floats(numbers) = stored.get(key)? else { return None };
        Some(numbers.iter().map(|&it| it as f32).collect())
    };
    let (Value::Integer(version), Value::Text(kind), Value::Array(weights)) =
        (stored.get("version")?, stored.get("kind")?, stored.get("weights")?)
    else {
        return None;
    };
    Some(Parts {
        version: u32::try_from(*version).ok()?,
        kind: Kind::from_name(kind).ok()?,
        genes: Genes { names: texts("gene_names")?, ids: texts("gene_ids") },
        weights: weights.clone(),
        centers: numbers("centers")?,
        means: numbers("means")?,
        deviations: numbers("deviations")?,
        detection: numbers("detection")?,
        total: if let Some(&Value::Float(total)) = stored.get("total") {
            Some(total)
        } else {
            None
        },
    })
}
