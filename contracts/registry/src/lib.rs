//! The registry of souk's agents: who sells what at which price, and how their jobs went.
//!
//! A transaction's footprint and write size are fixed when it is simulated, so no write here
//! depends on another agent's score, and no call reads every agent's row.
#![no_std]

mod bucket;
mod contract;
mod error;
mod events;
mod model;
mod roster;
mod storage;
mod table;
mod validate;

#[cfg(test)]
mod test;

pub use contract::{Registry, RegistryClient};
pub use error::Error;
pub use model::{Agent, Listing, Outcome, Page, PaymentContracts, Record, Summary};
