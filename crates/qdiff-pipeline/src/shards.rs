//! Parts of a step on their way between machines.

use std::path::{Path, PathBuf};

use qdiff_core::{Matrix, Part};
use qdiff_io::{Annotations, Base, Output, Value, read_uns};

use crate::{Error, Result, fingerprint, record::Record, simulated::named};

const ENTRY: &str = "qdiff/shard";

/// One share of a step's work, with the data and the settings that it is of.
///
/// Its file is an h5ad without cells, which the same version of qdiff merges.
///
/// ```
/// use qdiff_core::{Kernel, Normalization, Shard};
/// use qdiff_pipeline::{Destination, GraphStep, Input, Shards};
/// # let folder = tempfile::tempdir()?;
/// # let [cells, a, b] = ["cells.h5ad", "a.h5ad", "b.h5ad"].map(|name| folder.path().join(name));
/// # Destination::file(&cells)?.save_simulated(qdiff_sim::CellSimulator::new(200, 1000).simulate()?)?;
///
/// let input = Input::read(&cells, &Default::default(), Normalization::default())?;
/// let step = GraphStep::new(Kernel::paper());
/// for (number, path) in [(1, &a), (2, &b)] {
///     let output = qdiff_io::Output::create(path)?;
///     step.part(&input, Shard::new(number, 2)?)?.save(output, &[])?;
/// }
/// let merged = step.merge(&input, &Shards::read([a, b])?)?;
/// assert_eq!(merged.affinities(), step.run(&input)?.affinities());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct StepPart {
    pub(crate) job: Record,
    pub(crate) part: Part,
}

/// All the saved parts of one job.
#[derive(Debug, Clone)]
pub struct Shards {
    first: PathBuf,
    job: Value,
    parts: Vec<Part>,
    command: Vec<String>,
}

impl StepPart {
    /// Saves the part. `command` is anything that the merging program needs to know.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save(self, output: Output, command: &[String]) -> Result<()> {
        let Part { shard, values } = self.part;
        let record = Record::default()
            .with("job", self.job)
            .with("shard", shard.to_string())
            .with("command", command.to_vec())
            .with("checksum", fingerprint::of_numbers(&values))
            .with("values", values);
        let mut annotations = Annotations::default();
        annotations.uns(ENTRY, record.into());
        let nothing = named(Matrix::from_csr(0, vec![0], Vec::new(), Vec::new())?);
        Ok(output.write_h5ad(Base::Matrix(&nothing), &annotations)?)
    }
}

impl Shards {
    /// Reads the parts, in any order.
    ///
    /// # Errors
    /// If a file is no shard or is damaged, or a shard is missing, repeated or of another job.
    pub fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut each = paths.into_iter().map(|path| Self::read_one(path.as_ref()));
        let mut all = each.next().ok_or_else(|| Error::Data("there are no shards".into()))??;
        for one in each {
            let one = one?;
            if let Some(what) = difference(&one.job, &all.job) {
                let (one, first) = (one.first.display(), all.first.display());
                return Err(Error::Data(format!("{one} is foreign to {first}: it has {what}")));
            }
            all.parts.extend(one.parts);
        }
        Part::check_complete(&all.parts)?;
        Ok(all)
    }

    /// What the first was [saved](StepPart::save) with.
    pub fn command(&self) -> &[String] {
        &self.command
    }

    /// The parts, if they are of this job.
    pub(crate) fn of(&self, job: &Record) -> Result<&[Part]> {
        difference(&self.job, &job.clone().into()).map_or(Ok(&self.parts), |what| {
            let first = self.first.display();
            Err(Error::Data(format!("{first} is foreign to this merge: it has {what}")))
        })
    }

    fn read_one(path: &Path) -> Result<Self> {
        let refuse = |problem| Error::Data(format!("{} {problem}", path.display()));
        let Some(Value::Map(mut entries)) = read_uns(path, ENTRY)? else {
            return Err(refuse("is no shard; expected a file that --shard wrote"));
        };
        match ["job", "shard", "command", "checksum", "values"].map(|key| entries.remove(key)) {
            [
                Some(job),
                Some(Value::Text(shard)),
                Some(Value::Texts(command)),
                Some(Value::Text(checksum)),
                Some(Value::Floats(values)),
            ] if checksum == fingerprint::of_numbers(&values) => {
                let parts = vec![Part { shard: shard.parse()?, values }];
                Ok(Self { first: path.into(), job, parts, command })
            }
            _ => Err(refuse("is damaged; make that shard again")),
        }
    }
}

fn difference(a: &Value, b: &Value) -> Option<&'static str> {
    let words = [
        ("qdiff_version", "another version of qdiff"),
        ("input", "other data"),
        ("settings", "other settings"),
    ];
    words.into_iter().find(|(key, _)| a.get(key) != b.get(key)).map(|it| it.1)
}
