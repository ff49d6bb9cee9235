//! Domains, as a summary, a table, columns of an h5ad and a picture.

use qdiff_io::{Annotations, Column, Metadata};
use qdiff_plot::Figure;
use qdiff_spatial::Domains;

use crate::{
    Frame, Outcome, Result, Table,
    places::Places,
    record::Record,
    words::{count, first_few, grouped, numbers},
};

/// The domain of each cell.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SegmentOutcome {
    /// The domains, and how they were chosen.
    pub found: Domains,
    pub(super) asked: Option<usize>,
    /// A line of the summary.
    pub(super) tissue: String,
    pub(crate) places: Places,
    pub(super) key: String,
    pub(super) path: String,
    pub(super) record: Record,
}

/// The groupings that were tried.
pub(super) fn trials(found: &Domains) -> Frame {
    let trials = || found.trials.iter();
    let frame = Frame::default()
        .doubles("domains", trials().map(|it| it.n_domains as f64))
        .doubles("silhouette", trials().map(|it| it.silhouette))
        .doubles("agreement", trials().map(|it| it.agreement))
        .doubles("score", trials().map(|it| it.score));
    let leiden = || trials().filter_map(|it| it.leiden);
    if leiden().next().is_none() {
        return frame;
    }
    frame
        .doubles("neighbors", leiden().map(|it| it.0 as f64))
        .doubles("resolution", leiden().map(|it| it.1))
}

impl SegmentOutcome {
    /// Draws the cells in the colours of their domains. As in scanpy's spatial plots, y grows
    /// downwards. Several sections lie side by side, and so do four slabs of a volume.
    ///
    /// # Errors
    /// As [`Scatter::draw`](qdiff_plot::Scatter::draw).
    pub fn draw(&self) -> Result<Figure> {
        self.places.draw("Domains", &self.found.labels, &numbers(self.found.n_domains()))
    }

    /// Each cell's confidence, or NaN where it has no domain.
    fn confidence(&self) -> impl Iterator<Item = f32> {
        let cells = self.found.labels.iter().zip(&self.found.confidence);
        cells.map(|(label, &confidence)| if label.is_some() { confidence } else { f32::NAN })
    }
}

impl Outcome for SegmentOutcome {
    fn summary(&self) -> Vec<String> {
        let found = &self.found;
        let (n_domains, sizes) = (found.n_domains(), found.sizes.iter().copied().map(grouped));
        let choice = match self.asked {
            None if n_domains == 1 => "no part of the tissue stands out from the rest".into(),
            None => {
                let tried = count(found.trials.len(), "grouping");
                format!("the best of {tried}; silhouette {:.2}", found.silhouette)
            }
            Some(asked) if asked == n_domains => format!("silhouette {:.2}", found.silhouette),
            Some(asked) => format!("no grouping of the rexels gave the {asked} asked for"),
        };
        let rexels =
            found.rexels.as_ref().map_or("rexels".into(), |it| count(it.members.len(), "rexel"));
        let mut lines = vec![
            format!("Found {} [{}]", count(n_domains, "domain"), first_few(sizes, 12)),
            choice,
            format!("{rexels} of about {}; {}", count(found.rexel_size, "cell"), self.tissue),
        ];
        let n_unlabelled = found.labels.iter().filter(|it| it.is_none()).count();
        let oddities = [
            (found.n_empty, "empty cell", " given the domain of a neighbour"),
            (n_unlabelled, "cell", " left out for want of a position, or of counts in its sample"),
        ];
        let oddities = oddities.into_iter().filter(|it| it.0 > 0);
        lines.extend(oddities.map(|(n, noun, rest)| count(n, noun) + rest));
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        let (codes, categories) = (self.found.labels.clone(), numbers(self.found.n_domains()));
        annotations.obs(&self.key, Column::Categorical { codes, categories });
        let confidence = Column::Float(self.confidence().map(f64::from).collect());
        annotations.obs(format!("{}_confidence", self.key), confidence);
        annotations.uns(&self.path, self.record.clone().into());
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        let labels = self.found.labels.iter().map(|it| it.map_or_default(|it| it.to_string()));
        Frame::default()
            .texts("domain", labels)
            .floats("confidence", self.confidence())
            .write_per_cell("cell", names, table)
    }
}
