//! The command, run as users run it.

mod cluster;
mod files;
mod quality;
mod support;
mod transfer;
