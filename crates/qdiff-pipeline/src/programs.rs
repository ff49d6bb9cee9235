use qdiff_core::{Monitor, random::DEFAULT_SEED};
use qdiff_factor::{
    programs::{Method, Nmf, PcaGraph, Programs},
    projection::{Kind, Model},
};
use qdiff_io::{Annotations, Metadata};
use qdiff_plot::{Bars, Figure};

use crate::{
    Frame, GraphOutcome, Input, Outcome, Result, Table,
    families::dominant_family,
    model::{record_of, score_names},
    record::{Record, key_or, made_with, path_of},
    words::{count, first_few},
};

/// The genes of each program that its table lists.
const TOP_GENES: usize = 50;

/// The name of the programs in `obsm` and `varm`, unless the user gives another.
pub(crate) const KEY: &str = "qnmf";

/// Factorises expression into gene programs and their usages.
#[derive(Debug, Clone)]
#[must_use]
pub struct ProgramStep {
    rank: Option<usize>,
    lambda: f64,
    seed: u64,
    key: Option<String>,
    monitor: Monitor,
}

/// Which factorisation to fit: qNMF, or one of the paper's baselines.
#[derive(Debug, Clone, Copy)]
pub enum Variant<'a> {
    /// qNMF: usages are smooth on this graph.
    Graph(&'a GraphOutcome),
    /// kNMF: usages are smooth on a graph from principal components.
    PcaGraph,
    /// Plain NMF.
    Plain,
    /// Projective NMF.
    Projective,
}

/// Gene programs, and how much each cell uses them.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ProgramOutcome {
    /// The fit.
    pub programs: Programs,
    /// What it takes to score other samples on the programs.
    pub model: Model,
    flags: Vec<Option<&'static str>>,
    key: String,
    path: String,
    record: Record,
    /// Stored results about the programs that these replace.
    outdated: Vec<String>,
}

impl Default for ProgramStep {
    fn default() -> Self {
        Self { rank: None, lambda: 1.0, seed: DEFAULT_SEED, key: None, monitor: Monitor::default() }
    }
}

impl ProgramStep {
    /// Sets the number of programs. The default is 16, or the matrix's rank if that is lower.
    pub fn rank(self, rank: usize) -> Self {
        Self { rank: Some(rank), ..self }
    }

    /// Sets the weight of the graph. The default is 1.
    pub fn lambda(self, lambda: f64) -> Self {
        Self { lambda, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stores the result in `obsm/X_KEY` and `varm/KEY_programs`. The default is `qnmf`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Fits the programs of an input.
    ///
    /// # Errors
    /// As [`Nmf::fit`], or if the key is not a plain name.
    pub fn run(&self, input: &Input, variant: Variant<'_>) -> Result<ProgramOutcome> {
        let (key, cells) = (key_or(self.key.as_deref(), KEY)?, &input.expression);
        let nmf = Nmf::default().lambda(self.lambda).seed(self.seed).monitor(self.monitor.clone());
        let nmf = self.rank.into_iter().fold(nmf, Nmf::rank);
        let (name, programs) = match variant {
            Variant::Graph(graph) => ("qnmf", nmf.fit(cells, Method::Graph(graph.affinities()))?),
            Variant::PcaGraph => {
                let graph = PcaGraph::default()
                    .seed(self.seed)
                    .monitor(self.monitor.clone())
                    .build(cells)?;
                ("knmf", nmf.fit(cells, Method::Graph(&graph))?)
            }
            Variant::Plain => ("nmf", nmf.fit(cells, Method::Plain)?),
            Variant::Projective => ("projective", nmf.fit(cells, Method::Projective)?),
        };

        let settings = Record::default().with("variant", name).with("rank", programs.rank() as i64);
        let lambda = programs.roughness.map(|_| self.lambda);
        let graph = if let Variant::Graph(graph) = variant { Some(graph.record()) } else { None };
        let record = Record::of_step(settings.with_some("lambda", lambda).with_seed(self.seed))
            .with("input", input.record())
            .with_some("graph", graph)
            .with("explained", programs.explained)
            .with("converged", programs.converged);
        let model = Model::from_programs(&programs, cells, input.metadata.genes())?;
        let flag = |genes: &Vec<_>| dominant_family(genes, &model.parts().genes.names);
        let (stored, usages) = (&input.metadata, format!("X_{key}"));
        let sets = made_with(stored, "enrich", "of", "programs").filter(|_| self.key.is_none());
        let mut outdated: Vec<_> =
            sets.into_iter().chain(made_with(stored, "markers", "usages", &usages)).collect();
        outdated.retain(|_| !stored.embedding(&usages).is_ok_and(|old| old == programs.usages));
        Ok(ProgramOutcome {
            outdated,
            flags: programs.top_genes(TOP_GENES).iter().map(flag).collect(),
            programs,
            model,
            key,
            path: path_of("programs", self.key.as_deref()),
            record,
        })
    }
}

impl ProgramOutcome {
    /// Draws the ten heaviest genes of each program as bars.
    ///
    /// # Errors
    /// As [`Bars::draw`].
    pub fn draw(&self) -> Result<Figure> {
        let panel = |bars: Bars, (at, genes): (usize, &Vec<_>)| {
            bars.panel(
                self.title(at),
                genes.iter().map(|&(gene, weight)| (self.gene(gene), weight)),
            )
        };
        let top = self.programs.top_genes(10);
        Ok(top.iter().enumerate().take(Bars::MOST).fold(Bars::default(), panel).draw()?)
    }

    /// The table `program,gene,weight` of each program's 50 heaviest genes.
    pub fn top_genes(&self) -> Frame {
        let (names, top) = (self.names(), self.programs.top_genes(TOP_GENES));
        let rows = || {
            names.iter().zip(&top).flat_map(|(name, genes)| genes.iter().map(move |it| (name, it)))
        };
        Frame::default()
            .texts("program", rows().map(|row| row.0))
            .texts("gene", rows().map(|row| self.gene(row.1.0)))
            .floats("weight", rows().map(|row| row.1.1))
    }

    /// `ribosomal` or `mitochondrial`, if such genes have most of the weight of a program's 50
    /// heaviest. Such a program tends to reflect the quality of cells.
    pub fn flag(&self, program: usize) -> Option<&'static str> {
        self.flags.get(program).copied().flatten()
    }

    pub(crate) fn title(&self, program: usize) -> String {
        let name = &self.names()[program];
        self.flag(program).map_or_else(|| name.clone(), |flag| format!("{name} ({flag})"))
    }

    pub(crate) fn names(&self) -> Vec<String> {
        score_names(Kind::Programs, self.programs.rank())
    }

    pub(crate) fn gene(&self, gene: u32) -> String {
        self.model.parts().genes.names[gene as usize].clone()
    }
}

impl Outcome for ProgramOutcome {
    fn summary(&self) -> Vec<String> {
        let fit = &self.programs;
        let ending = if fit.converged { "converged" } else { "stopped before converging" };
        let mut lines = vec![
            format!(
                "Fitted {}, which explain {:.1}% of the sum of squares",
                count(fit.rank(), "program"),
                100.0 * fit.explained
            ),
            format!("{ending} after {}", count(fit.objectives.len(), "iteration")),
        ];
        lines.extend((0..).map(|at| self.title(at)).take(fit.rank()).zip(fit.top_genes(7)).map(
            |(name, genes)| match genes.len() {
                0 => format!("{name}: unused"),
                _ => format!("{name}: {}", first_few(genes.iter().map(|it| self.gene(it.0)), 6)),
            },
        ));
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        let record = self
            .record
            .clone()
            .with("model", record_of(&self.model))
            .with(
                "flags",
                self.flags.iter().map(|it| it.unwrap_or_default().to_owned()).collect::<Vec<_>>(),
            )
            .with("top_genes", self.top_genes());
        self.outdated
            .iter()
            .fold(annotations, Annotations::remove_uns)
            .obsm(format!("X_{}", self.key), self.programs.usages.view())
            .varm(format!("{}_programs", self.key), self.programs.weights.t())
            .uns(&self.path, record.into());
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        Frame::default()
            .array(&self.names(), &self.programs.usages)
            .write_per_cell("cell", names, table)
    }
}
