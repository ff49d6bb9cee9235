//! The step that tests genes or programs between groups of cells.

mod picture;
mod replicated;
mod report;
mod samples;

use ndarray::Array2;
use qdiff_core::{Monitor, random::DEFAULT_SEED};
use qdiff_factor::projection::Kind;
use qdiff_stats::{Groups, MarkerTest, Markers, ReplicateMarkers, ReplicateTest, Statistic};

use self::replicated::{Replicated, Unit};
pub use self::report::MarkerOutcome;
use crate::{
    Error, Input, Result, cluster,
    columns::labels,
    model::score_names,
    programs,
    record::{Record, key_or, path_of},
    words::first_few,
};

/// Finds the genes, or the programs, that differ between the groups in a column of `obs`.
///
/// Cells are tested by [`MarkerTest`], or sums of them by [`ReplicateTest`]. Unless told which, it
/// tests sums if `obs` has a column of samples, such as `sample`, `donor` or `patient_id`, and all
/// cells of each sample are in one group. The replicates then are the donors, or else the samples.
/// The clusters in `qdiff_cluster` are groups of cells, even where they coincide with samples.
#[derive(Debug, Clone)]
#[must_use]
pub struct MarkerStep {
    by: String,
    between: Option<[String; 2]>,
    within: Option<String>,
    programs: Option<String>,
    /// A test of cells, if one was asked for.
    statistic: Option<Statistic>,
    replicate: Option<String>,
    min_cells: Option<usize>,
    permutations: Option<u32>,
    top: Option<usize>,
    seed: u64,
    key: Option<String>,
    monitor: Monitor,
}

impl MarkerStep {
    /// Tests each group in this column against the rest.
    pub fn new(by: impl Into<String>) -> Self {
        Self {
            by: by.into(),
            between: None,
            within: None,
            programs: None,
            statistic: None,
            replicate: None,
            min_cells: None,
            permutations: None,
            top: None,
            seed: DEFAULT_SEED,
            key: None,
            monitor: Monitor::default(),
        }
    }

    /// Tests only one group, against one other.
    pub fn between(self, group: impl Into<String>, reference: impl Into<String>) -> Self {
        Self { between: Some([group.into(), reference.into()]), ..self }
    }

    /// Tests separately within each level of this column.
    pub fn within(self, column: impl Into<String>) -> Self {
        Self { within: Some(column.into()), ..self }
    }

    /// Tests the usages of stored programs, and not genes. `key` is the one they were given, if any.
    pub fn programs(self, key: Option<&str>) -> Self {
        Self { programs: Some(format!("X_{}", key.unwrap_or(programs::KEY))), ..self }
    }

    /// Tests cells by this statistic, even if the groups are made of whole samples.
    pub fn statistic(self, statistic: Statistic) -> Self {
        Self { statistic: Some(statistic), replicate: None, ..self }
    }

    /// Tests cells, even if the groups are made of whole samples. The default statistic is the
    /// rank sum.
    pub fn per_cell(self) -> Self {
        let statistic = self.statistic.unwrap_or_default();
        self.statistic(statistic)
    }

    /// Tests the sums over each value of this column, such as each donor, and not cells.
    pub fn replicate(self, column: impl Into<String>) -> Self {
        Self { replicate: Some(column.into()), statistic: None, ..self }
    }

    /// Sets the cells that a replicate needs on a side in order to count. The default is 10.
    pub fn min_cells(self, min_cells: usize) -> Self {
        Self { min_cells: Some(min_cells), ..self }
    }

    /// Sets the most shuffles for the earth mover's distance.
    pub fn permutations(self, permutations: u32) -> Self {
        Self { permutations: Some(permutations), ..self }
    }

    /// Lists only this many per comparison, of those that are higher in the group.
    pub fn top(self, top: usize) -> Self {
        Self { top: Some(top), ..self }
    }

    /// Sets the seed of the shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stores the table in `uns/qdiff/markers_KEY`, and not in `uns/qdiff/markers`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests an input.
    ///
    /// # Errors
    /// If a column, a group or the programs are missing, a column holds measurements, or there are
    /// no two groups to compare; or if replicates are tested without counts, or without two on each
    /// side of any comparison.
    pub fn run(&self, input: &Input) -> Result<MarkerOutcome> {
        key_or(self.key.as_deref(), "")?;
        let (codes, group_names) = labels(&input.metadata, &self.by)?;
        let levels = self.within.as_ref().map(|it| labels(&input.metadata, it)).transpose()?;
        let mut groups = levels.iter().fold(Groups::new(&codes), |it, levels| it.within(&levels.0));
        let mut compared = None;
        if let Some([group, reference]) = &self.between {
            if group == reference {
                return Err(Error::Data(format!("{group:?} is named twice; expected two groups")));
            }
            let code = |name| self.code_of(name, &codes, &group_names);
            let [group, reference] = *compared.insert([code(group)?, code(reference)?]);
            groups = groups.between(group, reference);
        }

        let usages = self.programs.as_ref().map(|it| input.metadata.embedding(it)).transpose()?;
        let usages = usages.as_ref();
        let may_sum = self.statistic.is_none() && self.by != cluster::COLUMN;
        let (markers, unit) = match &self.replicate {
            Some(column) => self.test_sums(input, usages, groups, column)?,
            None => match samples::find(&input.metadata, &codes, compared)? {
                Some(samples) if samples.make_up_groups && may_sum => {
                    self.test_sums(input, usages, groups, &samples.column)?
                }
                unused => (
                    self.test_cells(input, usages, groups)?,
                    Unit::Cell(unused.map(|it| it.column)),
                ),
            },
        };
        let feature_names = usages.map_or_else(
            || input.metadata.gene_names.clone(),
            |usages| score_names(Kind::Programs, usages.ncols()),
        );
        Ok(MarkerOutcome {
            markers,
            feature_names,
            group_names,
            level_names: levels.map(|it| it.1),
            feature: if self.programs.is_some() { "program" } else { "gene" },
            top: self.top,
            path: path_of("markers", self.key.as_deref()),
            record: Record::of_step(self.settings(&unit)).with("input", input.record()),
            unit,
        })
    }

    fn test_cells(
        &self,
        input: &Input,
        usages: Option<&Array2<f32>>,
        groups: Groups<'_>,
    ) -> Result<Markers> {
        let test = MarkerTest::default()
            .statistic(self.statistic.unwrap_or_default())
            .seed(self.seed)
            .monitor(self.monitor.clone());
        let test = self.permutations.into_iter().fold(test, MarkerTest::permutations);
        Ok(match usages {
            Some(usages) => test.programs(usages.view(), groups)?,
            None => test.genes(&input.expression, groups)?,
        })
    }

    fn test_sums(
        &self,
        input: &Input,
        usages: Option<&Array2<f32>>,
        groups: Groups<'_>,
        column: &str,
    ) -> Result<(Markers, Unit)> {
        let (mut replicates, names) = input.metadata.column(column)?.to_categorical();
        // An empty cell would dilute its replicate's mean usage, and pad its number of cells.
        for (replicate, cell) in replicates.iter_mut().zip(input.expression.matrix().rows()) {
            replicate.take_if(|_| cell.is_empty());
        }
        let test = ReplicateTest::default().monitor(self.monitor.clone());
        let test = self.min_cells.into_iter().fold(test, ReplicateTest::min_cells);
        let found = match usages {
            Some(usages) => test.programs(usages.view(), groups, &replicates),
            None => test.genes(&input.counts().ok_or_else(no_counts)??, groups, &replicates),
        };
        let ReplicateMarkers { markers, tested, untested, sums, .. } =
            found.map_err(|error| with_advice(error, column))?;
        let (column, is_default) = (column.into(), self.replicate.is_none());
        let replicated = Replicated { column, is_default, names, tested, untested, sums };
        Ok((markers, Unit::Replicate(replicated.into())))
    }

    fn code_of(&self, name: &str, codes: &[Option<u32>], names: &[String]) -> Result<u32> {
        let present = || (0..).zip(names).filter(|it| codes.contains(&Some(it.0)));
        present().find(|it| it.1 == name).map(|it| it.0).ok_or_else(|| {
            let known = first_few(present().map(|it| it.1.clone()), 30);
            Error::Data(format!("no cell has {name:?} in {:?}; it holds {known}", self.by))
        })
    }

    fn settings(&self, unit: &Unit) -> Record {
        let (test, replicate) = match unit {
            Unit::Replicate(it) if self.programs.is_some() => ("t-test", Some(&*it.column)),
            Unit::Replicate(it) => ("quasi-likelihood", Some(&*it.column)),
            Unit::Cell(_) if self.statistic == Some(Statistic::EarthMover) => ("emd", None),
            Unit::Cell(_) => ("rank-sum", None),
        };
        Record::default()
            .with("by", &*self.by)
            .with("test", test)
            .with_some("replicate", replicate)
            .with_some("min_cells", self.min_cells.map(|it| it as i64))
            .with_some("between", self.between.clone().map(Vec::from))
            .with_some("within", self.within.as_deref())
            .with_some("usages", self.programs.as_deref())
            .with_some("permutations", self.permutations)
            .with_some("top", self.top.map(|it| it as i64))
            .with_seed(self.seed)
    }
}

fn no_counts() -> Error {
    let advice = "choose a layer that holds them with --layer, or test cells with --per-cell";
    Error::Data(format!("a test of replicates needs counts, not logarithms; {advice}"))
}

fn with_advice(error: qdiff_stats::Error, column: &str) -> Error {
    match error {
        qdiff_stats::Error::TooFewReplicates { .. } => Error::Data(format!(
            "in {column:?}, {error}. --per-cell ranks genes all the same, but its p-values cannot \
             tell a difference between groups from one between samples"
        )),
        error => error.into(),
    }
}
