use qdiff_core::Monitor;
use qdiff_factor::projection::{Baseline, Model, Projection, Projector};
use qdiff_io::{Annotations, Column, Metadata};

use crate::{
    Error, Frame, Input, Outcome, Result, Table,
    model::score_names,
    record::{PREFIX, Record, key_or, path_of},
    words::{count, first_few},
};

/// Scores samples, single cells or bulk, on fitted programs and embeddings.
#[derive(Debug, Clone)]
#[must_use]
pub struct ProjectStep {
    baseline: Baseline,
    min_coverage: f64,
    key: Option<String>,
    monitor: Monitor,
}

/// The scores of every sample.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ProjectOutcome {
    /// For each model, the names of its scores, and the projection onto it.
    pub projections: Vec<(Vec<String>, Projection)>,
    prefix: String,
    path: String,
    record: Record,
}

impl Default for ProjectStep {
    fn default() -> Self {
        Self {
            baseline: Baseline::default(),
            min_coverage: 0.5,
            key: None,
            monitor: Monitor::default(),
        }
    }
}

impl ProjectStep {
    /// Sets how the samples are put on the reference's scale.
    pub fn baseline(self, baseline: Baseline) -> Self {
        Self { baseline, ..self }
    }

    /// Sets the share of a score's weight below which it is withheld. The default is 0.5.
    pub fn min_coverage(self, min_coverage: f64) -> Self {
        Self { min_coverage, ..self }
    }

    /// Stores the scores in `obs/KEY_program_0` and so on. The default is `qdiff`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Scores the samples on each model.
    ///
    /// # Errors
    /// As [`Projector::project`], or if the key is not a plain name.
    pub fn run(&self, models: &[Model], samples: &Input) -> Result<ProjectOutcome> {
        let prefix = key_or(self.key.as_deref(), PREFIX)?;
        let projector =
            Projector::default().baseline(self.baseline).min_coverage(self.min_coverage);
        let (projector, genes) =
            (projector.monitor(self.monitor.clone()), samples.metadata.genes());
        let project = |model: &Model| {
            let names = score_names(model.parts().kind, model.parts().weights.nrows());
            Ok::<_, Error>((names, projector.project(model, &samples.expression, &genes)?))
        };
        let settings = Record::default().with("baseline", baseline_name(self.baseline));
        Ok(ProjectOutcome {
            projections: models.iter().map(project).collect::<Result<_>>()?,
            prefix,
            path: path_of("project", self.key.as_deref()),
            record: Record::of_step(settings.with("min_coverage", self.min_coverage))
                .with("input", samples.record()),
        })
    }
}

fn baseline_name(baseline: Baseline) -> &'static str {
    match baseline {
        Baseline::Shared => "shared",
        Baseline::Cohort => "cohort",
        _ => "auto",
    }
}

impl ProjectOutcome {
    /// The table `score,coverage,top_gene_coverage,baseline,status`, with a row per score.
    pub fn coverage(&self) -> Frame {
        Frame::default()
            .texts("score", self.scores().map(|it| it.0))
            .doubles("coverage", self.scores().map(|(_, of, at)| of.coverage[at].weight))
            .doubles(
                "top_gene_coverage",
                self.scores().map(|(_, of, at)| of.coverage[at].top_genes),
            )
            .texts("baseline", self.scores().map(|it| baseline_name(it.1.baseline)))
            .texts(
                "status",
                self.scores().map(
                    |(_, of, at)| if of.score(at).is_some() { "reported" } else { "withheld" },
                ),
            )
    }

    /// Each score's name, projection, and place in that.
    fn scores(&self) -> impl Iterator<Item = (&String, &Projection, usize)> {
        self.projections
            .iter()
            .flat_map(|(names, of)| names.iter().enumerate().map(move |(at, name)| (name, of, at)))
    }
}

/// NaN where the score is withheld, or the sample is empty.
fn values(of: &Projection, at: usize) -> Vec<f32> {
    let mut values = of.score(at).map_or(vec![f32::NAN; of.scores.nrows()], |it| it.to_vec());
    for &sample in &of.empty_samples {
        values[sample as usize] = f32::NAN;
    }
    values
}

impl Outcome for ProjectOutcome {
    fn summary(&self) -> Vec<String> {
        let reported = self.projections.iter().map(|it| it.1.reported.len()).sum();
        let mut lines = vec![format!("Projected onto {}", count(reported, "score"))];
        for (names, it) in &self.projections {
            let shares = || it.coverage.iter().map(|it| 100.0 * it.weight);
            lines.push(format!(
                "{}: {} matched, {:.0}% to {:.0}% of the weight; {} baseline",
                first_few(names.iter().cloned(), 2),
                count(it.matched_genes, "gene"),
                shares().fold(100.0, f64::min),
                shares().fold(0.0, f64::max),
                baseline_name(it.baseline),
            ));
        }
        let withheld: Vec<_> = self
            .scores()
            .filter(|(_, of, at)| of.score(*at).is_none())
            .map(|it| it.0.clone())
            .collect();
        if !withheld.is_empty() {
            lines.push(format!(
                "withheld, since too few of their genes matched: {}",
                withheld.join(", ")
            ));
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        for (name, of, at) in self.scores() {
            let column = Column::Float(values(of, at).into_iter().map(f64::from).collect());
            annotations.obs(format!("{}_{name}", self.prefix), column);
        }
        annotations.uns(&self.path, self.record.clone().with("coverage", self.coverage()).into());
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        self.scores()
            .fold(Frame::default(), |frame, (name, of, at)| frame.floats(name, values(of, at)))
            .write_per_cell("sample", names, table)
    }
}
