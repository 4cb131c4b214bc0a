//! Holds the price of a job until the job is done.
//!
//! It has no admin and cannot be upgraded. Every open state has a deadline, after which anyone may
//! close the job, and money leaves only to the job's buyer or its payee.
#![no_std]

mod contract;
mod model;

#[cfg(test)]
mod test;

pub use contract::{Escrow, EscrowClient};
pub use model::{Error, Job, State, Terms};
