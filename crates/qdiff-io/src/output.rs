use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{self, Path, PathBuf},
};

use tempfile::TempPath;

use crate::{Annotations, Dataset, Error, Metadata, Result, h5ad, hdf5, source::Source};

/// What an h5ad holds besides the annotations.
#[derive(Debug, Clone, Copy)]
pub enum Base<'a> {
    /// The input as it is on disk, whatever has become of its matrix in memory.
    ///
    /// An h5ad is copied, so it keeps everything and its matrix is never loaded. Any other input
    /// is read again.
    Input(&'a Metadata),
    /// This matrix and its names, uncompressed. [`Scale::Log`](crate::Scale::Log) is recorded as
    /// `uns/log1p`.
    Matrix(&'a Dataset),
}

/// A file that appears whole or not at all.
///
/// It is written beside its target under a hidden name, and renamed on [`commit`](Self::commit).
/// Dropping it instead leaves the target as it was. So the target may be the input.
///
/// ```
/// use std::io::Write;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("summary.txt");
///
/// let mut output = qdiff_io::Output::create(&path)?;
/// writeln!(output, "12 clusters")?;
/// assert!(!path.exists());
/// output.commit()?;
/// assert_eq!(std::fs::read_to_string(&path)?, "12 clusters\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    /// `None` for a device or a pipe, which is written directly.
    pending: Option<Pending>,
}

#[derive(Debug)]
struct Pending {
    temporary: TempPath,
    target: PathBuf,
}

impl Output {
    /// Starts a file. Call this before a long job, to learn at once if its result cannot be saved.
    ///
    /// An existing file keeps its permissions, and a symbolic link is followed.
    ///
    /// # Errors
    /// If the folder is missing or not writable, or the target is a folder or is read-only.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (file, pending) = open(path).map_err(Error::io(path))?;
        Ok(Self { path: path.into(), file: BufWriter::with_capacity(1 << 16, file), pending })
    }

    /// Flushes the file to disk and moves it into place.
    ///
    /// # Errors
    /// If that fails, as on a full disk. The target is then as it was.
    pub fn commit(mut self) -> Result<()> {
        let failure = Error::io(&self.path);
        self.file.flush().map_err(&failure)?;
        let Some(Pending { temporary, target }) = self.pending else { return Ok(()) };
        self.file.get_ref().sync_all().map_err(&failure)?;
        drop(self.file);
        temporary.persist(target).map_err(|refusal| failure(refusal.error))
    }

    /// Writes `base` and the `annotations` as an h5ad, and commits.
    ///
    /// # Errors
    /// If an annotation does not fit the data, the input is gone or now has other cells, or
    /// writing fails. The target is then as it was.
    ///
    /// ```
    /// use qdiff_io::{Annotations, Base, Column, Output, ReadSettings, read};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("clustered.h5ad");
    ///
    /// let input = read("tests/data/csr.h5ad", &ReadSettings::default())?;
    /// let depth = Column::Float(input.matrix.rows().map(|cell| cell.total()).collect());
    /// let mut results = Annotations::default();
    /// results.obs("depth", depth.clone());
    /// Output::create(&path)?.write_h5ad(Base::Input(&input.metadata), &results)?;
    ///
    /// let output = read(&path, &ReadSettings::default())?;
    /// assert_eq!(output.metadata.column("depth")?, depth);
    /// assert_eq!(output.metadata.column("kind")?, input.metadata.column("kind")?);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_h5ad(self, base: Base<'_>, annotations: &Annotations<'_>) -> Result<()> {
        match base {
            Base::Matrix(dataset) => {
                let mut all = annotations.clone();
                let Metadata { added, .. } = &dataset.metadata;
                for (name, _) in added.obs.iter().rev() {
                    all.obs.insert(0, (name.clone(), dataset.metadata.column(name)?));
                }
                self.write_new(dataset, &all)
            }
            Base::Input(metadata) => {
                let absent =
                    || Error::mismatch("the input", "it comes from no file; use Base::Matrix");
                let source = metadata.source.as_ref().ok_or_else(absent)?;
                metadata.with_whole(annotations, |whole| self.write_copy(source, whole))
            }
        }
    }

    fn write_new(self, dataset: &Dataset, annotations: &Annotations<'_>) -> Result<()> {
        let file = hdf5::File::create(self.temporary()?, &self.path)?;
        h5ad::write::fill(&file, dataset, annotations)?;
        file.close()?;
        self.commit()
    }

    fn write_copy(self, source: &Source, annotations: &Annotations<'_>) -> Result<()> {
        let temporary = self.temporary()?;
        let Some(original) = source.reopen_h5ad()? else {
            return self.write_new(&source.read_again()?, annotations);
        };
        let mut input = File::open(&source.path).map_err(Error::io(&source.path))?;
        io::copy(&mut input, &mut self.file.get_ref()).map_err(Error::io(&self.path))?;
        let copy = hdf5::File::edit(temporary, &self.path)?;
        h5ad::write::extend(&copy, &original, &source.settings, annotations)?;
        copy.close()?;
        self.commit()
    }

    fn temporary(&self) -> Result<&Path> {
        let pending = self.pending.as_ref().map(|it| &*it.temporary);
        pending.ok_or_else(|| Error::unsupported(&self.path, "an h5ad needs a regular file"))
    }

    fn name_file(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), Error::io(&self.path)(error))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.name_file(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| self.name_file(error))
    }
}

fn open(path: &Path) -> io::Result<(File, Option<Pending>)> {
    let (target, permissions) = match fs::metadata(path) {
        Ok(status) => {
            // A rename would get past a read-only file, so ask whether it could be written.
            let file = File::options().write(true).open(path)?;
            if !status.is_file() {
                return Ok((file, None));
            }
            (fs::canonicalize(path)?, Some(status.permissions()))
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(_) if path.to_string_lossy().ends_with(path::is_separator) => {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        Err(_) => (path::absolute(path)?, None),
    };
    // Created like any file, it gets the umask's permissions and not a temporary file's 0600.
    let (file, temporary) = tempfile::Builder::new()
        .prefix(".qdiff-")
        .suffix(".partial")
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))?
        .into_parts();
    if let Some(permissions) = permissions {
        file.set_permissions(permissions)?;
    }
    Ok((file, Some(Pending { temporary, target })))
}
