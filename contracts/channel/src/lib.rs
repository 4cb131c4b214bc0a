//! Holds the deposits of one-way payment channels.
//!
//! A buyer deposits for one payee and signs running totals, which anyone may cash for that payee.
//! It has no admin and cannot be upgraded, and money leaves only to a channel's buyer or its payee.
#![no_std]

mod contract;
mod model;
mod storage;

#[cfg(test)]
mod test;

pub use contract::{Channels, ChannelsClient};
pub use model::{Channel, Error, State, Terms, Voucher};
