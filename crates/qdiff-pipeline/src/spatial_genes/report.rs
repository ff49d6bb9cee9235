//! Spatial genes, with their names.

use std::f64::consts::LN_10;

use qdiff_io::{Annotations, Column, Metadata};
use qdiff_plot::{Coloring, Figure, Scatter};
use qdiff_spatial::{Depths, GeneResult, Patterns, SpatialGenes, Status, Tissue};

use super::{FDR, SpatialPictures};
use crate::{
    Frame, Outcome, Result, Table,
    places::Places,
    record::Record,
    words::{count, first_few, grouped, numbers},
};

type Measure = (&'static str, fn(&GeneResult) -> f64);

/// The numeric columns. A p-value too small for `f64` has only its logarithm to tell it apart.
const MEASURES: [Measure; 9] = [
    ("p_value", |it| it.p_value().max(f64::MIN_POSITIVE)),
    ("fdr", |it| it.fdr.max(f64::MIN_POSITIVE)),
    ("log10_p", |it| it.log_p / LN_10),
    ("statistic", |it| it.statistic),
    ("effect", |it| it.effect),
    ("poisson_score", |it| it.poisson_score),
    ("smoothing", |it| it.smoothing),
    ("classes", |it| it.n_classes as f64),
    ("segments", |it| it.n_segments as f64),
];

/// How much each gene's expression depends on the place.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SpatialGeneOutcome {
    /// The tests.
    pub found: SpatialGenes,
    /// The patterns among the significant genes, unless they were declined.
    pub patterns: Option<Patterns>,
    /// The genes to draw, if any were asked for.
    pub pictures: Option<SpatialPictures>,
    pub(super) gene_names: Vec<String>,
    /// Lines of the summary.
    pub(super) tissue: Vec<String>,
    pub(super) prefix: String,
    pub(super) path: String,
    pub(super) record: Record,
}

/// All genes, strongest first.
pub(super) fn ranked(found: &SpatialGenes) -> Vec<usize> {
    let mut genes: Vec<usize> = (0..found.genes.len()).collect();
    genes.sort_by(|&a, &b| found.genes[a].log_p.total_cmp(&found.genes[b].log_p));
    genes
}

pub(super) fn describe(places: &Places, tissue: &Tissue) -> Vec<String> {
    let links = count(tissue.graph().n_edges(), "link");
    let oddities = [
        (tissue.n_dropped_edges(), "long link", " dropped"),
        (tissue.n_coincident(), "cell", " at the position of another"),
        (tissue.n_missing(), "cell", " left out for want of a position"),
    ];
    let oddities =
        oddities.into_iter().filter(|it| it.0 > 0).map(|(n, noun, rest)| count(n, noun) + rest);
    [format!("{}, {links}", places.describe(tissue))].into_iter().chain(oddities).collect()
}

fn status_name(gene: &GeneResult) -> &'static str {
    match gene.status {
        Status::Tested => "tested",
        Status::TooSparse => "too sparse",
        _ => "constant",
    }
}

impl SpatialGeneOutcome {
    /// Draws the t-SNE map of the significant genes, coloured by pattern, if patterns were sought.
    ///
    /// # Errors
    /// As [`Scatter::draw`].
    pub fn draw_patterns(&self) -> Result<Option<Figure>> {
        let Some(patterns) = &self.patterns else { return Ok(None) };
        let codes: Vec<_> = patterns.partition.labels().iter().copied().map(Some).collect();
        let names = (0..)
            .zip(&patterns.representatives)
            .map(|(at, &gene)| format!("{at}: {}", self.gene_names[gene]));
        let coloring = Coloring::Categories { codes: &codes, names: &names.collect::<Vec<_>>() };
        Ok(Some(
            Scatter::default()
                .title("Spatial genes by pattern (t-SNE)")
                .draw(patterns.map.view(), coloring)?,
        ))
    }

    /// A gene's place in the lists of [`Patterns`], with those.
    fn in_patterns(&self, gene: usize) -> Option<(&Patterns, usize)> {
        let patterns = self.patterns.as_ref()?;
        Some((patterns, patterns.genes.binary_search(&gene).ok()?))
    }

    fn pattern(&self, gene: usize) -> Option<u32> {
        self.in_patterns(gene).map(|(patterns, at)| patterns.partition.labels()[at])
    }

    fn on_map(&self, gene: usize, axis: usize) -> f32 {
        self.in_patterns(gene).map_or(f32::NAN, |(patterns, at)| patterns.map[[at, axis]])
    }
}

impl Outcome for SpatialGeneOutcome {
    fn summary(&self) -> Vec<String> {
        let (all, significant) = (&self.found.genes, self.found.significant(FDR));
        let tested = all.iter().filter(|it| it.status == Status::Tested).count();
        let names =
            |genes: &[usize]| first_few(genes.iter().map(|&it| self.gene_names[it].clone()), 8);
        let (found, cells) =
            (count(significant.len(), "spatial gene"), count(self.found.n_cells, "cell"));
        let mut lines = vec![
            format!("Found {found} at FDR {FDR} [{}]", names(&significant)),
            format!(
                "{} tested on {cells}; {} too sparse or constant",
                count(tested, "gene"),
                grouped(all.len() - tested)
            ),
        ];
        lines.extend(self.tissue.iter().cloned());
        if let Some(it) = self.patterns.as_ref().filter(|it| !it.genes.is_empty()) {
            lines.push(format!(
                "{}, like {}",
                count(it.representatives.len(), "pattern"),
                names(&it.representatives)
            ));
        }
        if self.found.depths == Depths::Unknown {
            lines.push("the counts could not be recovered, so a pattern in depth may pass for one in a gene".into());
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        let (genes, key) = (&self.found.genes, |name| format!("{}_{name}", self.prefix));
        for (name, measure) in MEASURES {
            annotations.var(key(name), Column::Float(genes.iter().map(measure).collect()));
        }
        annotations.var(
            key("status"),
            Column::Text(genes.iter().map(|it| status_name(it).into()).collect()),
        );
        if let Some(patterns) = &self.patterns {
            let codes = (0..genes.len()).map(|gene| self.pattern(gene)).collect();
            let categories = numbers(patterns.partition.n_clusters());
            annotations.var(key("pattern"), Column::Categorical { codes, categories });
            for (axis, name) in ["map_x", "map_y"].into_iter().enumerate() {
                let places = (0..genes.len()).map(|gene| self.on_map(gene, axis).into());
                annotations.var(key(name), Column::Float(places.collect()));
            }
        }
        annotations.uns(&self.path, self.record.clone().into());
    }

    fn write_table(&self, _: &Metadata, table: Table<'_>) -> Result<()> {
        let order = ranked(&self.found);
        let (genes, results) =
            (|| order.iter().copied(), || order.iter().map(|&it| &self.found.genes[it]));
        let mut frame = Frame::default().texts("gene", genes().map(|it| &self.gene_names[it]));
        for (name, measure) in MEASURES {
            frame = frame.doubles(name, results().map(measure));
        }
        frame = frame.texts("status", results().map(status_name));
        if self.patterns.is_some() {
            frame = frame
                .texts(
                    "pattern",
                    genes().map(|it| self.pattern(it).map_or_default(|it| it.to_string())),
                )
                .floats("map_x", genes().map(|it| self.on_map(it, 0)))
                .floats("map_y", genes().map(|it| self.on_map(it, 1)));
        }
        frame.write(table)
    }
}
