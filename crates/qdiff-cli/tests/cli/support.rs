use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use qdiff::{
    io::{Dataset, ReadSettings},
    stats::adjusted_rand_index,
};
use tempfile::TempDir;

/// A temporary folder in which commands run.
pub(crate) struct Folder(TempDir);

pub(crate) struct Printed {
    pub(crate) table: String,
    pub(crate) summary: String,
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `cells.h5ad`: 300 cells of three types.
    pub(crate) fn with_cells() -> Self {
        let folder = Self::new();
        folder.run("simulate cells --cells 300 --genes 1500 --types 3 -o cells.h5ad");
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_qdiff"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> Printed {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let [table, summary] = [stdout, stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(status.success(), "{arguments}: {summary}");
        Printed { table, summary }
    }

    /// Asserts that a command fails, with an error that mentions `cause`.
    #[track_caller]
    pub(crate) fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.command(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {message}");
        assert!(message.contains("error") && message.contains(cause), "{arguments}: {message}");
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Dataset {
        qdiff::io::read(self.path(name), &ReadSettings::default()).unwrap()
    }

    pub(crate) fn codes(&self, name: &str, column: &str) -> Vec<Option<u32>> {
        self.read(name).metadata.column(column).unwrap().to_categorical().0
    }

    /// The ARI between a column of an h5ad and its true labels.
    pub(crate) fn agreement(&self, name: &str, column: &str) -> f64 {
        adjusted_rand_index(&self.codes(name, column), &self.codes(name, "label")).unwrap()
    }
}

impl Printed {
    /// One column of the table, without its heading.
    pub(crate) fn column(&self, heading: &str) -> Vec<&str> {
        let mut rows = self.table.lines().map(|line| line.split(','));
        let at = rows.next().unwrap().position(|it| it == heading).unwrap();
        rows.map(|mut row| row.nth(at).unwrap()).collect()
    }
}

pub(crate) fn real(file: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set")).join(file)
}
