//! The contract's functions. Each write authorises, checks, stores, extends and emits.

use soroban_sdk::xdr::ToXdr;
use soroban_sdk::{
    contract, contractimpl, vec, Address, BytesN, ContractExecutable, Env, String, Vec,
};

use crate::bucket::Bucket;
use crate::events::{
    PaymentContractsSet, Recorded, RecorderSet, Registered, Repriced, Retired, Summarized, Updated,
    Upgraded,
};
use crate::roster::Roster;
use crate::storage::{self, Entry, Key};
use crate::validate::{self, require};
use crate::{Agent, Error, Listing, Outcome, Page, PaymentContracts, Record, Summary};

/// A call's events and result share 16,384 bytes. This many of the longest rows fit.
pub const PAGE_SIZE: u32 = 15;
/// This many events fit, each with a record and the longest row.
pub const MAX_BATCH: u32 = 10;
/// So many runs in all fit beside the events of a full batch.
pub const MAX_RUNS: u32 = 200;
/// The recorders live in the instance, which every call loads.
pub const MAX_RECORDERS: u32 = 64;

#[contract]
pub struct Registry;

#[contractimpl]
impl Registry {
    /// The admin starts as the only recorder.
    pub fn __constructor(env: &Env, admin: Address) {
        storage::set_setting(env, &Key::FormatVersion, &storage::FORMAT_VERSION);
        storage::set_setting(env, &Key::Admin, &admin);
        storage::set_setting(env, &Key::Recorders, &vec![env, admin.clone()]);
        RecorderSet {
            recorder: admin,
            allowed: true,
        }
        .publish(env);
    }

    /// Lists a new agent. The owner signs. An id is never given out twice.
    pub fn register_agent(env: &Env, owner: Address, listing: Listing) -> Result<(), Error> {
        owner.require_auth();
        validate::listing(&listing)?;
        require(storage::entry(env, &listing.id).is_err(), Error::IdTaken)?;

        let slot = Bucket::new(env, &listing.capability).join()?;
        let number = Roster::new(env).add(&listing.id);
        let agent = Agent::new(owner, listing, number);
        let (id, agent) = save(env, Entry { agent, slot });
        storage::extend_instance(env);
        Registered { id, agent }.publish(env);
        Ok(())
    }

    /// Replaces an agent's listing, and lists it again if it was retired. Its owner signs.
    pub fn update_agent(env: &Env, owner: Address, listing: Listing) -> Result<(), Error> {
        let mut entry = owned_entry(env, &owner, &listing.id)?;
        validate::listing(&listing)?;

        if listing.capability != entry.agent.capability {
            Bucket::new(env, &entry.agent.capability).move_out(&entry);
            entry.slot = Bucket::new(env, &listing.capability).move_in(entry.agent.number)?;
        }
        entry.agent = entry.agent.relisted(listing);
        let (id, agent) = save(env, entry);
        storage::extend_instance(env);
        Updated { id, agent }.publish(env);
        Ok(())
    }

    /// Changes only the price. The agent's owner signs.
    pub fn update_agent_price(
        env: &Env,
        owner: Address,
        id: String,
        price_micro: i64,
    ) -> Result<(), Error> {
        let mut entry = owned_entry(env, &owner, &id)?;
        validate::price(price_micro)?;

        entry.agent.price_micro = price_micro;
        let (id, agent) = save(env, entry);
        storage::extend_instance(env);
        Repriced { id, agent }.publish(env);
        Ok(())
    }

    /// Takes an agent off the market; its row stays readable. Its owner signs.
    pub fn retire_agent(env: &Env, owner: Address, id: String) -> Result<(), Error> {
        let mut entry = owned_entry(env, &owner, &id)?;

        entry.agent.active = false;
        let (id, agent) = save(env, entry);
        storage::extend_instance(env);
        Retired { id, agent }.publish(env);
        Ok(())
    }

    /// An agent's row, active or retired.
    pub fn get_agent(env: &Env, id: String) -> Result<Agent, Error> {
        Ok(storage::entry(env, &id)?.agent)
    }

    /// A page of all agents, retired ones too, in the order of registration. Start at 0.
    pub fn list_agents(env: &Env, start: u32) -> Result<Page, Error> {
        page(env, start, Roster::new(env).len(), |slot| Some(slot + 1))
    }

    /// A page of a capability's active agents, in the order that they joined it. Start at 0.
    pub fn get_agents_by_capability(
        env: &Env,
        capability: String,
        start: u32,
    ) -> Result<Page, Error> {
        let bucket = named_bucket(env, &capability)?;
        page(env, start, bucket.len(), |slot| bucket.occupant(slot))
    }

    /// The capability's active agent with the highest `reputation * 1000 - price_micro`.
    /// A tie goes to the earlier registration.
    pub fn get_best_agent(env: &Env, capability: String) -> Result<Agent, Error> {
        let best = named_bucket(env, &capability)?.best();
        numbered_agent(env, best.ok_or(Error::NotFound)?)
    }

    /// `record_job_results` for one record.
    pub fn record_job_result(env: &Env, recorder: Address, record: Record) -> Result<u64, Error> {
        Self::record_job_results(env, recorder, vec![env, record])
    }

    /// `record_job_results` for one dispute.
    pub fn record_dispute(
        env: &Env,
        recorder: Address,
        number: u64,
        agent: String,
        job: BytesN<32>,
    ) -> Result<u64, Error> {
        let record = Record {
            number,
            agent,
            job,
            outcome: Outcome::Dispute,
        };
        Self::record_job_result(env, recorder, record)
    }

    /// Counts 1 to 10 jobs, all or none, and returns the recorder's last number. A recorder signs.
    /// A number that was already seen is passed over; one that leaves a gap is an error.
    pub fn record_job_results(
        env: &Env,
        recorder: Address,
        records: Vec<Record>,
    ) -> Result<u64, Error> {
        require_batch(env, &recorder, records.len())?;

        let mut last = storage::last_record(env, &recorder);
        for record in records {
            require(
                (1..=last + 1).contains(&record.number),
                Error::RecordOutOfOrder,
            )?;
            if record.number > last {
                last = record.number;
                count_job(env, &recorder, record)?;
            }
        }
        storage::set(env, &Key::LastRecord(recorder), &last);
        storage::extend_instance(env);
        Ok(last)
    }

    /// Counts the jobs of 1 to 10 summaries, all or none, exactly as if each job had a record of
    /// its own, and returns the recorder's last number. A recorder signs. A summary whose numbers
    /// were all seen is passed over; one that overlaps them or leaves a gap is an error.
    pub fn record_summaries(
        env: &Env,
        recorder: Address,
        summaries: Vec<Summary>,
    ) -> Result<u64, Error> {
        require_batch(env, &recorder, summaries.len())?;
        let runs: u32 = summaries.iter().map(|summary| summary.runs.len()).sum();
        require(runs <= MAX_RUNS, Error::InvalidBatch)?;

        let mut last = storage::last_record(env, &recorder);
        for summary in summaries {
            let jobs: u64 = summary.runs.iter().map(u64::from).sum();
            require(jobs > 0, Error::InvalidBatch)?;
            if summary.first == last + 1 {
                last += jobs;
                count_summary(env, &recorder, summary)?;
            } else {
                let seen = summary.first > 0 && summary.first.saturating_add(jobs - 1) <= last;
                require(seen, Error::RecordOutOfOrder)?;
            }
        }
        storage::set(env, &Key::LastRecord(recorder), &last);
        storage::extend_instance(env);
        Ok(last)
    }

    /// The number of a recorder's last record, or 0. It outlasts the recorder's removal.
    pub fn get_last_record(env: &Env, recorder: Address) -> u64 {
        storage::last_record(env, &recorder)
    }

    pub fn is_recorder(env: &Env, recorder: Address) -> bool {
        storage::recorders(env).contains(recorder)
    }

    pub fn list_recorders(env: &Env) -> Vec<Address> {
        storage::recorders(env)
    }

    /// Adds or removes a recorder. The admin signs.
    pub fn set_recorder(
        env: &Env,
        admin: Address,
        recorder: Address,
        allowed: bool,
    ) -> Result<(), Error> {
        require_admin(env, &admin)?;

        let mut recorders = storage::recorders(env);
        if let Some(index) = recorders.first_index_of(&recorder) {
            recorders.remove(index);
        }
        if allowed {
            require(recorders.len() < MAX_RECORDERS, Error::TooManyRecorders)?;
            recorders.push_back(recorder.clone());
        }
        storage::set_setting(env, &Key::Recorders, &recorders);
        storage::extend_instance(env);
        RecorderSet { recorder, allowed }.publish(env);
        Ok(())
    }

    /// Replaces the contract's code with code that was already uploaded. The admin signs.
    pub fn upgrade(env: &Env, admin: Address, wasm_hash: BytesN<32>) -> Result<(), Error> {
        require_admin(env, &admin)?;

        env.deployer()
            .update_current_contract(ContractExecutable::Wasm(wasm_hash.clone()));
        storage::extend_instance(env);
        Upgraded { wasm_hash }.publish(env);
        Ok(())
    }

    /// Creates the escrow and channel contracts for a token from code that was already uploaded,
    /// and records them. The admin signs. Earlier ones go on holding and paying what they have.
    pub fn deploy_payment_contracts(
        env: &Env,
        admin: Address,
        token: Address,
        escrow_hash: BytesN<32>,
        channel_hash: BytesN<32>,
    ) -> Result<PaymentContracts, Error> {
        require_admin(env, &admin)?;

        let contracts = PaymentContracts {
            escrow: instance_of(env, escrow_hash, &token),
            channel: instance_of(env, channel_hash, &token),
        };
        storage::set_setting(env, &Key::PaymentContracts, &contracts);
        storage::extend_instance(env);
        let event = PaymentContractsSet { contracts };
        event.publish(env);
        Ok(event.contracts)
    }

    pub fn get_payment_contracts(env: &Env) -> Option<PaymentContracts> {
        env.storage().instance().get(&Key::PaymentContracts)
    }

    pub fn get_admin(env: &Env) -> Address {
        storage::setting(env, &Key::Admin)
    }

    /// The version of the stored data's layout.
    pub fn get_format_version(env: &Env) -> u32 {
        storage::setting(env, &Key::FormatVersion)
    }
}

fn require_admin(env: &Env, admin: &Address) -> Result<(), Error> {
    admin.require_auth();
    require(*admin == Registry::get_admin(env), Error::NotAdmin)
}

fn require_batch(env: &Env, recorder: &Address, len: u32) -> Result<(), Error> {
    recorder.require_auth();
    require(
        Registry::is_recorder(env, recorder.clone()),
        Error::NotRecorder,
    )?;
    require((1..=MAX_BATCH).contains(&len), Error::InvalidBatch)
}

/// This registry's one contract with that code and token, which is created if there is none.
fn instance_of(env: &Env, wasm_hash: BytesN<32>, token: &Address) -> Address {
    let salt = env.crypto().sha256(&(&wasm_hash, token).to_xdr(env));
    let deployer = env.deployer().with_current_contract(salt);
    let address = deployer.deployed_address();
    if !address.exists() {
        deployer.deploy_contract(ContractExecutable::Wasm(wasm_hash), (token,));
    }
    address
}

fn owned_entry(env: &Env, owner: &Address, id: &String) -> Result<Entry, Error> {
    owner.require_auth();
    let entry = storage::entry(env, id)?;
    require(entry.agent.owner == *owner, Error::NotOwner)?;
    Ok(entry)
}

/// The one way that a row is written, so that its bucket's score never lags behind it.
/// Returns what the row's event needs.
fn save(env: &Env, entry: Entry) -> (String, Agent) {
    let id = entry.agent.id.clone();
    storage::set(env, &Key::Agent(id.clone()), &entry);
    Bucket::new(env, &entry.agent.capability).post(&entry);
    (id, entry.agent)
}

fn count_job(env: &Env, recorder: &Address, record: Record) -> Result<(), Error> {
    let mut entry = storage::entry(env, &record.agent)?;
    entry.agent.count(&record.outcome);
    let (id, agent) = save(env, entry);
    Recorded {
        id,
        agent,
        recorder: recorder.clone(),
        record,
    }
    .publish(env);
    Ok(())
}

fn count_summary(env: &Env, recorder: &Address, summary: Summary) -> Result<(), Error> {
    let mut entry = storage::entry(env, &summary.agent)?;
    for (index, jobs) in summary.runs.iter().enumerate() {
        entry.agent.count_run(index % 2 == 0, jobs);
    }
    let (id, agent) = save(env, entry);
    Summarized {
        id,
        agent,
        recorder: recorder.clone(),
        summary,
    }
    .publish(env);
    Ok(())
}

fn named_bucket<'a>(env: &'a Env, capability: &String) -> Result<Bucket<'a>, Error> {
    require(validate::is_name(capability), Error::InvalidCapability)?;
    Ok(Bucket::new(env, capability))
}

fn numbered_agent(env: &Env, number: u32) -> Result<Agent, Error> {
    Registry::get_agent(env, Roster::new(env).id(number))
}

/// The agents in up to `PAGE_SIZE` of a table's `len` slots, from `start` on.
fn page(
    env: &Env,
    start: u32,
    len: u32,
    number_in: impl Fn(u32) -> Option<u32>,
) -> Result<Page, Error> {
    let end = len.min(start.saturating_add(PAGE_SIZE));
    let mut agents = Vec::new(env);
    for number in (start..end).filter_map(number_in) {
        agents.push_back(numbered_agent(env, number)?);
    }
    let next = (end < len).then_some(end);
    Ok(Page { agents, next })
}
