//! The command, run as users run it.

mod cluster;
mod downstream;
mod files;
mod quality;
mod spatial;
mod failures;
mod run;
mod study;
mod segment;
mod support;
mod survival;
mod transfer;
