//! The report's sections on clusters, markers and programs.

use ndarray::Array2;
use qdiff_io::Column;
use qdiff_plot::{DotPlot, Figure};

use super::Analysis;
use crate::{
    EmbedOutcome, MarkerOutcome, Outcome, ProgramOutcome, Result, Section, cluster::COLUMN,
    quality::MEASURES, words::first_few,
};

/// The most panels of the embedding by the user's own columns, and the most labels in one.
const OWN_COLUMNS: usize = 8;
const MOST_LABELS: usize = 48;

const SIDES: [u32; 2] = [560, 320];
/// The largest clusters are shown in the dot plot.
const DOT_ROWS: usize = 50;

impl Analysis {
    pub(crate) fn cell_sections(&self) -> Result<Vec<Section>> {
        let clusters = Section::new("Clusters")
            .summary(&self.graph.summary())
            .summary(&self.clusters.summary());
        let clusters = match &self.embedding {
            Some(embedding) => self.add_embedding(clusters, embedding)?,
            None => clusters,
        };
        let markers = self.markers.as_ref().map(marker_section).transpose()?;
        let programs = self.programs.as_ref().map(|it| self.program_section(it)).transpose()?;
        Ok([self.input_section()?, clusters].into_iter().chain(markers).chain(programs).collect())
    }

    fn add_embedding(&self, section: Section, embedding: &EmbedOutcome) -> Result<Section> {
        let input = &self.input.metadata;
        let (mut own, mut quality, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for name in input.column_names()? {
            // A column of a kind that cannot be read is no reason to lose the report.
            let Some(column) = input.column(&name).ok().filter(is_worth_drawing) else { continue };
            if let Some((_, meaning)) = MEASURES[1..].iter().find(|it| it.0 == name) {
                quality.push(embedding.draw_by(meaning, &column, SIDES[1])?);
            } else if !name.starts_with("qdiff_") {
                own.push((name, column));
            }
        }
        own.sort_by_key(|it| it.1.to_numbers().is_some());
        others.extend(own.drain(own.len().min(OWN_COLUMNS)..).map(|it| it.0));
        let own = own.iter().map(|(name, column)| embedding.draw_by(name, column, SIDES[1]));
        let left_out = if others.is_empty() {
            String::new()
        } else {
            format!(" Not shown: {}.", first_few(others.into_iter(), 20))
        };

        Ok(section
            .summary(&embedding.summary())
            .figures(
                [embedding.draw_by("Clusters", &input.column(COLUMN)?, SIDES[0])?],
                "The cells in qPHATE's two dimensions, by cluster.",
            )
            .figures(
                own.collect::<Result<Vec<_>>>()?,
                format!("The same cells, by the input's own columns.{left_out}"),
            )
            .figures(
                quality,
                "The same cells, by quality. A cluster that differs only in this may be technical.",
            ))
    }

    fn program_section(&self, programs: &ProgramOutcome) -> Result<Section> {
        let section = Section::new("Programs")
            .summary(&programs.summary()[..2])
            .figures(
                [programs.draw()?],
                "The ten heaviest genes of each program, with their weights.",
            )
            .figures(
                self.usage_dots(programs, &programs.names())?,
                "How much each cluster uses each program.",
            );
        Ok(match &self.enrichment {
            Some(found) => section.table(
                found.best(3),
                "The best three gene sets of each program, where the false discovery rate is at most 0.05.",
            ),
            None => section,
        })
    }

    fn usage_dots(&self, programs: &ProgramOutcome, names: &[String]) -> Result<Option<Figure>> {
        let (codes, mut clusters) = self.clusters.without_empty();
        clusters.truncate(DOT_ROWS);
        let names = &names[..names.len().min(DotPlot::MOST)];
        let mut sizes = Array2::<f64>::zeros((clusters.len(), 1));
        let [mut sums, mut users] =
            [(); 2].map(|()| Array2::<f64>::zeros((clusters.len(), names.len())));
        for (usages, code) in programs.programs.usages.rows().into_iter().zip(codes) {
            let Some(cluster) = code.map(|it| it as usize).filter(|&it| it < clusters.len()) else {
                continue;
            };
            sizes[[cluster, 0]] += 1.0;
            for (program, &usage) in usages.iter().enumerate().take(names.len()) {
                sums[[cluster, program]] += f64::from(usage);
                users[[cluster, program]] += f64::from(usage > 0.0);
            }
        }
        let [means, shares] = [sums, users].map(|it| (it / &sizes).mapv(|it| it as f32));
        let plot = (clusters.len() > 1).then(|| DotPlot::new(rows(&clusters), names));
        Ok(plot.map(|it| it.draw(means.view(), shares.view())).transpose()?)
    }
}

fn rows<'a>(clusters: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = String> {
    clusters.into_iter().map(|name| format!("cluster {name}"))
}

fn is_worth_drawing(column: &Column) -> bool {
    match column.to_numbers() {
        Some(numbers) => {
            numbers.iter().copied().fold(f64::NAN, f64::min)
                < numbers.iter().copied().fold(f64::NAN, f64::max)
        }
        None => (2..=MOST_LABELS).contains(&column.to_categorical().1.len()),
    }
}

fn marker_section(found: &MarkerOutcome) -> Result<Section> {
    Ok(Section::new("Markers").summary(&found.summary()).figures(
        found.draw()?,
        "The best markers of each cluster. The clusters were found in these same values, so the \
         p-values rank genes, and are no evidence that a cluster is real.",
    ))
}
