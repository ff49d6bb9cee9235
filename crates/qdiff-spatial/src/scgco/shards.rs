//! The genes, split between machines. Only the pooling of permutations needs them all.

use qdiff_core::{Part, PartReader, Shard};

use super::{Examined, GeneResult, ScGco, SpatialGenes, Status, candidates, gain::Evidence};
use crate::{Result, TissueExpression};

impl ScGco {
    /// Cuts one share of the genes. Each share needs all of the data.
    ///
    /// ```
    /// use qdiff_core::Shard;
    /// use qdiff_spatial::{ScGco, TissueExpression, TissueGraph};
    ///
    /// let section = qdiff_sim::TissueSimulator::new(300, 20).simulate()?;
    /// let tissue = TissueGraph::default().build(section.coordinates.view())?;
    /// let (data, test) = (TissueExpression::from_counts(&tissue, &section.counts)?, ScGco::default());
    /// let parts = [test.part(&data, Shard::new(1, 2)?)?, test.part(&data, Shard::new(2, 2)?)?];
    /// assert_eq!(test.merge(&data, &parts)?, test.fit(&data)?);
    /// # Ok::<(), qdiff_spatial::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn part(&self, data: &TissueExpression<'_>, shard: Shard) -> Result<Part> {
        let mut values = Vec::new();
        for Examined { result: it, evidence, .. } in self.examine_share(data, shard)? {
            let counts = [it.n_detected, it.n_classes, it.n_labels, it.n_segments];
            values.push(f64::from(it.status == Status::Tested));
            values.extend([it.statistic, it.effect, it.poisson_score, it.smoothing]);
            values.extend(counts.map(|count| count as f64));
            let statistics = [&[evidence.observed], &evidence.null[..]].concat();
            values.push(statistics.len() as f64);
            values.extend(statistics.into_iter().flatten().map(f64::from));
        }
        Ok(Part { shard, values })
    }

    /// What [`fit`](Self::fit) gives, from all the [parts](Self::part) that these settings made of
    /// this data.
    ///
    /// # Errors
    /// As [`Part::check_complete`], or if a part does not fit.
    pub fn merge(&self, data: &TissueExpression<'_>, parts: &[Part]) -> Result<SpatialGenes> {
        Part::check_complete(parts)?;
        let (candidates, mut all) = (candidates(data), Vec::new());
        for part in parts {
            part.read(|values| {
                let mut genes = part.shard.take(&candidates);
                genes.try_for_each(|&gene| read(gene, values).map(|it| all.push(it)))
            })?;
        }
        all.sort_by_key(|it| it.gene);
        self.conclude(data, all)
    }
}

fn read(gene: usize, values: &mut PartReader<'_>) -> Option<Examined> {
    let [is_tested, statistic, effect, poisson_score, smoothing] =
        values.take(5)?.try_into().ok()?;
    let counts: [f64; 4] = values.take(4)?.try_into().ok()?;
    let [n_detected, n_classes, n_labels, n_segments] = counts.map(|count| count as usize);
    let mut statistics = values.list()?.iter().map(|views| views.map(|it| it as f32));
    let evidence = Evidence { observed: statistics.next()?, null: statistics.collect() };
    let status = if is_tested == 1.0 { Status::Tested } else { Status::Constant };
    let result = GeneResult {
        statistic,
        effect,
        poisson_score,
        n_classes,
        n_labels,
        n_segments,
        n_permutations: evidence.null.len(),
        ..GeneResult::untested(status, n_detected, smoothing)
    };
    Some(Examined { gene, result, evidence })
}
