//! Sizes and lifetimes. A thousand agents are tried on the local network, by the Go binding's tests.

use soroban_sdk::testutils::storage::{Instance as _, Persistent as _};
use soroban_sdk::testutils::Ledger as _;
use soroban_sdk::xdr::ToXdr;

use super::*;
use crate::bucket::MAX_SLOTS;
use crate::contract::{MAX_BATCH, MAX_RUNS, PAGE_SIZE};
use crate::storage::{self, Key, TableName, DAY_IN_LEDGERS, TTL};
use crate::table::Table;
use crate::validate::{MAX_DESCRIPTION, MAX_ENDPOINT, MAX_NAME, MAX_ROLE};

/// Mainnet's limit on a call's events and result together.
const MAX_OUTPUT_BYTES: u32 = 16_384;

fn longest_id(n: u32) -> std::string::String {
    std::format!("a{n:0width$}", width = MAX_NAME - 1)
}

#[test]
fn a_page_and_a_batch_of_the_longest_rows_fit() {
    let m = Market::new();
    for n in 0..=PAGE_SIZE {
        let listing = Listing {
            role: m.text(&"R".repeat(MAX_ROLE)),
            description: m.text(&"d".repeat(MAX_DESCRIPTION)),
            endpoint: m.text(&std::format!("{:e<MAX_ENDPOINT$}", "https://")),
            ..m.listing(&longest_id(n), &"c".repeat(MAX_NAME), 1)
        };
        m.registry.register_agent(&m.owner, &listing);
    }
    // The addresses here are contracts'; an account's takes 4 bytes more.
    let accounts = 4;

    let page = m.registry.list_agents(&0);
    assert_eq!(page.agents.len(), PAGE_SIZE);
    assert!(page.to_xdr(&m.env).len() + PAGE_SIZE * 2 * accounts <= MAX_OUTPUT_BYTES);

    let records = (1..=MAX_BATCH).map(|n| m.record(n.into(), &longest_id(n), m.success()));
    let last = m
        .registry
        .record_job_results(&m.admin, &Vec::from_iter(&m.env, records));
    let events = m.env.cost_estimate().resources().contract_events_size_bytes;
    assert!(events + last.to_xdr(&m.env).len() + MAX_BATCH * 3 * accounts <= MAX_OUTPUT_BYTES);

    let mut next = last + 1;
    let summaries = (1..=MAX_BATCH).map(|n| {
        let runs = if n == 1 { MAX_RUNS - MAX_BATCH + 1 } else { 1 };
        let first = next;
        next += u64::from(runs);
        m.summary(first, &longest_id(n), &std::vec![1; runs as usize])
    });
    m.registry
        .record_summaries(&m.admin, &Vec::from_iter(&m.env, summaries));
    let events = m.env.cost_estimate().resources().contract_events_size_bytes;
    assert!(events + last.to_xdr(&m.env).len() + MAX_BATCH * 3 * accounts <= MAX_OUTPUT_BYTES);
}

#[test]
fn a_full_bucket_can_be_scanned_and_takes_no_more() {
    let m = Market::new();
    let math = m.text("math");
    m.register("first", "math", 2_000);
    m.register("outsider", "news", 1);
    let scores = TableName::Scores(math.clone());
    for slot in (128..MAX_SLOTS).step_by(128) {
        m.env.as_contract(&m.registry.address, || {
            Table::new(&m.env, scores.clone()).set(slot, &[0; 12]);
        });
    }
    m.env.as_contract(&m.registry.address, || {
        storage::set(&m.env, &Key::Len(scores), &(MAX_SLOTS - 1));
    });

    m.register("last", "math", 1_000);

    assert_eq!(m.registry.get_best_agent(&math).id, m.text("last"));
    let used = m.env.cost_estimate().resources();
    assert!((128..=140).contains(&(used.memory_read_entries + used.disk_read_entries)));

    let registered = m
        .registry
        .try_register_agent(&m.owner, &m.listing("extra", "math", 1));
    assert_eq!(refusal(registered), Error::BucketFull);
    let moved = m
        .registry
        .try_update_agent(&m.owner, &m.listing("outsider", "math", 1));
    assert_eq!(refusal(moved), Error::BucketFull);
}

#[test]
fn a_record_writes_as_many_bytes_after_a_rival_joins() {
    let m = Market::new();
    m.register("exact", "math", 1_000);
    let written = || {
        m.finish("exact", Outcome::Failure);
        let used = m.env.cost_estimate().resources();
        (used.write_entries, used.write_bytes)
    };

    let alone = written();
    m.register("rival", "math", 1);
    assert_eq!(written(), alone);
}

#[test]
fn every_write_extends_the_instance_the_row_and_its_score() {
    let m = Market::new();
    let listing = m.listing("exact", "math", 1_000);
    let row = Key::Agent(listing.id.clone());
    let scores = Key::Page(TableName::Scores(listing.capability.clone()), 0);
    let writes: [&dyn Fn(); 5] = [
        &|| m.registry.register_agent(&m.owner, &listing),
        &|| m.registry.update_agent(&m.owner, &listing),
        &|| m.registry.update_agent_price(&m.owner, &listing.id, &1),
        &|| m.registry.retire_agent(&m.owner, &listing.id),
        &|| m.finish("exact", Outcome::Failure),
    ];
    for write in writes {
        write();
        m.env.as_contract(&m.registry.address, || {
            let storage = m.env.storage();
            assert_eq!(storage.instance().get_ttl(), TTL);
            assert_eq!(storage.persistent().get_ttl(&row), TTL);
            assert_eq!(storage.persistent().get_ttl(&scores), TTL);
        });
        m.env
            .ledger()
            .with_mut(|ledger| ledger.sequence_number += 2 * DAY_IN_LEDGERS);
    }
}
