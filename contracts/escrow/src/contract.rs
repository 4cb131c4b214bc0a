//! The contract's functions. Each returns the job as it then stands.

use soroban_sdk::{contract, contractimpl, Address, BytesN, Env};
use souk_custody::{self as custody, require, DAY, HOUR};

use crate::model::Changed;
use crate::{Error, Job, State, Terms};

/// A day's work, and an hour in which to deliver it.
pub const MAX_WORK: u32 = DAY + HOUR;
pub const MAX_PERIOD: u32 = 30 * DAY;

#[contract]
pub struct Escrow;

#[contractimpl]
impl Escrow {
    pub fn __constructor(env: &Env, token: Address) {
        custody::set_token(env, &token);
    }

    /// Takes the price from the buyer, who signs.
    pub fn lock(env: &Env, terms: Terms) -> Result<Job, Error> {
        terms.buyer.require_auth();
        validate(env, &terms)?;
        let id = custody::id_of(env, terms.clone());
        require(Self::get_job(env, id.clone()).is_err(), Error::Exists)?;

        custody::collect(env, &terms.buyer, terms.amount);
        let job = Job {
            state: State::Locked,
            deadline: custody::after(env, terms.work),
            result: BytesN::from_array(env, &[0; 32]),
            refund: 0,
            owed_buyer: 0,
            owed_payee: 0,
            terms,
        };
        Ok(save(env, id, job))
    }

    /// Commits to a result, and starts the review. The seller signs.
    pub fn deliver(env: &Env, id: BytesN<32>, result: BytesN<32>) -> Result<Job, Error> {
        let mut job = in_time(env, &id, State::Locked)?;
        job.terms.seller.require_auth();
        job.state = State::Delivered;
        job.deadline = custody::after(env, job.terms.review);
        job.result = result;
        Ok(save(env, id, job))
    }

    /// Pays for a delivered job, even a disputed one. The buyer signs.
    pub fn accept(env: &Env, id: BytesN<32>) -> Result<Job, Error> {
        let job = Self::get_job(env, id.clone())?;
        job.terms.buyer.require_auth();
        match job.state {
            State::Delivered | State::Disputed => Ok(close(env, id, job, State::Accepted, 0)),
            _ => Err(Error::WrongState),
        }
    }

    /// Stops the money of a delivered job. The buyer signs.
    pub fn dispute(env: &Env, id: BytesN<32>) -> Result<Job, Error> {
        let mut job = in_time(env, &id, State::Delivered)?;
        job.terms.buyer.require_auth();
        job.state = State::Disputed;
        job.deadline = custody::after(env, job.terms.ruling);
        Ok(save(env, id, job))
    }

    /// Gives up or concedes an open job. The seller signs.
    pub fn refund(env: &Env, id: BytesN<32>) -> Result<Job, Error> {
        let job = Self::get_job(env, id.clone())?;
        job.terms.seller.require_auth();
        let state = match job.state {
            State::Locked => State::Abandoned,
            State::Delivered | State::Disputed => State::Conceded,
            _ => return Err(Error::WrongState),
        };
        let refund = job.terms.amount;
        Ok(close(env, id, job, state, refund))
    }

    /// Decides a dispute: `refund` goes to the buyer, and the rest to the payee. The arbiter signs.
    pub fn rule(env: &Env, id: BytesN<32>, refund: i128) -> Result<Job, Error> {
        let job = in_time(env, &id, State::Disputed)?;
        job.terms.arbiter.require_auth();
        let shares = 0..=job.terms.amount;
        require(shares.contains(&refund), Error::InvalidAmount)?;
        Ok(close(env, id, job, State::Ruled, refund))
    }

    /// Closes a job whose deadline has passed, or tries again to pay a closed one. Anyone may.
    pub fn settle(env: &Env, id: BytesN<32>) -> Result<Job, Error> {
        let job = Self::get_job(env, id.clone())?;
        let amount = job.terms.amount;
        let (state, refund) = match job.state {
            State::Locked => (State::Expired, amount),
            State::Delivered => (State::Undisputed, 0),
            State::Disputed => (State::Split, amount - amount / 2),
            _ if job.owed_buyer + job.owed_payee > 0 => return Ok(save(env, id, job)),
            _ => return Err(Error::NothingDue),
        };
        require(custody::has_passed(env, job.deadline), Error::NothingDue)?;
        Ok(close(env, id, job, state, refund))
    }

    pub fn get_job(env: &Env, id: BytesN<32>) -> Result<Job, Error> {
        custody::load(env, &id).ok_or(Error::NotFound)
    }

    pub fn get_token(env: &Env) -> Address {
        custody::token(env)
    }
}

fn validate(env: &Env, terms: &Terms) -> Result<(), Error> {
    require(terms.amount > 0, Error::InvalidAmount)?;
    require(
        (1..=MAX_WORK).contains(&terms.work)
            && (1..=MAX_PERIOD).contains(&terms.review)
            && (1..=MAX_PERIOD).contains(&terms.ruling),
        Error::InvalidPeriod,
    )?;
    // Money paid to the contract itself would stay in it for ever.
    require(
        terms.arbiter != terms.seller
            && terms.arbiter != terms.payee
            && terms.payee != env.current_contract_address(),
        Error::InvalidParty,
    )
}

/// The job, if it is in `state` and that state's time has not run out.
fn in_time(env: &Env, id: &BytesN<32>, state: State) -> Result<Job, Error> {
    let job = Escrow::get_job(env, id.clone())?;
    require(job.state == state, Error::WrongState)?;
    require(!custody::has_passed(env, job.deadline), Error::TooLate)?;
    Ok(job)
}

fn close(env: &Env, id: BytesN<32>, mut job: Job, state: State, refund: i128) -> Job {
    job.state = state;
    job.deadline = env.ledger().timestamp();
    job.refund = refund;
    job.owed_buyer = refund;
    job.owed_payee = job.terms.amount - refund;
    save(env, id, job)
}

/// The one way that a job is written. It first pays what it can of each share.
fn save(env: &Env, id: BytesN<32>, mut job: Job) -> Job {
    let to_buyer = custody::pay(env, &job.terms.buyer, &mut job.owed_buyer);
    let to_payee = custody::pay(env, &job.terms.payee, &mut job.owed_payee);
    custody::store(env, &id, &job);
    custody::extend_instance(env);
    let event = Changed {
        id,
        job,
        to_buyer,
        to_payee,
    };
    event.publish(env);
    event.job
}
