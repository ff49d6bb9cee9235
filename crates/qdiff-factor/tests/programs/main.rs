//! Gene programs, and the projection of new samples.

mod degenerate;
mod factorization;
mod peers;
mod projection;
mod real_data;
mod storage;
mod support;
