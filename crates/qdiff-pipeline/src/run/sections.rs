//! The report of a run: its outline, and the sections on the input and the tissue.

use qdiff_io::{Annotations, Value};
use qdiff_plot::Histogram;

use super::Analysis;
use crate::{Frame, Outcome, Report, Result, Section, quality::measured, words::rounded};

impl Analysis {
    /// The report: what was read, every result with its figures, and the settings.
    ///
    /// # Errors
    /// If the input can no longer be read.
    pub fn report(&self, title: &str) -> Result<Report> {
        let sections = [self.cell_sections()?, self.tissue_sections()?, vec![self.settings()]];
        Ok(sections.into_iter().flatten().fold(Report::new(title), Report::section))
    }

    pub(super) fn input_section(&self) -> Result<Section> {
        let measures = measured(&self.input.metadata)?;
        let histograms = measures.iter().map(|(_, meaning, it)| Histogram::new(*meaning).draw(it));
        let section = Section::new("Input").summary(&self.input.summary());
        let section = self.skipped.chunks(1).fold(section, Section::summary);
        Ok(section.figures(histograms, "Quality of the cells, before any were set aside."))
    }

    pub(crate) fn tissue_sections(&self) -> Result<Vec<Section>> {
        let mut sections = Vec::new();
        if let Some(domains) = &self.domains {
            let caption = "Domains: regions of the tissue with a like mixture of cells.";
            let section = Section::new("Domains").summary(&domains.summary());
            let (codes, names) = self.clusters.without_empty();
            let clusters = domains.places.draw("Clusters", &codes, &names)?;
            let section = section.figures([domains.draw()?], caption);
            sections
                .push(section.figures([clusters], "The clusters, found without regard to place."));
        }
        if let Some(genes) = &self.spatial_genes {
            let maps = genes.pictures.as_ref().map(crate::SpatialPictures::draw).transpose()?;
            let has_patterns =
                genes.patterns.as_ref().is_some_and(|it| it.representatives.len() > 1);
            let section = Section::new("Spatial genes").summary(&genes.summary()).figures(
                maps,
                "The strongest spatial genes: log-normalised expression on each cell's Voronoi \
                 polygon, with the borders of the gene's segments in red.",
            );
            sections.push(section.figures(
                genes.draw_patterns()?.filter(|_| has_patterns),
                "Each point is a significant gene, near those with a like pattern. A pattern is \
                 named after a typical gene.",
            ));
        }
        Ok(sections)
    }

    pub(crate) fn settings(&self) -> Section {
        let mut stored = Annotations::default();
        self.outcomes().into_iter().for_each(|it| it.1.annotate(&mut stored));
        let steps = || {
            stored.uns_entries().filter_map(|(path, record)| Some((path, record.get("settings")?)))
        };
        let table = Frame::default()
            .texts("step", steps().map(|it| it.0.rsplit('/').next().unwrap_or_default()))
            .texts("settings", steps().map(|it| spell(it.1)));
        Section::new("Settings")
            .table(table, "As recorded in uns/qdiff of result.h5ad. The filters are under Input.")
    }
}

fn spell(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => rounded(*number),
        Value::Bool(flag) => flag.to_string(),
        Value::Texts(texts) => texts.join(" "),
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| format!("{key} = {}", spell(value)));
            entries.collect::<Vec<_>>().join(", ")
        }
        Value::Floats(_) | Value::Array(_) => "numbers".into(),
    }
}
