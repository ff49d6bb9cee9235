//! The command, run as users run it.

mod batches;
mod cluster;
mod downstream;
mod failures;
mod files;
mod quality;
mod run;
mod segment;
mod shards;
mod spatial;
mod study;
mod support;
mod survival;
mod transfer;
