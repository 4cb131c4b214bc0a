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

/// A recorder's report of one agent's jobs, which take the numbers from `first` on.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Summary {
    pub first: u64,
    pub agent: String,
    /// So many successes, then so many failures or disputes, then successes, and so on.
    pub runs: Vec<u32>,
    /// The Merkle root of the jobs' records.
    pub root: BytesN<32>,
}

/// The contracts that this market's buyers may put money into.
#[contracttype]
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct PaymentContracts {
    pub escrow: Address,
    pub channel: Address,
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
        self.count_run(matches!(outcome, Outcome::Success(_)), 1);
    }

    /// Counts jobs that all ended alike. A step rounds down, so the reputation stops moving within
    /// some hundreds of steps, and a longer run costs no more.
    pub(crate) fn count_run(&mut self, succeeded: bool, jobs: u32) {
        for _ in 0..jobs {
            let before = self.reputation;
            if succeeded {
                self.reputation += (MAX_REPUTATION - before) / 100;
            } else {
                self.reputation -= before / 50;
            }
            if self.reputation == before {
                break;
            }
        }
        if succeeded {
            self.jobs_done += u64::from(jobs);
        } else {
            self.jobs_failed += u64::from(jobs);
        }
    }
}
