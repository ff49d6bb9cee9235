//! Tests through the public API. The files in `tests/data` come from `make_data.py`.

mod coordinates;
mod damage;
mod formats;
mod gene_sets;
mod h5ad_reading;
mod h5ad_writing;
mod output;
mod real_data;
mod studies;
mod support;
mod tables;
mod tenx;
