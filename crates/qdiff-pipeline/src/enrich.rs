use std::path::Path;

use qdiff_factor::projection::{Kind, Model};
use qdiff_io::{Annotations, GeneSet, Metadata, read_gene_sets};
use qdiff_stats::{EnrichedSet, Enrichment, EnrichmentTest, GeneSets};

use crate::{
    Frame, Outcome, Result, Table,
    model::score_names,
    record::{Record, key_or, path_of},
    words::{count, first_few},
};

/// The false discovery rate at which the summary counts a set.
const FDR: f64 = 0.05;

/// Finds known gene sets in programs, or in a list of genes.
#[derive(Debug, Clone)]
#[must_use]
pub struct EnrichStep {
    sets: Vec<GeneSet>,
    file: String,
    genes_per_program: Option<usize>,
    key: Option<String>,
}

/// The genes to test, and their background.
#[derive(Debug, Clone, Copy)]
pub enum GeneSource<'a> {
    /// Each of these programs, against the genes that they were fitted on.
    Programs(&'a Model),
    /// One list, against an input's genes.
    List(&'a [String], &'a Metadata),
}

/// The gene sets that were found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EnrichOutcome {
    /// The tests.
    pub enrichment: Enrichment,
    /// The name of each program, or `list`.
    pub list_names: Vec<String>,
    /// The name of each gene set.
    pub set_names: Vec<String>,
    gene_names: Vec<String>,
    path: String,
    record: Record,
}

impl EnrichStep {
    /// Reads the gene sets of a `.gmt` file.
    ///
    /// # Errors
    /// As [`read_gene_sets`].
    pub fn new(gene_sets: impl AsRef<Path>) -> Result<Self> {
        let file = gene_sets.as_ref().file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self { sets: read_gene_sets(gene_sets)?, file, genes_per_program: None, key: None })
    }

    /// Sets how many genes stand for a program. The default is 100, or a tenth of all if fewer.
    pub fn genes_per_program(self, count: usize) -> Self {
        Self { genes_per_program: Some(count), ..self }
    }

    /// Stores the table in `uns/qdiff/enrich_KEY`, and not in `uns/qdiff/enrich`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Checks that the sets have genes of this input, so that a mistake need not wait for programs.
    pub(crate) fn check(&self, input: &Metadata) -> Result<()> {
        Ok(GeneSets::new(&input.genes().names, &self.sets).map(drop)?)
    }

    /// Tests every gene set.
    ///
    /// # Errors
    /// If no gene of the sets, or of the list, was measured.
    pub fn run(&self, source: GeneSource<'_>) -> Result<EnrichOutcome> {
        key_or(self.key.as_deref(), "")?;
        let test = self
            .genes_per_program
            .into_iter()
            .fold(EnrichmentTest::default(), EnrichmentTest::genes_per_program);
        let (of, gene_names) = match source {
            GeneSource::Programs(model) => ("programs", model.parts().genes.names.clone()),
            GeneSource::List(_, input) => ("list", input.genes().names),
        };
        let sets = GeneSets::new(&gene_names, &self.sets)?;
        let (enrichment, list_names) = match source {
            GeneSource::Programs(model) => {
                let weights = model.parts().weights.view();
                (test.programs(&sets, weights)?, score_names(Kind::Programs, weights.nrows()))
            }
            GeneSource::List(genes, _) => (test.genes(&sets, genes)?, vec!["list".into()]),
        };
        let settings = Record::default().with("gene_sets", &*self.file).with("of", of);
        Ok(EnrichOutcome {
            enrichment,
            list_names,
            set_names: self.sets.iter().map(|set| set.name.clone()).collect(),
            gene_names,
            path: path_of("enrich", self.key.as_deref()),
            record: Record::of_step(
                settings.with_some("genes_per_program", self.genes_per_program.map(|it| it as i64)),
            ),
        })
    }
}

impl EnrichOutcome {
    /// Each list's best few sets, of those that are significant.
    pub(crate) fn best(&self, few: usize) -> Frame {
        self.frame_of(|rank, set| rank < few && set.fdr <= FDR)
    }

    fn frame(&self) -> Frame {
        self.frame_of(|_, _| true)
    }

    fn frame_of(&self, keep: impl Fn(usize, &EnrichedSet) -> bool) -> Frame {
        let lists = self.list_names.iter().zip(&self.enrichment.lists);
        let ranked =
            lists.flat_map(|(name, list)| list.sets.iter().enumerate().map(move |it| (name, it)));
        let rows: Vec<_> = ranked.filter(|(_, (rank, set))| keep(*rank, set)).collect();
        let sets = || rows.iter().map(|row| row.1.1);
        let spell = |genes: &[u32]| {
            genes.iter().map(|&it| &*self.gene_names[it as usize]).collect::<Vec<_>>().join(" ")
        };
        Frame::default()
            .texts("program", rows.iter().map(|row| row.0))
            .texts("gene_set", sets().map(|it| &self.set_names[it.set]))
            .doubles("p_value", sets().map(|it| it.p_value))
            .doubles("fdr", sets().map(|it| it.fdr))
            .floats("fold_enrichment", sets().map(|it| it.fold_enrichment as f32))
            .floats("overlap", sets().map(|it| it.overlap.len() as f32))
            .floats("set_size", sets().map(|it| it.set_size as f32))
            .texts("genes", sets().map(|it| spell(&it.overlap)))
    }
}

impl Outcome for EnrichOutcome {
    fn summary(&self) -> Vec<String> {
        let found = &self.enrichment;
        let (sets, genes) =
            (count(found.n_sets_tested, "gene set"), count(found.n_background, "measured gene"));
        let mut lines = vec![format!("Tested {sets} against {genes}; at FDR {FDR}:")];
        for (name, list) in self.list_names.iter().zip(&found.lists) {
            let enriched = || {
                list.sets.iter().filter(|it| it.fdr <= FDR).map(|it| self.set_names[it.set].clone())
            };
            lines.push(format!("{name}: {} [{}]", enriched().count(), first_few(enriched(), 2)));
            if !list.unmatched.is_empty() {
                let names = first_few(list.unmatched.iter().cloned(), 8);
                lines
                    .push(format!("{} not measured: {names}", count(list.unmatched.len(), "name")));
            }
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        annotations.uns(&self.path, self.record.clone().with("table", self.frame()).into());
    }

    fn write_table(&self, _: &Metadata, table: Table<'_>) -> Result<()> {
        self.frame().write(table)
    }
}
