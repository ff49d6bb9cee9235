//! The command, run as users run it.

mod cluster;
mod downstream;
mod files;
mod quality;
mod spatial;
mod failures;
mod run;
mod study;
mod support;
mod survival;
mod transfer;
