//! Whole analyses on files, with results where scanpy finds them.
//!
//! Read an [`Input`], run steps on it, and save their [`Outcome`]s to a [`Destination`]. This is
//! what `qdiff cluster cells.h5ad -o clustered.h5ad` does:
//!
//! ```
//! use qdiff_core::Normalization;
//! use qdiff_io::ReadSettings;
//! use qdiff_pipeline::{ClusterStep, Destination, GraphStep, Input};
//! # let folder = tempfile::tempdir()?;
//! # let (cells, clustered) = (folder.path().join("a.h5ad"), folder.path().join("b.h5ad"));
//! # let simulated = qdiff_sim::CellSimulator::new(300, 2000).types(3).simulate()?;
//! # Destination::file(&cells)?.save_simulated(simulated)?;
//!
//! let destination = Destination::file(&clustered)?;
//! let input = Input::read(&cells, &ReadSettings::default(), Normalization::default())?;
//! let graph = GraphStep::default().run(&input)?;
//! let clusters = ClusterStep::default().run(&input, &graph)?;
//! destination.save(&input.metadata, &[&graph, &clusters])?;
//! assert_eq!(clusters.names, ["0", "1", "2"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cluster;
mod columns;
mod condition;
mod demo;
mod destination;
mod embed;
mod enrich;
mod error;
mod families;
mod fingerprint;
mod frame;
mod genes;
mod graph;
mod info;
mod input;
mod markers;
mod model;
mod outcome;
mod picture;
mod places;
mod programs;
mod project;
mod quality;
mod record;
mod report;
mod run;
mod segment;
mod shards;
mod simulated;
mod spatial_genes;
mod study;
mod survival;
mod transfer;
mod words;

pub use cluster::{ClusterOutcome, ClusterStep};
pub use demo::{Demo, demo};
pub use destination::Destination;
pub use embed::{EmbedOutcome, EmbedStep};
pub use enrich::{EnrichOutcome, EnrichStep, GeneSource};
pub use error::{Error, Result};
pub use frame::Frame;
pub use graph::{GraphOutcome, GraphSource, GraphStep};
pub use info::info;
pub use input::{Input, describe};
pub use markers::{MarkerOutcome, MarkerStep};
pub use model::{stored_embedding, stored_programs};
pub use outcome::{Outcome, Table};
pub use picture::Picture;
pub use programs::{ProgramOutcome, ProgramStep, Variant};
pub use project::{ProjectOutcome, ProjectStep};
pub use quality::Quality;
pub use record::FORMAT_VERSION;
pub use report::{Report, Section};
pub use run::{Analysis, Folder, Run};
pub use segment::{SegmentOutcome, SegmentStep};
pub use shards::{Shards, StepPart};
pub use spatial_genes::{SpatialGeneOutcome, SpatialGeneStep, SpatialPictures};
pub use study::Study;
pub use survival::{
    ClinicalTable, CoxOutcome, CoxStep, CurveOutcome, CurveStep, EffectOutcome, EffectStep,
    FollowUp, Formula, Patients, TrialFiles,
};
pub use transfer::{TransferOutcome, TransferStep};
