//! The values that cross the contract's interface, and the arithmetic on them.

use soroban_sdk::{contracttype, Address, BytesN, String, Vec};

pub const INITIAL_REPUTATION: u32 = 5_000;
const MAX_REPUTATION: u32 = 10_000;

/// What an owner says about its agent.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Listing {
    pub id: String,
    pub capability: String,
    pub role: String,
    pub description: String,
    pub endpoint: String,
    pub payee: Address,
    /// The price of one job, in millionths of a USDC.
    pub price_micro: i64,
    pub hires_others: bool,
}

/// An agent's row: its listing, and what the registry knows of it.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Agent {
    pub id: String,
    pub capability: String,
    pub role: String,
    pub description: String,
    pub endpoint: String,
    pub payee: Address,
    pub price_micro: i64,
    pub hires_others: bool,
    pub owner: Address,
    pub reputation: u32,
    pub jobs_done: u64,
    pub jobs_failed: u64,
    pub active: bool,
    /// The agent's place in the order of registration, from 1.
    pub number: u32,
}

/// How a job ended. A success names the transaction that paid for it.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Outcome {
    Success(BytesN<32>),
    Failure,
    Dispute,
}

/// A recorder's report of one job.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Record {
    /// The record's place in its recorder's own sequence, from 1.
    pub number: u64,
    pub agent: String,
    pub job: BytesN<32>,
    pub outcome: Outcome,
}

/// Part of a list. The list goes on at `next`, even after a short or empty page.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Page {
    pub agents: Vec<Agent>,
    pub next: Option<u32>,
}

impl Agent {
    pub(crate) fn new(owner: Address, listing: Listing, number: u32) -> Self {
        Self {
            id: listing.id,
            capability: listing.capability,
            role: listing.role,
            description: listing.description,
            endpoint: listing.endpoint,
            payee: listing.payee,
            price_micro: listing.price_micro,
            hires_others: listing.hires_others,
            owner,
            reputation: INITIAL_REPUTATION,
            jobs_done: 0,
            jobs_failed: 0,
            active: true,
            number,
        }
    }

    /// The same agent, active under a new listing. Its history stays with it.
    pub(crate) fn relisted(self, listing: Listing) -> Self {
        Self {
            reputation: self.reputation,
            jobs_done: self.jobs_done,
            jobs_failed: self.jobs_failed,
            ..Self::new(self.owner, listing, self.number)
        }
    }

    pub(crate) fn score(&self) -> i64 {
        i64::from(self.reputation) * 1_000 - self.price_micro
    }

    pub(crate) fn count(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Success(_) => {
                self.reputation += (MAX_REPUTATION - self.reputation) / 100;
                self.jobs_done += 1;
            }
            Outcome::Failure | Outcome::Dispute => {
                self.reputation -= self.reputation / 50;
                self.jobs_failed += 1;
            }
        }
    }
}
