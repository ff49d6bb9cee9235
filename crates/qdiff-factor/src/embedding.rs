//! qPHATE.
