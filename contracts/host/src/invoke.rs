//! Execution of a host function against a declared footprint, as a validator does it.

use std::cell::RefCell;

use anyhow::Result;
use soroban_env_host::budget::Budget;
use soroban_env_host::e2e_invoke::{
    entry_size_for_rent, extract_rent_changes, invoke_host_function, InvokeHostFunctionResult,
    TtlLedgerEntryMeta,
};
use soroban_env_host::fees::compute_rent_fee;
use soroban_env_host::storage::Storage;
use soroban_env_host::xdr::{ContractCodeEntry, LedgerEntry, LedgerEntryData, ReadXdr};
use soroban_env_host::{Host, HostError, ModuleCache, DEFAULT_XDR_RW_LIMITS};
use soroban_simulation::NetworkConfig;

use crate::network;
use crate::wire::{Reader, Writer};

/// A module cache never frees compiled code, so it is replaced once it has been given this much.
const MAX_CACHED_WASM_BYTES: usize = 1 << 20;

thread_local! {
    static MODULES: RefCell<Option<(ModuleCache, usize)>> = const { RefCell::new(None) };
}

/// Request: `Ledger, <HostFunction>, <SorobanResources>, u32 instructions, u32 restoredIndexes[], <AccountId> source,
/// <SorobanAuthorizationEntry>[], {<LedgerEntry>, u32 liveUntil}[], Hash seed, bool diagnostics`. There is one entry
/// for each footprint key, read-only keys first: empty if absent, and with `liveUntil` 0 if it has no lifetime.
///
/// Reply: `string failure, i64 instructionsUsed, i64 memoryUsed, <DiagnosticEvent>[]`, and unless it failed,
/// `<ScVal> result, <ContractEvent>[], i64 rent, {<LedgerKey>, bool readOnly, <LedgerEntry>, u32 liveUntil}[]`.
/// A read-write key with an empty entry has been deleted, or never existed.
pub fn invoke(request: &mut Reader, reply: &mut Writer) -> Result<()> {
    let config = network::config()?;
    let ledger = network::read_ledger(request, &config)?;
    let sequence = ledger.sequence_number;
    let host_function = request.bytes()?;
    let resources = request.bytes()?;
    let instructions = request.u32()?;
    let restored = request.list(Reader::u32)?;
    let source = request.bytes()?;
    let auth = request.list(Reader::bytes)?;
    let budget = network::budget(&config, instructions.into(), config.tx_memory_limit.into())?;
    let mut contracts = Vec::new();
    let entries = request.list(|request| read_entry(request, &budget, &mut contracts))?;
    let seed = request.hash()?;
    let with_diagnostics = request.bool()?;
    let modules = compile(&config, ledger.protocol_version, &contracts)?;

    let mut diagnostics = Vec::new();
    let outcome = invoke_host_function(
        &budget,
        with_diagnostics,
        host_function,
        resources,
        &restored,
        source,
        auth.into_iter(),
        ledger,
        entries.into_iter(),
        &seed[..],
        &mut diagnostics,
        None,
        modules,
    )
    .and_then(|outcome| Ok((outcome.encoded_invoke_result.clone()?, outcome)));

    match &outcome {
        Ok(_) => reply.bytes(b""),
        Err(HostError { error, .. }) => reply.bytes(format!("{error:?}").as_bytes()),
    }
    reply.i64(
        budget
            .get_cpu_insns_consumed()?
            .try_into()
            .unwrap_or(i64::MAX),
    );
    reply.i64(
        budget
            .get_mem_bytes_consumed()?
            .try_into()
            .unwrap_or(i64::MAX),
    );
    reply.xdr_list(&diagnostics)?;
    if let Ok((result, outcome)) = outcome {
        reply.bytes(&result);
        write_effects(reply, &outcome, &config, sequence);
    }
    Ok(())
}

fn read_entry<'a>(
    request: &mut Reader<'a>,
    budget: &Budget,
    contracts: &mut Vec<ContractCodeEntry>,
) -> Result<(Option<&'a [u8]>, Option<TtlLedgerEntryMeta>)> {
    let encoded = request.bytes()?;
    let live_until_ledger = request.u32()?;
    if encoded.is_empty() {
        return Ok((None, None));
    }
    if live_until_ledger == 0 {
        return Ok((Some(encoded), None));
    }
    let entry = LedgerEntry::from_xdr(encoded, DEFAULT_XDR_RW_LIMITS)?;
    let lifetime = TtlLedgerEntryMeta {
        live_until_ledger,
        entry_size_for_rent: entry_size_for_rent(budget, &entry, encoded.len().try_into()?)?,
    };
    if let LedgerEntryData::ContractCode(code) = entry.data {
        contracts.push(code);
    }
    Ok((Some(encoded), Some(lifetime)))
}

/// Returns a cache that holds the contracts. Validators keep every live contract parsed, so simulation does not
/// count the parsing, and a transaction must not be charged for it.
fn compile(
    config: &NetworkConfig,
    protocol: u32,
    contracts: &[ContractCodeEntry],
) -> Result<Option<ModuleCache>> {
    if contracts.is_empty() {
        return Ok(None);
    }
    let unmetered = || -> Result<Host> {
        let budget = network::budget(config, u64::MAX, u64::MAX)?;
        Ok(Host::with_storage_and_budget(Storage::default(), budget))
    };
    let (cache, mut bytes) = match MODULES.take() {
        Some((cache, bytes)) if bytes <= MAX_CACHED_WASM_BYTES => (cache, bytes),
        _ => (ModuleCache::new(&unmetered()?)?, 0),
    };
    for contract in contracts {
        if !cache.contains_module(&contract.hash)? {
            cache.parse_and_cache_module_simple(&unmetered()?, protocol, &contract.code)?;
            bytes += contract.code.len();
        }
    }
    MODULES.set(Some((cache.clone(), bytes)));
    Ok(Some(cache))
}

fn write_effects(
    reply: &mut Writer,
    outcome: &InvokeHostFunctionResult,
    config: &NetworkConfig,
    sequence: u32,
) {
    reply.count(outcome.encoded_contract_events.len());
    for event in &outcome.encoded_contract_events {
        reply.bytes(event);
    }
    reply.i64(compute_rent_fee(
        &extract_rent_changes(&outcome.ledger_changes),
        &config.rent_fee_configuration,
        sequence,
    ));
    reply.count(outcome.ledger_changes.len());
    for change in &outcome.ledger_changes {
        let lifetime = change.ttl_change.as_ref();
        reply.bytes(&change.encoded_key);
        reply.u32(change.read_only.into());
        reply.bytes(change.encoded_new_value.as_deref().unwrap_or_default());
        reply.u32(lifetime.map_or(0, |ttl| ttl.new_live_until_ledger));
    }
}
