//! The step that tests genes or programs between groups of cells.

mod report;

use qdiff_core::{Monitor, random::DEFAULT_SEED};
use qdiff_factor::projection::Kind;
use qdiff_stats::{Groups, MarkerTest, Statistic};

pub use self::report::MarkerOutcome;
use crate::{
    Error, Input, Result,
    columns::labels,
    model::score_names,
    programs,
    record::{Record, key_or, path_of},
    words::first_few,
};

/// Finds the genes, or the programs, that differ between the groups in a column of `obs`.
#[derive(Debug, Clone)]
#[must_use]
pub struct MarkerStep {
    by: String,
    between: Option<[String; 2]>,
    within: Option<String>,
    programs: Option<String>,
    statistic: Statistic,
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
            statistic: Statistic::default(),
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

    /// Sets the test. The default is the rank-sum test.
    pub fn statistic(self, statistic: Statistic) -> Self {
        Self { statistic, ..self }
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
    /// no two groups to compare.
    pub fn run(&self, input: &Input) -> Result<MarkerOutcome> {
        key_or(self.key.as_deref(), "")?;
        let (codes, group_names) = labels(&input.metadata, &self.by)?;
        let levels = self.within.as_ref().map(|it| labels(&input.metadata, it)).transpose()?;
        let mut groups = levels.iter().fold(Groups::new(&codes), |it, levels| it.within(&levels.0));
        if let Some([group, reference]) = &self.between {
            if group == reference {
                return Err(Error::Data(format!("{group:?} is named twice; expected two groups")));
            }
            let code = |name| self.code_of(name, &codes, &group_names);
            groups = groups.between(code(group)?, code(reference)?);
        }

        let test = MarkerTest::default()
            .statistic(self.statistic)
            .seed(self.seed)
            .monitor(self.monitor.clone());
        let test = self.permutations.into_iter().fold(test, MarkerTest::permutations);
        let (markers, feature_names) = if let Some(key) = &self.programs {
            let usages = input.metadata.embedding(key)?;
            (test.programs(usages.view(), groups)?, score_names(Kind::Programs, usages.ncols()))
        } else {
            (test.genes(&input.expression, groups)?, input.metadata.gene_names.clone())
        };
        Ok(MarkerOutcome {
            markers,
            feature_names,
            group_names,
            level_names: levels.map(|it| it.1),
            feature: if self.programs.is_some() { "program" } else { "gene" },
            top: self.top,
            path: path_of("markers", self.key.as_deref()),
            record: Record::of_step(self.settings()).with("input", input.record()),
        })
    }

    fn code_of(&self, name: &str, codes: &[Option<u32>], names: &[String]) -> Result<u32> {
        let present = || (0..).zip(names).filter(|it| codes.contains(&Some(it.0)));
        present().find(|it| it.1 == name).map(|it| it.0).ok_or_else(|| {
            let known = first_few(present().map(|it| it.1.clone()), 30);
            Error::Data(format!("no cell has {name:?} in {:?}; it holds {known}", self.by))
        })
    }

    fn settings(&self) -> Record {
        Record::default()
            .with("by", &*self.by)
            .with("test", if self.statistic == Statistic::RankSum { "rank-sum" } else { "emd" })
            .with_some("between", self.between.clone().map(Vec::from))
            .with_some("within", self.within.as_deref())
            .with_some("usages", self.programs.as_deref())
            .with_some("permutations", self.permutations)
            .with_some("top", self.top.map(|it| it as i64))
            .with_seed(self.seed)
    }
}
