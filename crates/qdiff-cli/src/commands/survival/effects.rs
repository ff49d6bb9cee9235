use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use qdiff::{
    Normalization,
    io::Orientation,
    pipeline::{EffectStep, Input},
    survival::{EffectTest, KaplanMeier, Split},
};

use super::options::{Clinical, Model};
use crate::{Context, options::ScaleName};

/// Find the scores or genes that change the effect of a treatment
///
/// Each marker has two rows: its own effect per standard deviation, compared between the arms, and
/// the drug's effect, compared between its low and its high group. The table has marker, effect, z,
/// p_value, fdr and ratio, then the hazard ratio on each side. The strongest markers are followed
/// up as two groups.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff project fitted.h5ad bulk.h5ad -o scores.csv\n  qdiff survival \
    effects clinical.csv --scores scores.csv --time months --event died \\\n    --arm arm \
    --covariates age --plot forest.svg"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    clinical: Clinical,

    /// The column of the two arms; the control is its first level, or its --reference
    #[arg(long, value_name = "COLUMN")]
    arm: String,

    /// Test only these columns or genes [default: all scores, or without --scores all genes]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    markers: Vec<String>,

    /// Which scores are tested, and how they are split
    #[arg(long, default_value = "default")]
    method: MethodName,

    /// How a score divides the patients [default: median; in the paper, non-zero]
    #[arg(long)]
    split: Option<SplitName>,

    /// Also draw the strongest contrasts, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    model: Model,

    #[command(flatten)]
    expression: Expression,

    #[command(flatten)]
    follow_up: FollowUp,
}

#[derive(Args)]
#[command(next_help_heading = "Expression")]
struct Expression {
    /// The patients' genes, as `qdiff project` reads them: to screen, or with --scores to find a
    /// marker's member genes in
    #[arg(long = "expression", id = "expression", value_name = "IN")]
    input: Option<PathBuf>,

    /// Read this layer of an h5ad, or `raw`, and not X
    #[arg(long, value_name = "NAME", requires = "expression")]
    layer: Option<String>,

    /// What the values are, where that is not evident
    #[arg(long, requires = "expression")]
    scale: Option<ScaleName>,

    /// Where a table has its patients, where that is not evident
    #[arg(long, value_parser = ["rows", "columns"], requires = "expression")]
    cells_in: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Follow-up")]
struct FollowUp {
    /// The marker to follow up first [default: that with the smallest p-value]
    #[arg(long, value_name = "MARKER")]
    follow: Option<String>,

    /// The bootstrap replicates for each marker that is followed up [default: 1000]
    #[arg(long, value_name = "N")]
    replicates: Option<usize>,

    /// Also write the followed markers' effects as two groups, and their stability, to this table
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,

    /// Also write the curves of those groups, and of the first member genes, to this table
    #[arg(long, value_name = "FILE")]
    curves: Option<PathBuf>,

    /// Also draw the curves of those groups
    #[arg(long, value_name = "FILE")]
    curve_plot: Option<PathBuf>,

    /// Also write the first marker's member genes to this table
    #[arg(long, value_name = "FILE", requires = "expression")]
    genes: Option<PathBuf>,

    /// Also draw the curves of the first member genes, by upper and lower quartile
    #[arg(long, value_name = "FILE", requires = "expression")]
    gene_plot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MethodName {
    /// Every score
    Default,
    /// Scores that are zero in 5% to 95% of patients, and an embedding's first component
    Paper,
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitName {
    Median,
    NonZero,
    Mean,
    Quartiles,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> Result<()> {
        let mut outputs = self.clinical.outputs().also_sparing(self.expression.input.as_ref());
        let main = outputs.main(self.clinical.output.as_ref())?;
        let groups = outputs.table(self.follow_up.groups.as_ref())?;
        let curves = outputs.table(self.follow_up.curves.as_ref())?;
        let genes = outputs.table(self.follow_up.genes.as_ref())?;
        let forest = outputs.picture(self.plot.as_ref())?;
        let curve_plot = outputs.picture(self.follow_up.curve_plot.as_ref())?;
        let gene_plot = outputs.picture(self.follow_up.gene_plot.as_ref())?;

        let (patients, expression) = (self.clinical.read(context)?, self.expression.read(context)?);
        let found = context.reported(self.step(context).run(&patients, expression.as_ref()))?;
        ensure!(
            found.genes.is_some() || genes.is_none() && gene_plot.is_none(),
            "the markers are genes, which have no member genes; give programs with --scores"
        );
        context.console.begin_writing()?;
        groups.map_or(Ok(()), |it| it.save_frame(&found.follow_up_table()))?;
        curves.map_or(Ok(()), |it| it.save_frame(&found.curve_table()))?;
        genes.map_or(Ok(()), |it| it.save_frame(&found.gene_table()))?;
        forest.map_or(Ok(()), |it| it.save(&found.forest()?))?;
        curve_plot.map_or(Ok(()), |it| it.save(&found.curve_figure()?))?;
        if let Some(picture) = gene_plot {
            match found.gene_figure()? {
                Some(figure) => picture.save(&figure)?,
                None => context.console.report(&["No member gene to draw".into()]),
            }
        }
        Ok(main.save_frame(&found.table())?)
    }

    fn step(&self, context: &Context) -> EffectStep {
        let is_paper = self.method == MethodName::Paper;
        let test = if is_paper { EffectTest::paper() } else { EffectTest::default() };
        let split = self.split.map(|name| match name {
            SplitName::Median => Split::Median,
            SplitName::NonZero => Split::NonZero,
            SplitName::Mean => Split::Mean,
            SplitName::Quartiles => Split::Quartiles,
        });
        let test =
            split.into_iter().fold(test, EffectTest::split).cox(self.model.cox(&self.clinical));
        let step = EffectStep::new(&self.arm)
            .formula(self.model.formula(&self.clinical))
            .test(test.seed(context.seed).monitor(context.console.monitor()))
            .keep_axes(!is_paper)
            .estimator(KaplanMeier::default().confidence(self.clinical.confidence))
            .markers(&self.markers);
        let step = self.follow_up.follow.iter().fold(step, EffectStep::follow);
        self.follow_up.replicates.into_iter().fold(step, EffectStep::replicates)
    }
}

impl Expression {
    fn read(&self, context: &Context) -> Result<Option<Input>> {
        let Some(path) = &self.input else { return Ok(None) };
        let settings = ScaleName::settings(self.scale, self.layer.as_deref(), context);
        let settings = match self.cells_in.as_deref() {
            Some("rows") => settings.cells_in(Orientation::Rows),
            Some(_) => settings.cells_in(Orientation::Columns),
            None => settings,
        };
        let input = Input::read(path, &settings, Normalization::default())?;
        context.console.report(&input.summary());
        Ok(Some(input))
    }
}
