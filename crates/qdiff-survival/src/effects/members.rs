use qdiff_core::Expression;
use qdiff_stats::{Groups, Marker, MarkerTest};
use rayon::prelude::*;

use super::{Biomarker, Contrast, Direction, EffectTest, Split, Trial, adjust, comparer::Comparer};
use crate::{Result, error::check_length};

/// The paper's level for the rank-sum test.
const MAX_FDR: f64 = 0.01;

/// A gene that is higher in a marker's high group.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MemberGene {
    /// The rank-sum test of the high against the low group. Its `feature` is the gene's column.
    pub rank_sum: Marker,
    /// Each patient's quartile of the gene: upper (`true`), lower or neither. [`Trial::curves`]
    /// takes these.
    pub quartiles: Vec<Option<bool>>,
    /// The effect of the upper against the lower quartile, between the arms. The gene follows a
    /// marker that was chosen on the same outcomes, so this describes and does not confirm.
    pub contrast: Contrast,
}

impl EffectTest {
    /// Follows a program up in single genes, as the paper's Fig. 2c does.
    ///
    /// The members are the genes that a rank-sum test finds higher in the marker's high group, at
    /// a false discovery rate of 0.01. They come by ascending p-value of their own contrast. The
    /// `expression` has a row per patient. Each member takes two Cox models.
    ///
    /// # Errors
    /// As [`screen`](Self::screen). A marker that does not divide the patients has no members.
    ///
    /// ```
    /// # use qdiff_core::{Expression, Normalization};
    /// # use qdiff_survival::{Biomarker, Cohort, EffectTest, Trial};
    /// let simulated = qdiff_sim::TrialSimulator::new(300).cells(10).genes(400).simulate()?;
    /// # let patients = &simulated.patients;
    /// # let cohort = Cohort::new(&patients.months, &patients.died)?;
    /// # let trial = Trial::new(cohort, &patients.treated, Vec::new())?;
    /// let planted = Biomarker::score(patients.shares.column(0).to_vec())?;
    /// let bulk = Expression::from_counts(simulated.bulk, Normalization::default())?;
    ///
    /// let members = EffectTest::default().member_genes(&trial, &planted, &bulk)?;
    /// assert_eq!(simulated.programs[members[0].rank_sum.feature as usize], Some(0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn member_genes(
        &self,
        trial: &Trial,
        marker: &Biomarker,
        expression: &Expression,
    ) -> Result<Vec<MemberGene>> {
        let n = trial.cohort.n_subjects();
        check_length("each gene", expression.n_cells(), n)?;
        let codes: Vec<_> =
            self.groups(trial, marker)?.iter().map(|it| it.map(u32::from)).collect();
        if !(codes.contains(&Some(0)) && codes.contains(&Some(1))) {
            return Ok(Vec::new());
        }
        let test = MarkerTest::default().monitor(self.monitor.clone());
        let found = test.genes(expression, Groups::new(&codes).between(1, 0))?;
        let members: Vec<_> =
            found.comparisons[0].significant(MAX_FDR).filter(|it| it.is_up()).collect();

        let (comparer, rows) = (Comparer::new(trial, &self.cox)?, trial.present(marker));
        let by_gene = expression.matrix().transpose();
        self.monitor.begin("Testing member genes", members.len() as u64);
        let follow = |&rank_sum: &Marker| {
            let gene = rank_sum.feature as usize;
            let mut values: Vec<_> = marker.values().iter().map(|it| 0.0 * it).collect();
            for (patient, value) in by_gene.row(gene).iter() {
                // A patient without the marker stays NaN.
                values[patient] += f64::from(value);
            }
            let quartiles = Split::Quartiles.groups(&values, &rows);
            let sides = comparer.groups_between_arms(&rows, &quartiles)?;
            self.monitor.advance(1)?;
            let contrast = comparer.contrast(gene, Direction::Marker, sides);
            Ok(MemberGene { rank_sum, quartiles, contrast })
        };
        let mut genes: Vec<_> = members.into_par_iter().map(follow).collect::<Result<_>>()?;
        adjust(genes.iter_mut().map(|it| &mut it.contrast))?;
        genes.sort_by(|a, b| b.contrast.strength().total_cmp(&a.contrast.strength()));
        Ok(genes)
    }
}
