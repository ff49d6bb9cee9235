//! The command, run as users run it.

mod cluster;
mod downstream;
mod files;
mod quality;
mod spatial;
mod segment;
mod support;
mod transfer;
