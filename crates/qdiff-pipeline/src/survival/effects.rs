//! The screen for treatment biomarkers, and the follow-up on its hits.

mod candidates;
mod figures;
mod tables;

use qdiff_survival::{
    Biomarker, Contrast, Cox, Curve, Direction, EffectTest, Effects, KaplanMeier, MemberGene,
    Stability, Trial,
};

use self::candidates::{Candidates, Samples};
use super::{Formula, Patients, cases::Cases, report, variable::Variable};
use crate::{Error, Input, Result, words::quoted};

/// The false discovery rate at which a marker is a discovery.
const FDR: f64 = 0.05;
/// The most markers that are followed up, and the most genes that get curves.
const MOST_FOLLOWED: usize = 10;
const MOST_GENE_CURVES: usize = 4;

/// Finds the scores, or the genes, that change the effect of a treatment.
///
/// The markers are all scores that were [joined](crate::ClinicalTable::scores) to the patients.
/// Columns `qphate_0`, `qphate_1` and so on also give their first component, `qphate_pc1`. Without
/// scores, the markers are the genes of the expression. With both, the expression serves to find
/// the member genes of the leading marker.
///
/// ```
/// use qdiff_core::Normalization;
/// use qdiff_io::ReadSettings;
/// use qdiff_pipeline::{ClinicalTable, EffectStep, Formula, Input, TrialFiles};
/// # let folder = tempfile::tempdir()?;
///
/// let files = TrialFiles::create(&folder)?;
/// files.save(qdiff_sim::TrialSimulator::new(500).cells(10).genes(64).simulate()?)?;
/// let bulk = Input::read(&files.bulk, &ReadSettings::default(), Normalization::default())?;
/// let patients = ClinicalTable::new("months", "died").read(&files.clinical)?;
///
/// let genes = EffectStep::new("arm").formula(Formula::new(["age"])).run(&patients, Some(&bulk))?;
/// // The planted program raises every sixteenth gene.
/// assert_eq!(genes.effects.discoveries(0.05)[0] % 16, 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct EffectStep {
    arm: String,
    formula: Formula,
    test: EffectTest,
    estimator: KaplanMeier,
    markers: Vec<String>,
    follow: Option<String>,
    replicates: usize,
    keeps_axes: bool,
}

/// The differential effects of all markers, and a closer look at the strongest.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EffectOutcome {
    /// The name of each marker.
    pub markers: Vec<String>,
    /// The control arm and the treated arm.
    pub arms: [String; 2],
    /// The screen.
    pub effects: Effects,
    /// The leading marker, discovery or not, then the other discoveries at a false discovery rate
    /// of 0.05: ten at most.
    pub follow_ups: Vec<FollowUp>,
    /// The name and the tests of each member gene of the leading marker, if they were sought.
    pub genes: Option<Vec<(String, MemberGene)>>,
    gene_curves: Vec<[[Curve; 2]; 2]>,
    time: String,
    size: String,
    notes: Vec<String>,
}

/// A marker as two groups of patients, as in the paper's Fig. 2a and b.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FollowUp {
    /// The effect of the high against the low group, between the arms. Its `marker` is the
    /// position in [`EffectOutcome::markers`].
    pub contrast: Contrast,
    /// How that fares when patients are redrawn, unless no replicates were asked for.
    pub stability: Option<Stability>,
    /// As [`Trial::curves`].
    pub curves: [[Curve; 2]; 2],
}

impl EffectStep {
    /// Starts with the column of the two arms. The control is its
    /// [reference level](Formula::reference).
    pub fn new(arm: impl Into<String>) -> Self {
        Self {
            arm: arm.into(),
            formula: Formula::default(),
            test: EffectTest::default(),
            estimator: KaplanMeier::default(),
            markers: Vec::new(),
            follow: None,
            replicates: 1000,
            keeps_axes: true,
        }
    }

    /// Sets the covariates, strata and weights of every model.
    pub fn formula(self, formula: Formula) -> Self {
        Self { formula, ..self }
    }

    /// Sets the test, with its seed and monitor.
    pub fn test(self, test: EffectTest) -> Self {
        Self { test, ..self }
    }

    /// Sets whether an embedding's axes are tested besides its component. By default they are; in
    /// the paper they are not.
    pub fn keep_axes(self, keeps_axes: bool) -> Self {
        Self { keeps_axes, ..self }
    }

    /// Sets the level and the scale of the curves' bands.
    pub fn estimator(self, estimator: KaplanMeier) -> Self {
        Self { estimator, ..self }
    }

    /// Tests only these columns of the scores or the clinical table, or these genes.
    pub fn markers(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { markers: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the leading marker. The default is that with the smallest p-value.
    pub fn follow(self, marker: impl Into<String>) -> Self {
        Self { follow: Some(marker.into()), ..self }
    }

    /// Sets the bootstrap replicates for each marker that is followed up. The default is 1,000.
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// Screens the markers, and follows the strongest up. The `expression` is of the patients'
    /// samples, which are matched by name.
    ///
    /// # Errors
    /// If there are not two arms, no marker can be tested, no sample matches, or as
    /// [`CoxStep::run`](crate::CoxStep::run).
    pub fn run(&self, patients: &Patients, expression: Option<&Input>) -> Result<EffectOutcome> {
        let cases = Cases::new(patients, &self.formula, std::slice::from_ref(&self.arm))?;
        let (size, Cases { kept, cohort, model, groups, mut notes }) = (cases.size(), cases);
        let (treated, arms) = arms_of(&groups[0])?;
        if model.variables.iter().any(|it| it.name == self.arm)
            || self.formula.strata.contains(&self.arm)
        {
            let problem = "is the arm, and so cannot be a covariate or a stratum too";
            return Err(Error::Data(format!("{:?} {problem}", self.arm)));
        }
        let covariates = model.terms()?;
        // The screen's models would pass over a covariate without an estimate in silence.
        notes.extend(report::withheld(&Cox::default().fit(&cohort, &covariates)?));
        let trial = Trial::new(cohort, &treated, covariates)?;
        let samples =
            expression.map(|it| Samples::join(patients, &kept, it, &mut notes)).transpose()?;
        let Candidates { names, markers, are_genes } =
            self.candidates(patients, &kept, samples.as_ref(), &mut notes)?;

        let effects = self.test.screen(&trial, &markers)?;
        let followed = self.followed(&effects, &names)?;
        let follow_up = |&at: &usize| self.follow_up(&trial, at, &markers[at]);
        let follow_ups: Vec<_> = followed.iter().map(follow_up).collect::<Result<_>>()?;
        let genes = match samples.filter(|_| !are_genes) {
            Some(samples) => {
                Some(samples.member_genes(&self.test, &trial, &markers[followed[0]])?)
            }
            None => None,
        };
        let drawn = genes.iter().flatten().take(MOST_GENE_CURVES);
        let gene_curves = drawn.map(|(_, gene)| trial.curves(&gene.quartiles, &self.estimator));
        Ok(EffectOutcome {
            gene_curves: gene_curves.collect::<Result<_, _>>()?,
            markers: names,
            time: patients.time.clone(),
            arms,
            effects,
            follow_ups,
            genes,
            size,
            notes,
        })
    }

    /// The leading marker, then the other discoveries.
    fn followed(&self, effects: &Effects, names: &[String]) -> Result<Vec<usize>> {
        let strongest = effects.contrasts[0];
        if let Err(reason) = strongest.difference {
            let name = &names[strongest.marker];
            return Err(Error::Data(format!("no marker can be tested; for {name:?}: {reason}")));
        }
        let leading = self.follow.as_ref().map_or(Ok(strongest.marker), |name| {
            names.iter().position(|it| it == name).ok_or_else(|| {
                Error::Data(format!("{name:?} is none of the markers: {}", quoted(names)))
            })
        })?;
        let others = effects.discoveries(FDR).into_iter().filter(|&it| it != leading);
        Ok([leading].into_iter().chain(others).take(MOST_FOLLOWED).collect())
    }

    fn follow_up(&self, trial: &Trial, position: usize, marker: &Biomarker) -> Result<FollowUp> {
        let grouped =
            self.test.clone().grouped(true).screen(trial, std::slice::from_ref(marker))?;
        let first = grouped.contrasts[0];
        let mut contrast =
            if first.direction == Direction::Marker { first } else { grouped.contrasts[1] };
        contrast.marker = position;
        let stability = || self.test.stability(trial, marker, self.replicates);
        Ok(FollowUp {
            stability: (self.replicates > 0 && contrast.difference.is_ok())
                .then(stability)
                .transpose()?,
            curves: trial.curves(&self.test.groups(trial, marker)?, &self.estimator)?,
            contrast,
        })
    }
}

/// Whether each patient is treated, and the names of the control arm and the treated arm.
fn arms_of(arm: &Variable) -> Result<(Vec<bool>, [String; 2])> {
    let (levels, control) = (arm.levels.as_deref().unwrap_or_default(), arm.reference()?);
    if levels.len() != 2 {
        let (name, levels) = (&arm.name, quoted(levels));
        let expected = "two arms, which --where can select";
        return Err(Error::Data(format!("{name:?} holds {levels}; expected {expected}")));
    }
    let names =
        [control, 1 - control].map(|code| format!("{}={}", arm.name, levels[code as usize]));
    Ok((arm.codes().into_iter().map(|code| code != control).collect(), names))
}
