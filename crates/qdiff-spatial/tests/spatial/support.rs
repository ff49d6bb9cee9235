use ndarray::{Array2, Axis};
use proptest::{prelude::ProptestConfig, test_runner::RngSeed};
use qdiff_core::{Expression, Matrix, Normalization, random::generator};
use qdiff_spatial::{ScGco, SpatialGenes, Status, Tissue, TissueExpression, TissueGraph};
use rand::{RngExt as _, seq::SliceRandom as _};
use rand_distr::Poisson;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::with_cases(cases) }
}

pub(crate) fn scatter(cells: usize, dimensions: usize, seed: u64) -> Array2<f64> {
    let random = &mut generator(seed, 0);
    Array2::from_shape_simple_fn((cells, dimensions), || random.random())
}

pub(crate) fn grid(side: usize) -> Array2<f64> {
    Array2::from_shape_fn((side * side, 2), |(cell, axis)| [cell % side, cell / side][axis] as f64)
}

pub(crate) fn tissue(coordinates: &Array2<f64>) -> Tissue {
    TissueGraph::default().build(coordinates.view()).unwrap()
}

pub(crate) fn fit(tissue: &Tissue, counts: &Matrix) -> SpatialGenes {
    ScGco::default().fit(&TissueExpression::from_counts(tissue, counts).unwrap()).unwrap()
}

pub(crate) fn normalized(counts: Matrix) -> Expression {
    Expression::from_counts(counts, Normalization::MedianTotal).unwrap()
}

#[track_caller]
pub(crate) fn assert_refused<T>(outcome: qdiff_spatial::Result<T>, cause: &str) {
    let message = outcome.err().expect("it was accepted").to_string();
    assert!(message.contains(cause), "{message}");
}

/// Poisson counts of the given mean for each cell and gene.
pub(crate) fn poisson(
    shape: (usize, usize),
    seed: u64,
    mean: impl Fn(usize, usize) -> f64,
) -> Matrix {
    let random = &mut generator(seed, 1);
    let draw = |(cell, gene)| Poisson::new(mean(cell, gene)).map_or(0.0, |it| random.sample(it));
    Matrix::from_dense(Array2::<f64>::from_shape_fn(shape, draw).view()).unwrap()
}

/// The p-values of many fits in which no gene is spatial.
#[derive(Default)]
pub(crate) struct Nulls {
    all: Vec<f64>,
    well_expressed: Vec<f64>,
    discoveries: Vec<usize>,
}

impl Nulls {
    /// Fits the counts on shuffled coordinates.
    pub(crate) fn shuffled(coordinates: &Array2<f64>, counts: &Matrix, genes: usize) -> Self {
        Self::pool(genes, |seed| {
            let mut cells: Vec<usize> = (0..coordinates.nrows()).collect();
            cells.shuffle(&mut generator(seed, 2));
            let tissue = tissue(&coordinates.select(Axis(0), &cells));
            let data = TissueExpression::from_counts(&tissue, counts).unwrap();
            // The p-values do not depend on the smoothing, and none is quickest.
            ScGco::default().smoothing(0.0).seed(seed).fit(&data).unwrap()
        })
    }

    /// Leaves each cell's depth in place, and draws each gene at its overall share of it.
    pub(crate) fn constant_share(coordinates: &Array2<f64>, counts: &Matrix, genes: usize) -> Self {
        let depths: Vec<f64> = counts.rows().map(qdiff_core::Row::total).collect();
        let totals: Vec<f64> = counts.transpose().rows().map(qdiff_core::Row::total).collect();
        let (all, tissue) = (depths.iter().sum::<f64>(), tissue(coordinates));
        let mean = |cell: usize, gene: usize| depths[cell] * totals[gene] / all;
        Self::pool(genes, |seed| fit(&tissue, &poisson((depths.len(), totals.len()), seed, mean)))
    }

    /// Fits at least three times, and until `genes` have been tested.
    pub(crate) fn pool(genes: usize, fit: impl Fn(u64) -> SpatialGenes) -> Self {
        let mut nulls = Self::default();
        while nulls.all.len() < genes || nulls.discoveries.len() < 3 {
            let found = fit(nulls.discoveries.len() as u64);
            nulls.discoveries.push(found.significant(0.05).len());
            for gene in found.genes.iter().filter(|gene| gene.status == Status::Tested) {
                nulls.all.push(gene.p_value());
                if 4 * gene.n_detected >= found.n_cells {
                    nulls.well_expressed.push(gene.p_value());
                }
            }
        }
        nulls
    }

    pub(crate) fn assert_calibrated(mut self, name: &str) {
        let below = |values: &[f64], level| {
            values.iter().filter(|&&p| p < level).count() as f64 / values.len() as f64
        };
        let (common, rare) = (below(&self.all, 0.05), below(&self.all, 0.001));
        let well_expressed = below(&self.well_expressed, 0.05);
        self.discoveries.sort_unstable();
        let median = self.discoveries[self.discoveries.len() / 2];
        let summary = format!(
            "{name}: of {} genes, {common:.4} below 0.05 and {rare:.4} below 0.001; of {} well \
             expressed, {well_expressed:.4} below 0.05; median discoveries {median}",
            self.all.len(),
            self.well_expressed.len(),
        );
        println!("{summary}");
        assert!(common <= 0.07 && rare <= 0.003 && median == 0, "{summary}");
        assert!(self.well_expressed.len() < 500 || well_expressed >= 0.03, "{summary}");
    }
}
