//! Genes drawn on the tissue.

use qdiff_io::Metadata;
use qdiff_plot::{Figure, Panel, TissueMap};
use qdiff_spatial::{SpatialGenes, TissueExpression, TissueGraph, Voronoi};

use super::report::ranked;
use crate::{
    Error, Result,
    places::{Layout, Places},
};

/// The genes that are drawn when none is named.
const BEST: usize = 9;

/// Some genes' expression on the cells' Voronoi polygons, with the borders of their segments.
#[derive(Debug, Clone)]
pub struct SpatialPictures {
    polygons: Vec<Vec<[f64; 2]>>,
    genes: Vec<Drawn>,
}

#[derive(Debug, Clone)]
struct Drawn {
    title: String,
    values: Vec<f64>,
    borders: Vec<[[f64; 2]; 2]>,
}

/// What can be checked before the genes are tested.
pub(super) struct Plan {
    voronoi: Voronoi,
    named: Vec<usize>,
}

pub(super) fn plan(places: &Places, metadata: &Metadata, names: &[String]) -> Result<Plan> {
    let Layout { points, panels, .. } = Layout::new(places);
    let flat = TissueGraph::default().samples(panels).build(points.view())?;
    let find = |name: &String| {
        let gene = metadata.gene_names.iter().position(|it| it == name);
        gene.ok_or_else(|| Error::Data(format!("the input has no gene {name:?}")))
    };
    Ok(Plan {
        named: names.iter().map(find).collect::<Result<_>>()?,
        voronoi: Voronoi::new(&flat)?,
    })
}

impl Plan {
    pub(super) fn complete(
        self,
        data: &TissueExpression<'_>,
        found: &SpatialGenes,
        metadata: &Metadata,
    ) -> Result<SpatialPictures> {
        let genes = if self.named.is_empty() {
            ranked(found).into_iter().take(BEST).collect()
        } else {
            self.named
        };
        let draw = |gene: usize| {
            let segments = found.segments(data, gene)?;
            Ok(Drawn {
                title: format!("{}, FDR {:.0e}", metadata.gene_names[gene], found.genes[gene].fdr),
                values: segments
                    .expression
                    .iter()
                    .map(|it| it.map_or(f64::NAN, f64::from))
                    .collect(),
                borders: self.voronoi.borders(&segments.labels)?,
            })
        };
        let genes = genes.into_iter().map(draw).collect::<Result<_>>()?;
        Ok(SpatialPictures { polygons: self.voronoi.polygons().to_vec(), genes })
    }
}

impl SpatialPictures {
    /// Draws a panel per gene. As in scanpy's spatial plots, y grows downwards. Several sections lie
    /// side by side, and so do four slabs of a volume.
    ///
    /// # Errors
    /// If there are too many panels.
    pub fn draw(&self) -> Result<Figure> {
        let panels: Vec<_> = self
            .genes
            .iter()
            .map(|it| Panel::new(&it.title, &it.values).borders(&it.borders))
            .collect();
        Ok(TissueMap::default().y_down(true).draw(&self.polygons, &panels)?)
    }
}
