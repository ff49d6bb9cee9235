use std::fmt;

/// Something about the input that a summary should mention. `Display` gives a short phrase.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Features that are not genes were left out.
    FeaturesLeftOut {
        /// Their type as the file has it, such as `Antibody Capture`.
        kind: String,
        /// How many there were.
        count: usize,
    },
    /// Some cells or genes repeat an earlier name. All are kept, under their own names.
    DuplicateNames {
        /// `"cell"` or `"gene"`.
        axis: &'static str,
        /// How many repeat an earlier name.
        count: usize,
        /// The first repeated name.
        example: String,
    },
    /// The h5ad's `raw` holds more genes than the matrix that was read.
    RawHasMoreGenes {
        /// The genes in `raw`.
        raw: usize,
        /// The genes read.
        read: usize,
    },
    /// The file holds a matrix per genome, and their genes were put side by side.
    GenomesJoined(Vec<String>),
    /// This many lines of text above a table's header were skipped.
    TitleSkipped(usize),
    /// One of several inputs.
    Sample {
        /// Its name.
        name: String,
        /// Its number of cells.
        cells: usize,
        /// The number of its genes that were left out, because another input lacks them.
        unshared_genes: usize,
        /// What there is to say about it alone.
        notes: Vec<Self>,
    },
    /// Anything else, in words.
    Remark(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: &usize| if *count == 1 { "" } else { "s" };
        match self {
            Self::FeaturesLeftOut { kind, count } => {
                write!(f, "left out {count} {kind} feature{}", plural(count))
            }
            Self::DuplicateNames { axis, count, example } => {
                write!(f, "kept {count} {axis}{} with a repeated name ({example})", plural(count))
            }
            Self::RawHasMoreGenes { raw, read } => {
                write!(f, "read {read} genes, but raw holds {raw}; --layer raw uses them all")
            }
            Self::GenomesJoined(genomes) => {
                write!(f, "joined the genomes {}; --layer NAME reads one", genomes.join(", "))
            }
            Self::Sample { name, cells, unshared_genes: genes, notes } => {
                write!(f, "{name}: {cells} cell{}", plural(cells))?;
                if *genes > 0 {
                    write!(f, "; left out {genes} gene{} that another input lacks", plural(genes))?;
                }
                notes.iter().try_for_each(|note| write!(f, "; {note}"))
            }
            Self::Remark(words) => f.write_str(words),
            Self::TitleSkipped(lines) => {
                write!(f, "skipped {lines} line{} above the header", plural(lines))
            }
        }
    }
}
